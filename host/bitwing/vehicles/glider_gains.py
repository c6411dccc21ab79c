"""A wing's trim and gains, from small nudges of its exact model in the reference glide."""

from typing import NamedTuple

from bitwing.models.protocol import clamp
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.mass import transform
from bitwing.physics.vector import ORIGIN, Vector, add, scale, subtract, vector
from bitwing.simulation.glide import through_air
from bitwing.vehicles.glider_mixing import PITCH, ROLL, YAW, aileron_shift_rad, has_control
from bitwing.vehicles.glider_polar import Glides
from bitwing.vehicles.rounding import gain
from bitwing_core.control.glider.bank import RollGains
from bitwing_core.control.glider.pitch import PitchGains
from bitwing_core.control.glider.records import Trim
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_NUDGE = Fix128("0.01")
_MOST_GAIN = 7
# With more, a gyro's noise would make the servos buzz. Yaw may have more: a long wing with a
# weak rudder needs it against adverse yaw.
_MOST_RATE_GAIN = 2
# What feedback adds to the airframe's own damping, in 1/s.
_PITCH_DAMPING, _ROLL_DAMPING, _YAW_DAMPING = 5, 4, 3
# The lag that the gains allow for: of a slow servo, the loop and the filters together.
_LAG_S = Fix128("0.12")
_BANK_PER_S, _PITCH_PER_S = Fix128(3), Fix128(2)
# Feedback that adds less than the airframe's own damping is stable at any lag.
_SAFE_SHARE = Fix128("0.8")
_SPEED_BANDWIDTH_RAD_S, _MOST_PITCH_PER_SPEED = ONE, Fix128("0.8")
_MOST_TRIM_RAD_S = 10
# Below this, the elevator says too little of the lift to be divided by.
_LEAST_ELEVATOR_PER_LIFT = Fix128("0.01")
# A rudder must roll it at this rate, in rad/s, for each radian of sideslip.
_LEAST_ROLL_PER_SLIP = Fix128("0.5")
_NO_EFFECT = (
    "the controls have no effect on roll or pitch; "
    "check control_effectiveness and max_deflection_deg"
)


class Derivatives(NamedTuple):
    """Each is the angular acceleration, in rad/s^2, for a unit of demand, rate or angle."""

    demands: tuple[Vector, ...]
    rates: tuple[Vector, ...]
    slip: Vector
    attack: Vector


def derivatives_of(glides: Glides) -> Derivatives:
    """In the reference glide."""
    glide = glides.reference
    velocity = through_air(glide.angle_of_attack_rad, glide.speed_m_s)
    inverse = glides.airframe.mass_properties.inverse_inertia

    def torque(flow: Vector, rate: Vector, demand: Vector) -> Vector:
        demands = demand.x, glide.elevator + demand.y, demand.z, ZERO
        return glides.model.load(add(velocity, flow), rate, demands).torque_nm

    def per_unit(flow: Vector = ORIGIN, rate: Vector = ORIGIN, demand: Vector = ORIGIN) -> Vector:
        above, below = (
            torque(*(scale(each, nudge) for each in (flow, rate, demand)))
            for nudge in (_NUDGE, -_NUDGE)
        )
        return transform(inverse, scale(subtract(above, below), 1 / (2 * _NUDGE)))

    axes = [vector([n == axis for n in range(3)]) for axis in range(3)]
    return Derivatives(
        demands=tuple(per_unit(demand=axis) for axis in axes),
        rates=tuple(per_unit(rate=axis) for axis in axes),
        slip=per_unit(flow=Vector(ZERO, glide.speed_m_s, ZERO)),
        attack=per_unit(flow=Vector(-velocity.z, ZERO, velocity.x)),
    )


def _gain(value: Fix128) -> float:
    return gain(value, _MOST_GAIN)


def _rate_gain(value: Fix128) -> float:
    return gain(value, _MOST_RATE_GAIN)


def _pitch_power(found: Derivatives) -> Fix128:
    if found.demands[PITCH].y <= 0:
        raise NoTrim(_NO_EFFECT)
    return found.demands[PITCH].y


def trim_of(glides: Glides, found: Derivatives, pitch_per_thrust_g: Fix128) -> Trim:
    """The thrust's effect is an angular acceleration, in rad/s^2 for each g."""
    power = _pitch_power(found)
    reference = glides.reference_point
    # From the fast side, where no elevator is at its stop.
    faster = glides.at_lift(reference.lift / 2, [each.glide.elevator for each in glides.points])
    per_lift = (reference.glide.elevator - faster) / (reference.lift / 2)
    if abs(glides.protected.glide.elevator) < ONE:
        rise = glides.protected.glide.elevator - reference.glide.elevator
        per_lift = rise / (glides.protected.lift - reference.lift)
    per_lift = max(per_lift, _LEAST_ELEVATOR_PER_LIFT)
    return Trim(
        no_lift=_gain(reference.glide.elevator - per_lift * reference.lift),
        per_lift=_gain(per_lift),
        per_rad_s=_gain(-found.rates[PITCH].y / power),
        per_flap=_gain(glides.per_flap()[0]),
        per_thrust_g=_gain(-pitch_per_thrust_g / power),
        bandwidth_rad_s=gain(max(-found.attack.y, ONE).sqrt() * 3 / 2, _MOST_TRIM_RAD_S, 4),
    )


