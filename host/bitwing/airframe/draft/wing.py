"""The tables of a wing: a bundled one's shape, stretched to a span and an area."""

import json
import tomllib
from decimal import Decimal
from typing import Any, NamedTuple

from bitwing.airframe.draft.board import board_tables
from bitwing.airframe.draft.lines import GUESS, figure, guessed, remarked
from bitwing.airframe.draft.power import Power, battery_table, rotor_tables
from bitwing.airframe.template import bundled_text
from bitwing.models.protocol import clamp
from bitwing.units import spellings
from bitwing_core.exact.fix128 import ONE, PI, ZERO, Fix128

Table = dict[str, Any]

WING_LAYOUTS = "glider", "two-metre", "dlg", "flying-wing"
# Mass over area^1.5, in kg/m^3, of a usual glider and a usual aeroplane.
_GLIDERS_LOADING = Fix128("3.5")
_AEROPLANES_LOADING = Fix128(7)
# The drag coefficient, on the wing's area, of a motor and the fuselage that holds its battery.
_POWERED_DRAG = Fix128("0.006")
_ASPECT_RATIOS = (Fix128(5), Fix128(18))
_TAILLESS_ASPECT_RATIOS = (Fix128(4), Fix128(8))


class Planform(NamedTuple):
    """An area that is None is guessed. With no `layout`, it has ailerons, elevator and rudder."""

    span_m: Fix128
    area_m2: Fix128 | None
    layout: str | None


class _Stretch(NamedTuple):
    """The ratios of the new wing's span and chord to the bundled one's."""

    span: Fix128
    chord: Fix128


def _si(table: Table, name: str) -> Any:
    """A number or a list of them in SI units, whichever unit the table has it in."""
    ((value, unit),) = ((table[k], unit) for k, unit in spellings(name).items() if k in table)
    return [Fix128(v) * unit for v in value] if isinstance(value, list) else Fix128(value) * unit


def _guessed_area_m2(mass_kg: Fix128, planform: Planform, is_powered: bool) -> Fix128:
    loading = _AEROPLANES_LOADING if is_powered else _GLIDERS_LOADING
    usual_m2 = (mass_kg / loading) ** (Fix128(2) / 3)
    ratios = _TAILLESS_ASPECT_RATIOS if planform.layout == "flying-wing" else _ASPECT_RATIOS
    return planform.span_m**2 / clamp(planform.span_m**2 / usual_m2, *ratios)


def wing_tables(mass_kg: Fix128, planform: Planform, power: Power | None) -> list[str]:
    """All that follows the body's mass. The tail keeps its volumes, and so the wing its balance."""
    model = tomllib.loads(bundled_text(planform.layout or "dlg"), parse_float=Decimal)
    wing = model["surface"]["wing"]
    body = model["mass"]["body"]
    if planform.layout is None:
        wing["control"] = "aileron"
    area_m2 = planform.area_m2 or _guessed_area_m2(mass_kg, planform, power is not None)
    span = planform.span_m / (_si(wing, "area_m2") * wing["aspect_ratio"]).sqrt()
    stretch = _Stretch(span, area_m2 / _si(wing, "area_m2") / span)
    per_inertia = mass_kg / _si(body, "mass_kg") * span * span
    (drag,) = model["drag"].values()
    drag_cm2 = [each * span * stretch.chord * 10**4 for each in _si(drag, "drag_area_m2")]
    added_drag = _POWERED_DRAG if power and "rotor" not in model else ZERO
    drag_cm2[0] += added_drag * area_m2 * 10**4
    wing |= _reshaped(wing, planform.span_m**2 / area_m2, added_drag)
    lines = [
        guessed("inertia_kg_m2", [each * per_inertia for each in _si(body, "inertia_kg_m2")]),
        "",
        "[drag.fuselage]",
        guessed("drag_area_cm2", drag_cm2, "drag coefficient times area"),
    ]
    servos = 0
    for name, surface in model["surface"].items():
        is_given = name == "wing" and planform.area_m2 is not None
        lines += ["", f"[surface.{name}]", *_surface(name, surface, stretch, is_given)]
        servos += (2 if surface.get("mirrored") else 1) if "control" in surface else 0
    if power:
        chord_m = area_m2 / planform.span_m
        ahead_m = chord_m * ("-0.75" if planform.layout == "flying-wing" else "1.25")
        place = figure([(ahead_m * 1000).floor(), ZERO, ZERO])
        mount = f'    {{ position_mm = {place}, spin = "cw", thrust_axis = [1, 0, 0] }},'
        mounts = [remarked("mounts = [", f"{GUESS}: it thrusts through the centre of mass"), mount]
        lines += ["", *battery_table(power.battery), ""]
        lines += rotor_tables("main", power, [*mounts, "]"])
    return [*lines, "", *board_tables(servos, 1 if power else 0, power.battery if power else None)]


def _reshaped(wing: Table, aspect_ratio: Fix128, added_drag: Fix128) -> Table:
    """The keys that give a new aspect ratio the same greatest lift, and best glide no nearer it.

    A model's profile drag grows with lift, so a slender wing gains less than theory promises.
    """
    drag = Fix128(wing["zero_lift_drag_coefficient"])
    efficiency = Fix128(wing["oswald_efficiency"])
    was = efficiency * wing["aspect_ratio"]
    efficiency = clamp(was * drag / (drag + added_drag) / aspect_ratio, ONE / 2, efficiency)

    def angle_per_lift(effective_ratio: Fix128) -> Fix128:
        return 1 / Fix128(wing["section_lift_slope_per_rad"]) + 1 / (PI * effective_ratio)

    later = angle_per_lift(efficiency * aspect_ratio) / angle_per_lift(was)
    return {
        "aspect_ratio": aspect_ratio,
        "oswald_efficiency": efficiency,
        "stall_angle_deg": later * wing["stall_angle_deg"],
    }


def _surface(name: str, surface: Table, stretch: _Stretch, is_given: bool) -> list[str]:
    """`is_given` if its area is the user's own, and so no guess."""
    span, chord = stretch
    # A tail's arm grows with the span, so its area must grow as the chord's square.
    area_m2 = _si(surface, "area_m2") * chord * (chord if name == "tail" else span)
    forward, right, down = (each * 1000 for each in _si(surface, "position_m"))
    place = forward * (chord if name == "wing" else span), right * span, down * span
    sizes = {"area_dm2": area_m2 * 100, "aspect_ratio": Fix128(surface["aspect_ratio"])}
    lines = [f"{k} = {figure(v)}" if is_given else guessed(k, v) for k, v in sizes.items()]
    lines.append(guessed("position_mm", place, "its quarter chord, from the centre of mass"))
    stretched = *spellings("area_m2"), "aspect_ratio", *spellings("position_m")
    for key, value in surface.items():
        if isinstance(value, bool | str):
            text = f"{key} = {json.dumps(value)}"
            lines.append(remarked(text, GUESS) if key == "control" else text)
        elif key not in stretched:
            lines.append(guessed(key, Fix128(value)))
    return lines
