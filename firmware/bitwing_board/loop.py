"""The flight loop: read the sensors, tick, write the pulses and record, at a fixed rate.

On a Pico, a method's call takes 18 us and `min` 7, against 1 for a local. So what runs in every
pass, here and in the drivers, is bound beforehand and calls no built-in function.
"""

import select
import sys
from gc import collect
from time import sleep_us, ticks_add, ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_board import TICK_MODULE, load_airframe
from bitwing_board.passes import Passes, count_pass
from bitwing_board.recorder import Recorder, unsaved
from bitwing_core.baked import new_block
from bitwing_core.control.layout import (
    DISARMED,
    FRESH,
    INPUTS,
    MAX_OUTPUTS,
    MODE,
    OUTPUT_COUNT,
    PERIOD,
    PULSES,
    SEAL,
    STATE,
    STATUS,
    TIME,
)
from bitwing_core.scales import Scale
from bitwing_core.wire import ARMED_NOTICE

if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

    from viper_types import ptr32

    from bitwing_board.protocols import LogPort, Outputs, Reporter, Sensor, Watchdog

# Saving stalls the loop, so it waits until it is clear that the pilot is not about to arm again.
SAVE_AFTER_US = 3_000_000
_CTRL_C = 3
# Reporters and the console take turns, this far apart.
_CHORE_US = 10_000
_LEAST_CHORE_TICKS = 4
# A chore, or the log's stream, is put off for a few ticks if the pass has less than this to spare.
_ROOM_US = 420
_MOST_TICKS_PUT_OFF = 6
# The places of the ticks that each has still to wait.
_STREAM = 0
_CHORE = 1
# On a Pico, a longer `sleep_us` can end a millisecond late.
_LONGEST_SLEEP_US = 1000

current: "FlightLoop | None" = None


@micropython.viper
def _begin(block: "ptr32", time_us: int) -> None:
    block[FRESH] = 0
    block[TIME] = time_us


@micropython.viper
def _count_waits(waits: "ptr32") -> bool:
    """Whether either is over."""
    waits[_STREAM] -= 1
    waits[_CHORE] -= 1
    return waits[_STREAM] <= 0 or waits[_CHORE] <= 0  # type: ignore[no-any-return]


def _sleep(until: int) -> None:
    wait = ticks_diff(until, ticks_us())
    while wait > _LONGEST_SLEEP_US:
        sleep_us(_LONGEST_SLEEP_US)
        wait = ticks_diff(until, ticks_us())
    if wait > 0:
        sleep_us(wait)


