"""The times in which a sensor, or the radio, gave the tick nothing that it could use."""

from typing import Any, NamedTuple

import numpy as np

from bitwing.logs.stretch import Mask, Stretch
from bitwing_core.control.glider.pitot import PITOT_TIMEOUT_US, WRONG
from bitwing_core.control.height import BAROMETER_TIMEOUT_US
from bitwing_core.control.inputs import FRESH_GPS, FRESH_IMU, FRESH_PITOT, FRESH_RADIO
from bitwing_core.control.navigation.compass import FROZEN_US
from bitwing_core.control.navigation.gps import OUTAGE_US

LISTED = 5
# A sensor that misses fewer ticks than this is not to blame for a loop that is slow or stalls.
_LEAST_TICKS = 3


class _Source(NamedTuple):
    """A longer silence than `most_us` is a dropout.

    The tick's `age` also knows a sensor that is frozen. Without it, the bit of `fresh` must do.
    """

    most_us: int
    age: str = ""
    fresh_bit: int = 0


_SOURCES = {
    "imu": _Source(10_000, "imu_age_us", FRESH_IMU),
    "radio": _Source(100_000, "radio_age_us", FRESH_RADIO),
    "barometer": _Source(BAROMETER_TIMEOUT_US, "barometer_age_us"),
    "battery": _Source(100_000),
    "pitot": _Source(PITOT_TIMEOUT_US, "pitot_age_us", FRESH_PITOT),
    "gps": _Source(OUTAGE_US, "gps_age_us", FRESH_GPS),
    "compass": _Source(FROZEN_US, "unchanged_compass_us"),
}


def _heard(sensor: str, ticks: Stretch) -> Mask | None:
    """Where it gave a usable sample. None if this tick is not known to read it."""
    source = _SOURCES[sensor]
    known = ticks.catalogue
    if sensor == "battery":
        return ~np.isnan(ticks["battery_percent"]) if "battery_percent" in known else None
    if source.age in known.recorded:
        heard: Mask = ticks.words(source.age) == 0
    elif source.fresh_bit & (FRESH_IMU | FRESH_RADIO) and "fresh" in known:
        heard = ticks.words("fresh") & source.fresh_bit != 0
    else:
        return None
    if sensor == "pitot":
        heard &= ticks.words("pitot_fault", 0) != WRONG
    if sensor == "compass":
        heard &= np.any([ticks.words(f"compass_{axis}_counts", 0) for axis in "xyz"], axis=0)
    return heard


class _Silences:
    """One sensor's. Each lasts from one sample to the next, or to where the log breaks off."""

    def __init__(self, most_us: int) -> None:
        self._most_s = most_us / 1e6
        self.was_heard = False
        self.count = 0
        self.total_s = 0.0
        # The longest few, each as its length and its start.
        self.longest: list[tuple[float, float]] = []
        # The time of the last sample, and how many ticks have come since.
        self._heard_s: float | None = None
        self._silent_ticks = 0
        self._end_s = 0.0

    def add(self, heard: Mask, ticks: Stretch) -> None:
        self.was_heard |= bool(heard.any())
        if not ticks.follows:
            self.break_off()
        first = int(np.searchsorted(ticks.time_s, 0))
        time_s = ticks.time_s[first:]
        if not len(time_s):
            return
        if self._heard_s is None:
            self._heard_s = float(time_s[0])
            self._silent_ticks = 0
        self._end_s = float(time_s[-1])
        rows = np.flatnonzero(heard[first:])
        if not len(rows):
            self._silent_ticks += len(time_s)
            return
        if self._silent_ticks + rows[0] >= _LEAST_TICKS:
            self._note_if_long(self._heard_s, float(time_s[rows[0]]))
        if len(rows) < len(time_s):
            before = np.flatnonzero(rows[1:] - rows[:-1] > _LEAST_TICKS)
            from_s, until_s = time_s[rows[before]], time_s[rows[before + 1]]
            for at in np.flatnonzero(until_s - from_s > self._most_s).tolist():
                self._note_if_long(float(from_s[at]), float(until_s[at]))
        self._heard_s = float(time_s[rows[-1]])
        self._silent_ticks = len(time_s) - 1 - int(rows[-1])

    def break_off(self) -> None:
        if self._heard_s is not None and self._silent_ticks >= _LEAST_TICKS:
            self._note_if_long(self._heard_s, self._end_s)
        self._heard_s = None

    def _note_if_long(self, from_s: float, until_s: float) -> None:
        if until_s - from_s <= self._most_s:
            return
        self.count += 1
        self.total_s += until_s - from_s
        self.longest = sorted([*self.longest, (until_s - from_s, from_s)], reverse=True)[:LISTED]


class Dropouts:
    """A sensor that was never heard is absent, and has no dropout: it may not be fitted."""

    def __init__(self) -> None:
        self._sensors: dict[str, _Silences] = {}

    def add(self, ticks: Stretch) -> None:
        """Follows each sensor that the tick is known to read."""
        for sensor, source in _SOURCES.items():
            if (heard := _heard(sensor, ticks)) is not None:
                self._sensors.setdefault(sensor, _Silences(source.most_us)).add(heard, ticks)

    def finish(self) -> None:
        """Counts any silence that lasts to the end."""
        for silences in self._sensors.values():
            silences.break_off()

    def facts(self) -> dict[str, Any]:
        """A flight may be too short to tell that one is absent."""
        dropouts = {}
        absent = []
        for sensor, silences in self._sensors.items():
            if silences.was_heard:
                dropouts[sensor] = {
                    "count": silences.count,
                    "total_s": silences.total_s,
                    "longest": [
                        {"from_s": from_s, "seconds": seconds}
                        for seconds, from_s in silences.longest
                    ],
                }
            elif silences.count:
                absent.append(sensor)
        return {"dropouts": dropouts, "absent": absent}
