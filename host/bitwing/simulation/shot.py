"""A ball's flight, from its launch to the ground."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.jit import Engine, runner
from bitwing.models.ball import Ball
from bitwing.models.curves import blend
from bitwing.physics.arrays import FixArray, fill
from bitwing.physics.body import Motion, motion
from bitwing.physics.humid import humid_air
from bitwing.physics.medium import Environment
from bitwing.physics.vector import Vector, advanced, length, subtract
from bitwing.simulation import integrator
from bitwing.simulation.integrator import POSITION, RATE, TIME, VELOCITY, System, read_vector
from bitwing.simulation.simulation import WORTH_COMPILING, Simulation
from bitwing_core.exact.errors import InvalidModel, NoConvergence
from bitwing_core.exact.fix128 import ZERO, Fix128, atan2

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

LONGEST_FLIGHT_S = 600


class Landing(NamedTuple):
    """Where the ball's centre comes down to zero height. North is the target line."""

    carry_m: Fix128
    downrange_m: Fix128
    right_m: Fix128
    apex_m: Fix128
    time_s: Fix128
    speed_m_s: Fix128
    descent_rad: Fix128
    spin_rad_s: Fix128


def launch(
    speed_m_s: "Number",
    elevation_rad: "Number",
    direction_rad: "Number" = 0,
    backspin_rad_s: "Number" = 0,
    sidespin_rad_s: "Number" = 0,
    height_m: "Number" = 0,
) -> Motion:
    """A ball's motion as it leaves, with north as the target line.

    A positive direction is to the right, and positive sidespin curves to the left.
    """
    speed = Fix128(speed_m_s)
    back = Fix128(backspin_rad_s)
    side = Fix128(sidespin_rad_s)
    if min(speed, Fix128(height_m)) < 0:
        raise InvalidModel("a launch's speed and height must be zero or more")
    (up, level) = Fix128(elevation_rad).sin_cos()
    (right, ahead) = Fix128(direction_rad).sin_cos()
    velocity = speed * level * ahead, speed * level * right, -speed * up
    spin = -back * right - side * up * ahead, back * ahead - side * up * right, -side * level
    return motion((0, 0, -Fix128(height_m)), velocity, angular_velocity_rad_s=spin)


def _fly(system: System, most_steps: int, before: FixArray) -> tuple[int, Fix128]:
    """The steps to the ground and the greatest height. `before` keeps the last state above it."""
    state = system.state
    nothing = before.part(0, 0)
    # A trial step gives the rates from which the first real one predicts its middle.
    fill(before, state)
    integrator.run(system, 1, 0, nothing)
    fill(state, before)
    apex = -state[POSITION + 2]
    for step in range(most_steps):
        fill(before, state)
        integrator.run(system, 1, 0, nothing)
        apex = max(apex, -state[POSITION + 2])
        if state[POSITION + 2] >= ZERO:
            return step + 1, apex
    raise NoConvergence("the ball has not landed after ten minutes; check the wind and its lift")


class Range:
    """One ball in one air, for any number of shots. "auto" compiles once they add up."""

    def __init__(
        self,
        ball: Ball,
        air: Environment | None = None,
        rate_hz: "Number" = 100,
        engine: Engine = "auto",
    ) -> None:
        self.simulation = Simulation(
            ball.mass, {"ball": ball}, None, air or humid_air(), rate_hz, engine=engine
        )
        self._runner = runner(_fly, engine)
        self._steps_so_far = 0

    def place(self, start: Motion) -> None:
        """Puts the ball at its launch, at time zero."""
        system = self.simulation.system
        fill(system.rates, FixArray.zeros(len(system.rates)))
        integrator.write_motion(system.state, start)
        system.state[TIME] = ZERO
        self.simulation.steps = 0

    def shot(self, start: Motion) -> Landing:
        """Flies the ball from a `launch` until it comes down, and gives its `Landing`."""
        self.place(start)
        self.simulation.check_step()
        system = self.simulation.system
        state = system.state
        before = FixArray.zeros(len(system.state))
        arguments = system, self.simulation.steps_in(LONGEST_FLIGHT_S), before
        fly, _ = self._runner(arguments, self._steps_so_far >= WORTH_COMPILING)
        self.simulation.steps, apex = fly(*arguments)
        self._steps_so_far += self.simulation.steps
        fall = state[POSITION + 2] - before[POSITION + 2]
        share = -before[POSITION + 2] / fall if fall else ZERO

        def landed(at: int) -> Vector:
            last = read_vector(before, at)
            return advanced(last, subtract(read_vector(state, at), last), share)

        place = landed(POSITION)
        velocity = landed(VELOCITY)
        speed = length(velocity)
        level = length(velocity._replace(z=ZERO))
        return Landing(
            length(subtract(place, start.position_m)._replace(z=ZERO)),
            place.x,
            place.y,
            apex,
            blend(before[TIME], state[TIME], share),
            speed,
            atan2(velocity.z, level) if speed else ZERO,
            length(landed(RATE)),
        )
