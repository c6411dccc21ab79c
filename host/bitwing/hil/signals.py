"""What a scenario can expect, from truth and tick. It is in floats: nothing flows back."""

from collections.abc import Callable

import numpy as np

from bitwing.hil.loop import EXTRA_TRUTHS
from bitwing.hil.navigation_signals import navigation_signals
from bitwing.logs.export import angle_between_deg, tilt_deg
from bitwing.output import Floats
from bitwing.physics.vector import Vector
from bitwing.simulation.integrator import MODELS, ORIENTATION, POSITION, RATE, VELOCITY
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control.clock import Timing
from bitwing_core.control.outputs import LOW_BATTERY

# Once it has been this high, its next contact is a landing.
_FLOWN_M = 0.5


class Signals:
    """For one flight, whose stretches it must be given in turn."""

    def __init__(self, vehicle: Vehicle, wind_m_s: Vector) -> None:
        self._navigates = vehicle.navigates
        self._wind_m_s = complex(wind_m_s.x, wind_m_s.y)
        self._route_radius_m = vehicle.measures().get("loiter_radius_m", 0)
        self._own = vehicle.judging()
        self._tick_s = vehicle.setting(Timing).period_us / 1e6
        self._start_m: Floats | None = None
        self._contacts_when_flown = np.inf
        self._run_on_s = 0.0

    def of(self, rows: Floats, tick: Callable[[str], Floats]) -> dict[str, Floats]:
        """`rows` are the loop's truths, and `tick` gives the tick's own signals by name."""
        true = dict(zip(EXTRA_TRUTHS, rows[:, MODELS:].T, strict=True))
        position_m = rows[:, POSITION:VELOCITY]
        if self._start_m is None:
            self._start_m = position_m[0]
        north, east, sunk = (position_m - self._start_m).T
        w, x, y, z = rows[:, ORIENTATION:RATE].T
        down = np.column_stack([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)])
        estimate = np.column_stack([tick(f"down_{axis}") for axis in "xyz"])
        true |= {f"{name}_deg": angle for name, angle in tilt_deg(down).items()}
        true |= {
            "tilt_deg": np.degrees(np.arccos(down[:, 2].clip(-1, 1))),
            "tilt_error_deg": angle_between_deg(down, estimate),
            "yaw_rate_deg_s": np.degrees((rows[:, RATE:MODELS] * down).sum(axis=1)),
            "height_change_m": -sunk,
            "distance_m": np.hypot(north, east),
            "north_m": north,
            "east_m": east,
            "heading_deg": np.degrees(np.arctan2(2 * (x * y + w * z), 1 - 2 * (y * y + z * z))),
            "ground_speed_m_s": np.hypot(rows[:, VELOCITY], rows[:, VELOCITY + 1]),
            "climb_m_s": -rows[:, VELOCITY + 2],
            "mode": tick("mode"),
            "phase": tick("phase"),
            "battery_low": np.sign(tick("status").astype(int) & LOW_BATTERY),
        }
        true |= self._own(true, tick)
        if self._navigates:
            true |= navigation_signals(true, tick, self._wind_m_s, self._route_radius_m)
        true["motors_on"] = (true["throttle"] > 0).astype(float)
        true["unpowered_height_m"] = true["height_m"] * (1 - true["motors_on"])
        true["run_on_s"] = self._run_on(true)
        return true

    def _run_on(self, true: dict[str, Floats]) -> Floats:
        """How long the motors have run since it first came down."""
        high = true["contacts"][true["height_m"] > _FLOWN_M]
        self._contacts_when_flown = high.min(initial=self._contacts_when_flown)
        has_landed = true["contacts"] > self._contacts_when_flown
        seconds: Floats = self._run_on_s + np.cumsum(has_landed * true["motors_on"]) * self._tick_s
        self._run_on_s = seconds[-1]
        return seconds