def pitch_gains(glides: Glides, found: Derivatives) -> PitchGains:
    """Feedback of lift stiffens it, but its lag may take only a quarter of the damping."""
    power = _pitch_power(found)
    lift_per_rad = 1 / glides.rad_per_lift
    reference_s = glides.reference.speed_m_s / STANDARD_GRAVITY_M_S2
    # How fast the path follows the nose.
    heave_per_s = lift_per_rad / reference_s
    damping = heave_per_s - found.rates[PITCH].y + _PITCH_DAMPING
    return PitchGains(
        pitch_per_s=_gain(min(heave_per_s * 2 / 5, _PITCH_PER_S)),
        pitch_per_speed=_gain(min(_SPEED_BANDWIDTH_RAD_S * reference_s, _MOST_PITCH_PER_SPEED)),
        lift_gain=_gain(damping / 4 / _LAG_S / lift_per_rad / power),
        pitch_rate_gain=_rate_gain(_PITCH_DAMPING / power),
    )


def _balancing(load: Vector, first: Vector, second: Vector) -> tuple[Fix128, Fix128]:
    """How much of each of the two cancels this load's roll and yaw."""
    determinant = first.x * second.z - first.z * second.x
    if abs(determinant) < _NUDGE**2:
        return -load.x / first.x if first.x else ZERO, ZERO
    return (
        (load.z * second.x - load.x * second.z) / determinant,
        (load.x * first.z - load.z * first.x) / determinant,
    )


def roll_gains(glides: Glides, found: Derivatives) -> RollGains:
    """With no rudder, a turn slips until the fin balances it."""
    if not has_control(glides.airframe, ROLL):
        return _rudder_gains(glides, found)
    aileron, rudder = found.demands[ROLL], found.demands[YAW]
    if aileron.x <= 0:
        raise NoTrim(_NO_EFFECT)
    has_rudder = rudder.z > 0
    aileron_per_turn, second = _balancing(
        found.rates[YAW], aileron, rudder if has_rudder else found.slip
    )
    aileron_per_roll = -found.rates[ROLL].x / aileron.x
    aileron_lift = max(aileron_shift_rad(glides.airframe) / glides.rad_per_lift, ONE / _MOST_GAIN)
    return RollGains(
        bank_per_s=_gain(_BANK_PER_S),
        aileron_per_roll=_gain(aileron_per_roll),
        aileron_per_turn=_gain(aileron_per_turn),
        rudder_per_turn=_gain(second if has_rudder else ZERO),
        roll_rate_gain=_rate_gain(max(_ROLL_DAMPING / aileron.x, _SAFE_SHARE * aileron_per_roll)),
        roll_integral_gain=_gain(aileron_per_roll / 2),
        yaw_rate_gain=_gain(_YAW_DAMPING / rudder.z if has_rudder else ZERO),
        full_aileron_lift=_gain(glides.points[-1].lift - aileron_lift),
        aileron_per_lift=_gain(1 / aileron_lift),
    )


def _rudder_gains(glides: Glides, found: Derivatives) -> RollGains:
    """The rudder yaws it into a slip, which the dihedral turns into a roll.

    The bank then follows as s^3 + damping s^2 + stiffness (s + bank_per_s) says.
    """
    rudder, stiffness = found.demands[YAW], found.slip.z
    if rudder.z <= 0:
        raise NoTrim(_NO_EFFECT)
    roll_per_slip = found.slip.x / min(found.rates[ROLL].x, -_NUDGE)
    if roll_per_slip < _LEAST_ROLL_PER_SLIP or stiffness <= 0:
        raise NoTrim(
            "with no ailerons, its rudder cannot roll it; give the wing more dihedral_deg "
            "and mirrored = true, or a `control`"
        )
    frequency = stiffness.sqrt()
    rudder_per_roll = stiffness / roll_per_slip / rudder.z
    damping = clamp(frequency * 3 / 2 + found.rates[YAW].z, ONE, 1 / _LAG_S)
    return RollGains(
        bank_per_s=_gain(min(frequency * 2 / 5, _BANK_PER_S)),
        aileron_per_roll=_gain(rudder_per_roll),
        aileron_per_turn=_gain(_balancing(found.rates[YAW], rudder, found.slip)[0]),
        rudder_per_turn=0.0,
        roll_rate_gain=_rate_gain(rudder_per_roll * _SAFE_SHARE),
        roll_integral_gain=_gain(rudder_per_roll / 2),
        yaw_rate_gain=_gain(damping / rudder.z),
    )
