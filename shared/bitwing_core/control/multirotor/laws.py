"""A multirotor's control laws: proportional on the tilt, and then PID on the rates."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.imu import MAX_RATE_RAD_S, Imu, by_axis
from bitwing_core.control.multirotor.guidance import Setpoint
from bitwing_core.control.outputs import TILT_SATURATED, YAW_SATURATED, Outputs
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross

DAMPING_BANDWIDTH_RAD_S = 100
MAX_RATE_ERROR_RAD_S = 4
MAX_RATE_CHANGE_RAD_S = 1
MAX_INTEGRAL = 0.25
# The steps to which an angle or a rate, and a demand, are worked.
_ANGLE_STEP, _DEMAND_STEP = 3e-4, 1e-4


class Gains(NamedTuple):
    """`rate` and `damping` are demands per rad/s. Yaw has no damping: its torque has no lag."""

    angle_per_s: float
    rate: Vector
    damping: tuple[float, float]
    integral_per_s: float


class WantedRates(NamedTuple):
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
    slow_rate_rad_s: Annotated[
        tuple[float, float],
        Real(-MAX_RATE_RAD_S, MAX_RATE_RAD_S, step=2e-5),
        Columns(("slow_roll_rate_rad_s", "slow_pitch_rate_rad_s")),
    ]


def control_tilt(setpoint: Setpoint, attitude: Attitude, gains: Gains) -> WantedRates:
    """The rates that turn `down` to where it is wanted, with the yaw about the vertical."""
    down = coarse(attitude.down, _ANGLE_STEP)
    error = coarse(cross(setpoint.wanted_down, down), _ANGLE_STEP)
    return WantedRates(gains.angle_per_s * error + setpoint.wanted_yaw_rate_rad_s * down)


def control_rates(
    loop: RateLoop, wanted: WantedRates, imu: Imu, setpoint: Setpoint, clock: Clock, gains: Gains
) -> Proportional:
    """Sets the demands. Damping on the measured acceleration halves the motors' lag."""
    error = coarse(wanted.rates_rad_s - imu.rate_rad_s, _ANGLE_STEP).clamped(MAX_RATE_ERROR_RAD_S)
    proportional = [
        coarse(gain * each, _DEMAND_STEP) for gain, each in zip(gains.rate, error, strict=True)
    ]
    changes = [imu.rate_rad_s[axis] - loop.slow_rate_rad_s[axis] for axis in range(2)]
    lag = clock.lag(DAMPING_BANDWIDTH_RAD_S)
    loop.slow_rate_rad_s = (
        loop.slow_rate_rad_s[0] + changes[0] * lag,
        loop.slow_rate_rad_s[1] + changes[1] * lag,
    )
    damping = [
        gain * clamp(coarse(change, _ANGLE_STEP), -MAX_RATE_CHANGE_RAD_S, MAX_RATE_CHANGE_RAD_S)
        for gain, change in zip(gains.damping, changes, strict=True)
    ]
    if setpoint.idles:
        # On the ground, a demand that cannot be met would wind up and tip the aircraft over.
        loop.demand = loop.integral = Vector(0, 0, 0)
    else:
        loop.demand = coarse(loop.integral - (*damping, 0), _DEMAND_STEP) + proportional
    return Proportional(Vector(*proportional))


def update_integrals(
    loop: RateLoop,
    proportional: Proportional,
    setpoint: Setpoint,
    outputs: Outputs,
    clock: Clock,
    gains: Gains,
) -> None:
    """While the rotors cannot meet a demand, its integral may shrink but not grow."""
    if setpoint.idles:
        return
    per_step = coarse(gains.integral_per_s * clock.step_s, 4e-6)
    flags = TILT_SATURATED, TILT_SATURATED, YAW_SATURATED
    integrals: tuple[float, ...] = ()
    for integral, demand, flag in zip(loop.integral, proportional.demand, flags, strict=True):
        if not outputs.status & flag or (demand < 0) != (integral < 0):
            integral += clamp(demand, -MAX_INTEGRAL, MAX_INTEGRAL) * per_step
        integrals += (integral,)
    loop.integral = Vector(*integrals)
