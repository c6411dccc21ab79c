"""A wing's CRSF telemetry: the usual frames, netto, the airspeed, and a wing's warnings."""

from struct import pack_into
from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.telemetry import Telemetry
from bitwing_core.control.layout import FAILSAFE, MODE, NO_AIRSPEED, PRESSURE, STATUS, TIME
from bitwing_core.control.modes import CRASHED
from bitwing_core.devices.telemetry import TURN_BITS

if TYPE_CHECKING:
    from array import array

    from bitwing_board.loop import FlightLoop

_AIRSPEED = 0x0A
# CRSF has one vertical speed. A temperature is signed, has a decimal and is a sensor of its own,
# whose unit the pilot can change. No thermometer is likely to have this source's number.
_TEMPERATURE = 0x0D
_NETTO_SOURCE = 100
_DM_PER_M = 10
_HM_H_PER_M_S = 36


class WingTelemetry(Telemetry):
    """CRSF telemetry with a wing's airspeed, netto and warnings.

    Unless it `has_pitot`, the lack of one is no fault.
    """

    def __init__(
        self, uart: Any, loop: "FlightLoop", counts_per_v: int = 0, has_pitot: bool = True
    ) -> None:
        super().__init__(uart, loop, counts_per_v)
        self._netto = loop.find("netto_m_s")
        self._airspeed = loop.find("airspeed_m_s")
        self._phase, _ = loop.find("phase")
        self._stall, _ = loop.find("stall_warning")
        self._pitot_fault = has_pitot and loop.find("pitot_fault")[0]
        texts = self._texts(["!stall", "!crashed", "!no_pitot", "!bad_pitot"])
        self._stalling, self._crashed = texts[:2]
        self._pitot_faults = texts[2:]
        self._was_stalling = 0
        # What the pilot listens to goes out twice in each round. The last sender is the climb's.
        climbs = [self.senders.pop()] if self._climb[0] else []
        climbs += [self._send_netto] if self._netto[0] else []
        others = self.senders + ([self._send_airspeed] if self._airspeed[0] else [])
        self.senders = others[:2] + climbs + others[2:] + climbs

    def report(self, block: "array[int]") -> None:
        """The start or the end of a stall warning does not wait for the text's turn."""
        is_stalling = self._stall and block[self._stall]
        if is_stalling == self._was_stalling:
            Telemetry.report(self, block)
        else:
            self._was_stalling = is_stalling
            self._send_text(block)

    def _text(self, block: "array[int]") -> bytes:
        """The most urgent. A pitot's fault may last the whole flight, so it takes turns."""
        if block[MODE] == FAILSAFE:
            return Telemetry._text(self, block)
        if self._phase and block[self._phase] == CRASHED:
            return self._crashed
        if self._was_stalling:
            return self._stalling
        fault = self._pitot_fault and block[self._pitot_fault]
        if fault and block[TIME] >> TURN_BITS & 1:
            return self._pitot_faults[fault > 1]
        return Telemetry._text(self, block)

    def _send_climb(self, block: "array[int]") -> None:
        """With no barometer, the tick's is not measured."""
        if block[PRESSURE]:
            Telemetry._send_climb(self, block)

    def _send_netto(self, block: "array[int]") -> None:
        if block[PRESSURE]:
            netto = self._reading(block, self._netto, _DM_PER_M)
            pack_into(">Bh", self.frame, 3, _NETTO_SOURCE, netto)
            self.send(_TEMPERATURE, 3)

    def _send_airspeed(self, block: "array[int]") -> None:
        """An estimate is not sent, so the transmitter shows the sensor as lost."""
        if not block[STATUS] & NO_AIRSPEED:
            airspeed = self._reading(block, self._airspeed, _HM_H_PER_M_S)
            pack_into(">H", self.frame, 3, airspeed)
            self.send(_AIRSPEED, 2)
