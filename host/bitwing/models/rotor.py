"""The load of a rotor on its body."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.propeller import PropellerTable, constant_table
from bitwing.models.protocol import Load, Rates, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion, RigidBody, time_step, world_point
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.quaternion import to_body, to_world
from bitwing.physics.vector import ORIGIN, Vector, dot, scale, subtract, unit, vector
from bitwing_core.exact import rotor
from bitwing_core.exact.errors import DegenerateAxis, InvalidSpin
from bitwing_core.exact.fix128 import ZERO, Fix128
from bitwing_core.exact.rotor import rotor_force_n

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

# Seen from the side that the thrust points to, so from above on a multirotor.
SPINS = {"ccw": 1, "cw": -1}


class RotorModel(NamedTuple):
    """A rotor held at the commanded speed. `spin_axis` is the thrust axis or its opposite."""

    diameter_m: Fix128
    inverse_diameter: Fix128
    table: PropellerTable
    thrust_axis: Vector
    spin_axis: Vector
    position_m: Vector

    def initial_commands(self) -> dict[str, Fix128]:
        return {"speed_rev_per_s": ZERO}

    def thrust_and_torque(
        self, inflow_m_s: Fix128, density: Fix128, rev_per_s: Fix128
    ) -> tuple[Fix128, Fix128]:
        """In N and N m. `density` is in kg/m^3."""
        thrust, torque = self.table.coefficients_at(inflow_m_s * self.inverse_diameter, rev_per_s)
        return (
            rotor_force_n(thrust, self.diameter_m, density, rev_per_s),
            rotor_force_n(torque, self.diameter_m, density, rev_per_s) * self.diameter_m,
        )

    def inflow(self, velocity_m_s: Vector, rate_rad_s: Vector) -> Fix128:
        """The hub's speed through the air, along the thrust."""
        return dot(point_velocity(velocity_m_s, rate_rad_s, self.position_m), self.thrust_axis)

    def on_body(self, thrust_n: Fix128, torque_nm: Fix128) -> Load:
        """The load of this thrust at its hub, with the reaction to this shaft torque."""
        return load_at(
            self.position_m, scale(self.thrust_axis, thrust_n), scale(self.spin_axis, -torque_nm)
        )

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        inflow = self.inflow(velocity_through(body, medium), body.angular_velocity_rad_s)
        thrust, torque = self.thrust_and_torque(inflow, medium.fluid.density_kg_m3, commands[0])
        return self.on_body(thrust, torque), ()


class RotorLoad(NamedTuple):
    """In world axes. `torque_nm` is about the centre of mass, and includes the reaction."""

    thrust_n: Fix128
    shaft_torque_nm: Fix128
    force_n: Vector
    reaction_torque_nm: Vector
    torque_nm: Vector
    application_point_m: Vector


class Rotor(rotor.Rotor):
    """A rotor on a body. `position_m` is its hub, from the centre of mass.

    A `table` gives the coefficients in `load`; the still-air methods keep to the constant ones.
    """

    def __init__(
        self,
        diameter_m: "Number",
        thrust_coefficient: "Number",
        torque_coefficient: "Number",
        thrust_axis: "Numbers" = (0, 0, -1),
        position_m: "Numbers" = ORIGIN,
        spin: str = "ccw",
        table: PropellerTable | None = None,
    ) -> None:
        super().__init__(diameter_m, thrust_coefficient, torque_coefficient)
        if vector(thrust_axis) == ORIGIN:
            raise DegenerateAxis("thrust_axis must not be zero")
        if spin not in SPINS:
            raise InvalidSpin("spin must be 'ccw' or 'cw'")
        axis = unit(vector(thrust_axis))
        self.model = RotorModel(
            self.diameter_m,
            1 / self.diameter_m,
            table or constant_table(self.thrust_coefficient, self.torque_coefficient),
            axis,
            scale(axis, Fix128(SPINS[spin])),
            vector(position_m),
        )

    def load(
        self, body: RigidBody, density: "Number", rev_per_s: "Number", wind_m_s: "Numbers" = ORIGIN
    ) -> RotorLoad:
        """Its thrust and torques on this body, in world axes. The body is not changed."""
        now = body.motion
        model = self.model
        velocity = to_body(now.orientation, subtract(now.velocity_m_s, vector(wind_m_s)))
        inflow = model.inflow(velocity, now.angular_velocity_rad_s)
        thrust, shaft_torque = model.thrust_and_torque(inflow, Fix128(density), Fix128(rev_per_s))
        in_body = (*model.on_body(thrust, shaft_torque), scale(model.spin_axis, -shaft_torque))
        force, torque, reaction = (to_world(now.orientation, v) for v in in_body)
        return RotorLoad(
            thrust, shaft_torque, force, reaction, torque, world_point(now, model.position_m)
        )

    def apply(
        self,
        body: RigidBody,
        density: "Number",
        rev_per_s: "Number",
        time_s: "Number",
        wind_m_s: "Numbers" = ORIGIN,
    ) -> RotorLoad:
        """Give the body the load's impulse over `time_s`. An error leaves the body as it was."""
        load = self.load(body, density, rev_per_s, wind_m_s)
        step_s = time_step(time_s)
        twist = scale(load.reaction_torque_nm, step_s)
        body.apply_impulse_at(scale(load.force_n, step_s), load.application_point_m, twist)
        return load
