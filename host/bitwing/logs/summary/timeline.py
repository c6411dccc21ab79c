"""What happened in a flight, when, and why: arming, modes, failsafes and disarming."""

from collections import Counter, deque
from typing import Any, NamedTuple

import numpy as np

from bitwing.logs.stretch import Integers, Stretch
from bitwing_core import refusals as why
from bitwing_core.control.glider import pitot
from bitwing_core.control.modes import (
    AIRBORNE,
    ANGLE,
    BY_HAND,
    CIRCLE,
    CRASHED,
    CRUISE,
    LAND,
    LANDED,
    LAUNCH,
    MODE_NAMES,
    ON_GROUND,
    STOPPED,
)
from bitwing_core.control.multirotor import route
from bitwing_core.control.outputs import DISARMED, FAILSAFE, LOW_BATTERY, MANUAL
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST
from bitwing_core.control.radio import LOW_THROTTLE
from bitwing_core.control.supervisor import IMU_TIMEOUT_US

# So many from the start and from the end are listed, of the routine events and of the others.
LISTED_AT_EACH_END = 6
_ROUTINE = "mode", "airborne", "landed"
# Navigation plans at about 60 Hz, so a mode settles within this long of its cause.
_SETTLING_S = 0.05
# A switch that has moved further than this has been thrown.
_SWITCH_COUNTS = 50
# For a tick that does not say why it is in failsafe.
_SILENT_RADIO_US = 50_000
_IMU_LOST, _UNKNOWN = 4, 8
FAILSAFES = {
    RADIO_LOST: "radio_lost",
    BATTERY_SPENT: "battery_spent",
    _IMU_LOST: "imu_lost",
    _UNKNOWN: "unknown",
}
_LANDING_CAUSES = {
    route.NO_HOME: "no_home",
    route.NO_FIX: "gps_lost",
    route.NO_HEADING: "compass_fault",
    route.NO_HEIGHT: "barometer_lost",
    route.NO_CHARGE: "battery_spent",
    route.BLOWN_AWAY: "blown_away",
}


class Event(NamedTuple):
    """`causes` is empty where the log does not show one. Only a change of mode has a `mode`."""

    time_s: float
    event: str
    causes: tuple[str, ...] = ()
    mode: str | None = None


class _State(NamedTuple):
    """The words whose changes are events. The defaults are as a board boots."""

    is_armed: int = False
    flight_mode: int = -1
    failsafe: int = 0
    phase: int = STOPPED
    landing_causes: int = 0
    refused: int = 0
    battery_is_low: int = False
    pitot_is_wrong: int = False
    compass_fault: int = 0


def flight_modes(ticks: Stretch) -> Integers:
    """An early tick had one mode, besides a wing's manual. It is -1 while disarmed, or unknown."""
    if "flight_mode" in ticks.catalogue.recorded:
        modes = ticks.words("flight_mode")
    elif "wanted_bank_sine" in ticks.catalogue:
        mode = ticks.words("mode", DISARMED)
        modes = np.select([mode == MANUAL, mode == FAILSAFE], [BY_HAND, CIRCLE], CRUISE)
    else:
        modes = np.full(len(ticks.time_s), ANGLE if "wanted_down_z" in ticks.catalogue else -1)
    return np.where(ticks.is_armed, modes, -1)


def failsafes(ticks: Stretch) -> Integers:
    """With the bits of FAILSAFES."""
    if "failsafe" in ticks.catalogue.recorded:
        bits = ticks.words("failsafe") & (RADIO_LOST | BATTERY_SPENT)
    else:
        cause = np.where(ticks.words("radio_age_us", 0) > _SILENT_RADIO_US, RADIO_LOST, _UNKNOWN)
        bits = cause * (ticks.words("mode", DISARMED) == FAILSAFE)
    return (bits | _IMU_LOST * (ticks.words("imu_age_us", 0) > IMU_TIMEOUT_US)) * ticks.is_armed


def _states(ticks: Stretch) -> Integers:
    """A row for each of _State's fields."""
    return np.array(
        [
            ticks.is_armed,
            flight_modes(ticks),
            failsafes(ticks),
            ticks.words("phase", STOPPED),
            ticks.words("landing_causes", 0),
            ticks.words("refused", 0),
            ticks.has_status(LOW_BATTERY) & ticks.is_armed,
            ticks.words("pitot_fault", pitot.SOUND) == pitot.WRONG,
            ticks.words("compass_fault", 0),
        ]
    )


def _named(bits: int, names: dict[int, str]) -> tuple[str, ...]:
    return tuple(name for bit, name in names.items() if bits & bit)


def _refusals(ticks: Stretch) -> list[str]:
    """At the last tick. An early tick did not list them, but its state shows the commonest."""
    if "refusals" in ticks.catalogue.recorded:
        return why.refusal_names(int(ticks.words("refusals")[-1]))
    is_open = "throttle_stick" in ticks.catalogue and ticks["throttle_stick"][-1] >= LOW_THROTTLE
    reasons = (
        (is_open, why.THROTTLE_HIGH),
        (not ticks.flag("calibrated", True)[-1], why.NOT_CALIBRATED),
        (not ticks.flag("levelled", True)[-1], why.NO_GRAVITY),
    )
    return why.refusal_names(sum(bit for applies, bit in reasons if applies))


