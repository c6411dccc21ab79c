"""The temperature of a motor's windings, estimated from its thrust and speed.

On the board this is the module `bitwing_core.heat`, which takes RAM only if it is imported.
"""

from bitwing_core.fixed.words import (
    INPUT_LIMITED,
    KIND,
    ROTOR_BLOCK,
    SPEED_LIMITED,
    THRUST_LIMITED,
    Words,
    kernel,
    limit,
    mul_high,
    refuse_block,
    view,
)
from bitwing_core.flight.air import MAX_TEMPERATURE, MIN_TEMPERATURE
from bitwing_core.flight.propeller import WINDING
from bitwing_core.flight.rotor import MAX_SPEED

__all__ = ["HOTTEST", "winding_temperature"]

# Temperatures are in Q20 K, and steady rises in Q16 K.
HOTTEST = 1000 << 20
# The constants at WINDING. The current is scaled so that its square over 2^32 is its steady rise.
(
    MOST_THRUST,
    THRUST_SHIFT,
    CURRENT_GAIN,
    IDLE_CURRENT,
    FRICTION_GAIN,
    LONGEST_STEP,
    STEP_SHIFT,
    STEP_GAIN,
) = range(8)


def _steady_rise(rotor: Words, motor: Words, thrust: int, speed: int) -> int:
    thrust = limit(rotor, thrust, 0, motor[MOST_THRUST], THRUST_LIMITED)
    speed = limit(rotor, speed, 0, rotor[MAX_SPEED], SPEED_LIMITED)
    current = (mul_high(thrust << motor[THRUST_SHIFT], motor[CURRENT_GAIN]) << 2) + motor[
        IDLE_CURRENT
    ]
    return mul_high(current, current) + mul_high(speed << 2, motor[FRICTION_GAIN])


@kernel
def winding_temperature(
    rotor: Words, winding: int, air: int, thrust: int, speed: int, step_us: int
) -> int:
    """Steps a motor's winding, as a `TEMPERATURE_K`, from its `thrust_n` and `speed_rev_per_s`.

    The estimate `step_us` later. Start it at the air's temperature, and keep one per motor.
    """
    if rotor[KIND] != ROTOR_BLOCK:
        return refuse_block(rotor)
    if rotor[WINDING] == 0:
        return refuse_block(rotor)
    motor = view(rotor, rotor[WINDING])
    winding = limit(rotor, winding, MIN_TEMPERATURE, HOTTEST, INPUT_LIMITED)
    air = limit(rotor, air, MIN_TEMPERATURE, MAX_TEMPERATURE, INPUT_LIMITED)
    step_us = limit(rotor, step_us, 0, motor[LONGEST_STEP], INPUT_LIMITED)
    gap = ((air - winding) >> 4) + _steady_rise(rotor, motor, thrust, speed)
    # The step over the time constant, in Q35.
    share = mul_high(step_us << motor[STEP_SHIFT], motor[STEP_GAIN]) << 2
    # The product rounds down by up to three. Adding two errs on the hot, safe side.
    change = mul_high(gap << 1, share) + 2
    return limit(rotor, winding + change, MIN_TEMPERATURE, HOTTEST, INPUT_LIMITED)
