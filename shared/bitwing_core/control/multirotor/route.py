"""Where a multirotor that navigates is to go: nowhere, home, or down."""

from typing import Annotated, NamedTuple

from bitwing_core import refusals as why
from bitwing_core.control.gauge import Gauge, GaugeSettings
from bitwing_core.control.height import Height, Metres, Rising
from bitwing_core.control.modes import AIRBORNE, LAND, POSITION, RETURN
from bitwing_core.control.multirotor.contact import Evidence
from bitwing_core.control.multirotor.motion import SETTLING_US, Motion
from bitwing_core.control.multirotor.setpoint import Setpoint
from bitwing_core.control.navigation.arming import ArmingSettings
from bitwing_core.control.navigation.compass import SOUND, Compass
from bitwing_core.control.navigation.gps import Home, Place
from bitwing_core.control.navigation.heading import Airflow
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import NOWHERE, by_bearing
from bitwing_core.control.navigation.position import Position
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST, Flight
from bitwing_core.control.radio import LOW_THROTTLE, Radio
from bitwing_core.control.supervisor import Events, bits_of
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# The legs of a route. It is FLOWN by the pilot, or stops, holds, climbs, flies home and descends.
FLOWN, HOLDING, CLIMBING, HOMING, DESCENDING = range(5)
# Why it lands where it is. Each is a bit of `landing_causes`.
NO_HOME, NO_FIX, NO_HEADING, NO_HEIGHT, NO_CHARGE, BLOWN_AWAY = (1 << bit for bit in range(6))
# These last even if they clear. Any other does so the second time, or it might never come down.
LASTING = NO_CHARGE | BLOWN_AWAY
# It flies on for this long with no fix.
BRIDGED_US = 5_000_000
# The sticks are centred within this.
DEAD_BAND = 0.08
# Slower than this, it has stopped. It has stopped as far as it can after this long.
STOPPED_M_S, STOPPING_US = 0.5, 8_000_000
# From further away than the first, it climbs until within the second of its height, or for so long.
NEAR_M, HIGH_ENOUGH_M, CLIMBING_US = 8, 1.5, 30_000_000
SLOW_M_S, ARRIVED_M = 1.5, 1.5
# It gives up if it goes this far the wrong way.
MOST_STRAYED_M = 30
# Towards this speed, its airflow counts for ever less in the wind, down to this share.
DOUBTFUL_M_S, LEAST_TRUST = 4, 1 / 8


class RouteSettings(NamedTuple):
    """The least height at which it flies home, in metres above where it armed."""

    return_height_m: float


class Route(State):
    """`strayed_m` is how far it has gone away from its target."""

    leg: Annotated[int, Between(FLOWN, DESCENDING)]
    leg_us: Annotated[int, Between(0, CLIMBING_US)]
    route_mode: Annotated[int, Between(0, RETURN)]
    return_is_asked: bool
    can_return: bool
    has_target: bool
    target_m: Annotated[Place, by_bearing("target_{}_m")]
    return_height_m: Metres
    strayed_m: Annotated[float, Real(0, MOST_STRAYED_M, step=1e-4)]
    landing_causes: Annotated[int, Between(0, 2 * BLOWN_AWAY - 1)]
    lasting_causes: Annotated[int, Between(0, 2 * BLOWN_AWAY - 1)]


def feel_airflow(motion: Motion, position: Position) -> Airflow:
    """By the rotors' drag. An error in that feigns a wind only while it moves over the ground."""
    trust = 1 - position.speed_m_s / DOUBTFUL_M_S
    return Airflow(
        motion.velocity_m_s, max(trust, LEAST_TRUST) if motion.aloft_us > SETTLING_US else 0
    )


def wait_for_sensors(
    events: Events, compass: Compass, rising: Rising, route: Route, settings: ArmingSettings
) -> Events:
    """It cannot come home with no compass or no barometer, and must not start by doing so."""
    reasons = (
        (settings.needs_gps and compass.compass_fault != SOUND, why.NO_COMPASS),
        (settings.needs_gps and not rising.has_barometer, why.NO_BAROMETER),
        (route.return_is_asked, why.RETURN_SELECTED),
    )
    return events._replace(refusals=events.refusals | bits_of(reasons))


