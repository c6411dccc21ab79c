"""A wing, tail or fin."""

from typing import TYPE_CHECKING

from bitwing_core.exact import errors
from bitwing_core.exact.fix128 import ZERO, Fix128
from bitwing_core.exact.polar import Coefficients, coefficients, finite_wing_polar
from bitwing_core.exact.vector import ORIGIN, Vector, dot, length, scale, subtract, unit, vector

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number
    from bitwing_core.exact.vector import Numbers

_PARALLEL = Fix128("1e-6")


def orthonormal_axes(chord_axis: Vector, lift_axis: Vector) -> tuple[Vector, Vector]:
    if ORIGIN not in (chord_axis, lift_axis):
        chord, lift = unit(chord_axis), unit(lift_axis)
        normal = subtract(lift, scale(chord, dot(lift, chord)))
        if length(normal) > _PARALLEL:
            return chord, unit(normal)
    raise errors.DegenerateAxes("chord_axis and lift_axis must be neither zero nor parallel")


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
        chord_axis: "Numbers" = (1, 0, 0),
        lift_axis: "Numbers" = (0, 0, -1),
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
        self.chord_axis, self.lift_axis = orthonormal_axes(vector(chord_axis), vector(lift_axis))

    @property
    def lift_slope_per_rad(self) -> Fix128:
        """The finite wing's slope, a0 / (1 + a0 / (pi e AR))."""
        return self.polar.lift_slope_per_rad

    def coefficients(self, angle_of_attack_rad: "Number") -> Coefficients:
        return coefficients(self.polar, Fix128(angle_of_attack_rad))
