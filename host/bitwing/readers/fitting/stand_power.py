"""The fit of electrical power against thrust, from a stand's current and voltage."""

import math
from itertools import compress
from statistics import median_low
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.readers.fitting.judge import PoorFit, Series, check_fit
from bitwing.readers.fitting.robust import agreeing, least_squares, level_means, residuals
from bitwing.readers.fitting.stand_fit import Stand, left_out
from bitwing.readers.fitting.stand_speed import LEAST_SHARE, values_at
from bitwing.readers.stand_columns import SCALE
from bitwing_core.exact.fix128 import Fix128

# It has four factors.
_LEAST_STEPS = 5
# Propellers give 0.005 to 0.25 N a watt. Far beyond that, a unit or a sensor is wrong.
_WATTS_PER_N = 2, 1000


class PowerFit(NamedTuple):
    """The battery gives idle_w + watts_per_n T + watts_per_n_root_n T^1.5 + watts_per_n2 T^2.

    `max_thrust_n` is the greatest that was measured, or zero if that is not known.
    """

    idle_w: Fix128
    watts_per_n: Fix128
    watts_per_n_root_n: Fix128
    watts_per_n2: Fix128
    max_thrust_n: Fix128

    def power_w(self, thrust_n: Fix128) -> Fix128:
        """For one rotor. Past the measurements it grows no more slowly than ideal power does."""
        driving_w = self._driving_w(thrust_n)
        if 0 < self.max_thrust_n < thrust_n:
            ratio = thrust_n / self.max_thrust_n
            driving_w = max(driving_w, self._driving_w(self.max_thrust_n) * ratio * ratio.sqrt())
        return self.idle_w + driving_w

    def _driving_w(self, thrust_n: Fix128) -> Fix128:
        per_n = self.watts_per_n + self.watts_per_n_root_n * thrust_n.sqrt()
        return (per_n + self.watts_per_n2 * thrust_n) * thrust_n


class Draw(NamedTuple):
    """A fit, and one rotor's readings in the rows that it uses, in SI units times SCALE."""

    fit: PowerFit
    thrusts: list[int]
    watts: list[int]
    amps: list[int]
    notes: list[str]


def fit_power(stand: Stand) -> Draw:
    """None of the factors is negative. Raises `InputError` with the reason if there is no fit."""
    log = stand.log
    if not log.current.values or not log.voltage.values:
        raise InputError(
            f"{log.place}: the log needs columns like `Current (A)` and `Voltage (V)`, "
            "or --voltage-v"
        )
    columns = stand.thrust, log.current.values, log.voltage.values
    read = [at for at, row in enumerate(zip(*columns, strict=True)) if None not in row]
    pulls = sorted(values_at(stand.thrust, read))
    # The greatest readings may be glitches.
    least = max(pulls[len(pulls) * 9 // 10] // LEAST_SHARE, 0) if pulls else 0
    rows = [at for at in read if (stand.thrust[at] or 0) > least]
    thrusts, amps, volts = (values_at(column, rows) for column in columns)
    if len(set(thrusts)) < _LEAST_STEPS or max(thrusts) < 2 * min(thrusts):
        raise InputError(
            f"{log.place}: log the current at {_LEAST_STEPS} thrusts or more, "
            "from under half of the greatest"
        )
    # A sensor that is wired backwards reads below zero.
    sign = -1 if median_low(amps) < 0 else 1
    amps = [sign * each // stand.by_speed.rotors for each in amps]
    watts = [a * v // SCALE for a, v in zip(amps, volts, strict=True)]
    kept = agreeing(thrusts, watts, (0, 1, 2))
    terms = [
        [SCALE] * len(thrusts),
        thrusts,
        [thrust * math.isqrt(thrust * SCALE) // SCALE for thrust in thrusts],
        [thrust * thrust // SCALE for thrust in thrusts],
    ]
    used = [list(compress(each, kept)) for each in (thrusts, watts, amps)]
    *mean_terms, mean_watts = level_means(
        used[1], [list(compress(each, kept)) for each in (*terms, watts)]
    )
    factors = least_squares(mean_terms, mean_watts, signed=False)
    x, y = Series(repr(log.thrust.title), thrusts), Series(repr(log.current.title), watts)
    check_fit(log.place, x, y, residuals(terms, factors, watts), kept, len(terms))
    fit = PowerFit._make([*map(Fix128, factors), Fix128(max(used[0])) / SCALE])
    _check_plausible(log.place, fit)
    glitches = [at for at, is_kept in zip(rows, kept, strict=True) if not is_kept]
    notes = left_out(log, stand.thrust, rows, glitches, "power against thrust")
    return Draw(fit, used[0], used[1], used[2], notes)


def _check_plausible(place: str, fit: PowerFit) -> None:
    most_n = fit.max_thrust_n
    most_w = fit.power_w(most_n)
    if 2 * fit.idle_w > most_w:
        raise PoorFit(f"{place}: the current hardly rises with thrust; check its sensor")
    if not _WATTS_PER_N[0] < most_w / most_n < _WATTS_PER_N[1]:
        raise PoorFit(
            f"{place}: no propeller takes {most_w:.3g} W for {most_n:.3g} N; "
            "check the units of current and thrust"
        )
