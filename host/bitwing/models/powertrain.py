"""Motors that share a battery, each behind a speed controller."""

from typing import NamedTuple

from bitwing.models.battery import Battery
from bitwing.models.motor import DrivenRotor
from bitwing.models.protocol import NO_LOAD, Load, Rates, add_loads, clamp
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium, velocity_through
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128


class Powertrain(NamedTuple):
    """Its state is the charge and then each rotor's speed. Each command is a throttle, 0 to 1."""

    battery: Battery
    rotors: tuple[DrivenRotor, ...]
    # The state's rates, and then the losses.
    scratch: FixArray

    def initial_state(self) -> dict[str, Fix128]:
        return {"charge": ONE} | {f"speed_{n + 1}_rad_s": ZERO for n in range(len(self.rotors))}

    def initial_commands(self) -> dict[str, Fix128]:
        return {f"throttle_{n + 1}": ZERO for n in range(len(self.rotors))}

    def longest_step_s(self) -> Fix128:
        return min(rotor.longest_step_s() for rotor in self.rotors)

    def losses_w(self) -> FixArray:
        """The battery's and then each motor's, which `load` keeps up to date."""
        return self.scratch.part(1 + len(self.rotors), 1 + len(self.rotors))

    def supply(self, state: FixArray, throttles: FixArray) -> tuple[Fix128, Fix128]:
        """The battery's voltage and current. The current is linear in the voltage, and sags it."""
        per_volt, at_no_volts = ZERO, ZERO
        for n in range(len(self.rotors)):
            motor = self.rotors[n].motor
            throttle = clamp(throttles[n], ZERO, ONE)
            per_volt += throttle * throttle * motor.conductance_s
            at_no_volts += throttle * motor.current(ZERO, state[n + 1])
        resistance = self.battery.resistance_ohm
        resting = self.battery.resting_voltage(state[0])
        voltage = (resting - resistance * at_no_volts) / (ONE + resistance * per_volt)
        return voltage, at_no_volts + per_volt * voltage

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        voltage, current = self.supply(state, commands)
        rates = self.scratch.part(0, len(state))
        losses = self.losses_w()
        rates[0] = -current * self.battery.per_coulomb
        losses[0] = current * current * self.battery.resistance_ohm
        velocity = velocity_through(body, medium)
        density = medium.fluid.density_kg_m3
        total = NO_LOAD
        for n in range(len(self.rotors)):
            applied = voltage * clamp(commands[n], ZERO, ONE)
            load, rates[n + 1] = self.rotors[n].drive(
                velocity, body.angular_velocity_rad_s, density, state[n + 1], applied
            )
            losses[n + 1] = self.rotors[n].motor.loss_w(applied, state[n + 1])
            total = add_loads(total, load)
        return total, rates


def powertrain(battery: Battery, *rotors: DrivenRotor) -> Powertrain:
    """These rotors, all on this battery."""
    return Powertrain(battery, rotors, FixArray.zeros(2 + 2 * len(rotors)))
