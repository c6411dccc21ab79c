"""Conversions between SI numbers and the words that kernels take.

They work in floats, which use the heap: convert while setting up or displaying, not in the loop.
"""

import math

from bitwing_core.fixed.trigonometry import TURN

_LIMIT = (1 << 30) - 1


class Scale:
    """A quantity held as its SI value times 2^bits."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.words_per_unit = 2.0**bits

    def word(self, value: float) -> int:
        """The nearest word. Beyond +-2^30 it is the last word, which a kernel then flags."""
        scaled = value * self.words_per_unit
        if abs(scaled) >= _LIMIT:
            return _LIMIT if scaled > 0 else -_LIMIT
        return round(scaled)

    def si(self, word: int) -> float:
        """The value that a word stands for, as a float."""
        return word / self.words_per_unit


class AngleScale(Scale):
    """An angle, given in a unit of which `per_turn` make a turn."""

    def __init__(self, per_turn: float) -> None:
        self.words_per_unit = TURN / per_turn

    def word(self, value: float) -> int:
        """The nearest word within half a turn."""
        return (round(value * self.words_per_unit) + TURN // 2) % TURN - TURN // 2


ANGLE_RAD = AngleScale(2 * math.pi)
ANGLE_DEG = AngleScale(360)
RATIO = Scale(28)
DENSITY_KG_M3 = Scale(28)
PRESSURE_PA = Scale(12)
TEMPERATURE_K = Scale(20)
VELOCITY_M_S = Scale(22)
RATE_RAD_S = Scale(24)
NUMBER = Scale(16)
