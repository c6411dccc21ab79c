"""Least squares over windows of a flight, with an uncertainty from how far the windows disagree."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from bitwing.output import Floats

# Each is left out in turn.
_MOST_BLOCKS = 16
# A window whose error is beyond so many times the median counts for less.
_USUAL_ERROR = 2
_ROUNDS = 3
_MOST_TRIALS = 15

Values = Mapping[str, float]


class Unknown(NamedTuple):
    """What is believed before the flight: `usual`, with a standard deviation of `doubt`."""

    usual: float
    doubt: float
    least: float = -math.inf
    most: float = math.inf


class Equation(NamedTuple):
    """`errors` has a line for each window, in time's order, worth so many `independent` numbers.

    No window is taken to be better than `least_error`, RMS.
    """

    errors: Callable[[Values], Floats]
    independent: float
    least_error: float


class Estimate(NamedTuple):
    """With its standard deviation."""

    value: float
    deviation: float

    def widened(self, share: float = 0, amount: float = 0) -> "Estimate":
        """With the model's own error added: a share of the value, and an amount."""
        return self._replace(deviation=math.hypot(self.deviation, share * self.value, amount))


class Solution(NamedTuple):
    """Each of `spreads` is a covariance of the values."""

    values: Values
    spreads: tuple[Floats, ...]

    def __call__(self, what: str | Callable[[Values], float]) -> Estimate:
        """An unknown by its name, or a function of them, with the greater of its deviations."""
        function = (lambda values: values[what]) if isinstance(what, str) else what
        value = function(self.values)
        steps = np.sqrt(self.spreads[0].diagonal()) / 10
        nudged = [
            function({**self.values, name: self.values[name] + step})
            for name, step in zip(self.values, steps, strict=True)
        ]
        slopes = (np.array(nudged) - value) / steps
        return Estimate(value, math.sqrt(max(slopes @ each @ slopes for each in self.spreads)))


def solve(unknowns: Mapping[str, Unknown], equations: Sequence[Equation]) -> Solution:
    """An unknown that no equation tells of keeps its usual value and its doubt."""
    usual, doubt, least, most = np.array(list(unknowns.values())).T

    def values_at(offsets: Floats) -> Values:
        """The search is in doubts from the usual, so that all its steps are of one size."""
        return dict(zip(unknowns, (usual + offsets * doubt).tolist(), strict=True))

    def weighted(offsets: Floats, weights: Sequence[Floats]) -> Floats:
        values = values_at(offsets)
        pairs = zip(equations, weights, strict=True)
        return np.concatenate([offsets, *((e.errors(values) * w).ravel() for e, w in pairs)])

    bounds = (least - usual) / doubt, (most - usual) / doubt
    offsets = np.clip(0, *bounds)
    for _ in range(_ROUNDS):
        errors = [each.errors(values_at(offsets)) for each in equations]
        weights = list(map(_weights, equations, errors))
        offsets = _least(partial(weighted, weights=weights), offsets, bounds)
    blocks = np.concatenate([np.full(len(usual), -1), *map(_blocks, errors)])
    slopes = approx_fprime(offsets, partial(weighted, weights=weights))
    spreads = _spreads(slopes.reshape(len(blocks), -1), weighted(offsets, weights), blocks)
    return Solution(values_at(offsets), tuple(each * np.outer(doubt, doubt) for each in spreads))


def _least(errors_at: Callable[[Floats], Floats], start: Floats, bounds: Any) -> Floats:
    """Where the errors' squares have their least sum.

    SciPy is given a square problem with the same sum, gradient and curvature. To factor the whole
    one, BLAS starts threads, which on a busy machine take ten times as long as the rest of a fit.
    """

    def size(offsets: Floats) -> Floats:
        return np.pad([math.sqrt(np.square(errors_at(offsets)).sum())], (0, len(offsets)))

    def slopes(offsets: Floats) -> Floats:
        errors = errors_at(offsets)
        whole = approx_fprime(offsets, errors_at).reshape(len(errors), -1)
        along = np.einsum("e,eu->u", errors, whole) / (math.sqrt(np.square(errors).sum()) or 1)
        across = np.einsum("eu,ev->uv", whole, whole) - np.outer(along, along)
        curvatures, directions = np.linalg.eigh(across)
        return np.vstack([along, np.sqrt(curvatures.clip(0))[:, None] * directions.T])

    found: Floats = least_squares(size, start, slopes, bounds, ftol=1e-4, max_nfev=_MOST_TRIALS).x
    return found


def _weights(equation: Equation, errors: Floats) -> Floats:
    """Such that a window's squares sum to about the count of its independent numbers."""
    sizes = np.sqrt((errors**2).mean(axis=1, keepdims=True))
    usual = max(_USUAL_ERROR * float(np.median(sizes)), equation.least_error)
    scale = max(math.sqrt((np.minimum(sizes, usual) ** 2).mean()), equation.least_error)
    share = math.sqrt(equation.independent / errors.shape[1])
    weights: Floats = share / scale * usual / np.maximum(sizes, usual)
    return weights


def _blocks(errors: Floats) -> Floats:
    """The block of each error. Neighbours share a gust, and so a block."""
    windows, width = errors.shape
    return np.repeat(np.arange(windows) * min(windows, _MOST_BLOCKS) // windows, width)


def _spreads(slopes: Floats, errors: Floats, blocks: Floats) -> tuple[Floats, Floats]:
    """By the errors' size, and by the jackknife, with what the prior beliefs leave in doubt."""
    information = slopes.T @ slopes
    inverse: Floats = np.linalg.inv(information).astype(float)
    jackknife = inverse @ inverse
    for block in range(int(blocks.max()) + 1):
        own = slopes[blocks == block]
        shift = np.linalg.solve(information - own.T @ own, own.T @ errors[blocks == block])
        jackknife += np.outer(shift, shift)
    return inverse, jackknife


def linear(terms: Mapping[str, Floats], measured: Floats) -> Callable[[Values], Floats]:
    """The errors where each unknown times its term sums to `measured`, with one for each window."""

    def errors(values: Values) -> Floats:
        return (sum(values[name] * each for name, each in terms.items()) - measured)[:, None]

    return errors
