"""What each row measures: a kernel, its inputs, and the constants of its float baseline."""

import math
import random
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.models.rotor import RotorModel
from bitwing.models.surface import SurfaceModel
from bitwing.physics.vector import cross
from bitwing.verify.catalogue import general_operations, part_operations
from bitwing.verify.loads import load_operation
from bitwing.verify.operation import FlightOperation
from bitwing_core.baked import BakedAirframe
from bitwing_core.exact.polar import Polar
from bitwing_core.flight.propeller import ADVANCE_CELLS

CASES = 100


class Row(NamedTuple):
    """Each input is drawn evenly from its range, in SI units."""

    name: str
    airframe: BakedAirframe
    operation: FlightOperation
    ranges: list[tuple[float, float]]
    constants: dict[str, object]
    # The source that defines the float function, if it is not one of ours. Empty if there is none.
    own_baseline: str | None = None

    def cases(self, seed: int) -> tuple[list[tuple[int, ...]], list[tuple[float, ...]]]:
        """The same inputs as words and as floats."""
        chooser = random.Random(f"{seed} {self.name}")
        draws = [
            chooser.randint
            if quantity.words_per_unit == 1 and type(low) is int
            else chooser.uniform
            for quantity, (low, _) in zip(self.operation.inputs, self.ranges, strict=True)
        ]
        ranges: list[Any] = self.ranges
        floats = [
            tuple(draw(*ends) for draw, ends in zip(draws, ranges, strict=True))
            for _ in range(CASES)
        ]
        scales = [float(quantity.words_per_unit) for quantity in self.operation.inputs]
        words = [tuple(round(v * s) for v, s in zip(case, scales, strict=True)) for case in floats]
        return words, floats

    def error(self, cases: Iterable[tuple[int, ...]]) -> float | None:
        self.operation.begin()
        errors = (self.operation.errors(case, self.operation.answer(case)) for case in cases)
        return max((error for each in errors for error in each.values()), default=None)


def rows() -> Iterator[Row]:
    """A row for each flight kernel, with inputs in the range that aircraft fly in."""
    quad_file, glider_file = load_airframe("quad"), load_airframe("glider")
    quad, glider = bake(quad_file), bake(glider_file)
    found = [
        *general_operations(),
        *part_operations(quad["main"]),
        *part_operations(glider["wing"]),
    ]
    found += [load_operation(quad_file, quad["main"]), load_operation(glider_file, glider["wing"])]
    kernels = {each.name: each for each in found if isinstance(each, FlightOperation)}

    def row(name: str, ranges: list[tuple[float, float]], **constants: object) -> Row:
        part = kernels[name].part
        return Row(name, glider if part in glider.parts else quad, kernels[name], ranges, constants)

    yield row("sin_cos", [(-math.pi, math.pi)])
    yield row("atan2", [(-20, 20)] * 2)
    yield row("sqrt", [(0, 400)])

    rotor = quad_file.rotors["main"][0]
    density, top_speed = (0.9, 1.3), float(quad_file.rotor["main"].max_speed_rev_per_s)
    gain = float(rotor.thrust_n(1, 1))
    yield row("thrust", [density, (0, top_speed)], THRUST_GAIN=gain)
    area = float(rotor.disk_area_m2)
    yield row("hover_power", [(0, gain * top_speed**2), density], TWO_AREAS=2 * area)

    # Attached flow is where aircraft fly, and where the float formula is at its quickest.
    _, surface = glider_file.surfaces["wing"]
    polar = surface.polar
    assert isinstance(polar, Polar)
    zero, stall = float(polar.zero_lift_angle_rad), float(polar.stall_angle_rad)
    transition = float(polar.stall_transition_rad)
    lift_fall, drag_rise = (
        float(b - a) for a, b in zip(polar.at_stall, polar.at_separation, strict=True)
    )
    wing = {
        "ZERO_LIFT": zero,
        "STALL": stall,
        "NEGATIVE_STALL": -stall,
        "SEPARATION": stall + transition,
        "SLOPE": float(polar.lift_slope_per_rad),
        "INDUCED": float(polar.induced_drag_factor),
        "ZERO_LIFT_DRAG": float(polar.zero_lift_drag),
        "STALL_LIFT": float(polar.at_stall.lift),
        "STALL_DRAG": float(polar.at_stall.drag),
        "LIFT_PAST_STALL": lift_fall / transition,
        "DRAG_PAST_STALL": drag_rise / transition,
    }
    yield row("coefficients", [(zero - stall, zero + stall)], **wing)

    cruise = [
        (0, 0),
        (15.0, 35.0),
        (-2.0, 2.0),
        (-1.0, 1.5),
        *[(-1.0, 1.0)] * 3,
        density,
        (-0.3, 0.3),
    ]
    yield row("wing_load", cruise, **wing, **_geometry(surface.model))
    flying = [(0, 3), density, (top_speed / 4, top_speed), (-5, 10)]
    yield row(
        "rotor_load", flying, **_rotor_tables([each.model for each in quad_file.rotors["main"]])
    )


def _geometry(surface: SurfaceModel) -> dict[str, object]:
    constants: dict[str, object] = {
        "HALF_AREA": float(surface.area_m2) / 2,
        "EFFECTIVENESS": float(surface.control_effectiveness),
    }
    for name, axis, sign in (("CHORD", surface.chord_axis, 1), ("BELOW", surface.lift_axis, -1)):
        values = (*axis, *cross(surface.position_m, axis))
        for ending, value in zip(("X", "Y", "Z", "ROLL", "PITCH", "YAW"), values, strict=True):
            constants[f"{name}_{ending}"] = sign * float(value)
    return constants


def _rotor_tables(rotors: list[RotorModel]) -> dict[str, object]:
    """Each cell's straight lines, as their values at zero and their slopes, already in SI."""
    table, diameter = rotors[0].table, float(rotors[0].diameter_m)
    lines = []
    for column, size in ((table.thrust, -(diameter**4)), (table.torque, diameter**5)):
        values = [float(value) * size for value in column]
        pairs = enumerate(pairwise([*values, values[-1]]))
        lines.append([(a - (b - a) * at, b - a) for at, (a, b) in pairs])
    return {
        "TABLE": [thrust + torque for thrust, torque in zip(*lines, strict=True)],
        "MOUNTS": [
            (float(r.position_m.y), -float(r.position_m.x), -float(r.spin_axis.z)) for r in rotors
        ],
        "CELLS_PER_ADVANCE": ADVANCE_CELLS / float(table.max_advance_ratio) / diameter,
    }
