"""Flat ground through the origin of the world's axes, which rises to the north."""

from typing import NamedTuple

from bitwing.physics.vector import Vector, dot
from bitwing_core.exact.fix128 import ZERO, Fix128


class Slope(NamedTuple):
    """Build one with `slope`. `normal` points out of the ground."""

    angle_rad: Fix128
    normal: Vector
    uphill: Vector

    def height_m(self, position_m: Vector) -> Fix128:
        """Above the ground that is straight below."""
        return dot(position_m, self.normal) / -self.normal.z


def slope(angle_rad: Fix128) -> Slope:
    """Ground that rises to the north at this angle."""
    sine, cosine = angle_rad.sin_cos()
    return Slope(angle_rad, Vector(-sine, ZERO, -cosine), Vector(cosine, ZERO, -sine))
