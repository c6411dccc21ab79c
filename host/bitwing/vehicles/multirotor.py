"""Four, six or eight rotors of one kind, on a battery."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from bitwing.airframe.radio import MULTIROTOR_MODES
from bitwing.output import Floats
from bitwing.physics.atmosphere import Atmosphere
from bitwing.simulation.figure import Figure
from bitwing.simulation.simulation import Simulation
from bitwing.vehicles.battery_settings import battery_reading
from bitwing.vehicles.expectations import expected_multirotor
from bitwing.vehicles.expected import Expected
from bitwing.vehicles.multirotor_rig import rigged
from bitwing.vehicles.multirotor_settings import Baked, multirotor_records
from bitwing.vehicles.rig import Rig, Start
from bitwing.vehicles.vehicle import SHAKEN_JUMP_G, Judging, Vehicle
from bitwing_core.control import multirotor
from bitwing_core.control.battery import BatterySettings
from bitwing_core.control.multirotor import navigating
from bitwing_core.control.multirotor.drive import DriveSettings
from bitwing_core.control.multirotor.motion import MotionSettings
from bitwing_core.control.outputs import PULSE_NAMES
from bitwing_core.exact.fix128 import ONE, Fix128

_NAMES = {4: "quad", 6: "hexa", 8: "octo"}


class Multirotor(Vehicle):
    """An aircraft that hangs on its rotors."""

    kind = "multirotor"
    follows = (kind,)
    plain_stages = multirotor.STAGES
    navigating_stages = navigating.STAGES
    default_scenario = "hover"
    signals = ("charge",)
    modes = MULTIROTOR_MODES
    starts = "air", "ground"
    scenario_keys = "slope_rad", "friction", "thrust_ratio", "vibration_g", "motor_fails"
    panel = "yaw rate, degrees/s", "yaw_rate_deg_s"
    cruise_throttle = ONE / 2
    gentle_rate_rad_s = 0.3
    jump_g = SHAKEN_JUMP_G

    def claims(self) -> bool:
        return self.airframe.is_multirotor

    def lack(self) -> str | None:
        for name, rotor in self.airframe.rotor.items():
            if not rotor.mounts:
                return f"[rotor.{name}] has no mounts"
            if rotor.lifting_count < len(rotor.mounts):
                return f"[rotor.{name}] has a mount whose thrust_axis does not lift"
            if rotor.drive is None:
                return f"it needs [rotor.{name}.motor] or [rotor.{name}.stand]"
        if len(self.airframe.rotor) > 1 or self.output_count not in _NAMES:
            return "it needs four, six or eight mounts, all of one kind of rotor"
        return None if self.airframe.battery else "it needs a [battery]"

    def undriven(self) -> list[str]:
        surfaces = self.airframe.surface.items()
        moving = [f"[surface.{name}]" for name, each in surfaces if each.control != "none"]
        return super().undriven() + moving

    @property
    def tick_name(self) -> str:
        return f"{_NAMES[self.output_count]}_tick"

    @property
    def longest_pulse_us(self) -> int:
        return int(self.airframe.control.max_pulse_us)

    @cached_property
    def _baked(self) -> Baked:
        return multirotor_records(self.airframe)

    def bake(self) -> list[Any]:
        return self._baked.records

    def expected(self) -> Expected:
        settings = (
            self.setting(DriveSettings),
            self.setting(BatterySettings),
            self.setting(MotionSettings),
        )
        return expected_multirotor(
            self.airframe, self._baked.thrust_n, self._baked.tuning, *settings
        )

    def readings(self, flying: bool) -> dict[int, int]:
        return battery_reading(self.setting(BatterySettings))

    def tuning(self) -> list[Figure]:
        return self._baked.tuning.figures()

    def measures(self) -> dict[str, float]:
        return super().measures() | {
            "max_yaw_rate_deg_s": math.degrees(self.airframe.control.full_stick_yaw_rad_s),
            "response_s": float(self._baked.tuning.response_s),
        }

    def rigged(
        self, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
    ) -> tuple[Simulation, Rig]:
        return rigged(self.airframe, start, air, rate_hz, tick_s)

    def judging(self) -> Judging:
        least, most, *_ = self.setting(DriveSettings)
        names = PULSE_NAMES[: self.output_count]

        def judge(true: Mapping[str, Floats], tick: Callable[[str], Floats]) -> dict[str, Floats]:
            widest = np.max([tick(name) for name in names], axis=0)
            return {
                "throttle": (widest - least) / (most - least),
                "charge": true["observed"],
            }

        return judge
