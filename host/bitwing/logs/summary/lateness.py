"""Whether the flight loop kept its time."""

import math
from typing import Any

import numpy as np

from bitwing.logs.stretch import Stretch, count_of

# A tick that comes over so many periods after the last is late.
LATE_PERIODS = 1.2


def _period_us(ticks: Stretch) -> float | None:
    try:
        return ticks.flown.setting("Timing", "period_us")
    except KeyError:
        return None


class Lateness:
    """Gaps in the log count for nothing. A log with no settings is judged by its usual step."""

    def __init__(self) -> None:
        self._period_us: float | None = None
        self._steps = self._total_us = self._late = self._longest_us = 0
        self._longest_s = 0.0

    def add(self, ticks: Stretch) -> None:
        """Steps from before time zero are left out."""
        time_s, steps_us = ticks.time_s, ticks.steps_us
        if not (is_timed := (steps_us > 0) & (time_s > 0)).all():
            time_s, steps_us = time_s[is_timed], steps_us[is_timed]
        if not len(steps_us):
            return
        self._period_us = self._period_us or _period_us(ticks) or float(np.median(steps_us))
        self._steps += len(steps_us)
        self._total_us += int(steps_us.sum())
        self._late += count_of(steps_us > math.floor(LATE_PERIODS * self._period_us))
        if steps_us.max() > self._longest_us:
            self._longest_us = int(steps_us.max())
            self._longest_s = float(time_s[steps_us.argmax()])

    @property
    def rate_hz(self) -> float | None:
        """The loop's mean rate."""
        return self._steps * 1e6 / self._total_us if self._steps else None

    def facts(self) -> dict[str, Any] | None:
        """None if no tick follows another."""
        if not self._steps:
            return None
        return {
            "count": self._late,
            "share": self._late / self._steps,
            "period_us": self._period_us,
            "longest_step_us": self._longest_us,
            "longest_step_s": self._longest_s,
        }
