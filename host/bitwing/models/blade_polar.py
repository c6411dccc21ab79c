"""Polars for blades that are not measured: from four numbers, or from the user's functions."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.surface import Curves
from bitwing.models.table_polar import DEGREE, Point, SectionData, TablePolar, table_polar
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ZERO, Fix128
from bitwing_core.exact.polar import Coefficients, wrap_angle

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

# The blades of model propellers are cambered by about this much.
USUAL_ZERO_LIFT_RAD = DEGREE * -3


def blade_polar(
    lift_slope_per_rad: "Number" = 6,
    max_lift_coefficient: "Number" = "1.2",
    zero_lift_drag_coefficient: "Number" = "0.02",
    max_drag_coefficient: "Number" = "1.8",
    zero_lift_angle_rad: "Number" = 0,
) -> TablePolar:
    """Straight up to the greatest lift, either way, and then Viterna's curves."""
    slope = Fix128(lift_slope_per_rad)
    most = Fix128(max_lift_coefficient)
    drag = Fix128(zero_lift_drag_coefficient)
    zero = Fix128(zero_lift_angle_rad)
    if min(slope, most) <= 0 or not 0 <= drag <= Fix128(max_drag_coefficient):
        raise InvalidModel(
            "a blade needs a lift slope, a greatest lift, and 0 <= least drag <= most"
        )
    stall = most / slope
    if not abs(zero) + DEGREE < stall < DEGREE * 45:
        raise InvalidModel("a blade must stall between its zero-lift angle and 45 degrees")
    points = [
        Point(zero - stall, -most, drag),
        Point(zero, ZERO, drag),
        Point(zero + stall, most, drag),
    ]
    return table_polar([SectionData(points)], thin=False, max_drag_coefficient=max_drag_coefficient)


def function_polar(lift: Callable[[Fix128], Fix128], drag: Callable[[Fix128], Fix128]) -> Curves:
    """A blade's polar from your own two functions, which give its coefficients.

    Each function takes an angle of attack from -pi to pi. Plain ones compile under Numba.
    """

    class FunctionPolar(NamedTuple):
        unused: int = 0

        def coefficients(self, angle_of_attack_rad: Fix128) -> Coefficients:
            angle = wrap_angle(angle_of_attack_rad)
            return Coefficients(Fix128(lift(angle)), Fix128(drag(angle)))

    return FunctionPolar()
