"""The one place that uses mpremote, whose library interface is not stable."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from bitwing.errors import BoardError
from bitwing.virtual.clocks import Clock, clock_of

BAUD_RATE = 115200
# The port's timeouts are set once: on Windows, a change reprograms the port in mid-reply.
POLL_S = 0.05
WRITE_TIMEOUT_S = 1.8
# As long as mpremote gives boot.py.
BOOT_S = 10
_KEPT_BYTES = 200


class Garbled(Exception):
    """The board's answer was missing or made no sense. Trying again may work."""


class SlowBoot(Garbled):
    """The board reset, and its prompt did not come back."""


class _Port:
    """The port as mpremote sees it. Its own time limits apply only while the line is silent."""

    def __init__(self, port: serial.Serial, clock: Clock) -> None:
        self._port, self._clock = port, clock
        self.heard = b""
        self.heard_at = -float("inf")
        self.allow(0, 0)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._port, name)

    def allow(self, silence_s: float, total_s: float) -> None:
        self._silence_s = silence_s
        self._deadline = self._clock() + total_s

    def read(self, size: int) -> bytes:
        data = b""
        started = self._clock()
        while len(data) < size:
            more = self._port.read(size - len(data))
            now = self._clock()
            if more:
                data += more
                self.heard = (self.heard + more)[-_KEPT_BYTES:]
                self.heard_at = now
            elif now - max(started, self.heard_at) >= self._silence_s:
                break
            if now > self._deadline:
                raise TransportError("the answer did not end")
        return data


class _Bounded(SerialTransport):  # type: ignore[misc]
    is_booting = False

    def read_until(self, count: int, ending: bytes, *_: Any, **__: Any) -> Any:
        """The port has waited already, when it gives nothing."""
        data = super().read_until(count, ending, timeout=0)
        if data.endswith(ending):
            self.is_booting = ending == b"soft reboot\r\n"
        if self.is_booting:
            self.serial.allow(BOOT_S, BOOT_S)
        return data


class Transport:
    """A serial port with a MicroPython REPL behind it."""

    def __init__(self, port: str) -> None:
        self.port = port
        # Every time limit on the board's answers is by this.
        self.clock = clock_of(port)
        try:
            self._mpremote = _Bounded(port, BAUD_RATE, timeout=POLL_S)
        except TransportError:
            raise BoardError(f"cannot open {port}: {_why_closed(port)}") from None
        except ValueError as error:
            raise BoardError(f"cannot open {port}: {error}") from None
        self._serial: serial.Serial = self._mpremote.serial
        self._serial.write_timeout = WRITE_TIMEOUT_S
        self._mpremote.serial = self._port = _Port(self._serial, self.clock)
        # This makes mpremote block on each byte, where it would otherwise sleep for 10 ms.
        self._mpremote.is_pty = True

    @property
    def heard(self) -> bytes:
        """The last bytes that came from the REPL, or from whatever is there instead."""
        return self._port.heard

    @property
    def silent_for_s(self) -> float:
        return self.clock() - self._port.heard_at

    @contextmanager
    def _guard(self) -> Iterator[None]:
        self._mpremote.is_booting = False
        try:
            yield
        except serial.SerialTimeoutException:
            raise BoardError(f"the board on {self.port} has stopped taking data") from None
        except OSError as error:
            raise BoardError(f"lost {self.port}: {error}") from None
        except (TransportError, ValueError, struct.error) as error:
            raise (SlowBoot if self._mpremote.is_booting else Garbled)(str(error)) from None

    @contextmanager
    def _talking(self, silence_s: float, total_s: float) -> Iterator[None]:
        self._port.allow(silence_s, total_s)
        with self._guard(), redirect_stdout(io.StringIO()):  # It prints what it did not expect.
            yield

    def enter_raw_repl(self, soft_reset: bool, patience_s: float) -> None:
        """Interrupt what is running. A soft reset runs boot.py, but not main.py."""
        self._mpremote.use_raw_paste = True
        with self._talking(patience_s, 2 * patience_s):
            self._mpremote.enter_raw_repl(soft_reset)

    def start(self, code: str) -> None:
        with self._talking(0.5, 5 + len(code) / 500):
            self._mpremote.exec_raw_no_follow(code)

    def follow(self, patience_s: float) -> tuple[bytes, bytes]:
        """What the running code prints, and its traceback."""
        with self._talking(patience_s, 8 * patience_s):
            output, traceback = self._mpremote.follow(patience_s)
        return output, traceback

    def write(self, data: bytes) -> None:
        with self._guard():
            self._serial.write(data)

    def read(self) -> bytes:
        """What has arrived, or arrives within POLL_S."""
        with self._guard():
            data = self._serial.read(1)
            while data and (waiting := self._serial.in_waiting) and len(data) < 4096:
                data += self._serial.read(waiting)
            return data

    def close(self) -> None:
        """Leave the board at its ordinary prompt."""
        self._mpremote.serial = self._serial
        with suppress(OSError):
            self._serial.write(b"\r\x03")
            self._mpremote.exit_raw_repl()
        with suppress(OSError):
            self._mpremote.close()
        self._serial.close()


def _why_closed(port: str) -> str:
    """mpremote hides the reason, so ask pyserial."""
    try:
        serial.serial_for_url(port, BAUD_RATE, exclusive=True).close()
    except OSError as error:
        if "lock" in str(error) or "busy" in str(error) or "Access is denied" in str(error):
            return "it is busy; close the other program that is using it"
        return os.strerror(error.errno) if error.errno else str(error)
    return "it was not ready; try again"
