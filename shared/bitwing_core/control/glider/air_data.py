"""A wing's airspeed: the IMU's, corrected by the pitot while that agrees with the lift."""

from typing import Annotated, NamedTuple

from bitwing_core.control.atmosphere import Atmosphere
from bitwing_core.control.attitude import Attitude, Gravity
from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.glider.lift import LEAST_LOAD_G, MOST_ROUGHNESS, Airspeed, Elevator, Lifts
from bitwing_core.control.glider.records import (
    LEAST_SPEED,
    MOST_LIFT,
    MOST_SPEED,
    STEP,
    Launch,
    Motor,
    Polar,
)
from bitwing_core.control.imu import Imu
from bitwing_core.control.inputs import FRESH_PITOT, PitotSample, Timer
from bitwing_core.control.outputs import NO_AIRSPEED, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

SOUND, ABSENT, WRONG = range(3)
PITOT_TIMEOUT_US = 200_000
# A working pitot's noise never repeats a reading for this long.
FROZEN_US = 1_000_000
# It is WRONG after a sixth of this in disagreement, and SOUND again after all of it in agreement.
PROBATION_US, DISAGREEMENT_WEIGHT = 3_000_000, 6
# Two lifts agree within this, and this share of the smaller.
AGREEMENT_LIFT, AGREEMENT_SHARE = 0.2, 0.27
COMPARING_BANDWIDTH_RAD_S = 4
LEAST_PRESSURE = LEAST_SPEED**2
# A smaller lift says too little of the speed.
LEAST_TELLING_LIFT = 0.2
# How fast each corrects the speed.
VANE_BANDWIDTH_RAD_S, ELEVATOR_BANDWIDTH_RAD_S = 6, 1
# In one tick it goes no more than this share of the way to the pitot.
MOST_PULL = 1 / 3
GUST_BANDWIDTH_RAD_S = 1
ROUGHENING_PER_S, CALMING_PER_S = 0.5, 0.15


class PitotSettings(NamedTuple):
    """`bandwidth_rad_s` is how fast it corrects the speed."""

    zero_counts: int
    pressure_per_count: float
    bandwidth_rad_s: float


class Pitot(State):
    pitot_fault: Annotated[int, Between(SOUND, WRONG)]
    pitot_age_us: Age = NEVER_US
    pitot_doubt_us: Annotated[int, Between(0, PROBATION_US)]
    last_pitot_counts: Annotated[int, Between(-32768, 32767)]
    unchanged_pitot_us: Age
    lifts: Annotated[
        Vector,
        Real(-MOST_LIFT, MOST_LIFT, step=2e-5),
        Columns(("pitot_lift", "vane_lift", "elevator_lift")),
    ] = Vector(1, 1, 1)


class Flow(NamedTuple):
    """It `is_flying` once it is aloft or its motor runs. Until then, `speed_over_g_s` is zero.

    `pitot_pressure` is as it reads, right or wrong. `attack_rad` is the body's angle of attack,
    `surge_g` its own acceleration forward, and `gained_m_s` this tick's change of airspeed.
    """

    is_flying: bool
    has_pitot: bool
    pitot_is_sound: bool
    pitot_pressure: float
    pressure: float
    indicated_speed: float
    g_over_speed_per_s: float
    speed_over_g_s: float
    attack_rad: float
    surge_g: float
    gained_m_s: float


def _compare(pitot: Pitot, lift: float, lifts: Lifts, share: float, clock: Clock) -> bool:
    """Whether the pitot's lift agrees with either other. They are smoothed, as gusts part them."""
    lag = clock.lag(COMPARING_BANDWIDTH_RAD_S)
    change = coarse(Vector(lift, lifts.vane, lifts.elevator) - pitot.lifts, STEP)
    pitot.lifts = (pitot.lifts + change * lag).clamped(MOST_LIFT)
    own, *others = coarse(pitot.lifts, 4 * STEP)
    return any(
        abs(own - other) < AGREEMENT_LIFT + coarse(share * min(abs(own), abs(other)), 4 * STEP)
        for other in others
    )


