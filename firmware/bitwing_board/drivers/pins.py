"""Pulse outputs, a battery divider and the Pico's watchdog."""

from typing import TYPE_CHECKING, Any

from bitwing_core.control.layout import BATTERY, PULSES

if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

# The watchdog's CTRL register on each chip, and its ENABLE bit.
_WATCHDOG_CONTROL = {"RP2040": 0x40058000, "RP2350": 0x400D8000}
_CLEAR_ALIAS = 0x3000
_ENABLE = 1 << 30


class PulseOutputs:
    """One `machine.PWM` for each rotor or servo, in the airframe file's order."""

    def __init__(self, channels: "Sequence[Any]") -> None:
        self._set = [channel.duty_ns for channel in channels]
        self.count = len(channels)

    def write(self, block: "array[int]") -> None:
        for n in range(self.count):
            self._set[n](block[PULSES + n] * 1000)


class BatteryDivider:
    def __init__(self, adc: Any) -> None:
        self._read = adc.read_u16

    def read(self, block: "array[int]") -> None:
        block[BATTERY] = self._read()


class PicoWatchdog:
    """A reset leaves the pins undriven, and speed controllers stop without a signal.

    MicroPython cannot stop a watchdog, so this clears its enable bit. Otherwise it would reset the
    board during a write to flash, or at the REPL.
    """

    def __init__(self, machine: Any, chip: str = "RP2040", timeout_ms: int = 250) -> None:
        self._machine, self._timeout_ms = machine, timeout_ms
        self._clear = _WATCHDOG_CONTROL[chip] + _CLEAR_ALIAS
        self._timer: Any = None

    def start(self) -> None:
        self._timer = self._machine.WDT(timeout=self._timeout_ms)

    def feed(self) -> None:
        self._timer.feed()

    def stop(self) -> None:
        self._machine.mem32[self._clear] = _ENABLE
