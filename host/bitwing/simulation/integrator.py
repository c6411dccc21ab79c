"""The time step: second order, with one evaluation of the models.

The last step's rates predict the state at the middle of this one, and the loads there move it on.
Gravity and the loads thus act at the same instant, and a body in balance stays where it is.
"""

from typing import NamedTuple, Protocol

from bitwing.models.protocol import NO_LOAD, ForceModel, Load, add_loads
from bitwing.physics.arrays import FixArray, fill
from bitwing.physics.body import Motion, advance
from bitwing.physics.mass import MassProperties
from bitwing.physics.medium import Environment, Medium
from bitwing.physics.quaternion import Quaternion, to_world, turned
from bitwing.physics.vector import Vector, advanced, scale, subtract
from bitwing_core.exact.fix128 import Fix128

# The state holds the time and the body's motion, and then the models' own numbers.
TIME, POSITION, VELOCITY, ORIENTATION, RATE, MODELS = 0, 1, 4, 7, 11, 14


class Pilot(Protocol):
    """What sets the models' commands as a simulation runs."""

    def steer(self, state: FixArray, commands: FixArray) -> None:
        """Set the commands for the coming step, given the state predicted for its middle."""


class HandsOff(NamedTuple):
    """Leaves the commands as they are."""

    unused: int = 0

    def steer(self, state: FixArray, commands: FixArray) -> None:
        pass


class Slot(NamedTuple):
    """A model, with its windows on the predicted state, the commands and the rates."""

    model: ForceModel
    state: FixArray
    commands: FixArray
    rates: FixArray


class System(NamedTuple):
    """`predicted` and `rates` are laid out like `state`."""

    mass: MassProperties
    slots: tuple[Slot, ...]
    environment: Environment
    pilot: Pilot
    gravity_m_s2: Vector
    step_s: Fix128
    state: FixArray
    predicted: FixArray
    rates: FixArray
    commands: FixArray


def read_vector(numbers: FixArray, at: int) -> Vector:
    """The three numbers from this place on."""
    return Vector(numbers[at], numbers[at + 1], numbers[at + 2])


def write_vector(numbers: FixArray, at: int, value: Vector) -> None:
    """Sets the three numbers from this place on."""
    numbers[at], numbers[at + 1], numbers[at + 2] = value


def read_motion(state: FixArray) -> Motion:
    """The body's part of a state."""
    x, y, z = read_vector(state, ORIENTATION + 1)
    orientation = Quaternion(state[ORIENTATION], x, y, z)
    return Motion(
        read_vector(state, POSITION),
        read_vector(state, VELOCITY),
        orientation,
        read_vector(state, RATE),
    )


def write_motion(state: FixArray, body: Motion) -> None:
    """Sets the body's part of a state, and leaves the time and the models' parts."""
    write_vector(state, POSITION, body.position_m)
    write_vector(state, VELOCITY, body.velocity_m_s)
    state[ORIENTATION], x, y, z = body.orientation
    write_vector(state, ORIENTATION + 1, Vector(x, y, z))
    write_vector(state, RATE, body.angular_velocity_rad_s)


def _predict(system: System, start: Motion) -> Motion:
    state, rates, half_s = system.state, system.rates, system.step_s >> 1
    middle = Motion(
        advanced(start.position_m, start.velocity_m_s, half_s),
        advanced(start.velocity_m_s, read_vector(rates, VELOCITY), half_s),
        turned(start.orientation, start.angular_velocity_rad_s, half_s),
        advanced(start.angular_velocity_rad_s, read_vector(rates, RATE), half_s),
    )
    system.predicted[TIME] = state[TIME] + half_s
    write_motion(system.predicted, middle)
    for at in range(MODELS, len(state)):
        system.predicted[at] = state[at] + rates[at] * half_s
    return middle


def total_load(slots: tuple[Slot, ...], body: Motion, medium: Medium, time_s: Fix128) -> Load:
    """It recurses, since Numba needs each model's type, and its unrolled loops leak stack."""
    if len(slots) == 0:
        return NO_LOAD
    slot = slots[0]
    load, rates = slot.model.load(body, medium, time_s, slot.state, slot.commands)
    fill(slot.rates, rates)
    return add_loads(load, total_load(slots[1:], body, medium, time_s))


def run(system: System, steps: int, every: int, samples: FixArray) -> None:
    """Take `steps`, copying the state into the next row of `samples` after each `every`."""
    state, rates, step_s, mass = system.state, system.rates, system.step_s, system.mass
    per_step = 1 / step_s
    for step in range(1, steps + 1):
        start = read_motion(state)
        middle = _predict(system, start)
        system.pilot.steer(system.predicted, system.commands)
        time_s = system.predicted[TIME]
        medium = system.environment.medium_at(middle.position_m, time_s)
        total = total_load(system.slots, middle, medium, time_s)

        acceleration = advanced(
            system.gravity_m_s2, to_world(middle.orientation, total.force_n), mass.inverse_mass
        )
        end = advance(
            mass, start, acceleration, total.torque_nm, middle.angular_velocity_rad_s, step_s
        )
        write_motion(state, end)
        write_vector(rates, VELOCITY, acceleration)
        write_vector(
            rates,
            RATE,
            scale(subtract(end.angular_velocity_rad_s, start.angular_velocity_rad_s), per_step),
        )
        state[TIME] += step_s
        for at in range(MODELS, len(state)):
            state[at] += rates[at] * step_s
        if every and step % every == 0:
            fill(samples.part((step // every - 1) * len(state), len(state)), state)
