"""Wind as a field over position and time: steady, shear, gusts and a thermal, added together."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from bitwing.physics.arrays import FixArray
from bitwing.physics.noise import random_normal, random_uniform
from bitwing.physics.vector import ORIGIN, Vector, advanced, cross, dot, scale, unit, vector
from bitwing_core.exact.errors import InvalidMedium
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

GUST_WAVES = 8
# A wave is its amplitude (3), its wave vector (3), its frequency and its phase.
_WAVE_SIZE = 8
SHEAR_HEIGHT_M = 10
# The speed at which the pattern of gusts passes a point.
_GUST_SPEED_M_S = 5
_OCTAVE_STEP = Fix128("1.6")


class FlowField(Protocol):
    """A wind or a current."""

    def flow_at(self, position_m: Vector, time_s: Fix128) -> Vector:
        """The fluid's velocity there and then, in m/s north, east and down."""


class Wind(NamedTuple):
    """Build one with `wind`."""

    steady_m_s: Vector
    shear_exponent: Fix128
    waves: FixArray
    thermal_m_s: Fix128
    thermal_centre_m: Vector
    thermal_radius_m: Fix128
    thermal_drift_m_s: Vector

    def flow_at(self, position_m: Vector, time_s: Fix128) -> Vector:
        flow = self.steady_m_s
        if self.shear_exponent != ZERO:
            height = max(-position_m.z, ZERO) / SHEAR_HEIGHT_M
            flow = scale(flow, height**self.shear_exponent)
        for at in range(0, len(self.waves), _WAVE_SIZE):
            wave = self.waves.part(at, _WAVE_SIZE)
            phase = dot(Vector(wave[3], wave[4], wave[5]), position_m) + wave[6] * time_s + wave[7]
            flow = advanced(flow, Vector(wave[0], wave[1], wave[2]), phase.sin_cos()[0])
        if self.thermal_m_s != ZERO:
            # Gedeon's profile: a rising core inside a ring of sinking air.
            centre_m = advanced(self.thermal_centre_m, self.thermal_drift_m_s, time_s)
            north = (position_m.x - centre_m.x) / self.thermal_radius_m
            east = (position_m.y - centre_m.y) / self.thermal_radius_m
            square = north * north + east * east
            lift = self.thermal_m_s * (ONE - square) * (-square).exp()
            flow = Vector(flow.x, flow.y, flow.z - lift)
        return flow


def wind(
    steady_m_s: "Numbers" = ORIGIN,
    shear_exponent: "Number" = 0,
    gust_m_s: "Number" = 0,
    gust_length_m: "Number" = 100,
    seed: int = 0,
    thermal_m_s: "Number" = 0,
    thermal_centre_m: "Numbers" = ORIGIN,
    thermal_radius_m: "Number" = 50,
    thermal_drift_m_s: "Numbers" = ORIGIN,
) -> Wind:
    """A steady wind, seeded gusts and a thermal, as a `FlowField`. A velocity is where air goes.

    With shear, `steady_m_s` holds at 10 m and goes as the height to `shear_exponent`.

    `gust_m_s` is the root mean square of the gusts' speed, and `gust_length_m` their longest wave.
    """
    if min(Fix128(shear_exponent), Fix128(gust_m_s)) < 0:
        raise InvalidMedium("shear_exponent and gust_m_s must be zero or more")
    if min(Fix128(gust_length_m), Fix128(thermal_radius_m)) <= 0:
        raise InvalidMedium("gust_length_m and thermal_radius_m must be above zero")
    waves = _gust_waves(Fix128(gust_m_s), Fix128(gust_length_m), seed) if Fix128(gust_m_s) else []
    return Wind(
        vector(steady_m_s),
        Fix128(shear_exponent),
        FixArray(waves),
        Fix128(thermal_m_s),
        vector(thermal_centre_m),
        Fix128(thermal_radius_m),
        vector(thermal_drift_m_s),
    )


def _gust_waves(speed_m_s: Fix128, length_m: Fix128, seed: int) -> list[Fix128]:
    """Transverse waves in random directions, with Kolmogorov's fall of size with wavelength."""
    shortenings = [_OCTAVE_STEP**wave for wave in range(GUST_WAVES)]
    sizes = [shortening ** (-ONE / 3) for shortening in shortenings]
    mean_square = sum((size * size for size in sizes), ZERO) / 2
    numbers: list[Fix128] = []
    for wave, (shortening, size) in enumerate(zip(shortenings, sizes, strict=True)):
        draws = [random_normal(seed, 6 * wave + draw) for draw in range(6)]
        heading = unit(vector(draws[:3]))
        number = TWO_PI * shortening / length_m
        numbers += scale(
            unit(cross(heading, vector(draws[3:]))), speed_m_s * size / mean_square.sqrt()
        )
        numbers += scale(heading, number)
        numbers += [number * _GUST_SPEED_M_S, TWO_PI * random_uniform(seed, -1 - wave)]
    return numbers


CALM = wind()


class Above(NamedTuple):
    """A flow that is calm below a height."""

    flow: FlowField
    height_m: Fix128

    def flow_at(self, position_m: Vector, time_s: Fix128) -> Vector:
        return self.flow.flow_at(position_m, time_s) if -position_m.z >= self.height_m else ORIGIN
