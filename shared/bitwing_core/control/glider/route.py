"""What a wing that navigates is to do: loiter, come home and circle, or soar."""

from typing import Annotated, NamedTuple

from bitwing_core.control.glider.circling import Circle, bank_for
from bitwing_core.control.glider.guidance import FAILSAFE_ROLL, GuidanceSettings, Hold, hold_height
from bitwing_core.control.glider.lift import Airspeed
from bitwing_core.control.glider.records import Launch, Polar, Setpoint
from bitwing_core.control.glider.soaring import (
    CENTRING,
    ESCAPING,
    LEAVING_US,
    RETREATING,
    SEARCHING,
    Soaring,
    SoaringSettings,
    centring_m_s,
    choose_task,
    feel_lift,
    reckon_reach,
)
from bitwing_core.control.glider.supervision import Choice
from bitwing_core.control.glider.variometer import Variometer
from bitwing_core.control.height import Height, Metres, Rising
from bitwing_core.control.modes import CIRCLE, CRUISE, LOITER, RETURN, SOAR
from bitwing_core.control.navigation.gps import MAX_RANGE_M, Home, Place
from bitwing_core.control.navigation.heading import Airflow, Heading
from bitwing_core.control.navigation.homeward import Homeward
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NOWHERE, bearing_of, by_bearing
from bitwing_core.control.navigation.position import Position, Wind
from bitwing_core.control.outputs import ARMED, FAILSAFE, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.control.radio import Radio, Stick
from bitwing_core.control.supervisor import Events
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import lookup
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

# It flies on for this long with no fix. After that it circles where it is.
BRIDGED_US = 30_000_000
# The sticks are centred within this.
DEAD_BAND = 0.1
# It flies at least this much faster than the wind, as far as its top speed allows.
PROGRESS_M_S, TOP_SPEED = 2.5, 1.5
# With a motor, a soaring wing that must retreat climbs to this far above its glide home.
RECLIMB_M = 25
# Under power, it is asked for a height so much greater than its own.
_CLIMBING_M = 10
# Its first circle in a thermal is about where it was this long ago.
_PEAK_AGO_S = 2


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
    if not flight.aloft or events.imu_lost or launch.is_climbing_out:
        mode = CRUISE
    elif mode != CRUISE and (
        position.unaided_us > BRIDGED_US or (mode != LOITER and not home.has_home)
    ):
        mode = CIRCLE
    if mode != route.route_mode:
        route.target_m = position.position_m if mode == LOITER else NOWHERE
        least_m = settings.return_height_m
        route.route_height_m = max(height.height_m, least_m) if mode == RETURN else height.height_m
        route.is_reclimbing = route.is_over_home = False
        soaring.task = SEARCHING
        soaring.task_us = LEAVING_US
    route.route_mode = mode


def _soar(
    route: Route,
    soaring: Soaring,
    home: Homeward,
    position: Position,
    heading: Heading,
    height: Height,
    is_powered: bool,
    pace: Pace,
    thermal: Circle,
    settings: SoaringSettings,
) -> None:
    """Chooses the task and its circle's centre."""
    was_centring = soaring.task == CENTRING
    if soaring.task == RETREATING and soaring.spare_m < 0:
        route.is_reclimbing = is_powered
    if soaring.spare_m > RECLIMB_M or soaring.task == ESCAPING or not is_powered:
        route.is_reclimbing = False
    choose_task(
        soaring, home.home_distance_m, not route.is_reclimbing, height, pace.waited_us, settings
    )
    route.route_height_m = min(height.height_m + _CLIMBING_M, settings.ceiling_m)
    if soaring.task != CENTRING:
        route.target_m = NOWHERE
    elif not was_centring:
        aside_m = heading.nose.rightward * thermal.radius_m - heading.air_m_s * _PEAK_AGO_S
        route.target_m = (position.position_m + coarse(aside_m, 0.1)).clamped(MAX_RANGE_M)


def plan_route(
    route: Route,
    soaring: Soaring,
    choice: Choice,
    position: Position,
    wind: Wind,
    home: Homeward,
    heading: Heading,
    height: Height,
    variometer: Variometer,
    pace: Pace,
    polar: Polar,
    guidance: GuidanceSettings,
    soars: SoaringSettings,
    settings: RouteSettings,
) -> None:
    """Sets the bank and the speed that the mode needs."""
    if not pace.is_due:
        return
    feel_lift(soaring, variometer, pace.step_s)
    mode, wind_m_s = route.route_mode, coarse(wind.wind_m_s, 0.01)
    reckon_reach(soaring, home, height, soars)
    if mode == SOAR:
        is_powered = choice.throttle > 0
        _soar(
            route,
            soaring,
            home,
            position,
            heading,
            height,
            is_powered,
            pace,
            settings.thermal,
            soars,
        )
    if home.home_distance_m < 1.5 * settings.loiter.radius_m:
        route.is_over_home = True

    place = bearing_of(position.position_m - route.target_m)
    circle, velocity_m_s = settings.loiter, position.velocity_m_s
    speed = lookup(soars.speeds.table, soaring.lift_m_s)
    if mode == LOITER or (mode == RETURN and route.is_over_home):
        speed = 1
    if soaring.task == CENTRING:
        circle, velocity_m_s, speed = settings.thermal, velocity_m_s - wind_m_s, 0
        through_m_s = centring_m_s(
            soaring, place.direction, circle.per_radius_m, heading, variometer
        )
        moved_m = coarse(wind_m_s + through_m_s, 0.01) * pace.step_s
        route.target_m = (route.target_m + moved_m).clamped(MAX_RANGE_M)
    elif soaring.task == ESCAPING:
        speed = TOP_SPEED
    elif mode != SOAR or soaring.task == RETREATING:
        against_m_s = max(-coarse(wind_m_s.along(heading.nose), 0.02), 0.75 * wind_m_s.size)
        speed = max(speed, (against_m_s + PROGRESS_M_S) * (1 / polar.reference_m_s))
    route.route_speed_ratio = min(speed, TOP_SPEED)

    most = guidance.max_bank_sine
    sine = bank_for(place, velocity_m_s, heading.nose, circle, settings.track_gain_per_s)
    is_straight = mode == SOAR and soaring.task in (SEARCHING, ESCAPING)
    route.route_bank_sine = 0 if is_straight else clamp(sine, -most, most)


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
