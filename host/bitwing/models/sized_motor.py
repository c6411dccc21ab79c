"""A brushless outrunner estimated from its stator's size and its Kv.

The laws are least-squares fits to the makers' figures for 96 motors. docs/from-parts.md has the
sources and the errors.
"""

from fractions import Fraction
from typing import NamedTuple

from bitwing_core.exact.fix128 import Fix128

# Each is the figure of a 2207 of 1000 Kv, and its powers of the diameter, the height and Kv.
_RESISTANCE_OHM = ("0.250", "-3.354", "-1.071", "-1.679")
_NO_LOAD_CURRENT_A = ("0.348", "2.845", "0.745", "1.406")
_MASS_KG = ("0.0360", "1.810", "0.899", "0")
# Under load, a motor and its speed controller drop this many times the voltage of its cold
# resistance. It is the median of 34 published tests, from their speeds, voltages and currents.
_LOADED_RATIO = Fix128("2.5")
# These three are guesses: the bell's share of the mass, how far outside the stator that lies, and
# the specific heat of copper and steel.
_BELL_SHARE, _BELL_RADIUS_RATIO, _HEAT_J_KG_K = Fix128("0.35"), Fix128("1.15"), 450


class Stator(NamedTuple):
    """A 2207 is 22 mm across and 7 mm high."""

    diameter_mm: Fraction
    height_mm: Fraction

    @property
    def name(self) -> str:
        """Such as 0802 or 2806.5."""
        padding = "0" if self.height_mm < 10 else ""
        return f"{int(self.diameter_mm):02}{padding}{float(self.height_mm):g}"

    def _law(self, law: tuple[str, ...], kv_rpm_per_v: Fix128) -> Fix128:
        ratios = Fix128(self.diameter_mm / 22), Fix128(self.height_mm / 7), kv_rpm_per_v / 1000
        value = Fix128(law[0])
        for ratio, power in zip(ratios, law[1:], strict=True):
            value *= ratio**power
        return value

    def resistance_ohm(self, kv_rpm_per_v: Fix128) -> Fix128:
        """Between two of its leads, when it is cold."""
        return self._law(_RESISTANCE_OHM, kv_rpm_per_v)

    def loaded_resistance_ohm(self, kv_rpm_per_v: Fix128) -> Fix128:
        """What stands for its warm windings, their inductance at speed, and its controller."""
        return _LOADED_RATIO * self.resistance_ohm(kv_rpm_per_v)

    def no_load_current_a(self, kv_rpm_per_v: Fix128) -> Fix128:
        """At about 10 V."""
        return self._law(_NO_LOAD_CURRENT_A, kv_rpm_per_v)

    @property
    def mass_kg(self) -> Fix128:
        """Of the whole motor."""
        return self._law(_MASS_KG, Fix128(1000))

    @property
    def bell_inertia_kg_m2(self) -> Fix128:
        """Of the part that turns, without its propeller."""
        return self.mass_kg * _BELL_SHARE * (_BELL_RADIUS_RATIO * self.diameter_mm / 2000) ** 2

    @property
    def heat_capacity_j_k(self) -> Fix128:
        """Of the whole motor."""
        return self.mass_kg * _HEAT_J_KG_K
