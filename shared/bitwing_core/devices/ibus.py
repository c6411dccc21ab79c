"""FlySky's iBus frames: 0x20, 0x40, fourteen little-endian channels and a checksum."""

from bitwing_core.devices.framing import (
    CHECKSUM,
    MOST_STEPS,
    UNFINISHED,
    WHOLE,
    WRONG,
    framing_step,
)
from bitwing_core.devices.sticks import (
    THROTTLE_CHANNEL,
    last_bytes,
    note_channel,
    received,
    take_channels,
)
from bitwing_core.fixed.words import Words, repeated

CHANNEL_COUNT = 14
_LENGTH, _COMMAND = 0x20, 0x40
_CHECKSUM_AT = 30
# It has no flag for a lost signal. The pilot presets a throttle below this.
_FAILSAFE_US = 950


def _judge(own: Words, at: int, value: int) -> int:
    if at < 2:
        own[CHECKSUM] = _LENGTH + _COMMAND
        return UNFINISHED if value == (_COMMAND if at else _LENGTH) else WRONG
    own[CHECKSUM] = total = (own[CHECKSUM] & 0xFFFF) + (value << 8 if at > _CHECKSUM_AT else value)
    if at <= _CHECKSUM_AT:
        # Later receivers put more channels in the top four bits.
        note_channel(own, at - 1 >> 1 if at & 1 else 0, last_bytes(own, value) >> 8 & 0xFFF)
        return UNFINISHED
    return WHOLE if total == 0xFFFF else WRONG


def _take(own: Words, block: Words) -> None:
    if received(own, block, THROTTLE_CHANNEL) >= _FAILSAFE_US:
        take_channels(own, block)


@repeated(MOST_STEPS)
def ibus_frames(chunk: Words, own: Words, block: Words) -> int:
    """Sets CHANNELS, in microseconds, from each frame that this chunk ends."""
    return framing_step(chunk, own, block, _judge, _take)
