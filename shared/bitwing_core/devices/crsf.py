"""CRSF's frames: an address, a length, a type, the payload and a CRC-8 of the last two."""

from bitwing_core.devices.framing import (
    CHECKSUM,
    LENGTH,
    MOST_STEPS,
    UNFINISHED,
    WHOLE,
    WRONG,
    framing_step,
)
from bitwing_core.devices.sticks import take_channels, unpack_eleven_bits
from bitwing_core.fixed.words import Words, repeated

_CHANNELS_TYPE = 0x16
# A later receiver may add to the 22 bytes of channels.
_LEAST_LENGTH, _MOST_LENGTH = 24, 60
_POLYNOMIAL = 0xD5


def crc_8(crc: int, value: int) -> int:
    """After one more byte. It starts at zero, and is zero again after a frame's own."""
    crc = (crc ^ value) & 0xFF
    for _ in range(8):
        crc = crc << 1 ^ -(crc >> 7 & 1) & _POLYNOMIAL
    return crc & 0xFF


def _judge(own: Words, at: int, value: int) -> int:
    """Any address is legal. Frames of other types are passed over as noise is."""
    if at < 2:
        own[LENGTH] = value
        own[CHECKSUM] = 0
        return UNFINISHED if at == 0 or _LEAST_LENGTH <= value <= _MOST_LENGTH else WRONG
    if at == 2 and value != _CHANNELS_TYPE:
        return WRONG
    own[CHECKSUM] = crc = crc_8(own[CHECKSUM], value)
    unpack_eleven_bits(own, at - 3, value)
    if at <= own[LENGTH]:
        return UNFINISHED
    return WRONG if crc else WHOLE


@repeated(MOST_STEPS)
def crsf_frames(chunk: Words, own: Words, block: Words) -> int:
    """Sets CHANNELS, in the receiver's counts, from each frame that this chunk ends."""
    return framing_step(chunk, own, block, _judge, take_channels)
