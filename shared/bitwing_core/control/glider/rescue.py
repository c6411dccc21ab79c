"""Whether an aeroplane with no radio may run its motor to come home."""

from typing import Annotated

from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.evidence import FLYING_PRESSURE
from bitwing_core.control.glider.pitot import Reading
from bitwing_core.control.glider.route import Route
from bitwing_core.control.glider.supervision import Choice, SupervisorSettings
from bitwing_core.control.height import Height, Rising
from bitwing_core.control.modes import AIRBORNE, RETURN
from bitwing_core.control.navigation.position import Position
from bitwing_core.control.outputs import DISARMED, FAILSAFE, Outputs
from bitwing_core.control.phase import BATTERY_SPENT, Flight
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# Slower than this over the ground, it flies only if it has airspeed and is this high.
MOVING_M_S, HIGH_M = 2, 15
# It waits so long over home for the radio, and then glides down.
WAITING_US = 60_000_000
# This leaves all of the throttle to the loop that holds the height.
THROTTLE_STICK = 0.5


class Rescue(State):
    """Only the pilot gives `may_motor_home`, by opening the throttle in flight."""

    may_motor_home: bool
    over_home_us: Annotated[int, Between(0, WAITING_US)]


def supervise_rescue(
    state: Rescue,
    choice: Choice,
    route: Route,
    flight: Flight,
    outputs: Outputs,
    position: Position,
    height: Height,
    pitot: Reading,
    rising: Rising,
    clock: Clock,
    settings: SupervisorSettings,
) -> Choice:
    """A motor that any doubt has stopped stays stopped until the pilot is back."""
    if not settings.has_motor:
        return choice
    has_airspeed = pitot.is_sound and pitot.pressure > FLYING_PRESSURE
    is_hanging = has_airspeed and height.height_m > HIGH_M
    is_moving = is_hanging or position.speed_m_s > MOVING_M_S
    is_fit = flight.phase == AIRBORNE and is_moving and not flight.failsafe & BATTERY_SPENT
    is_failsafe = outputs.mode == FAILSAFE
    waited_us = min(state.over_home_us + clock.step_us, WAITING_US)
    state.over_home_us = waited_us if is_failsafe and route.is_over_home else 0
    if is_failsafe:
        is_bound = route.route_mode == RETURN and state.over_home_us < WAITING_US
        state.may_motor_home = state.may_motor_home and is_fit and is_bound and rising.has_barometer
    else:
        is_given = state.may_motor_home or choice.throttle > 0
        state.may_motor_home = is_given and is_fit and outputs.mode != DISARMED
    return choice._replace(
        throttle=THROTTLE_STICK if is_failsafe and state.may_motor_home else choice.throttle
    )
