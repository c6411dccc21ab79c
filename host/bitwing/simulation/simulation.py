"""A body, its force models and its surroundings, stepped through time."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from bitwing.jit import Engine, Function, runner
from bitwing.models.protocol import ForceModel
from bitwing.physics.arrays import FixArray, Named, fill
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import GRAVITY, Motion, motion, time_step, whole_steps
from bitwing.physics.mass import MassProperties
from bitwing.physics.medium import Environment
from bitwing.physics.vector import vector
from bitwing.simulation import integrator
from bitwing.simulation.integrator import HandsOff, Pilot, Slot, System
from bitwing_core.exact.errors import InvalidModel, StepTooLong
from bitwing_core.exact.fix128 import ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

BODY_NAMES = [
    "time_s",
    "north_m",
    "east_m",
    "down_m",
    "north_m_s",
    "east_m_s",
    "down_m_s",
    "orientation_w",
    "orientation_x",
    "orientation_y",
    "orientation_z",
    "roll_rad_s",
    "pitch_rad_s",
    "yaw_rad_s",
]
# CPython takes about as long over this many steps as Numba takes to compile.
WORTH_COMPILING = 20_000
CHUNK_STEPS = 20_000


class Place(NamedTuple):
    """A model, with its windows on the state and the commands."""

    model: ForceModel
    state: FixArray
    commands: FixArray


def _declared(
    name: str, model: object, what: Literal["initial_state", "initial_commands"]
) -> dict[str, Fix128]:
    return {f"{name}.{key}": value for key, value in getattr(model, what, dict)().items()}


class Simulation:
    """A rigid body under its force models, stepped at `rate_hz`.

    `state` and `commands` hold each model's numbers as "model.number".

    Both engines give the same bits. "auto" compiles when the run is long, or was compiled before.
    """

    def __init__(
        self,
        mass: MassProperties,
        models: Mapping[str, ForceModel],
        start: Motion | None = None,
        environment: Environment | None = None,
        rate_hz: "Number" = 1000,
        gravity_m_s2: "Numbers" = GRAVITY,
        pilot: Pilot | None = None,
        engine: Engine = "auto",
    ) -> None:
        self.rate_hz = time_step(rate_hz)
        step_s = 1 / self.rate_hz
        for name, model in models.items():
            if not isinstance(model, tuple) or not hasattr(model, "load"):
                raise InvalidModel(f"{name} must be a NamedTuple with a `load` method")
            if hasattr(model, "longest_step_s"):
                self._check_rate(name, (1 / model.longest_step_s()).floor())
        states = [_declared(name, model, "initial_state") for name, model in models.items()]
        commands = [_declared(name, model, "initial_commands") for name, model in models.items()]
        self.state = Named(
            dict.fromkeys(BODY_NAMES, ZERO) | {k: v for own in states for k, v in own.items()}
        )
        self.commands = Named({key: value for own in commands for key, value in own.items()})
        integrator.write_motion(self.state.numbers, start or motion())

        predicted, rates = (FixArray.zeros(len(self.state.numbers)) for _ in range(2))
        slots = []
        state_at = integrator.MODELS
        command_at = 0
        self.models = dict(models)
        self.places: dict[str, Place] = {}
        for name, own_state, own_commands in zip(models, states, commands, strict=True):
            window = state_at, len(own_state)
            orders = self.commands.numbers.part(command_at, len(own_commands))
            self.places[name] = Place(models[name], self.state.numbers.part(*window), orders)
            slots.append(Slot(models[name], predicted.part(*window), orders, rates.part(*window)))
            state_at = state_at + len(own_state)
            command_at = command_at + len(own_commands)
        self.system = System(
            mass,
            tuple(slots),
            environment or Atmosphere(),
            pilot or HandsOff(),
            vector(gravity_m_s2),
            step_s,
            self.state.numbers,
            predicted,
            rates,
            self.commands.numbers,
        )
        self.steps = 0
        self.effort = 1 + sum(getattr(model, "effort", int)() for model in models.values())
        self._runner = runner(integrator.run, engine)

    @property
    def motion(self) -> Motion:
        """The body's position, velocity, orientation and spin, now."""
        return integrator.read_motion(self.state.numbers)

    @property
    def state_hash(self) -> str:
        """SHA-256 of the state's raw numbers, little-endian."""
        return hashlib.sha256(self.state.numbers.memory).hexdigest()

    def ask(self, name: str, method: str) -> Any:
        """Call one of a model's methods with what its `load` would get at this instant."""
        model, state, commands = self.places[name]
        body = self.motion
        time_s = self.state["time_s"]
        medium = self.system.environment.medium_at(body.position_m, time_s)
        return getattr(model, method)(body, medium, time_s, state, commands)

    def check_step(self) -> None:
        """Raises `StepTooLong` if a model says that it is now too stiff for the step."""
        for name, least_hz in self.least_rates_hz().items():
            self._check_rate(name, least_hz)

    def least_rates_hz(self) -> dict[str, Fix128]:
        """The slowest stable stepping at this instant, for each model that states its damping."""
        damped = (name for name, model in self.models.items() if hasattr(model, "damping_per_s"))
        return {name: self.ask(name, "damping_per_s") * 2 for name in damped}

    def _check_rate(self, name: str, least_hz: Fix128) -> None:
        if least_hz > self.rate_hz:
            raise StepTooLong(
                f"{name} is too stiff for this rate; use {int(least_hz) + 1} Hz or more"
            )

    def steps_in(self, seconds: "Number") -> int:
        """The nearest whole number of its steps to this time."""
        return whole_steps(seconds, self.rate_hz)

    def prepare(self, steps: int) -> tuple[Function, bool]:
        """The stepping function for a run this long, and whether it is compiled."""
        return self._runner(
            (self.system, 0, 0, FixArray()), (steps + self.steps) * self.effort >= WORTH_COMPILING
        )

    def run(self, seconds: "Number") -> None:
        """Moves on by this time, to the nearest step."""
        for _ in self.chunks(self.steps_in(seconds)):
            pass

    def chunks(self, steps: int, every: int = 0) -> Iterator[FixArray]:
        """Take `steps`, pausing now and then to yield the states after each `every` of them."""
        width = len(self.state.numbers)
        empty = FixArray()
        run, compiled = self.prepare(steps)
        if self.steps == 0 and steps:
            self.check_step()
            # A trial step gives the rates from which the first real one predicts its middle.
            start = FixArray(self.state.numbers)
            run(self.system, 1, 0, empty)
            fill(self.state.numbers, start)
        period = every or 1
        size = max((CHUNK_STEPS if compiled else CHUNK_STEPS // 100) // period, 1) * period
        for done in range(0, steps, size):
            count = min(size, steps - done)
            samples = FixArray.zeros(width * (count // every if every else 0))
            run(self.system, count, every, samples)
            self.steps += count
            if self.steps % CHUNK_STEPS < count:
                self.check_step()
            yield samples
