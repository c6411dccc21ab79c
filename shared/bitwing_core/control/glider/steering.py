"""The bank and the speed that take a wing along its route."""

from bitwing_core.control.glider.circling import Circle, bank_for
from bitwing_core.control.glider.guidance import GuidanceSettings
from bitwing_core.control.glider.records import Curve, Polar
from bitwing_core.control.glider.route import TOP_SPEED, Route, RouteSettings
from bitwing_core.control.glider.soaring import (
    CENTRING,
    ESCAPING,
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
from bitwing_core.control.height import Height
from bitwing_core.control.modes import LOITER, RETURN, SOAR
from bitwing_core.control.navigation.gps import MAX_RANGE_M
from bitwing_core.control.navigation.heading import Heading
from bitwing_core.control.navigation.homeward import Homeward
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NOWHERE, Flat, bearing_of
from bitwing_core.control.navigation.position import Position, Wind
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.table import lookup

# It flies at least this much faster than the wind, as far as its top speed allows.
PROGRESS_M_S = 2.5
# With a motor, a soaring wing that must retreat climbs to this far above its glide home.
RECLIMB_M = 25
# As it begins to circle in a thermal, it learns the wind anew from this rate.
FRESH_WIND_PER_S = 0.5
# Under power, it is asked for a height so much greater than its own.
_CLIMBING_M = 10
# Its first circle in a thermal is about where it was this long ago.
_PEAK_AGO_S = 2
# It is over home within so many radii of its circle.
_HOME_RADII = 1.5


def _soar(
    route: Route,
    soaring: Soaring,
    home: Homeward,
    height: Height,
    is_powered: bool,
    pace: Pace,
    settings: SoaringSettings,
) -> None:
    """Chooses the task, and whether to climb under power."""
    if soaring.spare_m < 0:
        route.is_reclimbing = True
    if soaring.spare_m > RECLIMB_M or soaring.task == ESCAPING or not is_powered:
        route.is_reclimbing = False
    may_circle = not route.is_reclimbing
    choose_task(soaring, home.home_distance_m, may_circle, height, pace.waited_us, settings)
    route.route_height_m = min(height.height_m + _CLIMBING_M, settings.ceiling_m)
    if soaring.task != CENTRING:
        route.target_m = NOWHERE


def _enter_thermal(
    route: Route, wind: Wind, position: Position, heading: Heading, thermal: Circle
) -> None:
    aside_m = heading.nose.rightward * thermal.radius_m - heading.air_m_s * _PEAK_AGO_S
    route.target_m = (position.position_m + coarse(aside_m, 0.1)).clamped(MAX_RANGE_M)
    # In straight flight, any error of heading or airspeed has passed for a wind.
    wind.wind_per_s = FRESH_WIND_PER_S


def _speed(
    route: Route, soaring: Soaring, wind_m_s: Flat, nose: Flat, polar: Polar, speeds: Curve
) -> float:
    """As a ratio. Zero is the least that is safe."""
    if soaring.task == CENTRING:
        return 0
    if soaring.is_too_high:
        return TOP_SPEED
    mode = route.route_mode
    is_circling = mode == LOITER or (mode == RETURN and route.is_over_home)
    speed = 1 if is_circling else lookup(speeds.table, soaring.lift_m_s)
    if mode != SOAR or soaring.task == RETREATING:
        against_m_s = max(-coarse(wind_m_s.along(nose), 0.02), 0.75 * wind_m_s.size)
        speed = max(speed, (against_m_s + PROGRESS_M_S) * (1 / polar.reference_m_s))
    return min(speed, TOP_SPEED)


def steer(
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
    feel_lift(soaring, variometer, pace.step_s, soars)
    mode = route.route_mode
    wind_m_s = coarse(wind.wind_m_s, 0.01)
    reckon_reach(soaring, home, height, soars)
    if mode == SOAR:
        was_centring = soaring.task == CENTRING
        _soar(route, soaring, home, height, choice.throttle > 0, pace, soars)
        if soaring.task == CENTRING and not was_centring:
            _enter_thermal(route, wind, position, heading, settings.thermal)
    if home.home_distance_m < _HOME_RADII * settings.loiter.radius_m:
        route.is_over_home = True
    route.route_speed_ratio = _speed(route, soaring, wind_m_s, heading.nose, polar, soars.speeds)

    place = bearing_of(position.position_m - route.target_m)
    circle, velocity_m_s = settings.loiter, position.velocity_m_s
    if soaring.task == CENTRING:
        circle = settings.thermal
        velocity_m_s = velocity_m_s - wind_m_s
        moving_m_s = wind_m_s + centring_m_s(soaring, place.direction, heading, soars)
        route.target_m = (route.target_m + coarse(moving_m_s, 0.01) * pace.step_s).clamped(
            MAX_RANGE_M
        )
    most = guidance.max_bank_sine
    sine = bank_for(place, velocity_m_s, heading.nose, circle, settings.track_gain_per_s)
    is_straight = mode == SOAR and soaring.task in (SEARCHING, ESCAPING)
    route.route_bank_sine = 0 if is_straight else clamp(sine, -most, most)
