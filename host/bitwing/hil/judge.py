"""Measures a flight against its scenario's expectations. It works in floats: nothing flows back."""

import math
from collections.abc import Callable
from typing import Any

from bitwing.console import table_text
from bitwing.hil.scenario import Scenario
from bitwing.hil.world import World
from bitwing.physics.quaternion import to_body
from bitwing.physics.vector import dot, vector
from bitwing.vehicles.vehicle import Vehicle

_DOWN = vector((0, 0, 1))


class Judge:
    def __init__(self, vehicle: Vehicle, scenario: Scenario, world: World) -> None:
        self._scenario, self._world = scenario, world
        self._own_signals = vehicle.judging(world)
        self._windows = [(float(each.from_s), float(each.until_s)) for each in scenario.expect]
        self._seen: list[tuple[float, float] | None] = [None] * len(scenario.expect)

    def watch(self, time_s: float, tick: Callable[[str], float]) -> dict[str, float]:
        """`tick` gives the tick's own signals by name. Returns those that a scenario can expect."""
        world = self._world
        x, y, z = map(float, to_body(world.motion.orientation, _DOWN))
        estimate = [tick(f"down_{axis}") for axis in "xyz"]
        signals = {
            "roll_deg": math.degrees(math.atan2(y, z)),
            "pitch_deg": math.degrees(math.atan2(-x, math.hypot(y, z))),
            "tilt_deg": math.degrees(math.atan2(math.hypot(x, y), z)),
            "tilt_error_deg": math.degrees(math.dist((x, y, z), estimate)),
            "yaw_rate_deg_s": math.degrees(
                dot(world.motion.angular_velocity_rad_s, vector((x, y, z)))
            ),
            "height_change_m": -float(world.motion.position_m.z + self._scenario.height_m),
            "climb_m_s": -float(world.motion.velocity_m_s.z),
            "airspeed_m_s": math.hypot(*world.velocity_m_s),
            "mode": int(tick("mode")),
        }
        signals |= self._own_signals(signals, tick)
        expectations = zip(self._scenario.expect, self._windows, strict=True)
        for n, (each, (start, end)) in enumerate(expectations):
            value = signals[each.signal]
            # An error of an estimate that a user's tick does not make is not a number.
            if start <= time_s <= end and not math.isnan(value):
                least, most = self._seen[n] or (value, value)
                self._seen[n] = min(least, value), max(most, value)
        return signals

    def verdicts(self) -> list[dict[str, Any]]:
        """`passed` is None for an expectation whose time the flight did not reach."""
        return [
            {
                "signal": each.signal,
                "from_s": float(each.from_s),
                "allowed": [
                    float(getattr(each, end)) if end in each.model_fields_set else None
                    for end in ("least", "most")
                ],
                "seen": seen,
                "passed": seen and float(each.least) <= seen[0] and seen[1] <= float(each.most),
            }
            for each, seen in zip(self._scenario.expect, self._seen, strict=True)
        ]


def verdict_table(verdicts: list[dict[str, Any]]) -> str:
    def span(ends: Any) -> str:
        return " to ".join("any" if end is None else f"{end:z.3g}" for end in ends) if ends else ""

    words = {True: "ok", False: "FAILED", None: "not reached"}
    rows = [
        [v["signal"], f"{v['from_s']:g}", span(v["allowed"]), span(v["seen"]), words[v["passed"]]]
        for v in verdicts
    ]
    return table_text(["signal", "from, s", "allowed", "seen", ""], rows)
