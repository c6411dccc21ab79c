"""Adds the GPS's frame to a CRSF transmitter's telemetry."""

from struct import pack_into
from typing import TYPE_CHECKING

from bitwing_core.control.layout import GPS_ALTITUDE, GPS_VELOCITY, LATITUDE, LONGITUDE, SATELLITES

if TYPE_CHECKING:
    from array import array

    from bitwing_board.drivers.telemetry import Telemetry

_GPS = 0x02
_TURN_IN_UNITS = 62_832
_ALTITUDE_OFFSET_M = 1000
# The velocity is shifted up by this for `bearing`, which is coarse with small numbers.
_FINE_BITS = 12


def with_gps(telemetry: "Telemetry") -> "Telemetry":
    """The same reporter, with one more frame in its round."""
    telemetry.senders.append(_GpsFrame(telemetry).send)
    return telemetry


class _GpsFrame:
    def __init__(self, telemetry: "Telemetry") -> None:
        self._telemetry = telemetry
        self._frame = telemetry.frame

    def send(self, block: "array[int]") -> None:
        """With no fix it holds the last one, which is where to look for a lost aircraft."""
        self._put_angle(3, block[LATITUDE])
        self._put_angle(7, block[LONGITUDE])
        self._put_velocity(block[GPS_VELOCITY], block[GPS_VELOCITY + 1])
        altitude = block[GPS_ALTITUDE] + _ALTITUDE_OFFSET_M
        pack_into(">HB", self._frame, 15, altitude if altitude > 0 else 0, block[SATELLITES])
        self._telemetry.send(_GPS, 15)

    def _put_angle(self, at: int, counts: int) -> None:
        """In 1e-7 degrees, by halves: beyond 107 degrees, the whole would use the heap."""
        pack_into(">hH", self._frame, at, counts >> 14, (counts & 0x3FFF) << 2)

    def _put_velocity(self, north_cm_s: int, east_cm_s: int) -> None:
        """As a speed in 0.1 km/h, and a course in 0.01 degrees."""
        course = self._telemetry.bearing(east_cm_s << _FINE_BITS, north_cm_s << _FINE_BITS)
        course = course % _TURN_IN_UNITS * 2250 // 3927
        speed = ((self._telemetry.length() >> _FINE_BITS) * 9 + 12) // 25
        pack_into(">HH", self._frame, 11, speed, course if speed else 0)
