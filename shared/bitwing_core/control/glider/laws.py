"""A wing's control laws. Controls bite harder at speed, so gains fall with dynamic pressure."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.inverses import Inverses, nearer
from bitwing_core.control.glider.lift import Airspeed, Elevator, Lifts
from bitwing_core.control.glider.pitot import Reading
from bitwing_core.control.glider.records import (
    STEP,
    Launch,
    Motor,
    Polar,
    Setpoint,
    Surfaces,
    Trim,
)
from bitwing_core.control.glider.stall import Lift
from bitwing_core.control.outputs import STALL_PROTECTED, Outputs
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import lookup
from bitwing_core.fixed.vector import Vector

MOST_ROLL_RAD_S = 1.2
MOST_LOAD_G, MOST_LAUNCH_LOAD_G = 3, 6
# The least speed is this much above that at which the protected lift carries the load, and
# then so many times the mean gust.
SPEED_MARGIN, GUST_MARGIN = 1.03, 2
# So many times the mean gust also comes off the protected lift, as a share.
GUST_LIFT = 2
# Lift beyond the limit counts so many times as much as a load that is missing.
SPARE_WEIGHT = 4
# With no vane, a sound pitot leaves this share of the doubt: it knows the lift only by the mass.
PITOT_DOUBT = 0.8
SPEED_INTEGRAL_PER_S = 0.15
# The weight is learnt at this share of the pitch's bandwidth.
WEIGHT_SHARE = 0.2
# Beyond this speed it needs so little lift that an error of trim outweighs one of weight.
FAST_SPEED, FAST_INTEGRAL_PER_S = 1.7, 2
LEAST_WEIGHT, MOST_WEIGHT = 0.6, 1.6
_MOST_INTEGRAL = 0.4
_CARRYING_SPEEDS = 0.5, 2
Integral = Annotated[float, Real(-_MOST_INTEGRAL, _MOST_INTEGRAL, step=1e-7)]


class RollGains(NamedTuple):
    """At the reference speed, for a rate in rad/s. With no ailerons, the rudder takes both."""

    bank_per_s: float
    aileron_per_roll: float
    aileron_per_turn: float
    rudder_per_turn: float
    roll_rate_gain: float
    roll_integral_gain: float
    yaw_rate_gain: float


class PitchGains(NamedTuple):
    """At the reference speed. A pitch is a sine."""

    pitch_per_s: float
    pitch_per_speed: float
    lift_gain: float
    pitch_rate_gain: float


class Integrals(State):
    """`weight_ratio` is learnt: the lift that a load takes, over what the file says.

    `carrying_speed` steps towards that at which the limit of lift carries the load.
    """

    roll_integral: Integral
    # The rudder needs no integral, so in logs this one has the third axis's name.
    speed_integral: Annotated[Integral, Columns(("yaw_integral",))]
    lift_integral: Integral
    weight_ratio: Annotated[float, Real(LEAST_WEIGHT, MOST_WEIGHT, step=1e-7)] = 1
    carrying_speed: Annotated[float, Real(*_CARRYING_SPEEDS, step=STEP)] = 1


class Speed(NamedTuple):
    """How much faster it flies than it should."""

    excess: float


def _integrated(integral: float, per_s: float, clock: Clock) -> float:
    step = coarse(per_s, STEP) * clock.step_s
    return clamp(integral + step, -_MOST_INTEGRAL, _MOST_INTEGRAL)


def hold_bank(
    state: Integrals,
    sine: float,
    attitude: Attitude,
    lifts: Lifts,
    flow: Flow,
    clock: Clock,
    gains: RollGains,
) -> tuple[float, float]:
    """The aileron that leads to the bank with this sine, and the rudder for a turn with no slip."""
    square = coarse(sine**2, STEP)
    cosine = coarse(1 - square * (1 / 2 + 3 / 16 * square), STEP)
    _, right, down = coarse(attitude.down, STEP)
    wanted_rad_s = coarse(gains.bank_per_s * (sine * down - cosine * right), STEP)
    wanted_rad_s = clamp(wanted_rad_s, -MOST_ROLL_RAD_S, MOST_ROLL_RAD_S)
    turn_rad_s = clamp(coarse(right * flow.g_over_speed_per_s, STEP), -2, 2)
    error_rad_s = wanted_rad_s - lifts.rates_rad_s.x
    steady = wanted_rad_s * gains.aileron_per_roll + turn_rad_s * gains.aileron_per_turn
    damping = coarse(error_rad_s * gains.roll_rate_gain, STEP) * lifts.per_pressure
    aileron = coarse(coarse(steady, STEP) * lifts.per_speed + damping + state.roll_integral, STEP)
    if abs(aileron) < 1:
        per_s = error_rad_s * gains.roll_integral_gain
        state.roll_integral = _integrated(state.roll_integral, per_s, clock)
    slip = coarse((turn_rad_s - lifts.rates_rad_s.z) * gains.yaw_rate_gain, STEP)
    rudder = coarse(turn_rad_s * gains.rudder_per_turn, STEP) * lifts.per_speed
    return aileron, coarse(rudder + slip * lifts.per_pressure, STEP)


def hold_airspeed(
    state: Integrals,
    setpoint: Setpoint,
    wanted: float,
    flow: Flow,
    motor: Motor,
    clock: Clock,
    polar: Polar,
    gains: PitchGains,
) -> float:
    """The sine of the pitch that leads to this speed, within the setpoint's limits."""
    excess = flow.indicated_speed - wanted
    lead = coarse(clamp(excess, -0.5, 2) * gains.pitch_per_speed, STEP)
    steady = lookup(polar.pitches.table, wanted) + motor.thrust_g
    sine = coarse(steady + lead + state.speed_integral, STEP)
    least, most = setpoint.least_pitch_sine, setpoint.most_pitch_sine
    if least < sine < most and abs(excess) < 0.25:
        state.speed_integral = _integrated(state.speed_integral, lead * SPEED_INTEGRAL_PER_S, clock)
    return min(max(sine, least), most)


