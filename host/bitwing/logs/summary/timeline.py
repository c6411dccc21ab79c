"""What happened in a flight, when, and why: arming, modes, failsafes and disarming."""

from collections import Counter
from typing import Any

import numpy as np

from bitwing.logs.stretch import Stretch
from bitwing.logs.summary.causes import disarming_cause, mode_causes, named, refusals
from bitwing.logs.summary.events import Event, Events
from bitwing.logs.summary.states import FAILSAFES, Change, State, changes
from bitwing_core import refusals as why
from bitwing_core.control.modes import (
    AIRBORNE,
    CRASHED,
    LAND,
    LANDED,
    MODE_NAMES,
    ON_GROUND,
)


class Timeline:
    """For one flight. It `opens` if the log holds its start."""

    def __init__(self, opens: bool) -> None:
        self._opens = opens
        self._state: State | None = None
        self._events = Events()
        self._failsafes: Counter[str] = Counter()
        self._has_armed = self._has_warned = False
        self._refusals: list[str] | None = None
        self._end_s = 0.0
        self._switch_counts = 0
        self._last_failsafe = Event(-np.inf, "failsafe")

    def add(self, ticks: Stretch) -> None:
        """Notes the events in these ticks."""
        if "mode" not in ticks.catalogue:
            return
        if self._state and not ticks.follows:
            self._events.add(Event(self._end_s, "gap"))
        for row, state in changes(ticks):
            self._compare(Change(ticks, row, self._state or self._begin(ticks, state), state))
            self._state = state
        self._end_s = float(ticks.time_s[-1])
        self._has_armed |= bool(ticks.is_armed.any())
        self._refusals = None if self._has_armed else refusals(ticks)

    def _begin(self, ticks: Stretch, first: State) -> State:
        """What is taken to come before the first tick. A compass is in doubt until it is read."""
        self._switch_counts = int(ticks.words("mode_channel", 0)[0])
        if self._opens:
            return State(compass_fault=first.compass_fault)
        self._events.add(Event(float(ticks.time_s[0]), "log_begins"))
        return first._replace(flight_mode=-1, failsafe=0, battery_is_low=0, pitot_is_wrong=0)

    def _compare(self, tick: Change) -> None:
        before, now, time_s = tick.before, tick.now, tick.time_s
        if now.refused and now.refused != before.refused:
            self._events.add(Event(time_s, "refused", tuple(why.refusal_names(now.refused))))
        if now.is_armed and not before.is_armed:
            self._events.add(Event(time_s, "armed", ("switch",)))
        if now.is_armed:
            self._compare_sensors(tick)
            self._compare_failsafes(tick)
            new_causes = now.flight_mode == LAND and now.landing_causes & ~before.landing_causes
            if now.flight_mode != before.flight_mode or new_causes:
                self._change_mode(tick)
        if now.phase != before.phase:
            self._change_phase(tick)
        if before.is_armed and not now.is_armed:
            causes = disarming_cause(tick)
            self._events.add(Event(time_s, "disarmed", causes))
            # A failsafe that stops the motors at once is never seen while it is armed.
            self._failsafes.update(set(causes).intersection(named(~before.failsafe, FAILSAFES)))

    def _compare_sensors(self, tick: Change) -> None:
        before, now = tick.before, tick.now
        if now.battery_is_low and not self._has_warned:
            self._has_warned = True
            self._events.add(Event(tick.time_s, "battery_low"))
        for sensor, was_wrong, is_wrong in (
            ("pitot", before.pitot_is_wrong, now.pitot_is_wrong),
            ("compass", before.compass_fault, now.compass_fault),
        ):
            if bool(is_wrong) != bool(was_wrong):
                self._events.add(Event(tick.time_s, f"{sensor}_{'fault' if is_wrong else 'sound'}"))

    def _compare_failsafes(self, tick: Change) -> None:
        before, now = tick.before.failsafe, tick.now.failsafe
        for cause in named(before & ~now, FAILSAFES):
            back = cause.replace("_lost", "_back")
            self._last_failsafe = Event(tick.time_s, "failsafe_over", (back,))
            self._events.add(self._last_failsafe)
            if cause == "radio_lost" and tick.holds_motor:
                self._events.add(Event(tick.time_s, "motor_held"))
        for cause in named(now & ~before, FAILSAFES):
            is_reserve = cause == "battery_spent" and "homeward_ratio" in tick.ticks.catalogue
            name = "battery_reserve" if is_reserve and tick.has_charge else cause
            self._failsafes[name] += 1
            self._last_failsafe = Event(tick.time_s, "failsafe", (name,))
            self._events.add(self._last_failsafe)

    def _change_phase(self, tick: Change) -> None:
        before = tick.before
        phase = tick.now.phase
        if phase == AIRBORNE:
            self._events.add(Event(tick.time_s, "airborne"))
        elif phase == CRASHED:
            # A wing cannot tell a landing from a crash.
            is_wing = tick.ticks.flown.vehicle != "multirotor"
            self._events.add(Event(tick.time_s, "touched_down" if is_wing else "crashed"))
        elif before.phase == AIRBORNE and phase in (ON_GROUND, LANDED):
            self._events.add(Event(tick.time_s, "landed"))

    def _change_mode(self, tick: Change) -> None:
        number = tick.now.flight_mode
        name = MODE_NAMES[number] if 0 <= number < len(MODE_NAMES) else str(number)
        causes = mode_causes(tick, self._switch_counts, self._last_failsafe)
        self._events.add_mode(Event(tick.time_s, "mode", causes, name))
        self._switch_counts = tick.word("mode_channel")

    def finish(self, is_closed: bool) -> None:
        """It `is_closed` if the log holds the flight's end."""
        self._events.settle()
        if self._state and self._state.is_armed:
            self._events.add(Event(self._end_s, "recording_stopped" if is_closed else "log_ends"))

    def facts(self) -> dict[str, Any]:
        """`armed` is None if the log does not hold the tick's state."""
        return {
            "armed": self._has_armed if self._state else None,
            "refusals": self._refusals,
            **self._events.facts(),
            "failsafes": dict(self._failsafes),
        }
