"""The flight loop: read the sensors, tick, write the pulses and record, at a fixed rate.

On a Pico, a method's call takes 18 us and `min` 7, against 1 for a local. So what runs in every
pass, here and in the drivers, is bound beforehand and avoids built-in functions.
"""

import select
import sys
from gc import collect
from time import sleep_us, ticks_add, ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_board import TICK_MODULE, load_airframe
from bitwing_board.chores import Chores, is_chore_due
from bitwing_board.passes import Passes, count_pass
from bitwing_board.recorder import Recorder, unsaved
from bitwing_core.control.layout import (
    DISARMED,
    FRESH,
    INPUTS,
    MAX_OUTPUTS,
    MODE,
    OUTPUT_COUNT,
    PERIOD,
    PRESSURE,
    PULSES,
    SEAL,
    STATE,
    STATUS,
    TIME,
)
from bitwing_core.control.modes import AIRBORNE
from bitwing_core.scales import Scale
from bitwing_core.wire import ARMED_NOTICE

if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

    from viper_types import ptr32

    from bitwing_board.protocols import LogPort, Outputs, Reporter, Sensor, Watchdog

# Saving stalls the loop, so it waits until it is clear that the pilot is not about to arm again.
SAVE_AFTER_US = 3_000_000
# At rest, its three rates together would take longer than this to turn through a radian.
_RESTING_S_PER_RAD = 16
_CTRL_C = 3
# On a Pico, a longer `sleep_us` can end a millisecond late.
_LONGEST_SLEEP_US = 1000

current: "FlightLoop | None" = None


@micropython.viper
def _begin(block: "ptr32", time_us: int) -> None:
    block[FRESH] = 0
    block[TIME] = time_us


def _sleep(until: int) -> None:
    wait = ticks_diff(until, ticks_us())
    while wait > _LONGEST_SLEEP_US:
        sleep_us(_LONGEST_SLEEP_US)
        wait = ticks_diff(until, ticks_us())
    if wait > 0:
        sleep_us(wait)


class FlightLoop:
    """Reads the sensors, runs the tick, writes the pulses and records, at the file's rate.

    `bitwing_board.protocols` says what each driver must do.
    """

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
        self.sensors = sensors
        self.watchdog = watchdog
        self._hushes = [getattr(sensor, "hush", None) for sensor in sensors]
        self.passes = Passes(self.block[PERIOD])
        # Copied now, since stopping the motors must not need the heap.
        self.at_rest = self.block[: PULSES + MAX_OUTPUTS]
        self._console = select.poll()
        self._byte = bytearray(1)
        self._console.register(sys.stdin, select.POLLIN)
        self._knocked()
        self._ticks_to_save = 0
        self._phase, _ = self.find("phase")
        self._rates, bits = self.find("roll_rate_rad_s")
        self._resting_rate = (1 << bits) // _RESTING_S_PER_RAD
        self.recorder = Recorder(code, self.block, log_uart, log_baud)
        self.ticks = self.overruns = 0
        self._chores = Chores(self.block, self.recorder.stream)
        self._chores.reports.append(self._listen)
        self._record = self.recorder.ring.add
        self._do_chore = self._chores.do_one
        # A loop that is never armed needs no watchdog.
        self._feed: Any = watchdog and watchdog.feed
        self.drive(outputs)
        current = self

    def drive(self, outputs: "Outputs") -> None:
        """Sends the pulses to these from now on."""
        self.outputs = outputs
        self._write = outputs.write

    def add_reporter(self, reporter: "Reporter") -> None:
        """Adds a beeper or telemetry. Its `hush`, if any, is called when the loop stands still."""
        self._hushes.append(getattr(reporter, "hush", None))
        is_prompt = getattr(reporter, "is_prompt", False)
        (self.readers if is_prompt else self._chores.reports).append(reporter.report)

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
        """Flies for ever, or for this many ticks. However it ends, the motors stop first."""
        try:
            self._run(ticks, True)
        finally:
            self._shut_down()

    def step(self) -> None:
        """One tick, for a loop of your own. While armed, it uses no heap."""
        self._run(1, False)

    def _run(self, ticks: int, is_paced: bool) -> None:
        block = self.block
        ring = self.recorder.ring
        readers = self.readers
        tick = self._tick
        write = self._write
        feed = self._feed
        record = self._record
        do_chore = self._do_chore
        waits = self._chores.waits
        requests = self._requests
        lead_us = self._lead_us
        counts = self.passes.words
        period = block[PERIOD]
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
            if is_chore_due(waits):
                do_chore(period - lead_us - ticks_diff(ticks_us(), due))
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

    def _is_turning(self) -> bool:
        block = self.block
        at = self._rates
        return abs(block[at]) + abs(block[at + 1]) + abs(block[at + 2]) > self._resting_rate

    def _count_down(self) -> None:
        """A wing that is disarmed in the air still follows the sticks, so its log must wait.

        With no barometer it cannot know that it has landed, and waits until nothing turns it.
        """
        is_airborne = self._phase and self.block[self._phase] == AIRBORNE
        if is_airborne and (self.block[PRESSURE] or self._is_turning()):
            self._ticks_to_save = SAVE_AFTER_US // self.block[PERIOD]
            return
        self._ticks_to_save -= 1
        if not self._ticks_to_save:
            self._save()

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
            self._write(self.at_rest)
        finally:
            micropython.kbd_intr(_CTRL_C)
        if self.recorder.ring.recording:
            self._stand_down()
        self.watchdog.stop()
        self.block[MODE] = DISARMED
        self._hush()
        if unsaved():
            self._save()
