"""The force and torque of a surface on its body."""

from bitwing_core.fixed.products import dot_short, dot_wide
from bitwing_core.fixed.trigonometry import angle_and_length
from bitwing_core.fixed.words import (
    AIRSPEED,
    ANGLE_OF_ATTACK,
    FORCE,
    INPUT_LIMITED,
    KIND,
    SPEED_LIMITED,
    SURFACE_BLOCK,
    Words,
    kernel,
    limit,
    mul_high,
    refuse_block,
    view,
)
from bitwing_core.flight.air import MAX_VELOCITY, limit_density
from bitwing_core.flight.polar import GEOMETRY, LAST_MOUNT, lift_drag

# A mount. The first two rows turn the body's motion into the flow at the surface, in
# Q19 m/s. OUTPUTS turns the forces along the chord and lift axes into the body's force and torque.
MAX_DEFLECTION, EFFECTIVENESS, ALONG, FROM_BELOW, OUTPUTS, MOUNT_WORDS = 0, 1, 2, 14, 26, 38
_MAX_FLOW = MAX_VELOCITY >> 3


@kernel
def wing_load(
    surface: Words,
    mount: int,
    forward: int,
    right: int,
    down: int,
    roll: int,
    pitch: int,
    yaw: int,
    density: int,
    deflection: int,
) -> None:
    """From the body's velocity through the air and its rotation rates, both in body axes.

    Mount 0 is the surface, and mount 1 the left half of a mirrored one.
    Leaves three words each at FORCE and TORQUE, and AIRSPEED and ANGLE_OF_ATTACK.
    """
    if surface[KIND] != SURFACE_BLOCK:
        refuse_block(surface)
        return
    mount = limit(surface, mount, 0, surface[LAST_MOUNT], INPUT_LIMITED)
    geometry = view(surface, mount * MOUNT_WORDS + surface[GEOMETRY])
    motion = forward, right, down, roll, pitch, yaw
    along = (
        limit(surface, dot_wide(geometry, ALONG, motion), -_MAX_FLOW, _MAX_FLOW, SPEED_LIMITED) << 4
    )
    below = (
        limit(surface, dot_wide(geometry, FROM_BELOW, motion), -_MAX_FLOW, _MAX_FLOW, SPEED_LIMITED)
        << 4
    )
    angle, airspeed = angle_and_length(below, along)
    surface[ANGLE_OF_ATTACK], surface[AIRSPEED] = angle, airspeed >> 1

    if deflection:
        most = geometry[MAX_DEFLECTION]
        deflection = limit(surface, deflection, -most, most, INPUT_LIMITED)
        angle += mul_high(deflection << 2, geometry[EFFECTIVENESS])
    lift, drag = lift_drag(surface, angle)

    # Lift is across the flow and drag along it. Each force comes out as rho V^2 C, in Q10.
    flux = mul_high(airspeed, limit_density(surface, density) << 2) << 2
    chordwise = mul_high(mul_high(lift, below) - mul_high(drag, along), flux)
    normal = mul_high(mul_high(lift, along) + mul_high(drag, below), flux)
    outputs = view(geometry, OUTPUTS)
    for n in range(6):
        surface[FORCE + n] = dot_short(outputs, 2 * n, (chordwise, normal))
