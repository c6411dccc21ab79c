"""A battery behind a resistor divider, as a 12-bit converter reads it."""

import random

_REFERENCE_V, _FULL_COUNTS = 3.3, 4095


class Divider:
    """`ratio` is the battery's voltage over the pin's."""

    def __init__(self, ratio: float, seed: int = 0) -> None:
        self.voltage_v = 0.0
        self._ratio = ratio
        self._random = random.Random(f"divider {seed}")

    def counts(self) -> int:
        """A new sample, with one count of noise."""
        exact = self.voltage_v / self._ratio / _REFERENCE_V * _FULL_COUNTS
        return min(max(round(self._random.gauss(exact, 1)), 0), _FULL_COUNTS)
