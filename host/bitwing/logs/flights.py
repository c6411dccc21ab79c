"""Parts a log into its flights, and each of those into stretches on the flight's time axis."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from bitwing.logs.flown import Flown
from bitwing.logs.replay import Ticks
from bitwing.logs.stretch import Catalogue, Integers, Stretch, Times
from bitwing_core.control.inputs import TIME_MASK

# What a flight's time zero is.
ARMING, SCENARIO, FIRST_TICK = "arming", "scenario", "first_tick"
# No loop is this slow. Only `hil` steps so, while it holds the aircraft before its time zero.
_HELD_US = 40_000
# A scenario's time zero is never this long after a log's first tick.
_LONGEST_HOLD_US = 60_000_000
_WRAP_US = TIME_MASK + 1


class Reader(Protocol):
    """Of one flight."""

    def add(self, ticks: Stretch) -> None:
        """Takes the flight's next ticks."""

    def finish(self, is_closed: bool) -> None:
        """It `is_closed` if the log holds the flight's end."""


class FlightClock:
    """Unwraps the board's clock. `zero` says what its times count from.

    A board records from the moment that it arms, so a flight's first tick is its time zero.
    """

    def __init__(self, first: Ticks) -> None:
        self._place = first.flown.inputs[0].place
        clock_us = first.recorded[:, self._place].astype(np.int64)
        steps_us = np.diff(clock_us) & TIME_MASK
        self.zero = ARMING if first.opens else FIRST_TICK
        self._now_us = 0
        if first.flown.zero_us is not None:
            ahead_us = int(clock_us[0]) - first.flown.zero_us + _LONGEST_HOLD_US
            self.zero = SCENARIO
            self._now_us = (ahead_us & TIME_MASK) - _LONGEST_HOLD_US
        elif first.first == 0:
            # Only `hil` records a tick's very first call.
            held = int(np.logical_and.accumulate(steps_us > _HELD_US).sum())
            if held:
                # With no tick after the hold, every time must still be negative.
                margin_us = 1 if held == len(steps_us) else 0
                self._now_us = -int(steps_us[: held + 1].sum()) - margin_us
            self.zero = SCENARIO
        self._last_us = int(clock_us[0])
        self._next_tick = first.first
        self._step_us = 0

    def times(self, ticks: Ticks) -> Times:
        """Over a gap, the count of missing ticks tells how often the clock has wrapped."""
        clock_us = np.empty(len(ticks.recorded) + 1, np.int32)
        clock_us[0] = self._last_us
        clock_us[1:] = ticks.column(self._place)
        steps_us: Integers = (clock_us[1:] - clock_us[:-1]) & TIME_MASK
        missing_us = (ticks.first - self._next_tick) * self._step_us
        wraps = max(round((missing_us - int(steps_us[0])) / _WRAP_US), 0)
        times_us = steps_us.astype(np.int64)
        times_us[0] += self._now_us + wraps * _WRAP_US
        np.cumsum(times_us, out=times_us)
        self._now_us = int(times_us[-1])
        self._last_us = int(clock_us[-1])
        self._next_tick = ticks.first + len(steps_us)
        if not ticks.follows:
            steps_us[0] = 0
        self._step_us = min(int(steps_us[-1]), _HELD_US)
        return Times(times_us / 1e6, steps_us, ticks.follows)


class Flights:
    """`add` is a reader for `Log.replay`, and `count` is of the flights that have ticks.

    `begin` is given each flight's number, from 1, and its time zero. It may decline to read it.
    """

    def __init__(
        self,
        catalogue_of: Callable[[Flown], Catalogue],
        begin: Callable[[int, Catalogue, str, bool], Reader | None],
    ) -> None:
        self.count = 0
        self._catalogue_of = catalogue_of
        self._begin = begin
        # While a flight is open: its heading, and the first tick of its last page.
        self._last: tuple[Flown, int] | None = None
        self._open: tuple[Reader, Catalogue, FlightClock] | None = None

    def add(self, ticks: Ticks) -> None:
        """Passes them to their flight's reader."""
        if self._last:
            flown, last_page = self._last
            if ticks.opens or ticks.flown is not flown or ticks.first < last_page:
                self.finish()
        if len(ticks.recorded):
            if self._last is None:
                self._start(ticks)
            self._last = ticks.flown, ticks.first + ticks.pages[-1]
            if self._open:
                reader, catalogue, clock = self._open
                reader.add(Stretch(catalogue, clock.times(ticks), ticks.column, ticks.changed))
        if ticks.closes:
            self.finish(is_closed=ticks.follows or len(ticks.pages) > 1)

    def _start(self, ticks: Ticks) -> None:
        self.count += 1
        catalogue = self._catalogue_of(ticks.flown)
        clock = FlightClock(ticks)
        reader = self._begin(self.count, catalogue, clock.zero, ticks.opens)
        self._open = (reader, catalogue, clock) if reader else None

    def finish(self, is_closed: bool = False) -> None:
        """Ends the flight that is open, if one is. Call it after the last page."""
        if self._open:
            self._open[0].finish(is_closed)
        self._open = self._last = None
