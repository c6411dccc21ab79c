"""Rounds an exact constant to a setting. A short one is quick to multiply by."""

from fractions import Fraction

from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import Fix128

Exact = Fix128 | Fraction | int
_SIGNIFICANT_BITS = 14


def whole(value: Exact) -> int:
    """The nearest int."""
    return int(rounded(value, 0))


def rounded(value: Exact, bits: int = 12) -> float:
    """To so many fraction bits. A float holds that exactly, and so alike on any machine."""
    return (((Fix128(value).raw << bits) + (1 << 63)) >> 64) / (1 << bits)


def short(value: Exact) -> float:
    """To 14 significant bits, for a value of no known size."""
    return rounded(value, max(64 + _SIGNIFICANT_BITS - Fix128(value).raw.bit_length(), 0))


def gain(value: Exact, most: Exact, bits: int = 12) -> float:
    """A smaller gain than asked for is safe."""
    return rounded(min(max(Fix128(value), -Fix128(most)), Fix128(most)), bits)


def require(value: Exact, low: str, high: str, what: str, keys: str) -> None:
    """Refuses a value outside this range. `keys` are those to check if it is."""
    if not Fix128(low) <= value <= Fix128(high):
        raise NoTrim(
            f"the control tick needs {what} from {low} to {high}, not {float(value):.3g}; "
            f"check {keys}"
        )
