"""A multirotor's authority and its motors' lag, from how it turned when the setpoint moved."""

from functools import lru_cache

import numpy as np

from bitwing.fit.estimator import Equation, Solution, Unknown, Values, solve
from bitwing.fit.rotors import Rotors, lagged
from bitwing.fit.samples import Rows, Samples
from bitwing.logs.derived import AXES
from bitwing.output import Floats

# A force along these turns it about each axis, if it acts off the centre of mass.
_ACROSS = "yz", "xz", "xy"
# The first part of a window only lets the lag settle.
_SETTLING_S = 0.4
_WINDOW_S = 1.2
_MOST_WINDOWS = 60
# With a steadier setpoint, the pulses answer gusts and noise, and would seem to cause them.
_LEAST_STIRRING_RAD_S = 0.04
_INDEPENDENT = 10
_LEAST_ERROR_RAD_S2 = 0.01
_EVERY = slice(None, None, 3)


def fit_response(samples: Samples, rotors: Rotors, period_s: float) -> Solution:
    """Each axis's name is its authority over the file's. `lag_s` and `delay_s` are shared."""
    expected = rotors.expected
    unknowns = {
        "lag_s": Unknown(expected.motor_lag_s, 0.2, 0.001, 0.5),
        "delay_s": Unknown(0.008, 0.008, 0, 0.1),
        # A motor's torque reaches the body at once, while its rotor speeds up.
        "spin_up_s": Unknown(expected.spin_up_s, 0.5),
    }
    equations = []
    for axis, name in enumerate(AXES):
        unknowns |= {
            name: Unknown(1, 1, -10, 10),
            f"{name}_damping_per_s": Unknown(0, 3),
            f"{name}_gyroscopic": Unknown(0, 1),
            **{f"{name}_per_{each}_g": Unknown(0, 50) for each in _ACROSS[axis]},
        }
        if len(rows := _stirred(samples, axis)):
            equations.append(_equation(samples, rotors, rows, axis, period_s))
    return solve(unknowns, equations)


def _stirred(samples: Samples, axis: int) -> Rows:
    """The windows in which this axis's setpoint moved most."""
    settling = samples.count(_SETTLING_S)
    length = samples.count(_WINDOW_S)
    rows = samples.starts(settling + length, length // 2)[:, None] + np.arange(settling + length)
    stirring = samples["stirring_rad_s", rows[:, settling::5]][..., axis].std(axis=1)
    most = np.sort(np.argsort(stirring)[-_MOST_WINDOWS:])
    stirred: Rows = rows[most[stirring[most] > _LEAST_STIRRING_RAD_S]]
    return stirred


def _equation(samples: Samples, rotors: Rotors, rows: Rows, axis: int, period_s: float) -> Equation:
    name = AXES[axis]
    settling = samples.count(_SETTLING_S)
    step_s = samples.step_s
    settled = rotors.settled(samples, rows)
    shares = rotors.turning_rad_s2[:, axis]
    linear = rotors.expected.volts_per_speed
    square = rotors.expected.volts_per_thrust
    hover = float(np.median(settled.mean(axis=2)))

    def swing(lines: Floats) -> Floats:
        """About each window's mean, which holds whatever is out of balance."""
        kept = lines[:, settling:][:, _EVERY]
        swings: Floats = kept - kept.mean(axis=1, keepdims=True)
        return swings

    @lru_cache(maxsize=4)
    def pushes(lag_s: float, delay_s: float) -> tuple[Floats, Floats]:
        """The acceleration from the rotors' thrusts, and for each second of `spin_up_s`."""
        # The gyro's change at a tick is from the pulse of the tick before.
        wanted = lagged(settled, step_s, 0, delay_s + period_s)
        speeds = lagged(wanted, step_s, lag_s, 0)
        # A rotor settles sooner at a speed above its hover's, where the air does more of the work.
        haste = (linear + square * (wanted + speeds)) / (linear + 2 * square * hover)
        wanted = speeds + (wanted - speeds) * haste
        speeds = lagged(wanted, step_s, lag_s, 0)
        spinning = 2 * hover * (wanted - speeds) / lag_s
        return swing(speeds**2 @ shares), swing(spinning @ shares)

    rate = samples["rate_rad_s", rows]
    force = samples["force_g", rows]
    turning = swing(samples["turning_rad_s2", rows][..., axis])
    others = {
        f"{name}_damping_per_s": swing(-rate[..., axis]),
        f"{name}_gyroscopic": swing(rate[..., axis - 1] * rate[..., axis - 2]),
        **{f"{name}_per_{each}_g": swing(force[..., "xyz".index(each)]) for each in _ACROSS[axis]},
    }

    def errors(values: Values) -> Floats:
        steady, spinning = pushes(values["lag_s"], values["delay_s"])
        found = values[name] * steady + sum(values[key] * each for key, each in others.items())
        if name == "yaw":
            found = found + values["spin_up_s"] * spinning
        return found - turning

    return Equation(errors, _INDEPENDENT, _LEAST_ERROR_RAD_S2)
