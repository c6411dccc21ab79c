"""An SBUS frame: 0x0F, sixteen channels of 11 bits with the lowest bit first, flags and an end."""

from bitwing_core.devices.octets import byte_at
from bitwing_core.devices.sticks import Channels, take_channels
from bitwing_core.fixed.words import Words, kernel

FRAME_BYTES = 25
FRAME_WORDS = 7
FLAGS_AT = 23
_LOST_OR_FAILSAFE = 0x0C


@kernel
def sbus_channels(frame: Words, own: Words, block: Words) -> None:
    """Sets CHANNELS, in the receiver's counts, unless the frame says that the signal is lost."""
    if not byte_at(frame, FLAGS_AT) & _LOST_OR_FAILSAFE:
        take_channels(own, block, Channels(frame, 1, 11, 0x7FF))
