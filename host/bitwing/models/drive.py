"""The voltage that a rotor needs in still air, from its motor's constants or a thrust stand."""

from typing import NamedTuple

from bitwing_core.exact.fix128 import ZERO, Fix128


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
