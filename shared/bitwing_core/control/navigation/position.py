"""Estimates the position, the velocity over the ground, and the wind."""

from typing import Annotated

from bitwing_core.control.clock import NEVER_US, Age
from bitwing_core.control.navigation.gps import (
    MAX_RANGE_M,
    MAX_SPEED_M_S,
    OUTAGE_US,
    Fix,
    Place,
    Velocity,
)
from bitwing_core.control.navigation.heading import GPS_DELAY_S, Airflow, Heading, Swing
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NOWHERE, Flat, by_bearing
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State

# For each m/s of error, in m/s^2 and m/s^3, and for each metre, in m/s.
VELOCITY_GAIN_PER_S, BIAS_GAIN_PER_S2, POSITION_GAIN_PER_S = 2.2, 1.2, 0.4
# In an outage, the velocity is drawn at this rate to the airflow plus the wind.
BRIDGING_PER_S = 2
# A position is a glitch if it is further from the estimate than this, and than this time's travel.
LEAST_GATE_M, GATE_S = 4, 0.3
# The gate widens at the first rate while positions are refused, and at the second in an outage.
REFUSED_M_S, OUTAGE_M_S, MOST_GATE_M = 0.1, 5, 30_000
# The wind is the mean since lift-off, which takes at least the first, and then over the second.
FIRST_WIND_S, WIND_S = 1, 20
MAX_WIND_M_S = 30
_MOST_BIAS_M_S2 = 4
_STEP = 4e-3


class Position(State):
    """From home. A fix further than `gate_m` from it is astray, and gives its velocity alone.

    `speed_m_s` is the velocity's greater component, for thresholds.
    """

    unaided_us: Age = NEVER_US
    position_m: Annotated[Place, by_bearing("{}_m")]
    velocity_m_s: Annotated[Velocity, by_bearing("{}_m_s")]
    speed_m_s: Annotated[float, Real(0, MAX_SPEED_M_S, step=0.06)]
    bias_m_s2: Annotated[
        Flat, Real(-_MOST_BIAS_M_S2, _MOST_BIAS_M_S2, step=2e-4), by_bearing("{}_bias_m_s2")
    ]
    gate_m: Annotated[float, Real(0, MOST_GATE_M, step=1e-3)] = MOST_GATE_M
    fix_was_astray: bool


class Wind(State):
    """Where the air goes to. Each fix moves it `wind_per_s` of the way a second."""

    wind_m_s: Annotated[
        Flat, Real(-MAX_WIND_M_S, MAX_WIND_M_S, step=2e-4), by_bearing("wind_{}_m_s")
    ]
    wind_per_s: Annotated[float, Real(1 / WIND_S, 1 / FIRST_WIND_S, step=1e-5)] = 1 / FIRST_WIND_S


def _correct(state: Position, fix: Fix, recent_m_s: Flat) -> None:
    """By a fix, against the estimate as it was when that was taken."""
    step_s = fix.fix_step_s
    error_m = fix.fix_m + coarse(fix.fix_m_s * GPS_DELAY_S, 0.01) - state.position_m
    least_m = LEAST_GATE_M + coarse(GATE_S * fix.fix_m_s.size, 0.1)
    is_astray = not fix.fix_is_origin and error_m.size >= max(state.gate_m, least_m)

    velocity = coarse(state.velocity_m_s, 2 * _STEP)
    error_m_s = coarse(fix.fix_m_s - velocity + recent_m_s, 2 * _STEP).clamped(10)
    if is_astray and not state.fix_was_astray:
        # It may be a lone wild fix, whose velocity is wild too.
        error_m_s = NOWHERE
    state.fix_was_astray = is_astray
    velocity += error_m_s * (VELOCITY_GAIN_PER_S * step_s)
    state.velocity_m_s = fix.fix_m_s
    if state.unaided_us <= OUTAGE_US:
        state.velocity_m_s = velocity.clamped(MAX_SPEED_M_S)
        bias = state.bias_m_s2 - error_m_s * (BIAS_GAIN_PER_S2 * step_s)
        state.bias_m_s2 = bias.clamped(_MOST_BIAS_M_S2)

    if not is_astray:
        if not fix.fix_is_origin and error_m.size < least_m:
            error_m = coarse(error_m.clamped(64), _STEP) * (POSITION_GAIN_PER_S * step_s)
        state.position_m = (state.position_m + error_m).clamped(MAX_RANGE_M)
        state.gate_m = least_m
    else:
        # While the velocity is out, so is the position.
        widening_m = (REFUSED_M_S + max(error_m_s.size - 1, 0)) * step_s
        state.gate_m = min(state.gate_m + widening_m, MOST_GATE_M)


def _learn_wind(wind: Wind, state: Position, heading: Heading, step_s: float) -> None:
    per_s = coarse(wind.wind_per_s, 2e-4)
    share = coarse(per_s * step_s, 4e-5)
    error_m_s = coarse(state.velocity_m_s - heading.air_m_s - wind.wind_m_s, 0.02)
    wind.wind_m_s = (wind.wind_m_s + error_m_s * share).clamped(MAX_WIND_M_S)
    wind.wind_per_s = clamp(wind.wind_per_s - per_s * share, 1 / WIND_S, 1 / FIRST_WIND_S)


def estimate_position(
    state: Position,
    wind: Wind,
    heading: Heading,
    swing: Swing,
    airflow: Airflow,
    fix: Fix,
    flight: Flight,
    pace: Pace,
) -> None:
    """In metres and m/s. In an outage it goes on by the airflow and the last wind."""
    if not pace.is_due:
        return
    step_s = pace.step_s
    velocity = coarse(state.velocity_m_s, _STEP)
    state.position_m = (state.position_m + coarse(velocity * step_s, 2e-4)).clamped(MAX_RANGE_M)
    bias_m_s2 = coarse(state.bias_m_s2, _STEP)
    pull_m_s2 = -bias_m_s2
    state.unaided_us = min(state.unaided_us + pace.waited_us, NEVER_US)
    if state.unaided_us > OUTAGE_US:
        carried_m_s = heading.air_m_s + wind.wind_m_s if flight.aloft else NOWHERE
        pull_m_s2 = coarse(carried_m_s - velocity, 2 * _STEP) * BRIDGING_PER_S
        state.gate_m = min(state.gate_m + OUTAGE_M_S * step_s, MOST_GATE_M)
    gained_m_s = heading.felt_m_s + coarse(pull_m_s2 * step_s, 1e-4)
    state.velocity_m_s = (state.velocity_m_s + gained_m_s).clamped(MAX_SPEED_M_S)

    if fix.fix_is_new and not heading.gps_is_refuted:
        recent_m_s = coarse(swing.recent_m_s, _STEP).turned(swing.swing) - bias_m_s2 * GPS_DELAY_S
        _correct(state, fix, coarse(recent_m_s, _STEP))
        _learn_wind(wind, state, heading, coarse(fix.fix_step_s * airflow.trust, 2e-4))
        state.unaided_us = 0
    state.speed_m_s = coarse(state.velocity_m_s, 0.06).size
    if not flight.aloft or not heading.heading_is_sure or heading.gps_is_refuted:
        wind.wind_m_s = NOWHERE
        wind.wind_per_s = 1 / FIRST_WIND_S
