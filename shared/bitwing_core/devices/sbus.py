"""An SBUS frame: 0x0F, sixteen channels of 11 bits with the lowest bit first, flags and an end."""

from bitwing_core.devices.octets import byte_at
from bitwing_core.devices.sticks import STICK_WORDS, take_channels, unpack_eleven_bits
from bitwing_core.fixed.words import Words, repeated

FRAME_BYTES = 25
FRAME_WORDS = 7
FLAGS_AT = 23
# After the sticks' words is how many bytes have been unpacked.
_UNPACKED, SBUS_WORDS = STICK_WORDS, STICK_WORDS + 1
_LOST_OR_FAILSAFE = 0x0C


@repeated(FLAGS_AT)
def sbus_channels(frame: Words, own: Words, block: Words) -> int:
    """Sets CHANNELS, in the receiver's counts, unless the frame says that the signal is lost."""
    at = own[_UNPACKED] & 31
    if at < FLAGS_AT - 1:
        unpack_eleven_bits(own, at, byte_at(frame, at + 1))
        own[_UNPACKED] = at + 1
        return True
    own[_UNPACKED] = 0
    if not byte_at(frame, FLAGS_AT) & _LOST_OR_FAILSAFE:
        take_channels(own, block)
    return False
