"""How hard the IMU was shaken in the air, and at what frequency."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitwing.logs.derived import AXES
from bitwing.logs.spectrum import LOWEST_VIBRATION_HZ, Spectrum
from bitwing.logs.stretch import Mask, Stretch, runs

# Some parts stop a few counts short of the full 16 bits.
_CLIPPING_COUNTS = 32_750
_SENSORS = {
    "accel": ("g", [f"specific_force_{axis}_g" for axis in "xyz"]),
    "gyro": ("deg_s", [f"{axis}_rate_deg_s" for axis in AXES]),
}
# So many ticks show the loop's rate.
TIMED_TICKS = 32


class FlightSpectrum:
    """Of these signals, at the rate at which the loop truly ran. Until it is fed, it has none."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._spectrum: Spectrum | None = None
        self._was_counted = False

    def add(self, ticks: Stretch, counted: Mask) -> None:
        """Takes the ticks that are `counted`. No segment spans a break in them."""
        for run in runs(counted):
            steps_us = ticks.steps_us[run][1:]
            if not self._spectrum and len(steps_us) >= TIMED_TICKS:
                self._spectrum = Spectrum(1e6 / max(float(np.median(steps_us)), 1))
            if self._spectrum:
                if run.start or not (ticks.follows and self._was_counted):
                    self._spectrum.restart()
                self._spectrum.add([ticks[name][run] for name in self.names])
        self._was_counted = bool(counted[-1])

    @property
    def spectrum(self) -> Spectrum | None:
        """None if no run of ticks was long enough."""
        return self._spectrum if self._spectrum and self._spectrum.segments else None


class _Sensor:
    def __init__(self, name: str, unit: str, axes: Sequence[str]) -> None:
        self._unit = unit
        self._axes = FlightSpectrum(axes)
        self._counts = [f"accepted_{name}_{axis}_counts" for axis in "xyz"]
        self._clipped = 0
        self._first_clipped_s: float | None = None
        self._is_known = False

    def add(self, ticks: Stretch) -> None:
        """A wild count that the tick rejected is no clipping."""
        self._is_known = all(name in ticks.catalogue for name in self._axes.names)
        if not self._is_known:
            return
        self._axes.add(ticks, ticks.is_flying)
        is_clipped = np.zeros(len(ticks.time_s), bool)
        for counts in (ticks.words(name, 0) for name in self._counts):
            is_clipped |= (counts >= _CLIPPING_COUNTS) | (counts <= -_CLIPPING_COUNTS)
        clipped_s = ticks.time_s[is_clipped & ticks.is_armed]
        if len(clipped_s) and not self._clipped:
            self._first_clipped_s = float(clipped_s[0])
        self._clipped += len(clipped_s)

    def facts(self) -> dict[str, Any] | None:
        if not self._is_known:
            return None
        rms = peak = None
        if spectrum := self._axes.spectrum:
            band = spectrum.density[spectrum.frequencies_hz >= LOWEST_VIBRATION_HZ]
            rms = np.sqrt(band.sum(axis=0) * spectrum.frequencies_hz[1]).tolist()
            peak = spectrum.peak()
        return {
            f"rms_{self._unit}": rms,
            "peak_hz": peak and peak.hz,
            "peak_width_hz": peak and peak.width_hz,
            f"peak_rms_{self._unit}": peak and peak.rms,
            "clipped_ticks": self._clipped,
            "first_clipped_s": self._first_clipped_s,
        }


class Vibration:
    """Of the accelerometer and the gyro, along each of the body's axes."""

    def __init__(self) -> None:
        self._sensors = {name: _Sensor(name, *rest) for name, rest in _SENSORS.items()}

    def add(self, ticks: Stretch) -> None:
        """Takes the flight's next ticks."""
        for sensor in self._sensors.values():
            sensor.add(ticks)

    def facts(self) -> dict[str, Any]:
        """For each sensor, in g or in degrees a second."""
        return {name: sensor.facts() for name, sensor in self._sensors.items()}
