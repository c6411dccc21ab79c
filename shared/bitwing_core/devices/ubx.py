"""Finds a u-blox's NAV-PVT and its acknowledgements, among NMEA, other frames and noise.

A frame is B5 62, a class, an id, a length, the payload, and two sums of all but the first two.
A known header always starts a frame afresh, so no broken frame can hide the next.
"""

from bitwing_core.control.inputs import COUNTS_PER_DEGREE
from bitwing_core.control.layout import (
    FRESH,
    FRESH_GPS,
    GPS_ACCURACY,
    GPS_ALTITUDE,
    GPS_VELOCITY,
    LATITUDE,
    LONGITUDE,
    SATELLITES,
    TIME,
)
from bitwing_core.devices.octets import byte_at, signed
from bitwing_core.devices.sticks import STALL_US, since_us
from bitwing_core.fixed.words import Words, kernel, outside, repeated

CHUNK_BYTES = 128
# The driver's own words begin with the chunk's unread bytes, its timer, and what it has HEARD.
AT, END, WAIT_US, HEARD, _POLLED_AT, _TIME_OF_WEEK_MS = range(6)
# The last four bytes, the two before them, and the frame that is arriving.
_NEWER, _OLDER, _KIND, _LEFT, _COUNT, _SUM, _SUM_OF_SUMS, _PAYLOAD = range(6, 14)
_PAYLOAD_WORDS = 32
UBX_WORDS = _PAYLOAD + _PAYLOAD_WORDS
# The bits of HEARD. Below these, an accepted command has the bit of its id's last four.
ANSWERED = 1 << 16
SOLVED = 1 << 17

_SYNC = 0x62B5
# The class, the id and the length, as a word.
_NAV_PVT = 0x005C0701
_ACK_ACK = 0x00020105
# ACK-NAK lacks this bit of ACK-ACK.
_ACCEPTED = 0x100
# NAV-PVT's words.
_ITOW, _FIX, _LON, _LAT, _H_MSL, _H_ACC, _VEL_N = (_PAYLOAD + n for n in (0, 5, 6, 7, 9, 10, 12))
_FIX_3D = 3
_FIX_3D_AND_RECKONED = 4
_FIX_OK = 0x100
_HALF_WEEK_MS = 302_400_000
_WEEK_MASK = (1 << 30) - 1
_QUARTER_TURN_COUNTS = 90 * COUNTS_PER_DEGREE
_MOST_READING = 32767
_MOST_ACCURACY_DM = 255


@kernel
def has_stalled(own: Words, block: Words) -> int:
    """For each poll: whether what waits is too old to use. If not, it counts WAIT_US down."""
    elapsed_us = since_us(block, own[_POLLED_AT])
    own[_POLLED_AT] = block[TIME]
    if elapsed_us >= STALL_US:
        own[_LEFT] = own[_NEWER] = 0
        return True
    own[WAIT_US] = max(own[WAIT_US], elapsed_us) - elapsed_us if own[WAIT_US] > 0 else 0
    return False


def _rounded(value: int, step: int) -> int:
    """In these steps, within 16 bits."""
    most = _MOST_READING * step
    return (min(max(value, -most), most) + step // 2) // step


def _has_moved_on(own: Words) -> int:
    """The time of week starts again from zero each Sunday."""
    now_ms = own[_ITOW] & _WEEK_MASK
    step_ms = now_ms - (own[_TIME_OF_WEEK_MS] & _WEEK_MASK)
    own[_TIME_OF_WEEK_MS] = now_ms
    return outside(step_ms, -_HALF_WEEK_MS, 0)


def _take_solution(own: Words, block: Words) -> None:
    own[HEARD] |= SOLVED
    fix, latitude, longitude = own[_FIX], own[_LAT] >> 2, own[_LON] >> 2
    block[SATELLITES] = fix >> 24 & 0xFF
    if outside(fix & 0xFF, _FIX_3D, _FIX_3D_AND_RECKONED) or not fix & _FIX_OK:
        return
    if abs(latitude) > _QUARTER_TURN_COUNTS or abs(longitude) > 2 * _QUARTER_TURN_COUNTS:
        return
    block[LATITUDE], block[LONGITUDE] = latitude, longitude
    for axis in range(2):
        block[GPS_VELOCITY + axis] = _rounded(own[_VEL_N + axis], 10)
    block[GPS_ALTITUDE] = _rounded(own[_H_MSL], 1000)
    # It is unsigned, and is rounded up.
    accuracy_mm = own[_H_ACC]
    if outside(accuracy_mm, 0, 100 * _MOST_ACCURACY_DM):
        accuracy_mm = 100 * _MOST_ACCURACY_DM
    block[GPS_ACCURACY] = (accuracy_mm + 99) // 100
    block[FRESH] |= FRESH_GPS


def _take(own: Words, block: Words, newer: int) -> None:
    """`newer` is the frame's last four bytes."""
    if own[_KIND] != _NAV_PVT:
        own[HEARD] |= ANSWERED
        if own[_KIND] == _ACK_ACK:
            own[HEARD] |= 1 << (newer >> 8 & 15)
    elif _has_moved_on(own):
        _take_solution(own, block)


def _add(own: Words, value: int) -> None:
    total = (own[_SUM] & 0xFF) + value & 0xFF
    own[_SUM] = total
    own[_SUM_OF_SUMS] = (own[_SUM_OF_SUMS] & 0xFF) + total & 0xFF


def _begin(own: Words, header: int) -> None:
    own[_KIND] = header
    own[_LEFT] = (header >> 16) + 2
    own[_COUNT] = own[_SUM] = own[_SUM_OF_SUMS] = 0
    for n in range(4):
        _add(own, header >> 8 * n & 0xFF)


def _follow(own: Words, block: Words, newer: int, left: int) -> None:
    """One more byte of a frame, after which so many are left."""
    own[_LEFT] = left
    if left >= 2:
        count = own[_COUNT] & 4 * _PAYLOAD_WORDS - 1
        own[_PAYLOAD + (count >> 2)] = newer
        own[_COUNT] = count + 1
        _add(own, newer >> 24 & 0xFF)
    elif not left and newer >> 16 & 0xFF == own[_SUM] and newer >> 24 & 0xFF == own[_SUM_OF_SUMS]:
        _take(own, block, newer)


@repeated(CHUNK_BYTES)
def ubx_frames(chunk: Words, own: Words, block: Words) -> int:
    """Reads from AT to END. A new solution sets SATELLITES, and a 3-D fix the other inputs."""
    at = own[AT] & CHUNK_BYTES - 1
    before = own[_NEWER]
    older = own[_OLDER] >> 8 & 0xFF | (before & 0xFF) << 8
    newer = before >> 8 & 0xFFFFFF | signed(byte_at(chunk, at), 8) << 24
    own[_OLDER], own[_NEWER], own[AT] = older, newer, at + 1
    left = own[_LEFT] & 0xFF
    if older == _SYNC and (newer == _NAV_PVT or newer | _ACCEPTED == _ACK_ACK):
        _begin(own, newer)
    elif left:
        _follow(own, block, newer, left - 1)
    return at + 1 < own[END]
