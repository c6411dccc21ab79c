"""FlySky's iBus frames: 0x20, 0x40, fourteen little-endian channels and a checksum."""

from bitwing_core.devices.framing import MOST_STEPS, Protocol, framing_step
from bitwing_core.devices.sticks import THROTTLE_CHANNEL, Channels, received, take_channels
from bitwing_core.fixed.words import Words, repeated

CHANNEL_COUNT = 14
_LENGTH = 0x20
_COMMAND = 0x40
# It has no flag for a lost signal. The pilot presets a throttle below this.
_FAILSAFE_US = 950


def _length(length: int, command: int, first: int) -> int:
    return _LENGTH if length == _LENGTH and command == _COMMAND else 0


def _add(own: Words, total: int, value: int, left: int) -> int:
    """The checksum is what brings the sum of the other bytes to 0xFFFF."""
    return (total & 0xFFFF) + (value if left else value << 8)


def _take(buffer: Words, own: Words, block: Words, start: int) -> None:
    # Later receivers put more channels in the top four bits.
    channels = Channels(buffer, start + 2, 16, 0xFFF)
    if received(own, block, channels, THROTTLE_CHANNEL) >= _FAILSAFE_US:
        take_channels(own, block, channels)


_IBUS = Protocol(_length, _add, 0xFFFF - _LENGTH - _COMMAND, _take)


@repeated(MOST_STEPS)
def ibus_frames(buffer: Words, own: Words, block: Words) -> int:
    """Sets CHANNELS, in microseconds, from each frame that the new chunk ends."""
    return framing_step(buffer, own, block, _IBUS)
