"""A wing's control laws. Controls bite harder at speed, so gains fall with dynamic pressure."""

from typing import NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.bank import RollGains, hold_bank
from bitwing_core.control.glider.integrals import CARRYING_SPEEDS, Integrals
from bitwing_core.control.glider.inverses import Inverses
from bitwing_core.control.glider.lift import Airspeed, Elevator, Lifts
from bitwing_core.control.glider.pitch import PitchGains, hold_airspeed, hold_load
from bitwing_core.control.glider.pitot import Reading
from bitwing_core.control.glider.records import STEP, Launch, Motor, Polar, Setpoint, Surfaces, Trim
from bitwing_core.control.glider.stall import Lift
from bitwing_core.control.outputs import Outputs
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.vector import Vector

MOST_LOAD_G, MOST_LAUNCH_LOAD_G = 3, 6
# The least speed is this much above that at which the protected lift carries the load, and
# then so many times the mean gust.
SPEED_MARGIN, GUST_MARGIN = 1.03, 2
# So many times the mean gust also comes off the protected lift, as a share.
GUST_LIFT = 2
# With no vane, a sound pitot leaves this share of the doubt: it knows the lift only by the mass.
PITOT_DOUBT = 0.8
# The load of a level turn is near one and this times the square of the bank's sine.
_LOAD_PER_SQUARE = 0.62


class Speed(NamedTuple):
    """How much faster it flies than it should."""

    excess: float


def _lift_limit(
    airspeed: Airspeed, elevator: Elevator, pitot: Reading, lifts: Lifts, polar: Polar
) -> float:
    """The protected lift, less an allowance for gusts or, with no vane, for the doubt."""
    doubt = elevator.doubt * PITOT_DOUBT if pitot.is_sound else elevator.doubt
    held_back = max(GUST_LIFT * airspeed.roughness, 0 if lifts.has_vane else doubt)
    return coarse(polar.protected_lift * (1 - held_back), STEP)


def _least_speed(state: Integrals, limit: float, square: float, airspeed: Airspeed) -> float:
    """For a bank whose sine has this square."""
    needed = coarse(coarse(state.weight_ratio, STEP) * (1 + _LOAD_PER_SQUARE * square), STEP)
    carried = coarse(coarse(state.carrying_speed**2, STEP) * limit, STEP)
    state.carrying_speed = clamp(state.carrying_speed + (needed - carried) / 4, *CARRYING_SPEEDS)
    gusts = GUST_MARGIN * airspeed.roughness
    return coarse(SPEED_MARGIN * state.carrying_speed + gusts, STEP)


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
        roll, rudder = hold_bank(state, bank, attitude, lifts, lift, flow, clock, roll_gains)
        yaw += rudder

        forward, right, down = coarse(attitude.down, STEP)
        # The load that keeps the nose at its pitch, to 50 degrees of bank.
        banked = min(coarse(right**2, STEP), 0.6)
        level_g = coarse(down + banked * attitude.load_factor, STEP)
        limit = _lift_limit(airspeed, elevator, pitot, lifts, polar)
        least_speed = _least_speed(state, limit, max(banked, coarse(bank**2, STEP)), airspeed)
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
