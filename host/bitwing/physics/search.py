"""Roots and peaks of a function of one number."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from bitwing_core.exact.errors import NoConvergence
from bitwing_core.exact.fix128 import Fix128

Curve = Callable[[Fix128], Fix128]
_TOLERANCE = Fix128("1e-13")
_GOLDEN = (Fix128(5).sqrt() - 1) / 2


class Equation(Protocol):
    def residual(self, at: Fix128) -> Fix128: ...


class _Function(NamedTuple):
    curve: Curve

    def residual(self, at: Fix128) -> Fix128:
        return self.curve(at)


def find_root(curve: Curve, low: Fix128, high: Fix128) -> Fix128 | None:
    """None if the curve has one sign at both ends."""
    kept = curve(low)
    last = curve(high)
    if (kept < 0) == (last < 0) and kept != 0 != last:
        return None
    return close_in(_Function(curve), low, kept, high, last)


def close_in(equation: Equation, low: Fix128, kept: Fix128, high: Fix128, last: Fix128) -> Fix128:
    """The root between two points whose residuals differ in sign, by the Illinois method."""
    for _ in range(200):
        if last == 0 or abs(high - low) < _TOLERANCE:
            return high
        guess = high - (high - low) * (last / (last - kept))
        if abs(guess - high) < _TOLERANCE:
            return guess
        value = equation.residual(guess)
        low, kept = (high, last) if (value < 0) != (last < 0) else (low, kept >> 1)
        high = guess
        last = value
    raise NoConvergence("the search for a root did not settle; check the model's curves")


def find_peak(curve: Curve, low: Fix128, high: Fix128) -> Fix128:
    """By golden sections, to a hundred-thousandth of the range."""
    best = low + (high - low) * _GOLDEN
    height = curve(best)
    for _ in range(24):
        other = low + high - best
        if (value := curve(other)) > height:
            best, other, height = other, best, value
        low, high = (other, high) if other < best else (low, other)
    return best
