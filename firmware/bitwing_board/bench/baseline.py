"""The kernels' calculations as a skilled user would write them with floats.

The constants are written into the code as literals, and library functions arrive as defaults:
both are quicker than looking up a global. Several results go into a list, which is quicker than
making a tuple. There are no range checks.
"""

import math
from typing import TYPE_CHECKING

import micropython

if TYPE_CHECKING:
    from collections.abc import Callable

    Maths = Callable[..., float]
    THRUST_GAIN = TWO_AREAS = ZERO_LIFT = STALL = NEGATIVE_STALL = SEPARATION = SLOPE = 0.0
    INDUCED = ZERO_LIFT_DRAG = STALL_LIFT = STALL_DRAG = LIFT_PAST_STALL = DRAG_PAST_STALL = 0.0

_RESULTS = [0.0] * 12


@micropython.native
def sin_cos(
    angle: float, sin: "Maths" = math.sin, cos: "Maths" = math.cos, out: list[float] = _RESULTS
) -> None:
    out[0] = sin(angle)
    out[1] = cos(angle)


@micropython.native
def atan2(y: float, x: float, atan2: "Maths" = math.atan2) -> float:
    return atan2(y, x)


@micropython.native
def sqrt(value: float, sqrt: "Maths" = math.sqrt) -> float:
    return sqrt(value)


@micropython.native
def thrust(density: float, speed: float) -> float:
    return THRUST_GAIN * density * speed * speed


@micropython.native
def hover_power(thrust: float, density: float, sqrt: "Maths" = math.sqrt) -> float:
    return thrust * sqrt(thrust / (TWO_AREAS * density))


@micropython.native
def coefficients(angle: float, out: list[float] = _RESULTS) -> None:
    angle -= ZERO_LIFT
    if NEGATIVE_STALL <= angle <= STALL:
        lift = out[0] = SLOPE * angle
        out[1] = ZERO_LIFT_DRAG + INDUCED * lift * lift
        return
    size = -angle if angle < 0.0 else angle
    if size < SEPARATION:
        size -= STALL
        lift = STALL_LIFT + LIFT_PAST_STALL * size
        out[0] = -lift if angle < 0.0 else lift
        out[1] = STALL_DRAG + DRAG_PAST_STALL * size
    else:
        angle += angle
        out[0] = math.sin(angle)
        out[1] = ZERO_LIFT_DRAG + 1.0 - math.cos(angle)
