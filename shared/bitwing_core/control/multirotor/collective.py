"""A multirotor's collective thrust: from the stick, to hold a height, or to land."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.height import Barometer, Height, Metres, Rising
from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.control.modes import AIRBORNE, HEIGHT, LAND, RATE, RETURN
from bitwing_core.control.multirotor.contact import Contact
from bitwing_core.control.multirotor.drive import Drive
from bitwing_core.control.multirotor.setpoint import (
    MAX_THRUST,
    THRUST_STEP,
    Lift,
    Setpoint,
    Weight,
)
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST, Flight
from bitwing_core.control.radio import LOW_THROTTLE, Radio
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State

# The throttle is centred within this much of its middle.
DEAD_BAND = 0.05
# The gains of the loops on height, climb and acceleration. The first two are damped by 0.87.
HEIGHT_PER_S, CLIMB_PER_S, TRIM_PER_S = 1, 3, 3
MAX_ACCELERATION_G = 0.5
# It holds the height that its climb would reach in this time. Any nearer, and it would overshoot.
COASTING_S = 0.7
# Vibration that reached the rotors would move their tones, and so feign a steady acceleration.
SMOOTHING_RAD_S = 25
# Full stick sinks at this share of the climb that it gives.
SINK_SHARE = 0.6
TAKE_OFF_SHARE = 0.6
# It lands slowly up to this height above where it armed, and above that up to this much faster.
SLOW_BELOW_M, FASTER_PER_S, MOST_FASTER_M_S = 15, 0.25, 1.3
# With no barometer it sinks at least this fast, and on no more than this share of its weight.
BLIND_SINK_M_S, BLIND_SHARE = 2.5, 0.98
# That weight may be wrong. So once a landing is overdue, both by this time and by its own height,
# the share falls by about 0.2% a second or 0.05% a metre, whichever is less, up to this much.
PATIENCE_US, WANING_PER_US, WANING_PER_M, MOST_WANING = 30_000_000, 2**-29, 2**-11, 0.5
# Above this, the throttle halts a landing that a spent battery began.
HALTING_THROTTLE = 0.9
_STEP = 1e-3


class CollectiveSettings(NamedTuple):
    """The climb at full stick, and the sink at touchdown, in m/s."""

    max_climb_m_s: float
    landing_m_s: float


class HeightLoop(State):
    """`thrust_trim` is what the wanted acceleration needs beyond the hover thrust's share."""

    wanted_height_m: Metres
    wanted_climb_m_s: Annotated[float, Real(-12, 12, step=2 * _STEP)]
    thrust_trim: Annotated[float, Real(-MAX_THRUST, MAX_THRUST, step=1e-6)]


def _from_stick(throttle: float, hover: float, most: float) -> float:
    """The middle hovers, and the top gives all that there is. The curve has no corner."""
    upper = max(2 * throttle - 1, 0)
    bend = coarse(max(most - 2 * hover, 0) * coarse(upper**2, _STEP / 4), THRUST_STEP)
    return 0 if throttle < LOW_THROTTLE else 2 * throttle * hover + bend


def _landing_m_s(height: Height, rising: Rising, settings: CollectiveSettings) -> float:
    if not rising.has_barometer:
        return BLIND_SINK_M_S
    faster = coarse(height.height_m - SLOW_BELOW_M, 0.01) * FASTER_PER_S
    return settings.landing_m_s + clamp(faster, 0, MOST_FASTER_M_S)


def _blind_share(radio: Radio, barometer: Barometer, height: Height) -> float:
    """Of the hover thrust, for one that has lost both."""
    late_us = min(radio.radio_age_us, barometer.barometer_age_us) - PATIENCE_US
    waning = min(
        coarse(late_us * WANING_PER_US, _STEP), coarse(-height.height_m * WANING_PER_M, _STEP)
    )
    return BLIND_SHARE - clamp(waning, 0, MOST_WANING)


