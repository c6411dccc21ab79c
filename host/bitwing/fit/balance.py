"""A multirotor's thrust over its weight, and its centre of mass, from its pulses' means."""

import numpy as np

from bitwing.fit.estimator import Equation, Solution, Unknown, Values, linear, solve
from bitwing.fit.rotors import Rotors, lagged
from bitwing.fit.samples import Samples
from bitwing.output import Floats

_SETTLING_S = 0.25
_WINDOW_S = 0.5
_MOST_WINDOWS = 2000
# Only windows as near to a hover as this count.
_LEAST_LOAD_G = 0.6
_MOST_LOAD_G = 1.6
_MOST_INFLOW_M_S = 4
_LEAST_ERROR_G = 0.002
_LEAST_ERROR_M = 1e-4


def fit_balance(samples: Samples, rotors: Rotors, lag_s: float, delay_s: float) -> Solution:
    """`thrust_ratio` is against the file's, in a hover. So are `forward_m` and `right_m`."""
    settling = samples.count(_SETTLING_S)
    length = samples.count(_WINDOW_S)
    starts = samples.starts(settling + length, length)
    rows = starts[:: len(starts) // _MOST_WINDOWS + 1, None] + np.arange(settling + length)
    speeds = lagged(rotors.settled(samples, rows), samples.step_s, lag_s, delay_s)
    thrusts = (speeds[:, settling:] ** 2).mean(axis=1)
    rows = rows[:, settling:]

    def mean(name: str) -> Floats:
        values: Floats = samples[name, rows].mean(axis=1)
        return values

    force = mean("force_g")
    climb = mean("climb_m_s") * mean("down")[:, 2]
    inflow = -mean("below_m_s")
    load_g = -force[:, 2]
    near = (load_g > _LEAST_LOAD_G) & (load_g < _MOST_LOAD_G) & (abs(inflow) < _MOST_INFLOW_M_S)
    near &= thrusts.sum(axis=1) > 0
    lift_g = thrusts @ rotors.lifts_g
    # Each is what the load gains for a unit of its unknown.
    airflow = {
        "g_per_climb_m_s": -np.maximum(climb, 0),
        "g_per_sink_m_s": -np.minimum(climb, 0),
        "g_per_inflow_m_s": climb - inflow,
        "g_per_square_m_s": -inflow * abs(inflow),
        "g_per_square_g": (force[:, :2] ** 2).sum(axis=1),
    }
    unknowns = {
        "thrust_ratio": Unknown(1, 1, 0.01, 100),
        # Where the file's curve of thrust is of the wrong shape.
        "exponent": Unknown(1, 0.15, 0.3, 3),
        "g_per_climb_m_s": Unknown(0.02, 0.04),
        "g_per_sink_m_s": Unknown(0.02, 0.04),
        "g_per_inflow_m_s": Unknown(0.02, 0.04),
        "g_per_square_m_s": Unknown(0.01, 0.01),
        "g_per_square_g": Unknown(0, 0.5),
    }

    def lift_errors(values: Values) -> Floats:
        still_g = (values["thrust_ratio"] * lift_g) ** values["exponent"]
        found = still_g + sum(values[key] * each for key, each in airflow.items())
        errors: Floats = (found - load_g)[near, None]
        return errors

    equations = [Equation(lift_errors, 1, _LEAST_ERROR_G)]
    turning = mean("turning_rad_s2")
    rate = mean("rate_rad_s")
    arms_m = thrusts @ rotors.arms_m / np.maximum(thrusts.sum(axis=1, keepdims=True), 1e-9)
    # Thrust ahead of the centre pitches it up, and thrust to its left rolls it right.
    for name, axis, sign in (("forward_m", 1, 1), ("right_m", 0, -1)):
        per_rad_s2 = rotors.lifts_g.mean() / rotors.expected.turning_per_m_s2[axis][axis]
        others = {
            f"{name}_inertia": per_rad_s2 * turning[:, axis],
            f"{name}_damping_per_s": per_rad_s2 * rate[:, axis],
            f"{name}_per_g": force[:, 1 - axis],
        }
        doubts = Unknown(1, 0.5), Unknown(0, 3), Unknown(0, 0.05)
        unknowns |= {name: Unknown(0, 0.1), **dict(zip(others, doubts, strict=True))}
        terms = {key: each[near] for key, each in others.items()} | {
            name: sign * np.ones(near.sum())
        }
        equations.append(Equation(linear(terms, arms_m[near, axis]), 1, _LEAST_ERROR_M))
    return solve(unknowns, equations if near.sum() > 3 else [])
