"""The same aircraft, but heavier, weaker or otherwise unlike its file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from bitwing.airframe.bodies import MassSection
from bitwing.airframe.fields import Section
from bitwing.airframe.rotors import RotorSection
from bitwing.airframe.surfaces import SurfaceSection
from bitwing.physics.mass import MassProperties
from bitwing.physics.vector import ORIGIN, Vector, add, multiply, scale
from bitwing_core.exact.fix128 import ONE, Fix128

if TYPE_CHECKING:
    from bitwing.airframe.schema import Airframe

Table = TypeVar("Table", bound=Section)
SAME_INERTIA = Vector(ONE, ONE, ONE)


class Changes(NamedTuple):
    """The inertia's ratios are about forward, right and down. A polar keeps its own drag."""

    mass_ratio: Fix128 = ONE
    thrust_ratio: Fix128 = ONE
    inertia_ratio: Vector = SAME_INERTIA
    drag_ratio: Fix128 = ONE
    centre_shift_m: Vector = ORIGIN


def changed(airframe: "Airframe", changes: Changes) -> "Airframe":
    """A copy with these changes."""
    tables = {
        "mass": {"body": _mass(airframe.mass_properties, changes)},
        "rotor": {name: _rotor(each, changes) for name, each in airframe.rotor.items()},
        "surface": {name: _surface(each, changes) for name, each in airframe.surface.items()},
        "drag": {
            name: with_fields(part, {"drag_area_m2": scale(part.drag_area_m2, changes.drag_ratio)})
            for name, part in airframe.drag.items()
        },
    }
    return with_fields(airframe, tables)


def with_fields(table: Table, values: Mapping[str, Any]) -> Table:
    """A copy from its fields alone, since a table keeps what it has worked out from them."""
    fields = {name: getattr(table, name) for name in type(table).model_fields}
    return table.model_construct(table.model_fields_set, **{**fields, **values})


def _mass(mass: MassProperties, changes: Changes) -> MassSection:
    x, y, z = mass.inertia_kg_m2
    return MassSection.model_construct(
        mass_kg=mass.mass_kg * changes.mass_ratio,
        position_m=add(mass.centre_m, changes.centre_shift_m),
        inertia_kg_m2=multiply(Vector(x.x, y.y, z.z), changes.inertia_ratio),
        # By the least ratio, so that the inertia stays positive about every axis.
        products_of_inertia_kg_m2=scale(Vector(-x.y, -x.z, -y.z), min(changes.inertia_ratio)),
    )


def _rotor(rotor: RotorSection, changes: Changes) -> RotorSection:
    """At any pulse it turns as fast as before, and draws as much."""
    values: dict[str, Any] = {
        "thrust_coefficient": rotor.thrust_coefficient * changes.thrust_ratio,
        "rotor_drag_per_s": rotor.rotor_drag_per_s * changes.drag_ratio,
    }
    if rotor.stand:
        idle_v, volts_per_root_n, volts_per_n = rotor.stand.fit
        values["stand"] = type(rotor.stand).model_construct(
            idle_v=idle_v,
            volts_per_root_n=volts_per_root_n / changes.thrust_ratio.sqrt(),
            volts_per_n=volts_per_n / changes.thrust_ratio,
            density_kg_m3=rotor.stand.density_kg_m3,
        )
    if power := rotor.power:
        ratio = changes.thrust_ratio
        fit = {
            "watts_per_n": power.watts_per_n / ratio,
            "watts_per_n_root_n": power.watts_per_n_root_n / (ratio * ratio.sqrt()),
            "watts_per_n2": power.watts_per_n2 / ratio**2,
            "max_thrust_n": power.max_thrust_n * ratio,
        }
        values["power"] = with_fields(power, fit)
    return rotor.model_copy(update=values)


def _surface(surface: SurfaceSection, changes: Changes) -> SurfaceSection:
    if changes.drag_ratio == ONE or surface.polar:
        return surface
    drag = surface.zero_lift_drag_coefficient * changes.drag_ratio
    return with_fields(surface, {"zero_lift_drag_coefficient": drag})
