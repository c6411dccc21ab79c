"""Fits to a thrust stand's log. They are worked in integers, so every machine gets the same."""

import math
from itertools import compress
from statistics import median_low
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.notes import LeftOut, tell
from bitwing.readers.fitting.judge import PoorFit, Series, check_fit
from bitwing.readers.fitting.load_cell import Zero, rests, zero_by_throttle
from bitwing.readers.fitting.robust import agreeing, least_squares, level_means, powers
from bitwing.readers.fitting.stand_speed import LEAST_SHARE, SpeedFit, fit_speed, values_at
from bitwing.readers.stand_columns import SCALE, Column
from bitwing.readers.stands import StandLog
from bitwing_core.exact.fix128 import Fix128

_LEAST_STEPS = 4
_LEAST_RANGE = SCALE // 5
# As a share of the greatest thrust.
_LARGE_TARE = 20
_PARABOLA = (0, 1, 2)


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


class Stand(NamedTuple):
    """A log with its load cell zeroed. `thrust` is one rotor's, in newtons times SCALE."""

    log: StandLog
    by_speed: SpeedFit
    zero: Zero | None
    thrust: Column
    notes: list[str]


class Sweep(NamedTuple):
    """Thrust against throttle times voltage, in SI units times SCALE, where the rotor pulls.

    `rows` are places in the log's columns, and `kept` is false for each glitch among them.
    """

    rows: list[int]
    volts: list[int]
    thrusts: list[int]
    kept: list[bool]
    highest_voltage: int
    notes: list[str]


