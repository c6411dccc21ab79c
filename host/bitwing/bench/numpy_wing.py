"""A wing's load over arrays as a skilled user would write it in NumPy, with float64."""

from typing import Any

import numpy as np

_AXES = ("X", "Y", "Z", "ROLL", "PITCH", "YAW")


def wing_load(constants: dict[str, Any], motion: Any, density: Any, deflection: Any) -> Any:
    """`motion` has a row for each velocity and rate. Returns rows of forces and torques."""
    k = constants
    axes = np.array([[k[f"{name}_{axis}"] for axis in _AXES] for name in ("CHORD", "BELOW")])
    along, below = axes @ motion
    angle = np.arctan2(below, along) + (k["EFFECTIVENESS"] * deflection - k["ZERO_LIFT"])
    lift = k["SLOPE"] * angle
    drag = k["ZERO_LIFT_DRAG"] + k["INDUCED"] * lift * lift
    # Only the samples past the stall pay for it.
    (stalled,) = np.nonzero(np.abs(angle) > k["STALL"])
    steep = angle[stalled]
    past = np.abs(steep) - k["STALL"]
    flat = np.abs(steep) >= k["SEPARATION"]
    lift[stalled] = np.where(
        flat, np.sin(2 * steep), np.sign(steep) * (k["STALL_LIFT"] + k["LIFT_PAST_STALL"] * past)
    )
    drag[stalled] = np.where(
        flat,
        k["ZERO_LIFT_DRAG"] + 1 - np.cos(2 * steep),
        k["STALL_DRAG"] + k["DRAG_PAST_STALL"] * past,
    )
    flux = k["HALF_AREA"] * density * np.sqrt(along * along + below * below)
    return axes.T @ np.array(
        [flux * (lift * below - drag * along), -flux * (lift * along + drag * below)]
    )
