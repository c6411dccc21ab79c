"""A pure delay of several signals that are sampled at even steps."""

from typing import NamedTuple

from bitwing.physics.arrays import FixArray
from bitwing_core.exact.fix128 import Fix128


class Delay(NamedTuple):
    """Build one with `delay`. Part of a step is taken on the straight line between two samples."""

    rows: FixArray
    width: int
    steps: int
    part: Fix128

    def row(self, step: int) -> FixArray:
        """Where this step's samples go."""
        return self.rows.part(step % (self.steps + 2) * self.width, self.width)

    def delayed(self, step: int, signal: int) -> Fix128:
        """A signal as it comes out at this step. Before the first sample, it is as that one."""
        later = self.row(max(step - self.steps, 0))[signal]
        earlier = self.row(max(step - self.steps - 1, 0))[signal]
        return later + (earlier - later) * self.part


def delay(width: int, steps: Fix128) -> Delay:
    """A delay line for `width` numbers, full of zeros. `steps` need not be whole."""
    whole = int(steps)
    return Delay(FixArray.zeros(width * (whole + 2)), width, whole, steps - whole)
