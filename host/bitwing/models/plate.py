"""A flat plate that is stroked through a fluid: an oar, a fin or a foot."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.protocol import NO_LOAD, Load, Rates, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion, world_point
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.surroundings import BodysMedium, Surroundings
from bitwing.physics.vector import ORIGIN, Vector, advanced, dot, length, scale, unit, vector
from bitwing_core.exact.errors import DegenerateAxis, InvalidModel
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number


class Plate(NamedTuple):
    """Build one with `plate`. Its command scales the stroke's speed, never the force."""

    drag_area_m2: Fix128
    normal: Vector
    position_m: Vector
    stroke_m_s: Vector
    period_s: Fix128
    feathered: bool
    surroundings: Surroundings

    def initial_commands(self) -> dict[str, Fix128]:
        return {"stroke": ONE}

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        profile = commands[0]
        if self.period_s != ZERO:
            wave = (TWO_PI * time_s / self.period_s).sin_cos()[0]
            if self.feathered and wave < ZERO:
                return NO_LOAD, ()
            profile = profile * wave
        here = self.surroundings.medium_near(medium, world_point(body, self.position_m), time_s)
        carried = point_velocity(
            velocity_through(body, here), body.angular_velocity_rad_s, self.position_m
        )
        moving = advanced(carried, self.stroke_m_s, profile)
        # A force along the normal is drag as sin^2 and lift as sin cos of the angle of attack.
        push = here.fluid.density_kg_m3 * self.drag_area_m2 * length(moving) >> 1
        force = scale(self.normal, -push * dot(moving, self.normal))
        return load_at(self.position_m, force, ORIGIN), ()


def plate(
    area_m2: "Number",
    normal: "Numbers",
    stroke_m_s: "Numbers",
    position_m: "Numbers" = ORIGIN,
    period_s: "Number" = 0,
    feathered: bool = True,
    drag_coefficient: "Number" = "1.2",
    surroundings: Surroundings | None = None,
) -> Plate:
    """With a period the stroke is a sine, and a feathered plate comes back out of the fluid."""
    area = Fix128(area_m2)
    drag = Fix128(drag_coefficient)
    period = Fix128(period_s)
    if vector(normal) == ORIGIN:
        raise DegenerateAxis("a plate's normal must not be zero")
    if min(area, drag) <= 0 or period < 0:
        raise InvalidModel("a plate needs an area and drag, and a period of zero or more")
    facing = unit(vector(normal))
    medium = surroundings or BodysMedium()
    return Plate(
        area * drag, facing, vector(position_m), vector(stroke_m_s), period, feathered, medium
    )
