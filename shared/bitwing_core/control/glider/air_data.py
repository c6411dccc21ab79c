"""A wing's airspeed: the IMU's, corrected by the pitot if that is believed, or by the lift."""

from typing import NamedTuple

from bitwing_core.control.atmosphere import Atmosphere
from bitwing_core.control.attitude import Attitude, Gravity
from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.inverses import Inverses
from bitwing_core.control.glider.lift import MOST_ROUGHNESS, Airspeed, Lifts
from bitwing_core.control.glider.pitot import PitotSettings, Reading
from bitwing_core.control.glider.records import LEAST_SPEED, MOST_SPEED, STEP, Launch, Motor, Polar
from bitwing_core.control.imu import Imu
from bitwing_core.control.inverse import nearer
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.vector import Vector

# A smaller lift says too little of the speed.
LEAST_VANE_LIFT, LEAST_ELEVATOR_LIFT = 1 / 20, 1 / 8
# A load far above what it expects means that it is far faster, and must soon count.
MOST_MISSING_G = 6
# How fast each corrects the speed.
VANE_BANDWIDTH_RAD_S, ELEVATOR_BANDWIDTH_RAD_S = 6, 1
# In one tick it goes no more than this share of the way to the pitot.
MOST_PULL = 1 / 3
# With the wind, which the IMU cannot feel, a throw gives at least this.
LEAST_THROWN_SPEED = 0.9
GUST_BANDWIDTH_RAD_S = 1
ROUGHENING_PER_S, CALMING_PER_S = 0.5, 0.15


class Flow(NamedTuple):
    """It `is_flying` once it is aloft or its motor runs. Until then, `speed_over_g_s` is zero.

    `attack_rad` is the body's angle of attack, `surge_g` its own acceleration forward, and
    `gained_g_s` this tick's change of airspeed, over g.
    """

    is_flying: bool
    pressure: float
    indicated_speed: float
    g_over_speed_per_s: float
    speed_over_g_s: float
    attack_rad: float
    surge_g: float
    gained_g_s: float


def _feel_gusts(state: Airspeed, pull_per_s: float, clock: Clock) -> None:
    """A change of airspeed that the IMU did not show is a gust."""
    gust = coarse(state.gust, STEP / 4)
    change = coarse(pull_per_s - GUST_BANDWIDTH_RAD_S * gust, STEP) * clock.step_s
    state.gust = clamp(state.gust + change, -1, 1)
    excess = coarse(abs(gust) - state.roughness, STEP / 4)
    per_s = coarse(excess * (ROUGHENING_PER_S if excess > 0 else CALMING_PER_S), STEP / 8)
    state.roughness = clamp(state.roughness + per_s * clock.step_s, 0, MOST_ROUGHNESS)


def read_airspeed(
    state: Airspeed,
    inverses: Inverses,
    pitot: Reading,
    lifts: Lifts,
    imu: Imu,
    attitude: Attitude,
    air: Atmosphere,
    flight: Flight,
    launch: Launch,
    motor: Motor,
    clock: Clock,
    polar: Polar,
    settings: PitotSettings,
) -> Flow:
    """Sets the true airspeed, in m/s. Without a sound pitot, it is that which carries the load."""
    speed = coarse(state.indicated_speed, STEP)
    pressure = coarse(speed**2, STEP)
    if pitot.is_believed:
        pull = clamp(pitot.pressure - pressure, -4, 4) * settings.bandwidth_rad_s
    else:
        least = LEAST_VANE_LIFT if lifts.has_vane else LEAST_ELEVATOR_LIFT
        carried_g = coarse(pressure * max(lifts.cautious(lifts.vane), least), STEP)
        missing_g = clamp(lifts.load_g - carried_g, -1, MOST_MISSING_G)
        pull = missing_g * (VANE_BANDWIDTH_RAD_S if lifts.has_vane else ELEVATOR_BANDWIDTH_RAD_S)
    pull_per_s = coarse(coarse(pull, 4 * STEP) * lifts.per_speed / 2, STEP)

    # The time in which one g gains a speed of one in this air, and its inverse.
    per_g_s = coarse(polar.reference_s * air.true_speed_ratio, STEP)
    inverses.per_true_speed_ratio = nearer(inverses.per_true_speed_ratio, air.true_speed_ratio)
    g_per_s = coarse(min(inverses.per_true_speed_ratio, 1.2) / polar.reference_s, STEP)
    forward_g, _, below_g = coarse(imu.specific_force_g + attitude.down, STEP)
    attack_rad = coarse(polar.no_lift_rad + clamp(lifts.vane, -1, 2) * polar.rad_per_lift, STEP)
    along_g = clamp(coarse(forward_g + below_g * attack_rad, STEP), -4, 4)
    step_s = min(clock.step_s, MOST_PULL / settings.bandwidth_rad_s)
    gained = coarse(along_g * g_per_s + pull_per_s, STEP) * step_s
    following = state.indicated_speed + gained
    if launch.is_thrown:
        following = max(launch.thrown_m_s / polar.reference_m_s, LEAST_THROWN_SPEED)
    state.indicated_speed = clamp(following, LEAST_SPEED, MOST_SPEED)
    if flight.aloft and not launch.is_climbing_out:
        _feel_gusts(state, pull_per_s, clock)

    true_speed = coarse(speed * air.true_speed_ratio, STEP)
    is_flying = flight.aloft or motor.throttle > 0
    has_airspeed = flight.aloft or pitot.is_believed
    state.airspeed_m_s = true_speed * polar.reference_m_s if has_airspeed else 0
    correction_g = coarse(pull_per_s * per_g_s, 4 * STEP)
    return Flow(
        is_flying=is_flying,
        pressure=pressure,
        indicated_speed=speed,
        g_over_speed_per_s=coarse(lifts.per_speed * g_per_s, STEP),
        speed_over_g_s=min(coarse(true_speed * polar.reference_s, STEP), 12) if is_flying else 0,
        attack_rad=attack_rad,
        surge_g=forward_g + correction_g if flight.aloft else 0,
        gained_g_s=coarse(gained, 1e-6) * per_g_s,
    )


def feel_gravity_in_flight(
    imu: Imu, lifts: Lifts, flow: Flow, flight: Flight, launch: Launch
) -> Gravity:
    """In g. In a steady turn, the accelerometer alone would show level flight.

    In a launch it shows nothing of use, and the gyro alone is followed.
    """
    if launch.is_thrown or launch.is_climbing_out:
        return Gravity(Vector(0, 0, 0))
    roll_rate, pitch_rate, yaw_rate = lifts.rates_rad_s
    turn_rate = coarse(yaw_rate - roll_rate * flow.attack_rad, STEP)
    own_g = Vector(flow.surge_g, turn_rate * flow.speed_over_g_s, -pitch_rate * flow.speed_over_g_s)
    return Gravity(coarse(own_g - imu.specific_force_g, STEP), flight.aloft)
