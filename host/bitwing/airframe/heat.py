"""The tables that describe a heat network."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from bitwing.airframe.fields import Name, Place, Section, Share, each_within, within
from bitwing.heat.carried import CarriedHeat, carried_heat
from bitwing.heat.network import HeatLink, HeatPart, network
from bitwing.heat.radiation import Sky, sky
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.physics.vector import ORIGIN, Vector, vector
from bitwing_core.exact.fix128 import ZERO, Fix128

MAX_HEAT_PARTS = 2000
MAX_LINKS = 10_000
Celsius = Annotated[Fix128 | None, within("-273", "5000")]
Conductance = Annotated[Fix128, within("0", "1e7")]
Split = Annotated[Fix128 | None, within("0.001", "0.999")]
MaybeShare = Annotated[Fix128 | None, within("0", "1")]
Source = Annotated[str, StringConstraints(pattern=r"^(battery|motor_[1-9]\d{0,2})$")]


def _in_kelvin(section: Section, keep: Any) -> dict[str, Any]:
    """The keys that were given, of those wanted."""
    given = {key: value for key, value in section if key in section.model_fields_set}
    kelvin = {f"{k[:-2]}_k": v + ZERO_CELSIUS_K for k, v in given.items() if k.endswith("_c")}
    return {key: value for key, value in (given | kelvin).items() if key in keep}


class HeatPartSection(Section):
    """What is left out is as in `HeatPart`."""

    heat_capacity_j_k: Annotated[Fix128, within("0.001", "1e9")]
    area_m2: Annotated[Fix128, within("1e-6", "10000")]
    skin_conductance_w_k: Conductance
    power_w: Annotated[Fix128, within("0", "1e9")] = ZERO
    source: Source | None = None
    temperature_c: Celsius = None
    skin_share: Split = None
    exposed_share: Split = None
    along_skin_w_k: Conductance = ZERO
    emissivity: MaybeShare = None
    absorptivity: MaybeShare = None
    submerged_share: Share = ZERO
    convection_w_m2_k: Annotated[Fix128 | None, within("0", "1e6")] = None
    position_m: Annotated[Vector | None, each_within("-1000", "1000")] = None
    diameter_m: Annotated[Fix128 | None, within("0.0001", "100")] = None
    max_temperature_c: Celsius = None
    max_skin_temperature_c: Celsius = None


class LinkSection(Section):
    between: tuple[Name, Name]
    conductance_w_k: Conductance
    skin_conductance_w_k: Conductance = ZERO


class HeatSection(Section):
    """`order`, `altitude_m` and `velocity_m_s` serve a network that no body carries."""

    part: dict[Name, HeatPartSection] = Field(min_length=1, max_length=MAX_HEAT_PARTS)
    link: list[LinkSection] = Field(default_factory=list, max_length=MAX_LINKS)
    order: Literal[1, 2] = 2
    altitude_m: Annotated[Fix128 | None, within("-4000", "1e9")] = None
    velocity_m_s: Annotated[Vector, each_within("-12000", "12000")] = ORIGIN
    sun_w_m2: Annotated[Fix128, within("0", "1e6")] = ZERO
    towards_sun: Place = vector((0, 0, -1))
    albedo: MaybeShare = None
    ground_c: Celsius = None
    background_c: Celsius = None
    water_c: Celsius = None

    @cached_property
    def parts(self) -> dict[str, HeatPart]:
        return {k: HeatPart(**_in_kelvin(part, HeatPart._fields)) for k, part in self.part.items()}

    @property
    def links(self) -> list[HeatLink]:
        return [HeatLink(*k.between, k.conductance_w_k, k.skin_conductance_w_k) for k in self.link]

    @property
    def sky(self) -> Sky:
        return sky(**_in_kelvin(self, Sky._fields))

    def model(self, losses_w: FixArray, ground_altitude_m: Fix128) -> CarriedHeat:
        sources = {
            name: int(part.source.partition("_")[2] or 0)
            for name, part in self.part.items()
            if part.source
        }
        return carried_heat(self.parts, self.links, self.sky, ground_altitude_m, losses_w, sources)

    @model_validator(mode="after")
    def _check(self) -> Self:
        network(self.parts, self.links)
        self.sky  # noqa: B018
        return self
