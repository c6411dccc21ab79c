"""What a wing's control laws keep from tick to tick."""

from typing import Annotated

from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.records import STEP
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State

LEAST_WEIGHT, MOST_WEIGHT = 0.6, 1.6
_MOST_INTEGRAL = 0.4
CARRYING_SPEEDS = 0.5, 2
Integral = Annotated[float, Real(-_MOST_INTEGRAL, _MOST_INTEGRAL, step=1e-7)]


class Integrals(State):
    """`weight_ratio` is learnt: the lift that a load takes, over what the file says.

    `carrying_speed` steps towards that at which the limit of lift carries the load.
    """

    roll_integral: Integral
    # The rudder needs no integral, so in logs this one has the third axis's name.
    speed_integral: Annotated[Integral, Columns(("yaw_integral",))]
    lift_integral: Integral
    weight_ratio: Annotated[float, Real(LEAST_WEIGHT, MOST_WEIGHT, step=1e-7)] = 1
    carrying_speed: Annotated[float, Real(*CARRYING_SPEEDS, step=STEP)] = 1


def integrated(integral: float, per_s: float, clock: Clock) -> float:
    """A tick later, at this rate."""
    step = coarse(per_s, STEP) * clock.step_s
    return clamp(integral + step, -_MOST_INTEGRAL, _MOST_INTEGRAL)
