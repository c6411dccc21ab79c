"""A wing with an elevator, and ailerons or a rudder: a glider or, with a motor, an aeroplane."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from bitwing.airframe.radio import WING_MODES
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.vector import unit
from bitwing.simulation.figure import Figure
from bitwing.simulation.simulation import Simulation
from bitwing.vehicles.battery_settings import battery_reading
from bitwing.vehicles.expectations import expected_wing
from bitwing.vehicles.expected import Expected
from bitwing.vehicles.glider_judge import WingJudge
from bitwing.vehicles.glider_mixing import PITCH, ROLL, YAW, has_control, moving_surfaces, servos_of
from bitwing.vehicles.glider_polar import Glides
from bitwing.vehicles.glider_rig import rigged
from bitwing.vehicles.glider_settings import glider_records
from bitwing.vehicles.rig import Rig, Start
from bitwing.vehicles.rounding import whole
from bitwing.vehicles.vehicle import SHAKEN_JUMP_G, Judging, Vehicle
from bitwing_core.control import glider
from bitwing_core.control import layout as at
from bitwing_core.control.battery import BatterySettings
from bitwing_core.control.glider import navigating
from bitwing_core.control.glider.pitot import PitotSettings
from bitwing_core.control.glider.records import Polar, Trim
from bitwing_core.control.glider.route import RouteSettings
from bitwing_core.control.glider.servos import Servos
from bitwing_core.control.glider.soaring import SoaringSettings
from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.control.outputs import MAX_OUTPUTS
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128
from bitwing_core.fixed.table import lookup

_GENTLE_LOAD_G = 0.05
# A pusher's thrust points at least this much forward.
_FORWARD_SHARE = ONE / 2


class Glider(Vehicle):
    """A wing with no rotor."""

    kind = "glider"
    follows = "glider", "aeroplane"
    plain_stages = glider.STAGES
    navigating_stages = navigating.STAGES
    default_scenario = "glide"
    modes = WING_MODES
    signals = (
        "speed_ratio",
        "angle_of_attack_deg",
        "stall_margin_deg",
        "angle_error_deg",
        "bank_error_deg",
        "variometer_error_m_s",
        "servo_jitter_us",
        "pitot_fault",
        "stall_warning",
    )
    starts = "air", "ground", "hand", "discus"
    scenario_keys: ClassVar[Sequence[str]] = "throw_s", "centre_aft_chords"
    panel = "airspeed, m/s", "airspeed_m_s"
    cruise_throttle = ZERO

    def claims(self) -> bool:
        return not self.airframe.rotor

    @property
    def tick_name(self) -> str:
        return f"{self.kind}_tick"

    def lack(self) -> str | None:
        roll, pitch, yaw = (has_control(self.airframe, axis) for axis in (ROLL, PITCH, YAW))
        if not pitch or not (roll or yaw):
            return "it needs rotors, or surfaces with a `control` for pitch, and for roll or yaw"
        if self.output_count > MAX_OUTPUTS:
            return f"it has {self.output_count} servos and motors, and the most is {MAX_OUTPUTS}"
        return None

    @cached_property
    def servo_outputs(self) -> range:
        return range(len(moving_surfaces(self.airframe)))

    @cached_property
    def _servos(self) -> Servos:
        control = self.airframe.control
        return Servos(
            servos=servos_of(self.airframe),
            motor_count=len(self.motor_outputs),
            min_pulse_us=whole(control.min_pulse_us),
            max_pulse_us=whole(control.max_pulse_us),
        )

    @property
    def longest_pulse_us(self) -> int:
        servos = self._servos
        ends_us = [each.centre_us + abs(each.travel_us) for each in servos.servos]
        return max(ends_us + [servos.max_pulse_us] * servos.motor_count)

    @cached_property
    def _glides(self) -> Glides:
        return Glides(self.airframe)

    def bake(self) -> list[Any]:
        return glider_records(self._glides, self._servos)

    def expected(self) -> Expected:
        return expected_wing(self._glides, self.setting(Trim), self.setting(PitotSettings))

    def readings(self, flying: bool) -> dict[int, int]:
        pitot = self.setting(PitotSettings)
        counts = pitot.zero_counts + (round(1 / pitot.pressure_per_count) if flying else 0)
        return {at.PITOT: counts} | battery_reading(self.setting(BatterySettings))

    @property
    def gentle_rate_rad_s(self) -> float:
        return _GENTLE_LOAD_G / self.setting(Polar).reference_s

    def tuning(self) -> list[Figure]:
        if not self.navigates:
            return []
        radius_m = Fix128(self.setting(RouteSettings).loiter.radius_m)
        return [Figure("navigator.loiter_radius_m", "navigator.loiter_radius_m", radius_m, "m")]

    def measures(self) -> dict[str, float]:
        polar = self.setting(Polar)
        turn_rad_s = GRAVITY_M_S2 * math.tan(self.airframe.control.max_tilt_rad)
        sink_m_s = lookup(polar.drags_g.table, 1) * polar.reference_m_s
        route = {}
        if self.navigates:
            soaring = self.setting(SoaringSettings)
            route = {
                "loiter_radius_m": self.setting(RouteSettings).loiter.radius_m,
                "ceiling_m": soaring.ceiling_m,
                "range_m": soaring.range_m,
            }
        return super().measures() | {
            **route,
            "max_yaw_rate_deg_s": math.degrees(turn_rad_s / polar.reference_m_s),
            "speed_ratio_per_m_s": 1 / polar.reference_m_s,
            "lacks_pitot": float("pitot" in self.absent_sensors),
            "glide_sink_m_s": sink_m_s,
            "cruise_sink_m_s": 0 if self.motor_outputs else sink_m_s,
        }

    def rigged(
        self, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
    ) -> tuple[Simulation, Rig]:
        return rigged(self.airframe, start, air, rate_hz, tick_s)

    def judging(self) -> Judging:
        return WingJudge(self).signals


class Aeroplane(Glider):
    """A wing with rotors of one kind that push it forward."""

    kind = "aeroplane"
    scenario_keys = (*Glider.scenario_keys, "thrust_ratio", "vibration_g", "motor_fails")
    cruise_throttle = ONE / 2
    jump_g = SHAKEN_JUMP_G

    def claims(self) -> bool:
        return self.airframe.is_aeroplane

    def lack(self) -> str | None:
        for name, rotor in self.airframe.rotor.items():
            forward = [unit(each.thrust_axis).x for each in rotor.mounts]
            if min(forward, default=ZERO) < _FORWARD_SHARE:
                return (
                    f"[rotor.{name}] does not push it forward. A rotor points up unless its "
                    "mounts give a thrust_axis, such as [1, 0, 0]"
                )
            if rotor.motor is None:
                return f"it needs [rotor.{name}.motor]"
        if len(self.airframe.rotor) > 1:
            return "its rotors must be of one kind"
        return super().lack() if self.airframe.battery else "it needs a [battery]"
