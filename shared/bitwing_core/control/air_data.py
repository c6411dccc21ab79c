"""A glider's airspeed, angle of attack, stall margin and total-energy variometer.

Speeds are ratios to that of the best glide.
"""

from typing import NamedTuple

from bitwing_core.control import layout as at
from bitwing_core.control.arithmetic import Triple, clamp, follow, scaled, share_of_step, times
from bitwing_core.control.layout import ONE
from bitwing_core.control.sensors import age
from bitwing_core.fixed.roots import root
from bitwing_core.fixed.words import STATUS, Words, mul_high, view
from bitwing_core.flight.polar import lift_drag

# PITOT_GAIN is in Q12 Pa a count. WING says where a copy of the wing's block starts.
(
    PITOT_ZERO,
    PITOT_GAIN,
    PER_PRESSURE,
    REFERENCE_SPEED,
    SPEED_OVER_G,
    REFERENCE_LIFT,
    ANGLE_PER_LIFT,
    LEAST_ANGLE,
    STALL_ANGLE,
    WING,
    AIR_DATA_END,
) = range(at.VEHICLE, at.VEHICLE + 11)

PITOT_TIMEOUT_US = 200_000
LEAST_PRESSURE = ONE * 15 // 100
_MAX_LIFT = 4 * ONE - 1
_METRES_PER_PASCAL_Q15 = round(2**15 / (1.225 * 9.80665))


class Air(NamedTuple):
    """`pressure` is the dynamic pressure, and `lag` the true airspeed over g, in seconds."""

    pressure: int
    per_pressure: int
    indicated: int
    per_speed: int
    lag: int
    surge: int


def _dynamic_pressure(block: Words) -> int:
    """In Q4 Pa."""
    return max(block[at.PITOT] - block[PITOT_ZERO], 0) * block[PITOT_GAIN] >> 8


def read_airspeed(block: Words) -> Air:
    """Without a pitot, it takes the speed to be that of the best glide."""
    age(block, at.PITOT_AGE, at.FRESH_PITOT)
    measured = mul_high(_dynamic_pressure(block) << 7, block[PER_PRESSURE])
    if block[at.PITOT_AGE] > PITOT_TIMEOUT_US:
        block[STATUS] |= at.NO_AIRSPEED
        measured = 0 if block[at.MODE] == at.DISARMED else ONE
    pressure = clamp(measured, LEAST_PRESSURE, 15 * ONE)
    indicated = root(pressure << 12) >> 15
    speed = indicated * block[at.THINNESS] >> 14
    change = follow(block, at.SLOW_SPEED, speed << 10, share_of_step(block, 2)) >> 9
    surge = times(clamp(change, -ONE, ONE), block[SPEED_OVER_G])
    lag = min(times(speed, block[SPEED_OVER_G]), 12 * ONE)
    block[at.AIRSPEED] = scaled(block[REFERENCE_SPEED], speed << 1) << 2
    if measured < LEAST_PRESSURE:
        lag = surge = block[at.AIRSPEED] = 0
    return Air(pressure, ONE * ONE // pressure, indicated, ONE * ONE // speed, lag, surge)


def flight_rate(block: Words, axis: int) -> int:
    return clamp(block[at.RATE + axis] >> 4, -4 * ONE, 4 * ONE)


def own_acceleration(block: Words, air: Air) -> Triple:
    """In g. In a steady turn the accelerometer alone would show level flight."""
    return air.surge, times(flight_rate(block, 2), air.lag), -times(flight_rate(block, 1), air.lag)


def estimate_angle_of_attack(block: Words, air: Air) -> None:
    """The load factor gives the lift coefficient; one Newton step a tick finds it in the table."""
    load = clamp(times(-block[at.FORCE + 2], air.per_pressure), -8 * ONE, 8 * ONE)
    lift = clamp(times(load, block[REFERENCE_LIFT]), -_MAX_LIFT, _MAX_LIFT)
    follow(block, at.LIFT, lift << 10, share_of_step(block, 30))
    angle = block[at.ANGLE_OF_ATTACK]
    missing = (block[at.LIFT] >> 10) - (lift_drag(view(block, block[WING]), angle)[0] >> 16)
    angle = clamp(angle + missing * block[ANGLE_PER_LIFT], block[LEAST_ANGLE], block[STALL_ANGLE])
    block[at.ANGLE_OF_ATTACK], block[at.STALL_MARGIN] = angle, block[STALL_ANGLE] - angle


def update_variometer(block: Words) -> None:
    """Height and speed together are worth (dynamic - static pressure) / (rho g)."""
    if block[at.PRESSURE]:
        energy, share = (
            (_dynamic_pressure(block) - block[at.PRESSURE]) << 6,
            share_of_step(block, 2),
        )
        if block[at.ENERGY] == 0:
            block[at.ENERGY] = energy
        pascals_a_second = clamp(follow(block, at.ENERGY, energy, share), -1 << 18, 1 << 18) << 11
        per_pascal = (block[at.THINNESS] * block[at.THINNESS] >> 14) * _METRES_PER_PASCAL_Q15 >> 14
        follow(block, at.VARIOMETER, scaled(pascals_a_second, per_pascal), share)
