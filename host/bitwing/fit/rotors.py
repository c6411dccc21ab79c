"""What a multirotor's rotors did, by its pulses and its file."""

import numpy as np
from scipy.signal import lfilter

from bitwing.fit.samples import FORCES, RATES, THINNESS, Rows, Samples, Signals
from bitwing.logs.export import DOWN
from bitwing.logs.stretch import Stretch
from bitwing.output import Floats
from bitwing.vehicles.expected import ExpectedMultirotor
from bitwing_core.control.battery import HIGH_RATIO, LOW_RATIO
from bitwing_core.control.height import BAROMETER_TIMEOUT_US
from bitwing_core.control.modes import RATE
from bitwing_core.control.outputs import PULSE_NAMES

_WANTED_RATES = tuple(f"wanted_{name}" for name in RATES)
# In angle mode, a wanted tilt of one radian stirs it about as much as this wanted rate.
_RAD_S_PER_RAD = 5


class Rotors:
    """A speed is the root of a thrust, which is a part of the reference thrust."""

    def __init__(self, expected: ExpectedMultirotor) -> None:
        self.expected = expected
        self.lifts_g = np.array([each.lift_g for each in expected.rotors])
        self.arms_m = np.array([each.arm_m for each in expected.rotors])
        # The angular acceleration for a thrust of one, with a line for each rotor.
        self.turning_rad_s2 = self.arms_m @ np.array(expected.turning_per_m_s2).T
        self._pulses = PULSE_NAMES[: len(expected.rotors)]
        self.needs = (
            *(*self._pulses, *FORCES, *DOWN, *_WANTED_RATES, THINNESS),
            *("battery_counts", "battery_ratio", "flight_mode", "wanted_down_x", "wanted_down_y"),
            *("climb_m_s", "below_m_s", "barometer_age_us"),
        )

    def derive(self, ticks: Stretch) -> Signals:
        """The signals that a fit keeps. `stirring_rad_s` is the setpoint."""
        expected = self.expected
        read = ticks["battery_counts"] * expected.battery_per_count
        is_read = (read >= LOW_RATIO) & (read <= HIGH_RATIO)
        battery = np.where(is_read, read, ticks["battery_ratio"])
        throttles = (ticks.columns(self._pulses) - expected.min_pulse_us) / expected.span_us
        volts = np.maximum(throttles * battery[:, None] - expected.idle_volts, 0)
        stirring = ticks.columns(_WANTED_RATES)
        tilt = ticks.columns(("wanted_down_y", "wanted_down_x")) * _RAD_S_PER_RAD
        holds_tilt = ticks["flight_mode"] != RATE
        stirring[:, :2] = np.where(holds_tilt[:, None], tilt, stirring[:, :2])
        rate = ticks.columns(RATES)
        down = ticks.columns(DOWN)
        return {
            "volts": volts,
            "volts_per_speed": expected.volts_per_speed * ticks[THINNESS],
            "stirring_rad_s": stirring,
            "rate_rad_s": rate,
            "force_g": ticks.columns(FORCES),
            "down": down,
            "climb_m_s": ticks["climb_m_s"],
            "below_m_s": ticks["below_m_s"],
            "has_battery": is_read,
            "has_barometer": ticks["barometer_age_us"] < BAROMETER_TIMEOUT_US,
        }

    def settled(self, samples: Samples, rows: Rows) -> Floats:
        """The speed at which each rotor would settle, along a last axis."""
        volts = np.maximum(samples["volts", rows], 0)
        linear = samples["volts_per_speed", rows]
        linear = linear[..., None]
        square = self.expected.volts_per_thrust
        speeds: Floats = 2 * volts / (linear + np.sqrt(linear**2 + 4 * square * volts) + 1e-9)
        return speeds


def lagged(lines: Floats, step_s: float, lag_s: float, delay_s: float) -> Floats:
    """Through a first-order lag and a delay, along the second axis. It starts settled.

    The delay is Pade's of the second order, and both are mapped by Tustin's rule.
    """
    lag = 2 * lag_s / step_s
    delay = 2 * delay_s / step_s
    # The powers of (1 - 1/z) / (1 + 1/z), over a common denominator.
    pade = (
        np.array([1, 2, 1])
        + delay / 2 * np.array([1, 0, -1])
        + delay**2 / 12 * np.array([1, -2, 1])
    )
    numerator = np.convolve(pade[::-1], [1, 1])
    denominator = np.convolve(pade, [1 + lag, 1 - lag])
    first = lines[:, :1]
    following: Floats = first + lfilter(numerator, denominator, lines - first, axis=1)
    return following
