"""Pulse outputs and a battery divider, on any board's `machine.PWM` and `machine.ADC`."""

from typing import TYPE_CHECKING, Any

import micropython

from bitwing_board import chip_name
from bitwing_core.control.layout import BATTERY, PULSES

if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

    from viper_types import ptr32


class PulseOutputs:
    """One `machine.PWM` for each servo and then each rotor, in the airframe file's order."""

    def __init__(self, channels: "Sequence[Any]") -> None:
        self._set = [channel.duty_ns for channel in channels]
        self.count = len(channels)

    @micropython.viper
    def write(self, block: "ptr32") -> None:
        at = PULSES
        for set_width_ns in self._set:
            set_width_ns(block[at] * 1000)
            at += 1


class BatteryDivider:
    """The battery's voltage through a divider on a `machine.ADC`, in counts of 16 bits."""

    def __init__(self, adc: Any) -> None:
        self._read = adc.read_u16

    def read(self, block: "array[int]") -> None:
        block[BATTERY] = self._read()


def PicoWatchdog(machine: Any, chip: str = "", timeout_ms: int = 250) -> Any:
    """The same as `Watchdog()`, but any board that is not a Pico 2 is taken to be a Pico."""
    from bitwing_board.drivers.watchdog import Watchdog

    is_second = chip_name() == "RP2350"
    return Watchdog(timeout_ms, machine, chip or ("RP2350" if is_second else "RP2040"))
