"""What the integrator asks of a force model. It knows no force law itself."""

from typing import NamedTuple, Protocol

from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium
from bitwing.physics.vector import ORIGIN, Vector, add, cross
from bitwing_core.exact.fix128 import Fix128

Rates = tuple[Fix128, ...] | FixArray


class Load(NamedTuple):
    """A force and a torque in body axes. The torque is about the centre of mass."""

    force_n: Vector
    torque_nm: Vector


NO_LOAD = Load(ORIGIN, ORIGIN)


class ForceModel(Protocol):
    """A NamedTuple of constants with a `load` method.

    A model with a state also has `initial_state()`, which returns its numbers by name, and one with
    commands has `initial_commands()`. A stiff one has `longest_step_s()` or, if that depends on its
    state, `damping_per_s`, which takes the arguments of `load`. A slow one has `effort()`,
    the time that CPython takes over it as a multiple of a quadcopter's step.
    """

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        """The load on the body, and the rate of change of each number in the state."""


def load_at(position_m: Vector, force_n: Vector, couple_nm: Vector) -> Load:
    """A force at this place from the centre of mass, and a couple, as a load about that centre."""
    return Load(force_n, add(cross(position_m, force_n), couple_nm))


def add_loads(a: Load, b: Load) -> Load:
    """Both together. They must be in the same axes."""
    return Load(add(a.force_n, b.force_n), add(a.torque_nm, b.torque_nm))


def point_velocity(velocity_m_s: Vector, rate_rad_s: Vector, position_m: Vector) -> Vector:
    """In m/s, of a point on a turning body. `position_m` is from the centre of mass."""
    return add(velocity_m_s, cross(rate_rad_s, position_m))


def clamp(value: Fix128, low: Fix128, high: Fix128) -> Fix128:
    """The value, held between the two ends."""
    return low if value < low else high if value > high else value
