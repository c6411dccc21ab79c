"""Sounds for arming, a refusal, a low battery and a lost radio."""

from time import ticks_diff  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_core.control.layout import DISARMED, FAILSAFE, LOW_BATTERY, MODE, STATUS, TIME
from bitwing_core.refusals import NO_RADIO

if TYPE_CHECKING:
    from array import array

    from bitwing_board.loop import FlightLoop

# A tune has a bit for each beat, from the lowest. Its highest one only marks its end.
BEAT_US = 100_000
_SILENCE = 0b1
_READY = 0b101
_ARMED = 0b101111
_DISARMED = 0b10101
_REFUSED = 0b1010101010101
_LOW_BATTERY = 0b10000000000011101110111
_LOST = 0b10000011111
_HALF_DUTY = 32768


class Beeper:
    """A reporter. `output` is an active beeper's `machine.Pin`, or a passive one's `PWM`."""

    def __init__(self, output: Any, loop: "FlightLoop") -> None:
        is_passive = hasattr(output, "duty_u16")
        self._set = output.duty_u16 if is_passive else output.value
        self._loud = _HALF_DUTY if is_passive else 1
        self._refusals, _ = loop.find("refusals")
        self._refused, _ = loop.find("refused")
        self._tune = _SILENCE
        self._beat_at = self._was_refused = 0
        self._was_armed = self._was_ready = self._has_flown = False

    def report(self, block: "array[int]") -> None:
        if 0 <= ticks_diff(block[TIME], self._beat_at) < BEAT_US:
            return
        self._beat_at = block[TIME]
        self._set(self._loud if self._next_beat(block) & 1 else 0)

    def hush(self) -> None:
        """The loop calls it before it stops, or stalls to save a log."""
        self._set(0)

    def _next_beat(self, block: "array[int]") -> int:
        """What is left of the tune, from the beat that starts now. With no tune, it is zero."""
        tune = self._news(block) or self._tune
        if tune == _SILENCE:
            tune = self._warning(block)
        self._tune = tune >> 1 or _SILENCE
        return 0 if tune == _SILENCE else tune

    def _news(self, block: "array[int]") -> int:
        armed = block[MODE] != DISARMED
        refused = self._refused and block[self._refused]
        tune = 0
        if armed != self._was_armed:
            tune = _ARMED if armed else _DISARMED
        elif refused and not self._was_refused:
            tune = _REFUSED
        elif not (self._was_ready or (self._refusals and block[self._refusals])):
            tune = _READY
            self._was_ready = True
        self._was_armed = armed
        self._was_refused = refused
        self._has_flown = self._has_flown or armed
        return tune

    def _warning(self, block: "array[int]") -> int:
        """After a flight, switching the transmitter off helps to find the aircraft."""
        no_radio = self._refusals and block[self._refusals] & NO_RADIO
        if block[MODE] == FAILSAFE or (no_radio and self._has_flown):
            return _LOST
        return _LOW_BATTERY if block[STATUS] & LOW_BATTERY else _SILENCE
