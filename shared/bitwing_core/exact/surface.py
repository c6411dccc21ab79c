"""A wing, tail or fin."""

from typing import TYPE_CHECKING

from bitwing_core.exact import errors
from bitwing_core.exact.fix128 import ZERO, Fix128
from bitwing_core.exact.polar import Coefficients, finite_wing_polar

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number


class LiftDragSurface:
    """A flat lifting surface. The stall angle counts from the zero-lift angle."""

    def __init__(
        self,
        area_m2: "Number",
        aspect_ratio: "Number",
        oswald_efficiency: "Number",
        section_lift_slope_per_rad: "Number",
        zero_lift_angle_rad: "Number",
        stall_angle_rad: "Number",
        stall_transition_rad: "Number",
        zero_lift_drag_coefficient: "Number",
    ) -> None:
        self.area_m2 = Fix128(area_m2)
        if self.area_m2 <= ZERO:
            raise errors.NonPositiveArea("area_m2 must be above zero")
        self.polar = finite_wing_polar(
            Fix128(aspect_ratio),
            Fix128(oswald_efficiency),
            Fix128(section_lift_slope_per_rad),
            Fix128(zero_lift_angle_rad),
            Fix128(stall_angle_rad),
            Fix128(stall_transition_rad),
            Fix128(zero_lift_drag_coefficient),
        )

    @property
    def lift_slope_per_rad(self) -> Fix128:
        """The finite wing's slope, a0 / (1 + a0 / (pi e AR))."""
        return self.polar.lift_slope_per_rad

    def coefficients(self, angle_of_attack_rad: "Number") -> Coefficients:
        """Of lift and drag, at any angle round the circle."""
        return self.polar.coefficients(Fix128(angle_of_attack_rad))
