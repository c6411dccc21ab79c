"""The serial ports that are attached. Listing them opens none."""

from pathlib import Path
from typing import NamedTuple

from serial.tools.list_ports import comports

from bitwing.profiles import RealProfile, candidates


class Port(NamedTuple):
    device: str
    usb: str
    serial_number: str
    product: str

    @property
    def boards(self) -> list[RealProfile]:
        return candidates(usb=self.usb)


def usb_ports() -> list[Port]:
    """This computer's USB serial ports."""
    return [
        Port(
            port.device,
            f"{port.vid:04x}:{port.pid:04x}",
            port.serial_number or "",
            port.description,
        )
        for port in sorted(comports())
        if port.vid is not None and port.pid is not None
    ]


def usb_id(device: str) -> str:
    """The port's vendor and product, as in "2e8a:0005", or nothing if it is not on USB."""
    names = {device, str(Path(device).resolve())}
    return next((port.usb for port in usb_ports() if port.device in names), "")
