"""A wing's beeper: the usual tunes, a stall warning, a pitot's fault and a variometer."""

from time import ticks_diff  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.beeper import BEAT_US, Beeper
from bitwing_core.baked import new_block
from bitwing_core.control.layout import DISARMED, FAILSAFE, MODE, PRESSURE, TIME
from bitwing_core.control.modes import AIRBORNE
from bitwing_core.devices.variometer import (
    CLIMB_BITS,
    IS_IN_BEEP,
    NOTE_US,
    TONE_HZ,
    VARIOMETER_WORDS,
    variometer_note,
)

if TYPE_CHECKING:
    from array import array

    from bitwing_board.loop import FlightLoop

# After a rest, a long beep and three short ones.
_PITOT_FAULT = 0b1_0001010101111100
# The stall warning has two notes, of this length each.
_STALL_NOTE_US = 40_000
# An active beeper has its own pitch, so any will do.
_ANY_HZ = 1000


class WingBeeper(Beeper):
    """A beeper that also sounds a wing's variometer, stall warning and pitot fault.

    `climb` names the signal that the variometer follows, or is empty for none.

    A passive beeper's pitch changes, so its `PWM` must share its timer with no other output.
    """

    is_prompt = True

    def __init__(
        self, output: Any, loop: "FlightLoop", climb: str = "variometer_m_s", has_pitot: bool = True
    ) -> None:
        super().__init__(output, loop)
        self._set_hz = getattr(output, "freq", None)
        self._tone_hz = self._set_hz() if self._set_hz else _ANY_HZ
        self._low_stall_hz = self._tone_hz * 2 // 3 if self._set_hz else 0
        self._own = new_block(VARIOMETER_WORDS)
        self._own[TONE_HZ] = self._tone_hz
        # The tick's fields, where it has them. Zero is the place of none.
        self._climb, self._own[CLIMB_BITS] = loop.find(climb)
        self._phase, _ = loop.find("phase")
        self._stall, _ = loop.find("stall_warning")
        self._pitot_fault = has_pitot and loop.find("pitot_fault")[0]
        self._hz = self._note_us = self._note_at = self._was_stalling = 0
        self._has_told_of_pitot = False

    def report(self, block: "array[int]") -> None:
        """A stall cuts a note short. A tune waits for it to end, so that none is lost."""
        is_stalling = self._stall and block[MODE] != FAILSAFE and block[self._stall]
        if is_stalling and not self._was_stalling:
            self.hush()
        elif 0 <= ticks_diff(block[TIME], self._note_at) < self._note_us:
            return
        self._note_at = block[TIME]
        self._was_stalling = is_stalling
        self._play(self._stall_note() if is_stalling else self._next_note(block))

    def hush(self) -> None:
        self._own[IS_IN_BEEP] = 0
        self._play(0)

    def _play(self, hz: int) -> None:
        if hz == self._hz:
            return
        self._hz = hz
        if hz and self._set_hz:
            self._set_hz(hz)
        self._set(self._loud if hz else 0)

    def _stall_note(self) -> int:
        self._note_us = _STALL_NOTE_US
        return self._low_stall_hz if self._hz == self._tone_hz else self._tone_hz

    def _next_note(self, block: "array[int]") -> int:
        """Its pitch in Hz, or zero for a rest."""
        self._note_us = BEAT_US
        beat = self._next_beat(block)
        if beat or not self._has_climb(block):
            self._own[IS_IN_BEEP] = 0
            return self._tone_hz if beat & 1 else 0
        hz = variometer_note(self._own, block[self._climb])
        self._note_us = self._own[NOTE_US]
        return hz

    def _has_climb(self, block: "array[int]") -> int:
        """With no barometer, the tick's is not measured."""
        return self._climb and self._phase and block[self._phase] == AIRBORNE and block[PRESSURE]

    def _warning(self, block: "array[int]") -> int:
        """It tells of the pitot once for each arming, however often the fault comes and goes."""
        is_faulty = self._pitot_fault and block[self._pitot_fault]
        if block[MODE] == DISARMED:
            self._has_told_of_pitot = False
        elif is_faulty and block[MODE] != FAILSAFE and not self._has_told_of_pitot:
            self._has_told_of_pitot = True
            return _PITOT_FAULT
        return Beeper._warning(self, block)
