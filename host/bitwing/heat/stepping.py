"""A network by itself, stepped through time in surroundings that the caller sets."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bitwing.heat.network import Conditions, HeatLink, HeatPart, Network, network, node_names
from bitwing.heat.overheat import Overheat
from bitwing.heat.steady import steady_temperatures_k, uniform_temperature_k
from bitwing.jit import Engine, runner
from bitwing.physics.arrays import FixArray, Named
from bitwing.physics.body import time_step, whole_steps
from bitwing_core.exact.errors import InvalidModel, StepTooLong
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

_MAX_SPLITS = 10_000
# CPython takes about as long over this many steps of one part as Numba takes to compile.
_WORTH_COMPILING = 20_000


def _step(net: Network, now: FixArray, scratch: FixArray, step_s: Fix128, order: int) -> None:
    """Split so that no node moves more than half way to its neighbours, and none overshoots."""
    count = len(now)
    left_s = step_s
    rates = scratch.part(0, count)
    trial = scratch.part(count, count)
    while left_s > ZERO:
        splits = net.warming(now, rates) * left_s * 2
        if splits > _MAX_SPLITS:
            raise StepTooLong("a node settles in a tiny share of the step; raise the rate")
        part_s = left_s / (splits.floor() + ONE)
        target = now if order == 1 else trial
        for node in range(count):
            target[node] = now[node] + rates[node] * part_s
        if order == 2:
            # Heun's method is the mean of the start and two such steps, so it keeps their bounds.
            net.warming(trial, rates)
            for node in range(count):
                now[node] = (now[node] + trial[node] + rates[node] * part_s) >> 1
        left_s -= part_s


def _advance(
    net: Network,
    conditions: Conditions,
    changed: bool,
    now: FixArray,
    scratch: FixArray,
    step_s: Fix128,
    order: int,
    first: int,
    steps: int,
) -> None:
    if changed:
        net.expose(conditions)
    net.watch.look(now, step_s * first)
    for step in range(first + 1, first + steps + 1):
        _step(net, now, scratch, step_s, order)
        net.watch.look(now, step_s * step)


class HeatSimulation:
    """A heat network alone, stepped through time.

    `temperatures` holds each node as "part.core_k", "part.exposed_k" or "part.sheltered_k".

    `conditions` and `powers_w` may be changed between runs. Both engines give the same bits.
    """

    def __init__(
        self,
        parts: Mapping[str, HeatPart],
        links: Sequence[HeatLink] = (),
        conditions: Conditions | None = None,
        rate_hz: "Number" = 10,
        order: int = 2,
        engine: Engine = "auto",
    ) -> None:
        if order not in (1, 2):
            raise InvalidModel("the order of the steps must be 1 or 2")
        self.network = network(parts, links)
        self.conditions = conditions or Conditions()
        self.rate_hz = time_step(rate_hz)
        self.order = order
        self.steps = 0
        self.temperatures = Named(dict(zip(node_names(parts), self.network.start_k, strict=True)))
        self.powers_w = Named(dict.fromkeys(parts, ZERO))
        self.powers_w.numbers = self.network.powers_w
        self._scratch = FixArray.zeros(2 * len(self.network.start_k))
        self._exposed_to: Conditions | None = None
        self._placed = sum(part.position_m is not None for part in parts.values())
        self._runner = runner(_advance, engine)

    @property
    def state_hash(self) -> str:
        """SHA-256 of the temperatures' raw numbers."""
        return hashlib.sha256(self.temperatures.numbers.memory).hexdigest()

    def steps_in(self, seconds: "Number") -> int:
        """The nearest whole number of its steps to this time."""
        return whole_steps(seconds, self.rate_hz)

    def run(self, seconds: "Number") -> None:
        """Moves on by this time, to the nearest step."""
        self.step(self.steps_in(seconds))

    def step(self, steps: int = 1, expected: int = 0) -> None:
        """Takes so many steps. `expected` is the whole run's, if this is a piece of one."""
        changed = self.conditions != self._exposed_to
        numbers = self.temperatures.numbers, self._scratch, 1 / self.rate_hz
        arguments = self.network, self.conditions, changed, *numbers, self.order, self.steps, steps
        work = max(self.steps + steps, expected) * len(self.powers_w.index) + self._placed**2 // 10
        self._runner(arguments, work >= _WORTH_COMPILING)[0](*arguments)
        self._exposed_to = self.conditions
        self.steps += steps

    def overheats(self) -> list[Overheat]:
        """Each node that has passed its limit, in order, timed to the end of that step."""
        return self.network.watch.events(self.temperatures.index)

    def steady_state(self) -> dict[str, Fix128]:
        """Where each node settles, in K. Raises `NoSteadyState` if one cannot lose its heat."""
        self.step(0)
        return dict(zip(self.temperatures.index, steady_temperatures_k(self.network), strict=True))

    def uniform_steady_k(self) -> Fix128:
        """The one temperature that the whole would take if conduction were instant."""
        self.step(0)
        return uniform_temperature_k(self.network)
