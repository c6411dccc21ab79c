"""Runs a virtual Pico in the background, with its USB port on a pseudo-terminal."""

import os
import select
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from bitwing.errors import BoardError
from bitwing.virtual.clocks import keeping_time
from bitwing.virtual.pico.chip import Pico
from bitwing.virtual.terminal import terminal

# It runs in short steps while the host is talking to it, and in long ones after some silence.
_SHORT_STEP_S, _LONG_STEP_S, _SILENCE_S = 0.001, 0.01, 0.02
_READ_BYTES = 4096
_KEPT_BYTES = 1 << 16


class _Pump(threading.Thread):
    """The chip may fall behind the wall clock, and never runs ahead of it."""

    def __init__(self, pico: Pico, line: BinaryIO) -> None:
        super().__init__(daemon=True)
        self._pico, self._line = pico, line
        self._stopped_at: float | None = None
        self.is_wanted = True
        self.failure: BoardError | None = None

    def clock_s(self) -> float:
        """The chip's time. It goes on if the chip stops, so that every wait ends."""
        since_s = 0 if self._stopped_at is None else time.monotonic() - self._stopped_at
        return self._pico.now_s + since_s

    def run(self) -> None:
        try:
            self._pump()
        except BoardError as error:
            self.failure = error
        finally:
            self._stopped_at = time.monotonic()
            if self.is_wanted:
                self._pico.process.kill()
                self._line.close()

    def _pump(self) -> None:
        pico, talked_at_s = self._pico, self._pico.now_s
        while self.is_wanted:
            started = time.monotonic()
            if self._exchange():
                talked_at_s = pico.now_s
            step_s = _SHORT_STEP_S if pico.now_s - talked_at_s < _SILENCE_S else _LONG_STEP_S
            pico.run(step_s)
            time.sleep(max(started + step_s - time.monotonic(), 0))

    def _exchange(self) -> bool:
        """Whether any byte passed, either way. What no host reads is dropped in the end."""
        console, written = self._pico.console, 0
        if console:
            with suppress(BlockingIOError):
                written = os.write(self._line.fileno(), console)
            del console[: max(written, len(console) - _KEPT_BYTES)]
        if not select.select([self._line.fileno()], [], [], 0)[0]:
            return written > 0
        self._pico.type(os.read(self._line.fileno(), _READ_BYTES))
        return True


@contextmanager
def served(pico: Pico) -> Iterator[str]:
    """Yields its serial port, on which the link's timeouts follow the chip's clock.

    Meanwhile, devices and faults may be set, but `run` and `ram` must not be called.
    """
    with terminal() as (board_end, port), open(board_end, "rb", buffering=0) as line:
        os.set_blocking(board_end, False)
        pump = _Pump(pico, line)
        pump.start()
        try:
            with keeping_time(port, pump.clock_s):
                yield port
        except BoardError as error:
            raise pump.failure or error from None
        finally:
            pump.is_wanted = False
            pump.join()
