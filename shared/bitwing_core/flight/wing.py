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
    TORQUE,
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
MAX_DEFLECTION, EFFECTIVENESS, ALONG, FROM_BELOW, OUTPUTS, HAS_CAMBER = 0, 1, 2, 14, 26, 38
# Its camber, for a deflection in quarter turns. The lift is in Q25, and the two drags in Q28.
FLAP_LIFT, FLAP_INDUCED_DRAG, FLAP_DRAG = 39, 40, 41
# The moment coefficient's terms, as shares of its peak in Q28, Q32 and Q30. COUPLE turns it into
# the body's torque.
MOMENT, MOMENT_PER_LIFT, FLAP_MOMENT, COUPLE, MOUNT_WORDS = 42, 43, 44, 45, 48
_MAX_FLOW = MAX_VELOCITY >> 3
# Just above the airspeed that two such flows give, in Q23. It bounds the products for the prover.
_MAX_AIRSPEED = MAX_VELOCITY * 284 // 100


def _flapped(geometry: Words, lift: int, drag: int, quarter_turns: int) -> tuple[int, int]:
    """Both in Q28, with what the control adds. Its deflection is in Q30."""
    added = mul_high(quarter_turns, geometry[FLAP_LIFT]) << 5
    induced = mul_high(mul_high(quarter_turns, geometry[FLAP_INDUCED_DRAG]), lift + (added >> 1))
    profile = mul_high(mul_high(quarter_turns, quarter_turns), geometry[FLAP_DRAG])
    return lift + added, drag + (induced << 7) + (profile << 4)


def _moment(geometry: Words, lift: int, quarter_turns: int) -> int:
    """The share of the peak moment coefficient, in Q28."""
    own = geometry[MOMENT] + mul_high(lift, geometry[MOMENT_PER_LIFT])
    return own + mul_high(quarter_turns, geometry[FLAP_MOMENT])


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
    """Puts one half's `force_n` at surface[FORCE] and `moment_nm` at surface[TORQUE].

    From the body's velocity through the air and its rotation rates, both in body axes.

    Mount 0 is the surface, and mount 1 the left half of a mirrored one. For a tail, the caller adds
    the wing's downwash to the velocity.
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
    moment = 0
    if geometry[HAS_CAMBER]:
        moment = _moment(geometry, lift, deflection << 4)
        lift, drag = _flapped(geometry, lift, drag, deflection << 4)

    # Lift is across the flow and drag along it. Each force comes out as rho V^2 C, in Q10.
    flux = mul_high(min(airspeed, _MAX_AIRSPEED), limit_density(surface, density) << 2) << 2
    chordwise = mul_high(mul_high(lift, below) - mul_high(drag, along), flux)
    normal = mul_high(mul_high(lift, along) + mul_high(drag, below), flux)
    outputs = view(geometry, OUTPUTS)
    for n in range(6):
        surface[FORCE + n] = dot_short(outputs, 2 * n, (chordwise, normal))
    if moment:
        couple = mul_high(mul_high(moment, airspeed), flux)
        for n in range(3):
            surface[TORQUE + n] += dot_short(geometry, COUPLE + n, (couple,))