class _Ends:
    """The first and the last few events, each with its place in the whole order."""

    def __init__(self) -> None:
        self.first: list[tuple[int, Event]] = []
        self.last: deque[tuple[int, Event]] = deque(maxlen=LISTED_AT_EACH_END)

    def add(self, number: int, event: Event) -> None:
        (self.first if len(self.first) < LISTED_AT_EACH_END else self.last).append((number, event))

    @property
    def listed(self) -> list[tuple[int, Event]]:
        return [*self.first, *self.last]


class _Tick(NamedTuple):
    """One at which something changed."""

    ticks: Stretch
    row: int
    before: _State
    now: _State

    @property
    def time_s(self) -> float:
        return float(self.ticks.time_s[self.row])

    def word(self, name: str, missing: int = 0) -> int:
        return int(self.ticks.words(name, missing)[self.row])

    def exceeds(self, name: str, *setting: str) -> bool | None:
        """Whether a signal is above a setting. None if the log lacks either."""
        try:
            return bool(self.ticks[name][self.row] > self.ticks.flown.setting(*setting))
        except KeyError:
            return None

    @property
    def has_charge(self) -> bool | None:
        return self.exceeds("resting_ratio", "GaugeSettings", "spent_ratio")

    @property
    def holds_motor(self) -> bool:
        """Whether an aeroplane's waits for its throttle to be closed."""
        return self.ticks.flown.vehicle == "aeroplane" and not self.word("is_cleared", True)


def _disarming_cause(tick: _Tick) -> tuple[str, ...]:
    """In the order of the supervisor's table."""
    before = tick.before
    radio_lost = tick.exceeds("radio_age_us", "RadioSettings", "timeout_us")
    causes = {
        "switch": tick.ticks.flag("switch_was_off")[tick.row],
        "imu_lost": tick.word("imu_age_us") > IMU_TIMEOUT_US,
        "crash": tick.now.phase == CRASHED,
        # A failsafe that begins on the ground disarms at once, so one seen there has just landed.
        "landed": before.phase == LANDED or (before.phase == ON_GROUND and before.failsafe),
        "radio_lost": radio_lost or before.failsafe & RADIO_LOST,
        "battery_spent": tick.has_charge is False or before.failsafe & BATTERY_SPENT,
    }
    return tuple(name for name, applies in causes.items() if applies)[:1]


