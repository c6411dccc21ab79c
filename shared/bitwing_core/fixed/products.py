"""Sums of products with baked constants. They share one shift, and so beat `mul_high`."""

from bitwing_core.fixed.words import Words

LOW_BITS = 12


def dot_wide(block: Words, at: int, values: tuple[int, ...]) -> int:
    """The sum of value * constant / 2^32, for up to six values.

    Each constant lies within +-2^30, and takes two words: its top 16 bits and the next LOW_BITS.
    """
    tops = tails = 0
    for n in range(len(values)):
        top, low = values[n] >> 16, values[n] >> (16 - LOW_BITS) & ((1 << LOW_BITS) - 1)
        constant_top = block[at + 2 * n]
        tops += top * constant_top
        tails += low * constant_top + top * block[at + 2 * n + 1]
    return tops + (tails >> LOW_BITS)


def dot_short(block: Words, at: int, values: tuple[int, ...]) -> int:
    """The sum of value * constant / 2^16, for up to four values and constants within +-2^15."""
    tops = tails = 0
    for n in range(len(values)):
        constant = block[at + n]
        tops += (values[n] >> 16) * constant
        tails += (values[n] >> 2 & 0x3FFF) * constant
    return tops + (tails >> 14)
