"""Speed controllers and a battery sensor in `hil`, for any vehicle with motors."""

from array import array
from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.models.drive import SpeedController
from bitwing.models.powertrain import Powertrain
from bitwing.models.protocol import clamp
from bitwing.physics.arrays import FixArray
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import POWER
from bitwing.vehicles.rig import DEAD, WORKING, counts
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_BATTERY_NOISE_SHARE = Fix128("0.002")


class PowerRig(NamedTuple):
    """The arrays are windows on the simulation's numbers: the charge and speeds, and commands."""

    controller: SpeedController
    power: Powertrain
    state: FixArray
    throttles: FixArray
    least_us: Fix128
    per_us: Fix128
    counts_per_v: Fix128

    def speeds_rad_s(self) -> FixArray:
        """Of each rotor, as a window on the simulation's state."""
        return self.state.part(1, len(self.throttles))

    def drive(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        """The pulses are the motors' alone. `failed` has a bit for each that no longer works."""
        supply_v = ZERO
        if self.controller.has_fit:
            supply_v = self.power.supply(self.state, self.throttles)[0]
        for n in range(len(self.throttles)):
            throttle = clamp((pulses_us[n] - self.least_us) * self.per_us, ZERO, ONE)
            duty = self.controller.duty(throttle, supply_v, density_kg_m3)
            self.throttles[n] = ZERO if failed >> n & 1 else duty

    def read_battery(self, noise: Fix128, health: int, block: "array[int]") -> None:
        """Sets its counts. `noise` has a deviation of one."""
        if health == WORKING:
            volts = self.power.supply(self.state, self.throttles)[0]
            volts *= ONE + noise * _BATTERY_NOISE_SHARE
            block[at.BATTERY] = counts(volts * self.counts_per_v, 0, 65535)
        elif health == DEAD:
            block[at.BATTERY] = 0


def power_rig(airframe: Airframe, simulation: Simulation, charge: Fix128) -> PowerRig:
    """For an airframe with one kind of rotor. It sets the battery to this charge, from 0 to 1."""
    (section,) = airframe.rotor.values()
    simulation.state[f"{POWER}.charge"] = charge
    power, state, throttles = simulation.places[POWER]
    assert isinstance(power, Powertrain)
    control = airframe.control
    return PowerRig(
        controller=section.speed_controller,
        power=power,
        state=state,
        throttles=throttles,
        least_us=control.min_pulse_us,
        per_us=1 / (control.max_pulse_us - control.min_pulse_us),
        counts_per_v=control.sensors.battery_counts_per_v,
    )
