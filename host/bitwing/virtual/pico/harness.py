"""The wiring harness: which device is on which of the chip's pins, and what passes between them.

A device is heard only on pins that can carry its signals.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bitwing.pinout import ADC_PINS, FUNCTIONS
from bitwing.virtual.devices.battery import Divider
from bitwing.virtual.devices.loads import Load
from bitwing.virtual.devices.sensor import I2cSensor, SpiSensor
from bitwing.virtual.devices.serial import BAUD_TOLERANCE, Format, Listener, Sender, TouchyListener
from bitwing.virtual.pico.bridge import Call, Handlers


class I2cPlace(NamedTuple):
    sda: int
    scl: int
    address: int


class SpiPlace(NamedTuple):
    sck: int
    mosi: int
    miso: int
    cs: int


def _unit(**pins: int) -> int | None:
    """The one peripheral that has these signals on these pins, if any."""
    for unit in range(2):
        if all(pin in FUNCTIONS[signal].pins(unit) for signal, pin in pins.items()):
            return unit
    return None


def _line(signal: str, pin: int, form: Format) -> dict[str, object]:
    timing = {"byte_ns": form.byte_ns, "tolerance": BAUD_TOLERANCE}
    return {"pin": pin, "unit": _unit(**{signal: pin}), **timing, **form._asdict()}


@dataclass
class Harness:
    """The devices on a virtual Pico's pins.

    Pins are GP numbers. `senders` drive the chip's rx pins, and `listeners` hear its tx pins.
    """

    i2c: dict[I2cPlace, I2cSensor] = field(default_factory=dict)
    spi: dict[SpiPlace, SpiSensor] = field(default_factory=dict)
    senders: dict[int, Sender] = field(default_factory=dict)
    listeners: dict[int, Listener] = field(default_factory=dict)
    loads: dict[int, Load] = field(default_factory=dict)
    dividers: dict[int, Divider] = field(default_factory=dict)

    def wires(self) -> dict[str, object]:
        """What the bridge must know of it."""
        buses = sorted({(sda, scl) for sda, scl, _ in self.i2c})
        return {
            "buses": [
                {"sda": sda, "scl": scl, "unit": _unit(sda=sda, scl=scl)} for sda, scl in buses
            ],
            "selects": [
                {**at._asdict(), "unit": _unit(sck=at.sck, mosi=at.mosi, miso=at.miso)}
                for at in self.spi
            ],
            "listeners": [_line("tx", pin, each.format) for pin, each in self.listeners.items()],
            "loads": list(self.loads),
        }

    def inputs(self, until_ns: int) -> Iterator[Call]:
        """What the devices put on the pins, from the last such time until this one."""
        for pin, sender in self.senders.items():
            for start_ns, frame in sender.frames(until_ns):
                if _unit(rx=pin) is not None:
                    yield "transmit", _line("rx", pin, sender.format), start_ns, frame
        for pin, divider in self.dividers.items():
            if pin in ADC_PINS:
                yield "convert", ADC_PINS.index(pin), divider.counts()

    def handlers(self) -> Handlers:
        """For what the chip does on the pins."""
        return {
            "addressed": self._addressed,
            "transferred": self._transferred,
            "selected": self._selected,
            "deselected": self._deselected,
            "heard": self._heard,
            "edges": lambda pin, times_ns: self.loads[pin].follow(times_ns),
        }

    def _heard(self, pin: int, text: str, baud: float) -> None:
        listener = self.listeners[pin]
        if abs(baud / listener.format.baud - 1) < BAUD_TOLERANCE:
            listener.hear(bytes.fromhex(text))
        elif isinstance(listener, TouchyListener):
            listener.mishear(len(text) // 2, baud)

    def _on_i2c(self, sda: int | None, address: int) -> I2cSensor | None:
        found = (each for at, each in self.i2c.items() if (at.sda, at.address) == (sda, address))
        return next((each for each in found if each.is_present), None)

    def _on_spi(self, cs: int) -> SpiSensor:
        return next(each for at, each in self.spi.items() if at.cs == cs)

    def _addressed(self, at_ns: float, sda: int | None, address: int, reads: bool) -> bytes | None:
        sensor = self._on_i2c(sda, address)
        if sensor is None:
            return None
        sensor.advance(at_ns / 1e9)
        return sensor.offer() if reads else b""

    def _transferred(self, at_ns: float, sda: int, address: int, reads: bool, text: str) -> None:
        if sensor := self._on_i2c(sda, address):
            if reads:
                sensor.taken(len(text) // 2)
            else:
                sensor.advance(at_ns / 1e9)
                sensor.write(bytes.fromhex(text))

    def _selected(self, at_ns: float, cs: int, first: int, mode: int, hz: float) -> bytes | None:
        sensor = self._on_spi(cs)
        sensor.advance(at_ns / 1e9)
        return sensor.select(first, mode, hz) if sensor.is_present else None

    def _deselected(self, at_ns: float, cs: int, text: str) -> None:
        self._on_spi(cs).deselect(bytes.fromhex(text))
