"""The standard atmosphere on a given day: its temperature, pressure and humidity."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.physics.atmosphere import ZERO_CELSIUS_K, Atmosphere, standard_air
from bitwing.physics.medium import Fluid, Medium
from bitwing.physics.vector import Vector
from bitwing.physics.wind import CALM, FlowField
from bitwing_core.exact.air import air_density_kg_m3
from bitwing_core.exact.errors import InvalidMedium
from bitwing_core.exact.fix128 import ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

SEA_LEVEL_PA = 101325
# One less the ratio of the molar masses of water and dry air.
_LIGHTER = Fix128("0.378")
_BUCK = Fix128("611.21"), Fix128("18.678"), Fix128("234.5"), Fix128("257.14")


def saturation_pressure_pa(temperature_k: Fix128) -> Fix128:
    """Of water vapour over water, by Buck's equation."""
    celsius = max(temperature_k - ZERO_CELSIUS_K, Fix128(-150))
    at_zero, b, d, c = _BUCK
    return at_zero * ((b - celsius / d) * celsius / (c + celsius)).exp()


class HumidAir(NamedTuple):
    """Build one with `humid_air`. The relative humidity is the same at all heights."""

    dry: Atmosphere
    pressure_ratio: Fix128
    humidity: Fix128

    def medium_at(self, position_m: Vector, time_s: Fix128) -> Medium:
        (_, standard_pa, kelvin, viscosity, sound), flow = self.dry.medium_at(position_m, time_s)
        pressure = standard_pa * self.pressure_ratio
        vapour = ZERO
        if self.humidity != ZERO:
            vapour = min(self.humidity * saturation_pressure_pa(kelvin), pressure)
        density = air_density_kg_m3(pressure - _LIGHTER * vapour, kelvin)
        return Medium(Fluid(density, pressure, kelvin, viscosity, sound), flow)


def humid_air(
    altitude_m: "Number" = 0,
    temperature_k: "Number | None" = None,
    sea_level_pressure_pa: "Number" = SEA_LEVEL_PA,
    humidity: "Number" = 0,
    wind: FlowField = CALM,
) -> HumidAir:
    """An atmosphere with this altitude and temperature at the ground. Humidity is from 0 to 1."""
    standard_k = standard_air(altitude_m).temperature_k
    kelvin = standard_k if temperature_k is None else Fix128(temperature_k)
    if not 0 <= Fix128(humidity) <= 1 or min(kelvin, Fix128(sea_level_pressure_pa)) <= 0:
        raise InvalidMedium("humidity lies from 0 to 1, and temperature and pressure above zero")
    dry = Atmosphere(Fix128(altitude_m), kelvin - standard_k, wind)
    return HumidAir(dry, Fix128(sea_level_pressure_pa) / SEA_LEVEL_PA, Fix128(humidity))