def _set_climb(
    loop: HeightLoop,
    mode: int,
    flight: Flight,
    throttle: float,
    height: Height,
    rising: Rising,
    settings: CollectiveSettings,
) -> bool:
    """Returns whether it holds a height."""
    beyond = throttle - clamp(throttle, 0.5 - DEAD_BAND, 0.5 + DEAD_BAND)
    per_stick = settings.max_climb_m_s / (0.5 - DEAD_BAND)
    if mode == RETURN:
        beyond = 0
    if mode == LAND:
        halts = throttle > HALTING_THROTTLE and flight.failsafe == BATTERY_SPENT
        loop.wanted_climb_m_s = 0 if halts else -_landing_m_s(height, rising, settings)
    elif beyond:
        loop.wanted_climb_m_s = beyond * (per_stick if beyond > 0 else per_stick * SINK_SHARE)
    else:
        error_m = clamp(loop.wanted_height_m - height.height_m, -1.5, 1.5)
        loop.wanted_climb_m_s = HEIGHT_PER_S * error_m
    return not (mode == LAND or beyond)


def control_height(
    setpoint: Setpoint,
    loop: HeightLoop,
    flight: Flight,
    contact: Contact,
    lift: Lift,
    drive: Drive,
    radio: Radio,
    attitude: Attitude,
    height: Height,
    barometer: Barometer,
    rising: Rising,
    clock: Clock,
    weight: Weight,
    settings: CollectiveSettings,
) -> None:
    """Sets the collective. With no barometer, the throttle gives thrust in height mode too."""
    mode, throttle = setpoint.flight_mode, radio.throttle_stick
    hover, most = lift.hover(weight), drive.most
    is_automatic = mode == LAND or (mode >= HEIGHT and rising.has_barometer)
    holds = False
    if is_automatic and flight.phase == AIRBORNE:
        holds = _set_climb(loop, mode, flight, throttle, height, rising, settings)
        error_m_s = coarse(loop.wanted_climb_m_s - height.climb_m_s, 4 * _STEP)
        wanted_g = coarse(error_m_s * (CLIMB_PER_S / GRAVITY_M_S2), _STEP / 2)
        wanted_g = clamp(wanted_g, -MAX_ACCELERATION_G, MAX_ACCELERATION_G)
        ceiling = most
        if not rising.has_barometer and flight.failsafe & RADIO_LOST:
            ceiling = coarse(_blind_share(radio, barometer, height) * hover, THRUST_STEP)
        shortfall = coarse(hover * coarse(wanted_g - rising.acceleration_g, 2 * _STEP), _STEP / 2)
        trim = loop.thrust_trim + shortfall * clock.lag(TRIM_PER_S)
        loop.thrust_trim = clamp(trim, -hover, ceiling - hover)
        thrust = min(hover * (1 + wanted_g) + loop.thrust_trim, ceiling)
    else:
        if is_automatic:
            takes_off = throttle > 0.5 + DEAD_BAND and mode != LAND
            thrust = TAKE_OFF_SHARE * hover if takes_off else 0
        else:
            thrust = _from_stick(throttle, lift.stick_hover(weight), most)
        # On the ground, taking over must not lift it off.
        loop.thrust_trim = 0 if flight.aloft and not contact.is_resting else min(thrust - hover, 0)
        loop.wanted_climb_m_s = 0
    if not holds:
        loop.wanted_height_m = height.height_m + coarse(height.climb_m_s, 0.01) * COASTING_S

    if mode != RATE:
        # Upside down, thrust only drives it towards the ground.
        share = attitude.load_factor if attitude.down.z > 0 else 0
        thrust = coarse(thrust, THRUST_STEP) * share
    if is_automatic and flight.phase == AIRBORNE:
        change = coarse(thrust - setpoint.collective, THRUST_STEP)
        thrust = setpoint.collective + change * clock.lag(SMOOTHING_RAD_S)
    setpoint.collective = thrust
