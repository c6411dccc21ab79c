"""Decides whether a fit to a stand's log is good enough to fly on."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.readers.fitting.robust import Values, levels, sum_of_squares

# In hundredths of the greatest load. Lag and vibration scatter rows, and that averages out.
MAX_SCATTER = 12
MAX_BIAS = 4
_PARTS = 8


class PoorFit(InputError):
    """The log has the columns for a fit, but they do not follow its curve."""


class Series(NamedTuple):
    """A column's heading, and its values in the rows that a fit is offered."""

    title: str
    values: Values


def is_stuck(values: Values) -> bool:
    """Whether three quarters of several values are the same."""
    return len(values) > 2 and 4 * max(Counter(values).values()) >= 3 * len(values)


def check_fit(
    place: str, x: Series, y: Series, misses: Values, kept: Sequence[bool], factors: int
) -> None:
    """Raise PoorFit, with the reason, unless the `kept` rows are most and their `misses` small.

    `factors` is how many the curve has.
    """
    reason = _fault(x.values, y.values, misses, kept, factors)
    if not reason:
        return
    advice = "check both sensors, log steady steps, or delete a column that is faulty"
    for series in (x, y):
        if is_stuck(series.values):
            advice = f"{series.title} is stuck at one value, so check its sensor"
    raise PoorFit(f"{place}: the fit of {y.title} against {x.title} is poor: {reason}; {advice}")


def _fault(x: Values, y: Values, misses: Values, kept: Sequence[bool], factors: int) -> str | None:
    count = sum(kept)
    if 3 * count < 2 * len(kept) or count < min(factors + 1, len(kept)):
        return f"only {count:,} of {len(kept):,} rows lie near one curve"
    greatest = max(compress(y, kept))
    if greatest <= 0:
        return "the load does not rise"
    misses = list(compress(misses, kept))
    scatter = _rms(misses, factors)
    if 100 * scatter > MAX_SCATTER * greatest:
        return f"rows scatter by {scatter / greatest:.0%} of the greatest load, over {MAX_SCATTER}%"
    means = _means_along(list(compress(x, kept)), misses)
    bias = _rms(means, factors if len(means) == count else 0)
    if 100 * bias > MAX_BIAS * greatest:
        return f"the curve misses by {bias / greatest:.1%} of the greatest load, over {MAX_BIAS}%"
    return None


def _means_along(x: Values, misses: Values) -> list[int]:
    """The mean miss in each of several parts of the sweep. A part holds whole levels of x."""
    parts: list[list[int]] = [[]]
    for level in levels(x):
        if _PARTS * len(parts[-1]) >= len(misses):
            parts.append([])
        parts[-1] += [misses[at] for at in level]
    return [sum(part) // len(part) for part in parts]


def _rms(misses: Values, factors: int) -> int:
    """Each factor lets a curve pass through one more row, so that row does not count."""
    return math.isqrt(sum_of_squares(misses) // max(len(misses) - factors, 1))
