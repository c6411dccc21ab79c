"""The notation's functions, as they run on floats. The compiler has its own form of each."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

Numbers = TypeVar("Numbers", bound=float | Sequence[float])


def clamp(value: float, low: float, high: float) -> float:
    """The value, held between the two ends. It sets no flag."""
    return min(max(value, low), high)


def sqrt(value: float) -> float:
    """The square root of a value that cannot be negative."""
    return math.sqrt(value)


def length(*components: float | Sequence[float]) -> float:
    """The length of a vector, given whole or as its components."""
    whole = (each if isinstance(each, Iterable) else [each] for each in components)
    return math.hypot(*(component for each in whole for component in each))


def sin_cos(angle_rad: float) -> tuple[float, float]:
    """The sine and the cosine."""
    return math.sin(angle_rad), math.cos(angle_rad)


def atan2(y: float, x: float) -> float:
    """The angle from the x axis to (x, y), in radians from -pi to pi. At the origin it is zero."""
    return math.atan2(y + 0.0, x + 0.0)  # A word has no negative zero.


def coarse(value: Numbers, step: float) -> Numbers:
    """The same number or vector, with leave to be up to `step` off. That makes it quicker."""
    return value
