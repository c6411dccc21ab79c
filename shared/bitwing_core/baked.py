"""A baked airframe: for each part, the block of words that its kernels take.

Its image is MAGIC, the length and CRC-32 of a JSON header, the header, the blocks and their CRC-32.
"""

import json
import struct
from array import array
from binascii import crc32
from typing import TYPE_CHECKING

from bitwing_core.fixed.words import HEADER_WORDS
from bitwing_core.scales import Scale

if TYPE_CHECKING:
    from io import BufferedIOBase

MAGIC = b"BWA1"
# The tick's place among the parts. Its name will not do, since a rotor or a surface may share it.
CONTROL_PART = -1
# Enough for the most parts, with the longest names.
_MAX_HEADER_BYTES = 32768
_MAX_BLOCK_WORDS = 16384


class DamagedImage(ValueError):
    """The bytes are not a whole baked airframe."""


def new_block(words: int = HEADER_WORDS) -> "array[int]":
    """A block of zeros. The default size serves the kernels that need no airframe."""
    block = array("i", range(words))
    for index in range(words):
        block[index] = 0
    return block


class Part:
    """A rotor, a surface or the tick. Each quantity in `bits` is a `Scale` attribute."""

    def __init__(
        self, name: str, kind: str, bits: dict[str, int], parameters: list[int], block: "array[int]"
    ) -> None:
        self.name = name
        self.kind = kind
        self.bits = bits
        self.parameters = parameters
        self.block = block

    def __getattr__(self, quantity: str) -> Scale:
        if quantity == "bits" or quantity not in self.bits:
            raise AttributeError(quantity)
        return Scale(self.bits[quantity])


class BakedAirframe:
    """An airframe's parts as blocks of words. `airframe[NAME]` is one `Part`."""

    def __init__(self, name: str, parts: list[Part]) -> None:
        self.name = name
        self.parts = parts

    def control(self) -> Part:
        """The control tick's part. It is named after the tick."""
        if not self.parts or self.parts[CONTROL_PART].kind in ("rotor", "surface"):
            raise ValueError(f"{self.name} has no control tick")
        return self.parts[CONTROL_PART]

    def __getitem__(self, name: "str | int") -> Part:
        """A part, by its name or by its place."""
        if isinstance(name, int):
            return self.parts[name]
        for part in self.parts:
            if part.name == name:
                return part
        names = ", ".join(part.name for part in self.parts)
        raise KeyError(f"{self.name} has no part '{name}', only {names}")


def read_image(stream: "BufferedIOBase", exact: bool = True) -> BakedAirframe:
    """Without `exact`, the parts leave out their exact models' parameters, which saves RAM."""
    start = stream.read(12)
    if len(start) != 12 or start[:4] != MAGIC:
        raise DamagedImage("this is not a baked airframe")
    length, expected = struct.unpack("<II", start[4:])
    header = stream.read(min(length, _MAX_HEADER_BYTES))
    if crc32(header) != expected:
        raise DamagedImage("the baked airframe's header is damaged")
    name, descriptions = json.loads(header)
    parts, checksum = [], 0
    for part_name, kind, bits, parameters, words in descriptions:
        block = new_block(min(words, _MAX_BLOCK_WORDS))
        stream.readinto(block)
        checksum = crc32(block, checksum)
        parts.append(Part(part_name, kind, bits, parameters if exact else [], block))
    if stream.read(4) != struct.pack("<I", checksum):
        raise DamagedImage("the baked airframe's tables are damaged")
    return BakedAirframe(name, parts)
