"""A flight's summary, gathered as its ticks pass. docs/reading-a-log.md has the keys."""

from typing import Any

import numpy as np

from bitwing.logs.flown import Flown
from bitwing.logs.stretch import Stretch
from bitwing.logs.summary.battery import Battery
from bitwing.logs.summary.dropouts import Dropouts
from bitwing.logs.summary.lateness import Lateness
from bitwing.logs.summary.saturation import Saturation
from bitwing.logs.summary.timeline import Timeline
from bitwing.logs.summary.vibration import Vibration

_DECIMALS = 6


class Summary:
    """Of one flight. `zero` is what its times count from, and it `opens` if it has a start."""

    def __init__(self, number: int, flown: Flown, zero: str, opens: bool) -> None:
        self.number = number
        self.flown = flown
        self._zero = zero
        self.ticks = 0
        self.end_s = 0.0
        self._timeline = Timeline(opens)
        self._saturation = Saturation()
        self._vibration = Vibration()
        self._battery = Battery()
        self._dropouts = Dropouts()
        self._lateness = Lateness()

    def add(self, ticks: Stretch) -> None:
        """Takes the flight's next ticks."""
        self.ticks += len(ticks.time_s)
        self.end_s = max(float(ticks.time_s[-1]), 0)
        self._timeline.add(ticks)
        self._saturation.add(ticks)
        self._vibration.add(ticks)
        self._battery.add(ticks)
        self._dropouts.add(ticks)
        self._lateness.add(ticks)

    def finish(self, is_closed: bool) -> None:
        """It `is_closed` if the log holds the flight's end."""
        self._timeline.finish(is_closed)
        self._dropouts.finish()

    def facts(self) -> dict[str, Any]:
        """An item that the log cannot show is None."""
        facts = {
            "flight": self.number,
            "airframe": self.flown.title,
            "ticks": self.ticks,
            "seconds": self.end_s,
            "time_zero": self._zero,
            "rate_hz": self._lateness.rate_hz,
            **self._timeline.facts(),
            "saturation": self._saturation.facts(),
            "vibration": self._vibration.facts(),
            "battery": self._battery.facts(),
            **self._dropouts.facts(),
            "late_ticks": self._lateness.facts(),
        }
        return {key: _plain(value) for key, value in facts.items()}


def _plain(value: Any) -> Any:
    """As JSON takes it, with no more digits than mean anything."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, np.generic):
        value = value.item()
    return round(value, _DECIMALS) if isinstance(value, float) else value
