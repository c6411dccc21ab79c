"""Drag, body lift, angular drag and buoyancy of a part that is not a wing, in air or water."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.protocol import Load, Rates, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import GRAVITY, Motion
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.quaternion import to_body
from bitwing.physics.vector import (
    ORIGIN,
    Vector,
    advanced,
    dot,
    length,
    multiply,
    scale,
    subtract,
    vector,
)
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number


class PartDrag(NamedTuple):
    """Build one with `part_drag`."""

    drag_area_m2: Vector
    lift_area_m2: Vector
    angular_drag_m5: Vector
    position_m: Vector
    volume_m3: Fix128

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        rate = body.angular_velocity_rad_s
        density = medium.fluid.density_kg_m3
        local = point_velocity(velocity_through(body, medium), rate, self.position_m)
        speed = length(local)
        force = ORIGIN
        if speed != ZERO:
            # The cross-flow pushes on each face. Its share along the flow is left to the drag.
            push = multiply(self.lift_area_m2, local)
            along = dot(subtract(multiply(self.drag_area_m2, local), push), local) / speed
            force = scale(advanced(scale(push, speed), local, along), -density >> 1)
        if self.volume_m3 != ZERO:
            force = advanced(force, to_body(body.orientation, GRAVITY), -density * self.volume_m3)
        couple = scale(multiply(self.angular_drag_m5, rate), -density * length(rate) >> 1)
        return load_at(self.position_m, force, couple), ()


def part_drag(
    drag_area_m2: "Numbers",
    lift_area_m2: "Numbers" = ORIGIN,
    angular_drag_m5: "Numbers" = ORIGIN,
    position_m: "Numbers" = ORIGIN,
    volume_m3: "Number" = 0,
) -> PartDrag:
    """Each area is a coefficient times an area, for flow along each body axis.

    The torque about an axis is -rho/2 `angular_drag_m5` |omega| omega.
    """
    areas = vector(drag_area_m2), vector(lift_area_m2), vector(angular_drag_m5)
    if min(*areas[0], *areas[1], *areas[2], Fix128(volume_m3)) < 0:
        raise InvalidModel("drag areas, lift areas, angular drag and volume must be zero or more")
    return PartDrag(*areas, vector(position_m), Fix128(volume_m3))
