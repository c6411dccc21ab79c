"""The voltage that a rotor needs in still air, from its motor's constants or a thrust stand."""

from typing import NamedTuple

from bitwing_core.exact.fix128 import TWO_PI, ZERO, Fix128


class ShaftLoad(NamedTuple):
    """What a rotor gives and takes at a steady speed."""

    thrust_n: Fix128
    torque_nm: Fix128
    rev_per_s: Fix128

    @property
    def speed_rad_s(self) -> Fix128:
        return self.rev_per_s * TWO_PI


class Drive(NamedTuple):
    """The voltage (throttle times the battery's) that holds a speed and a thrust in still air."""

    idle_v: Fix128
    volts_per_rev_per_s: Fix128
    volts_per_n: Fix128

    def voltage_v(self, rev_per_s: Fix128, thrust_n: Fix128) -> Fix128:
        """What holds this speed and this thrust."""
        return self.idle_v + self.volts_per_rev_per_s * rev_per_s + self.volts_per_n * thrust_n

    def speed_rev_per_s(self, voltage_v: Fix128, unit_thrust_n: Fix128) -> Fix128:
        """The speed at this voltage, of a rotor that gives `unit_thrust_n` at one rev/s."""
        spare_v = voltage_v - self.idle_v
        if spare_v <= 0:
            return ZERO
        linear = self.volts_per_rev_per_s
        quadratic = self.volts_per_n * unit_thrust_n
        return 2 * spare_v / (linear + (linear * linear + 4 * quadratic * spare_v).sqrt())


class SpeedController(NamedTuple):
    """With a stand's fit, it gives the motor's model whatever turns it as fast as the fit says.

    `unit_thrust` is the rotor's, in N, at one rev/s in air of 1 kg/m^3.
    """

    has_fit: bool
    fit: Drive
    motor: Drive
    unit_thrust: Fix128

    def duty(self, throttle: Fix128, supply_v: Fix128, density_kg_m3: Fix128) -> Fix128:
        """The share of the supply that the motor gets."""
        if not self.has_fit or supply_v <= ZERO:
            return throttle
        unit_n = self.unit_thrust * density_kg_m3
        speed = self.fit.speed_rev_per_s(throttle * supply_v, unit_n)
        if speed == ZERO:
            return ZERO
        return self.motor.voltage_v(speed, unit_n * speed * speed) / supply_v
