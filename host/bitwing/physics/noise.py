"""Seeded random numbers. Each is a hash of a seed and an index, so there is no state to keep."""

from bitwing_core.exact.fix128 import TWO_PI, Fix128

_MASK = 0xFFFFFFFF
_PER_SUM = 1 / Fix128("147.8")


def _mix(word: int) -> int:
    """A 32-bit permutation with Wellons' hash-prospector constants. Products stay below 2^63."""
    word = ((word ^ (word >> 16)) * 0x21F0AAAD) & _MASK
    word = ((word ^ (word >> 15)) * 0x735A2D97) & _MASK
    return word ^ (word >> 15)


def random_word(seed: int, index: int) -> int:
    """32 random bits. The low 64 bits of the seed and of the index count."""
    word = 0x9E3779B9
    for piece in (seed, seed >> 32, index >> 32, index):
        word = _mix((word + 0x9E3779B9 & _MASK) ^ (piece & _MASK))
    return word


def random_uniform(seed: int, index: int) -> Fix128:
    """Even over (0, 1)."""
    return Fix128(2 * random_word(seed, index) + 1) >> 33


def rough_normal(seed: int, index: int) -> Fix128:
    """Mean zero and deviation one, quickly. The sum of four bytes has a deviation of 147.8."""
    word = random_word(seed, index)
    return (
        Fix128((word & 255) + (word >> 8 & 255) + (word >> 16 & 255) + (word >> 24) - 510)
        * _PER_SUM
    )


def random_normal(seed: int, index: int) -> Fix128:
    """Mean zero and deviation one, by the Box-Muller transform."""
    radius = (random_uniform(seed, 2 * index).log() * -2).sqrt()
    return radius * (TWO_PI * random_uniform(seed, 2 * index + 1)).sin_cos()[0]
