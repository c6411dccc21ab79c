"""A glider's control laws. Controls bite harder at speed, so gains fall with dynamic pressure."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import STEP, Flow, Wing, WingSettings
from bitwing_core.control.glider.guidance import Setpoint
from bitwing_core.control.imu import by_axis
from bitwing_core.control.outputs import DISARMED, NO_AIRSPEED, STALL_PROTECTED, Outputs
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector

BANK_GAIN_PER_S = 2
PITCH_GAIN_PER_S = 1.5
Integral = Annotated[float, Real(-0.25, 0.25, step=1e-7)]


class Gains(NamedTuple):
    """For the best glide. A load or a speed is a ratio to that glide's, and a pitch is a sine."""

    least_speed: float
    trim_pitch: float
    pitch_per_speed: float
    protected_lift: float
    protected_load: float
    trim_elevator: float
    elevator_per_lift: float
    lift_gain: float
    lift_integral_gain: float
    pitch_rate_gain: float
    aileron_per_rate: float
    roll_rate_gain: float
    yaw_rate_gain: float


class Surfaces(State):
    """A demand of one is a full deflection."""

    demand: Annotated[Vector, Real(-1, 1, step=STEP), by_axis("{}_demand")]
    roll_integral: Integral
    pitch_integral: Integral
    # The rudder needs no integral, so in logs this one has the third axis's name.
    speed_integral: Annotated[Integral, Columns(("yaw_integral",))]


def hold_bank(
    state: Surfaces, sine: float, attitude: Attitude, flow: Flow, clock: Clock, gains: Gains
) -> float:
    """The aileron that leads to the bank with this sine."""
    square = coarse(sine**2, STEP)
    cosine = coarse(1 - square * (1 / 2 + 3 / 16 * square), STEP)
    _, right, down = coarse(attitude.down, STEP)
    wanted_rad_s = clamp(coarse(BANK_GAIN_PER_S * (sine * down - cosine * right), STEP), -1, 1)
    error = wanted_rad_s - flow.rates_rad_s.x
    steady = coarse(wanted_rad_s * gains.aileron_per_rate, STEP) * flow.per_speed
    damping = coarse(error * gains.roll_rate_gain, STEP) * flow.per_pressure
    aileron = coarse(steady + damping + state.roll_integral, STEP)
    if abs(aileron) < 1:
        state.roll_integral += (
            clamp(coarse(error * gains.aileron_per_rate, STEP), -1, 1) * clock.step_s
        )
    return aileron


def hold_airspeed(
    state: Surfaces,
    wanted: float,
    level_load: float,
    flow: Flow,
    clock: Clock,
    outputs: Outputs,
    gains: Gains,
) -> float:
    """The sine of the pitch that leads to this speed, or to the least that is safe at this bank."""
    if outputs.status & NO_AIRSPEED:
        return coarse(gains.trim_pitch - (wanted - 1) / 4, STEP)
    least = coarse(gains.least_speed / 2 * (1 + level_load), STEP)
    excess = flow.indicated_speed - max(wanted, least)
    lead = coarse(clamp(excess, -0.25, 0.25) * gains.pitch_per_speed, STEP)
    if abs(excess) < 0.125:
        state.speed_integral += lead / 8 * clock.step_s
    return clamp(coarse(gains.trim_pitch + lead + state.speed_integral, STEP), -0.5, 0.25)


def hold_pitch(
    state: Surfaces,
    sine: float,
    level_load: float,
    attitude: Attitude,
    flow: Flow,
    wing: Wing,
    clock: Clock,
    outputs: Outputs,
    reference_lift: float,
    gains: Gains,
) -> float:
    """The elevator for the lift that turns the nose there, but never for enough to stall."""
    forward, _, down = coarse(attitude.down, STEP)
    turning = coarse(PITCH_GAIN_PER_S * (sine + forward) * flow.speed_over_g_s, STEP)
    load = clamp(level_load + turning, 0, 3)
    most_load = coarse(flow.pressure * gains.protected_load, STEP)
    is_protected = load > most_load
    if is_protected:
        outputs.status |= STALL_PROTECTED
        load = most_load
    lift = coarse(load * flow.per_pressure, STEP) * reference_lift
    lift = min(coarse(lift, STEP), gains.protected_lift)
    missing = clamp(coarse(lift - wing.lift_coefficient, STEP), -1, 1)
    wanted_rad_s = (load - down) * flow.g_over_speed_per_s
    error_rad_s = clamp(coarse(wanted_rad_s, STEP), -1, 1) - flow.rates_rad_s.y
    steady = gains.trim_elevator + (lift - reference_lift) * gains.elevator_per_lift
    feedback = coarse(missing * gains.lift_gain + error_rad_s * gains.pitch_rate_gain, STEP)
    elevator = coarse(steady + feedback * flow.per_pressure + state.pitch_integral, STEP)
    # A stalled wing also lacks lift, and there more elevator is the wrong answer.
    if abs(elevator) < 1 and flow.is_flying and (missing < 0 or not is_protected):
        state.pitch_integral += coarse(missing * gains.lift_integral_gain, STEP) * clock.step_s
    return elevator


def coordinate_turn(attitude: Attitude, flow: Flow, gains: Gains) -> float:
    """The rudder that brings the yaw rate to that of a turn without slip."""
    wanted_rad_s = coarse(attitude.down.y, STEP) * flow.g_over_speed_per_s
    error = clamp(coarse(wanted_rad_s, STEP) - flow.rates_rad_s.z, -1, 1)
    return coarse(error * gains.yaw_rate_gain, STEP) * flow.per_pressure


def control_surfaces(
    state: Surfaces,
    setpoint: Setpoint,
    attitude: Attitude,
    flow: Flow,
    wing: Wing,
    clock: Clock,
    outputs: Outputs,
    settings: WingSettings,
    gains: Gains,
) -> None:
    """Sets the demands."""
    aileron, rudder = setpoint.direct_aileron, setpoint.direct_rudder
    elevator = gains.trim_elevator + setpoint.direct_elevator
    if not setpoint.by_hand:
        aileron = hold_bank(state, setpoint.wanted_bank_sine, attitude, flow, clock, gains)
        load = attitude.load_factor
        pitch = hold_airspeed(state, setpoint.wanted_speed_ratio, load, flow, clock, outputs, gains)
        lift = settings.reference_lift
        elevator = hold_pitch(state, pitch, load, attitude, flow, wing, clock, outputs, lift, gains)
        rudder += coarse(coordinate_turn(attitude, flow, gains), STEP)
    state.demand = Vector(aileron, elevator, rudder)
    # In the hand or on the ground, nothing answers the controls, and the integrals would wind up.
    if not flow.is_flying or outputs.mode == DISARMED:
        state.roll_integral = state.pitch_integral = state.speed_integral = 0
