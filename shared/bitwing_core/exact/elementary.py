"""Exponential and logarithm of raw Q64.64 integers. Every step fits in 128 bits."""

from bitwing_core.exact.integers import bit_length

_ONE = 1 << 64
_ROOT_TWO = 0x16A09E667F3BCC908
# ln 2 = 2 artanh(1/3), in Q120.
_LN_2 = sum((1 << 129) // (odd * 3**odd) for odd in range(1, 83, 2)) >> 8
_LN_2_SHORT = _LN_2 >> 88


def _exp_terms() -> tuple[int, ...]:
    terms = [1 << 72]
    for order in range(1, 17):
        terms.append(terms[-1] // order)
    return tuple((term + 256) >> 9 for term in reversed(terms))


# The series' coefficients, highest order first: in Q63 for exp and in Q64 for artanh.
_EXP_TERMS = _exp_terms()
_ARTANH_TERMS = tuple(_ONE // odd for odd in range(25, 1, -2))


def exp(power: int) -> int:
    """For a power within +-45, and a result below 2^63."""
    doublings = (int(power >> 32) + (_LN_2_SHORT >> 1)) // _LN_2_SHORT
    rest = ((power << 56) - doublings * _LN_2) >> 56
    total = rest - rest
    for term in _EXP_TERMS:
        total = (total * rest >> 64) + term
    return total << (doublings + 1) if doublings >= -1 else total >> (-doublings - 1)


def log(value: int) -> int:
    """For a positive value."""
    doublings = bit_length(value) - 65
    scaled = value >> doublings if doublings > 0 else value << -doublings
    if scaled > _ROOT_TWO:
        scaled, doublings = scaled >> 1, doublings + 1
    ratio = ((scaled - _ONE) << 64) // (scaled + _ONE)
    square = ratio * ratio >> 64
    tail = ratio - ratio
    for term in _ARTANH_TERMS:
        tail = (tail + term) * square >> 64
    return ((ratio << 57) + (ratio * tail >> 7) + doublings * _LN_2) >> 56
