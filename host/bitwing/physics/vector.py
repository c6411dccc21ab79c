"""Vectors in three dimensions."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing_core.exact.errors import InvalidNumber
from bitwing_core.exact.fix128 import ZERO, Fix128

if TYPE_CHECKING:
    from collections.abc import Sequence

    from bitwing_core.exact.fix128 import Number

    Numbers = Sequence[Number]


class Vector(NamedTuple):
    """Three `Fix128` components. Use this module's functions on it, since it is a tuple."""

    x: Fix128
    y: Fix128
    z: Fix128


ORIGIN = Vector(ZERO, ZERO, ZERO)


def vector(components: "Numbers") -> Vector:
    """A `Vector` from any three numbers. Raises `InvalidNumber` for another count."""
    if isinstance(components, str) or len(components) != 3:
        raise InvalidNumber("a vector has three components")
    return Vector(Fix128(components[0]), Fix128(components[1]), Fix128(components[2]))


def add(a: Vector, b: Vector) -> Vector:
    """a + b, by components. A tuple's own `+` would join them."""
    return Vector(a.x + b.x, a.y + b.y, a.z + b.z)


def subtract(a: Vector, b: Vector) -> Vector:
    """a - b, by components."""
    return Vector(a.x - b.x, a.y - b.y, a.z - b.z)


def scale(a: Vector, factor: Fix128) -> Vector:
    """Each component times the factor."""
    return Vector(a.x * factor, a.y * factor, a.z * factor)


def divide(a: Vector, divisor: Fix128) -> Vector:
    """Each component over the divisor, rounded towards zero."""
    return Vector(a.x / divisor, a.y / divisor, a.z / divisor)


def dot(a: Vector, b: Vector) -> Fix128:
    """The scalar product."""
    return a.x * b.x + a.y * b.y + a.z * b.z


def cross(a: Vector, b: Vector) -> Vector:
    """The vector product, by the right hand."""
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


def length(a: Vector) -> Fix128:
    """The Euclidean norm, in the components' own unit."""
    return dot(a, a).sqrt()


def unit(a: Vector) -> Vector:
    """The direction of a vector that is not zero, to full precision however short it is."""
    sized = divide(a, abs(a.x) + abs(a.y) + abs(a.z))
    return divide(sized, length(sized))


def multiply(a: Vector, b: Vector) -> Vector:
    """Component by component."""
    return Vector(a.x * b.x, a.y * b.y, a.z * b.z)


def advanced(a: Vector, rate: Vector, time: Fix128) -> Vector:
    """a + rate * time."""
    return add(a, scale(rate, time))
