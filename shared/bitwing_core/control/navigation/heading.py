"""Finds true north: the turn that takes the accelerations that it feels to those that the GPS sees.

That learns the declination, refutes a compass that is wrong, and serves where there is none.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.navigation.compass import SOUND, WRONG, Compass, CompassSettings
from bitwing_core.control.navigation.gps import Fix
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NORTH, NOWHERE, UNIT_STEP, Flat, by_bearing
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse, length
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross, dot

# A receiver's fix is about this old.
GPS_DELAY_S = 0.2
# Both velocities pass two high-pass filters, which take out what an error of tilt adds.
FIRST_PASS_RAD_S, SECOND_PASS_RAD_S = 1, 0.4
# It learns at this rate from a change of velocity well beyond the second, and not under the third.
LEARNING_PER_S, TELLING_M_S, LEAST_CHANGE_M_S = 2.5, 1, 0.2
# The fit is a unit long if the GPS and the IMU agree. Below these it has no bearing, and is unsure.
LEAST_FIT, SURE_FIT = 0.15, 0.4
# The cosine of the most by which the motion may differ from the compass: 45 degrees.
AGREEING_COSINE = 0.7
_MOST_M_S = 16
_STEP = 4e-3

Change = Annotated[Flat, Real(-_MOST_M_S, _MOST_M_S, step=2e-5)]
Unit = Annotated[Flat, Real(-1.5, 1.5, step=UNIT_STEP / 2)]


class Airflow(NamedTuple):
    """The vehicle's velocity through the air, in body axes."""

    velocity_m_s: Vector


class Passed(NamedTuple):
    """A velocity after the first filter, and what the second takes from that."""

    first: Flat
    mean: Flat

    @property
    def change(self) -> Flat:
        return coarse(self.first - self.mean, 2 * _STEP).clamped(_MOST_M_S)


class Swing(State):
    """`swing` is the bearing of the compass's north, and `fit` the evidence for it.

    `recent_m_s` is the velocity gained too lately for the GPS to show, by the compass's north.
    """

    swing: Unit = NORTH
    fit: Annotated[Flat, Real(-2, 2, step=2e-5)]
    recent_m_s: Annotated[Change, by_bearing("recent_{}_m_s")]
    felt: Annotated[Passed, Real(-_MOST_M_S, _MOST_M_S, step=2e-5)]
    seen: Annotated[Passed, Real(-_MOST_M_S, _MOST_M_S, step=_STEP / 8)]


class Heading(State):
    """Bearings are true. `nose` and `right` are those axes, seen from above."""

    heading_is_sure: bool
    nose: Unit = NORTH
    right: Unit = NORTH.rightward
    felt_m_s: Annotated[Flat, Real(-8, 8, step=1e-4), by_bearing("felt_{}_m_s")]
    air_m_s: Annotated[Flat, Real(-100, 100, step=0.01), by_bearing("air_{}_m_s")]


def _passed(before: Passed, gained_m_s: Flat, step_s: float) -> Passed:
    first = coarse(before.first + gained_m_s, _STEP / 2).clamped(_MOST_M_S)
    first -= first * (FIRST_PASS_RAD_S * step_s)
    mean = before.mean + coarse(first - before.mean, _STEP) * (SECOND_PASS_RAD_S * step_s)
    return Passed(first.clamped(_MOST_M_S), mean.clamped(_MOST_M_S))


def _learn(state: Swing, fix: Fix) -> None:
    """A step of least squares. Scaled by both velocities, a glitch of either counts for little."""
    step_s = fix.fix_step_s
    state.felt = _passed(state.felt, NOWHERE, step_s)
    state.seen = _passed(state.seen, fix.fix_change_m_s, step_s)
    if not fix.fix_follows:
        state.felt = state.seen = Passed(NOWHERE, NOWHERE)
    felt, seen = state.felt.change, state.seen.change
    power = coarse(felt.along(felt), 0.01)
    if power > LEAST_CHANGE_M_S**2:
        shown = coarse(Flat(felt.along(seen), felt.across(seen)), 0.01)
        error = coarse(shown - coarse(state.fit, UNIT_STEP) * power, 0.01)
        scale = max(power + coarse(seen.along(seen), 0.01), 0) / 2 + TELLING_M_S**2
        rate = coarse(LEARNING_PER_S * step_s / scale, 2e-5)
        state.fit = (state.fit + coarse(error * rate, 2e-4)).clamped(2)


def _take_bearing(state: Swing, heading: Heading) -> None:
    fit = coarse(state.fit, UNIT_STEP / 4)
    size = coarse(length(fit.north, fit.east), UNIT_STEP / 4)
    heading.heading_is_sure = size > SURE_FIT
    if size > LEAST_FIT:
        state.swing = (fit * coarse(1 / size, UNIT_STEP / 4)).clamped(1)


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
    east = coarse(cross(coarse(attitude.down, UNIT_STEP / 4), north), UNIT_STEP / 4).clamped(1.25)
    gained_m_s = coarse(_level(coarse(pace.gained_m_s, 1e-4), north, east), 1e-4).clamped(4)
    shown_m_s = coarse(state.recent_m_s, _STEP / 4) * coarse(pace.step_s / GPS_DELAY_S, 2e-4)
    state.recent_m_s = (state.recent_m_s + gained_m_s - shown_m_s).clamped(_MOST_M_S)
    state.felt = state.felt._replace(first=(state.felt.first + shown_m_s).clamped(_MOST_M_S))

    if fix.fix_is_new:
        _learn(state, fix)
    if not flight.aloft:
        state.fit = settings.declination if compass.compass_fault == SOUND else NOWHERE
    _take_bearing(state, heading)
    swing = state.swing
    is_refuted = swing.along(settings.declination) < AGREEING_COSINE
    if flight.aloft and heading.heading_is_sure and is_refuted:
        compass.compass_fault = WRONG

    heading.nose = Flat(north.x, east.x).turned(swing).clamped(1.5)
    heading.right = Flat(north.y, east.y).turned(swing).clamped(1.5)
    heading.felt_m_s = gained_m_s.turned(swing).clamped(8)
    air_m_s = coarse(_level(coarse(airflow.velocity_m_s, 0.01), north, east), 0.01)
    heading.air_m_s = air_m_s.turned(swing).clamped(100)
