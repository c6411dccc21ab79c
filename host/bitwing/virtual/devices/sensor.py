"""What sensors on a bus have in common: a clock, noise, faults, and often a file of registers."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable


class Sensor(ABC):
    """One that is not `is_present` never answers. One that `is_frozen` repeats its last sample."""

    def __init__(self, seed: int = 0) -> None:
        self.is_present = True
        self.is_frozen = False
        self._now_s = 0.0
        self._random = random.Random(f"{type(self).__name__} {seed}")
        self._reset()

    def brown_out(self) -> None:
        """It loses its settings, as at power-up."""
        self._reset()

    def advance(self, now_s: float) -> None:
        """Takes the samples that are due by this time."""
        self._now_s = now_s
        self._sample()

    def _noisy(self, counts: float, low: int, high: int) -> int:
        """With one count of noise, as a converter with this range reads it."""
        return min(max(round(self._random.gauss(counts, 1)), low), high)

    @abstractmethod
    def _reset(self) -> None: ...

    @abstractmethod
    def _sample(self) -> None: ...


class I2cSensor(Sensor):
    @abstractmethod
    def write(self, data: bytes) -> None:
        """Takes the bytes of one write."""

    @abstractmethod
    def offer(self) -> bytes:
        """What a read would give now, however long it went on."""

    @abstractmethod
    def taken(self, count: int) -> None:
        """A read has ended, after this many bytes."""


class SpiSensor(Sensor):
    @abstractmethod
    def select(self, first: int, mode: int, clock_hz: float) -> bytes | None:
        """What it sends in a transfer that begins with this byte, or None if it cannot follow."""

    @abstractmethod
    def deselect(self, received: bytes) -> None:
        """The transfer has ended."""


class RegisterSensor(I2cSensor):
    """A write's first byte sets a pointer, which moves on with each byte read or written."""

    _registers: bytearray
    _pointer = 0

    def write(self, data: bytes) -> None:
        for register in data[:1]:
            self._pointer = register % len(self._registers)
        for value in data[1:]:
            self._store(self._pointer, value)
            self._pointer = (self._pointer + 1) % len(self._registers)

    def offer(self) -> bytes:
        return bytes(self._registers[self._pointer :] + self._registers[: self._pointer])

    def taken(self, count: int) -> None:
        self._was_read(range(self._pointer, self._pointer + count))
        self._pointer = (self._pointer + count) % len(self._registers)

    @abstractmethod
    def _store(self, register: int, value: int) -> None: ...

    def _was_read(self, registers: range) -> None:
        """For flags that a read clears."""


class Schedule:
    """When a converter finishes its samples. It starts stopped."""

    def __init__(self) -> None:
        self.stop()

    @property
    def is_running(self) -> bool:
        return self.next_s < math.inf

    def start(self, first_s: float, period_s: float = math.inf) -> None:
        """With no period, there is one sample."""
        self.next_s, self._period_s = first_s, period_s

    def stop(self) -> None:
        self.start(math.inf)

    def take(self, now_s: float) -> int:
        """How many have finished since it was last asked."""
        if now_s < self.next_s:
            return 0
        count = 1 + int((now_s - self.next_s) / self._period_s)
        self.next_s += count * self._period_s
        return count


def inverse(function: Callable[[float], float], value: float, guess: float) -> float:
    """Where a nearly straight function of counts has this value, by Newton's method."""
    for _ in range(5):
        here = function(guess)
        guess += (value - here) / (function(guess + 1) - here)
    return guess
