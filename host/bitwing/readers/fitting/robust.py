"""Least squares that glitches cannot pull. It is worked in integers, so all machines agree."""

import math
import operator
import random
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations, compress
from statistics import median_high, median_low

from bitwing.physics import linear

Values = Sequence[int]
Terms = Sequence[Values]

_FRACTION_BITS = 192
# The search for a first curve tries this many, each on at most this many rows.
_TRIALS = 84
_TRIAL_ROWS = 200
# Values that share this many leading bits are one level: 3% to 6% wide.
_LEVEL_BITS = 5
# In medians of the residuals. For normal noise, that is four standard deviations.
_OUTLIER = 6
_REFITS = 2
_MOST_HOLDS = 3
_STEPS_IN_A_HOLD = 4


def _dot(a: Values, b: Values) -> Fraction:
    return Fraction(sum(map(operator.mul, a, b)))


def _solve(rows: linear.Rows, right: Sequence[Fraction]) -> list[Fraction] | None:
    if not linear.determinant(rows):
        return None
    return [value for (value,) in linear.product(linear.inverse(rows), [[each] for each in right])]


def least_squares(terms: Terms, target: Values, signed: bool = True) -> list[Fraction]:
    """Each term's factor. Unless `signed`, the best factors of which none is negative."""
    gram = [[_dot(a, b) for b in terms] for a in terms]
    moments = [_dot(term, target) for term in terms]
    if signed and (whole := _solve(gram, moments)):
        return whole
    best = [Fraction(0)] * len(terms)
    most_explained = Fraction(0)
    for count in range(1, len(terms) + 1):
        for used in combinations(range(len(terms)), count):
            solved = _solve([[gram[i][j] for j in used] for i in used], [moments[i] for i in used])
            if solved is None or (not signed and min(solved) < 0):
                continue
            factors = dict(zip(used, solved, strict=True))
            explained = sum((factor * moments[i] for i, factor in factors.items()), Fraction(0))
            if explained > most_explained:
                best = [factors.get(i, Fraction(0)) for i in range(len(terms))]
                most_explained = explained
    return best


def residuals(terms: Terms, factors: Sequence[Fraction], target: Values) -> list[int]:
    """The target less the sum of the terms times their factors."""
    rest = list(target)
    for term, factor in zip(terms, factors, strict=True):
        scaled = int(factor * 2**_FRACTION_BITS)
        rest = [r - (scaled * t >> _FRACTION_BITS) for r, t in zip(rest, term, strict=True)]
    return rest


def sum_of_squares(values: Values) -> int:
    """The sum of each value times itself."""
    return int(_dot(values, values))


def powers(x: Values, exponents: Iterable[int]) -> list[list[int]]:
    """The terms of a polynomial in x."""
    return [[value**exponent for value in x] for exponent in exponents]


def levels(x: Values) -> list[list[int]]:
    """The places of positive values, in groups of nearly the same value, by rising value."""
    groups: dict[int, list[int]] = {}
    for at, value in enumerate(x):
        spare_bits = max(value.bit_length() - _LEVEL_BITS, 0)
        groups.setdefault(value >> spare_bits << spare_bits, []).append(at)
    return [groups[level] for level in sorted(groups)]


def _step_size(counts: Values) -> int:
    """The size of the largest level that is not a hold."""
    return min(sorted(counts, reverse=True)[: _MOST_HOLDS + 1], default=0)


def level_means(x: Values, columns: Terms) -> list[list[int]]:
    """The columns, with each value replaced by the mean over its level of x.

    Noise in a term flattens a least-squares curve. This takes the noise out of the terms. A long
    hold is cut to the length of a few steps, so that it does not outweigh the sweep.
    """
    groups = levels(x)
    longest = _STEPS_IN_A_HOLD * _step_size([len(group) for group in groups])
    means: list[list[int]] = [[] for _ in columns]
    for column, averaged in zip(columns, means, strict=True):
        for group in groups:
            averaged += [sum(column[at] for at in group) // len(group)] * min(len(group), longest)
    return means


def agreeing(x: Values, y: Values, exponents: Sequence[int]) -> list[bool]:
    """Whether each row lies on the polynomial in x that most of the sweep follows.

    One wild x would draw a least-squares curve through itself. So the first curve is the best of
    many that each pass through a few rows, and least squares only refines it.
    """
    terms = powers(x, exponents)
    # A curve with a constant term can lie level through a long hold, and so ignore the sweep.
    sample = _spread_sample(x, y, cap_holds=0 in exponents)
    sampled_y = [y[at] for at in sample]
    centre = median_low(sampled_y) if 0 in exponents else 0
    # On an even sweep, this is about a twentieth of the greatest y.
    near = median_high(abs(value - centre) for value in sampled_y) // 4 + len(exponents)
    factors = _consensus([[term[at] for at in sample] for term in terms], sampled_y, near)
    kept = [abs(miss) <= near for miss in residuals(terms, factors, y)]
    for _ in range(_REFITS):
        factors = least_squares([list(compress(t, kept)) for t in terms], list(compress(y, kept)))
        misses = [abs(miss) for miss in residuals(terms, factors, y)]
        # A long hold fits itself closely, so the other levels have a say in what is usual.
        across_levels = median_high([misses[at] for at in sample if kept[at]] or [0])
        limit = max(_OUTLIER * max(median_low(misses), across_levels), near // 2 + len(exponents))
        kept = [miss <= limit for miss in misses]
    return kept


def _spread_sample(x: Values, y: Values, cap_holds: bool) -> list[int]:
    """Rows of every level, by the root of its count. A cap counts holds as no longer than steps."""
    groups = levels(x)
    counts = [math.isqrt(len(group) - 1) + 1 for group in groups]
    if cap_holds:
        step = _step_size(counts)
        counts = [min(count, step + 1) for count in counts]
    sample = []
    for group, count in zip(groups, counts, strict=True):
        group.sort(key=y.__getitem__)
        sample += [group[(2 * n + 1) * len(group) // (2 * count)] for n in range(count)]
    return sample[:: len(sample) // _TRIAL_ROWS + 1]


def _consensus(terms: Terms, target: Values, near: int) -> list[Fraction]:
    """The curve of least squared misses, where no miss counts as more than `near` (MSAC)."""
    trials: Iterable[Sequence[int]] = combinations(range(len(target)), len(terms))
    if math.comb(len(target), len(terms)) > _TRIALS:
        chooser = random.Random(0)
        trials = ([chooser.getrandbits(32) % len(target) for _ in terms] for _ in range(_TRIALS))
    curves = [least_squares(terms, target)]
    for rows in trials:
        through = [[Fraction(term[at]) for term in terms] for at in rows]
        if curve := _solve(through, [Fraction(target[at]) for at in rows]):
            curves.append(curve)
    return min(
        curves,
        key=lambda curve: sum(min(abs(r), near) ** 2 for r in residuals(terms, curve, target)),
    )
