"""What sets a u-blox up, in its RAM only. As bytes, the commands are written out in the driver.

Each is there twice: as an M8 takes it, and as CFG-VALSET for an M9 or M10. Each refuses the other.
"""

from itertools import accumulate
from struct import pack

BAUD = 115_200
_PERIOD_MS = 100
_AIRBORNE_4G = 8
_CFG = 0x06
_PRT = 0x00
_MSG = 0x01
_RATE = 0x08
_NAV5 = 0x24
_VALSET = 0x8A
_UART1 = 1
_8N1 = 0x08D0
_UBX = 1
_NMEA = 2
_NAV = 0x01
_PVT = 0x07
_GPS_TIME = 1
_ONLY_THE_MODEL = 1
_RAM = 1
_UART1_BAUDRATE = 0x40520001
_UART1OUTPROT_UBX = 0x10740001
_UART1OUTPROT_NMEA = 0x10740002
_RATE_MEAS = 0x30210001
_RATE_NAV = 0x30210002
_NAVSPG_DYNMODEL = 0x20110021
_MSGOUT_NAV_PVT_UART1 = 0x20910007


def _command(number: int, payload: bytes) -> bytes:
    body = pack("<BBH", _CFG, number, len(payload)) + payload
    return b"\xb5\x62" + body + bytes([sum(body) & 0xFF, sum(accumulate(body)) & 0xFF])


def _values(values: dict[int, int]) -> bytes:
    """A key's top digit gives its value's size."""
    items = (pack("<I" + " BBHI"[key >> 28], key, value) for key, value in values.items())
    return _command(_VALSET, pack("<BB2x", 0, _RAM) + b"".join(items))


_M8_PORT = _command(_PRT, pack("<B3xIIHH4x", _UART1, _8N1, BAUD, _UBX | _NMEA, _UBX))
# This moves it to BAUD. An M8 sees the rest as framing errors, so that is kept short.
CALL = _M8_PORT + _values({_UART1_BAUDRATE: BAUD})
# This makes it answer in UBX.
QUESTION = _M8_PORT + _values({_UART1OUTPROT_UBX: 1})
SETTINGS = b"".join(
    [
        _command(_NAV5, pack("<HB33x", _ONLY_THE_MODEL, _AIRBORNE_4G)),
        _command(_RATE, pack("<3H", _PERIOD_MS, 1, _GPS_TIME)),
        _command(_MSG, bytes([_NAV, _PVT, 1])),
        _values(
            {
                _UART1OUTPROT_NMEA: 0,
                _NAVSPG_DYNMODEL: _AIRBORNE_4G,
                _RATE_MEAS: _PERIOD_MS,
                _RATE_NAV: 1,
                _MSGOUT_NAV_PVT_UART1: 1,
            }
        ),
    ]
)
# The bits of the parser's HEARD, once each generation has accepted SETTINGS.
M8_IS_SET = sum(1 << (number & 15) for number in (_NAV5, _RATE, _MSG))
M9_IS_SET = 1 << (_VALSET & 15)
