"""What an audible variometer plays: beeps that rise and quicken with climb, and a drone in sink."""

from bitwing_core.devices.signals import SIGNAL_BITS, in_256ths
from bitwing_core.fixed.words import Words, kernel

# The places among the driver's own words. It sets the first two, and the kernel the others.
TONE_HZ, CLIMB_BITS, NOTE_US, IS_IN_BEEP, VARIOMETER_WORDS = range(5)
_M_S = 1 << SIGNAL_BITS
# It is silent between the first two, and changes no more above the third.
_STRONG_SINK = -2 * _M_S
_LEAST_CLIMB = _M_S // 5
_MOST_CLIMB = 4 * _M_S
# Each m/s of climb adds a beep a second to these.
_LEAST_BEEPS_PER_S = 2
_SILENCE_US = 50_000
_DRONE_US = 200_000
_TONE_MASK = 0x3FFF


@kernel
def variometer_note(own: Words, climb_word: int) -> int:
    """The next note's pitch in Hz, or zero for a rest. It leaves the note's length in NOTE_US.

    A beep is from half of TONE_HZ to all of it, and its rest is as long. The drone is a quarter.
    """
    if own[IS_IN_BEEP]:
        own[IS_IN_BEEP] = 0
        return 0
    climb = min(in_256ths(climb_word, own[CLIMB_BITS]), _MOST_CLIMB)
    tone_hz = own[TONE_HZ] & _TONE_MASK
    if climb < _STRONG_SINK:
        own[NOTE_US] = _DRONE_US
        return tone_hz >> 2
    if climb < _LEAST_CLIMB:
        own[NOTE_US] = _SILENCE_US
        return 0
    own[IS_IN_BEEP] = 1
    own[NOTE_US] = 500_000 * _M_S // (_LEAST_BEEPS_PER_S * _M_S + climb)
    return tone_hz * (_MOST_CLIMB + climb) // (2 * _MOST_CLIMB)