def stay_down(evidence: Evidence, setpoint: Setpoint) -> Evidence:
    """Once it has landed by itself, it disarms at once."""
    return evidence._replace(has_stayed=evidence.has_stayed or setpoint.flight_mode == LAND)


def _hindrances(home: Home, position: Position, compass: Compass, rising: Rising) -> int:
    """The causes for which it could not fly home, or zero."""
    causes = (
        (not home.has_home, NO_HOME),
        (position.unaided_us > BRIDGED_US, NO_FIX),
        (compass.compass_fault != SOUND, NO_HEADING),
        (not rising.has_barometer, NO_HEIGHT),
    )
    return bits_of(causes)


def _begin(route: Route, leg: int) -> None:
    if leg != route.leg:
        route.leg_us = 0
    route.leg = leg


def _next_leg(route: Route, position: Position, height: Height, settings: RouteSettings) -> int:
    """Of a return. It climbs only once it has shown that it can stop against the wind."""
    away_m, height_m = position.position_m.size, height.height_m
    leg = route.leg
    if leg < CLIMBING:
        leg = CLIMBING if position.speed_m_s < SLOW_M_S else HOLDING
        safe_m = max(height_m, settings.return_height_m) if away_m > NEAR_M else height_m
        route.return_height_m = safe_m if leg == CLIMBING else height_m
    elif leg == CLIMBING:
        if height_m > route.return_height_m - HIGH_ENOUGH_M or route.leg_us == CLIMBING_US:
            leg = HOMING
    elif away_m < ARRIVED_M:
        leg = DESCENDING
    return leg


def _aim(route: Route, position: Position) -> None:
    """It holds where it comes to a stop."""
    if route.leg >= HOMING:
        route.has_target = True
        route.target_m = NOWHERE
    elif route.leg == FLOWN or not route.has_target:
        has_stopped = position.speed_m_s < STOPPED_M_S or route.leg_us > STOPPING_US
        route.has_target = route.leg != FLOWN and has_stopped
        route.target_m = position.position_m
        route.strayed_m = 0


def plan_route(
    route: Route,
    flight: Flight,
    radio: Radio,
    setpoint: Setpoint,
    home: Home,
    compass: Compass,
    position: Position,
    height: Height,
    rising: Rising,
    gauge: Gauge,
    pace: Pace,
    battery: GaugeSettings,
    settings: RouteSettings,
) -> None:
    """Sets the flight mode, the leg and the target. A stick that is moved takes over."""
    if not pace.is_due:
        return
    asked = RETURN if flight.failsafe else setpoint.flight_mode
    route.return_is_asked = asked == RETURN
    hindrances = _hindrances(home, position, compass, rising)
    route.can_return = not hindrances

    causes = 0
    if asked >= POSITION:
        lasting = (
            (gauge.resting_ratio < battery.spent_ratio, NO_CHARGE),
            (route.strayed_m == MOST_STRAYED_M, BLOWN_AWAY),
        )
        causes = hindrances | bits_of(lasting) | route.landing_causes & route.lasting_causes
        if asked == POSITION:
            causes &= ~(NO_HOME | NO_HEIGHT)
    cleared = route.landing_causes & ~causes
    route.lasting_causes = route.lasting_causes | cleared | LASTING if flight.aloft else 0
    route.landing_causes = causes
    returns = asked == RETURN and flight.aloft and not causes

    is_steered = max(abs(radio.roll_stick), abs(radio.pitch_stick)) > DEAD_BAND
    # No switch ends a return for the battery, so the throttle may.
    is_lowered = flight.failsafe == BATTERY_SPENT and radio.throttle_stick < LOW_THROTTLE
    is_piloted = is_steered and not flight.failsafe & RADIO_LOST
    if returns and (is_piloted or is_lowered):
        asked = POSITION
        returns = False
    leg = FLOWN
    if asked >= POSITION and flight.phase == AIRBORNE and not is_piloted:
        leg = _next_leg(route, position, height, settings) if returns else HOLDING
    if route.leg >= HOMING and leg < HOMING:
        route.has_target = False
    route.leg_us = min(route.leg_us + pace.waited_us, CLIMBING_US)
    _begin(route, leg)
    _aim(route, position)
    lands = bool(causes) or leg == DESCENDING or (asked == RETURN and not flight.aloft)
    route.route_mode = LAND if lands else asked
