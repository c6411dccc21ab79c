"""Sine, cosine and arctangent: six CORDIC steps, then a short series for the angle that is left.

An angle counts 2^28 to the turn, so every word is an angle and whole turns drop out exactly.
"""

from bitwing_core.exact import cordic
from bitwing_core.flight.roots import normalise
from bitwing_core.flight.words import COSINE, NO_DIRECTION, SINE, STATUS, Words, kernel

TURN = 1 << 28
HALF_TURN = TURN >> 1
QUARTER_TURN = TURN >> 2
_EIGHTH_TURN = TURN >> 3

_STEPS = (1, 2, 3, 4, 5, 6)
_ANGLES = tuple((angle * 4 // cordic.PI + 1) >> 1 for angle in cordic.ANGLES)
# Slightly short, so that no sine or cosine comes out above one.
_START = (cordic.gain(_STEPS[0], _STEPS[-1]) >> (cordic.BITS - 28)) - 256
_TWO_PI_Q11 = (cordic.PI >> 51) + 1 >> 1
_INVERSE_TWO_PI_Q18 = (1 << 82) // cordic.PI + 1 >> 1


def sine_cosine(angle: int) -> tuple[int, int]:
    """Both in Q28."""
    quarters = ((angle >> 25) + 1) >> 1
    rest = ((angle & (QUARTER_TURN - 1)) ^ _EIGHTH_TURN) - _EIGHTH_TURN
    x, y = _START, 0
    for step in _STEPS:
        if rest < 0:
            x, y, rest = x + (y >> step), y - (x >> step), rest + _ANGLES[step]
        else:
            x, y, rest = x - (y >> step), y + (x >> step), rest - _ANGLES[step]

    small = (rest >> 3) * _TWO_PI_Q11 >> 15  # Radians in Q21, within 2^-6.
    sag = small * small >> 22  # Half its square, in Q21.
    x_short, y_short = x >> 13, y >> 13
    cosine = x - ((y_short * small + x_short * sag) >> 8)
    sine = y + ((x_short * small - y_short * sag) >> 8)
    if quarters & 1:
        sine, cosine = cosine, -sine
    if quarters & 2:
        sine, cosine = -sine, -cosine
    return sine, cosine


def direction(y: int, x: int) -> int:
    """The angle of any vector but zero, within half a turn."""
    size = (x ^ (x >> 31)) | (y ^ (y >> 31))
    if size >> 30:
        run, rise = x >> 1, y >> 1
    else:
        _, shift = normalise(size)
        run, rise = x << shift, y << shift
    run, rise = abs(run), abs(rise)

    # Turning back by a right angle leaves at most 45 degrees, which the steps can reach.
    angle = 0
    if rise > run:
        run, rise, angle = rise, -run, QUARTER_TURN
    for step in _STEPS:
        if rise < 0:
            run, rise, angle = run - (rise >> step), rise + (run >> step), angle - _ANGLES[step]
        else:
            run, rise, angle = run + (rise >> step), rise - (run >> step), angle + _ANGLES[step]
    angle += (rise << 6) // (run >> 14) * _INVERSE_TWO_PI_Q18 >> 10

    if x < 0:
        angle = HALF_TURN - angle
    return -angle if y < 0 else angle


@kernel
def sin_cos(block: Words, angle: int) -> None:
    """Leaves the results in block[SINE] and block[COSINE]."""
    block[SINE], block[COSINE] = sine_cosine(angle)


@kernel
def atan2(block: Words, y: int, x: int) -> int:
    """The angle from the x axis to (x, y), which share any format."""
    if x | y == 0:
        block[STATUS] |= NO_DIRECTION
        return 0
    return direction(y, x)
