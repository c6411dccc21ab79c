"""Devices on a serial line."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol


class Format(NamedTuple):
    """Of a line with 8 data bits. `parity` is N, E or O."""

    baud: int
    parity: str = "N"
    stop_bits: int = 1
    inverted: bool = False

    @property
    def byte_ns(self) -> float:
        return (9 + (self.parity != "N") + self.stop_bits) * 1e9 / self.baud


class Sender(Protocol):
    format: Format

    def frames(self, until_ns: int) -> Iterator[tuple[int, list[int | None]]]:
        """The start in ns and the bytes of each new frame before then. A lost byte is None."""


class Listener(Protocol):
    format: Format

    def hear(self, data: bytes) -> None: ...


class Logger:
    """A serial logger, which keeps all that it hears in `data`."""

    def __init__(self, baud: int) -> None:
        self.format = Format(baud)
        self.data = bytearray()

    def hear(self, data: bytes) -> None:
        self.data += data
