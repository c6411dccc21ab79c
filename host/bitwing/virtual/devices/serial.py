"""Devices on a serial line."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, runtime_checkable

# The two ends of a line may differ in baud by this share.
BAUD_TOLERANCE = 0.03


class Format(NamedTuple):
    """Of a line with 8 data bits. `parity` is N, E or O."""

    baud: int
    parity: str = "N"
    stop_bits: int = 1
    inverted: bool = False

    @property
    def byte_ns(self) -> float:
        return (9 + (self.parity != "N") + self.stop_bits) * 1e9 / self.baud


class _OnALine(Protocol):
    @property
    def format(self) -> Format:
        """As it is now."""


class Sender(_OnALine, Protocol):
    def frames(self, until_ns: int) -> Iterator[tuple[int, list[int | None]]]:
        """The start in ns and the bytes of each new frame before then. A lost byte is None."""


class Listener(_OnALine, Protocol):
    def hear(self, data: bytes) -> None: ...


@runtime_checkable
class TouchyListener(Listener, Protocol):
    def mishear(self, count: int, baud: float) -> None:
        """So many bytes came at a baud that is not its own. Zero is for ones with no one baud."""


class Logger:
    """A serial logger, which keeps all that it hears in `data`."""

    def __init__(self, baud: int) -> None:
        self.format = Format(baud)
        self.data = bytearray()

    def hear(self, data: bytes) -> None:
        self.data += data
