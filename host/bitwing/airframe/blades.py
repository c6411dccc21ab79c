"""The table that describes blades, for a rotor or a wheel."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StrictBool, StrictInt, model_validator

from bitwing.airframe.fields import Section, data_files, needs, one_of, within
from bitwing.airframe.surfaces import PolarSection
from bitwing.models.blade_polar import USUAL_ZERO_LIFT_RAD, blade_polar
from bitwing.models.blades import MAX_STATIONS, ROLES, Blades, many_stations, single_station
from bitwing.models.elements import MAX_ELEMENTS
from bitwing.models.table_polar import TablePolar
from bitwing.notes import tell
from bitwing.readers.geometry import read_blade_file, read_geometry
from bitwing.units import PI
from bitwing_core.exact.fix128 import ZERO, Fix128

Count = Annotated[StrictInt, Field(ge=1, le=MAX_ELEMENTS)]
_PARAMETRIC = {
    "lift_slope_per_rad",
    "max_lift_coefficient",
    "zero_lift_drag_coefficient",
    "max_drag_coefficient",
    "zero_lift_angle_rad",
}


class BladesSection(Section):
    """Either `area_m2`, for one station, or a `geometry_file`, for many.

    `count` may be left to a geometry file that states it.
    """

    count: Count | None = None
    area_m2: Annotated[Fix128 | None, within("1e-6", "1000")] = None
    geometry_file: Annotated[tuple[Path, ...], data_files(1)] = ()
    pitch_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    role: Annotated[str | None, one_of(*ROLES)] = None
    stations: Annotated[StrictInt, Field(ge=1, le=MAX_STATIONS)] = 20
    induction: StrictBool = True
    tip_loss: StrictBool = True
    polar: PolarSection | None = None
    polars: list[PolarSection] = Field(default_factory=list, max_length=64)
    lift_slope_per_rad: Annotated[Fix128 | None, within("0.1", "20")] = None
    max_lift_coefficient: Annotated[Fix128 | None, within("0.1", "4")] = None
    zero_lift_drag_coefficient: Annotated[Fix128 | None, within("0", "1")] = None
    max_drag_coefficient: Annotated[Fix128 | None, within("0", "3")] = None
    zero_lift_angle_rad: Annotated[Fix128 | None, within(-PI / 9, PI / 9)] = None

    def diameter_m(self, given: Fix128 | None) -> Fix128:
        """The one that is given, or else the geometry file's."""
        if self.geometry_file:
            return read_geometry(self.geometry_file[0], given).diameter_m
        if given is None:
            raise ValueError(needs("diameter_m"))
        return given

    def _polars(self) -> list[TablePolar]:
        if sections := [self.polar] if self.polar else self.polars:
            return [section.table() for section in sections]
        usual = {"zero_lift_angle_rad": USUAL_ZERO_LIFT_RAD} if self.geometry_file else {}
        given = {name: getattr(self, name) for name in _PARAMETRIC & self.model_fields_set}
        return [blade_polar(**usual | given)]

    def model(self, radius_m: Fix128, usual_role: str) -> Blades:
        """The blades on a rotor of this radius. Notes on their file go to standard error."""
        options = self.role or usual_role, self.induction, self.tip_loss
        polars = self._polars()
        if self.area_m2:
            assert self.count
            return single_station(radius_m, self.count, self.area_m2, polars[0], *options)
        (path,) = self.geometry_file
        blade = read_blade_file(path, radius_m * 2)
        count, notes = blade.counted(self.count)
        if count is None:
            raise ValueError(f"needs blades.count, which {path.name} does not state")
        tell(path, notes + blade.notes + blade.polar_notes(len(polars)))
        return many_stations(radius_m, count, blade.geometry.nodes, polars, *options, self.stations)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.area_m2) == bool(self.geometry_file):
            raise ValueError("needs either area_m2 or geometry_file")
        if self.area_m2 and not self.count:
            raise ValueError(needs("count"))
        if sum(map(bool, (self.polar, self.polars, _PARAMETRIC & self.model_fields_set))) > 1:
            raise ValueError("has more than one of polar, polars and a polar's numbers; keep one")
        return self
