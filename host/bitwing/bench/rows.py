"""What each row measures: a kernel, its inputs, and the constants of its float baseline."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.verify.catalogue import general_operations, part_operations
from bitwing.verify.operation import FlightOperation
from bitwing_core.baked import BakedAirframe

CASES = 100


class Row(NamedTuple):
    """Each input is drawn evenly from its range, in SI units."""

    name: str
    airframe: BakedAirframe
    operation: FlightOperation
    ranges: list[tuple[float, float]]
    constants: dict[str, float]

    def cases(self, seed: int) -> tuple[list[tuple[int, ...]], list[tuple[float, ...]]]:
        """The same inputs as words and as floats."""
        chooser = random.Random(f"{seed} {self.name}")
        floats = [tuple(chooser.uniform(*ends) for ends in self.ranges) for _ in range(CASES)]
        scales = [float(quantity.words_per_unit) for quantity in self.operation.inputs]
        words = [tuple(round(v * s) for v, s in zip(case, scales, strict=True)) for case in floats]
        return words, floats


def rows() -> Iterator[Row]:
    quad_file, glider_file = load_airframe("quad"), load_airframe("glider")
    quad, glider = bake(quad_file), bake(glider_file)
    found = [
        *general_operations(),
        *part_operations(quad["main"]),
        *part_operations(glider["wing"]),
    ]
    kernels = {each.name: each for each in found if isinstance(each, FlightOperation)}

    def row(name: str, ranges: list[tuple[float, float]], **constants: float) -> Row:
        part = kernels[name].part
        return Row(name, glider if part in glider.parts else quad, kernels[name], ranges, constants)

    yield row("sin_cos", [(-math.pi, math.pi)])
    yield row("atan2", [(-20, 20)] * 2)
    yield row("sqrt", [(0, 400)])

    rotor = quad_file.rotor["main"]
    density, top_speed = (0.9, 1.3), float(rotor.max_speed_rev_per_s)
    gain = float(rotor.model.thrust_n(1, 1))
    yield row("thrust", [density, (0, top_speed)], THRUST_GAIN=gain)
    area = float(rotor.model.disk_area_m2)
    yield row("hover_power", [(0, gain * top_speed**2), density], TWO_AREAS=2 * area)

    # Attached flow is where aircraft fly, and where the float formula is at its quickest.
    polar = glider_file.surface["wing"].model.polar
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
