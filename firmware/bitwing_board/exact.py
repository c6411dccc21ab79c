"""The exact tier for a script on the board. Importing it puts the CORDIC loop into viper."""

from typing import TYPE_CHECKING

import micropython

from bitwing_core.exact import cordic
from bitwing_core.exact.calls import exact_model
from bitwing_core.exact.fix128 import Fix128, atan2
from bitwing_core.exact.integers import from_bytes, to_bytes
from bitwing_core.exact.rotor import Rotor, hover_induced_velocity_m_s, ideal_hover_power_w
from bitwing_core.exact.surface import LiftDragSurface

if TYPE_CHECKING:
    from viper_types import ptr32, uint

__all__ = [
    "Fix128",
    "LiftDragSurface",
    "Rotor",
    "atan2",
    "exact_model",
    "hover_induced_velocity_m_s",
    "ideal_hover_power_w",
]

_BYTES = 12
_ANGLES = bytearray(b"".join(to_bytes(angle, _BYTES) for angle in cordic.ANGLES))


@micropython.viper
def _iterate_words(state: "ptr32", angles: "ptr32", steps: int, vectoring: int) -> None:
    """`cordic.iterate` on x, y and the angle, each held in three words, lowest first."""
    for step in range(steps):
        # All ones to turn anticlockwise. To subtract is to add the complement and a carry.
        turn = state[5] >> 31 if vectoring else (state[8] >> 31) ^ -1
        x_carry = angle_carry = turn & 1
        y_carry = x_carry ^ 1
        for word in range(3):
            x = state[word]
            y = state[word + 3]
            angle = state[word + 6]
            x_above = state[word + 1] if word < 2 else x >> 31
            y_above = state[word + 4] if word < 2 else y >> 31
            x_change = (int(uint(y) >> step) | (y_above << 1 << (31 - step))) ^ turn
            y_change = (int(uint(x) >> step) | (x_above << 1 << (31 - step))) ^ turn ^ -1
            angle_change = angles[step * 3 + word] ^ turn

            total = state[word] = x + x_change + x_carry
            x_carry = ((x & x_change) | ((x | x_change) & (total ^ -1))) >> 31 & 1
            total = state[word + 3] = y + y_change + y_carry
            y_carry = ((y & y_change) | ((y | y_change) & (total ^ -1))) >> 31 & 1
            total = state[word + 6] = angle + angle_change + angle_carry
            angle_carry = (
                (angle & angle_change) | ((angle | angle_change) & (total ^ -1))
            ) >> 31 & 1


def _iterate(x: int, y: int, angle: int, vectoring: bool) -> tuple[int, int, int]:
    state = bytearray(to_bytes(x, _BYTES) + to_bytes(y, _BYTES) + to_bytes(angle, _BYTES))
    _iterate_words(state, _ANGLES, cordic.STEPS, vectoring)
    return (
        from_bytes(state[:_BYTES]),
        from_bytes(state[_BYTES:-_BYTES]),
        from_bytes(state[-_BYTES:]),
    )


cordic.iterate = _iterate
