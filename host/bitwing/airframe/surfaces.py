"""The tables of an airframe file that describe wings, tails and fins."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import StrictBool, model_validator

from bitwing.airframe.fields import Position, Section, data_files, needs, one_of, within
from bitwing.models.surface import LiftDragSurface, Surface, WingPolar
from bitwing.models.table_polar import SectionData, TablePolar, table_polar
from bitwing.notes import tell
from bitwing.physics.quaternion import compose, from_euler, to_world
from bitwing.physics.vector import ORIGIN, Vector, multiply, subtract, vector
from bitwing.readers.polars import ANGLE_UNITS, polar_notes, read_polars
from bitwing.units import PI, spellings
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# The share of the roll, pitch and yaw demands that each kind of control answers.
CONTROLS = {
    "none": (0, 0, 0),
    "aileron": (1, 0, 0),
    "elevator": (0, 1, 0),
    "rudder": (0, 0, 1),
    "elevon": (1, 1, 0),
    "ruddervator": (0, 1, 1),
}
MAX_COEFFICIENT = Fix128("3.9")

_PARAMETRIC = (
    "section_lift_slope_per_rad",
    "zero_lift_angle_rad",
    "stall_angle_rad",
    "stall_transition_rad",
    "zero_lift_drag_coefficient",
)


class PolarSection(Section):
    """An aerofoil's measured curves, at one Reynolds number or several."""

    files: Annotated[tuple[Path, ...], data_files()]
    reynolds: Annotated[Fix128 | None, within("1", "1e10")] = None
    angle_unit: Annotated[str | None, one_of(*ANGLE_UNITS)] = None

    @cached_property
    def sections(self) -> list[SectionData]:
        """Each table in the files. Their notes go to standard error."""
        polars = read_polars(self.files, self.angle_unit)
        tell(self.files[0], polar_notes(polars, self.reynolds))
        return [polar.section for polar in polars]

    def table(self, aspect_ratio: Fix128 | None = None, efficiency: Fix128 = ONE) -> TablePolar:
        """The curves of a wing or, with no aspect ratio, of the aerofoil itself."""
        return table_polar(self.sections, self.reynolds, aspect_ratio, efficiency)


class SurfaceSection(Section):
    """A mirrored surface is two halves. `area_m2` is their sum, `position_m` the right one's."""

    area_m2: Annotated[Fix128, within("0.00001", "100")]
    aspect_ratio: Annotated[Fix128, within("0.1", "100")]
    oswald_efficiency: Annotated[Fix128, within("0.01", "1")]
    section_lift_slope_per_rad: Annotated[Fix128, within("0.1", "20")] = ZERO
    zero_lift_angle_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    stall_angle_rad: Annotated[Fix128, within("0", PI / 2, above=True)] = ZERO
    stall_transition_rad: Annotated[Fix128, within("0", PI / 2, above=True)] = ZERO
    zero_lift_drag_coefficient: Annotated[Fix128, within("0", "1.5")] = ZERO
    polar: PolarSection | None = None
    position_m: Position = ORIGIN
    incidence_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    dihedral_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    mirrored: StrictBool = False
    control: Annotated[str, one_of(*CONTROLS)] = "none"
    control_effectiveness: Annotated[Fix128, within("0", "1")] = Fix128("0.5")
    max_deflection_rad: Annotated[Fix128, within("0", PI / 2)] = Fix128(PI / 9)

    @property
    def parameters(self) -> list[Fix128]:
        """Of the board's exact model, which a measured polar does not have."""
        if self.polar:
            return []
        return [
            self.area_m2 >> self.mirrored,
            self.aspect_ratio,
            self.oswald_efficiency,
            self.section_lift_slope_per_rad,
            self.zero_lift_angle_rad,
            self.stall_angle_rad,
            self.stall_transition_rad,
            self.zero_lift_drag_coefficient,
        ]

    @cached_property
    def curves(self) -> WingPolar:
        if self.polar:
            return self.polar.table(self.aspect_ratio, self.oswald_efficiency)
        return LiftDragSurface(*self.parameters).polar

    def placed(self, centre_m: Vector) -> list[Surface]:
        """The surface and then, if it is mirrored, its left half."""
        tilt = compose(from_euler(-self.dihedral_rad, 0, 0), from_euler(0, self.incidence_rad, 0))
        chord, lift = (to_world(tilt, vector(axis)) for axis in ((1, 0, 0), (0, 0, -1)))
        sides = [vector((1, side, 1)) for side in ((1, -1) if self.mirrored else (1,))]
        return [
            Surface(
                self.area_m2 >> self.mirrored,
                self.curves,
                chord_axis=multiply(chord, side),
                lift_axis=multiply(lift, side),
                position_m=subtract(multiply(self.position_m, side), centre_m),
                control_effectiveness=self.control_effectiveness,
                max_deflection_rad=ZERO if self.control == "none" else self.max_deflection_rad,
            )
            for side in sides
        ]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in _PARAMETRIC:
            if self.polar and name in self.model_fields_set:
                raise ValueError(f"has both a polar and {' or '.join(spellings(name))}; keep one")
            if not self.polar and name not in self.model_fields_set:
                raise ValueError(f"{needs(name)}, or else a polar")
        corners = map(self.curves.coefficients, self.curves.corners_rad())
        peak = max(abs(value) for corner in corners for value in corner)
        if peak > MAX_COEFFICIENT:
            raise ValueError(f"has a coefficient of {peak:.3g}; the limit is {MAX_COEFFICIENT}")
        return self
