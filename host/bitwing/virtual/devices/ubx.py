"""UBX's frames, and what each generation of u-blox makes of the commands that set it up."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

ACK, CFG = 0x05, 0x06
_SYNC = b"\xb5\x62"
_PRT, _MSG, _RATE, _NAV5, _VALSET = 0x00, 0x01, 0x08, 0x24, 0x8A
_LONGEST_PAYLOAD = 512
_VALUE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8}
_KEYS = {
    0x40520001: "baud",
    0x10740001: "sends_ubx",
    0x10740002: "sends_nmea",
    0x20910007: "sends_pvt",
    0x30210001: "measurement_ms",
    0x30210002: "measurements",
    0x20110021: "dynamic_model",
}


class Settings(NamedTuple):
    """As at power-up. Dynamic model 0 is portable, and 6 to 8 are airborne."""

    baud: int
    sends_ubx: int = 1
    sends_nmea: int = 1
    sends_pvt: int = 0
    measurement_ms: int = 1000
    measurements: int = 1
    dynamic_model: int = 0

    @property
    def period_ms(self) -> int:
        return self.measurement_ms * self.measurements


def ubx_frame(kind: int, number: int, payload: bytes | bytearray) -> bytes:
    """The payload with its sync bytes, class, id, length and Fletcher checksum."""
    body = struct.pack("<BBH", kind, number, len(payload)) + payload
    first = second = 0
    for byte in body:
        first = (first + byte) % 256
        second = (second + first) % 256
    return _SYNC + body + bytes([first, second])


class Commands:
    """Finds the frames of the class CFG."""

    def __init__(self) -> None:
        self._unread = b""

    def ended_by(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """The id and the payload of each."""
        self._unread += data
        while len(self._unread) >= 8:
            sync, kind, number, length = struct.unpack_from("<2sBBH", self._unread)
            has_header = sync == _SYNC and length <= _LONGEST_PAYLOAD
            if has_header and len(self._unread) < length + 8:
                return
            payload = self._unread[6 : 6 + length]
            is_good = has_header and self._unread.startswith(ubx_frame(kind, number, payload))
            self._unread = self._unread[length + 8 if is_good else 1 :]
            if is_good and kind == CFG:
                yield number, payload


def obeyed(settings: Settings, generation: int, number: int, payload: bytes) -> Settings | None:
    """After one command, or None if it is refused. A u-blox 6 has no NAV-PVT."""
    changes = _values(number, payload) if generation > 8 else _legacy(number, payload)
    if changes is None or (generation < 7 and "sends_pvt" in changes):
        return None
    changed = settings._replace(**changes)
    return changed if changed.period_ms >= 25 and changed.baud >= 4800 else None


def _legacy(number: int, payload: bytes) -> dict[str, Any] | None:
    shape = number, len(payload)
    if shape == (_PRT, 20):
        port, mode, baud, takes, sends = struct.unpack_from("<B3xIIHH", payload)
        if (port, mode, takes & 1) == (1, 0x08D0, 1):
            return {"baud": baud, "sends_ubx": sends & 1, "sends_nmea": sends >> 1 & 1}
    elif shape == (_MSG, 3) and payload[:2] == b"\x01\x07":
        return {"sends_pvt": payload[2]}
    elif shape == (_RATE, 6):
        period_ms, count = struct.unpack_from("<HH", payload)
        return {"measurement_ms": period_ms, "measurements": count}
    elif shape == (_NAV5, 36):
        return {"dynamic_model": payload[2]} if payload[0] & 1 else {}
    return None


def _values(number: int, payload: bytes) -> dict[str, Any] | None:
    """All or none. It has no store but its RAM."""
    if number != _VALSET or payload[:2] != b"\x00\x01":
        return None
    changes, rest = {}, payload[4:]
    while rest:
        key = int.from_bytes(rest[:4], "little")
        end = 4 + _VALUE_BYTES.get(key >> 28, 0)
        if key not in _KEYS or len(rest) < end:
            return None
        changes[_KEYS[key]], rest = int.from_bytes(rest[4:end], "little"), rest[end:]
    return changes
