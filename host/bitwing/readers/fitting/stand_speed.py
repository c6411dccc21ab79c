"""Fits of thrust and torque against speed, and the choice among a log's sensors of speed."""

from fractions import Fraction
from itertools import compress
from statistics import median_low
from typing import NamedTuple

from bitwing.readers.fitting.judge import PoorFit, Series, check_fit
from bitwing.readers.fitting.load_cell import Zero, rests, zero_by_speed
from bitwing.readers.fitting.robust import (
    agreeing,
    least_squares,
    level_means,
    levels,
    powers,
    residuals,
)
from bitwing.readers.stand_columns import SCALE, Column
from bitwing.readers.stands import Channel, StandLog

# Below this share of the greatest load, the motor may not be turning.
LEAST_SHARE = 50
# Below one revolution a second, a reading of speed is noise.
_LEAST_SPEED = SCALE
_FEW_ROWS = 3
# Two sensors of one speed should agree within this ratio.
_SAME_SPEED = 1.02


class SquareLaw(NamedTuple):
    """The load is `factor` times the square of the speed, in SI units and revolutions a second.

    `used` and `glitches` are places in the log's columns.
    """

    factor: Fraction
    zero: Zero
    used: list[int]
    glitches: list[int]


class SpeedFit(NamedTuple):
    """The rotors' mean speed, and the law of their whole thrust, if a sensor works.

    `fault` is set if none does, and one gave readings that do not fit.
    """

    speed: Channel
    law: SquareLaw | None
    rotors: int
    notes: list[str]
    fault: PoorFit | None


def square_law(log: StandLog, speed: Channel, load: Channel) -> SquareLaw | None:
    """None if the speed's sensor is dead wherever the load is read. Raises PoorFit."""
    read = [at for at, value in enumerate(load.values) if value is not None]
    turning = [at for at in read if (speed.values[at] or 0) >= _LEAST_SPEED]
    # Between a few blips, an empty cell is as good as a zero.
    timed = [at for at in read if speed.values[at] is not None or len(turning) < _FEW_ROWS]
    still = [at for at in timed if (speed.values[at] or 0) < _LEAST_SPEED]
    speeds = values_at(speed.values, turning)
    readings = values_at(load.values, turning)
    if not turning or _is_dead(readings, values_at(load.values, still)):
        return None
    still = rests(timed, still)
    idle = [at for at in still if log.throttle.values and log.throttle.values[at] == 0]
    zero = zero_by_speed(speeds, readings, values_at(load.values, idle or still))
    loads = values_at(zero.loads(load.values), turning)
    kept = agreeing(speeds, loads, (2,))
    least = max(compress(loads, kept)) // LEAST_SHARE
    used = [is_kept and value > least for is_kept, value in zip(kept, loads, strict=True)]
    terms = powers(speeds, (2,))
    used_speeds, *columns = (list(compress(each, used)) for each in (speeds, *terms, loads))
    mean_squares, mean_loads = level_means(used_speeds, columns)
    (factor,) = least_squares([mean_squares], mean_loads)
    # A tare that was extrapolated is a second factor of the curve.
    factors = 2 if zero.tare and not zero.at_rest else 1
    x = Series(repr(speed.title), speeds)
    y = Series(repr(load.title), loads)
    check_fit(log.place, x, y, residuals(terms, [factor], loads), kept, factors)
    if len(set(speeds)) == 1 and not all(kept):
        raise PoorFit(f"{log.place}: {x.title} is stuck at one value, so check its sensor")
    glitches = [at for at, is_kept in zip(turning, kept, strict=True) if not is_kept]
    return SquareLaw(factor * SCALE, zero, list(compress(turning, used)), glitches)


def values_at(column: Column, places: list[int]) -> list[int]:
    """The column's values in these places, where it has them."""
    return [column[at] or 0 for at in places]


def _is_dead(turning: list[int], still: list[int]) -> bool:
    """Whether the rotor pulls with no speed as often as with one, going by the load in each."""
    if not still:
        return False
    rest = median_low(still)
    pull = abs(median_low(turning) - rest)
    return sum(5 * abs(reading - rest) > pull for reading in still) >= len(turning)


def fit_speed(log: StandLog) -> SpeedFit:
    """Thrust against the speed that the working sensors give."""
    notes: list[str] = []
    faults: list[PoorFit] = []
    found = [_best_sensor(log, sensors, notes, faults) for sensors in log.speeds]
    working = [each for each in found if each]
    rotors = _rotor_count(log, len(working), notes)
    if not working:
        return SpeedFit(Channel("", []), None, rotors, notes, next(iter(faults), None))
    if len(working) == 1:
        return SpeedFit(*working[0], rotors, notes, None)
    columns = [sensor.values for sensor, _ in working]
    means: Column = [
        None if None in row else sum(row) // len(row) for row in zip(*columns, strict=True)
    ]
    speed = Channel(", ".join(sensor.title for sensor, _ in working), means)
    return SpeedFit(speed, square_law(log, speed, log.thrust), rotors, notes, None)


def _best_sensor(
    log: StandLog, sensors: list[Channel], notes: list[str], faults: list[PoorFit]
) -> tuple[Channel, SquareLaw] | None:
    """The first of a rotor's sensors that fits most of the sweep. Adds to notes and faults."""
    working = []
    for sensor in sensors:
        try:
            law = square_law(log, sensor, log.thrust)
        except PoorFit as fault:
            faults.append(fault)
            notes.append(f"{sensor.title!r} is left out: thrust does not follow it.")
            continue
        if law:
            working.append((sensor, law))
        elif any(sensor.values):
            notes.append(f"{sensor.title!r} is left out: it reads nothing while the rotor pulls.")
    if not working:
        return None
    spans = [len(levels(values_at(sensor.values, law.used))) for sensor, law in working]
    best, best_law = next(
        each for each, span in zip(working, spans, strict=True) if 2 * span > max(spans)
    )
    for sensor, law in working:
        ratio = float(best_law.factor / law.factor) ** 0.5
        if not 1 / _SAME_SPEED < ratio < _SAME_SPEED:
            notes.append(
                f"{sensor.title!r} reads {ratio:.3g} times {best.title!r}, which is used; "
                "check the stand's count of poles and of marks."
            )
    return best, best_law


def _rotor_count(log: StandLog, working: int, notes: list[str]) -> int:
    """A rotor with no speed may be absent, or only its sensor. Adds to the notes."""
    named = len(log.speeds)
    logged = sum(any(any(sensor.values) for sensor in sensors) for sensors in log.speeds)
    if log.rotors:
        if named > 1 and log.rotors != named:
            notes.append(f"The log has speeds for {named} rotors, but --rotors is {log.rotors}.")
        return log.rotors
    count = max(named if logged == named or 2 * working > named else logged, 1)
    if logged < named and named > 1:
        notes.append(
            f"Of {named} rotors, {logged} log a speed, and {count} are taken to pull; see --rotors."
        )
    return count
