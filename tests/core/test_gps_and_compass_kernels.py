"""The u-blox's parser and commands, and the QMC5883L's sample, against published bytes."""

import random
import struct
from array import array

import pytest

from bitwing_core.control import layout as at
from bitwing_core.devices import compass, ubx, ubx_commands
from device_kernels import nav_pvt, ubx_frame, words_of

NMEA = b"$GNGLL,5049.40135,N,00007.38444,W,104821.00,A,D*6D\r\n"
WEEK_MS = 7 * 24 * 3600 * 1000


class Parser:
    def __init__(self):
        self.own, self.block = words_of(b"", ubx.UBX_WORDS), array("i", [0] * at.STATE)

    def fixes(self, data, size=23):
        """The GPS's inputs after each chunk that ends a fresh fix."""
        found = []
        for start in range(0, len(data), size):
            chunk = data[start : start + size]
            self.own[ubx.AT], self.own[ubx.END], self.block[at.FRESH] = 0, len(chunk), 0
            ubx.ubx_frames(words_of(chunk, ubx.CHUNK_BYTES // 4), self.own, self.block)
            if self.block[at.FRESH] == at.FRESH_GPS:
                found.append(list(self.block[at.LATITUDE : at.SATELLITES + 1]))
        return found

    def latitudes(self, data, size=23):
        return [each[0] for each in self.fixes(data, size)]


def numbered(n):
    return nav_pvt(100 * n, lat=4 * n)


def test_the_frames_are_the_published_ones():
    """M8: send NAV-PVT, and 10 Hz. M10: the key and value that send NAV-PVT."""
    send, rate = bytes.fromhex("B562060103000107011351"), "B562060806006400010001007A12"
    assert ubx_frame(0x06, 0x01, b"\x01\x07\x01") == send
    assert bytes.fromhex(rate) + send in ubx_commands.SETTINGS
    assert bytes.fromhex("0700912001") in ubx_commands.SETTINGS


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((473977420, 85455940, 488_499, 1401, 1234, -5678), [118494355, 21363985, 123, -568, 488, 15]),
        ((-900000000, -1800000000, -430_600, 0, 0, 5), [-225000000, -450000000, 0, 1, -431, 0]),
        ((900000000, 1800000000, 2**31 - 1, 2**32 - 1, 2**31 - 1, -(2**31)), [225000000, 450000000, 32767, -32767, 32767, 255]),
        ((0, 0, 0, 25_501, 0, 0), [0, 0, 0, 0, 0, 255]),
    ],
)  # fmt: skip
def test_a_fix_anywhere_on_earth_is_scaled_and_held_within_the_inputs_ranges(given, expected):
    assert Parser().fixes(nav_pvt(100, *given, satellites=200)) == [[*expected, 200]]


@pytest.mark.parametrize(
    "flaw",
    [{"fix": 0}, {"fix": 2}, {"fix": 5}, {"ok": 0xFE}, {"lat": 900000004}, {"lon": -1800000001}],
)
def test_anything_but_a_good_fix_gives_only_its_satellites(flaw):
    parser = Parser()
    assert parser.fixes(nav_pvt(100, **{"lat": 40, "satellites": 4} | flaw)) == []
    assert (parser.block[at.LATITUDE], parser.block[at.SATELLITES]) == (0, 4)


def test_a_fix_is_new_only_if_its_time_has_moved_on_as_it_does_on_sunday():
    times_ms = 1000, 1000, 900, 1100, 300_000_000, WEEK_MS - 100, 0
    data = b"".join(nav_pvt(ms, lat=4 * n) for n, ms in enumerate(times_ms))
    assert Parser().latitudes(data) == [0, 3, 4, 5, 6]


@pytest.mark.parametrize("size", [1, 23, 100])
def test_it_starts_in_mid_frame_and_passes_over_other_traffic(size):
    other = ubx_frame(0x01, 0x35, b"\xb5\x62\x01\x07" * 70) + ubx_frame(0x01, 0x07, bytes(84))
    noise = random.Random(1).randbytes(3000)
    data = numbered(1)[40:] + numbered(2) + NMEA + numbered(3) + other + numbered(4)
    assert Parser().latitudes(data + noise + b"\xb5" + numbered(5), size) == [2, 3, 4, 5]


def test_a_lost_or_damaged_byte_costs_only_its_own_frame():
    frame = numbered(1)
    for n in range(len(frame)):
        for rest in (frame[n + 1 :], bytes([frame[n] ^ 0x10]) + frame[n + 1 :], b""):
            assert Parser().latitudes(frame[:n] + rest + numbered(2)) == [2]
    # Only the second sum sees this.
    swapped = frame[:34] + frame[35:33:-1] + frame[36:]
    assert Parser().latitudes(swapped) == []


def test_a_stall_drops_the_frame_that_was_arriving_and_is_not_counted_as_silence():
    parser = Parser()
    parser.own[ubx.WAIT_US] = 100_000
    stalls = []
    for now_us, data in ((49_000, b""), (51_000, numbered(1)[:90]), (101_000, b"")):
        parser.block[at.TIME] = now_us
        stalls.append(ubx.has_stalled(parser.own, parser.block))
        parser.fixes(data)
    assert (stalls, parser.own[ubx.WAIT_US]) == ([False, False, True], 49_000)
    assert parser.latitudes(numbered(1)[90:] + numbered(2)) == [2]


def test_only_an_acknowledgement_accepts_a_command():
    parser = Parser()
    parser.fixes(bytes.fromhex("B56205000200068A97BC"))
    assert parser.own[ubx.HEARD] == ubx.ANSWERED
    parser.fixes(bytes.fromhex("B56205010200068A98C1"))
    assert parser.own[ubx.HEARD] == ubx.ANSWERED | ubx_commands.M9_IS_SET


def test_a_compass_gives_only_a_new_sample_that_is_within_its_range():
    own, block = words_of(b"", compass.COMPASS_WORDS), array("i", [0] * at.STATE)

    def read(*counts, status=1):
        own[:2] = words_of(struct.pack("<3hB", *counts, status), 2)
        is_new = compass.qmc5883l_sample(own, block)
        found, block[at.COMPASS] = list(block[at.COMPASS : at.COMPASS + 3]), 7
        return bool(is_new), found

    assert read(-32767, 600, -2) == (True, [-32767, 600, -2])
    assert read(-32767, 600, -2, status=4) == (False, [7, 600, -2])
    assert read(32767, 600, -2, status=3) == (False, [0, 0, 0])
    assert read(1, 2, 3) == (True, [1, 2, 3])
    assert read(-1, -1, -1, status=255) == (False, [0, 0, 0])
    assert read(0, 0, 0, status=0) == (False, [0, 0, 0])
