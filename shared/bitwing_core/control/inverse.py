"""The inverse of a value that changes slowly, at a sixth of the cost of a division."""

from typing import Annotated

from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse

_LEAST, _MOST, _STEP = 1 / 32, 6.5, 3e-4
Inverse = Annotated[float, Real(_LEAST, _MOST, step=_STEP)]


def nearer(inverse: float, value: float) -> float:
    """The inverse of this positive value, by a step of Newton's method from the last."""
    shortfall = clamp(coarse(1 - coarse(value, _STEP) * inverse, _STEP), -0.5, 1)
    return clamp(inverse + coarse(inverse * shortfall, _STEP / 2), _LEAST, _MOST)
