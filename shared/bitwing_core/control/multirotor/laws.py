"""A multirotor's control laws: proportional on the tilt, and then PID on the filtered rates."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.imu import MAX_RATE_RAD_S, Imu, by_axis
from bitwing_core.control.modes import AIRBORNE, LAND, RATE
from bitwing_core.control.multirotor.contact import Contact
from bitwing_core.control.multirotor.setpoint import IDLE_THRUST, Setpoint, Weight
from bitwing_core.control.outputs import TILT_SATURATED, YAW_SATURATED, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross

MAX_RATE_ERROR_RAD_S = 4
MAX_RATE_CHANGE_RAD_S = 1
MAX_INTEGRAL = 0.25
# The steps to which an angle or a rate, and a demand, are worked.
_ANGLE_STEP, _DEMAND_STEP = 3e-4, 1e-4
_RATES = Real(-MAX_RATE_RAD_S, MAX_RATE_RAD_S, step=1e-4)


class Gains(NamedTuple):
    """`rate` and `damping` are demands per rad/s. Yaw has no angle to hold, and no damping."""

    angle_per_s: tuple[float, float]
    rate: Vector
    damping: tuple[float, float]
    integral_per_s: Vector


class Filters(NamedTuple):
    """First-order lags, each as the part of the way that it goes in a tick.

    A motor's torque reaches the body at once, and several times over, until its rotor has sped up.
    `yaw` spreads the demand over that time.
    """

    gyro: float
    damping: float
    yaw: float


class WantedRates(NamedTuple):
    """About the body's axes, in rad/s."""

    rates_rad_s: Vector


class Proportional(NamedTuple):
    """The part of each demand that its integral follows."""

    demand: Vector


class RateLoop(State):
    """A demand of one asks one reference thrust of the busiest rotor."""

    demand: Annotated[Vector, Real(-1, 1, step=_DEMAND_STEP), by_axis("{}_demand")]
    integral: Annotated[
        Vector, Real(-MAX_INTEGRAL, MAX_INTEGRAL, step=3e-8), by_axis("{}_integral")
    ]
    filtered_rate_rad_s: Annotated[Vector, _RATES, by_axis("filtered_{}_rate_rad_s")]
    slow_rate_rad_s: Annotated[
        tuple[float, float], _RATES, Columns(("slow_roll_rate_rad_s", "slow_pitch_rate_rad_s"))
    ]
    slow_yaw_demand: Annotated[float, Real(-1, 1, step=1e-6)]


def control_tilt(setpoint: Setpoint, attitude: Attitude, gains: Gains) -> WantedRates:
    """The rates that turn `down` to where it is wanted, with the yaw about the vertical."""
    yaw_rad_s = setpoint.wanted_yaw_rate_rad_s
    if setpoint.flight_mode == RATE:
        roll_rad_s, pitch_rad_s = setpoint.wanted_roll_rate_rad_s, setpoint.wanted_pitch_rate_rad_s
        return WantedRates(Vector(roll_rad_s, pitch_rad_s, yaw_rad_s))
    down = coarse(attitude.down, _ANGLE_STEP)
    roll, pitch, yaw = coarse(cross(setpoint.wanted_down, down), _ANGLE_STEP)
    if down.z < 0:
        # Upside down, the cross product shrinks again.
        roll = -1 if roll < 0 else 1
    roll_gain, pitch_gain = gains.angle_per_s
    error = Vector(roll_gain * roll, pitch_gain * pitch, min(gains.angle_per_s) * yaw)
    return WantedRates(error + yaw_rad_s * down)


def control_rates(
    loop: RateLoop,
    wanted: WantedRates,
    imu: Imu,
    setpoint: Setpoint,
    flight: Flight,
    contact: Contact,
    gains: Gains,
    filters: Filters,
    weight: Weight,
) -> Proportional:
    """Sets the demands. Damping on the measured acceleration offsets the motors' lag."""
    loop.filtered_rate_rad_s += (imu.rate_rad_s - loop.filtered_rate_rad_s) * filters.gyro
    rates = loop.filtered_rate_rad_s
    error = coarse(wanted.rates_rad_s - rates, _ANGLE_STEP).clamped(MAX_RATE_ERROR_RAD_S)
    roll, pitch, yaw = (
        coarse(gain * each, _DEMAND_STEP) for gain, each in zip(gains.rate, error, strict=True)
    )
    loop.slow_yaw_demand += (yaw - loop.slow_yaw_demand) * filters.yaw
    changes = [rates[axis] - loop.slow_rate_rad_s[axis] for axis in range(2)]
    loop.slow_rate_rad_s = (
        loop.slow_rate_rad_s[0] + changes[0] * filters.damping,
        loop.slow_rate_rad_s[1] + changes[1] * filters.damping,
    )
    damping = [
        gain * clamp(coarse(change, _ANGLE_STEP), -MAX_RATE_CHANGE_RAD_S, MAX_RATE_CHANGE_RAD_S)
        for gain, change in zip(gains.damping, changes, strict=True)
    ]
    proportional = Vector(roll, pitch, coarse(loop.slow_yaw_demand, _DEMAND_STEP))
    demand = coarse(loop.integral - (*damping, 0), _DEMAND_STEP) + proportional
    is_down = flight.phase != AIRBORNE or contact.is_resting
    if is_down or (setpoint.flight_mode == LAND and contact.rest_us):
        # On the ground no demand may raise the thrust, which could tip it over.
        spare = max(setpoint.collective - IDLE_THRUST, 0) if is_down else weight.hover_thrust
        # At touchdown they must keep it from tripping, but with more they would make it hop.
        demand = demand.clamped(coarse(spare / 4, _DEMAND_STEP))
    loop.demand = demand
    return Proportional(proportional)


def update_integrals(
    loop: RateLoop,
    proportional: Proportional,
    flight: Flight,
    contact: Contact,
    outputs: Outputs,
    clock: Clock,
    gains: Gains,
) -> None:
    """Only aloft. While the rotors cannot meet a demand, its integral may shrink but not grow."""
    if not flight.aloft or contact.is_resting:
        loop.integral = Vector(0, 0, 0)
        return
    flags = TILT_SATURATED, TILT_SATURATED, YAW_SATURATED
    axes = list(zip(loop.integral, proportional.demand, gains.integral_per_s, flags, strict=True))
    integrals: tuple[float, ...] = ()
    for integral, demand, per_s, flag in axes:
        if not outputs.status & flag or (demand < 0) != (integral < 0):
            per_step = coarse(per_s * clock.step_s, 4e-6)
            integral += clamp(demand, -MAX_INTEGRAL, MAX_INTEGRAL) * per_step
        integrals += (integral,)
    loop.integral = Vector(*integrals)
