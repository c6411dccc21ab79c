"""Fits to a thrust stand's log. They are worked in integers, so every machine gets the same."""

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.physics import linear
from bitwing.readers.stands import SCALE, Column, StandLog
from bitwing_core.exact.fix128 import Fix128

# Below this share of the most thrust, the motor may not be turning.
_LEAST_SHARE = 50
# In standard deviations.
_OUTLIER = 4
_LEAST_STEPS, _LEAST_RANGE = 4, SCALE // 5


class DriveFit(NamedTuple):
    """Throttle times voltage is idle_v + volts_per_root_n sqrt(T) + volts_per_n T."""

    idle_v: Fix128
    volts_per_root_n: Fix128
    volts_per_n: Fix128


class Expo(NamedTuple):
    """ArduPilot's thrust curve, and the range of throttle over which it holds."""

    expo: float
    low: float
    high: float


def _dot(a: Sequence[int], b: Sequence[int]) -> Fraction:
    return Fraction(sum(map(operator.mul, a, b)))


def least_squares(
    terms: Sequence[Sequence[int]], target: Sequence[int], signed: bool = True
) -> list[Fraction]:
    """Each term's factor. Unless `signed`, the best factors of which none is negative."""
    gram, moments = [[_dot(a, b) for b in terms] for a in terms], [_dot(a, target) for a in terms]
    best, gain = [Fraction(0)] * len(terms), Fraction(0)
    for count in range(1, len(terms) + 1):
        for used in combinations(range(len(terms)), count):
            rows = [[gram[i][j] for j in used] for i in used]
            if not linear.determinant(rows):
                continue
            solved = linear.product(linear.inverse(rows), [[moments[i]] for i in used])
            factors = {i: factor for i, (factor,) in zip(used, solved, strict=True)}
            explained = sum((factor * moments[i] for i, factor in factors.items()), Fraction(0))
            if explained > gain and (signed or min(factors.values()) >= 0):
                best, gain = [factors.get(i, Fraction(0)) for i in range(len(terms))], explained
    return best


def fit(
    terms: Sequence[Sequence[int]], target: Sequence[int], signed: bool = True
) -> list[Fraction]:
    """Fits twice, the second time without the rows that a step in throttle threw far off."""
    factors = [int(factor * 2**96) for factor in least_squares(terms, target, signed)]
    rows = list(zip(*terms, target, strict=True))
    squares = [((sum(map(operator.mul, factors, row)) >> 96) - row[-1]) ** 2 for row in rows]
    most = _OUTLIER**2 * sum(squares) // len(rows)
    *terms, target = zip(*(r for r, s in zip(rows, squares, strict=True) if s <= most), strict=True)
    return least_squares(terms, target, signed)


def running(log: StandLog, *columns: Column) -> list[list[int]]:
    """The thrust and these columns, in the rows where the rotor pulls and each has a reading."""
    least = max(log.thrust) // _LEAST_SHARE
    rows = [row for row in zip(log.thrust, *columns, strict=False) if all(row) and row[0] > least]
    return [[row[at] for row in rows] for at in range(1 + len(columns))]


def square_law(log: StandLog, column: Column) -> Fraction | None:
    """The column over the square of the speed in revolutions a second."""
    _, speeds, values = running(log, log.speed, column)
    return fit([[n * n for n in speeds]], values)[0] * SCALE if speeds else None


def _check_sweep(log: StandLog, throttles: list[int]) -> None:
    if not log.throttle:
        raise InputError(f"{log.place}: the log has no throttle; add a column like `Pulse (us)`")
    if len(set(throttles)) < _LEAST_STEPS or max(throttles) - min(throttles) < _LEAST_RANGE:
        raise InputError(
            f"{log.place}: the throttle hardly varies; log {_LEAST_STEPS} steps or more, "
            "over a fifth of its range or more"
        )


def fit_drive(log: StandLog) -> DriveFit:
    if log.throttle and not log.voltage:
        raise InputError(
            f"{log.place}: the log has no voltage; add a column `Voltage (V)`, or give --voltage-v"
        )
    thrusts, throttles, voltages = running(log, log.throttle, log.voltage)
    _check_sweep(log, throttles)
    terms = [[SCALE] * len(thrusts), [math.isqrt(thrust * SCALE) for thrust in thrusts], thrusts]
    volts = [share * supply // SCALE for share, supply in zip(throttles, voltages, strict=True)]
    drive = DriveFit(*map(Fix128, fit(terms, volts, signed=False)))
    if not drive.volts_per_root_n + drive.volts_per_n:
        raise InputError(f"{log.place}: thrust does not rise with throttle; check those columns")
    return drive


def fit_expo(log: StandLog) -> Expo:
    """Thrust = (1 - expo) x + expo x^2, with the battery's sag taken out as ArduPilot can."""
    thrusts, throttles, voltages = running(log, log.throttle, log.voltage or [1] * len(log.thrust))
    _check_sweep(log, throttles)
    full = max(voltages)
    shares = [share * supply // full for share, supply in zip(throttles, voltages, strict=True)]
    terms = [[SCALE] * len(shares), shares, [share * share // SCALE for share in shares]]
    c, b, a = map(float, fit(terms, thrusts))
    # The curve starts where the parabola leaves zero or, if it never does, at its lowest.
    root = math.sqrt(max(b * b - 4 * a * c, 0))
    start = -2 * c / (b + root) if root and b + root else -b / (2 * a) if a else 0
    low, high = min(max(start, 0), min(shares) / SCALE), max(shares) / SCALE
    rise = b + a * (high + low)
    if rise <= 0:
        raise InputError(f"{log.place}: thrust does not rise with throttle; check those columns")
    return Expo(min(max(a * (high - low) / rise, -1), 1), low, high)
