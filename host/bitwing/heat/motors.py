"""Motors and a battery that their losses heat, each as one node cooled by the air."""

from collections.abc import Sequence
from typing import NamedTuple

from bitwing.heat.overheat import Overheat, Watch, watch
from bitwing.models.motor import Motor
from bitwing.models.protocol import NO_LOAD, Load, Rates
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import SEA_LEVEL_AIR, Medium
from bitwing_core.exact.fix128 import TWO_PI, Fix128


class Node(NamedTuple):
    """One temperature, which cools to the air through a thermal resistance."""

    capacity_j_k: Fix128
    resistance_k_w: Fix128
    max_k: Fix128

    @property
    def time_constant_s(self) -> Fix128:
        return self.capacity_j_k * self.resistance_k_w

    def steady_k(self, air_k: Fix128, loss_w: Fix128) -> Fix128:
        """Where it settles with this loss."""
        return air_k + loss_w * self.resistance_k_w


class Winding(NamedTuple):
    """What the board's estimate follows. With no current sensor, thrust gives the torque."""

    motor: Motor
    node: Node
    torque_per_thrust_m: Fix128

    def current_a(self, thrust_n: Fix128) -> Fix128:
        """What the motor draws for this thrust, in still air."""
        torque = thrust_n * self.torque_per_thrust_m
        return torque / self.motor.torque_constant + self.motor.no_load_current_a

    def friction_w(self, rev_per_s: Fix128) -> Fix128:
        return self.motor.no_load_current_a * self.motor.torque_constant * TWO_PI * rev_per_s

    def stepped(
        self, winding_k: Fix128, air_k: Fix128, thrust_n: Fix128, rev_per_s: Fix128, step_s: Fix128
    ) -> Fix128:
        """The winding's temperature `step_s` later, in K."""
        loss = self.current_a(thrust_n) ** 2 / self.motor.conductance_s + self.friction_w(rev_per_s)
        gap = self.node.steady_k(air_k, loss) - winding_k
        return winding_k + gap * step_s / self.node.time_constant_s


class Warming(NamedTuple):
    """Build one with `warming`. It must follow the powertrain, whose losses it reads."""

    losses_w: FixArray
    sources: FixArray
    per_capacity: FixArray
    per_second: FixArray
    watch: Watch
    rates: FixArray

    def initial_state(self) -> dict[str, Fix128]:
        names = (f"motor_{source}_k" if source else "battery_k" for source in self.sources)
        return dict.fromkeys(names, SEA_LEVEL_AIR.temperature_k)

    def longest_step_s(self) -> Fix128:
        return 1 / max(self.per_second) / 2

    def overheats(self) -> list[Overheat]:
        return self.watch.events(self.initial_state())

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        for node in range(len(state)):
            heating = self.losses_w[int(self.sources[node])] * self.per_capacity[node]
            cooling = (state[node] - medium.fluid.temperature_k) * self.per_second[node]
            self.rates[node] = heating - cooling
        self.watch.look(state, time_s)
        return NO_LOAD, self.rates


def warming(nodes: Sequence[Node | None], losses_w: FixArray) -> Warming:
    """A node, or None, for each of a powertrain's losses."""
    known = {source: node for source, node in enumerate(nodes) if node}
    return Warming(
        losses_w,
        FixArray(known),
        FixArray(1 / node.capacity_j_k for node in known.values()),
        FixArray(1 / node.time_constant_s for node in known.values()),
        watch([node.max_k for node in known.values()]),
        FixArray.zeros(len(known)),
    )
