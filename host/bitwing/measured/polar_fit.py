"""The parametric polar that comes nearest to a measured one."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bitwing.measured.report import floats, rms
from bitwing.models.table_polar import TablePolar
from bitwing_core.exact.errors import ModelError
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.exact.polar import Polar, finite_wing_polar

_TRANSITIONS_DEG = (1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 25, 30)


class PolarFit(NamedTuple):
    """`keys` are those of a surface's table. The error is from no lift to the stall."""

    keys: dict[str, float]
    polar: Polar
    lift_error: float


def fit_polar(wing: TablePolar, aspect_ratio: Fix128, efficiency: Fix128) -> PolarFit | None:
    """It keeps the greatest lift, and so the stall speed. None if the model cannot take it."""
    start, stall = map(float, wing.working_range_rad())
    angles = np.linspace(start, 2 * stall - start, 81)
    lift, drag = floats(wing.coefficients(Fix128(angle)) for angle in angles).T
    peak = lift[40]
    induced = 1 / (math.pi * float(aspect_ratio * efficiency))
    straight = (angles <= stall) & (lift >= 0.15 * peak) & (lift <= 0.85 * peak)
    if peak <= 0 or stall <= start or straight.sum() < 3:
        return None
    slope, offset = np.polyfit(angles[straight], lift[straight], 1)
    if not 0 < slope * induced < 1:
        return None
    fits = []
    for transition_deg in _TRANSITIONS_DEG:
        keys = {
            "section_lift_slope_per_rad": slope / (1 - slope * induced),
            "zero_lift_angle_deg": math.degrees(-offset / slope),
            "stall_angle_deg": math.degrees(peak / slope),
            "stall_transition_deg": transition_deg,
            "zero_lift_drag_coefficient": max(np.median((drag - induced * lift**2)[straight]), 0),
        }
        keys = {key: round(float(value), 3 if "_deg" in key else 5) for key, value in keys.items()}
        values = [Fix128(math.radians(v) if "_deg" in key else v) for key, v in keys.items()]
        with suppress(ModelError):
            polar = finite_wing_polar(aspect_ratio, efficiency, *values)
            errors = floats(polar.coefficients(Fix128(angle)).lift for angle in angles) - lift
            fits.append((rms(errors), PolarFit(keys, polar, rms(errors[:41]))))
    usable = [fit for fit in fits if 0.1 <= fit[1].keys["section_lift_slope_per_rad"] <= 20]
    return min(usable, key=lambda fit: fit[0])[1] if usable else None
