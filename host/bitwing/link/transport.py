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

BAUD_RATE = 115200
POLL_S = 0.05


class Garbled(Exception):
    """The board's answer was missing or made no sense. Trying again may work."""


class _Bounded(SerialTransport):  # type: ignore[misc]
    """mpremote waits ten seconds for each answer, and for ever on a board that keeps printing."""

    patience_s = 1.0

    def read_until(self, count: int, ending: bytes, *_: Any, **__: Any) -> Any:
        limit = self.patience_s
        return super().read_until(
            count, ending, timeout=limit, timeout_overall=limit * 8 if ending == b"\x04" else limit
        )


class Transport:
    """A serial port with a MicroPython REPL behind it."""

    def __init__(self, port: str) -> None:
        self.port = port
        try:
            self._mpremote = _Bounded(port, BAUD_RATE, timeout=1)
        except TransportError:
            raise BoardError(f"cannot open {port}: {_why_closed(port)}") from None
        except ValueError as error:
            raise BoardError(f"cannot open {port}: {error}") from None
        self._serial: serial.Serial = self._mpremote.serial
        self._serial.write_timeout = 1.8
        # This makes mpremote block on each byte, where it would otherwise sleep for 10 ms.
        self._mpremote.is_pty = True

    @contextmanager
    def _guard(self, timeout_s: float) -> Iterator[None]:
        unexpected = io.StringIO()
        try:
            if self._serial.timeout != timeout_s:
                self._serial.timeout = timeout_s
            with redirect_stdout(unexpected):  # mpremote prints what it did not expect.
                yield
        except serial.SerialTimeoutException:
            raise BoardError(f"the board on {self.port} has stopped taking data") from None
        except OSError as error:
            raise BoardError(f"lost {self.port}: {error}") from None
        except (TransportError, ValueError, struct.error) as error:
            raise Garbled(f"{error} {unexpected.getvalue()[-200:]}".strip()) from None

    def enter_raw_repl(self, soft_reset: bool, patience_s: float) -> None:
        """Interrupt what is running. A soft reset runs boot.py, but not main.py."""
        self._mpremote.patience_s = patience_s
        self._mpremote.use_raw_paste = True
        with self._guard(POLL_S):
            self._mpremote.enter_raw_repl(soft_reset)

    def start(self, code: str) -> None:
        self._mpremote.patience_s = 0.5
        with self._guard(0.5):
            self._mpremote.exec_raw_no_follow(code)

    def follow(self, patience_s: float) -> tuple[bytes, bytes]:
        """What the running code prints, and its traceback."""
        self._mpremote.patience_s = patience_s
        with self._guard(POLL_S):
            output, traceback = self._mpremote.follow(patience_s)
        return output, traceback

    def write(self, data: bytes) -> None:
        with self._guard(POLL_S):
            self._serial.write(data)

    def read(self) -> bytes:
        """What has arrived, or arrives within POLL_S."""
        with self._guard(POLL_S):
            data = self._serial.read(1)
            while data and (waiting := self._serial.in_waiting) and len(data) < 4096:
                data += self._serial.read(waiting)
            return data

    def close(self) -> None:
        """Leave the board at its ordinary prompt."""
        with suppress(OSError):
            self._serial.write_timeout = 0.2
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
