"""The force and torque of a rotor on its body. Its coefficients vary with inflow and speed."""

from bitwing_core.fixed.products import dot_short
from bitwing_core.fixed.words import (
    FORCE,
    INPUT_LIMITED,
    KIND,
    ROTOR_BLOCK,
    SPEED_LIMITED,
    TORQUE,
    Words,
    kernel,
    limit,
    mul_high,
    refuse_block,
    view,
)
from bitwing_core.flight.air import MAX_VELOCITY, limit_density
from bitwing_core.flight.rotor import MAX_SPEED, ROTOR_WORDS

ADVANCE_CELLS = 32
SHARE_BITS = 10
# These follow the still-air fields. TABLE is where the table starts, after the mounts. WINDING is
# where the constants of the motor's heating start, or zero.
(
    LAST_MOUNT,
    TABLE,
    INFLOW_REACH,
    INFLOW_SHIFT,
    INFLOW_GAIN,
    LOW_SPEED,
    ROW_GAIN,
    LAST_ROW,
    WINDING,
    MOUNTS,
) = range(ROTOR_WORDS, ROTOR_WORDS + 10)
# A mount is the force from the thrust (3), then the torque from thrust and shaft torque (3 pairs).
MOUNT_WORDS = 9
# The table holds pairs of thrust and torque coefficients, within +-2^29.
ROW_WORDS = 2 * (ADVANCE_CELLS + 1)

_SHARE_MASK = (1 << SHARE_BITS) - 1
_LAST_COLUMN = (ADVANCE_CELLS << SHARE_BITS) - 1


def _blend(a: int, b: int, place: int) -> int:
    return ((b - a) >> SHARE_BITS) * (place & _SHARE_MASK) + a


def _along_row(cell: Words, across: int) -> tuple[int, int]:
    return _blend(cell[0], cell[2], across), _blend(cell[1], cell[3], across)


def _coefficients(rotor: Words, speed: int, inflow: int) -> tuple[int, int]:
    table = view(rotor, rotor[TABLE])
    if rotor[INFLOW_REACH] == 0:
        return table[0], table[1]
    across = 0
    if inflow > 0:
        inflow = min(inflow, rotor[INFLOW_REACH]) << rotor[INFLOW_SHIFT]
        across = (mul_high(inflow, rotor[INFLOW_GAIN]) << 3) // (((speed >> 13) + 1 >> 1) or 1)
        across = min(across, _LAST_COLUMN)
    cell = view(table, across >> SHARE_BITS << 1)
    down = rotor[LAST_ROW]
    if down:
        down = min(mul_high(max(speed - rotor[LOW_SPEED], 0), rotor[ROW_GAIN]) >> 4, down)
        cell = view(cell, (down >> SHARE_BITS) * ROW_WORDS)
    slower = _along_row(cell, across)
    if down == 0:
        return slower
    faster = _along_row(view(cell, ROW_WORDS), across)
    return _blend(slower[0], faster[0], down), _blend(slower[1], faster[1], down)


@kernel
def rotor_load(rotor: Words, mount: int, density: int, speed: int, inflow: int) -> None:
    """Puts one mount's `force_n` at rotor[FORCE] and `moment_nm` at rotor[TORQUE], in body axes.

    `inflow` is the hub's speed through the air along the thrust. Mounts count from zero.

    Leaves three words each at FORCE and TORQUE.
    """
    if rotor[KIND] != ROTOR_BLOCK:
        refuse_block(rotor)
        return
    speed = limit(rotor, speed, 0, rotor[MAX_SPEED], SPEED_LIMITED)
    inflow = limit(rotor, inflow, -MAX_VELOCITY, MAX_VELOCITY, SPEED_LIMITED)
    thrust, torque = _coefficients(rotor, speed, inflow)
    pressure = mul_high(mul_high(speed << 2, speed << 2), limit_density(rotor, density) << 2) << 2
    thrust, torque = mul_high(pressure, thrust), mul_high(pressure, torque)
    mount = limit(rotor, mount, 0, rotor[LAST_MOUNT], INPUT_LIMITED)
    place = view(rotor, mount * MOUNT_WORDS + MOUNTS)
    for axis in range(3):
        rotor[FORCE + axis] = dot_short(place, axis, (thrust,))
        rotor[TORQUE + axis] = dot_short(place, 3 + 2 * axis, (thrust, torque))
