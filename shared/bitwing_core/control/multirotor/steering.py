"""A multirotor's laws for position: from a target to a velocity, and from that to a tilt."""

from typing import Annotated, NamedTuple

from bitwing_core.control.height import Height
from bitwing_core.control.inverse import Inverse, nearer
from bitwing_core.control.modes import HEIGHT, LAND, POSITION, RETURN
from bitwing_core.control.multirotor.collective import HeightLoop
from bitwing_core.control.multirotor.guidance import GuidanceSettings, lean, tilt_rad
from bitwing_core.control.multirotor.motion import MotionSettings
from bitwing_core.control.multirotor.route import CLIMBING, FLOWN, MOST_STRAYED_M, Route
from bitwing_core.control.multirotor.setpoint import Lift, Setpoint, Weight
from bitwing_core.control.navigation.gps import OUTAGE_US
from bitwing_core.control.navigation.heading import Heading, Swing
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NOWHERE, Flat, bearing_of, by_bearing
from bitwing_core.control.navigation.position import Position
from bitwing_core.control.phase import Flight
from bitwing_core.control.radio import Stick
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# As shares of the velocity's gain: the position's, the same from afar, and the integral's.
POSITION_SHARE, APPROACH_SHARE, INTEGRAL_SHARE = 0.4, 0.15, 0.25
APPROACH_M_S = 0.6
# The velocity that it asks for changes no faster than this share of what its tilt can give.
GENTLE_SHARE = 0.5
# No more than this error is integrated.
INTEGRATED_M_S = 1
# A heading that is reversed gives a full and steady tilt, which shows nothing of the heading. So
# after so long of that it levels for so long, until the change of velocity has proved the heading.
STRAINED_US, PROBING_US = 1_500_000, 1_200_000
# In a landing, it takes itself to have touched if it sinks this much more slowly than it should,
# or needs only this share of a hover's thrust.
HELD_UP_M_S = 0.35
HELD_UP_SHARE = 0.7
# Once held up, it stays so down to this, or it would tilt again on its legs.
STILL_HELD_UP_M_S = 0.2
_MOST_M_S, _MOST_PUSH_M_S2 = 32, 4
_STEP = 4e-3


class SteeringSettings(NamedTuple):
    """`most_m_s2` is the acceleration of the greatest tilt."""

    velocity_gain_per_s: float
    return_m_s: float
    most_m_s2: float


class Steering(State):
    """It steers as a pilot would, by a stick. `push_m_s2` is the integral."""

    wanted_m_s: Annotated[Flat, Real(-_MOST_M_S, _MOST_M_S, step=2e-4), by_bearing("wanted_{}_m_s")]
    push_m_s2: Annotated[
        Flat, Real(-_MOST_PUSH_M_S2, _MOST_PUSH_M_S2, step=2e-5), by_bearing("{}_push_m_s2")
    ]
    forward_stick: Stick
    right_stick: Stick
    per_stick: Inverse = 1
    strained_us: Annotated[int, Between(0, STRAINED_US + PROBING_US)]
    is_held_up: bool


def _approach_m_s(route: Route, position: Position, pace: Pace, settings: SteeringSettings) -> Flat:
    """Towards the target. It also counts how far it goes the wrong way."""
    distance_m, _, direction = bearing_of(route.target_m - position.position_m)
    gain = settings.velocity_gain_per_s
    near_m = min(distance_m, 250)
    speed_m_s = min(
        POSITION_SHARE * gain * max(near_m, 1),
        APPROACH_SHARE * gain * near_m + APPROACH_M_S,
        settings.return_m_s,
    )
    closing_m_s = coarse(coarse(position.velocity_m_s, 0.01).along(direction), 0.01)
    route.strayed_m = clamp(route.strayed_m - closing_m_s * pace.step_s, 0, MOST_STRAYED_M)
    return direction * coarse(speed_m_s, _STEP)


