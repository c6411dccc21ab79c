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
    HALF_AREA = EFFECTIVENESS = CELLS_PER_ADVANCE = 0.0
    CHORD_X = CHORD_Y = CHORD_Z = CHORD_ROLL = CHORD_PITCH = CHORD_YAW = 0.0
    BELOW_X = BELOW_Y = BELOW_Z = BELOW_ROLL = BELOW_PITCH = BELOW_YAW = 0.0
    TABLE: list[tuple[float, float, float, float]] = []
    MOUNTS: list[tuple[float, float, float]] = []

_RESULTS = [0.0] * 12


@micropython.native
def sin_cos(
    angle: float, sin: "Maths" = math.sin, cos: "Maths" = math.cos, out: list[float] = _RESULTS
) -> None:
    """Of an angle in radians, into the first two places of `out`."""
    out[0] = sin(angle)
    out[1] = cos(angle)


@micropython.native
def atan2(y: float, x: float, atan2: "Maths" = math.atan2) -> float:
    """In radians. The default argument saves a look-up at each call."""
    return atan2(y, x)


@micropython.native
def sqrt(value: float, sqrt: "Maths" = math.sqrt) -> float:
    """`math.sqrt` inside a function, as the kernel is."""
    return sqrt(value)


@micropython.native
def thrust(density: float, speed: float) -> float:
    """In N, from kg/m^3 and rev/s."""
    return THRUST_GAIN * density * speed * speed


@micropython.native
def hover_power(thrust: float, density: float, sqrt: "Maths" = math.sqrt) -> float:
    """The ideal power in W, from N and kg/m^3."""
    return thrust * sqrt(thrust / (TWO_AREAS * density))


@micropython.native
def coefficients(angle: float, out: list[float] = _RESULTS) -> None:
    """Of lift and drag, at an angle of attack in radians, into the first two places of `out`."""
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


@micropython.native
def wing_load(
    mount: int,
    u: float,
    v: float,
    w: float,
    p: float,
    q: float,
    r: float,
    density: float,
    deflection: float,
    atan2: "Maths" = math.atan2,
    sqrt: "Maths" = math.sqrt,
    out: list[float] = _RESULTS,
) -> None:
    """The force in N and the torque in N m, into `out`. u, v and w are in m/s, p, q, r in rad/s."""
    along = (
        CHORD_X * u + CHORD_Y * v + CHORD_Z * w + CHORD_ROLL * p + CHORD_PITCH * q + CHORD_YAW * r
    )
    below = (
        BELOW_X * u + BELOW_Y * v + BELOW_Z * w + BELOW_ROLL * p + BELOW_PITCH * q + BELOW_YAW * r
    )
    airspeed = out[6] = sqrt(along * along + below * below)
    angle = out[7] = atan2(below, along)
    angle += EFFECTIVENESS * deflection - ZERO_LIFT
    if NEGATIVE_STALL <= angle <= STALL:
        lift = SLOPE * angle
        drag = ZERO_LIFT_DRAG + INDUCED * lift * lift
    else:
        coefficients(angle + ZERO_LIFT)
        lift, drag = out[0], out[1]
    flux = HALF_AREA * density * airspeed
    forward = flux * (lift * below - drag * along)
    up = flux * (lift * along + drag * below)
    out[0] = CHORD_X * forward - BELOW_X * up
    out[1] = CHORD_Y * forward - BELOW_Y * up
    out[2] = CHORD_Z * forward - BELOW_Z * up
    out[3] = CHORD_ROLL * forward - BELOW_ROLL * up
    out[4] = CHORD_PITCH * forward - BELOW_PITCH * up
    out[5] = CHORD_YAW * forward - BELOW_YAW * up


@micropython.native
def rotor_load(
    mount: int,
    density: float,
    speed: float,
    inflow: float,
    table: list[tuple[float, float, float, float]] = TABLE,
    mounts: list[tuple[float, float, float]] = MOUNTS,
    whole: "Callable[[float], int]" = int,
    out: list[float] = _RESULTS,
) -> None:
    """For upright rotors only, which spares it five products."""
    if inflow > 0.0:
        across = CELLS_PER_ADVANCE * inflow / speed
        thrust, thrust_slope, torque, torque_slope = table[whole(across) if across < 32.0 else 32]
        thrust += thrust_slope * across
        torque += torque_slope * across
    else:
        thrust, _, torque, _ = table[0]
    pressure = density * speed * speed
    down = out[2] = thrust * pressure
    roll_arm, pitch_arm, spin = mounts[mount]
    out[3] = down * roll_arm
    out[4] = down * pitch_arm
    out[5] = torque * pressure * spin
