"""A network that a simulated body carries, as a force model with no force."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bitwing.heat.network import Conditions, HeatLink, HeatPart, Network, network, node_names
from bitwing.heat.overheat import Overheat
from bitwing.heat.radiation import Sky
from bitwing.models.protocol import NO_LOAD, Load, Rates
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium, velocity_through
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ZERO, Fix128

MAX_CARRIED_PARTS = 64


class CarriedHeat(NamedTuple):
    """Build one with `carried_heat`. Its commands are the parts' powers.

    `sources` holds each part's place in `losses_w`, or -1. Numba cannot take text, so `names` holds
    the parts' names as code points, each ended by a zero.
    """

    network: Network
    sky: Sky
    ground_altitude_m: Fix128
    losses_w: FixArray
    sources: FixArray
    names: FixArray
    rates: FixArray

    def _parts(self) -> dict[str, Fix128]:
        names = "".join(chr(int(point)) for point in self.names).split("\0")
        return dict(zip(names, self.network.powers_w, strict=False))

    def initial_state(self) -> dict[str, Fix128]:
        return dict(zip(node_names(self._parts()), self.network.start_k, strict=True))

    def initial_commands(self) -> dict[str, Fix128]:
        return {f"{name}.power_w": power for name, power in self._parts().items()}

    def effort(self) -> int:
        return len(self.sources)

    def overheats(self) -> list[Overheat]:
        return self.network.watch.events(self.initial_state())

    def damping_per_s(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> Fix128:
        """Also writes the rates."""
        for part in range(len(commands)):
            source = int(self.sources[part])
            self.network.powers_w[part] = commands[part] + (
                self.losses_w[source] if source >= 0 else ZERO
            )
        altitude = self.ground_altitude_m - body.position_m.z
        velocity = velocity_through(body, medium)
        self.network.expose(
            Conditions(medium.fluid, velocity, altitude, self.sky, body.orientation)
        )
        return self.network.warming(state, self.rates)

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        self.damping_per_s(body, medium, time_s, state, commands)
        self.network.watch.look(state, time_s)
        return NO_LOAD, self.rates


def carried_heat(
    parts: Mapping[str, HeatPart],
    links: Sequence[HeatLink],
    sky: Sky,
    ground_altitude_m: Fix128 = ZERO,
    losses_w: FixArray | None = None,
    sources: Mapping[str, int] | None = None,
) -> CarriedHeat:
    """`sources` gives the place in a powertrain's `losses_w` that heats a part."""
    losses = losses_w or FixArray()
    places = [(sources or {}).get(name, -1) for name in parts]
    if len(parts) > MAX_CARRIED_PARTS or any("\0" in name for name in parts):
        raise InvalidModel(f"a body carries at most {MAX_CARRIED_PARTS} parts, with plain names")
    if max(places, default=-1) >= len(losses):
        raise InvalidModel("a heat part's source is a motor or battery that the airframe lacks")
    names = FixArray(ord(letter) for name in parts for letter in f"{name}\0")
    rates = FixArray.zeros(3 * len(parts))
    return CarriedHeat(
        network(parts, links), sky, ground_altitude_m, losses, FixArray(places), names, rates
    )
