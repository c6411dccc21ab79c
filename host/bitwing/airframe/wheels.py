"""The tables that describe wheels, their shafts, and stroked plates."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

from pydantic import Discriminator, Field, StrictBool, Tag, model_validator

from bitwing.airframe.blades import BladesSection, Count
from bitwing.airframe.fields import Name, Place, Section, Share, each_within, needs, one_of, within
from bitwing.models.elements import Disk, DiskLaw, Elements, buckets, paddles
from bitwing.models.lumped import fit_lumped, lumped_propeller, lumped_turbine
from bitwing.models.plate import Plate, plate
from bitwing.models.shaft import Shaft, Wheel, shaft, wheel
from bitwing.physics.surroundings import BodysMedium, Surroundings
from bitwing.physics.vector import ORIGIN, Vector, subtract
from bitwing.units import PI
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

Amount = Annotated[Fix128, within("0", "1e10")]
Area = Annotated[Fix128, within("1e-6", "1000")]
Drag = Annotated[Fix128, within("0.01", "5")]
Turn = Annotated[Fix128, within("0", 2 * PI)]
_FLAT_PLATE = Fix128("1.2")


class PaddlesSection(Section):
    count: Count
    area_m2: Area
    depth_m: Annotated[Fix128, within("0.001", "100")]
    drag_coefficient: Drag = _FLAT_PLATE


class BucketsSection(Section):
    count: Count
    capacity_kg: Amount
    fill_angle_rad: Turn
    fill_width_rad: Turn
    fill_rate_kg_s: Amount
    pour_angle_rad: Turn
    pour_time_s: Annotated[Fix128, within("0.02", "1000")] = Fix128("0.1")
    sluice: Share = ONE


class LumpedSection(Section):
    """A turbine's numbers or a propeller's. With none, they are fitted to the blades."""

    thrust_coefficient: Annotated[Fix128 | None, within("0", "2")] = None
    torque_coefficient: Annotated[Fix128 | None, within("0", "1")] = None
    power_coefficient: Annotated[Fix128 | None, within("0", "1")] = None
    tip_speed_ratio: Annotated[Fix128 | None, within("0.01", "50")] = None
    runaway_ratio: Annotated[Fix128 | None, within("0.01", "100")] = None

    def law(self, radius_m: Fix128) -> DiskLaw:
        given = {name: getattr(self, name) for name in self.model_fields_set}
        if given.keys() == {"thrust_coefficient", "torque_coefficient"}:
            return lumped_propeller(radius_m, **given)
        if given.keys() - {"runaway_ratio"} == {
            "thrust_coefficient",
            "power_coefficient",
            "tip_speed_ratio",
        }:
            return lumped_turbine(radius_m, **given)
        raise ValueError(
            "is lumped, and needs blades to fit, or thrust_coefficient with either "
            "torque_coefficient or both power_coefficient and tip_speed_ratio"
        )


class ShaftSection(Section):
    inertia_kg_m2: Amount = ZERO
    friction_nm_s: Amount = ZERO
    load_nm: Amount = ZERO
    load_nm_s2: Amount = ZERO
    speed_rad_s: Annotated[Fix128, within("-30000", "30000")] = ZERO
    held: StrictBool = False

    def model(self, wheels: Sequence[Wheel], has_body: bool) -> Shaft:
        return shaft(*wheels, **dict(self), on_body=has_body)


_OwnOrNamed = Annotated[
    Annotated[Name, Tag("<name>")] | Annotated[ShaftSection, Tag("<table>")],
    Discriminator(lambda value: "<name>" if isinstance(value, str) else "<table>"),
]


class WheelSection(Section):
    """`shaft` is a table of its own, or the name of a shaft that it shares."""

    axis: Place
    radius_m: Annotated[Fix128 | None, within("0.005", "500")] = None
    position_m: Place = ORIGIN
    up: Annotated[Vector | None, each_within("-1000", "1000")] = None
    medium: Annotated[str | None, one_of("air", "water")] = None
    inertia_kg_m2: Amount = ZERO
    gear_ratio: Annotated[Fix128, within("-1000", "1000")] = ONE
    mirrored: StrictBool = False
    shaft: _OwnOrNamed = Field(default_factory=ShaftSection)
    blades: BladesSection | None = None
    lumped: LumpedSection | None = None
    paddles: PaddlesSection | None = None
    buckets: BucketsSection | None = None

    @property
    def fluid(self) -> str:
        return self.medium or ("water" if self.paddles else "air")

    @cached_property
    def elements(self) -> Elements:
        radius = self.radius_m
        if radius is None and self.blades and self.blades.geometry_file:
            radius = self.blades.diameter_m(None) >> 1
        if radius is None:
            raise ValueError(needs("radius_m"))
        if self.paddles:
            return paddles(radius, **dict(self.paddles))
        if self.buckets:
            return buckets(radius, **{key: value for key, value in self.buckets if key != "sluice"})
        law: DiskLaw
        if self.blades is None or (self.lumped and self.lumped.model_fields_set):
            assert self.lumped
            law = self.lumped.law(radius)
        else:
            blades = self.blades.model(radius, "turbine")
            law = fit_lumped(blades, self.blades.pitch_rad) if self.lumped else blades
        return Disk(law, -1 if self.mirrored else 1)

    def model(self, surroundings: Surroundings, centre_m: Vector) -> Wheel:
        return wheel(
            self.elements,
            self.axis,
            subtract(self.position_m, centre_m),
            self.inertia_kg_m2,
            surroundings,
            self.up,
            self.gear_ratio,
            self.blades.pitch_rad if self.blades else ZERO,
            self.buckets.sluice if self.buckets else ONE,
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.blades or self.lumped, self.paddles, self.buckets))) != 1:
            raise ValueError("needs one of the tables blades, lumped, paddles and buckets")
        if self.blades and self.blades.geometry_file and not self.blades.role:
            raise ValueError('has a geometry_file, and so needs role = "propeller" or "turbine"')
        built = self.model(BodysMedium(), ORIGIN)
        if isinstance(self.shaft, ShaftSection):
            self.shaft.model([built], True)
        return self


class PlateSection(Section):
    area_m2: Area
    normal: Place
    stroke_m_s: Place
    position_m: Place = ORIGIN
    period_s: Annotated[Fix128, within("0", "10000")] = ZERO
    feathered: StrictBool = True
    drag_coefficient: Drag = _FLAT_PLATE
    medium: Annotated[str, one_of("air", "water")] = "water"

    def model(self, surroundings: Surroundings, centre_m: Vector) -> Plate:
        settings = {key: value for key, value in self if key != "medium"}
        settings["position_m"] = subtract(self.position_m, centre_m)
        return plate(**settings, surroundings=surroundings)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.model(BodysMedium(), ORIGIN)
        return self
