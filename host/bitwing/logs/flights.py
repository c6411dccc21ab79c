"""Parts a log into its flights, and each of those into stretches on the flight's time axis."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from bitwing.logs.flown import Flown
from bitwing.logs.replay import Ticks
from bitwing.logs.stretch import Catalogue, Integers, Stretch, Times
from bitwing_core.control.inputs import TIME_MASK

# NumPy's work on so many ticks outweighs its calls, and their rows still fit the cache.
STRETCH_TICKS = 8192
# What a flight's time zero is.
ARMING, SCENARIO, FIRST_TICK = "arming", "scenario", "first_tick"
# No loop is this slow. Only `hil` steps so, while it holds the aircraft before its time zero.
_HELD_US = 40_000
# A scenario's time zero is never this long after a log's first tick.
_LONGEST_HOLD_US = 60_000_000
_WRAP_US = TIME_MASK + 1


class Reader(Protocol):
    """Of one flight."""

    def add(self, ticks: Stretch) -> None: ...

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
        self.zero, self._now_us = ARMING if first.opens else FIRST_TICK, 0
        if first.flown.zero_us is not None:
            ahead_us = int(clock_us[0]) - first.flown.zero_us + _LONGEST_HOLD_US
            self.zero, self._now_us = SCENARIO, (ahead_us & TIME_MASK) - _LONGEST_HOLD_US
        elif first.first == 0:
            # Only `hil` records a tick's very first call.
            held = int(np.logical_and.accumulate(steps_us > _HELD_US).sum())
            if held:
                # With no tick after the hold, every time must still be negative.
                self._now_us = -int(steps_us[: held + 1].sum()) - (held == len(steps_us))
            self.zero = SCENARIO
        self._last_us, self._next_tick, self._step_us = int(clock_us[0]), first.first, 0

    def times(self, ticks: Ticks) -> Times:
        """Over a gap, the count of missing ticks tells how often the clock has wrapped."""
        clock_us = ticks.recorded[:, self._place].astype(np.int64)
        steps_us: Integers = np.diff(clock_us, prepend=self._last_us) & TIME_MASK
        missing_us = (ticks.first - self._next_tick) * self._step_us
        wraps = max(round((missing_us - int(steps_us[0])) / _WRAP_US), 0)
        times_us = self._now_us + wraps * _WRAP_US + np.cumsum(steps_us)
        self._now_us, self._last_us = int(times_us[-1]), int(clock_us[-1])
        self._next_tick = ticks.first + len(clock_us)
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
        self._catalogue_of, self._begin = catalogue_of, begin
        self._last: Ticks | None = None
        self._open: tuple[Reader, Catalogue, FlightClock] | None = None
        self._pages: list[Ticks] = []
        self._waiting = 0

    def add(self, page: Ticks) -> None:
        if not page.follows or self._waiting >= STRETCH_TICKS:
            self._flush()
        last = self._last
        if last and (page.opens or page.flown is not last.flown or page.first < last.first):
            self.finish()
        if len(page.recorded):
            if self._last is None:
                self._start(page)
            self._last = page
            if self._open:
                self._pages.append(page)
                self._waiting += len(page.recorded)
        if page.closes:
            self.finish(is_closed=page.follows)

    def _start(self, page: Ticks) -> None:
        self.count += 1
        catalogue, clock = self._catalogue_of(page.flown), FlightClock(page)
        reader = self._begin(self.count, catalogue, clock.zero, page.opens)
        self._open = (reader, catalogue, clock) if reader else None

    def _flush(self) -> None:
        if self._open and self._pages:
            reader, catalogue, clock = self._open
            recorded = np.concatenate([page.recorded for page in self._pages])
            changes = [page.changed for page in self._pages if page.changed is not None]
            times = clock.times(self._pages[0]._replace(recorded=recorded))
            changed = np.concatenate(changes) if changes else None
            reader.add(Stretch(catalogue, times, recorded, changed))
        self._pages, self._waiting = [], 0

    def finish(self, is_closed: bool = False) -> None:
        """Ends the flight that is open, if one is. Call it after the last page."""
        self._flush()
        if self._open:
            self._open[0].finish(is_closed)
        self._open = self._last = None
