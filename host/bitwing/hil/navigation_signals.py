"""What a scenario can expect of an aircraft with `navigation`. It is in floats."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bitwing.output import Floats

NAVIGATION_SIGNALS = (
    *("heading_error_deg", "position_error_m", "wind_error_m_s", "route_error_m"),
    *("compass_fault", "flight_mode"),
)


def navigation_signals(
    true: Mapping[str, Floats],
    tick: Callable[[str], Floats],
    wind_m_s: complex,
    route_radius_m: float,
) -> dict[str, Floats]:
    """Its errors. A horizontal vector is a complex number, with north real."""

    def flat(pattern: str) -> Any:
        return tick(pattern.format("north")) + 1j * tick(pattern.format("east"))

    position_m = true["north_m"] + 1j * true["east_m"]
    turn = flat("nose_{}") * np.exp(-1j * np.radians(true["heading_deg"]))
    return {
        "heading_error_deg": np.angle(turn, deg=True),
        "position_error_m": abs(flat("{}_m") - position_m),
        "wind_error_m_s": abs(flat("wind_{}_m_s") - wind_m_s),
        "route_error_m": abs(position_m - flat("target_{}_m")) - route_radius_m,
        "compass_fault": tick("compass_fault"),
        "flight_mode": tick("flight_mode"),
    }
