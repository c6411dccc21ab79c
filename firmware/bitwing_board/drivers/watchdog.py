"""The watchdog of a Pico, a Pico 2 or an ESP32."""

from typing import Any

from bitwing_board import chip_name

# The CTRL register on each chip, and its ENABLE bit.
_CONTROL = {"RP2040": 0x40058000, "RP2350": 0x400D8000}
_CLEAR_ALIAS = 0x3000
_ENABLE = 1 << 30
# An ESP32's cannot be stopped, but it can be given six days.
_NEVER_MS = 1 << 29


class Watchdog:
    """Resets a Pico, a Pico 2 or an ESP32 that has not been fed for `timeout_ms`.

    A reset leaves the pins undriven, and speed controllers stop without a signal.

    MicroPython has no call that stops a watchdog. One that ran on would reset the board during a
    write to flash, or at the REPL.
    """

    def __init__(self, timeout_ms: int = 250, machine: Any = None, chip: str = "") -> None:
        chip = chip or chip_name()
        if chip not in _CONTROL and not chip.startswith("ESP32"):
            raise ValueError(
                f"bitwing cannot stop the watchdog of a {chip}: give the loop your own"
            )
        self._machine = machine or __import__("machine")
        self._timeout_ms = timeout_ms
        self._clear = chip in _CONTROL and _CONTROL[chip] + _CLEAR_ALIAS
        self._timer: Any = None
        if self._clear:
            # A Pico's timer is always the same object, so the loop can feed it directly.
            self.feed = self._machine.WDT(timeout=timeout_ms).feed  # type: ignore[method-assign]
            self.stop()

    def start(self) -> None:
        self._timer = self._machine.WDT(timeout=self._timeout_ms)

    def feed(self) -> None:
        self._timer.feed()

    def stop(self) -> None:
        if self._clear:
            self._machine.mem32[self._clear] = _ENABLE
        elif self._timer:
            self._machine.WDT(timeout=_NEVER_MS).feed()
