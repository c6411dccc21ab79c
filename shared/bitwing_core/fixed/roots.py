"""Square roots and lengths, by Newton's method on products that fit in a word."""

from bitwing_core.fixed.words import (
    INPUT_LIMITED,
    SMALL_MAX,
    Between,
    Words,
    kernel,
    limit,
    mul_high,
    stated,
)

COMPONENT_MAX = 1 << 29
# A cubic within 0.8% of 1 / sqrt(u) for u in [1/4, 1], highest power first, in Q12.
_SEED = (-9988, 25519, -24212, 12748)
# A quintic for sqrt(u) over the same range, in Q15.
_ROOT = (12225, -47410, 76946, -71141, 56464, 5688)
ROUGH_ROOT_ERROR = 4
_NORMAL = Between(1 << 28, SMALL_MAX)
_COMPONENT = Between(-COMPONENT_MAX, COMPONENT_MAX)


@stated(takes=(Between(1, SMALL_MAX),), gives=(_NORMAL, Between(0, 28)))
def normalise(value: int) -> tuple[int, int]:
    """A value in (0, 2^30) moved left into [2^28, 2^30), and the even count of bits it moved."""
    shift = 0
    for bits in (16, 8, 4, 2):
        if value >> (30 - bits) == 0:
            value <<= bits
            shift += bits
    return value, shift


def _rough_inverse_root(normal: int) -> int:
    """1 / sqrt(u) in Q14, to 13 bits, for u in [1/4, 1) in Q30."""
    short = normal >> 14
    guess = _SEED[0]
    for term in _SEED[1:]:
        guess = (guess * short >> 16) + term
    error = (1 << 28) - (guess * short >> 12) * guess
    return (guess << 2) + (guess * (error >> 8) >> 19)


@stated(takes=(_NORMAL,), gives=(Between((1 << 29) - 8, SMALL_MAX),))
def inverse_root(normal: int) -> int:
    """1 / sqrt(u) in Q29, to 24 bits, for u in [1/4, 1) in Q30."""
    rough = _rough_inverse_root(normal)
    error = (1 << 27) - mul_high(rough * rough, normal << 1)
    return (rough << 15) + (rough * error >> 13)


@stated(takes=(Between(0, SMALL_MAX),), gives=(Between(0, SMALL_MAX),))
def root(value: int) -> int:
    """sqrt(value) * 2^15, to 24 bits, for a value in [0, 2^30)."""
    if value == 0:
        return 0
    normal, shift = normalise(value)
    inverse = _rough_inverse_root(normal)
    rough = (normal >> 14) * inverse >> 15
    residue = normal - rough * rough
    return ((rough << 15) + ((residue >> 3) * inverse >> 12)) >> (shift >> 1)


@stated(takes=(Between(0, SMALL_MAX),), gives=(Between(0, (1 << 15) + 1),))
def rough_root(value: int) -> int:
    """sqrt(value), at most ROUGH_ROOT_ERROR off, for a value in [0, 2^30), in half the time."""
    normal, shift = normalise(value)
    short = normal >> 15
    guess = _ROOT[0]
    for term in _ROOT[1:]:
        guess = (guess * short >> 15) + term
    return guess >> (shift >> 1)


@stated(takes=(_COMPONENT,) * 3, gives=(Between(0, SMALL_MAX),))
def norm(x: int, y: int, z: int) -> int:
    """The length of a vector whose components lie within +-2^29."""
    _, shift = normalise(abs(x) | abs(y) | abs(z))
    x, y, z = x << shift, y << shift, z << shift
    half = root(mul_high(x, x) + mul_high(y, y) + mul_high(z, z))
    return ((half << 1) + ((1 << shift) >> 1)) >> shift


@kernel
def sqrt(block: Words, value: int) -> int:
    """The square root of a Q16 number, in Q16."""
    return (root(limit(block, value, 0, SMALL_MAX, INPUT_LIMITED)) + 64) >> 7


@kernel
def length(block: Words, x: int, y: int, z: int) -> int:
    """The length of a vector, in the format of its components."""
    return norm(
        limit(block, x, -COMPONENT_MAX, COMPONENT_MAX, INPUT_LIMITED),
        limit(block, y, -COMPONENT_MAX, COMPONENT_MAX, INPUT_LIMITED),
        limit(block, z, -COMPONENT_MAX, COMPONENT_MAX, INPUT_LIMITED),
    )
