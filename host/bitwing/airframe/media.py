"""The tables that describe the air, the water, and a hull to float on it."""

from typing import Annotated

from bitwing.airframe.fields import Section, Share, Sizes, each_within, within
from bitwing.models.drag import part_drag
from bitwing.models.hull import Hull
from bitwing.physics.atmosphere import ZERO_CELSIUS_K, standard_air
from bitwing.physics.humid import SEA_LEVEL_PA, HumidAir, humid_air
from bitwing.physics.mass import MassProperties
from bitwing.physics.medium import FRESH_WATER, Uniform
from bitwing.physics.surroundings import Water
from bitwing.physics.vector import ORIGIN, Vector, add
from bitwing.physics.wind import Above, wind
from bitwing_core.exact.fix128 import ZERO, Fix128

Flow = Annotated[Vector, each_within("-100", "100")]
Gust = Annotated[Fix128, within("0", "100")]


class AirSection(Section):
    """At the ground. The wind is where the air goes: north, east and down."""

    altitude_m: Annotated[Fix128, within("-4000", "80000")] = ZERO
    temperature_c: Annotated[Fix128 | None, within("-90", "70")] = None
    sea_level_pressure_pa: Annotated[Fix128, within("80000", "115000")] = Fix128(SEA_LEVEL_PA)
    humidity: Share = ZERO
    wind_m_s: Flow = ORIGIN
    wind_above_m: Annotated[Fix128 | None, within("0", "80000")] = None
    shear_exponent: Share = ZERO
    gust_m_s: Gust = ZERO

    @property
    def stated_altitude_m(self) -> Fix128 | None:
        return self.altitude_m if "altitude_m" in self.model_fields_set else None

    def model(
        self,
        more_wind_m_s: Vector = ORIGIN,
        more_gust_m_s: Fix128 = ZERO,
        warmer_k: Fix128 = ZERO,
        seed: int = 0,
    ) -> HumidAir:
        kelvin = standard_air(self.altitude_m).temperature_k
        if self.temperature_c is not None:
            kelvin = self.temperature_c + ZERO_CELSIUS_K
        steady = add(self.wind_m_s, more_wind_m_s)
        gust = self.gust_m_s + more_gust_m_s
        flow = wind(steady, self.shear_exponent, gust, seed=seed)
        return humid_air(
            self.altitude_m,
            kelvin + warmer_k,
            self.sea_level_pressure_pa,
            self.humidity,
            Above(flow, self.wind_above_m) if self.wind_above_m else flow,
        )


class WaterSection(Section):
    """`level_m` is the height of its surface, and `eddies_m_s` the RMS of its turbulence."""

    level_m: Annotated[Fix128, within("-1000", "1000")] = ZERO
    density_kg_m3: Annotated[Fix128, within("500", "2000")] = FRESH_WATER.density_kg_m3
    current_m_s: Flow = ORIGIN
    eddies_m_s: Gust = ZERO
    eddy_length_m: Annotated[Fix128, within("0.01", "10000")] = Fix128(10)

    @property
    def model(self) -> Water:
        flow = wind(self.current_m_s, 0, self.eddies_m_s, self.eddy_length_m)
        return Water(
            Uniform(FRESH_WATER._replace(density_kg_m3=self.density_kg_m3), flow), self.level_m
        )


class HullSection(Section):
    drag_area_m2: Sizes
    angular_drag_m5: Sizes = ORIGIN

    def model(self, mass: MassProperties, water: WaterSection) -> Hull:
        drag = part_drag(self.drag_area_m2, self.drag_area_m2, self.angular_drag_m5)
        return Hull(mass, drag, water.model)
