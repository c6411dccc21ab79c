"""Finds true north: the turn that takes the accelerations that it feels to those that the GPS sees.

That learns the declination, refutes a compass that is wrong, and serves where there is none.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.inverse import Inverse, nearer
from bitwing_core.control.navigation.compass import SOUND, WRONG, Compass, CompassSettings
from bitwing_core.control.navigation.gps import Fix
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NORTH, NOWHERE, UNIT_STEP, Flat, by_bearing
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross, dot

# A receiver's fix is about this old.
GPS_DELAY_S = 0.2
# Both velocities pass two high-pass filters, which take out what an error of tilt adds.
FIRST_PASS_RAD_S, SECOND_PASS_RAD_S = 1, 0.4
# A change of velocity tells in full if it is well beyond this, and for little if it is under it.
TELLING_M_S, CLEAR_WEIGHT = 1, 0.2
# It learns at the first rate at first. As evidence gathers, that falls to the second, or with no
# compass to hold the gyro, to the third.
FIRST_LEARNING_PER_S, LEARNING_PER_S, UNHELD_LEARNING_PER_S = 1.5, 0.08, 0.5
# Below this rate, the motion has outweighed the compass.
PROVED_PER_S = 0.55
# The GPS misses a change that is beyond the first if it shows under this share of it. After so
# long of that it is refuted, until it has shown such changes for as long.
PLAIN_M_S, MISSED_SHARE, REFUTING_S = 1.2, 0.25, 1
# The fit is a unit long if the GPS and the IMU agree. Below these it has no bearing, and is unsure.
LEAST_FIT, SURE_FIT = 0.15, 0.4
# The cosine of the most by which the motion may differ from the compass: 45 degrees.
AGREEING_COSINE = 0.7
# More than this is gained within the delay, or from fix to fix, only in a throw or a blow.
VIOLENT_M_S = 4
_MOST_M_S = 16
_STEP = 4e-3

Change = Annotated[Flat, Real(-_MOST_M_S, _MOST_M_S, step=2e-5)]
Unit = Annotated[Flat, Real(-1, 1, step=UNIT_STEP / 2)]


class Airflow(NamedTuple):
    """The vehicle's velocity through the air, in body axes, and how well that shows the wind."""

    velocity_m_s: Vector
    trust: float = 1


class Passed(NamedTuple):
    """A velocity after the first filter, and what the second takes from that."""

    first: Flat
    mean: Flat

    @property
    def change(self) -> Flat:
        """What passes both filters, in m/s."""
        return coarse(self.first - self.mean, 2 * _STEP)


class Swing(State):
    """`swing` is the bearing of the compass's north, and `fit` the evidence for it.

    `recent_m_s` is the velocity gained too lately for the GPS to show, by the compass's north.
    """

    swing: Unit = NORTH
    fit: Annotated[Flat, Real(-2, 2, step=2e-5)]
    per_fit: Inverse = 1
    per_power: Inverse = 1
    learning_per_s: Annotated[float, Real(LEARNING_PER_S, FIRST_LEARNING_PER_S, step=1e-5)] = 1
    gps_missed_s: Annotated[float, Real(0, REFUTING_S, step=5e-4)]
    recent_m_s: Annotated[Change, by_bearing("recent_{}_m_s")]
    felt: Annotated[Passed, Real(-_MOST_M_S, _MOST_M_S, step=2e-5)]
    seen: Annotated[Passed, Real(-_MOST_M_S, _MOST_M_S, step=_STEP / 8)]

    @property
    def is_proved(self) -> bool:
        """Whether the motion has borne out the heading."""
        return self.learning_per_s < PROVED_PER_S


class Heading(State):
    """Bearings are true. `nose` is the forward axis, seen from above."""

    heading_is_sure: bool
    gps_is_refuted: bool
    nose: Unit = NORTH
    felt_m_s: Annotated[Flat, Real(-8, 8, step=1e-4), by_bearing("felt_{}_m_s")]
    air_m_s: Annotated[Flat, Real(-60, 60, step=0.01), by_bearing("air_{}_m_s")]


def _passed(before: Passed, gained_m_s: Flat, step_s: float) -> Passed:
    first = coarse(before.first + gained_m_s, _STEP / 2) * (1 - FIRST_PASS_RAD_S * step_s)
    first = coarse(first, _STEP / 2).clamped(_MOST_M_S)
    mean = before.mean + coarse(first - before.mean, _STEP) * (SECOND_PASS_RAD_S * step_s)
    return Passed(first, mean.clamped(_MOST_M_S))


