"""The flight loop: read the sensors, tick, write the pulses and record, at a fixed rate."""

import select
import sys
from time import sleep_us, ticks_add, ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_board import TICK_MODULE, load_airframe
from bitwing_board.passes import Passes
from bitwing_board.recorder import Recorder, unsaved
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

    from bitwing_board.protocols import LogPort, Outputs, Reporter, Sensor, Watchdog

# Saving stalls the loop, so it waits until it is clear that the pilot is not about to arm again.
SAVE_AFTER_US = 3_000_000
_CTRL_C = 3
# Reporters and the console take turns, this far apart and in passes that have no other chore.
_CHORE_US = 10_000
_LEAST_CHORE_TICKS = 4
_MOST_TICKS_PUT_OFF = 3
# On a Pico, a longer `sleep_us` can end a millisecond late.
_LONGEST_SLEEP_US = 1000

current: "FlightLoop | None" = None


def _sleep_until(due: int) -> None:
    wait = ticks_diff(due, ticks_us())
    while wait > _LONGEST_SLEEP_US:
        sleep_us(_LONGEST_SLEEP_US)
        wait = ticks_diff(due, ticks_us())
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
        __import__(TICK_MODULE)
        self._code = code = sys.modules[TICK_MODULE]
        # Viper checks no index, and a tick is proved only for its own block.
        if self.block[SEAL] != code.SEAL:
            raise ValueError("the tick is not this airframe's: run bitwing flash again")
        self._tick = code.tick
        self._readers = [sensor.read for sensor in sensors]
        slow: list[Any] = [sensor for sensor in sensors if getattr(sensor, "lead_us", 0)]
        self._requests = [sensor.request for sensor in slow]
        self._lead_us = sum(sensor.lead_us for sensor in slow)
        self.sensors, self.outputs, self.watchdog = sensors, outputs, watchdog
        self._reporters: list[Reporter] = []
        self._chores = [self._listen]
        self._chore_ticks = max(_CHORE_US // self.block[PERIOD], _LEAST_CHORE_TICKS)
        self._ticks_to_chore = self._chore = 0
        self.passes = Passes(self.block[PERIOD])
        # Copied now, since stopping the motors must not need the heap.
        self._at_rest = self.block[: PULSES + MAX_OUTPUTS]
        self._console, self._byte = select.poll(), bytearray(1)
        self._console.register(sys.stdin, select.POLLIN)
        self._knocked()
        self._ticks_to_save = 0
        self.recorder = Recorder(code, self.block, log_uart, log_baud)
        self.overruns = 0
        current = self

    @property
    def ticks(self) -> int:
        """How many it has run."""
        return self.recorder.ring.ticks

    def add_reporter(self, reporter: "Reporter") -> None:
        """Such as a beeper. If it has a `hush`, that is called whenever the loop stands still."""
        self._reporters.append(reporter)
        self._chores.append(reporter.report)

    def timing(self) -> tuple[int, int, int, int]:
        """Of the last flight: its passes and overruns, and its median and worst pass in us."""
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
        period = self.block[PERIOD]
        try:
            due = ticks_us()
            requesting_us = 0
            while ticks:
                self._pass()
                spent_us = ticks_diff(ticks_us(), due) + requesting_us
                if ticks > 0:
                    ticks -= 1
                due = ticks_add(due, period)
                if self._lead_us:
                    _sleep_until(ticks_add(due, -self._lead_us))
                    started = ticks_us()
                    self._request()
                    requesting_us = ticks_diff(ticks_us(), started)
                is_late = ticks_diff(due, ticks_us()) < 0
                self.passes.add(spent_us, is_late)
                if is_late:
                    self.overruns += 1
                    due = ticks_us()
                _sleep_until(due)
        finally:
            self._shut_down()

    def step(self) -> None:
        """One tick, for a loop of your own. While armed, it uses no heap."""
        self._pass()
        self._request()

    def _request(self) -> None:
        for request in self._requests:
            request()

    def _pass(self) -> None:
        block = self.block
        ring = self.recorder.ring
        block[FRESH] = 0
        block[TIME] = ticks_us()
        for read in self._readers:
            read(block)
        self._tick(block)
        armed = block[MODE] != DISARMED
        arming = armed and not ring.recording
        if arming:
            # Before the first live pulse.
            micropython.kbd_intr(-1)
            self.watchdog.start()
        self.outputs.write(block)
        ring.add()
        if arming:
            ring.open()
            self.passes.start()
        elif armed:
            self.watchdog.feed()
        elif ring.recording:
            self._stand_down()
            self._ticks_to_save = SAVE_AFTER_US // block[PERIOD]
        elif self._ticks_to_save:
            self._ticks_to_save -= 1
            if not self._ticks_to_save:
                self._save()
        streamed = self.recorder.stream()
        self._ticks_to_chore -= 1
        if self._ticks_to_chore <= (-_MOST_TICKS_PUT_OFF if streamed else 0):
            self._ticks_to_chore = self._chore_ticks
            self._chore = (self._chore + 1) % len(self._chores)
            self._chores[self._chore](block)

    def _listen(self, block: "array[int]") -> None:
        if block[MODE] != DISARMED and self._knocked():
            sys.stdout.buffer.write(ARMED_NOTICE)

    def _hush(self) -> None:
        for reporter in self._reporters:
            if hasattr(reporter, "hush"):
                reporter.hush()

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
            self.outputs.write(self._at_rest)
        finally:
            micropython.kbd_intr(_CTRL_C)
        if self.recorder.ring.recording:
            self._stand_down()
        self.watchdog.stop()
        self.block[MODE] = DISARMED
        self._hush()
        if unsaved():
            self._save()
