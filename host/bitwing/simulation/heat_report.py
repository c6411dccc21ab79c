"""The temperatures and overheats at the end of a run. Each function adds them to `facts`."""

from typing import Any

from bitwing.heat.overheat import Overheat
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.simulation.simulation import Simulation
from bitwing_core.exact.fix128 import Fix128

LISTED_PARTS = 20


def temperatures(
    facts: dict[str, Any], kelvin: dict[str, Fix128], events: list[Overheat]
) -> list[str]:
    """Gives a line of text for each of the first overheats."""
    facts["temperatures"] = {name: float(value) for name, value in kelvin.items()}
    facts["overheats"] = [
        {"time_s": float(time_s), "node": node, "limit_k": float(limit_k)}
        for time_s, node, limit_k in events
    ]
    lines = [
        f"Overheated: {node} passed {limit_k - ZERO_CELSIUS_K:.4g} deg C at {time_s:.6g} s."
        for time_s, node, limit_k in events[:LISTED_PARTS]
    ]
    if len(events) > LISTED_PARTS:
        lines.append(f"And {len(events) - LISTED_PARTS} more.")
    return lines


def carried_heat(facts: dict[str, Any], simulation: Simulation) -> list[str]:
    """Gives the lines for the hottest node and the overheats, or none if nothing is heated."""
    heated = [model for model in simulation.models.values() if hasattr(model, "overheats")]
    if not heated:
        return []
    state = simulation.state
    kelvin = {key.partition(".")[2]: state[key] for key in state.index if key.endswith("_k")}
    hottest = max(kelvin, key=kelvin.__getitem__)
    return [
        f"Hottest: {hottest.removesuffix('_k')}, at {kelvin[hottest] - ZERO_CELSIUS_K:.1f} deg C.",
        *temperatures(facts, kelvin, sorted(e for model in heated for e in model.overheats())),
    ]