def _learn(
    state: Swing, heading: Heading, felt: Flat, seen: Flat, is_held: bool, step_s: float
) -> None:
    """A weighted mean of the turns from one to the other. Either alone counts for little.

    A mean that has cancelled out says nothing, and so gives way to the latest turn that is clear.
    """
    shown = coarse(Flat(felt.along(seen), felt.across(seen)), 0.01)
    size = coarse(shown.length, 0.01)
    power = coarse(felt.along(felt) + seen.along(seen), 0.02)
    state.per_power = nearer(state.per_power, min(power / 8 + TELLING_M_S**2 / 4, 32))
    per_power = state.per_power / 4
    size = coarse(size * per_power, UNIT_STEP)
    weight = min(size, 1)
    per_s = coarse(state.learning_per_s, 1e-3)
    share = coarse(coarse(per_s * step_s, 1e-4) * weight, 4e-5)
    error = coarse(shown * per_power - coarse(state.fit, UNIT_STEP) * size, UNIT_STEP).clamped(2)
    gives_way = not heading.heading_is_sure and weight > CLEAR_WEIGHT
    state.fit = (state.fit + error * (1 if gives_way else share)).clamped(2)
    least_per_s = LEARNING_PER_S if is_held else UNHELD_LEARNING_PER_S
    slower_per_s = state.learning_per_s - coarse(per_s * weight, 1e-3) * share
    state.learning_per_s = clamp(
        max(slower_per_s, least_per_s), LEARNING_PER_S, FIRST_LEARNING_PER_S
    )


def _judge_gps(state: Swing, heading: Heading, felt: Flat, seen: Flat, step_s: float) -> None:
    """A receiver that is stuck, or is being fed a false place, misses what the IMU feels."""
    if felt.size > PLAIN_M_S:
        missed_s = state.gps_missed_s + (
            step_s if seen.size < MISSED_SHARE * felt.size else -step_s
        )
        state.gps_missed_s = clamp(missed_s, 0, REFUTING_S)
        if not 0 < missed_s < REFUTING_S:
            heading.gps_is_refuted = missed_s > 0


def _compare(state: Swing, heading: Heading, fix: Fix, compass: Compass) -> None:
    """The velocities, at a fix. A throw or a blow is too quick for the GPS's delay."""
    step_s = fix.fix_step_s
    state.felt = _passed(state.felt, NOWHERE, step_s)
    state.seen = _passed(state.seen, fix.fix_change_m_s, step_s)
    if not fix.fix_follows or max(state.recent_m_s.size, fix.fix_change_m_s.size) > VIOLENT_M_S:
        state.felt = state.seen = Passed(NOWHERE, NOWHERE)
    felt, seen = state.felt.change, state.seen.change
    _learn(state, heading, felt, seen, compass.compass_fault == SOUND, step_s)
    _judge_gps(state, heading, felt, seen, step_s)


def _take_bearing(state: Swing, heading: Heading) -> None:
    fit = coarse(state.fit, UNIT_STEP / 4)
    size = coarse(fit.length, UNIT_STEP / 4)
    heading.heading_is_sure = size > SURE_FIT
    if size > LEAST_FIT:
        state.per_fit = nearer(state.per_fit, size)
        state.swing = (fit * state.per_fit).clamped(1)


def _level(vector: Vector, north: Vector, east: Vector) -> Flat:
    return Flat(dot(vector, north), dot(vector, east))


def estimate_heading(
    heading: Heading,
    state: Swing,
    compass: Compass,
    attitude: Attitude,
    airflow: Airflow,
    fix: Fix,
    flight: Flight,
    pace: Pace,
    settings: CompassSettings,
) -> None:
    """Sets the heading, and turns what the IMU felt and the airflow to north and east, in m/s."""
    if not pace.is_due:
        return
    north = coarse(compass.magnetic_north, UNIT_STEP / 4)
    east = coarse(cross(coarse(attitude.down, UNIT_STEP / 4), north), UNIT_STEP / 4)
    gained_m_s = coarse(_level(coarse(pace.gained_m_s, 1e-4), north, east), 1e-4).clamped(4)
    shown_m_s = coarse(state.recent_m_s, _STEP / 4) * coarse(pace.step_s / GPS_DELAY_S, 2e-4)
    state.recent_m_s = (state.recent_m_s + gained_m_s - shown_m_s).clamped(_MOST_M_S)
    state.felt = state.felt._replace(first=(state.felt.first + shown_m_s).clamped(_MOST_M_S))

    if fix.fix_is_new:
        _compare(state, heading, fix, compass)
    if not flight.aloft:
        state.fit = settings.declination if compass.compass_fault == SOUND else NOWHERE
        state.learning_per_s = FIRST_LEARNING_PER_S
        state.gps_missed_s = 0
        heading.gps_is_refuted = False
    _take_bearing(state, heading)
    swing = state.swing
    is_refuted = swing.along(settings.declination) < AGREEING_COSINE
    if flight.aloft and heading.heading_is_sure and is_refuted:
        compass.compass_fault = WRONG

    heading.nose = Flat(north.x, east.x).turned(swing).clamped(1)
    heading.felt_m_s = gained_m_s.turned(swing)
    air_m_s = coarse(_level(coarse(airflow.velocity_m_s, 0.01), north, east), 0.01)
    heading.air_m_s = air_m_s.turned(swing).clamped(60)
