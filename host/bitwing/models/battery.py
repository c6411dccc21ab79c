"""A battery whose voltage falls evenly with its charge, and sags under load."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.protocol import NO_LOAD, Load, Rates
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

# Past empty, the voltage collapses within a fiftieth of the capacity.
_COLLAPSE = 50
_ENDURANCE_STEPS = 1000


class Battery(NamedTuple):
    """Build one with `battery`. Its state is its charge, 1 to 0; its command is the current."""

    full_v: Fix128
    empty_v: Fix128
    resistance_ohm: Fix128
    per_coulomb: Fix128

    def initial_state(self) -> dict[str, Fix128]:
        return {"charge": ONE}

    def initial_commands(self) -> dict[str, Fix128]:
        return {"current_a": ZERO}

    def resting_voltage(self, charge: Fix128) -> Fix128:
        """In volts, for a charge from 0 to 1. Below zero it collapses."""
        if charge < ZERO:
            return self.empty_v * max(ONE + charge * _COLLAPSE, ZERO)
        return self.empty_v + (self.full_v - self.empty_v) * charge

    def voltage_at_power(self, charge: Fix128, power_w: Fix128) -> Fix128:
        """Where that power is out of reach, the voltage that gives the most."""
        resting = self.resting_voltage(charge)
        margin = resting * resting - self.resistance_ohm * power_w * 4
        return (resting + max(margin, ZERO).sqrt()) >> 1

    def supply_v(self, charge: Fix128, power_w: Fix128, needed_v: Fix128) -> Fix128 | None:
        """The voltage at this power, or None if it cannot give both that power and `needed_v`."""
        supply = self.voltage_at_power(charge, power_w)
        return supply if supply > self.resting_voltage(charge) >> 1 and supply >= needed_v else None

    def endurance_s(self, power_w: Fix128, needed_v: Fix128) -> Fix128:
        """From full until it is empty, or too low to give this power at `needed_v`."""
        steps = range(_ENDURANCE_STEPS)
        charges = (1 - Fix128(2 * step + 1) / (2 * _ENDURANCE_STEPS) for step in steps)
        volts = sum((self.supply_v(charge, power_w, needed_v) or ZERO for charge in charges), ZERO)
        return volts / _ENDURANCE_STEPS / power_w / self.per_coulomb

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        return NO_LOAD, (-commands[0] * self.per_coulomb,)


def battery(
    capacity_ah: "Number", full_v: "Number", empty_v: "Number", resistance_ohm: "Number"
) -> Battery:
    """A pack with these voltages at rest. Raises `InvalidModel` for one that is impossible."""
    full = Fix128(full_v)
    empty = Fix128(empty_v)
    resistance = Fix128(resistance_ohm)
    if Fix128(capacity_ah) <= 0 or not 0 < empty <= full or resistance < 0:
        raise InvalidModel(
            "a battery needs a capacity, 0 < empty_v <= full_v, and no negative resistance"
        )
    return Battery(full, empty, resistance, 1 / (Fix128(capacity_ah) * 3600))
