"""A wing's flight as means over seconds, and the glides that its file expects."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize_scalar

from bitwing.fit.estimator import Values
from bitwing.fit.samples import FORCES, RATES, THINNESS, Rows, Samples, Signals
from bitwing.logs.stretch import Stretch
from bitwing.output import Floats
from bitwing.vehicles.expected import ExpectedWing
from bitwing_core.control.glider.lift import MOST_FLAP, MOST_VANE_THRUST_G
from bitwing_core.control.glider.pitot import ABSENT, FROZEN_US, LEAST_PRESSURE
from bitwing_core.control.height import BAROMETER_TIMEOUT_US

_DEMANDS = "roll_demand", "pitch_demand", "yaw_demand"


class Glide(NamedTuple):
    """Straight and steady, at sea level."""

    speed_m_s: float
    sink_m_s: float

    @property
    def ratio(self) -> float:
        """The distance flown over the height lost."""
        return float(np.sqrt(max(self.speed_m_s**2 - self.sink_m_s**2, 0))) / self.sink_m_s


class Wing:
    """A lift or a drag is in the file's weights, at the pressure of its reference glide.

    Its functions take the values of a `WingFit`'s unknowns.
    """

    needs = (
        *(*FORCES, *_DEMANDS, THINNESS, "pitot_counts", "pitot_fault", "flap", "throttle"),
        *("thrust_g", "height_m", "barometer_age_us", "stall_warning", "is_climbing_out"),
        *("indicated_speed", "unchanged_pitot_us"),
    )

    def __init__(self, expected: ExpectedWing) -> None:
        self.expected = expected
        ends = expected.least_lift, expected.stall_lift
        self._forward, self._drag, self._elevator = (
            CubicSpline(np.linspace(*ends, len(each)), each)
            for each in (expected.forwards_g, expected.drags_g, expected.elevators)
        )
        self._lifting = np.linspace(*ends, 201)
        self._induced_g = np.polyfit(self._lifting**2, self._drag(self._lifting), 1)[0]
        # The drag at this lift does not change with `induced_ratio`.
        self.usual_lift = 1.0

    def derive(self, ticks: Stretch) -> Signals:
        """The signals that a fit keeps. A flag is smoothed as one or zero."""
        counts = ticks["pitot_counts"] - self.expected.pitot_zero_counts
        pressure = counts * self.expected.pressure_per_count
        # The tick also doubts a sound pitot, if the aircraft is far enough from its file.
        is_reading = (ticks["pitot_fault"] != ABSENT) & (pressure > LEAST_PRESSURE)
        is_reading &= ticks["unchanged_pitot_us"] < FROZEN_US
        is_upset = ticks["stall_warning"] + ticks["is_climbing_out"] > 0
        is_powered = (ticks["throttle"] > 0) | (ticks["thrust_g"] > MOST_VANE_THRUST_G)
        return {
            "pressure": pressure,
            "force_g": ticks.columns(FORCES),
            "rate_rad_s": ticks.columns(RATES),
            "demand": ticks.columns(_DEMANDS),
            "thinness": ticks[THINNESS],
            "thrust_g": ticks["thrust_g"],
            "height_m": ticks["height_m"],
            "is_clean": ~is_upset & (ticks["flap"] <= MOST_FLAP),
            "is_gliding": ~is_powered,
            "has_pitot": is_reading,
            "estimated_speed": ticks["indicated_speed"],
            "has_barometer": ticks["barometer_age_us"] < BAROMETER_TIMEOUT_US,
        }

    def _within(self, lifts: Floats) -> Floats:
        return np.clip(lifts, self._lifting[0], self._lifting[-1])

    def _added_drag_g(self, lifts: Floats, values: Values) -> Floats:
        induced = (values["induced_ratio"] - 1) * self._induced_g * (lifts**2 - self.usual_lift**2)
        added: Floats = (values["drag_ratio"] - 1) * self.expected.parasite_g + induced
        return added

    def drag_g(self, lifts: Floats, values: Values) -> Floats:
        """In a trimmed glide."""
        lifts = self._within(lifts)
        return self._drag(lifts) + self._added_drag_g(lifts, values)

    def lean(self, lifts: Floats, values: Values) -> Floats:
        """The forward part of the specific force over its upward part, as the IMU is mounted."""
        lifts = self._within(lifts)
        # An elevator that balances another centre of mass adds or takes lift itself.
        balancing = lifts * self.expected.lean_per_m * values["forward_m"]
        forward_g = self._forward(lifts) - self._added_drag_g(lifts, values)
        return forward_g / lifts + balancing + values["pitch_rad"]

    def lift_by_lean(self, leans: Floats, values: Values) -> Floats:
        """The inverse of `lean`."""
        rising = np.maximum.accumulate(self.lean(self._lifting, values))
        return np.interp(leans, rising, self._lifting)

    def elevator(self, lifts: Floats) -> Floats:
        """The demand that trims it, by the file."""
        return self._elevator(self._within(lifts))

    def glide(self, lift: float, values: Values) -> Glide:
        """At this lift."""
        lifts = np.array([lift])
        force = float(np.hypot(lifts, self._forward(lifts))[0])
        speed_m_s = self.expected.reference_m_s * (values["mass_ratio"] / force) ** 0.5
        return Glide(speed_m_s, speed_m_s * max(float(self.drag_g(lifts, values)[0]), 1e-4) / force)

    def best(self, values: Values, speed_power: int) -> Glide:
        """The glide in which the sink, over this power of the speed, is least."""

        def cost(lift: float) -> float:
            glide = self.glide(lift, values)
            return float(glide.sink_m_s / glide.speed_m_s**speed_power)

        bounds = float(self._lifting[0]), float(self._lifting[-1])
        return self.glide(float(minimize_scalar(cost, bounds=bounds).x), values)

    def speeds_m_s(self, values: Values) -> tuple[float, float]:
        """The least and the greatest that the file's curves reach."""
        slowest, fastest = (self.glide(self._lifting[end], values) for end in (-1, 0))
        return slowest.speed_m_s, fastest.speed_m_s

    def sink_m_s(self, speed_m_s: float, values: Values) -> float:
        """At this speed."""
        glides = [self.glide(lift, values) for lift in self._lifting[::-4]]
        speeds, sinks = np.array(glides).T
        return float(np.interp(speed_m_s, speeds, sinks))


class Seconds:
    """The means of windows of samples. With no pitot, the lift is taken from the force's lean."""

    def __init__(self, wing: Wing, samples: Samples, rows: Rows, has_pitot: bool) -> None:
        self._wing = wing
        self._has_pitot = has_pitot
        self._means: dict[str, Floats] = {
            name: samples[name, rows].mean(axis=rows.ndim - 1) for name in samples.names
        }
        self.load_g: Floats = -self["force_g"][..., 2]
        self.lean: Floats = self["force_g"][..., 0] / self.load_g

    def __getitem__(self, name: str) -> Floats:
        return self._means[name]

    def lifts(self, values: Values) -> Floats:
        """In the file's weights."""
        if self._has_pitot:
            return values["mass_ratio"] * self.load_g / self["pressure"]
        return self._wing.lift_by_lean(self.lean, values)

    def pressures(self, values: Values) -> Floats:
        """As ratios to that of the file's reference glide."""
        return values["mass_ratio"] * self.load_g / self.lifts(values)

    def speeds(self, values: Values) -> Floats:
        """True, as ratios to the file's reference speed."""
        speeds: Floats = np.sqrt(self.pressures(values)) * self["thinness"]
        return speeds
