"""The board's side of `bitwing check`: the flight loop runs, but it cannot arm.

Motors turn only while the host keeps asking for it.
"""

import json
import select
import sys
from time import ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_board import TICK_MODULE
from bitwing_board.passes import Passes
from bitwing_core import wire
from bitwing_core.baked import new_block
from bitwing_core.control.layout import (
    CHANNELS,
    CONSTANTS,
    FRESH,
    FRESH_RADIO,
    GYRO,
    INPUTS,
    PERIOD,
    PITOT,
    PULSES,
)
from bitwing_core.devices.sticks import ARM_CHANNEL
from bitwing_core.ring import Ring

if TYPE_CHECKING:
    from array import array

    from viper_types import ptr32

    from bitwing_board.loop import FlightLoop

# With the time that a speed controller takes to notice, this is well within half a second.
_QUIET_US = 300_000
# So many of the largest counts fit in a word.
_MOST_SUMMED = 16_000


class _Finished(Exception):
    pass


@micropython.viper
def _add(sums: "ptr32", block: "ptr32") -> None:
    for place in range(GYRO, PITOT + 1):
        sums[place] += block[place]


class GroundTest:
    """It stands between the loop and its outputs. `arm_off` is the switch's counts when it is off.

    The last so many outputs are `motors`. The others are servos, which follow the sticks.
    """

    def __init__(self, loop: "FlightLoop", arm_off: int, motors: int) -> None:
        self._loop = loop
        self._write = loop.outputs.write
        self.count = loop.outputs.count
        self._arm_off = arm_off
        self._first_motor = PULSES + self.count - motors
        self._sent = loop.at_rest[:]
        self._is_driving = False
        self._record: Any = None
        self._console = select.poll()
        self._line = b""
        self._console.register(sys.stdin, select.POLLIN)
        self._arm = self._asked_at = 0
        self._refusals, _ = loop.find("refusals")
        self._begin_sums()
        loop.drive(self)
        loop.readers.append(self._read)
        loop.add_reporter(self)

    def time_passes(self, count: int) -> tuple[int, int, int, int]:
        """As `FlightLoop.timing`. Each pass is recorded, as in flight, but to no log."""
        scratch = Ring(sys.modules[TICK_MODULE], self._loop.block, 1)
        scratch.open()
        self._record = scratch.add
        # The sensors may first have to be set up.
        self._loop.run(count // 4)
        self._loop.passes = Passes(self._loop.block[PERIOD])
        self._loop.passes.start()
        self._loop.run(count)
        self._loop.passes.stop()
        self._record = None
        return self._loop.timing()

    def serve(self) -> None:
        """Until QUIT or Ctrl-C. However it ends, the loop stops the motors."""
        self._line = b""
        try:  # noqa: SIM105 (MicroPython has no contextlib)
            self._loop.run()
        except _Finished:
            pass

    def write(self, block: "array[int]") -> None:
        if self._is_driving:
            self._loop.watchdog.feed()
            is_quiet = not 0 <= ticks_diff(ticks_us(), self._asked_at) < _QUIET_US
            if is_quiet or block is self._loop.at_rest:
                self._drive([])
        for at in range(PULSES, self._first_motor):
            self._sent[at] = block[at]
        self._write(self._sent)
        if self._record:
            self._record()

    def report(self, block: "array[int]") -> None:
        """Answers the host, if it has asked."""
        if self._record:
            return
        while self._console.poll(0) and len(self._line) < wire.WINDOW_BYTES:
            self._line += sys.stdin.buffer.read(1)
            if self._line.endswith(wire.END):
                break
        if self._line.endswith(wire.END) or len(self._line) >= wire.WINDOW_BYTES:
            frame = wire.decode(self._line)
            self._line = b""
            if frame:
                self._answer(frame, block)

    def _answer(self, frame: wire.Frame, block: "array[int]") -> None:
        self._drive(json.loads(frame.payload or b"[]"))
        inputs = block[INPUTS:CONSTANTS]
        inputs[FRESH - INPUTS] = self._fresh
        inputs[CHANNELS + ARM_CHANNEL - INPUTS] = self._arm
        reading = (
            list(inputs),
            list(self._sums[GYRO:]),
            self._summed,
            self._refusals and block[self._refusals],
            [(type(each).__name__, getattr(each, "fault", "")) for each in self._loop.sensors],
        )
        self._begin_sums()
        # If this blocks because the host has stopped reading, the watchdog stops the motors.
        sys.stdout.buffer.write(
            wire.encode(frame.kind, frame.sequence, json.dumps(reading).encode())
        )
        if frame.kind == wire.QUIT:
            raise _Finished

    def _begin_sums(self) -> None:
        self._sums = new_block(PITOT + 1)
        self._summed = self._fresh = 0

    def _read(self, block: "array[int]") -> None:
        if block[FRESH] & FRESH_RADIO:
            self._arm = block[CHANNELS + ARM_CHANNEL]
            block[CHANNELS + ARM_CHANNEL] = self._arm_off
        if not self._record and self._summed < _MOST_SUMMED:
            _add(self._sums, block)
            self._summed += 1
            self._fresh |= block[FRESH]

    def _drive(self, pulses_us: "list[int]") -> None:
        """With no pulses, the motors stop."""
        watchdog = self._loop.watchdog
        if pulses_us and not self._is_driving:
            watchdog.start()
        for n, at in enumerate(range(self._first_motor, PULSES + self.count)):
            self._sent[at] = pulses_us[n] if n < len(pulses_us) else self._loop.at_rest[at]
        if self._is_driving and not pulses_us:
            self._write(self._sent)
            watchdog.stop()
        self._is_driving = bool(pulses_us)
        self._asked_at = ticks_us()
