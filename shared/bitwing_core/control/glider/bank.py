"""A wing's law for roll and yaw."""

from typing import NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.integrals import Integrals, integrated
from bitwing_core.control.glider.lift import Lifts
from bitwing_core.control.glider.records import STEP
from bitwing_core.control.glider.stall import Lift
from bitwing_core.fixed.functions import clamp, coarse

MOST_ROLL_RAD_S = 1.2
# However near the stall, it keeps this much aileron.
LEAST_AILERON = 0.4


class RollGains(NamedTuple):
    """At the reference speed, for a rate in rad/s. With no ailerons, the rudder takes both.

    Beyond `full_aileron_lift`, a lowered aileron would stall its half of the wing. Each unit of
    lift then takes `aileron_per_lift` off its travel.
    """

    bank_per_s: float
    aileron_per_roll: float
    aileron_per_turn: float
    rudder_per_turn: float
    roll_rate_gain: float
    roll_integral_gain: float
    yaw_rate_gain: float
    full_aileron_lift: float = 0
    aileron_per_lift: float = 0


def hold_bank(
    state: Integrals,
    sine: float,
    attitude: Attitude,
    lifts: Lifts,
    lift: Lift,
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
    eased = coarse((lift.measured - gains.full_aileron_lift) * gains.aileron_per_lift, STEP)
    most = 1 - clamp(eased, 0, 1 - LEAST_AILERON)
    if abs(aileron) < most:
        per_s = error_rad_s * gains.roll_integral_gain
        state.roll_integral = integrated(state.roll_integral, per_s, clock)
    slip = coarse((turn_rad_s - lifts.rates_rad_s.z) * gains.yaw_rate_gain, STEP)
    rudder = coarse(turn_rad_s * gains.rudder_per_turn, STEP) * lifts.per_speed
    return min(max(aileron, -most), most), coarse(rudder + slip * lifts.per_pressure, STEP)
