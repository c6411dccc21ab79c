"""CRSF's frames, and the telemetry that a handset would show."""

import struct
from typing import NamedTuple

from bitwing.virtual.devices.serial import Format

_ADDRESS = 0xC8
# Those of the flight controller, broadcast, the handset, the receiver and the transmitter.
_ADDRESSES = _ADDRESS, 0x00, 0xEA, 0xEC, 0xEE
_LENGTHS = range(2, 63)
_VARIO, _BATTERY, _AIRSPEED, _TEMPERATURE, _ATTITUDE, _MODE = 0x07, 0x08, 0x0A, 0x0D, 0x1E, 0x21
_GPS = 0x02
_LEAST_BYTES = {_VARIO: 2, _BATTERY: 8, _AIRSPEED: 2, _TEMPERATURE: 3, _ATTITUDE: 6, _MODE: 1}
_LEAST_BYTES[_GPS] = 15


def crc8(data: bytes) -> int:
    """CRC-8/DVB-S2, which ends a CRSF frame."""
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ (0x1D5 if crc & 0x80 else 0)
    return crc


def crsf_frame(kind: int, payload: bytes) -> bytes:
    """The payload with its address, length, type and CRC."""
    body = bytes([kind]) + payload
    return bytes([_ADDRESS, len(body) + 1, *body, crc8(body)])


class Battery(NamedTuple):
    voltage_v: float
    current_a: float
    used_mah: int
    left_percent: int


class Attitude(NamedTuple):
    pitch_rad: float
    roll_rad: float
    yaw_rad: float


class Position(NamedTuple):
    latitude_deg: float
    longitude_deg: float
    speed_m_s: float
    course_deg: float
    altitude_m: int
    satellites: int


class Telemetry:
    """The latest of each kind of frame, or None. `bad_frames` counts each run of bad bytes.

    `temperatures` has the first value from each source, by its number. A wing's netto is one.
    """

    def __init__(self, form: Format) -> None:
        self.format = form
        self.battery: Battery | None = None
        self.attitude: Attitude | None = None
        self.position: Position | None = None
        self.climb_m_s: float | None = None
        self.airspeed_m_s: float | None = None
        self.temperatures: dict[int, float] = {}
        self.mode: str | None = None
        self.frames = self.bad_frames = 0
        self._unread = b""
        self._is_in_step = True

    def hear(self, data: bytes) -> None:
        self._unread += data
        while len(self._unread) >= 2:
            address, length = self._unread[:2]
            has_header = address in _ADDRESSES and length in _LENGTHS
            if has_header and len(self._unread) < 2 + length:
                return
            body = self._unread[2 : 2 + length]
            is_good = has_header and crc8(body) == 0 and self._keep(body[0], body[1:-1])
            self.frames += is_good
            self.bad_frames += self._is_in_step and not is_good
            self._is_in_step = is_good
            self._unread = self._unread[2 + length if is_good else 1 :]

    def _keep(self, kind: int, payload: bytes) -> bool:
        """Whether the payload is whole."""
        if len(payload) < _LEAST_BYTES.get(kind, 0) or (kind == _MODE and 0 not in payload):
            return False
        if kind == _BATTERY:
            volts, amps, used, left = struct.unpack_from(">HH3sB", payload)
            self.battery = Battery(volts / 10, amps / 10, int.from_bytes(used), left)
        elif kind == _ATTITUDE:
            self.attitude = Attitude(*(each / 1e4 for each in struct.unpack_from(">3h", payload)))
        elif kind == _GPS:
            north, east, speed, course, height, count = struct.unpack_from(">iiHHHB", payload)
            angles_deg = north / 1e7, east / 1e7
            self.position = Position(*angles_deg, speed / 36, course / 100, height - 1000, count)
        elif kind == _VARIO:
            self.climb_m_s = int.from_bytes(payload[:2], signed=True) / 100
        elif kind == _AIRSPEED:
            self.airspeed_m_s = int.from_bytes(payload[:2]) / 10 / 3.6
        elif kind == _TEMPERATURE:
            source, tenths = struct.unpack_from(">Bh", payload)
            self.temperatures[source] = tenths / 10
        elif kind == _MODE:
            self.mode = payload.partition(b"\0")[0].decode("ascii", errors="replace")
        return True
