"""DShot's frames: 11 bits of throttle, a request for telemetry, and four bits of checksum."""

from bitwing_core.control.layout import MAX_OUTPUTS, PULSES
from bitwing_core.fixed.words import Words, kernel, view

# The places among the driver's own words. STEPS_PER_US has 16 fraction bits.
LEAST_US, STEPS_PER_US, MOTORS, FIRST_OUTPUT, DSHOT_WORDS = range(5)
MOTORS_A_CALL = 4
# Below the least throttle are the commands, of which zero is to stop.
_LEAST_THROTTLE, _MOST_THROTTLE = 48, 2047
STEPS = _MOST_THROTTLE - _LEAST_THROTTLE
_PULSE_MASK = 0xFFF


def _frame(pulse_us: int, own: Words) -> int:
    above_us = (pulse_us & _PULSE_MASK) - (own[LEAST_US] & _PULSE_MASK)
    if above_us <= 0:
        return 0
    per_us = own[STEPS_PER_US] & 0x3FFFFF
    steps = above_us * (per_us >> 8) + (above_us * (per_us & 0xFF) >> 8) + 128 >> 8
    packet = min(steps + _LEAST_THROTTLE, _MOST_THROTTLE) << 1
    return packet << 4 | (packet ^ packet >> 4 ^ packet >> 8) & 0xF


@kernel
def dshot_frames(block: Words, own: Words, frames: Words, first: int) -> None:
    """Writes up to four frames, from motor 0 or 4 on. The least pulse, or less, stops a motor."""
    first &= MOTORS_A_CALL
    pulses = view(block, PULSES + (own[FIRST_OUTPUT] & MAX_OUTPUTS - 1) + first)
    for n in range(MOTORS_A_CALL):
        if first + n < own[MOTORS]:
            frames[n] = _frame(pulses[n], own)
