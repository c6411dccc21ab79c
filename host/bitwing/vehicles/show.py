"""`bitwing show`: how an airframe hovers or flies, and what to know before flying it."""

from typing import Any

from bitwing.airframe.notes import estimates, rotor_facts
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.schema import Airframe
from bitwing.console import table_text
from bitwing.physics.atmosphere import standard_air
from bitwing.report import Report
from bitwing.simulation.figure import Figure
from bitwing.simulation.performance import sheet
from bitwing.simulation.warnings import builders_warnings
from bitwing.vehicles.kinds import NoTickError, flight_notes, vehicle_of
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import Fix128


def show(airframe: str, altitude_m: Fix128, temperature_offset_k: Fix128) -> Report:
    """In standard air at this altitude, and so much warmer."""
    loaded = load_airframe(airframe)
    air = standard_air(altitude_m, temperature_offset_k)
    found = sheet(loaded, air)
    facts: dict[str, Any] = {"name": loaded.name, **figure_values(found.figures)}
    facts |= dict.fromkeys(found.withheld)
    lines = [table_text([loaded.name, f"at {altitude_m} m", ""], figure_rows(found.figures))]
    for key, table in found.tables.items():
        facts[key] = [figure_values(row) for row in table]
        lines += ["", key.replace("_", " "), _table(table)]
    if guesses := estimates(loaded):
        rows = [[key, f"{value:.4g}"] for key, value in guesses.items()]
        lines += ["", table_text(["estimated from sizes", ""], rows)]
    if tuning := _tuning(loaded):
        lines += ["", table_text(["[control]", "", ""], figure_rows(tuning))]
    # The tick's refusal of such an aircraft would only say the same again.
    others = [note for note in flight_notes(loaded) if not (found.fault and found.fault in note)]
    notes = [*found.notes, *others]
    rotors = {name: rotor_facts(section) for name, section in loaded.rotor.items()}
    facts |= {
        "fault": found.fault,
        "rotors": rotors,
        "control": figure_values(tuning),
        "notes": notes,
    }
    warnings = builders_warnings(loaded, air, found)
    facts |= {"estimates": guesses, "warnings": warnings}
    return Report(facts, "\n".join([*lines, *notes, *(f"Warning: {each}" for each in warnings)]))


def figure_values(found: list[Figure]) -> dict[str, float]:
    """For `--json`, by key."""
    return {figure.key: float(figure.value) for figure in found}


def figure_rows(found: list[Figure]) -> list[list[str]]:
    """For a table: each one's label, value and unit."""
    return [
        [f.label, f"{f.value:,.0f}" if f.value > 1000 else f"{f.value:.4g}", f.unit] for f in found
    ]


def _table(rows: list[list[Figure]]) -> str:
    headings = [", ".join(filter(None, (figure.label, figure.unit))) for figure in rows[0]]
    return table_text(headings, [[f"{figure.value:.2f}" for figure in row] for row in rows])


def _tuning(airframe: Airframe) -> list[Figure]:
    """Empty if no tick can fly it."""
    try:
        return vehicle_of(airframe).tuning()
    except (NoTickError, NoTrim):
        return []
