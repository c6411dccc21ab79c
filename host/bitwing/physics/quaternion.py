"""Orientations: unit quaternions that turn body axes (forward, right, down) into world axes."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.physics.vector import Vector, add, cross, scale
from bitwing_core.exact.errors import DegenerateOrientation
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number


class Quaternion(NamedTuple):
    """An orientation: the rotation from body axes to world axes."""

    w: Fix128
    x: Fix128
    y: Fix128
    z: Fix128


LEVEL = Quaternion(ONE, ZERO, ZERO, ZERO)
_NEARLY_UNIT = ONE >> 16
_THREE_QUARTERS = ONE * 3 / 4
_FIVE_EIGHTHS = ONE * 5 / 8


def normalised(q: Quaternion) -> Quaternion:
    """The same rotation, of unit length. Raises `DegenerateOrientation` for zero."""
    square = q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z
    if square == ZERO:
        raise DegenerateOrientation("an orientation must not be the zero quaternion")
    excess = square - ONE
    if abs(excess) < _NEARLY_UNIT:
        # The series for 1 / sqrt(1 + e), whose next term is below 2^-64.
        inverse = ONE - (excess >> 1) * (ONE - excess * (_THREE_QUARTERS - excess * _FIVE_EIGHTHS))
    else:
        inverse = ONE / square.sqrt()
    return Quaternion(q.w * inverse, q.x * inverse, q.y * inverse, q.z * inverse)


def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    """The turn `a`, then the turn `b` about the new axes."""
    return Quaternion(
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    )


def to_world(q: Quaternion, v: Vector) -> Vector:
    """A vector in the axes of a body with this orientation, in north, east and down."""
    axis = Vector(q.x, q.y, q.z)
    half = cross(axis, v)
    twice = add(half, half)
    return add(add(v, scale(twice, q.w)), cross(axis, twice))


def to_body(q: Quaternion, v: Vector) -> Vector:
    """A vector in north, east and down, in the axes of a body with this orientation."""
    return to_world(Quaternion(-q.w, q.x, q.y, q.z), v)


def turned(q: Quaternion, rate_rad_s: Vector, time_s: Fix128) -> Quaternion:
    """By Cayley's formula, which with the midpoint rule keeps angular momentum exactly."""
    half = scale(rate_rad_s, time_s >> 1)
    return normalised(compose(q, Quaternion(ONE, half.x, half.y, half.z)))


def from_euler(roll_rad: "Number", pitch_rad: "Number", yaw_rad: "Number") -> Quaternion:
    """Yaw, then pitch, then roll."""
    roll_sine, roll_cosine = (Fix128(roll_rad) >> 1).sin_cos()
    pitch_sine, pitch_cosine = (Fix128(pitch_rad) >> 1).sin_cos()
    yaw_sine, yaw_cosine = (Fix128(yaw_rad) >> 1).sin_cos()
    yaw = Quaternion(yaw_cosine, ZERO, ZERO, yaw_sine)
    pitch = Quaternion(pitch_cosine, ZERO, pitch_sine, ZERO)
    return compose(compose(yaw, pitch), Quaternion(roll_cosine, roll_sine, ZERO, ZERO))
