"""Keeps a body upright on the water's surface, for wheels and oars to push along."""

from typing import NamedTuple

from bitwing.models.drag import PartDrag
from bitwing.models.protocol import Load, Rates, add_loads
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import STANDARD_GRAVITY_M_S2, Motion
from bitwing.physics.mass import MassProperties, transform
from bitwing.physics.medium import Medium
from bitwing.physics.quaternion import to_body
from bitwing.physics.surroundings import Water
from bitwing.physics.vector import Vector, advanced, cross, dot, scale
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# The natural frequency of heave, roll and pitch. Each is critically damped.
_STIFFNESS_RAD_S = 6
_DOWN = Vector(ZERO, ZERO, ONE)


class Hull(NamedTuple):
    """It floats with its centre of mass at the surface."""

    mass: MassProperties
    drag: PartDrag
    water: Water

    def longest_step_s(self) -> Fix128:
        return Fix128("0.4") / _STIFFNESS_RAD_S

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        down = to_body(body.orientation, _DOWN)
        rate = body.angular_velocity_rad_s
        sunk = (body.position_m.z + self.water.level_m) * _STIFFNESS_RAD_S + body.velocity_m_s.z * 2
        lift = max(STANDARD_GRAVITY_M_S2 + sunk * _STIFFNESS_RAD_S, ZERO) * self.mass.mass_kg
        rocking = advanced(rate, down, -dot(rate, down))
        righting = advanced(
            scale(cross(_DOWN, down), Fix128(_STIFFNESS_RAD_S)), rocking, Fix128(-2)
        )
        torque = scale(transform(self.mass.inertia_kg_m2, righting), Fix128(_STIFFNESS_RAD_S))
        water = self.water.water.medium_at(body.position_m, time_s)
        resisted = self.drag.load(body, water, time_s, state, commands)[0]
        return add_loads(Load(scale(down, -lift), torque), resisted), ()
