"""Sine, cosine and arctangent: six CORDIC steps, then a short series for the angle that is left.

An angle counts 2^28 to the turn, so every word is an angle and whole turns drop out exactly.
"""

from bitwing_core.exact import cordic
from bitwing_core.fixed.roots import normalise
from bitwing_core.fixed.words import (
    ANY_WORD,
    COSINE,
    NO_DIRECTION,
    SINE,
    STATUS,
    Between,
    Words,
    kernel,
    mul_high,
    stated,
)

TURN = 1 << 28
HALF_TURN = TURN >> 1
QUARTER_TURN = TURN >> 2
_EIGHTH_TURN = TURN >> 3

_STEPS = (1, 2, 3, 4, 5, 6)
_ANGLES = tuple((angle * 4 // cordic.PI + 1) >> 1 for angle in cordic.ANGLES)
_GAIN_Q31 = cordic.gain(_STEPS[0], _STEPS[-1]) >> (cordic.BITS - 31)
# Slightly short, so that no sine or cosine comes out above one.
_START = (_GAIN_Q31 >> 3) - 256
_TWO_PI_Q11 = (cordic.PI >> 51) + 1 >> 1
_INVERSE_TWO_PI_Q18 = (1 << 82) // cordic.PI + 1 >> 1
_RATIO = Between(1 - (1 << 28), (1 << 28) - 1)
_COMPONENT = Between(-(1 << 30), 1 << 30)
_ANGLE = Between(-HALF_TURN - 1024, HALF_TURN + 1024)


def _turn(x: int, y: int, angle: int, step: int, clockwise: bool) -> tuple[int, int, int]:
    if clockwise:
        return x + (y >> step), y - (x >> step), angle + _ANGLES[step]
    return x - (y >> step), y + (x >> step), angle - _ANGLES[step]


@stated(takes=(ANY_WORD,), gives=(_RATIO, _RATIO))
def sine_cosine(angle: int) -> tuple[int, int]:
    """The sine and the cosine in Q28, of an angle with 2^28 to the turn."""
    quarters = ((angle >> 25) + 1) >> 1
    rest = ((angle & (QUARTER_TURN - 1)) ^ _EIGHTH_TURN) - _EIGHTH_TURN
    x, y = _START, 0
    for step in _STEPS:
        x, y, rest = _turn(x, y, rest, step, rest < 0)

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


@stated(takes=(_COMPONENT, _COMPONENT), gives=(_ANGLE, Between(0, 3 << 29)))
def angle_and_length(y: int, x: int) -> tuple[int, int]:
    """The angle of (x, y), with 2^28 to the turn, and its length.

    Of a vector whose components lie within +-2^30. The zero vector gives zeros.
    """
    if x | y == 0:
        return 0, 0
    _, shift = normalise((x ^ (x >> 31)) | (y ^ (y >> 31)))
    run, rise = abs(x << shift), abs(y << shift)

    # Turning back by a right angle leaves at most 45 degrees, which the steps can reach.
    angle = 0
    if rise > run:
        run, rise, angle = rise, -run, QUARTER_TURN
    for step in _STEPS:
        run, rise, angle = _turn(run, rise, angle, step, rise >= 0)
    small = (rise << 6) // (run >> 14)  # Radians in Q20, within 2^-6.
    angle += small * _INVERSE_TWO_PI_Q18 >> 10
    length = mul_high(run + ((rise >> 9) * small >> 12), _GAIN_Q31)

    if x < 0:
        angle = HALF_TURN - angle
    return -angle if y < 0 else angle, length << 1 >> shift


@kernel
def sin_cos(block: Words, angle: int) -> None:
    """Puts an `ANGLE_RAD`'s sine in block[SINE] and cosine in block[COSINE], as `RATIO`."""
    block[SINE], block[COSINE] = sine_cosine(angle)


@kernel
def atan2(block: Words, y: int, x: int) -> int:
    """The angle from the x axis to (x, y), as `ANGLE_RAD`. x and y share any format."""
    if x | y == 0:
        block[STATUS] |= NO_DIRECTION
        return 0
    if ((x ^ (x >> 31)) | (y ^ (y >> 31))) >> 30:
        x, y = x >> 1, y >> 1
    return angle_and_length(y, x)[0]
