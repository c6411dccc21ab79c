"""A rigid body, and one step of its motion under a load."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.physics.mass import MassProperties, transform
from bitwing.physics.quaternion import LEVEL, Quaternion, normalised, to_body, to_world, turned
from bitwing.physics.vector import (
    ORIGIN,
    Vector,
    add,
    advanced,
    cross,
    divide,
    scale,
    subtract,
    vector,
)
from bitwing_core.exact.errors import InvalidModel, NonPositiveTimeStep
from bitwing_core.exact.fix128 import ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

STANDARD_GRAVITY_M_S2 = Fix128("9.80665")
GRAVITY = Vector(ZERO, ZERO, STANDARD_GRAVITY_M_S2)


class Motion(NamedTuple):
    """The centre of mass in world axes (north, east, down); the rotation rate in body axes."""

    position_m: Vector
    velocity_m_s: Vector
    orientation: Quaternion
    angular_velocity_rad_s: Vector


def motion(
    position_m: "Numbers" = ORIGIN,
    velocity_m_s: "Numbers" = ORIGIN,
    orientation: "Numbers" = LEVEL,
    angular_velocity_rad_s: "Numbers" = ORIGIN,
) -> Motion:
    """A `Motion` from any numbers. The orientation is a quaternion, w first, of any length."""
    attitude = normalised(Quaternion(*map(Fix128, orientation)))
    return Motion(
        vector(position_m), vector(velocity_m_s), attitude, vector(angular_velocity_rad_s)
    )


def time_step(time_s: "Number") -> Fix128:
    """As a `Fix128`. Raises `NonPositiveTimeStep` unless it is above zero."""
    if Fix128(time_s) <= ZERO:
        raise NonPositiveTimeStep("the time step must be above zero")
    return Fix128(time_s)


def advance(
    mass: MassProperties,
    start: Motion,
    acceleration_m_s2: Vector,
    torque_nm: Vector,
    rate_guess_rad_s: Vector,
    step_s: Fix128,
) -> Motion:
    """The motion one step later, given the acceleration (world) and torque (body) at its middle.

    Euler's equations go by the implicit midpoint rule, which keeps a free body's energy.
    `rate_guess_rad_s` starts the search for the rotation rate at the middle.
    """
    half_s = step_s >> 1
    rate = rate_guess_rad_s
    for _ in range(3):
        net = subtract(torque_nm, cross(rate, transform(mass.inertia_kg_m2, rate)))
        rate = advanced(start.angular_velocity_rad_s, transform(mass.inverse_inertia, net), half_s)
    velocity = advanced(start.velocity_m_s, acceleration_m_s2, half_s)
    return Motion(
        advanced(start.position_m, velocity, step_s),
        subtract(add(velocity, velocity), start.velocity_m_s),
        turned(start.orientation, rate, step_s),
        subtract(add(rate, rate), start.angular_velocity_rad_s),
    )


class RigidBody:
    """A body to push by hand, with impulses in world axes. `Simulation` runs force models."""

    def __init__(self, mass: MassProperties, start: Motion | None = None) -> None:
        self.mass = mass
        self.motion = start or motion()
        # The changes of velocity and rotation rate since the last step.
        self._kick = self._twist = ORIGIN

    def apply_impulse_at(
        self, impulse_n_s: "Numbers", point_m: "Numbers", angular_impulse_nm_s: "Numbers" = ORIGIN
    ) -> None:
        """Changes its velocity and its spin at once. `point_m` is in world axes."""
        now, impulse = self.motion, vector(impulse_n_s)
        moment = cross(subtract(vector(point_m), now.position_m), impulse)
        moment = to_body(now.orientation, add(moment, vector(angular_impulse_nm_s)))
        kick = scale(impulse, self.mass.inverse_mass)
        twist = transform(self.mass.inverse_inertia, moment)
        self.motion, self._kick, self._twist = (
            _pushed(now, kick, twist),
            add(self._kick, kick),
            add(self._twist, twist),
        )

    def add_torque(self, torque_nm: "Numbers", time_s: "Number") -> None:
        """Gives it the angular impulse of this torque, in world axes, over `time_s`."""
        self.apply_impulse_at(ORIGIN, ORIGIN, scale(vector(torque_nm), time_step(time_s)))

    def step(self, time_s: "Number", gravity_m_s2: "Numbers" = GRAVITY) -> None:
        """Move on. The impulses since the last step are spread over this one, as gravity is."""
        step_s = time_step(time_s)
        start = _pushed(self.motion, subtract(ORIGIN, self._kick), subtract(ORIGIN, self._twist))
        acceleration = add(vector(gravity_m_s2), divide(self._kick, step_s))
        torque = transform(self.mass.inertia_kg_m2, divide(self._twist, step_s))
        rate = start.angular_velocity_rad_s
        # Nothing here predicts the rate, so a trial step does.
        trial = advance(self.mass, start, acceleration, torque, rate, step_s)
        rate = divide(add(rate, trial.angular_velocity_rad_s), Fix128(2))
        self.motion = advance(self.mass, start, acceleration, torque, rate, step_s)
        self._kick = self._twist = ORIGIN


def _pushed(now: Motion, kick: Vector, twist: Vector) -> Motion:
    rate = add(now.angular_velocity_rad_s, twist)
    return Motion(now.position_m, add(now.velocity_m_s, kick), now.orientation, rate)


def world_point(body: Motion, position_m: Vector) -> Vector:
    """Where a point on the body is, given its offset from the centre of mass."""
    return add(body.position_m, to_world(body.orientation, position_m))


def whole_steps(seconds: "Number", rate_hz: Fix128) -> int:
    """The nearest number of steps to this time. Raises `InvalidModel` if it is negative."""
    if Fix128(seconds) < 0:
        raise InvalidModel("a simulation cannot run backwards")
    return int(Fix128(seconds) * rate_hz + Fix128("0.5"))
