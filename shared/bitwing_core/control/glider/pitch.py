"""A wing's laws for pitch: from a speed to a pitch, and from a load to the elevator."""

from typing import NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.integrals import LEAST_WEIGHT, MOST_WEIGHT, Integrals, integrated
from bitwing_core.control.glider.inverses import Inverses
from bitwing_core.control.glider.lift import Elevator, Lifts
from bitwing_core.control.glider.records import STEP, Motor, Polar, Setpoint, Surfaces, Trim
from bitwing_core.control.glider.stall import Lift
from bitwing_core.control.inverse import nearer
from bitwing_core.control.outputs import STALL_PROTECTED, Outputs
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.table import lookup

# Lift beyond the limit counts so many times as much as a load that is missing.
SPARE_WEIGHT = 4
SPEED_INTEGRAL_PER_S = 0.15
# The weight is learnt at this share of the pitch's bandwidth.
WEIGHT_SHARE = 0.2
# Beyond this speed it needs so little lift that an error of trim outweighs one of weight.
FAST_SPEED, FAST_INTEGRAL_PER_S = 1.7, 2


class PitchGains(NamedTuple):
    """At the reference speed. A pitch is a sine."""

    pitch_per_s: float
    pitch_per_speed: float
    lift_gain: float
    pitch_rate_gain: float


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
        state.speed_integral = integrated(state.speed_integral, lead * SPEED_INTEGRAL_PER_S, clock)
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
    load_per_pressure = coarse(limit * inverses.per_weight_ratio, STEP)
    most_load_g = coarse(load_per_pressure * min(flow.pressure, 8), STEP)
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
    state.lift_integral = integrated(state.lift_integral, per_s, clock)
    if spare > 0 and not is_protected and not is_fast:
        per_s = coarse(short_g * (WEIGHT_SHARE * gains.pitch_per_s), STEP)
        learnt = state.weight_ratio + per_s * clock.step_s
        state.weight_ratio = clamp(learnt, LEAST_WEIGHT, MOST_WEIGHT)

    wanted_rad_s = clamp(coarse((load_g - down) * flow.g_over_speed_per_s, STEP), -3, 3)
    turning = coarse(wanted_rad_s * lifts.per_speed, STEP)
    thrust = coarse(coarse(motor.thrust_g, STEP) * lifts.per_pressure, STEP)
    steady = trim.others(turning, surfaces.flap, thrust) + coarse(wanted, STEP) * trim.per_lift
    error_rad_s = wanted_rad_s - lifts.rates_rad_s.y
    feedback = coarse(missing * gains.lift_gain + error_rad_s * gains.pitch_rate_gain, STEP)
    return coarse(steady + feedback * lifts.per_pressure, STEP)
