"""What the flight loop asks of a driver. These are for a type checker, and go on no board.

No method may use the heap, or wait for longer than its own few bytes take on the wire.
"""

from array import array
from typing import Protocol


class Sensor(Protocol):
    def read(self, block: "array[int]") -> None:
        """Sets its input words, and its bit of FRESH for a new sample."""


class SlowSensor(Sensor, Protocol):
    """One whose sample takes `lead_us` to arrive, if that is not zero."""

    lead_us: int

    def request(self) -> None:
        """Called that long before `read`."""


class Outputs(Protocol):
    count: int

    def write(self, block: "array[int]") -> None:
        """Sends PULSES, which are in microseconds."""


class Watchdog(Protocol):
    """It runs while the aircraft is armed."""

    def start(self) -> None: ...
    def feed(self) -> None: ...
    def stop(self) -> None: ...


class Reporter(Protocol):
    def report(self, block: "array[int]") -> None:
        """Tells the pilot something. Reporters take turns, a few ticks apart."""


class PromptReporter(Reporter, Protocol):
    """One that takes no turns if it `is_prompt`: it reports in every pass, before the tick."""

    is_prompt: bool


class LogPort(Protocol):
    def write(self, buffer: object, start: int, count: int, /) -> int | None:
        """Takes up to `count` bytes from `start` on, and returns how many."""


class TunedPort(Protocol):
    """A serial port whose baud can change."""

    def any(self) -> int:
        """How many bytes wait."""

    def readinto(self, buffer: "array[int]", count: int, /) -> int:
        """Gives that many of them, and returns how many."""

    def write(self, message: bytes, start: int, count: int, /) -> int:
        """Takes up to `count` bytes from `start` on, and returns how many."""

    def txdone(self) -> bool:
        """Whether the last byte has left."""

    def tune(self, baud: int, /) -> None: ...

    def hush(self) -> None:
        """Called whenever the loop stands still."""


class Device(Protocol):
    """One chip on a bus. A transfer is asked for again and again, until it is no longer BUSY."""

    def read(self, register: int, buffer: memoryview | bytearray) -> int:
        """Returns BUSY, DONE or FAILED."""

    def write(self, register: int, value: int) -> int:
        """Returns BUSY, DONE or FAILED."""
