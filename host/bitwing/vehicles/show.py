"""`bitwing show`: how an airframe hovers or glides, and what to know before flying it."""

from typing import Any

from bitwing.airframe.notes import rotor_facts
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.schema import Airframe
from bitwing.console import table_text
from bitwing.physics.atmosphere import standard_air
from bitwing.report import Report
from bitwing.simulation.performance import Figure, figure_notes, figures
from bitwing.vehicles.kinds import NoTickError, flight_notes, vehicle_of
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import Fix128


def show(airframe: str, altitude_m: Fix128, temperature_offset_k: Fix128) -> Report:
    """In standard air at this altitude, and so much warmer."""
    loaded = load_airframe(airframe)
    found = figures(loaded, standard_air(altitude_m, temperature_offset_k))
    facts: dict[str, Any] = {"name": loaded.name} | {
        figure.key: float(figure.value) for figure in found
    }
    notes = [*figure_notes(loaded, found), *flight_notes(loaded)]
    rotors = {name: rotor_facts(section) for name, section in loaded.rotor.items()}
    lines = [table_text([loaded.name, f"at {altitude_m} m", ""], _rows(found))]
    if tuning := _tuning(loaded):
        lines += ["", table_text(["[control]", "", ""], _rows(tuning))]
    control = {figure.key: float(figure.value) for figure in tuning}
    facts |= {"rotors": rotors, "control": control, "notes": notes}
    return Report(facts, "\n".join([*lines, *notes]))


def _rows(found: list[Figure]) -> list[list[str]]:
    return [
        [f.label, f"{f.value:,.0f}" if f.value > 1000 else f"{f.value:.4g}", f.unit] for f in found
    ]


def _tuning(airframe: Airframe) -> list[Figure]:
    """Empty if no tick can fly it."""
    try:
        return vehicle_of(airframe).tuning()
    except (NoTickError, NoTrim):
        return []
