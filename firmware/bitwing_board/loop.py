"""The flight loop: read the sensors, tick, write the pulses and record, at a fixed rate."""

import select
import sys
from time import sleep_us, ticks_add, ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_board import TICK_MODULE, load_airframe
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
    from collections.abc import Sequence

# Saving stalls the loop, so it waits until it is clear that the pilot is not about to arm again.
SAVE_AFTER_US = 3_000_000
_CTRL_C = 3
_LISTEN_EVERY = 16


class FlightLoop:
    """Each sensor has `read(block)`, and the outputs `write(block)` and a `count`.

    The watchdog has `start`, `feed` and `stop`. It runs while the aircraft is armed.
    """

    def __init__(
        self,
        sensors: "Sequence[Any]",
        outputs: Any,
        watchdog: Any,
        log_uart: Any = None,
        log_baud: int = 0,
    ) -> None:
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
        self._outputs, self._watchdog = outputs, watchdog
        # Copied now, since stopping the motors must not need the heap.
        self._at_rest = self.block[: PULSES + MAX_OUTPUTS]
        self._console, self._byte = select.poll(), bytearray(1)
        self._console.register(sys.stdin, select.POLLIN)
        self._knocked()
        self._ticks_to_save = 0
        self.recorder = Recorder(code, self.block, log_uart, log_baud)
        self.ticks = self.overruns = 0

    def signal(self, name: str) -> tuple[int, Scale]:
        """The place in `block` of a field of the tick's, by its name in logs, and its scale."""
        names = self._code.NAMES.split()
        if name not in names:
            raise KeyError(name)
        n = names.index(name)
        outputs = INPUTS - STATUS
        return STATUS + n if n < outputs else STATE + n - outputs, Scale(self._code.BITS[n] - 128)

    def refusals(self) -> "list[str]":
        """Every reason why it will not arm, by name. It uses the heap."""
        from bitwing_core.refusals import refusal_names

        return refusal_names(self.block[self.signal("refusals")[0]])

    def run(self, ticks: int = -1) -> None:
        """For ever, or for this many ticks. However it ends, the motors stop first."""
        period = self.block[PERIOD]
        try:
            due = ticks_us()
            while ticks:
                self.step()
                ticks -= ticks > 0
                due = ticks_add(due, period)
                wait = ticks_diff(due, ticks_us())
                if wait < 0:
                    self.overruns += 1
                    due = ticks_us()
                else:
                    sleep_us(wait)
        finally:
            self._shut_down()

    def step(self) -> None:
        """One tick. While armed, it uses no heap."""
        block, ring = self.block, self.recorder.ring
        block[FRESH], block[TIME] = 0, ticks_us()
        for read in self._readers:
            read(block)
        self._tick(block)
        armed = block[MODE] != DISARMED
        if armed and not ring.recording:
            # Before the first live pulse.
            micropython.kbd_intr(-1)
            self._watchdog.start()
        self._outputs.write(block)
        ring.add()
        self.ticks = ring.ticks
        if armed:
            self._watchdog.feed()
            if not ring.recording:
                ring.open()
            if ring.ticks % _LISTEN_EVERY == 0 and self._knocked():
                sys.stdout.buffer.write(ARMED_NOTICE)
        elif ring.recording:
            self._stand_down()
            self._ticks_to_save = SAVE_AFTER_US // block[PERIOD]
        elif self._ticks_to_save:
            self._ticks_to_save -= 1
            if not self._ticks_to_save:
                self._save()
        self.recorder.stream()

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
        self._watchdog.stop()
        self.recorder.ring.close()
        micropython.kbd_intr(_CTRL_C)

    def _save(self) -> None:
        micropython.kbd_intr(-1)
        try:
            self.recorder.save()
        finally:
            micropython.kbd_intr(_CTRL_C)

    def _shut_down(self) -> None:
        try:
            # If even this fails, the watchdog is left running, and resets the board.
            self._outputs.write(self._at_rest)
        finally:
            micropython.kbd_intr(_CTRL_C)
        if self.recorder.ring.recording:
            self._stand_down()
        self._watchdog.stop()
        self.block[MODE] = DISARMED
        if unsaved():
            self._save()
