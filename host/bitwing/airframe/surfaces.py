"""The tables of an airframe file that describe wings, tails and fins."""

from typing import Annotated, Self

from pydantic import StrictBool, model_validator

from bitwing.airframe.fields import Section, one_of, within
from bitwing.airframe.rotors import Position
from bitwing.models.surface import LiftDragSurface
from bitwing.physics.quaternion import compose, from_euler, to_world
from bitwing.physics.vector import ORIGIN, Vector, multiply, subtract, vector
from bitwing.units import PI
from bitwing_core.exact.fix128 import ZERO, Fix128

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


class SurfaceSection(Section):
    """A mirrored surface is two halves. `area_m2` is their sum, `position_m` the right one's."""

    area_m2: Annotated[Fix128, within("0.00001", "100")]
    aspect_ratio: Annotated[Fix128, within("0.1", "100")]
    oswald_efficiency: Annotated[Fix128, within("0.01", "1")]
    section_lift_slope_per_rad: Annotated[Fix128, within("0.1", "20")]
    zero_lift_angle_rad: Annotated[Fix128, within(-PI, PI)]
    stall_angle_rad: Annotated[Fix128, within("0", PI / 2, above=True)]
    stall_transition_rad: Annotated[Fix128, within("0", PI / 2, above=True)]
    zero_lift_drag_coefficient: Annotated[Fix128, within("0", "1.5")]
    position_m: Position = ORIGIN
    incidence_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    dihedral_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    mirrored: StrictBool = False
    control: Annotated[str, one_of(*CONTROLS)] = "none"
    control_effectiveness: Annotated[Fix128, within("0", "1")] = Fix128("0.5")
    max_deflection_rad: Annotated[Fix128, within("0", PI / 2)] = Fix128(PI / 9)

    @property
    def parameters(self) -> list[Fix128]:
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

    def placed(self, centre_m: Vector) -> list[LiftDragSurface]:
        """The surface and then, if it is mirrored, its left half."""
        tilt = compose(from_euler(-self.dihedral_rad, 0, 0), from_euler(0, self.incidence_rad, 0))
        chord, lift = (to_world(tilt, vector(axis)) for axis in ((1, 0, 0), (0, 0, -1)))
        sides = [vector((1, side, 1)) for side in ((1, -1) if self.mirrored else (1,))]
        return [
            LiftDragSurface(
                *self.parameters,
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
        peak = max(self.placed(ORIGIN)[0].polar.at_stall)
        if peak > MAX_COEFFICIENT:
            raise ValueError(
                f"has a coefficient of {peak:.3g} at the stall; the limit is {MAX_COEFFICIENT}"
            )
        return self