def hold_load(
    state: Integrals,
    inverses: Inverses,
    load_g: float,
    limit: float,
    down: float,
    lifts: Lifts,
    lift: Lift,
    elevator: Elevator,
    flow: Flow,
    surfaces: Surfaces,
    motor: Motor,
    clock: Clock,
    outputs: Outputs,
    trim: Trim,
    gains: PitchGains,
) -> float:
    """The elevator for this load, in g, but never for more lift than the limit."""
    weight = coarse(state.weight_ratio, STEP)
    inverses.per_weight_ratio = nearer(inverses.per_weight_ratio, weight)
    inverses.per_reach = nearer(inverses.per_reach, elevator.reach)
    most_load_g = coarse(
        coarse(limit * inverses.per_weight_ratio, STEP) * min(flow.pressure, 8), STEP
    )
    is_protected = load_g > most_load_g
    if is_protected:
        outputs.status |= STALL_PROTECTED
    load_g = min(load_g, most_load_g)
    wanted = coarse(coarse(load_g * lifts.per_pressure, STEP) * weight, STEP)
    wanted = min(wanted + coarse(state.lift_integral, STEP), limit) * inverses.per_reach

    short_g = clamp(load_g - lifts.load_g, -2, 2)
    spare = limit - lifts.cautious(lift.measured)
    short = coarse(short_g * lifts.per_pressure, STEP)
    missing = clamp(min(short, SPARE_WEIGHT * spare), -1, 1)
    # A stalled wing also lacks lift, and there more elevator is the wrong answer.
    if is_protected:
        missing = min(missing, 0)
    is_fast = flow.indicated_speed > FAST_SPEED
    per_s = short * FAST_INTEGRAL_PER_S if is_fast else -state.lift_integral
    state.lift_integral = _integrated(state.lift_integral, per_s, clock)
    if spare > 0 and not is_protected and not is_fast:
        learnt = (
            state.weight_ratio
            + coarse(short_g * (WEIGHT_SHARE * gains.pitch_per_s), STEP) * clock.step_s
        )
        state.weight_ratio = clamp(learnt, LEAST_WEIGHT, MOST_WEIGHT)

    wanted_rad_s = clamp(coarse((load_g - down) * flow.g_over_speed_per_s, STEP), -3, 3)
    turning = coarse(wanted_rad_s * lifts.per_speed, STEP)
    thrust = coarse(coarse(motor.thrust_g, STEP) * lifts.per_pressure, STEP)
    steady = trim.others(turning, surfaces.flap, thrust) + coarse(wanted, STEP) * trim.per_lift
    error_rad_s = wanted_rad_s - lifts.rates_rad_s.y
    feedback = coarse(missing * gains.lift_gain + error_rad_s * gains.pitch_rate_gain, STEP)
    return coarse(steady + feedback * lifts.per_pressure, STEP)


