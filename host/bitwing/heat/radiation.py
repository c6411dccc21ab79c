"""Radiation from the sun, from the ground and from the sky behind."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.curves import blend
from bitwing.physics.atmosphere import EARTH_RADIUS_M
from bitwing.physics.medium import SEA_LEVEL_AIR, Fluid
from bitwing.physics.vector import ORIGIN, Vector, unit, vector
from bitwing_core.exact.errors import InvalidMedium
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

SPACE_K = Fix128("2.725")
# Stefan and Boltzmann's constant, for temperatures in thousands of kelvin.
_SIGMA = Fix128("56703.74419")
_MILLI = Fix128("0.001")
# A clear sky passes 70% of an overhead sun, and a sun on the horizon crosses 38 times that air.
_DEPTH = -Fix128("0.7").log()
_LOWEST_SUN = ONE / 38


def black_body_w_m2(temperature_k: Fix128) -> Fix128:
    """What a black body radiates, by Stefan and Boltzmann's law."""
    thousands = temperature_k * _MILLI
    square = thousands * thousands
    return _SIGMA * square * square


def black_body_k(flux_w_m2: Fix128) -> Fix128:
    """The temperature at which a black body radiates this much."""
    return (flux_w_m2 / _SIGMA).sqrt().sqrt() * 1000


class Light(NamedTuple):
    """In W/m^2: the sun's beam, and the means over a sphere of reflected light and of heat."""

    sun: Fix128
    reflected: Fix128
    thermal: Fix128


class Sky(NamedTuple):
    """Build one with `sky`. A `background_k` of zero follows the air."""

    sun_w_m2: Fix128
    towards_sun: Vector
    albedo: Fix128
    ground_k: Fix128
    background_k: Fix128
    water_k: Fix128

    def light(self, air: Fluid, altitude_m: Fix128) -> Light:
        planet = EARTH_RADIUS_M / (EARTH_RADIUS_M + max(altitude_m, ZERO))
        dip = (ONE - planet * planet).sqrt()
        ground_view = (ONE - dip) >> 1
        height = -self.towards_sun.z
        above = air.pressure_pa / SEA_LEVEL_AIR.pressure_pa
        sun = ZERO
        if self.sun_w_m2 != ZERO and height >= -dip:
            sun = self.sun_w_m2 * (-_DEPTH * above / max(height, _LOWEST_SUN)).exp()
        behind = black_body_w_m2(self.background_k)
        if self.background_k == ZERO:
            behind = blend(
                black_body_w_m2(SPACE_K), black_body_w_m2(air.temperature_k), min(above, ONE)
            )
        reflected = sun * self.albedo * max(height, ZERO) * ground_view
        return Light(sun, reflected, blend(behind, black_body_w_m2(self.ground_k), ground_view))


def sky(
    sun_w_m2: "Number" = 0,
    towards_sun: "Numbers" = (0, 0, -1),
    albedo: "Number" = "0.3",
    ground_k: "Number" = "288.15",
    background_k: "Number | None" = None,
    water_k: "Number" = "288.15",
) -> Sky:
    """The sun's flux is that above the air, and its direction is in world axes."""
    sun, share, ground, water = map(Fix128, (sun_w_m2, albedo, ground_k, water_k))
    behind = ZERO if background_k is None else Fix128(background_k)
    if sun < 0 or not 0 <= share <= 1 or vector(towards_sun) == ORIGIN:
        raise InvalidMedium("the sun needs a direction and no negative flux; albedo is 0 to 1")
    if min(ground, water) <= 0 or (background_k is not None and behind <= 0):
        raise InvalidMedium("temperatures must be above absolute zero")
    return Sky(sun, unit(vector(towards_sun)), share, ground, behind, water)
