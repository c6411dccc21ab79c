"""The tables of an airframe file that describe wings, tails and fins."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import StrictBool, model_validator

from bitwing.airframe.fields import Name, Position, Section, data_files, needs, one_of, within
from bitwing.models.camber import NO_CAMBER, Camber, Flap, Moment, thin_aerofoil_flap
from bitwing.models.surface import LiftDragSurface, Surface, WingPolar, lift_slope_per_rad
from bitwing.models.table_moment import table_moment
from bitwing.models.table_polar import SectionData, TablePolar, table_polar
from bitwing.notes import tell
from bitwing.physics.quaternion import compose, from_euler, to_world
from bitwing.physics.vector import ORIGIN, Vector, multiply, subtract, vector
from bitwing.readers.polars import ANGLE_UNITS, polar_notes, read_polars
from bitwing.units import PI, spellings
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# The share of the roll, pitch, yaw and flap demands that each kind of control answers.
CONTROLS = {
    "none": (0, 0, 0, 0),
    "aileron": (1, 0, 0, 0),
    "elevator": (0, 1, 0, 0),
    "rudder": (0, 0, 1, 0),
    "elevon": (1, 1, 0, 0),
    "ruddervator": (0, 1, 1, 0),
    "flaperon": (1, 0, 0, 1),
    "flap": (0, 0, 0, 1),
}
MAX_COEFFICIENT = Fix128("3.9")

# What a flap or a flaperon has, unless its table says otherwise.
_FLAP_CHORD_SHARE = Fix128("0.25")
_FLAP_MAX_LIFT_SHARE = Fix128("0.5")
_HINGE_KEYS = (
    "control_chord_share",
    "control_moment_per_rad",
    "control_max_lift_share",
    "control_drag_coefficient",
)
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

    @property
    def moment(self) -> Moment | None:
        """About the quarter chord, if the files give it."""
        return table_moment(self.sections, self.reynolds)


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
    moment_coefficient: Annotated[Fix128 | None, within("-1", "1")] = None
    downwash_from: Name | None = None
    position_m: Position = ORIGIN
    incidence_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    dihedral_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    mirrored: StrictBool = False
    control: Annotated[str, one_of(*CONTROLS)] = "none"
    control_effectiveness: Annotated[Fix128, within("0", "1")] = Fix128("0.5")
    max_deflection_rad: Annotated[Fix128, within("0", PI / 2)] = Fix128(PI / 9)
    control_chord_share: Annotated[Fix128 | None, within("0.01", "1")] = None
    control_moment_per_rad: Annotated[Fix128 | None, within("-2", "2")] = None
    control_max_lift_share: Annotated[Fix128 | None, within("0", "1")] = None
    control_drag_coefficient: Annotated[Fix128 | None, within("0", "2")] = None

    @property
    def chord_m(self) -> Fix128:
        """The mean chord: the area over the span."""
        return (self.area_m2 / self.aspect_ratio).sqrt()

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

    @property
    def hinge(self) -> Flap:
        """A stated effectiveness scales the theory's moment too, as part of a span would."""
        effectiveness = self.control_effectiveness
        moment = ZERO
        if share := self._chord_share:
            theory = thin_aerofoil_flap(share)
            if self.control_chord_share and "control_effectiveness" not in self.model_fields_set:
                effectiveness = theory.effectiveness
            moment = theory.moment_per_rad * effectiveness / theory.effectiveness
        return Flap(effectiveness, _stated(self.control_moment_per_rad, moment))

    @property
    def camber(self) -> Camber:
        """Its pitching moment, and all that its control does beyond shifting the polar."""
        moment = self.polar.moment if self.polar else None
        if moment is None or self.moment_coefficient is not None:
            moment = Moment(self.moment_coefficient or ZERO)
        effectiveness, moment_per_rad = self.hinge
        usual = (_FLAP_MAX_LIFT_SHARE, self._chord_share) if self._is_flap else (ZERO, ZERO)
        delay = effectiveness * _stated(self.control_max_lift_share, usual[0])
        drag = _stated(self.control_drag_coefficient, usual[1])
        if not any((*moment, moment_per_rad, delay, drag)):
            return NO_CAMBER
        lift_per_rad = lift_slope_per_rad(self.curves) * delay
        induced = 1 / (self.aspect_ratio * self.oswald_efficiency * Fix128(PI))
        return Camber(self.chord_m, moment, moment_per_rad, delay, lift_per_rad, induced, drag)

    @property
    def _is_flap(self) -> bool:
        return bool(CONTROLS[self.control][3])

    @property
    def _chord_share(self) -> Fix128:
        """Zero where it is not known."""
        return self.control_chord_share or (_FLAP_CHORD_SHARE if self._is_flap else ZERO)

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
                control_effectiveness=self.hinge.effectiveness,
                max_deflection_rad=ZERO if self.control == "none" else self.max_deflection_rad,
                camber=self.camber,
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
        for name in _HINGE_KEYS:
            if self.control == "none" and name in self.model_fields_set:
                raise ValueError(f'has {name} but no control; add one, like control = "elevon"')
        corners = [self.curves.coefficients(angle) for angle in self.curves.corners_rad()]
        if (camber := self.camber) != NO_CAMBER:
            stops = self.max_deflection_rad, -self.max_deflection_rad
            corners += [camber.flapped(corner, stop) for corner in corners for stop in stops]
        peak = max(abs(value) for corner in corners for value in corner)
        if peak > MAX_COEFFICIENT:
            raise ValueError(f"has a coefficient of {peak:.3g}; the limit is {MAX_COEFFICIENT}")
        return self


def _stated(value: Fix128 | None, default: Fix128) -> Fix128:
    return default if value is None else value
