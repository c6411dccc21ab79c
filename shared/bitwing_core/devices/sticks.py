"""What every receiver does with a frame's channels, so that no single frame works a switch.

SBUS has no checksum, and one damaged CRSF frame in 256 passes its own.
"""

from typing import NamedTuple

from bitwing_core.control.layout import (
    CHANNEL_MAP,
    CHANNEL_MAP_BITS,
    CHANNELS,
    FRESH,
    FRESH_RADIO,
    TIME,
    TIME_MASK,
)
from bitwing_core.devices.octets import little_16
from bitwing_core.fixed.words import Words, kernel

# The places among a receiver's own words. OWN_MAP is like CHANNEL_MAP, and stands in for it.
OWN_MAP, _POLLED_AT, _WAS_POLLED, _WAS_LATE, _FRAME_AT, _SETTLED = range(6)
# What is believed of these channels, and what the frames before gave.
_ARM, _THROTTLE, _MODE, _LAST_ARM, _ARM_BEFORE_LAST, _LAST_THROTTLE, _LAST_MODE = range(6, 13)
STICK_WORDS = 13
# Their places among CHANNELS.
THROTTLE_CHANNEL = 3
ARM_CHANNEL = 4
_MODE_CHANNEL = 5

# A step of the throttle beyond this, about 4% of its range, waits for the next frame.
_THROTTLE_JUMP_COUNTS = 64
# Two frames whose channels are this close say the same.
_JITTER_COUNTS = 16
# Channels are kept with this added, so that a word of zero is far from any.
_HEARD = 1 << 13
_KEPT_MASK = 2 * _HEARD - 1
# Shorter than the least `radio_timeout_s`, so the switches start afresh whenever the tick's do.
_BREAK_US = 100_000
# After a stall this long, or with this much waiting, the UART's bytes are old and may have a hole.
STALL_US = 50_000
_BACKLOG_BYTES = 160


def since_us(block: Words, then: int) -> int:
    """From `then` to this tick's time, across the clock's wrap."""
    return (block[TIME] & TIME_MASK) - (then & TIME_MASK) & TIME_MASK


@kernel
def is_stale(own: Words, block: Words, waiting: int) -> int:
    """For each poll: whether to drop what waits. A loop that is always late hears some."""
    if since_us(block, own[_FRAME_AT]) > _BREAK_US:
        # An old "off" followed by a new "on" would arm.
        for place in (_SETTLED, _LAST_ARM, _ARM_BEFORE_LAST, _LAST_THROTTLE, _LAST_MODE):
            own[place] = 0
        own[_FRAME_AT] = block[TIME]
    stalled = own[_WAS_POLLED] != 0 and since_us(block, own[_POLLED_AT]) >= STALL_US
    late = waiting > _BACKLOG_BYTES or stalled
    was_late = own[_WAS_LATE]
    own[_WAS_LATE] = late
    own[_POLLED_AT] = block[TIME]
    own[_WAS_POLLED] = True
    return late and not was_late


class Channels(NamedTuple):
    """A frame's, with their lowest bits first. They begin at byte `start`, `stride` bits apart."""

    frame: Words
    start: int
    stride: int
    mask: int


def received(own: Words, block: Words, channels: Channels, n: int) -> int:
    """The counts of the nth of CHANNELS. One that is not mapped reads zero."""
    number = (own[OWN_MAP] or block[CHANNEL_MAP]) >> CHANNEL_MAP_BITS * n & 31
    if not number:
        return 0
    bit = (channels.start << 3) + (number - 1 & 15) * channels.stride
    at = bit >> 4 << 1
    bits = little_16(channels.frame, at) | (little_16(channels.frame, at + 2) & 0x7FFF) << 16
    return bits >> (bit & 15) & channels.mask


def _kept(own: Words, place: int) -> int:
    return own[place] & _KEPT_MASK


def _follow(own: Words, arm: int, throttle: int) -> None:
    """The throttle counts too, since it permits arming, and a low one stops a failsafe's motors."""
    last_arm, last_throttle = _kept(own, _LAST_ARM), _kept(own, _LAST_THROTTLE)
    if own[_SETTLED]:
        # The switch moves only as far as three frames in a row agree.
        before = _kept(own, _ARM_BEFORE_LAST)
        own[_ARM] = min(max(own[_ARM], min(arm, last_arm, before)), max(arm, last_arm, before))
        believed = _kept(own, _THROTTLE)
        if abs(throttle - believed) <= _THROTTLE_JUMP_COUNTS:
            believed = throttle
        least, most = min(throttle, last_throttle), max(throttle, last_throttle)
        own[_THROTTLE] = min(max(believed, least), most)
    elif abs(arm - last_arm) <= _JITTER_COUNTS:
        own[_SETTLED] = abs(throttle - last_throttle) <= _THROTTLE_JUMP_COUNTS
        own[_ARM] = arm
        own[_THROTTLE] = throttle
    own[_ARM_BEFORE_LAST] = last_arm
    own[_LAST_ARM] = arm
    own[_LAST_THROTTLE] = throttle


def take_channels(own: Words, block: Words, channels: Channels) -> None:
    """For a frame that has passed. It sets CHANNELS once enough frames agree."""
    own[_FRAME_AT] = block[TIME]
    arm = received(own, block, channels, ARM_CHANNEL)
    throttle = received(own, block, channels, THROTTLE_CHANNEL)
    _follow(own, arm + _HEARD, throttle + _HEARD)
    if own[_SETTLED]:
        mode = received(own, block, channels, _MODE_CHANNEL) + _HEARD
        if abs(mode - _kept(own, _LAST_MODE)) <= _JITTER_COUNTS:
            own[_MODE] = mode
        own[_LAST_MODE] = mode
        for axis in range(3):
            block[CHANNELS + axis] = received(own, block, channels, axis)
        block[CHANNELS + THROTTLE_CHANNEL] = own[_THROTTLE] & _HEARD - 1
        block[CHANNELS + ARM_CHANNEL] = own[_ARM] & _HEARD - 1
        block[CHANNELS + _MODE_CHANNEL] = own[_MODE] & _HEARD - 1
        block[FRESH] |= FRESH_RADIO
