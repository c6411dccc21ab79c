"""A rotor's thrust, torque and hover, in the scales that baking chose for it."""

from bitwing_core.fixed.roots import inverse_root, root
from bitwing_core.fixed.words import (
    HEADER_WORDS,
    KIND,
    ROTOR_BLOCK,
    SPEED_LIMITED,
    THRUST_LIMITED,
    Words,
    kernel,
    limit,
    mul_high,
    refuse_block,
)
from bitwing_core.flight.air import UNIT_DENSITY, limit_density

# The fields of a rotor's block. MAX_SPEED lies below 2^29 and MAX_THRUST below 2^28.
(
    MAX_SPEED,
    MAX_THRUST,
    THRUST_GAIN,
    TORQUE_GAIN,
    SPEED_GAIN,
    VELOCITY_GAIN,
    ROTOR_WORDS,
) = range(HEADER_WORDS, HEADER_WORDS + 7)


def _square_law(rotor: Words, gain: int, density: int, speed: int) -> int:
    """gain * density * speed^2 / 2^90."""
    speed = limit(rotor, speed, 0, rotor[MAX_SPEED], SPEED_LIMITED) << 2
    return mul_high(mul_high(speed, speed), mul_high(limit_density(rotor, density) << 2, gain))


def _limit_thrust(rotor: Words, thrust: int) -> int:
    return limit(rotor, thrust, 0, rotor[MAX_THRUST], THRUST_LIMITED)


def _root_law(rotor: Words, gain: int, thrust: int, density: int) -> int:
    """gain * sqrt(thrust / density) / 4, for a thrust within its limits."""
    density = limit_density(rotor, density)
    thin = int(density < UNIT_DENSITY)
    inverse = inverse_root(density << (thin + thin)) << thin
    return mul_high(mul_high(root(thrust) << 1, inverse) << 2, gain)


@kernel
def thrust(rotor: Words, density: int, speed: int) -> int:
    """In still air, as `thrust_n`, from a `DENSITY_KG_M3` and a `speed_rev_per_s`."""
    if rotor[KIND] != ROTOR_BLOCK:
        return refuse_block(rotor)
    return _square_law(rotor, rotor[THRUST_GAIN], density, speed)


@kernel
def torque(rotor: Words, density: int, speed: int) -> int:
    """On the shaft in still air, as `torque_nm`, from a `DENSITY_KG_M3` and a `speed_rev_per_s`."""
    if rotor[KIND] != ROTOR_BLOCK:
        return refuse_block(rotor)
    return _square_law(rotor, rotor[TORQUE_GAIN], density, speed)


@kernel
def speed_for_thrust(rotor: Words, thrust: int, density: int) -> int:
    """The `speed_rev_per_s` that gives a `thrust_n` at a `DENSITY_KG_M3`, in still air."""
    if rotor[KIND] != ROTOR_BLOCK:
        return refuse_block(rotor)
    speed = _root_law(rotor, rotor[SPEED_GAIN], _limit_thrust(rotor, thrust), density) << 2
    return limit(rotor, speed, 0, rotor[MAX_SPEED], SPEED_LIMITED)


@kernel
def hover_velocity(rotor: Words, thrust: int, density: int) -> int:
    """The induced `velocity_m_s` through the disk, for a `thrust_n` and a `DENSITY_KG_M3`."""
    if rotor[KIND] != ROTOR_BLOCK:
        return refuse_block(rotor)
    return _root_law(rotor, rotor[VELOCITY_GAIN], _limit_thrust(rotor, thrust), density)


@kernel
def hover_power(rotor: Words, thrust: int, density: int) -> int:
    """The ideal `power_w` of a hover, for a `thrust_n` and a `DENSITY_KG_M3`."""
    if rotor[KIND] != ROTOR_BLOCK:
        return refuse_block(rotor)
    thrust = _limit_thrust(rotor, thrust)
    return mul_high(thrust << 3, _root_law(rotor, rotor[VELOCITY_GAIN], thrust, density) << 1)
