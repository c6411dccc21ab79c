"""The tables of an airframe file that describe its parts' mass and drag."""

from typing import Annotated

from bitwing.airframe.fields import Position, Section, Sizes, each_within, within
from bitwing.models.drag import PartDrag, part_drag
from bitwing.physics.vector import ORIGIN, Vector, subtract
from bitwing_core.exact.fix128 import ZERO, Fix128


class MassSection(Section):
    mass_kg: Annotated[Fix128, within("0.00001", "100000")]
    position_m: Position = ORIGIN
    size_m: Sizes = ORIGIN
    inertia_kg_m2: Annotated[Vector, each_within("0", "1e8")] = ORIGIN
    products_of_inertia_kg_m2: Annotated[Vector, each_within("-1e8", "1e8")] = ORIGIN


class DragSection(Section):
    drag_area_m2: Sizes
    lift_area_m2: Sizes = ORIGIN
    angular_drag_m5: Sizes = ORIGIN
    position_m: Position = ORIGIN
    volume_m3: Annotated[Fix128, within("0", "100000")] = ZERO

    def placed(self, centre_m: Vector) -> PartDrag:
        areas = self.drag_area_m2, self.lift_area_m2, self.angular_drag_m5
        return part_drag(*areas, subtract(self.position_m, centre_m), self.volume_m3)
