"""Vectors. Like any helper, these run on floats as they stand, and the compiler inlines them."""

from collections.abc import Sequence
from typing import NamedTuple

from bitwing_core.fixed.functions import clamp

# What `sum` starts from.
_NOTHING: object = 0


class Vector(NamedTuple):
    """Three components. Vectors add and subtract, and a number multiplies or divides one."""

    x: float
    y: float
    z: float

    def __add__(self, other: Sequence[float]) -> "Vector":  # type: ignore[override]
        return Vector(*[a + b for a, b in zip(self, other, strict=True)])

    def __sub__(self, other: Sequence[float]) -> "Vector":
        return Vector(*[a - b for a, b in zip(self, other, strict=True)])

    def __rsub__(self, other: Sequence[float]) -> "Vector":
        return Vector(*other) - self

    def __neg__(self) -> "Vector":
        return Vector(-self.x, -self.y, -self.z)

    def __mul__(self, factor: float) -> "Vector":  # type: ignore[override]
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def __truediv__(self, divisor: float) -> "Vector":
        return self * (1 / divisor)

    def __radd__(self, other: Sequence[float]) -> "Vector":
        return self if other is _NOTHING else self + other

    def __rmul__(self, factor: float) -> "Vector":  # type: ignore[override]
        return self * factor

    def clamped(self, most: float) -> "Vector":
        """With each component held within +-most."""
        return Vector(*[clamp(component, -most, most) for component in self])


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    """The scalar product of two vectors of one length."""
    return sum(x * y for x, y in zip(a, b, strict=True))


def cross(a: Sequence[float], b: Sequence[float]) -> Vector:
    """The vector product, by the right hand."""
    return Vector(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
