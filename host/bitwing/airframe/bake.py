"""Turns an airframe's exact models into the blocks of words that its kernels take."""

from bitwing.airframe.bake_polar import bake_polar
from bitwing.airframe.bake_rotor import bake_rotor
from bitwing.airframe.schema import Airframe
from bitwing_core.baked import BakedAirframe, Part


def bake(airframe: Airframe) -> BakedAirframe:
    parts = []
    for name, rotor in airframe.rotor.items():
        bits, block = bake_rotor(rotor.model, rotor.max_speed_rev_per_s)
        parts.append(Part(name, "rotor", bits, [value.raw for value in rotor.parameters], block))
    for name, surface in airframe.surface.items():
        block = bake_polar(surface.model.polar)
        parts.append(Part(name, "surface", {}, [value.raw for value in surface.parameters], block))
    return BakedAirframe(airframe.name, parts)