def _judge_pitot(
    pitot: Pitot,
    agrees: bool,
    lift_tells: bool,
    sample: PitotSample,
    timer: Timer,
    flight: Flight,
    clock: Clock,
) -> bool:
    """Whether to use this reading. It is not blamed on the ground, or unless `lift_tells`."""
    pitot.pitot_age_us = 0 if timer.fresh & FRESH_PITOT else clock.aged(pitot.pitot_age_us)
    has_changed = sample.pitot_counts != pitot.last_pitot_counts
    pitot.unchanged_pitot_us = 0 if has_changed else clock.aged(pitot.unchanged_pitot_us)
    pitot.last_pitot_counts = sample.pitot_counts
    agrees = agrees and pitot.unchanged_pitot_us < FROZEN_US
    blame_us = DISAGREEMENT_WEIGHT * clock.step_us if lift_tells else 0
    change_us = -clock.step_us if agrees else blame_us
    doubt_us = min(max(pitot.pitot_doubt_us + change_us, 0), PROBATION_US)
    pitot.pitot_doubt_us = doubt_us if flight.aloft else 0
    if pitot.pitot_age_us > PITOT_TIMEOUT_US:
        pitot.pitot_fault = ABSENT
    elif pitot.pitot_doubt_us == PROBATION_US:
        pitot.pitot_fault = WRONG
    elif pitot.pitot_doubt_us == 0:
        pitot.pitot_fault = SOUND
    return agrees and pitot.pitot_fault == SOUND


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
    pitot: Pitot,
    sample: PitotSample,
    timer: Timer,
    lifts: Lifts,
    elevator: Elevator,
    imu: Imu,
    attitude: Attitude,
    air: Atmosphere,
    flight: Flight,
    launch: Launch,
    motor: Motor,
    clock: Clock,
    outputs: Outputs,
    polar: Polar,
    settings: PitotSettings,
) -> Flow:
    """Sets the true airspeed, in m/s. Without a sound pitot, it is that which carries the load."""
    counts = sample.pitot_counts - settings.zero_counts
    measured = coarse(clamp(counts * settings.pressure_per_count, 0, MOST_SPEED**2), STEP)
    pitot_lift = lifts.load_g / max(measured, LEAST_PRESSURE)
    pitot_lift = coarse(clamp(pitot_lift, -MOST_LIFT, MOST_LIFT), STEP)
    share = AGREEMENT_SHARE + coarse(elevator.doubt, 4 * STEP)
    agrees = False
    if measured >= LEAST_PRESSURE:
        agrees = _compare(pitot, pitot_lift, lifts, share, clock)
    is_stalled = lifts.elevator > polar.stall_lift
    lift_tells = lifts.load_g >= LEAST_LOAD_G and not is_stalled and not launch.is_thrown
    has_pitot = _judge_pitot(pitot, agrees, lift_tells, sample, timer, flight, clock)
    if pitot.pitot_fault:
        outputs.status |= NO_AIRSPEED

    speed = coarse(state.indicated_speed, STEP)
    pressure = coarse(speed**2, STEP)
    if has_pitot:
        pull = clamp(measured - pressure, -4, 4) * settings.bandwidth_rad_s
    else:
        carried_g = coarse(pressure * max(lifts.cautious(lifts.vane), LEAST_TELLING_LIFT), STEP)
        missing_g = clamp(lifts.load_g - carried_g, -1, 1)
        pull = missing_g * (VANE_BANDWIDTH_RAD_S if lifts.has_vane else ELEVATOR_BANDWIDTH_RAD_S)
    pull_per_s = coarse(coarse(pull, 4 * STEP) * lifts.per_speed / 2, STEP)

    per_g_s = coarse(polar.reference_s * air.true_speed_ratio, STEP)
    forward_g, _, below_g = coarse(imu.specific_force_g + attitude.down, STEP).clamped(4)
    attack_rad = coarse(polar.no_lift_rad + clamp(lifts.vane, -1, 2) * polar.rad_per_lift, STEP)
    along_g = coarse(forward_g + below_g * attack_rad, STEP)
    step_s = min(clock.step_s, MOST_PULL / settings.bandwidth_rad_s)
    gained = coarse(along_g / per_g_s + pull_per_s, STEP) * step_s
    following = state.indicated_speed + gained
    if launch.is_thrown:
        following = launch.thrown_m_s / polar.reference_m_s
    state.indicated_speed = clamp(following, LEAST_SPEED, MOST_SPEED)
    if flight.aloft and not launch.is_climbing_out:
        _feel_gusts(state, pull_per_s, clock)

    true_speed = coarse(speed * air.true_speed_ratio, STEP)
    is_flying = flight.aloft or motor.throttle > 0
    state.airspeed_m_s = true_speed * polar.reference_m_s if flight.aloft or has_pitot else 0
    correction_g = coarse(clamp(pull_per_s * per_g_s, -4, 4), STEP)
    return Flow(
        is_flying=is_flying,
        has_pitot=has_pitot,
        pitot_is_sound=pitot.pitot_fault == SOUND,
        pitot_pressure=measured if pitot.pitot_fault == SOUND else 0,
        pressure=pressure,
        indicated_speed=speed,
        g_over_speed_per_s=coarse(lifts.per_speed / per_g_s, STEP),
        speed_over_g_s=min(coarse(true_speed * polar.reference_s, STEP), 12) if is_flying else 0,
        attack_rad=attack_rad,
        surge_g=forward_g + correction_g if flight.aloft else 0,
        gained_m_s=coarse(gained, 1e-6) * coarse(polar.reference_m_s * air.true_speed_ratio, 0.002),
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
