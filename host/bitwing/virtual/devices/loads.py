"""Devices that follow the level of one output pin: servos and beepers, and the base of others."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

# A servo or a speed controller ignores a pulse of any other length.
VALID_PULSE_NS = range(450_000, 2_550_000)


class Load(ABC):
    def __init__(self) -> None:
        self._now_ns = 0
        self._rose_ns: int | None = None

    def follow(self, edges_ns: Sequence[int]) -> None:
        """Takes the times of the pin's next edges. They alternate, and the first ever is a rise."""
        for edge_ns in edges_ns:
            if self._rose_ns is None:
                self._rose_ns = edge_ns
            else:
                self._pulse(self._rose_ns, edge_ns)
                self._rose_ns = None

    def advance(self, now_ns: int) -> None:
        """There is no other edge before this time."""
        self._now_ns = now_ns

    @abstractmethod
    def _pulse(self, rise_ns: int, fall_ns: int) -> None: ...


class Actuator(Load):
    """`pulse_us` is what it is doing, as the pulse from 1,000 to 2,000 us that would ask for it."""

    def __init__(self, pulse_us: float) -> None:
        super().__init__()
        self.pulse_us = pulse_us
        self._mean_from_ns = self._summed_to_ns = 0
        self._sum = 0.0

    def mean_pulse_us(self) -> float:
        """Over the time since this was last called."""
        self._set(self._now_ns, self.pulse_us)
        span_ns = self._summed_to_ns - self._mean_from_ns
        mean_us = self._sum / span_ns if span_ns else self.pulse_us
        self._mean_from_ns, self._sum = self._summed_to_ns, 0.0
        return mean_us

    def _set(self, at_ns: int, pulse_us: float) -> None:
        at_ns = max(at_ns, self._summed_to_ns)
        self._sum += self.pulse_us * (at_ns - self._summed_to_ns)
        self._summed_to_ns, self.pulse_us = at_ns, pulse_us


class Servo(Actuator):
    """It starts centred, and stays where it is if the pulses stop."""

    def __init__(self) -> None:
        super().__init__(1500)
        self.pulses = 0

    def _pulse(self, rise_ns: int, fall_ns: int) -> None:
        if fall_ns - rise_ns in VALID_PULSE_NS:
            self.pulses += 1
            self._set(fall_ns, (fall_ns - rise_ns) / 1000)


class Beeper(Load):
    """An active one sounds while its pin is high, and a passive one while its pin gives a tone.

    `beeps` has the start and the end of each, in seconds. `tone_hz` is the last tone heard.
    """

    # The period of the lowest tone.
    _LONGEST_PERIOD_NS = 12_000_000

    def __init__(self, is_active: bool = True) -> None:
        super().__init__()
        self.beeps: list[tuple[float, float]] = []
        self.tone_hz = 0.0
        self._is_active = is_active
        self._last_rise_ns = -self._LONGEST_PERIOD_NS

    @property
    def is_sounding(self) -> bool:
        if self._is_active:
            return self._rose_ns is not None
        return bool(self.beeps) and self._now_ns - self.beeps[-1][1] * 1e9 < 2e9 / self.tone_hz

    def _pulse(self, rise_ns: int, fall_ns: int) -> None:
        last_ns, self._last_rise_ns = self._last_rise_ns, rise_ns
        if self._is_active:
            self.beeps.append((rise_ns / 1e9, fall_ns / 1e9))
        elif 0 < rise_ns - last_ns < self._LONGEST_PERIOD_NS:
            self.tone_hz = 1e9 / (rise_ns - last_ns)
            goes_on = self.beeps and self.beeps[-1][1] >= last_ns / 1e9
            self.beeps.append((self.beeps.pop()[0] if goes_on else last_ns / 1e9, fall_ns / 1e9))
