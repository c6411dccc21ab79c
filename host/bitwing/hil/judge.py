"""Measures a flight against its scenario's expectations. It works in floats: nothing flows back."""

import math
from array import array
from typing import Any

from bitwing.airframe.schema import Airframe
from bitwing.console import table_text
from bitwing.hil.scenario import Scenario
from bitwing.hil.world import World
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.quaternion import to_body
from bitwing.physics.vector import dot, vector
from bitwing.simulation.glide import Glider
from bitwing_core.control import air_data, allocation
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ZERO
from bitwing_core.scales import ANGLE_DEG

_DOWN = vector((0, 0, 1))
_GRAVITY = 9.80665
# The variometer is two lags of half a second, and is compared with the truth after the same.
_VARIOMETER_RAD_S = 2


class Judge:
    def __init__(self, airframe: Airframe, scenario: Scenario, world: World) -> None:
        self._scenario, self._world = scenario, world
        self._wing = Glider(airframe, SEA_LEVEL_AIR).wing if scenario.vehicle == "glider" else None
        self._windows = [(float(each.from_s), float(each.until_s)) for each in scenario.expect]
        self._seen: list[tuple[float, float] | None] = [None] * len(scenario.expect)
        self._slow_energy_m: float | None = None
        self._energy_rate = 0.0

    def watch(self, time_s: float, block: "array[int]") -> dict[str, float]:
        """Returns the value of each signal."""
        world = self._world
        x, y, z = map(float, to_body(world.motion.orientation, _DOWN))
        estimate = [word / 2**28 for word in block[at.DOWN : at.DOWN + 3]]
        pulses = block[at.PULSES : at.PULSES + block[at.OUTPUT_COUNT]]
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
            "mode": block[at.MODE],
            "throttle": 0
            if self._wing
            else (max(pulses) - block[allocation.MIN_PULSE]) / block[allocation.PULSE_SPAN],
        }
        if self._wing:
            signals |= self._gliding(signals, block)
        for n, (each, (start, end)) in enumerate(
            zip(self._scenario.expect, self._windows, strict=True)
        ):
            if start <= time_s <= end:
                value = signals[each.signal]
                least, most = self._seen[n] or (value, value)
                self._seen[n] = min(least, value), max(most, value)
        return signals

    def _gliding(self, signals: dict[str, float], block: "array[int]") -> dict[str, float]:
        assert self._wing
        world, speed = self._world, signals["airspeed_m_s"]
        density = world.medium.fluid.density_kg_m3
        level = world.motion.angular_velocity_rad_s._replace(x=ZERO, z=ZERO)
        flow = self._wing.model.cross_flow(
            world.velocity_m_s._replace(y=ZERO), level, density, ZERO
        )
        angle = math.degrees(flow.angle_of_attack_rad)

        energy, share = (
            signals["height_change_m"] + speed**2 / 2 / _GRAVITY,
            _VARIOMETER_RAD_S * block[at.PERIOD] / 1e6,
        )
        behind = 0 if self._slow_energy_m is None else energy - self._slow_energy_m
        self._slow_energy_m = energy - behind * (1 - share)
        self._energy_rate += (behind * _VARIOMETER_RAD_S - self._energy_rate) * share
        return {
            "speed_ratio": speed
            * math.sqrt(density / SEA_LEVEL_AIR.density_kg_m3)
            * at.ONE
            / block[air_data.REFERENCE_SPEED],
            "stall_margin_deg": ANGLE_DEG.si(block[air_data.STALL_ANGLE]) - angle,
            "angle_error_deg": ANGLE_DEG.si(block[at.ANGLE_OF_ATTACK]) - angle,
            "variometer_error_m_s": block[at.VARIOMETER] / 2**20 - self._energy_rate,
        }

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
