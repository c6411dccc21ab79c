"""Turns an airframe's exact models into the blocks of words that its kernels take."""

import json
import struct
from binascii import crc32

from bitwing.airframe.bake.heat import add_winding
from bitwing.airframe.bake.loads import add_geometry, add_mounts
from bitwing.airframe.bake.polar import bake_polar
from bitwing.airframe.bake.rotor import bake_rotor
from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing_core.baked import MAGIC, BakedAirframe, Part
from bitwing_core.exact.errors import InvalidTable


def bake(airframe: Airframe) -> BakedAirframe:
    """The airframe's rotors and surfaces, as the blocks of words that their kernels take."""
    parts = []
    for name, rotors in airframe.rotors.items():
        section = airframe.rotor[name]
        bits, block = bake_rotor(rotors[0], section.max_speed_rev_per_s)
        try:
            bits |= add_mounts(block, [rotor.model for rotor in rotors], bits["speed_rev_per_s"])
            add_winding(block, bits, section)
        except InvalidTable as error:
            raise InputError(f"{airframe.name}: [rotor.{name}] {error}") from None
        parts.append(Part(name, "rotor", bits, [value.raw for value in section.parameters], block))
    for name, described in airframe.surface.items():
        halves = described.placed(airframe.centre_m)
        block = bake_polar(halves[0].polar)
        try:
            bits = add_geometry(block, [half.model for half in halves])
        except InvalidTable as error:
            raise InputError(f"{airframe.name}: [surface.{name}] {error}") from None
        parts.append(
            Part(name, "surface", bits, [value.raw for value in described.parameters], block)
        )
    return BakedAirframe(airframe.name, parts)


def image_of(baked: BakedAirframe) -> bytes:
    """The bytes that `read_image` reads."""
    parts = [[p.name, p.kind, p.bits, p.parameters, len(p.block)] for p in baked.parts]
    header = json.dumps([baked.name, parts], separators=(",", ":"), ensure_ascii=False).encode()
    blocks = b"".join(bytes(part.block) for part in baked.parts)
    start = MAGIC + struct.pack("<II", len(header), crc32(header)) + header
    return start + blocks + struct.pack("<I", crc32(blocks))