def _probes(state: Steering, is_strained: bool, pace: Pace) -> bool:
    strained_us = min(state.strained_us + pace.waited_us, STRAINED_US + PROBING_US)
    state.strained_us = strained_us if is_strained and strained_us < STRAINED_US + PROBING_US else 0
    return state.strained_us > STRAINED_US


def steer(
    state: Steering,
    route: Route,
    position: Position,
    heading: Heading,
    swing: Swing,
    flight: Flight,
    pace: Pace,
    drag: MotionSettings,
    settings: SteeringSettings,
) -> None:
    """Leans against the rotors' drag before the error shows it, so a gust moves it little."""
    if not pace.is_due:
        return
    velocity = coarse(position.velocity_m_s, _STEP).clamped(_MOST_M_S)
    if route.leg == FLOWN:
        state.wanted_m_s = velocity
        state.push_m_s2 = NOWHERE
        return
    gain, step_s = settings.velocity_gain_per_s, pace.step_s
    goal_m_s = _approach_m_s(route, position, pace, settings) if route.has_target else NOWHERE
    most_m_s = coarse(GENTLE_SHARE * settings.most_m_s2 * step_s, 2e-4)
    wanted_m_s = state.wanted_m_s + (goal_m_s - state.wanted_m_s).clamped(most_m_s)
    state.wanted_m_s = (wanted_m_s if route.has_target else NOWHERE).clamped(_MOST_M_S)

    error_m_s = coarse(state.wanted_m_s - velocity, _STEP)
    dragged_m_s2 = heading.air_m_s * drag.rotor_drag_per_s
    wanted_m_s2 = coarse(error_m_s * gain + dragged_m_s2 + state.push_m_s2, _STEP)
    stick = coarse(wanted_m_s2 * (1 / settings.most_m_s2), 1e-3).clamped(8)
    if stick.size < 1 and flight.aloft:
        per_m_s = coarse(INTEGRAL_SHARE * gain * gain * step_s, 4e-5)
        push_m_s2 = state.push_m_s2 + error_m_s.clamped(INTEGRATED_M_S) * per_m_s
        state.push_m_s2 = push_m_s2.clamped(_MOST_PUSH_M_S2)

    forward = coarse(heading.nose.along(stick), 1e-3)
    right = coarse(heading.nose.across(stick), 1e-3)
    # At the end of its travel, the stick keeps its direction.
    state.per_stick = share = nearer(state.per_stick, max(abs(forward), abs(right), 1))
    is_strained = stick.size >= 1 and not swing.is_proved and position.unaided_us < OUTAGE_US
    if _probes(state, is_strained, pace):
        share = 0
    state.forward_stick = clamp(forward * share, -1, 1)
    state.right_stick = clamp(right * share, -1, 1)


def level_at_touchdown(
    state: Steering,
    route: Route,
    setpoint: Setpoint,
    loop: HeightLoop,
    height: Height,
    lift: Lift,
    pace: Pace,
    weight: Weight,
) -> None:
    """On the ground, a tilt would tip it over."""
    if not pace.is_due:
        return
    is_landing = route.route_mode == LAND
    least_m_s = STILL_HELD_UP_M_S if state.is_held_up else HELD_UP_M_S
    state.is_held_up = is_landing and height.climb_m_s > loop.wanted_climb_m_s + least_m_s
    is_light = is_landing and setpoint.collective < HELD_UP_SHARE * lift.hover(weight)
    if state.is_held_up or is_light:
        state.forward_stick = state.right_stick = 0


def follow_route(
    setpoint: Setpoint,
    loop: HeightLoop,
    route: Route,
    steering: Steering,
    flight: Flight,
    settings: GuidanceSettings,
) -> None:
    """Stands in for the pilot."""
    if flight.failsafe or setpoint.flight_mode >= POSITION:
        # Until the route is next planned, it may still have the pilot's mode.
        setpoint.flight_mode = max(route.route_mode, HEIGHT)
    if route.leg != FLOWN:
        lean(setpoint, *tilt_rad(steering.forward_stick, steering.right_stick, settings))
    if setpoint.flight_mode == RETURN and route.leg >= CLIMBING:
        loop.wanted_height_m = route.return_height_m
