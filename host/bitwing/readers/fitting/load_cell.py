"""Finds what a load cell reads with no load, and which way it faces."""

from collections.abc import Sequence
from itertools import compress
from statistics import median_low
from typing import NamedTuple

from bitwing.readers.fitting.robust import (
    Values,
    agreeing,
    least_squares,
    levels,
    powers,
    residuals,
    sum_of_squares,
)
from bitwing.readers.stand_columns import Column

# An effect is real at three standard errors, which is this in squares.
_SIGNIFICANT = 9
# In thousandths of the range. A smaller tare is noise.
_LEAST_TARE = 5
# Real propellers extrapolate to a false tare of up to about 35 thousandths.
_MOST_DRIFT = 40
_LEAST_LEVELS = 3
_ENOUGH_AT_REST = 3
_FEW_ROWS = 4
# The powers of speed in each curve that may explain a sweep, and how much evidence it needs.
_CURVES = {(2,): 0, (0, 2): 1, (2, 3): 2, (0, 2, 3): 3}


class Zero(NamedTuple):
    """The load is (reading - tare) times sign. The tare is `at_rest` or else extrapolated."""

    tare: int
    sign: int
    at_rest: bool

    def loads(self, readings: Column) -> Column:
        """The readings as loads, in their own unit."""
        return [None if each is None else (each - self.tare) * self.sign for each in readings]


def rests(read: list[int], still: list[int]) -> list[int]:
    """Of the places that are `read`, those `still` ones that are not lone dropouts of a sensor."""
    stills = set(still)
    # The log's ends count as still.
    flags = [True, *(at in stills for at in read), True]
    return [at for n, at in enumerate(read) if flags[n + 1] and (flags[n] or flags[n + 2])]


def _sign(value: int) -> int:
    return -1 if value < 0 else 1


def _misfit(speeds: Values, readings: Values, exponents: Sequence[int]) -> tuple[int, int]:
    """A polynomial's sum of squared misses, and its value at no speed."""
    terms = powers(speeds, exponents)
    factors = least_squares(terms, readings)
    intercept = int(factors[0]) if exponents[0] == 0 else 0
    return sum_of_squares(residuals(terms, factors, readings)), intercept


def zero_by_speed(speeds: Values, readings: Values, at_rest: Values) -> Zero:
    """From the readings at positive speeds, and those `at_rest`, which may be none."""
    kept = agreeing(speeds, readings, (0, 2))
    sweep = list(compress(speeds, kept))
    loads = list(compress(readings, kept))
    intercept, slope = least_squares(powers(sweep, (0, 2)), loads)
    full = int(slope * max(sweep) ** 2)
    is_sweep = len(levels(sweep)) >= _LEAST_LEVELS and 3 * min(sweep) < 2 * max(sweep)
    # A level line is a hold with glitches in its speed, or a cell that is stuck.
    if not is_sweep or 10 * abs(full) <= abs(intercept):
        tare = median_low(at_rest) if at_rest else 0
        return Zero(tare, _sign(median_low(readings) - tare), bool(at_rest))
    # A speed that drops out under load is not rest.
    at_rest = [reading for reading in at_rest if 4 * abs(reading - intercept) < abs(full)]
    richest = (0, 2, 3) if len(sweep) > _FEW_ROWS else (0, 2)
    variance = _misfit(sweep, loads, richest)[0] // (len(sweep) - len(richest))
    tare = median_low(at_rest) if at_rest else 0
    may_be_noise = tare**2 <= _SIGNIFICANT * variance and 1000 * abs(tare) < _MOST_DRIFT * abs(full)
    if len(at_rest) < _ENOUGH_AT_REST and may_be_noise:
        tare = 0
    offset = _offset(sweep, [load - tare for load in loads], variance, abs(full))
    is_small = 1000 * abs(tare + offset) <= _LEAST_TARE * abs(full)
    return Zero(0 if is_small else tare + offset, _sign(full), bool(at_rest) and not offset)


def _offset(speeds: Values, loads: Values, variance: int, full: int) -> int:
    """The load that is left at no speed, if it cannot be noise or the propeller's own doing.

    A propeller's coefficients drift with speed, which looks much like a tare. So an offset must
    explain nearly all the misfit, or else be large and remain beside a cubic term.
    """
    fits = {e: _misfit(speeds, loads, e) for e in _CURVES}
    best = min(fits, key=lambda e: fits[e][0] + _SIGNIFICANT * variance * _CURVES[e])
    _, offset = fits[best]
    explains_all = _SIGNIFICANT * fits[0, 2][0] < fits[2,][0]
    least = _LEAST_TARE if explains_all else _MOST_DRIFT
    return offset if 1000 * abs(offset) > least * full else 0


def zero_by_throttle(throttles: Values, readings: Values, at_rest: Values) -> Zero:
    """From the readings at positive throttles, and those `at_rest`. Only these show a tare."""
    kept = agreeing(throttles, readings, (0, 1, 2))
    sweep = sorted(compress(zip(throttles, readings, strict=True), kept))
    ends = len(sweep) // 20 + 1
    lowest = median_low(reading for _, reading in sweep[:ends])
    highest = median_low(reading for _, reading in sweep[-ends:])
    if len(levels([throttle for throttle, _ in sweep])) < _LEAST_LEVELS:
        tare = median_low(at_rest) if at_rest else 0
        return Zero(tare, _sign(highest - tare), bool(at_rest))
    sign = _sign(highest - lowest)
    rise = abs(highest - lowest)
    # A throttle that drops out under load is not rest, nor is a reading far below the sweep.
    at_rest = [each for each in at_rest if -rise // 10 <= (lowest - each) * sign <= rise]
    tare = median_low(at_rest) if at_rest else 0
    return Zero(tare if 1000 * abs(tare) > _LEAST_TARE * rise else 0, sign, bool(at_rest))
