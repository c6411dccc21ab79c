"""Reads a UF2 file, the form in which a Pico's firmware is published."""

import struct

from bitwing.errors import InputError
from bitwing.profiles import DOWNLOADS, UF2_VARIABLE

# Two magic numbers, flags, address, length, index, count, family, data, and a third magic number.
_BLOCK = struct.Struct("<8I476sI")
_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_RP2040_FAMILY = 0xE48BFF56
_FLASH_ADDRESS = 0x10000000


def flash_contents(uf2: bytes, room_bytes: int) -> bytes:
    """What the file puts in an RP2040's flash, which must be within the first `room_bytes`."""
    if not uf2 or len(uf2) % _BLOCK.size:
        raise _refusal("is not a UF2 file")
    flash = bytearray()
    for block in _BLOCK.iter_unpack(uf2):
        first, second, _, address, length, _, count, family, data, last = block
        start = address - _FLASH_ADDRESS
        if (first, second, last) != _MAGIC or length > len(data):
            raise _refusal("is not a UF2 file")
        if family != _RP2040_FAMILY:
            raise _refusal("is for another chip than the RP2040")
        if count != len(uf2) // _BLOCK.size:
            raise _refusal("is not whole")
        if not 0 <= start <= room_bytes - length:
            raise _refusal("does not fit where a Pico keeps its firmware")
        flash += b"\xff" * (start - len(flash))
        flash[start : start + length] = data[:length]
    return bytes(flash)


def _refusal(fault: str) -> InputError:
    return InputError(
        f"the file that {UF2_VARIABLE} names {fault}. Download one from {DOWNLOADS}RPI_PICO/"
    )
