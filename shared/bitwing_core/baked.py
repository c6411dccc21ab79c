"""A baked airframe: for each part, the block of words that its kernels take.

Its image is MAGIC, the length and CRC-32 of a JSON header, the header, the blocks and their CRC-32.
"""

import json
import struct
from array import array
from binascii import crc32
from typing import TYPE_CHECKING, Any

from bitwing_core.flight import HEADER_WORDS
from bitwing_core.scales import Scale

if TYPE_CHECKING:
    from io import BufferedIOBase

    from bitwing_core.exact.rotor import Rotor
    from bitwing_core.exact.surface import LiftDragSurface

MAGIC = b"BWA1"
_MAX_HEADER_BYTES = 16384


class DamagedImage(ValueError):
    """The bytes are not a whole baked airframe."""


def new_block(words: int = HEADER_WORDS) -> "array[int]":
    """Zeros. The default size serves the kernels that need no airframe."""
    block = array("i", range(words))
    for index in range(words):
        block[index] = 0
    return block


class Part:
    """A rotor or surface. Each quantity in `bits` is an attribute that holds its `Scale`."""

    def __init__(
        self, name: str, kind: str, bits: dict[str, int], parameters: list[int], block: "array[int]"
    ) -> None:
        self.name = name
        self.kind = kind
        self.bits = bits
        self.parameters = parameters
        self.block = block
        for quantity, count in bits.items():
            setattr(self, quantity, Scale(count))

    if TYPE_CHECKING:

        def __getattr__(self, quantity: str) -> Scale: ...

    def exact(self) -> "Rotor | LiftDragSurface":
        """The exact model that the block was baked from."""
        # Imported here, so that a board that only flies spends no RAM on the exact tier.
        from bitwing_core.exact.fix128 import from_raw
        from bitwing_core.exact.rotor import Rotor
        from bitwing_core.exact.surface import LiftDragSurface

        model: Any = Rotor if self.kind == "rotor" else LiftDragSurface
        built: Rotor | LiftDragSurface = model(*[from_raw(raw) for raw in self.parameters])
        return built


class BakedAirframe:
    def __init__(self, name: str, parts: list[Part]) -> None:
        self.name = name
        self.parts = parts

    def __getitem__(self, name: str) -> Part:
        for part in self.parts:
            if part.name == name:
                return part
        names = ", ".join(part.name for part in self.parts)
        raise KeyError(f"{self.name} has no part '{name}', only {names}")

    def image(self) -> bytes:
        parts = [[p.name, p.kind, p.bits, p.parameters, len(p.block)] for p in self.parts]
        header = json.dumps([self.name, parts], separators=(",", ":")).encode()
        blocks = b"".join(bytes(part.block) for part in self.parts)
        start = MAGIC + struct.pack("<II", len(header), crc32(header)) + header
        return start + blocks + struct.pack("<I", crc32(blocks))


def read_image(stream: "BufferedIOBase") -> BakedAirframe:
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
        block = new_block(words)
        stream.readinto(block)
        checksum = crc32(block, checksum)
        parts.append(Part(part_name, kind, bits, parameters, block))
    if stream.read(4) != struct.pack("<I", checksum):
        raise DamagedImage("the baked airframe's tables are damaged")
    return BakedAirframe(name, parts)
