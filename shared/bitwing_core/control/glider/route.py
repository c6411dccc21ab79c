"""What a wing that navigates is to do: loiter, come home and circle, or soar."""

from typing import Annotated, NamedTuple

from bitwing_core.control.glider.circling import Circle
from bitwing_core.control.glider.guidance import FAILSAFE_ROLL, GuidanceSettings, Hold, hold_height
from bitwing_core.control.glider.lift import Airspeed
from bitwing_core.control.glider.records import Launch, Setpoint
from bitwing_core.control.glider.soaring import (
    LEAVING_US,
    SEARCHING,
    Soaring,
)
from bitwing_core.control.glider.supervision import Choice
from bitwing_core.control.height import Height, Metres, Rising
from bitwing_core.control.modes import CIRCLE, CRUISE, LOITER, RETURN, SOAR
from bitwing_core.control.navigation.gps import Fix, Home, Place
from bitwing_core.control.navigation.heading import Airflow
from bitwing_core.control.navigation.plane import NOWHERE, by_bearing
from bitwing_core.control.navigation.position import Position
from bitwing_core.control.outputs import ARMED, DISARMED, FAILSAFE, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.control.radio import Radio, Stick
from bitwing_core.control.supervisor import Events
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

# It flies on for this long with no fix. After that it circles where it is.
BRIDGED_US = 30_000_000
# The sticks are centred within this.
DEAD_BAND = 0.1
# As a ratio to the reference glide's.
TOP_SPEED = 1.5


class RouteSettings(NamedTuple):
    """`track_gain_per_s` is how fast it turns its velocity to where it is wanted."""

    return_height_m: float
    track_gain_per_s: float
    loiter: Circle
    thermal: Circle


class Route(State):
    """`route_mode` is CRUISE while the pilot flies it, and CIRCLE while it is lost."""

    route_mode: Annotated[int, Between(CRUISE, SOAR)] = CRUISE
    target_m: Annotated[Place, by_bearing("target_{}_m")]
    route_height_m: Metres
    route_bank_sine: Stick
    route_speed_ratio: Annotated[float, Real(0, TOP_SPEED, step=1e-3)]
    is_reclimbing: bool
    is_over_home: bool


def feel_airflow(airspeed: Airspeed) -> Airflow:
    """It flies where its nose points."""
    return Airflow(Vector(airspeed.airspeed_m_s, 0, 0))


def zero_height(height: Height, fix: Fix, outputs: Outputs) -> None:
    """Heights count from home, wherever it has been carried since it started."""
    if fix.fix_is_new and fix.fix_is_origin and outputs.mode == DISARMED:
        height.height_m = 0


def choose_route(
    route: Route,
    soaring: Soaring,
    choice: Choice,
    events: Events,
    outputs: Outputs,
    flight: Flight,
    launch: Launch,
    radio: Radio,
    home: Home,
    position: Position,
    height: Height,
    rising: Rising,
    settings: RouteSettings,
) -> None:
    """A stick that is moved gives the pilot `cruise`. Once it is let go, the mode begins anew."""
    is_steered = max(abs(radio.roll_stick), abs(radio.pitch_stick)) > DEAD_BAND
    mode = CRUISE
    if outputs.mode == FAILSAFE:
        mode = RETURN
    elif outputs.mode == ARMED and choice.mode >= RETURN and not is_steered:
        mode = choice.mode
    if mode == SOAR and not rising.has_barometer:
        mode = RETURN
    is_lost = position.unaided_us > BRIDGED_US or (mode != LOITER and not home.has_home)
    if not flight.aloft or events.imu_lost or launch.is_climbing_out:
        mode = CRUISE
    elif mode != CRUISE and is_lost:
        mode = CIRCLE
    if mode != route.route_mode:
        route.target_m = position.position_m if mode == LOITER else NOWHERE
        least_m = settings.return_height_m
        route.route_height_m = max(height.height_m, least_m) if mode == RETURN else height.height_m
        route.is_reclimbing = route.is_over_home = soaring.is_too_high = False
        soaring.task = SEARCHING
        soaring.task_us = LEAVING_US
    route.route_mode = mode


def cruise_on_route(choice: Choice, route: Route) -> Choice:
    """To `guide`, each of these modes is `cruise`. A soaring wing's motor runs only to reclimb."""
    is_gliding = route.route_mode == SOAR and not route.is_reclimbing
    mode = CRUISE if choice.mode >= RETURN else choice.mode
    return Choice(mode, 0 if is_gliding else choice.throttle)


def follow_route(
    setpoint: Setpoint,
    hold: Hold,
    route: Route,
    choice: Choice,
    height: Height,
    rising: Rising,
    settings: GuidanceSettings,
) -> None:
    """Stands in for the pilot. Under power it holds the route's height."""
    mode = route.route_mode
    if mode == CRUISE:
        return
    setpoint.flight_mode = mode
    if mode == CIRCLE:
        setpoint.wanted_bank_sine = FAILSAFE_ROLL * settings.max_bank_sine
        return
    setpoint.wanted_bank_sine = route.route_bank_sine
    setpoint.wanted_speed_ratio = route.route_speed_ratio
    if choice.throttle and rising.has_barometer:
        hold.holds_height = True
        hold.held_height_m = route.route_height_m
        hold_height(hold, 0, height, settings)