class Timeline:
    """For one flight. It `opens` if the log holds its start."""

    def __init__(self, opens: bool) -> None:
        self._opens = opens
        self._state: _State | None = None
        self._routine, self._others = _Ends(), _Ends()
        self._count = 0
        self._failsafes: Counter[str] = Counter()
        self._has_armed = self._has_warned = False
        self._refusals: list[str] | None = None
        self._end_s = 0.0
        # The last change of mode, which one that soon follows replaces.
        self._unsettled: tuple[int, Event] | None = None
        self._switch_counts = 0
        self._last_failsafe = Event(-np.inf, "failsafe")

    def add(self, ticks: Stretch) -> None:
        if "mode" not in ticks.catalogue:
            return
        states = _states(ticks)
        if self._state is None:
            self._state = self._begin(ticks, _State(*states[:, 0].tolist()))
        elif not ticks.follows:
            self._note(Event(self._end_s, "gap"))
        changes = np.flatnonzero((states[:, 1:] != states[:, :-1]).any(axis=0)) + 1
        for row in [0, *changes.tolist()]:
            before, self._state = self._state, _State(*states[:, row].tolist())
            self._compare(_Tick(ticks, row, before, self._state))
        self._end_s = float(ticks.time_s[-1])
        self._has_armed |= bool(ticks.is_armed.any())
        self._refusals = None if self._has_armed else _refusals(ticks)

    def _begin(self, ticks: Stretch, first: _State) -> _State:
        """What is taken to come before the first tick. A compass is in doubt until it is read."""
        self._switch_counts = int(ticks.words("mode_channel", 0)[0])
        if self._opens:
            return _State(compass_fault=first.compass_fault)
        self._note(Event(float(ticks.time_s[0]), "log_begins"))
        return first._replace(flight_mode=-1, failsafe=0, battery_is_low=0, pitot_is_wrong=0)

    def _note(self, event: Event) -> None:
        self._count += 1
        (self._routine if event.event in _ROUTINE else self._others).add(self._count, event)

    def _compare(self, tick: _Tick) -> None:
        before, now, time_s = tick.before, tick.now, tick.time_s
        if now.refused and now.refused != before.refused:
            self._note(Event(time_s, "refused", tuple(why.refusal_names(now.refused))))
        if now.is_armed and not before.is_armed:
            self._note(Event(time_s, "armed", ("switch",)))
        if now.is_armed:
            self._compare_sensors(tick)
            self._compare_failsafes(tick)
            new_causes = now.flight_mode == LAND and now.landing_causes & ~before.landing_causes
            if now.flight_mode != before.flight_mode or new_causes:
                self._change_mode(tick)
        if now.phase != before.phase:
            self._change_phase(tick)
        if before.is_armed and not now.is_armed:
            causes = _disarming_cause(tick)
            self._note(Event(time_s, "disarmed", causes))
            # A failsafe that stops the motors at once is never seen while it is armed.
            self._failsafes.update(set(causes).intersection(_named(~before.failsafe, FAILSAFES)))

    def _compare_sensors(self, tick: _Tick) -> None:
        before, now = tick.before, tick.now
        if now.battery_is_low and not self._has_warned:
            self._has_warned = True
            self._note(Event(tick.time_s, "battery_low"))
        for sensor, was_wrong, is_wrong in (
            ("pitot", before.pitot_is_wrong, now.pitot_is_wrong),
            ("compass", before.compass_fault, now.compass_fault),
        ):
            if bool(is_wrong) != bool(was_wrong):
                self._note(Event(tick.time_s, f"{sensor}_{'fault' if is_wrong else 'sound'}"))

    def _compare_failsafes(self, tick: _Tick) -> None:
        before, now = tick.before.failsafe, tick.now.failsafe
        for cause in _named(before & ~now, FAILSAFES):
            back = cause.replace("_lost", "_back")
            self._last_failsafe = Event(tick.time_s, "failsafe_over", (back,))
            self._note(self._last_failsafe)
            if cause == "radio_lost" and tick.holds_motor:
                self._note(Event(tick.time_s, "motor_held"))
        for cause in _named(now & ~before, FAILSAFES):
            is_reserve = cause == "battery_spent" and "homeward_ratio" in tick.ticks.catalogue
            named = "battery_reserve" if is_reserve and tick.has_charge else cause
            self._failsafes[named] += 1
            self._last_failsafe = Event(tick.time_s, "failsafe", (named,))
            self._note(self._last_failsafe)

    def _change_phase(self, tick: _Tick) -> None:
        before, phase = tick.before, tick.now.phase
        if phase == AIRBORNE:
            self._note(Event(tick.time_s, "airborne"))
        elif phase == CRASHED:
            # A wing cannot tell a landing from a crash.
            is_wing = tick.ticks.flown.vehicle != "multirotor"
            self._note(Event(tick.time_s, "touched_down" if is_wing else "crashed"))
        elif before.phase == AIRBORNE and phase in (ON_GROUND, LANDED):
            self._note(Event(tick.time_s, "landed"))

    def _mode_causes(self, tick: _Tick) -> tuple[str, ...]:
        before, mode = tick.before.flight_mode, tick.now.flight_mode
        counts, self._switch_counts = self._switch_counts, tick.word("mode_channel")
        if mode == LAND and tick.now.landing_causes:
            return _named(tick.now.landing_causes, _LANDING_CAUSES)
        if tick.time_s - self._last_failsafe.time_s < _SETTLING_S:
            return self._last_failsafe.causes
        if before < 0:
            return ()
        names = [name for name in ("roll_stick", "pitch_stick") if name in tick.ticks.catalogue]
        is_moved = any(abs(tick.ticks[name][tick.row]) > route.DEAD_BAND for name in names)
        causes = {
            "thrown": mode == LAUNCH,
            "launch_over": before == LAUNCH,
            "home_reached": mode == LAND and tick.word("leg") == route.DESCENDING,
            "gps_lost": mode == CIRCLE and tick.word("has_home"),
            "no_home": mode == CIRCLE,
            "switch": abs(self._switch_counts - counts) > _SWITCH_COUNTS,
            "sticks": is_moved and not tick.now.failsafe & RADIO_LOST,
        }
        return tuple(name for name, applies in causes.items() if applies)[:1]

    def _change_mode(self, tick: _Tick) -> None:
        number = tick.now.flight_mode
        name = MODE_NAMES[number] if 0 <= number < len(MODE_NAMES) else str(number)
        event = Event(tick.time_s, "mode", self._mode_causes(tick), name)
        if self._unsettled and tick.time_s - self._unsettled[1].time_s < _SETTLING_S:
            place, passing = self._unsettled
            is_explained = event.causes not in ((), ("sticks",))
            causes = event.causes if is_explained else passing.causes or event.causes
            self._unsettled = place, passing._replace(mode=name, causes=causes)
        else:
            self._settle()
            self._count += 1
            self._unsettled = self._count, event

    def _settle(self) -> None:
        if self._unsettled:
            self._routine.add(*self._unsettled)
            self._unsettled = None

    def finish(self, is_closed: bool) -> None:
        """It `is_closed` if the log holds the flight's end."""
        self._settle()
        if self._state and self._state.is_armed:
            self._note(Event(self._end_s, "recording_stopped" if is_closed else "log_ends"))

    def facts(self) -> dict[str, Any]:
        """`armed` is None if the log does not hold the tick's state."""
        events = [event for _, event in sorted([*self._routine.listed, *self._others.listed])]
        return {
            "armed": self._has_armed if self._state else None,
            "refusals": self._refusals,
            "timeline": [each._asdict() | {"causes": list(each.causes)} for each in events],
            "events_left_out": self._count - len(events),
            "failsafes": dict(self._failsafes),
        }
