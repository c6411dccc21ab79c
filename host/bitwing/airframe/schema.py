"""What an airframe file may hold."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from bitwing.airframe.fields import Section, within
from bitwing.units import PI
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.exact.rotor import Rotor
from bitwing_core.exact.surface import LiftDragSurface

FORMAT = 1
MAX_PARTS = 16
Name = Annotated[str, StringConstraints(min_length=1, max_length=64)]


class RotorSection(Section):
    diameter_m: Annotated[Fix128, within("0.01", "10")]
    thrust_coefficient: Annotated[Fix128, within("0.001", "2")]
    torque_coefficient: Annotated[Fix128, within("0", "1")]
    max_speed_rev_per_s: Annotated[Fix128, within("1", "5000")]

    @property
    def parameters(self) -> list[Fix128]:
        return [self.diameter_m, self.thrust_coefficient, self.torque_coefficient]

    @cached_property
    def model(self) -> Rotor:
        return Rotor(self.diameter_m, self.thrust_coefficient, self.torque_coefficient)


class SurfaceSection(Section):
    area_m2: Annotated[Fix128, within("0.00001", "100")]
    aspect_ratio: Annotated[Fix128, within("0.1", "100")]
    oswald_efficiency: Annotated[Fix128, within("0.01", "1")]
    section_lift_slope_per_rad: Annotated[Fix128, within("0.1", "20")]
    zero_lift_angle_rad: Annotated[Fix128, within(-PI, PI)]
    stall_angle_rad: Annotated[Fix128, within("0", PI / 2, above=True)]
    stall_transition_rad: Annotated[Fix128, within("0", PI / 2, above=True)]
    zero_lift_drag_coefficient: Annotated[Fix128, within("0", "1.5")]

    @property
    def parameters(self) -> list[Fix128]:
        return [getattr(self, name) for name in SurfaceSection.model_fields]

    @cached_property
    def model(self) -> LiftDragSurface:
        return LiftDragSurface(*self.parameters)  # type: ignore[arg-type]

    @model_validator(mode="after")
    def _check_stall(self) -> Self:
        peak = max(self.model.polar.at_stall)
        if peak > Fix128("3.9"):
            raise ValueError(f"has a coefficient of {peak:.3g} at the stall; the limit is 3.9")
        return self


class Airframe(Section):
    format: Literal[1]
    name: Name
    rotor: dict[Name, RotorSection] = Field(default_factory=dict)
    surface: dict[Name, SurfaceSection] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not 1 <= len(self.rotor) + len(self.surface) <= MAX_PARTS:
            raise ValueError(f"needs 1 to {MAX_PARTS} tables like [rotor.main] or [surface.wing]")
        if shared := self.rotor.keys() & self.surface.keys():
            raise ValueError(f"has both a rotor and a surface named {shared.pop()!r}")
        return self
