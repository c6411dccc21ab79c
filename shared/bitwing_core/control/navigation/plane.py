"""Vectors in the horizontal plane."""

from collections.abc import Sequence
from typing import NamedTuple

from bitwing_core.fixed.formats import Columns
from bitwing_core.fixed.functions import clamp, coarse

# The step to which a unit vector is worked.
UNIT_STEP = 1e-3


class Flat(NamedTuple):
    """Flats add and subtract, and a number multiplies one."""

    north: float
    east: float

    def __add__(self, other: Sequence[float]) -> "Flat":  # type: ignore[override]
        return Flat(self.north + other[0], self.east + other[1])

    def __sub__(self, other: Sequence[float]) -> "Flat":
        return Flat(self.north - other[0], self.east - other[1])

    def __neg__(self) -> "Flat":
        return Flat(-self.north, -self.east)

    def __mul__(self, factor: float) -> "Flat":  # type: ignore[override]
        return Flat(self.north * factor, self.east * factor)

    @property
    def size(self) -> float:
        """Its greater component, which is within 30% of its length."""
        return max(abs(self.north), abs(self.east))

    @property
    def length(self) -> float:
        """Within 3%, with no root."""
        north, east = abs(self.north), abs(self.east)
        most, least = max(north, east), min(north, east)
        return max(most, most * (29 / 32) + least * (15 / 32))

    @property
    def rightward(self) -> "Flat":
        """Turned a quarter clockwise, as seen from above."""
        return Flat(-self.east, self.north)

    def along(self, other: "Flat") -> float:
        """The scalar product."""
        return self.north * other.north + self.east * other.east

    def across(self, other: "Flat") -> float:
        """The vector product. It is positive if the other points to the right of this."""
        return self.north * other.east - self.east * other.north

    def turned(self, turn: "Flat") -> "Flat":
        """Clockwise, by the bearing of `turn`, and times its length."""
        return self * turn.north + self.rightward * turn.east

    def clamped(self, most: float) -> "Flat":
        """With each component held within +-most."""
        return Flat(clamp(self.north, -most, most), clamp(self.east, -most, most))


NOWHERE, NORTH = Flat(0, 0), Flat(1, 0)


class Bearing(NamedTuple):
    """The `direction` is a unit long, but shorter within a metre."""

    distance_m: float
    per_m: float
    direction: Flat


def bearing_of(offset_m: Flat) -> Bearing:
    """How far it is to the end of this offset, and which way."""
    offset_m = coarse(offset_m, 0.03)
    distance_m = coarse(offset_m.length, 0.03)
    per_m = coarse(1 / max(distance_m, 1), 1e-6)
    return Bearing(distance_m, per_m, coarse(offset_m * per_m, UNIT_STEP).clamped(1))


def by_bearing(pattern: str) -> Columns:
    """A Flat's names in logs, as in `wind_north_m_s`."""
    return Columns((pattern.format("north"), pattern.format("east")))
