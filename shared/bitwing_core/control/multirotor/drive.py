"""From thrusts to pulses, in this air and on this battery.

A thrust is a part of the reference thrust, and a voltage a part of the full battery's.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.atmosphere import Atmosphere
from bitwing_core.control.battery import Battery
from bitwing_core.control.multirotor.allocation import Available, Thrusts
from bitwing_core.control.multirotor.setpoint import MAX_THRUST, THRUST_STEP
from bitwing_core.control.outputs import DISARMED, Outputs
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse, sqrt
from bitwing_core.fixed.state import State

_INVERSE_RANGE = 0.75, 2


class DriveSettings(NamedTuple):
    """Speeds are parts of that which gives the reference thrust at sea level, for `power_w`."""

    min_pulse_us: int
    max_pulse_us: int
    idle_volts: float
    volts_per_speed: float
    volts_per_thrust: float
    top_speed: float
    power_w: float

    def volts(self, thrust: float, root_of_thrust: float, air: Atmosphere) -> float:
        """Thinner air needs more speed for a thrust, and so more voltage."""
        volts_per_root = coarse(self.volts_per_speed * air.true_speed_ratio, THRUST_STEP)
        volts = root_of_thrust * volts_per_root + thrust * self.volts_per_thrust + self.idle_volts
        return coarse(volts, THRUST_STEP)


class Drive(State):
    """The most thrust that the battery allows, and the rotors' ideal power, in watts."""

    root_of_most_thrust: Annotated[
        float,
        Real(1 / 3, MAX_THRUST**0.5, step=THRUST_STEP, within=0.005),
        Columns(("root_of_thrust_reach",)),
    ] = 0.7
    hover_power_w: Annotated[float, Real(0, 500_000, step=1e-3)]
    inverse_battery_ratio: Annotated[float, Real(*_INVERSE_RANGE, step=THRUST_STEP)] = 1

    @property
    def most(self) -> float:
        """The thrust that a rotor can give now."""
        return coarse(self.root_of_most_thrust**2, THRUST_STEP)


def find_most_thrust(
    drive: Drive, battery: Battery, air: Atmosphere, settings: DriveSettings
) -> Available:
    """Takes a step towards the thrust that needs the whole battery, or the rotor's top speed."""
    root = drive.root_of_most_thrust
    spare_volts = battery.battery_ratio - settings.volts(drive.most, root, air)
    spare_speed = settings.top_speed - root * air.true_speed_ratio
    drive.root_of_most_thrust += min(spare_volts, spare_speed) / 4
    return Available(drive.most)


def drive_rotors(
    drive: Drive,
    thrusts: Thrusts,
    battery: Battery,
    air: Atmosphere,
    outputs: Outputs,
    settings: DriveSettings,
) -> None:
    """Sets the pulses, in microseconds, and the ideal power of these thrusts, in watts."""
    # A step of Newton's method keeps up with the battery, at a tenth of a division's cost.
    inverse = drive.inverse_battery_ratio
    shortfall = coarse(1 - coarse(battery.battery_ratio, THRUST_STEP) * inverse, THRUST_STEP)
    drive.inverse_battery_ratio = clamp(inverse + inverse * shortfall, *_INVERSE_RANGE)
    if outputs.mode == DISARMED:
        outputs.set_pulses([settings.min_pulse_us for _ in thrusts.rotors])
        drive.hover_power_w = 0
        return
    span_us = settings.max_pulse_us - settings.min_pulse_us
    us_per_volt = coarse(span_us * drive.inverse_battery_ratio, 0.125)
    roots = [coarse(sqrt(thrust), 3 * THRUST_STEP) for thrust in thrusts.rotors]
    rotors = list(zip(thrusts.rotors, roots, strict=True))
    widths_us = [settings.volts(thrust, root, air) * us_per_volt for thrust, root in rotors]
    widths_us = [clamp(coarse(each, 0.5), 0, span_us) for each in widths_us]
    outputs.set_pulses([settings.min_pulse_us + each for each in widths_us])
    power = coarse(sum(thrust * root for thrust, root in rotors), 4 * THRUST_STEP)
    drive.hover_power_w = coarse(power * air.true_speed_ratio, 8 * THRUST_STEP) * settings.power_w
