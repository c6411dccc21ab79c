"""Straight lines between points."""

from collections.abc import Sequence
from itertools import pairwise

from bitwing.physics.arrays import FixArray
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import Fix128


def check_points(knots: Sequence[Fix128], *values: Sequence[Fix128]) -> None:
    """Raises `InvalidTable` unless the knots rise and each column has a value for each."""
    if not knots or any(len(column) != len(knots) for column in values):
        raise InvalidTable("a table's columns must have the same length, of at least one")
    if any(a >= b for a, b in pairwise(knots)):
        raise InvalidTable("a table's first column must rise from each point to the next")


def bracket(knots: FixArray, at: Fix128) -> tuple[int, int, Fix128]:
    """The knots on either side, and the share of the way between. Past the ends it holds still."""
    low, high = 0, len(knots) - 1
    if at <= knots[low]:
        return low, low, at - at
    if at >= knots[high]:
        return high, high, at - at
    while high - low > 1:
        middle = (low + high) >> 1
        if knots[middle] <= at:
            low = middle
        else:
            high = middle
    return low, high, (at - knots[low]) / (knots[high] - knots[low])


def blend(a: Fix128, b: Fix128, share: Fix128) -> Fix128:
    """Linear interpolation: `a` at a share of 0, and `b` at 1."""
    return a + (b - a) * share


def interpolate(knots: FixArray, values: FixArray, at: Fix128) -> Fix128:
    """By straight lines between the knots. Beyond the ends it is level."""
    low, high, share = bracket(knots, at)
    return blend(values[low], values[high], share)
