"""A wing's motor. The elevator holds the speed, and the throttle the total energy."""

from typing import Annotated, NamedTuple

from bitwing_core.control.battery import Battery, BatterySettings
from bitwing_core.control.clock import Clock
from bitwing_core.control.gauge import Gauge, GaugeSettings, Reserve, gauge_reserve
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.guidance import Hold
from bitwing_core.control.glider.laws import Speed
from bitwing_core.control.glider.lift import Lifts
from bitwing_core.control.glider.records import MOST_THRUST_G, STEP, Motor, Polar
from bitwing_core.control.glider.supervision import Choice
from bitwing_core.control.height import Height
from bitwing_core.control.inputs import BatterySample
from bitwing_core.control.outputs import Outputs
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State

# For each unit of error in the slope of its energy: the thrust, in g, and its rate, in g/s.
ENERGY_GAIN, ENERGY_INTEGRAL_PER_S = 0.7, 0.25
# An error in speed is to be gone in about the inverse of this.
SPEED_GAIN_PER_S = 0.2
# Holding height, the throttle is at most so many times its stick.
STICK_AUTHORITY = 2
THRUST_BANDWIDTH_RAD_S = 4


class MotorSettings(NamedTuple):
    """Straight lines about level flight at the reference speed. With no motor, all are zero."""

    level_throttle: float
    level_thrust_g: float
    throttle_per_g: float
    throttle_per_speed: float


class Energy(State):
    """The integral of the loop on total energy, as a share of full throttle."""

    throttle_integral: Annotated[float, Real(-0.5, 0.5, step=1e-7)]


def gauge_battery(
    gauge: Gauge,
    battery: Battery,
    sample: BatterySample,
    motor: Motor,
    outputs: Outputs,
    clock: Clock,
    sensor: BatterySettings,
    settings: GaugeSettings,
) -> Reserve:
    """A load of one is full throttle, and a propeller's power goes as the cube of its speed."""
    throttle = coarse(motor.throttle, 4 * STEP)
    load = coarse(coarse(throttle**2, 4 * STEP) * throttle, 4 * STEP)
    return gauge_reserve(gauge, battery, sample, load, outputs, clock, sensor, settings)


def control_motor(
    motor: Motor,
    energy: Energy,
    hold: Hold,
    speed: Speed,
    height: Height,
    lifts: Lifts,
    flow: Flow,
    choice: Choice,
    clock: Clock,
    polar: Polar,
    settings: MotorSettings,
) -> None:
    """Sets the throttle, from 0 to 1. It is never open while its stick is closed."""
    if not settings.throttle_per_g:
        return
    stick = choice.throttle
    faster = clamp(flow.indicated_speed - 1, -1, 1)
    level = coarse(settings.level_throttle + faster * settings.throttle_per_speed, STEP)
    throttle = stick
    if hold.holds_height:
        per_m_s = coarse(lifts.per_speed / polar.reference_m_s, STEP / 8)
        behind_m_s = coarse(clamp(hold.wanted_climb_m_s - height.climb_m_s, -8, 8), 4 * STEP)
        surplus = clamp(speed.excess, -0.5, 0.5) * (SPEED_GAIN_PER_S * polar.reference_s)
        error = coarse(behind_m_s * per_m_s - surplus, STEP)
        extra_g = coarse(hold.wanted_climb_m_s * per_m_s + error * ENERGY_GAIN, STEP)
        wanted = coarse(level + extra_g * settings.throttle_per_g + energy.throttle_integral, STEP)
        most = min(stick * STICK_AUTHORITY, 1)
        throttle = min(max(wanted, 0), most)
        if (wanted < most or error < 0) and (wanted > 0 or error > 0):
            per_s = coarse(error * (ENERGY_INTEGRAL_PER_S * settings.throttle_per_g), STEP / 4)
            integral = energy.throttle_integral + per_s * clock.step_s
            energy.throttle_integral = clamp(integral, -0.5, 0.5)
    motor.throttle = throttle

    spare = coarse(throttle - level - energy.throttle_integral, STEP)
    thrust_g = clamp(settings.level_thrust_g + spare / settings.throttle_per_g, 0, MOST_THRUST_G)
    change_g = coarse((thrust_g if throttle else 0) - motor.thrust_g, STEP / 4)
    motor.thrust_g = clamp(
        motor.thrust_g + change_g * clock.lag(THRUST_BANDWIDTH_RAD_S), 0, MOST_THRUST_G
    )
