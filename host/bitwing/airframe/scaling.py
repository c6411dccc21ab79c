"""Exact arithmetic for choosing scales and filling words."""

from collections.abc import Sequence
from fractions import Fraction

from bitwing.units import PI
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.flight import TURN

TWO = Fraction(2)
WORDS_PER_RAD = TURN / (2 * PI)


def fraction(value: Fix128) -> Fraction:
    """The same number, exactly."""
    return Fraction(value.raw, 1 << 64)


def bits_to_fill(value: Fraction, size: int) -> int:
    """The power of two that brings a positive value into [2^(size - 1), 2^size)."""
    bits = size - value.numerator.bit_length() + value.denominator.bit_length()
    return bits - 1 if value * TWO**bits >= 1 << size else bits


def mantissa(value: Fraction) -> tuple[int, int]:
    """The largest word that is `value` times a power of two, and that power."""
    bits = bits_to_fill(value, 31) if value else 0
    return int(value * TWO**bits), bits


def fitted(values: Sequence[Fraction], size: int) -> tuple[list[int], int]:
    """The values times the power of two that brings the largest under 2^size, and that power."""
    bits = bits_to_fill(max(map(abs, values)), size) if any(values) else 0
    return [round(value * TWO**bits) for value in values], bits
