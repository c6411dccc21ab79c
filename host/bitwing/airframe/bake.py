"""Turns an airframe's exact models into the blocks of words that its kernels take."""

from bitwing.airframe.bake_loads import add_geometry, add_mounts
from bitwing.airframe.bake_polar import bake_polar
from bitwing.airframe.bake_rotor import bake_rotor
from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing_core.baked import BakedAirframe, Part
from bitwing_core.exact.errors import InvalidTable


def bake(airframe: Airframe) -> BakedAirframe:
    parts = []
    for name, rotors in airframe.rotors.items():
        section = airframe.rotor[name]
        bits, block = bake_rotor(rotors[0], section.max_speed_rev_per_s)
        try:
            bits |= add_mounts(block, [rotor.model for rotor in rotors], bits["speed_rev_per_s"])
        except InvalidTable as error:
            raise InputError(f"{airframe.name}: [rotor.{name}] {error}") from None
        parts.append(Part(name, "rotor", bits, [value.raw for value in section.parameters], block))
    for name, (described, surface) in airframe.surfaces.items():
        block = bake_polar(surface.polar)
        bits = add_geometry(block, surface.model)
        parts.append(
            Part(name, "surface", bits, [value.raw for value in described.parameters], block)
        )
    return BakedAirframe(airframe.name, parts)
