"""Notes when each node first passes its limit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bitwing.physics.arrays import FixArray
from bitwing_core.exact.fix128 import ZERO, Fix128

NO_LIMIT_K = Fix128(10**9)


class Overheat(NamedTuple):
    """The first time that a node passed its limit."""

    time_s: Fix128
    node: str
    limit_k: Fix128


class Watch(NamedTuple):
    """Build one with `watch`. A time is negative until its node has overheated."""

    limits_k: FixArray
    times_s: FixArray

    def look(self, temperatures_k: FixArray, time_s: Fix128) -> None:
        for node in range(len(temperatures_k)):
            if temperatures_k[node] > self.limits_k[node] and self.times_s[node] < ZERO:
                self.times_s[node] = time_s

    def events(self, names: Iterable[str]) -> list[Overheat]:
        nodes = zip(self.times_s, names, self.limits_k, strict=True)
        return sorted(Overheat(t, name.removesuffix("_k"), k) for t, name, k in nodes if t >= 0)


def watch(limits_k: Sequence[Fix128]) -> Watch:
    """For nodes with these limits, none of which has yet been passed."""
    return Watch(FixArray(limits_k), FixArray([-1] * len(limits_k)))
