"""Roots and peaks of a function of one number."""

from collections.abc import Callable

from bitwing_core.exact.fix128 import Fix128

Curve = Callable[[Fix128], Fix128]
_TOLERANCE = Fix128("1e-13")
_GOLDEN = (Fix128(5).sqrt() - 1) / 2


def find_root(curve: Curve, low: Fix128, high: Fix128) -> Fix128 | None:
    """By the Illinois method. None if the curve has one sign at both ends."""
    kept, last = curve(low), curve(high)
    if (kept < 0) == (last < 0) and kept != 0 != last:
        return None
    for _ in range(200):
        if last == 0 or abs(high - low) < _TOLERANCE:
            break
        guess = high - (high - low) * (last / (last - kept))
        if abs(guess - high) < _TOLERANCE:
            return guess
        value = curve(guess)
        low, kept = (high, last) if (value < 0) != (last < 0) else (low, kept >> 1)
        high, last = guess, value
    return high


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
