"""The inverses that a wing's stages multiply by.

Each takes a step of Newton's method in each tick, at a sixth of the cost of a division.
"""

from typing import Annotated

from bitwing_core.control.glider.records import STEP
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State

# The range of every inverse.
_LEAST, _MOST = 1 / 32, 6.5
Inverse = Annotated[float, Real(_LEAST, _MOST, step=STEP)]


class Inverses(State):
    per_speed: Inverse = 1
    per_load: Inverse = 1
    per_pitot_pressure: Inverse = 1
    per_true_speed_ratio: Inverse = 1
    per_reach: Inverse = 1
    per_weight_ratio: Inverse = 1


def nearer(inverse: float, value: float) -> float:
    """The inverse of this positive value, from that of the value before."""
    shortfall = clamp(coarse(1 - coarse(value, STEP) * inverse, STEP), -0.5, 1)
    return clamp(inverse + coarse(inverse * shortfall, STEP / 2), _LEAST, _MOST)
