"""The medium at a point of a machine, which may not be the one at its centre of mass."""

from typing import NamedTuple, Protocol

from bitwing.physics.medium import FRESH_WATER, VACUUM, Environment, Medium, Uniform
from bitwing.physics.vector import ORIGIN, Vector
from bitwing_core.exact.fix128 import ZERO, Fix128


class Surroundings(Protocol):
    """The fluid that a wheel or a plate is in, which need not be its body's."""

    def medium_near(self, bodys: Medium, point_m: Vector, time_s: Fix128) -> Medium: ...


class BodysMedium(NamedTuple):
    """The same at every point as at the centre of mass."""

    unused: int = 0

    def medium_near(self, bodys: Medium, point_m: Vector, time_s: Fix128) -> Medium:
        return bodys


class SampledAir(NamedTuple):
    air: Environment

    def medium_near(self, bodys: Medium, point_m: Vector, time_s: Fix128) -> Medium:
        return self.air.medium_at(point_m, time_s)


class Water(NamedTuple):
    """Water up to `level_m`, a height. What is above it feels nothing."""

    water: Environment = Uniform(FRESH_WATER)
    level_m: Fix128 = ZERO

    def medium_near(self, bodys: Medium, point_m: Vector, time_s: Fix128) -> Medium:
        if -point_m.z > self.level_m:
            return Medium(VACUUM, ORIGIN)
        return self.water.medium_at(point_m, time_s)