def zeroed(log: StandLog) -> Stand:
    """Take out the tare, turn a reversed load cell round, and share the thrust among the rotors."""
    by_speed = fit_speed(log)
    zero = by_speed.law.zero if by_speed.law else _zero_without_speed(log)
    notes = log.notes + by_speed.notes
    if zero:
        notes += zero_notes(zero, "thrust", "N")
    if zero and not zero.at_rest and not zero.tare:
        notes.append("No row is at rest, so the load cell is taken to have been zeroed.")
    if by_speed.rotors > 1:
        notes.append(f"The thrust is shared by {by_speed.rotors} rotors; all figures are for one.")
    # With neither speed nor throttle, only the readings' own sign gives the direction.
    sign = -1 if sum(value or 0 for value in log.thrust.values) < 0 else 1
    loads = (zero or Zero(0, sign, at_rest=False)).loads(log.thrust.values)
    return Stand(log, by_speed, zero, [load and load // by_speed.rotors for load in loads], notes)


def zero_notes(zero: Zero, quantity: str, unit: str) -> list[str]:
    """What was done to a load cell's readings."""
    notes = []
    if zero.tare:
        origin = "read at rest" if zero.at_rest else "extrapolated to no speed"
        notes.append(
            f"A tare of {zero.tare / SCALE:.3g} {unit}, {origin}, is taken off the {quantity}."
        )
    if zero.sign < 0:
        notes.append(f"The {quantity} reads backwards, so its sign is changed.")
    return notes


def _zero_without_speed(log: StandLog) -> Zero | None:
    shares = log.throttle.values
    readings = log.thrust.values
    read = [at for at, share in enumerate(shares) if None not in (share, readings[at])]
    driven = [at for at in read if shares[at]]
    if not driven:
        return None
    idle = rests(read, [at for at in read if not shares[at]])
    return zero_by_throttle(
        values_at(shares, driven), values_at(readings, driven), values_at(readings, idle)
    )


def _check_steps(log: StandLog, throttles: list[int]) -> None:
    if len(set(throttles)) < _LEAST_STEPS or max(throttles) - min(throttles) < _LEAST_RANGE:
        raise InputError(
            f"{log.place}: the throttle hardly varies; log {_LEAST_STEPS} steps or more, "
            "over a fifth of its range or more"
        )


def _does_not_rise(log: StandLog) -> PoorFit:
    return PoorFit(f"{log.place}: thrust does not rise with throttle; check those columns")


def throttle_sweep(stand: Stand) -> Sweep:
    """The rows for the fits against throttle. A log with no voltage counts as one of 1 V."""
    log = stand.log
    if not log.throttle.values:
        raise InputError(f"{log.place}: the log has no throttle; add a column like `Pulse (us)`")
    supply: Column = log.voltage.values or [SCALE] * len(log.lines)
    usual = median_low(value for value in supply if value is not None)
    driven = [
        at for at, share in enumerate(log.throttle.values) if share and stand.thrust[at] is not None
    ]
    _check_steps(log, values_at(log.throttle.values, driven))
    # No supply sags or surges so far, and such a row would have great leverage.
    powered = [at for at in driven if usual // 3 < (supply[at] or 0) < usual * 3]
    shares = values_at(log.throttle.values, powered)
    volts = [a * b // SCALE for a, b in zip(shares, values_at(supply, powered), strict=True)]
    thrusts = values_at(stand.thrust, powered)
    _check_steps(log, shares)
    on_curve = agreeing(volts, thrusts, _PARABOLA)
    plausible = list(compress(thrusts, on_curve))
    least = max(max(plausible) // LEAST_SHARE, 0)
    pulling = [thrust > least for thrust in thrusts]
    # Level within the same share, as a stuck load cell is.
    if max(plausible) - min(plausible) <= least + len(_PARABOLA) or not any(pulling):
        raise _does_not_rise(log)
    if not stand.by_speed.law and not (stand.zero and stand.zero.at_rest):
        _check_zeroed(log, list(compress(volts, on_curve)), plausible)
    _check_steps(log, list(compress(shares, pulling)))
    rows, volts, thrusts = (list(compress(each, pulling)) for each in (powered, volts, thrusts))
    kept = agreeing(volts, thrusts, _PARABOLA)
    glitches = [at for at, is_kept in zip(rows, kept, strict=True) if not is_kept]
    notes = left_out(log, stand.thrust, rows, glitches, "thrust against throttle")
    highest = max(values_at(supply, list(compress(rows, kept))))
    return Sweep(rows, volts, thrusts, kept, highest, notes)


def _check_zeroed(log: StandLog, volts: list[int], thrusts: list[int]) -> None:
    """With no speed, only rows at rest give the tare. But a large one shows in the sweep."""
    c, b, a = least_squares(powers(volts, _PARABOLA), thrusts)
    lowest = min(volts)
    starts_low = 3 * lowest <= max(volts)
    bottom = min(max(int(-b / (2 * a)), 0), lowest) if a > 0 else 0
    allowed = max(thrusts) // _LARGE_TARE
    stays_above = starts_low and c + b * bottom + a * bottom**2 > allowed
    goes_below = sorted(thrusts)[len(thrusts) // 20] < -allowed
    if stays_above or goes_below:
        raise PoorFit(
            f"{log.place}: thrust does not start from zero, so the load cell has a tare; "
            "start the log with some rows at no throttle"
        )


def left_out(
    log: StandLog, loads: Column, rows: list[int], glitches: list[int], fit: str
) -> list[str]:
    """Notes on the glitches of a fit, and on the loads that are not among its `rows`."""
    offered = {*rows, *glitches}
    idle = (at for at, load in enumerate(loads) if load is not None and at not in offered)
    reasons = {
        f"far off the fit of {fit}": glitches,
        f"at rest, under 2% of the greatest load, or short of a reading for {fit}": idle,
    }
    return [
        note
        for reason, places in reasons.items()
        for note in LeftOut(reason, (log.lines[at] for at in places)).notes()
    ]


def _check_sweep(log: StandLog, sweep: Sweep, fitted: list[int]) -> None:
    titles = [repr(each.title) for each in (log.throttle, log.voltage) if each.values]
    x = Series(" times ".join(titles), sweep.volts)
    y = Series(repr(log.thrust.title), sweep.thrusts)
    misses = [thrust - curve for thrust, curve in zip(sweep.thrusts, fitted, strict=True)]
    check_fit(log.place, x, y, misses, sweep.kept, len(_PARABOLA))


def drive_of(log: StandLog, sweep: Sweep) -> DriveFit:
    """The voltage that holds each thrust. Raises PoorFit."""
    if not log.voltage.values:
        raise InputError(
            f"{log.place}: the log has no voltage; add a column `Voltage (V)`, or give --voltage-v"
        )
    thrusts = list(compress(sweep.thrusts, sweep.kept))
    terms = [[SCALE] * len(thrusts), [math.isqrt(thrust * SCALE) for thrust in thrusts], thrusts]
    volts = list(compress(sweep.volts, sweep.kept))
    *terms, volts = level_means(volts, [*terms, volts])
    drive = DriveFit(*map(Fix128, least_squares(terms, volts, signed=False)))
    _check_sweep(log, sweep, thrusts_at(drive, sweep.volts))
    if not drive.volts_per_root_n + drive.volts_per_n:
        raise _does_not_rise(log)
    return drive


def thrusts_at(drive: DriveFit, volts: list[int]) -> list[int]:
    """The thrust that the fit gives at each throttle times voltage, in SI units times SCALE."""
    idle, a, b = (int(each * SCALE) for each in drive)
    spares = (max(each - idle, 0) for each in volts)
    roots = (2 * v * SCALE // max(a + math.isqrt(a * a + 4 * b * v), 1) for v in spares)
    return [root * root // SCALE for root in roots]


def fit_drive(stand: Stand) -> DriveFit:
    """The drive, for an airframe file that names a log. Its notes go to standard error."""
    sweep = throttle_sweep(stand)
    drive = drive_of(stand.log, sweep)
    tell(stand.log.source, stand.notes + sweep.notes)
    return drive


def fit_expo(log: StandLog, sweep: Sweep) -> Expo:
    """Thrust = (1 - expo) x + expo x^2, with the battery's sag taken out as ArduPilot can."""
    all_shares = [volts * SCALE // sweep.highest_voltage for volts in sweep.volts]
    shares = list(compress(all_shares, sweep.kept))
    factors = least_squares(powers(shares, _PARABOLA), list(compress(sweep.thrusts, sweep.kept)))
    c, b, a = (float(factor * SCALE**power / SCALE) for power, factor in enumerate(factors))
    _check_sweep(log, sweep, [round(c * SCALE + b * x + a * x * x / SCALE) for x in all_shares])
    # The curve starts where the parabola leaves zero or, if it never does, at its lowest.
    root = math.sqrt(max(b * b - 4 * a * c, 0))
    start = -2 * c / (b + root) if root and b + root else -b / (2 * a) if a else 0
    low = min(max(0, start), min(shares) / SCALE)
    high = max(shares) / SCALE
    rise = b + a * (high + low)
    if rise <= 0:
        raise _does_not_rise(log)
    return Expo(min(max(a * (high - low) / rise, -1), 1), low, high)
