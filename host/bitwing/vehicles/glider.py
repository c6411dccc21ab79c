"""A wing with controls for roll and pitch, and no motor."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from bitwing.airframe.radio import WING_MODES
from bitwing.output import Floats
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.simulation import Simulation
from bitwing.vehicles.glider_rig import rigged
from bitwing.vehicles.glider_settings import glider_records, moving_surfaces, servos_of
from bitwing.vehicles.rig import Rig, Start
from bitwing.vehicles.vehicle import Judging, Vehicle
from bitwing_core.control import glider
from bitwing_core.control import layout as at
from bitwing_core.control.clock import Timing
from bitwing_core.control.glider.air_data import (
    VARIOMETER_BANDWIDTH_RAD_S,
    PitotSettings,
    WingSettings,
)
from bitwing_core.control.glider.servos import MAX_SERVOS
from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.exact.fix128 import ZERO, Fix128

_GENTLE_LOAD_G = 0.05


class Glider(Vehicle):
    kind = "glider"
    stages = glider.STAGES
    default_scenario = "glide"
    modes = WING_MODES
    signals = (
        "speed_ratio",
        "angle_of_attack_deg",
        "stall_margin_deg",
        "angle_error_deg",
        "variometer_error_m_s",
    )
    panel = "airspeed, m/s", "airspeed_m_s"
    cruise_throttle = ZERO
    tick_name = "glider_tick"

    def claims(self) -> bool:
        return self.airframe.is_aeroplane or not self.airframe.rotor

    @cached_property
    def _moving(self) -> dict[str, tuple[int, ...]]:
        return moving_surfaces(self.airframe)

    def lack(self) -> str | None:
        if self.airframe.rotor:
            return self._why_not_powered()
        if not all(any(mix[axis] for mix in self._moving.values()) for axis in (0, 1)):
            return "it needs rotors, or surfaces with a `control` for roll and for pitch"
        if self.output_count > MAX_SERVOS:
            count = self.output_count
            return f"it has {count} surfaces with a `control`, and the most is {MAX_SERVOS}"
        return None

    def _why_not_powered(self) -> str:
        tables = ", ".join(f"[rotor.{name}]" for name in self.airframe.rotor)
        reason = (
            f"it is a powered aeroplane, and the glider's tick has no motor output for {tables}"
        )
        if any(rotor.lifting_count for rotor in self.airframe.rotor.values()):
            reason += ". A rotor points up unless its mounts give a thrust_axis, such as [1, 0, 0]"
        return (
            f"{reason}. To fly it as a glider, with the motor off or wired straight to the "
            "receiver, leave the rotor out of the file"
        )

    @property
    def servo_outputs(self) -> range:
        return range(len(self._moving))

    @property
    def longest_pulse_us(self) -> int:
        servos = servos_of(self.airframe).servos
        return int(max(each.centre_us + abs(each.travel_us) for each in servos))

    def bake(self) -> list[Any]:
        return glider_records(self.airframe)

    def readings(self, flying: bool) -> dict[int, int]:
        pitot = self.setting(PitotSettings)
        pressure_pa = pitot.reference_pa if flying else 0
        return {at.PITOT: pitot.zero_counts + round(pressure_pa / pitot.pa_per_count)}

    @property
    def gentle_rate_rad_s(self) -> float:
        return _GENTLE_LOAD_G * GRAVITY_M_S2 / self.setting(PitotSettings).reference_m_s

    def measures(self) -> dict[str, float]:
        speed_m_s = self.setting(PitotSettings).reference_m_s
        turn_rad_s = GRAVITY_M_S2 * math.tan(self.airframe.control.max_tilt_rad) / speed_m_s
        return super().measures() | {"max_yaw_rate_deg_s": math.degrees(turn_rad_s)}

    def rigged(
        self, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
    ) -> tuple[Simulation, Rig]:
        return rigged(self.airframe, start, air, rate_hz)

    def judging(self) -> Judging:
        return _Judge(self).signals


class _Judge:
    def __init__(self, vehicle: Glider) -> None:
        self._reference_m_s = vehicle.setting(PitotSettings).reference_m_s
        self._stall_deg = vehicle.setting(WingSettings).stall_angle_deg
        self._lag = VARIOMETER_BANDWIDTH_RAD_S * vehicle.setting(Timing).period_us / 1e6
        self._slow_energy_m: float | None = None
        self._climb_m_s = 0.0

    def signals(
        self, true: Mapping[str, Floats], tick: Callable[[str], Floats]
    ) -> dict[str, Floats]:
        speed, angle_deg = true["airspeed_m_s"], np.degrees(true["observed"])
        thickness = true["density_kg_m3"] / float(SEA_LEVEL_AIR.density_kg_m3)
        energies_m = true["height_change_m"] + speed**2 / 2 / GRAVITY_M_S2
        climbs_m_s = [self._follow_energy(each) for each in energies_m.tolist()]
        return {
            "throttle": np.zeros_like(speed),
            "speed_ratio": speed * np.sqrt(thickness) / self._reference_m_s,
            "angle_of_attack_deg": angle_deg,
            "stall_margin_deg": self._stall_deg - angle_deg,
            "angle_error_deg": tick("angle_of_attack_deg") - angle_deg,
            "variometer_error_m_s": tick("variometer_m_s") - climbs_m_s,
        }

    def _follow_energy(self, energy_m: float) -> float:
        """The variometer is two lags, and so is compared with the truth after the same."""
        behind = 0 if self._slow_energy_m is None else energy_m - self._slow_energy_m
        self._slow_energy_m = energy_m - behind * (1 - self._lag)
        self._climb_m_s += (behind * VARIOMETER_BANDWIDTH_RAD_S - self._climb_m_s) * self._lag
        return self._climb_m_s
