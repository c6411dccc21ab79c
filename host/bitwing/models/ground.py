"""Level ground at zero height, as a stiff damped spring under the centre of mass."""

from typing import NamedTuple

from bitwing.models.protocol import NO_LOAD, Load, Rates
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.mass import MassProperties, transform
from bitwing.physics.medium import Medium
from bitwing.physics.quaternion import to_body
from bitwing.physics.vector import Vector, scale
from bitwing_core.exact.fix128 import ZERO, Fix128

# The spring's natural frequency. It is critically damped.
_STIFFNESS_RAD_S = 20


class Ground(NamedTuple):
    """Level ground at zero height, which meets the centre of mass as a damped spring."""

    mass: MassProperties

    def longest_step_s(self) -> Fix128:
        return Fix128("0.4") / _STIFFNESS_RAD_S

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        depth = body.position_m.z
        (north, east, down) = body.velocity_m_s
        if depth < ZERO:
            return NO_LOAD, ()
        push = Vector(north, east, max(depth * _STIFFNESS_RAD_S + down + down, ZERO))
        force = scale(to_body(body.orientation, push), self.mass.mass_kg * -_STIFFNESS_RAD_S)
        momentum = transform(self.mass.inertia_kg_m2, body.angular_velocity_rad_s)
        return Load(force, scale(momentum, Fix128(-2 * _STIFFNESS_RAD_S))), ()