def control_surfaces(
    surfaces: Surfaces,
    state: Integrals,
    inverses: Inverses,
    setpoint: Setpoint,
    attitude: Attitude,
    airspeed: Airspeed,
    pitot: Reading,
    lifts: Lifts,
    lift: Lift,
    elevator: Elevator,
    flow: Flow,
    launch: Launch,
    motor: Motor,
    clock: Clock,
    outputs: Outputs,
    polar: Polar,
    trim: Trim,
    roll_gains: RollGains,
    gains: PitchGains,
) -> Speed:
    """Sets the demands. It never asks for a speed too low to turn at this bank."""
    roll, yaw = setpoint.direct_aileron, setpoint.direct_rudder
    pitch = trim.others(0, surfaces.flap, 0) + trim.per_lift + setpoint.direct_elevator
    excess = 0.0
    if not setpoint.by_hand:
        bank = setpoint.wanted_bank_sine
        roll, rudder = hold_bank(state, bank, attitude, lifts, flow, clock, roll_gains)
        yaw += rudder

        forward, right, down = coarse(attitude.down, STEP)
        # The load that keeps the nose at its pitch, to 50 degrees of bank.
        banked = min(coarse(right**2, STEP), 0.6)
        level_g = coarse(down + banked * attitude.load_factor, STEP)
        doubt = elevator.doubt * PITOT_DOUBT if pitot.is_sound else elevator.doubt
        held_back = max(GUST_LIFT * airspeed.roughness, 0 if lifts.has_vane else doubt)
        limit = coarse(polar.protected_lift * (1 - held_back), STEP)
        turning_g = 1 + 0.62 * max(banked, coarse(bank**2, STEP))
        needed = coarse(coarse(state.weight_ratio, STEP) * turning_g, STEP)
        carried = coarse(coarse(state.carrying_speed**2, STEP) * limit, STEP)
        state.carrying_speed = clamp(
            state.carrying_speed + (needed - carried) / 4, *_CARRYING_SPEEDS
        )
        gusts = GUST_MARGIN * airspeed.roughness
        least_speed = coarse(SPEED_MARGIN * state.carrying_speed + gusts, STEP)
        speed = max(setpoint.wanted_speed_ratio, least_speed)
        excess = flow.indicated_speed - speed

        sine = hold_airspeed(state, setpoint, speed, flow, motor, clock, polar, gains)
        over_g_s = min(coarse(flow.indicated_speed * polar.reference_s, STEP), 12)
        load_g = level_g + coarse(gains.pitch_per_s * (sine + forward) * over_g_s, STEP)
        most_g = MOST_LAUNCH_LOAD_G if launch.is_climbing_out else MOST_LOAD_G
        load_g = min(max(load_g, 0), most_g)
        pitch = hold_load(
            state, inverses, load_g, limit, down, lifts, lift, elevator, flow, surfaces, motor,
            clock, outputs, trim, gains,
        )  # fmt: skip
    surfaces.demand = Vector(roll, pitch, yaw).clamped(1)
    # In the hand or on the ground, nothing answers the controls, and the integrals would wind up.
    if not flow.is_flying or launch.is_thrown or setpoint.by_hand:
        state.roll_integral = state.speed_integral = state.lift_integral = 0
        state.weight_ratio = 1
    return Speed(excess)
