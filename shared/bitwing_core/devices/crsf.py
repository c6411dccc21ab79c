"""CRSF's frames: an address, a length, a type, the payload and a CRC-8 of the last two."""

from bitwing_core.devices.framing import FRAMING_WORDS, MOST_STEPS, Protocol, framing_step
from bitwing_core.devices.sticks import Channels, take_channels
from bitwing_core.fixed.words import Words, outside, repeated

# After the search's words: the CRC of each byte, and how many of those have been worked out.
_TABLE = FRAMING_WORDS + 1
_FILLED = FRAMING_WORDS
CRSF_WORDS = FRAMING_WORDS + 257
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


@repeated(256)
def fill_crc_table(own: Words) -> int:
    """Once, before any frame."""
    value = own[_FILLED] & 0xFF
    own[_TABLE + value] = crc_8(0, value)
    own[_FILLED] = value + 1
    return True


def _length(address: int, length: int, kind: int) -> int:
    """Any address is legal. Frames of other types are passed over as noise is."""
    return (
        0 if kind != _CHANNELS_TYPE or outside(length, _LEAST_LENGTH, _MOST_LENGTH) else length + 2
    )


def _add(own: Words, crc: int, value: int, left: int) -> int:
    return own[_TABLE + ((crc ^ value) & 0xFF)]


def _take(buffer: Words, own: Words, block: Words, start: int) -> None:
    take_channels(own, block, Channels(buffer, start + 3, 11, 0x7FF))


_CRSF = Protocol(_length, _add, 0, _take)


@repeated(MOST_STEPS)
def crsf_frames(buffer: Words, own: Words, block: Words) -> int:
    """Sets CHANNELS, in the receiver's counts, from each frame that the new chunk ends."""
    return framing_step(buffer, own, block, _CRSF)
