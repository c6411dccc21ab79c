"""A rotor's thrust and torque from its coefficients, and hover by momentum theory.

The order of operations is that of alice-physics 2.2.0, whose results these match bit for bit.
"""

from typing import TYPE_CHECKING

from bitwing_core.exact import errors
from bitwing_core.exact.fix128 import PI, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number


def check_density(density_kg_m3: Fix128) -> None:
    """Raises `NegativeAirDensity`. A vacuum is allowed."""
    if density_kg_m3 < ZERO:
        raise errors.NegativeAirDensity("air density must be zero or more")


def _check_thrust(thrust_n: Fix128) -> None:
    if thrust_n < ZERO:
        raise errors.NegativeThrust("thrust must be zero or more")


def _fourth_power(value: Fix128) -> Fix128:
    square = value * value
    return square * square


def rotor_force_n(
    coefficient: Fix128, diameter_m: Fix128, density_kg_m3: Fix128, rev_per_s: Fix128
) -> Fix128:
    """C rho n^2 D^4: the thrust, or with the torque coefficient, the torque over the diameter."""
    check_density(density_kg_m3)
    if rev_per_s < ZERO:
        raise errors.NegativeRotationSpeed("rotation speed must be zero or more")
    return coefficient * (density_kg_m3 * rev_per_s * rev_per_s) * _fourth_power(diameter_m)


def hover_induced_velocity_m_s(
    thrust_n: "Number", density: "Number", disk_area_m2: "Number"
) -> Fix128:
    """sqrt(T / (2 rho A)), the speed of the air through a hovering disk."""
    thrust, density_kg_m3, area = Fix128(thrust_n), Fix128(density), Fix128(disk_area_m2)
    _check_thrust(thrust)
    check_density(density_kg_m3)
    if area <= ZERO:
        raise errors.NonPositiveDiskArea("disk area must be above zero")
    if thrust == ZERO:
        return ZERO
    mass_per_m = density_kg_m3 * area
    if mass_per_m == ZERO:
        raise errors.HoverInVacuum("a rotor cannot hover without air")
    return (thrust / (mass_per_m + mass_per_m)).sqrt()


def ideal_hover_power_w(thrust_n: "Number", density: "Number", disk_area_m2: "Number") -> Fix128:
    """Momentum theory's: the thrust times the induced velocity. `density` is in kg/m^3."""
    return Fix128(thrust_n) * hover_induced_velocity_m_s(thrust_n, density, disk_area_m2)


class Rotor:
    """A rotor with thrust C_T rho n^2 D^4 and torque C_Q rho n^2 D^5, at n revolutions a second."""

    def __init__(
        self,
        diameter_m: "Number",
        thrust_coefficient: "Number",
        torque_coefficient: "Number",
    ) -> None:
        self.diameter_m = Fix128(diameter_m)
        self.thrust_coefficient = Fix128(thrust_coefficient)
        self.torque_coefficient = Fix128(torque_coefficient)
        if self.diameter_m <= ZERO:
            raise errors.NonPositiveDiameter("diameter_m must be above zero")
        if self.thrust_coefficient < ZERO:
            raise errors.NegativeThrustCoefficient("thrust_coefficient must be zero or more")
        if self.torque_coefficient < ZERO:
            raise errors.NegativeTorqueCoefficient("torque_coefficient must be zero or more")

    @property
    def disk_area_m2(self) -> Fix128:
        """The area that its blades sweep."""
        return PI * self.diameter_m * self.diameter_m >> 2

    def thrust_n(self, density: "Number", rev_per_s: "Number") -> Fix128:
        """CT rho n^2 D^4, in still air. `density` is in kg/m^3."""
        return rotor_force_n(
            self.thrust_coefficient, self.diameter_m, Fix128(density), Fix128(rev_per_s)
        )

    def shaft_torque_nm(self, density: "Number", rev_per_s: "Number") -> Fix128:
        """CQ rho n^2 D^5, in still air. `density` is in kg/m^3."""
        return self.diameter_m * rotor_force_n(
            self.torque_coefficient, self.diameter_m, Fix128(density), Fix128(rev_per_s)
        )

    def speed_for_thrust(self, thrust_n: "Number", density: "Number") -> Fix128:
        """The speed, in revolutions a second, that gives `thrust_n` in still air."""
        thrust, density_kg_m3 = Fix128(thrust_n), Fix128(density)
        check_density(density_kg_m3)
        _check_thrust(thrust)
        if thrust == ZERO:
            return ZERO
        at_unit_speed = self.thrust_coefficient * density_kg_m3 * _fourth_power(self.diameter_m)
        if at_unit_speed == ZERO:
            raise errors.UnreachableThrust("no speed gives thrust without air or a coefficient")
        return (thrust / at_unit_speed).sqrt()
