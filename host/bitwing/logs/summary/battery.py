"""The battery's voltage through a flight, under its load."""

from typing import Any

import numpy as np

from bitwing.logs.stretch import Stretch
from bitwing_core.control.outputs import LOW_BATTERY


class Battery:
    """Readings that the tick did not believe are left out."""

    def __init__(self) -> None:
        # At the start, the least and at the end: percent of the full battery's voltage.
        self._percent: dict[str, float] = {}
        self._least_s = 0.0
        self._warned_s: float | None = None
        self._full_v: float | None = None

    def add(self, ticks: Stretch) -> None:
        """Readings from before time zero are left out."""
        if "battery_percent" not in ticks.catalogue:
            return
        self._full_v = ticks.flown.full_battery_v
        warned_s = ticks.time_s[ticks.has_status(LOW_BATTERY) & ticks.is_armed]
        if self._warned_s is None and len(warned_s):
            self._warned_s = float(warned_s[0])
        first = int(np.searchsorted(ticks.time_s, 0))
        time_s, percent = ticks.time_s[first:], ticks["battery_percent"][first:]
        if (is_unread := np.isnan(percent)).any():
            time_s, percent = time_s[~is_unread], percent[~is_unread]
        if not len(percent):
            return
        self._percent.setdefault("start", float(percent[0]))
        if (least := float(percent.min())) < self._percent.get("least", np.inf):
            self._percent["least"] = least
            self._least_s = float(time_s[percent.argmin()])
        self._percent["end"] = float(percent[-1])

    def facts(self) -> dict[str, Any] | None:
        """None if it was never read. A log that does not say what is full has no volts."""
        if not self._percent:
            return None
        facts: dict[str, Any] = {"least_s": self._least_s, "warned_s": self._warned_s}
        for when, percent in self._percent.items():
            facts[f"{when}_percent"] = percent
            facts[f"{when}_v"] = self._full_v and self._full_v * percent / 100
        return facts
