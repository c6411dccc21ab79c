"""`bitwing new` with parts: reads the options, and writes their airframe if it can fly."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from bitwing.airframe.draft.lines import GUESS, remarked
from bitwing.airframe.draft.multirotor import ROTOR_COUNTS, multirotor_tables
from bitwing.airframe.draft.power import Power
from bitwing.airframe.draft.wing import WING_LAYOUTS, Planform, wing_tables
from bitwing.airframe.notes import file_notes
from bitwing.airframe.reader import parse_toml
from bitwing.airframe.schema import FORMAT, Airframe
from bitwing.airframe.template import bundled_text, name_line, write_new
from bitwing.console import table_text
from bitwing.errors import InputError
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.readers.labels import read_battery, read_motor
from bitwing.readers.propeller_sizes import read_propeller_size
from bitwing.report import Report
from bitwing.simulation.figure import Sheet
from bitwing.simulation.full_throttle import full_throttle_figures
from bitwing.simulation.performance import sheet
from bitwing.simulation.warnings import builders_warnings, overlap_of
from bitwing.units import number
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.vehicles.show import figure_rows, figure_values
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import Fix128

Part = TypeVar("Part")

_HEADER = f"""\
# Written by `bitwing new` from the sizes of the parts. Each line that says "{GUESS}" is one:
# put what you measure in its place. A key behind a # shows what bitwing uses until you state it.
#
# Axes are forward, right and down, from the centre of mass. A key's ending gives its unit.
format = {FORMAT}"""
_POWER_OPTIONS = "propeller", "motor", "battery"
# With less, an estimate that is a quarter too high leaves almost nothing to steer with.
_LEAST_THRUST_TO_WEIGHT = Fix128("1.5")
_LEAST_ENDURANCE_MIN = 1
# No pack is lighter than this, nor any motor than this share of its estimate.
_MOST_WH_PER_KG, _NOMINAL_CELL_V, _LIGHTEST_MOTOR = 300, Fix128("3.7"), Fix128("0.6")
_ASPECT_RATIOS = 2, 40
_HEADLINES = (
    "thrust_to_weight",
    "hover_throttle",
    "stall_speed_m_s",
    "best_glide_ratio",
    "best_climb_m_s",
    "max_current_a",
    "endurance_min",
)


class Order(NamedTuple):
    """The options as they were typed. None is one that was left out."""

    like: str | None
    propeller: str | None
    motor: str | None
    battery: str | None
    mass_g: str | None
    frame_mm: str | None
    rotors: int | None
    span_mm: str | None
    wing_area_dm2: str | None


def new_from_parts(file: Path, order: Order) -> Report:
    """Raises `InputError`, and writes nothing, if these parts cannot fly together."""
    text = "\n".join([_HEADER, name_line(file, "aircraft"), "", *_tables(order), ""])
    airframe = parse_toml(text, file, Airframe)
    try:
        found = _flyable_sheet(airframe)
    except (NoTrim, InputError) as error:
        raise InputError(f"these parts cannot fly, so {file} is not written: {error}") from None
    write_new(file, text)
    headlines = [figure for figure in found.figures if figure.key in _HEADLINES]
    notes = file_notes(airframe)
    warnings = builders_warnings(airframe, SEA_LEVEL_AIR, found)
    if order.propeller:
        notes += read_propeller_size(order.propeller).notes
    if order.span_mm and not order.wing_area_dm2:
        area_dm2 = airframe.surface["wing"].area_m2 * 100
        notes.append(f"The wing's area is a guess, of {area_dm2:.3g} dm^2; see --wing-area-dm2.")
    lines = [
        table_text([airframe.name, "estimated", ""], figure_rows(headlines)),
        *notes,
        *(f"Warning: {each}" for each in warnings),
        f"Wrote {file}. Check each guess and the wiring in it, then run `bitwing show`.",
    ]
    facts = {"file": str(file), **figure_values(headlines), "notes": notes, "warnings": warnings}
    return Report(facts, "\n".join(lines))


def _tables(order: Order) -> list[str]:
    if (order.frame_mm is None) == (order.span_mm is None):
        raise InputError("give either --frame-mm, for a multirotor, or --span-mm, for a wing")
    is_wing = order.span_mm is not None
    if order.like is not None:
        bundled_text(order.like)
        if (order.like in WING_LAYOUTS) != is_wing:
            raise InputError(
                f"--like {order.like} takes {'--frame-mm' if is_wing else '--span-mm'}"
            )
    if order.mass_g is None:
        raise InputError("give --mass-g: the whole aircraft's, with its battery")
    mass_g = number("--mass-g", order.mass_g, 5, 100_000)
    mass = ["[mass.body]", remarked(f"mass_g = {mass_g}", "ready to fly, with the battery")]
    return mass + (_wing if is_wing else _multirotor)(order, mass_g / 1000)


def _multirotor(order: Order, mass_kg: Fix128) -> list[str]:
    assert order.frame_mm is not None
    rotors = 4 if order.rotors is None else order.rotors
    if rotors not in ROTOR_COUNTS:
        raise InputError(f"--rotors is {rotors}; it must be 4, 6 or 8")
    if order.wing_area_dm2 is not None:
        raise InputError("--wing-area-dm2 is for a wing, and goes with --span-mm")
    frame_m = number("--frame-mm", order.frame_mm, 30, 5000) / 1000
    return multirotor_tables(frame_m, rotors, _power(order, rotors, mass_kg))


def _wing(order: Order, mass_kg: Fix128) -> list[str]:
    assert order.span_mm is not None
    if order.rotors not in (None, 1):
        raise InputError("a wing gets one motor; for more, add mounts and pins to its file")
    span_m = number("--span-mm", order.span_mm, 200, 8000) / 1000
    area_m2 = None
    if order.wing_area_dm2 is not None:
        area_m2 = number("--wing-area-dm2", order.wing_area_dm2, 1, 1000) / 100
        low, high = _ASPECT_RATIOS
        if not low <= span_m**2 / area_m2 <= high:
            raise InputError(
                f"that span and area give an aspect ratio of {span_m**2 / area_m2:.3g}, and wings "
                f"have {low} to {high}; check --span-mm and --wing-area-dm2"
            )
    is_powered = any(getattr(order, option) is not None for option in _POWER_OPTIONS)
    power = _power(order, 1, mass_kg) if is_powered else None
    return wing_tables(mass_kg, Planform(span_m, area_m2, order.like), power)


def _power(order: Order, motors: int, mass_kg: Fix128) -> Power:
    if missing := [f"--{option}" for option in _POWER_OPTIONS if getattr(order, option) is None]:
        glider = "; a glider takes none of the three" if order.span_mm else ""
        raise InputError(
            f"give {' and '.join(missing)} too: it needs a propeller, a motor and a battery{glider}"
        )

    def read(option: str, reader: Callable[[str], Part]) -> Part:
        try:
            return reader(getattr(order, option))
        except ValueError as error:
            raise InputError(f"--{option} {getattr(order, option)!r} {error}") from None

    motor = read("motor", read_motor)
    battery = read("battery", read_battery)
    energy_wh = _NOMINAL_CELL_V * battery.cells * battery.capacity_mah / 1000
    least_kg = energy_wh / _MOST_WH_PER_KG + motor.stator.mass_kg * _LIGHTEST_MOTOR * motors
    if mass_kg < least_kg:
        raise InputError(
            f"--mass-g is {order.mass_g}, but the battery and the motors alone weigh over "
            f"{least_kg * 1000:.0f} g; give the whole aircraft's mass, in grams"
        )
    return Power(read("propeller", read_propeller_size), motor, battery)


def _flyable_sheet(airframe: Airframe) -> Sheet:
    """Raises `NoTrim` with the cause unless it flies and its tick can fly it."""
    if overlap := overlap_of(airframe):
        raise NoTrim(f"{overlap}; --frame-mm is from one motor to the opposite one")
    if airframe.is_multirotor:
        full = figure_values(full_throttle_figures(airframe, SEA_LEVEL_AIR.density_kg_m3))
        if full["thrust_to_weight"] < _LEAST_THRUST_TO_WEIGHT:
            raise NoTrim(
                f"their thrust is {full['thrust_to_weight']:.2f} times the weight, and to hover "
                f"and steer takes {_LEAST_THRUST_TO_WEIGHT:.1f}; save weight, or use more cells, "
                "more Kv or larger propellers"
            )
    found = sheet(airframe, SEA_LEVEL_AIR)
    bake_aircraft(airframe)
    endurance_min = figure_values(found.figures).get("endurance_min", _LEAST_ENDURANCE_MIN)
    if endurance_min < _LEAST_ENDURANCE_MIN:
        raise NoTrim(f"the battery would last {endurance_min * 60:.0f} s; fit a larger one")
    return found