class FlightLoop:
    """`bitwing_board.protocols` says what each driver must do."""

    def __init__(
        self,
        sensors: "Sequence[Sensor]",
        outputs: "Outputs",
        watchdog: "Watchdog",
        log_uart: "LogPort | None" = None,
        log_baud: int = 0,
    ) -> None:
        global current
        current = None
        self.block = load_airframe(tick=True).control().block
        if outputs.count != self.block[OUTPUT_COUNT]:
            raise ValueError(
                f"the airframe has {self.block[OUTPUT_COUNT]} outputs, not {outputs.count}"
            )
        collect()
        __import__(TICK_MODULE)
        collect()
        self._code = code = sys.modules[TICK_MODULE]
        # Viper checks no index, and a tick is proved only for its own block.
        if self.block[SEAL] != code.SEAL:
            raise ValueError("the tick is not this airframe's: run bitwing flash again")
        self._tick = code.tick
        self.readers = [sensor.read for sensor in sensors]
        slow: list[Any] = [sensor for sensor in sensors if getattr(sensor, "lead_us", 0)]
        self._requests = [sensor.request for sensor in slow]
        self._lead_us = sum(sensor.lead_us for sensor in slow)
        self.sensors, self.watchdog = sensors, watchdog
        self._hushes = [getattr(sensor, "hush", None) for sensor in sensors]
        self._chores = [self._listen]
        self._chore_ticks = max(_CHORE_US // self.block[PERIOD], _LEAST_CHORE_TICKS)
        self._chore, self._waits = 0, new_block(2)
        self.passes = Passes(self.block[PERIOD])
        # Copied now, since stopping the motors must not need the heap.
        self.at_rest = self.block[: PULSES + MAX_OUTPUTS]
        self._console, self._byte = select.poll(), bytearray(1)
        self._console.register(sys.stdin, select.POLLIN)
        self._knocked()
        self._ticks_to_save = 0
        self.recorder = Recorder(code, self.block, log_uart, log_baud)
        self.ticks = self.overruns = 0
        self._record, self._stream = self.recorder.ring.add, self.recorder.stream
        self._bound_chore = self._do_chore
        self._feed: Any = getattr(watchdog, "feed", None)
        self.drive(outputs)
        current = self

    def drive(self, outputs: "Outputs") -> None:
        """Sends the pulses to these from now on."""
        self.outputs = outputs
        self._write: Any = getattr(outputs, "write", None)

    def add_reporter(self, reporter: "Reporter") -> None:
        """Such as a beeper. If it has a `hush`, that is called whenever the loop stands still."""
        self._hushes.append(getattr(reporter, "hush", None))
        self._chores.append(reporter.report)

    def timing(self) -> tuple[int, int, int, int]:
        """While armed, so far: the passes, the overruns, and the median and worst pass in us."""
        return self.passes.summary()

    def find(self, *names: str) -> tuple[int, int]:
        """The place and fraction bits of the first of these fields that the tick has, or zeros."""
        known = self._code.NAMES.split()
        for name in names:
            if name in known:
                n = known.index(name)
                outputs = INPUTS - STATUS
                return STATUS + n if n < outputs else STATE + n - outputs, self._code.BITS[n] - 128
        return 0, 0

    def signal(self, name: str) -> tuple[int, Scale]:
        """The place in `block` of a field of the tick's, by its name in logs, and its scale."""
        place, bits = self.find(name)
        if not place:
            raise KeyError(name)
        return place, Scale(bits)

    def refusals(self) -> "list[str]":
        """Every reason why it will not arm, by name. It uses the heap."""
        from bitwing_core.refusals import refusal_names

        return refusal_names(self.block[self.signal("refusals")[0]])

    def run(self, ticks: int = -1) -> None:
        """For ever, or for this many ticks. However it ends, the motors stop first."""
        try:
            self._run(ticks, True)
        finally:
            self._shut_down()

    def step(self) -> None:
        """One tick, for a loop of your own. While armed, it uses no heap."""
        self._run(1, False)

    def _run(self, ticks: int, is_paced: bool) -> None:
        block, ring, readers = self.block, self.recorder.ring, self.readers
        tick, write, feed = self._tick, self._write, self._feed
        record, do_chore = self._record, self._bound_chore
        requests, lead_us = self._requests, self._lead_us
        counts, period = self.passes.words, block[PERIOD]
        requesting_us = 0
        due = ticks_us()
        while ticks:
            _begin(block, ticks_us())
            for read in readers:
                read(block)
            tick(block)
            armed = block[MODE] != DISARMED
            if armed is not ring.recording:
                self._switch(armed)
            else:
                write(block)
                self.ticks = record()
                if armed:
                    feed()
                elif self._ticks_to_save:
                    self._count_down()
            if _count_waits(self._waits):
                do_chore(period - lead_us - ticks_diff(ticks_us(), due) >= _ROOM_US)
            spent_us = ticks_diff(ticks_us(), due) + requesting_us
            if ticks > 0:
                ticks -= 1

            due = ticks_add(due, period)
            if lead_us:
                if is_paced:
                    _sleep(ticks_add(due, -lead_us))
                started = ticks_us()
                for request in requests:
                    request()
                requesting_us = ticks_diff(ticks_us(), started)
            if is_paced:
                is_late = ticks_diff(due, ticks_us()) < 0
                count_pass(counts, spent_us, is_late)
                if is_late:
                    self.overruns += 1
                    due = ticks_us()
                _sleep(due)

    def _switch(self, arming: bool) -> None:
        """The rest of a pass in which the tick has armed or disarmed."""
        if arming:
            # Before the first live pulse.
            micropython.kbd_intr(-1)
            self.watchdog.start()
        self._write(self.block)
        self.ticks = self._record()
        if arming:
            self.recorder.ring.open()
            self.passes.start()
        else:
            self._stand_down()
            self._ticks_to_save = SAVE_AFTER_US // self.block[PERIOD]

    def _count_down(self) -> None:
        self._ticks_to_save -= 1
        if not self._ticks_to_save:
            self._save()

    def _do_chore(self, has_room: bool) -> None:
        """At most one in a pass: the one that has waited longer."""
        waits = self._waits
        if waits[_STREAM] < waits[_CHORE]:
            if has_room or waits[_STREAM] <= -_MOST_TICKS_PUT_OFF:
                waits[_STREAM] = self._stream()
        elif has_room or waits[_CHORE] <= -_MOST_TICKS_PUT_OFF:
            waits[_CHORE] = self._chore_ticks
            self._chore = self._chore - 1 if self._chore else len(self._chores) - 1
            self._chores[self._chore](self.block)

    def _listen(self, block: "array[int]") -> None:
        if block[MODE] != DISARMED and self._knocked():
            sys.stdout.buffer.write(ARMED_NOTICE)

    def _hush(self) -> None:
        for hush in self._hushes:
            if hush:
                hush()

    def _knocked(self) -> bool:
        """Drains some of the console, and says whether a Ctrl-C was in it."""
        knocked = False
        for _ in range(8):
            waiting = False
            for _ in self._console.ipoll(0):  # type: ignore[attr-defined]
                waiting = True
            if not waiting:
                break
            sys.stdin.buffer.readinto(self._byte)  # type: ignore[union-attr]
            knocked = knocked or self._byte[0] == _CTRL_C
        return knocked

    def _stand_down(self) -> None:
        self.watchdog.stop()
        self.passes.stop()
        self.recorder.ring.close()
        micropython.kbd_intr(_CTRL_C)

    def _save(self) -> None:
        micropython.kbd_intr(-1)
        try:
            self._hush()
            self.recorder.save()
        finally:
            micropython.kbd_intr(_CTRL_C)

    def _shut_down(self) -> None:
        try:
            # If even this fails, the watchdog is left running, and resets the board.
            self.outputs.write(self.at_rest)
        finally:
            micropython.kbd_intr(_CTRL_C)
        if self.recorder.ring.recording:
            self._stand_down()
        self.watchdog.stop()
        self.block[MODE] = DISARMED
        self._hush()
        if unsaved():
            self._save()
