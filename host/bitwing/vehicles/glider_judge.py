"""A wing's own signals in a scenario. It is in floats: nothing flows back."""

from collections.abc import Callable, Mapping

import numpy as np

from bitwing.output import Floats
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control.clock import Timing
from bitwing_core.control.glider.records import Polar
from bitwing_core.control.glider.servos import Servos
from bitwing_core.control.glider.variometer import VARIOMETER_BANDWIDTH_RAD_S
from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.control.outputs import PULSE_NAMES

# A servo's jitter is how far its pulse is from its mean over this long.
_JITTER_S = 0.2


class WingJudge:
    """For one flight, whose stretches it must be given in turn."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        tick_s = vehicle.setting(Timing).period_us / 1e6
        self._lag = VARIOMETER_BANDWIDTH_RAD_S * tick_s
        self._slow_energy_m: float | None = None
        self._climb_m_s = 0.0
        self._window = round(_JITTER_S / tick_s)
        self._recent_us: Floats | None = None

    def signals(
        self, true: Mapping[str, Floats], tick: Callable[[str], Floats]
    ) -> dict[str, Floats]:
        """Takes the true signals, and the tick's own by name."""
        polar = self._vehicle.setting(Polar)
        servos = self._vehicle.setting(Servos)
        speed = true["airspeed_m_s"]
        angle_deg = np.degrees(true["observed"])
        thickness = true["density_kg_m3"] / float(SEA_LEVEL_AIR.density_kg_m3)
        energies_m = true["height_change_m"] + speed**2 / 2 / GRAVITY_M_S2
        climbs_m_s = [self._follow_energy(each) for each in energies_m.tolist()]
        stopped_us = np.full_like(speed, servos.min_pulse_us)
        motors_us = [tick(PULSE_NAMES[n]) for n in self._vehicle.motor_outputs]
        servos_us = np.column_stack([tick(PULSE_NAMES[n]) for n in self._vehicle.servo_outputs])
        span_us = servos.max_pulse_us - servos.min_pulse_us
        return {
            "throttle": (np.max([stopped_us, *motors_us], axis=0) - stopped_us) / span_us,
            "speed_ratio": speed * np.sqrt(thickness) / polar.reference_m_s,
            "angle_of_attack_deg": angle_deg,
            "stall_margin_deg": polar.angles_deg.values[-1] - angle_deg,
            "angle_error_deg": tick("angle_of_attack_deg") - angle_deg,
            "bank_error_deg": true["roll_deg"] - np.degrees(np.arcsin(tick("wanted_bank_sine"))),
            "variometer_error_m_s": tick("variometer_m_s") - climbs_m_s,
            "servo_jitter_us": self._jitter_us(servos_us),
            "pitot_fault": tick("pitot_fault"),
            "stall_warning": tick("stall_warning"),
        }

    def _follow_energy(self, energy_m: float) -> float:
        """The variometer is two lags, and so is compared with the truth after the same."""
        behind = 0 if self._slow_energy_m is None else energy_m - self._slow_energy_m
        self._slow_energy_m = energy_m - behind * (1 - self._lag)
        self._climb_m_s += (behind * VARIOMETER_BANDWIDTH_RAD_S - self._climb_m_s) * self._lag
        return self._climb_m_s

    def _jitter_us(self, pulses_us: Floats) -> Floats:
        """Of whichever servo has the most."""
        if self._recent_us is None:
            self._recent_us = np.tile(pulses_us[0], (self._window, 1))
        known_us = np.vstack([self._recent_us, pulses_us])
        self._recent_us = known_us[-self._window :]
        sums_us = known_us.cumsum(axis=0)
        means_us = (sums_us[self._window :] - sums_us[: -self._window]) / self._window
        jitter_us: Floats = abs(pulses_us - means_us).max(axis=1)
        return jitter_us
