"""The U.S. Standard Atmosphere of 1976, from 5 km below sea level to 86 km above."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import Fluid, Medium
from bitwing.physics.vector import Vector
from bitwing.physics.wind import CALM, FlowField
from bitwing_core.exact.air import GAS_CONSTANT_J_KG_K, air_density_kg_m3
from bitwing_core.exact.errors import AltitudeOutOfRange, InvalidMedium
from bitwing_core.exact.fix128 import ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

LOWEST_M, HIGHEST_M = -5_000, 86_000
EARTH_RADIUS_M = 6_356_766
_HEAT_RATIO = Fix128("1.4")
_SUTHERLAND_FACTOR = Fix128("1.458e-6")
_SUTHERLAND_K = Fix128("110.4")
_HYDROSTATIC_K_M = STANDARD_GRAVITY_M_S2 / GAS_CONSTANT_J_KG_K
# Each layer's base in geopotential kilometres, and its rise of temperature in K/km.
_GRADIENTS = {0: "-6.5", 11: "0", 20: "1", 32: "2.8", 47: "0", 51: "-2.8", 71: "-2"}


class _Layer(NamedTuple):
    base_m: Fix128
    temperature_k: Fix128
    pressure_pa: Fix128
    gradient_k_m: Fix128
    exponent: Fix128


def _within(layer: _Layer, height_m: Fix128) -> tuple[Fix128, Fix128]:
    """The temperature and the pressure."""
    rise = height_m - layer.base_m
    temperature = layer.temperature_k + layer.gradient_k_m * rise
    if layer.gradient_k_m == ZERO:
        fall = -_HYDROSTATIC_K_M * rise / temperature
    else:
        fall = layer.exponent * (layer.temperature_k / temperature).log()
    return temperature, layer.pressure_pa * fall.exp()


def _layers() -> tuple[_Layer, ...]:
    layers: list[_Layer] = []
    for base_km, per_km in _GRADIENTS.items():
        base = Fix128(1000 * base_km)
        gradient = Fix128(per_km) / 1000
        start = _within(layers[-1], base) if layers else (Fix128("288.15"), Fix128(101325))
        layers.append(_Layer(base, *start, gradient, gradient and _HYDROSTATIC_K_M / gradient))
    return tuple(layers)


_LAYERS = _layers()
ZERO_CELSIUS_K = Fix128("273.15")


def air(pressure_pa: Fix128, temperature_k: Fix128) -> Fluid:
    """Dry air as an ideal gas, with Sutherland's viscosity."""
    if temperature_k <= ZERO:
        raise InvalidMedium("the temperature must be above absolute zero")
    root = temperature_k.sqrt()
    return Fluid(
        air_density_kg_m3(pressure_pa, temperature_k),
        pressure_pa,
        temperature_k,
        temperature_k * root / (temperature_k + _SUTHERLAND_K) * _SUTHERLAND_FACTOR,
        root * _SOUND_FACTOR,
    )


_SOUND_FACTOR = (_HEAT_RATIO * GAS_CONSTANT_J_KG_K).sqrt()


def standard_air(altitude_m: "Number", temperature_offset_k: "Number" = 0) -> Fluid:
    """At a geometric altitude. The offset warms the air and leaves its pressure standard."""
    altitude = Fix128(altitude_m)
    if altitude < LOWEST_M or altitude > HIGHEST_M:
        raise AltitudeOutOfRange("the standard atmosphere reaches from -5 km to 86 km")
    height = altitude * EARTH_RADIUS_M / (altitude + EARTH_RADIUS_M)
    layer = _LAYERS[0]
    for higher in _LAYERS:
        if height < higher.base_m:
            break
        layer = higher
    temperature, pressure = _within(layer, height)
    return air(pressure, temperature + temperature_offset_k)


class Atmosphere(NamedTuple):
    """The 1976 standard atmosphere, and a wind. World axes start at `ground_altitude_m`."""

    ground_altitude_m: Fix128 = ZERO
    temperature_offset_k: Fix128 = ZERO
    wind: FlowField = CALM

    def medium_at(self, position_m: Vector, time_s: Fix128) -> Medium:
        """The air and its velocity at this place, in world axes."""
        here = standard_air(self.ground_altitude_m - position_m.z, self.temperature_offset_k)
        return Medium(here, self.wind.flow_at(position_m, time_s))
