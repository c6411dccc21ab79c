"""A curve through some points, and the lookup in it."""

import math
from collections.abc import Iterable
from itertools import pairwise

from bitwing_core.fixed.formats import BadDeclaration
from bitwing_core.fixed.functions import clamp

MAX_POINTS = 1025


class Table:
    """Straight lines through the points (xs, ys). Beyond the first and the last, it is level."""

    def __init__(self, xs: Iterable[float], ys: Iterable[float]) -> None:
        xs, ys = list(map(float, xs)), list(map(float, ys))
        if not 2 <= len(xs) == len(ys) <= MAX_POINTS:
            raise BadDeclaration(f"a Table needs as many xs as ys, from 2 to {MAX_POINTS:,}")
        widths = [b - a for a, b in pairwise(xs)]
        if not all(map(math.isfinite, xs + ys)) or min(widths) <= 0:
            raise BadDeclaration("a Table needs finite numbers, and xs that rise")
        self.first, self.last = xs[0], xs[-1]
        self.least, self.most = min(ys), max(ys)
        self.is_even = math.isclose(min(widths), max(widths))
        # A binary search needs a power of two of cells, so the last is repeated.
        self.leaps = tuple(1 << n for n in reversed(range((len(widths) - 1).bit_length())))
        count = len(widths) if self.is_even else sum(self.leaps) + 1
        cells = [min(n, len(widths) - 1) for n in range(count)]
        self.starts = tuple(xs[n] for n in cells)
        self.per_widths = tuple(1 / widths[n] for n in cells)
        self.bases = tuple(ys[n] for n in cells)
        self.rises = tuple(ys[n + 1] - ys[n] for n in cells)


def lookup(table: Table, x: float) -> float:
    """The table's value at x."""
    x = clamp(x, table.first, table.last)
    if table.is_even:
        place = (x - table.first) * table.per_widths[0]
        cell = min(int(place), len(table.starts) - 1)
        along = place - cell
    else:
        cell = 0
        for leap in table.leaps:
            if x >= table.starts[cell + leap]:
                cell += leap
        along = (x - table.starts[cell]) * table.per_widths[cell]
    y = table.bases[cell] + table.rises[cell] * clamp(along, 0, 1)
    return clamp(y, table.least, table.most)
