"""What the flight loop asks of a driver. These are for a type checker, and go on no board.

No method may use the heap, or wait for longer than its own few bytes take on the wire.
"""

from array import array
from typing import Protocol


class Sensor(Protocol):
    """Anything that gives the tick inputs, a receiver included."""

    def read(self, block: "array[int]") -> None:
        """Sets its input words, and its bit of FRESH for a new sample."""


class SlowSensor(Sensor, Protocol):
    """One whose sample takes `lead_us` to arrive, if that is not zero."""

    lead_us: int

    def request(self) -> None:
        """Starts the transfer. The loop calls it `lead_us` before `read`."""


class Outputs(Protocol):
    """What drives the `count` servos and motors."""

    count: int

    def write(self, block: "array[int]") -> None:
        """Sends PULSES, which are in microseconds."""


class Watchdog(Protocol):
    """A timer that resets the board if the loop hangs. It runs while the aircraft is armed."""

    def start(self) -> None:
        """Called on arming, before the first live pulse."""

    def feed(self) -> None:
        """Called in each armed pass."""

    def stop(self) -> None:
        """Called on disarming, and whenever the loop ends. It may already be stopped."""


class Reporter(Protocol):
    """Something that tells the pilot the state, such as a beeper or telemetry."""

    def report(self, block: "array[int]") -> None:
        """Tells the pilot something. Reporters take turns, a few ticks apart."""


class PromptReporter(Reporter, Protocol):
    """One that takes no turns if it `is_prompt`: it reports in every pass, before the tick."""

    is_prompt: bool


class LogPort(Protocol):
    """A serial port that takes the log without waiting."""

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

    def tune(self, baud: int, /) -> None:
        """Changes to this many bits a second."""

    def hush(self) -> None:
        """Called whenever the loop stands still."""


class Device(Protocol):
    """One chip on a bus. A transfer is asked for again and again, until it is no longer BUSY."""

    def read(self, register: int, buffer: memoryview | bytearray) -> int:
        """Fills `buffer` from this register on. Returns BUSY, DONE or FAILED."""

    def write(self, register: int, value: int) -> int:
        """Sets a register to one byte. Returns BUSY, DONE or FAILED."""
