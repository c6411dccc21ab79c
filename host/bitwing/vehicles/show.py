"""`bitwing show`: how an airframe hovers or glides, and what to know before flying it."""

from bitwing.airframe.notes import rotor_facts
from bitwing.airframe.reader import load_airframe
from bitwing.console import table_text
from bitwing.physics.atmosphere import standard_air
from bitwing.report import Report
from bitwing.simulation.performance import figure_notes, figures
from bitwing.vehicles.kinds import flight_notes
from bitwing_core.exact.fix128 import Fix128


def show(airframe: str, altitude_m: Fix128, temperature_offset_k: Fix128) -> Report:
    """In standard air at this altitude, and so much warmer."""
    loaded = load_airframe(airframe)
    found = figures(loaded, standard_air(altitude_m, temperature_offset_k))
    rows = [
        [f.label, f"{f.value:,.0f}" if f.value > 1000 else f"{f.value:.4g}", f.unit] for f in found
    ]
    facts = {"name": loaded.name} | {figure.key: float(figure.value) for figure in found}
    notes = [*figure_notes(loaded, found), *flight_notes(loaded)]
    rotors = {name: rotor_facts(section) for name, section in loaded.rotor.items()}
    table = table_text([loaded.name, f"at {altitude_m} m", ""], rows)
    return Report(facts | {"rotors": rotors, "notes": notes}, "\n".join([table, *notes]))
