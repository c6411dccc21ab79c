"""Rounds a constant into the range that the tick's arithmetic allows it."""

from fractions import Fraction

from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import Fix128

Real = Fix128 | Fraction | int


def word(value: Real, bits: int = 12) -> int:
    return (Fix128(value).raw << bits) + (1 << 63) >> 64


def gain(value: Real, most: Real, bits: int = 12) -> int:
    """A smaller gain than asked for is safe."""
    return word(min(max(Fix128(value), -Fix128(most)), Fix128(most)), bits)


def required(value: Real, low: str, high: str, what: str, keys: str, bits: int = 12) -> int:
    """The word for a value that must be in this range. `keys` are those to check if it is not."""
    if not Fix128(low) <= value <= Fix128(high):
        raise NoTrim(
            f"the control tick needs {what} from {low} to {high}, not {float(value):.3g}; "
            f"check {keys}"
        )
    return word(value, bits)
