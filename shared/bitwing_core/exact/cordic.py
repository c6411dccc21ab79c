"""Sine, cosine and arctangent of raw Q64.64 integers.

Twenty-four CORDIC steps leave an angle below 2^-23, which a short series finishes. With 90 fraction
bits inside, the loop fits in 96 bits and everything else in 128.
"""

from bitwing_core.exact.integers import bit_length, isqrt

STEPS = 24
BITS = 90
_GUARD_BITS = BITS - 64
_HALF = 1 << (_GUARD_BITS - 1)
_HALF_Q64 = 1 << 63
_LEAST = -1 << 127
_SERIES_BITS = 160


def _arctan_of_inverse(n: int) -> int:
    total, power, odd = 0, (1 << _SERIES_BITS) // n, 1
    while power:
        total += power // odd if odd % 4 == 1 else -(power // odd)
        power //= n * n
        odd += 2
    return total


def gain(first: int, last: int) -> int:
    """The factor, in Q90, that undoes the growth of a vector over steps `first` to `last`."""
    square = 1 << 2 * BITS
    for step in range(first, last + 1):
        square = (square << 2 * step) // ((1 << 2 * step) + 1)
    return int(isqrt(square))


# Machin's formula.
_QUARTER_PI = 4 * _arctan_of_inverse(5) - _arctan_of_inverse(239)
ANGLES = tuple(
    (_arctan_of_inverse(1 << step) if step else _QUARTER_PI) >> (_SERIES_BITS - BITS)
    for step in range(STEPS)
)
PI = _QUARTER_PI >> (_SERIES_BITS - 66)
_PI_INSIDE = _QUARTER_PI >> (_SERIES_BITS - BITS - 2)
_HALF_PI = PI >> 1
_HALF_PI_TAIL = (_QUARTER_PI >> (_SERIES_BITS - 128)) - (_HALF_PI << 63)
_TWO_OVER_PI = (1 << (_SERIES_BITS + 63)) // _QUARTER_PI
_GAIN = gain(0, STEPS - 1)


def iterate(x: int, y: int, angle: int, vectoring: bool) -> tuple[int, int, int]:
    """Turn (x, y) until `angle` is used up or, when `vectoring`, until y is.

    On the board, `bitwing_board.exact` replaces this loop with its viper twin.
    """
    for step in range(STEPS):
        if (y < 0) if vectoring else (angle >= 0):
            x, y, angle = x - (y >> step), y + (x >> step), angle - ANGLES[step]
        else:
            x, y, angle = x + (y >> step), y - (x >> step), angle + ANGLES[step]
    return x, y, angle


def sin_cos(angle: int) -> tuple[int, int]:
    """Both in Q64, of an angle in radians in Q64."""
    whole = angle >> 64
    fraction = (angle - (whole << 64)) >> 32
    quarters = (whole * _TWO_OVER_PI + (fraction * _TWO_OVER_PI >> 32) + _HALF_Q64) >> 64
    rest = ((angle - quarters * _HALF_PI) << _GUARD_BITS) - (quarters * _HALF_PI_TAIL >> 37)
    x, y, rest = iterate(_GAIN, rest - rest, rest, False)

    small = rest >> 14  # Q76
    sag = small * small >> 53  # Half its square, in Q100.
    x_short, y_short = x >> 36, y >> 36
    cosine = (x - (y_short * small >> 40) - (x_short * sag >> 64) + _HALF) >> _GUARD_BITS
    sine = (y + (x_short * small >> 40) - (y_short * sag >> 64) + _HALF) >> _GUARD_BITS
    if quarters & 1 != 0:
        sine, cosine = cosine, -sine
    return (-sine, -cosine) if quarters & 2 != 0 else (sine, cosine)


def atan2(y: int, x: int) -> int:
    """The angle, in [-pi, pi], of a vector that is not zero."""
    if x == _LEAST or y == _LEAST:  # Its size does not fit in 128 bits.
        x, y = x >> 1, y >> 1
    run, rise = abs(x), abs(y)
    excess = bit_length(run | rise) - BITS
    if excess > 0:
        run, rise = run >> excess, rise >> excess
    else:
        run, rise = run << -excess, rise << -excess
    run, rise, angle = iterate(run, rise, run - run, True)
    angle += (rise << 56) // (run >> 34)
    if x < 0:
        angle = _PI_INSIDE - angle
    angle = (angle + _HALF) >> _GUARD_BITS
    return -angle if y < 0 else angle
