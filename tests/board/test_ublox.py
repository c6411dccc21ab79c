"""The u-blox's driver on the desktop, against its model: every baud, generation and bad moment."""

import math
from array import array
from collections import deque

import pytest

from bitwing.virtual.devices.gps import Ublox
from bitwing_board.drivers.ublox import UBlox
from bitwing_core.control import layout as at

BAUDS = 9600, 19_200, 38_400, 57_600, 115_200, 230_400, 460_800
_QUEUE_BYTES = 32


class Wire:
    """The driver's port. A byte at the wrong baud reaches the board as another byte."""

    def __init__(self, gps, period_us=4000):
        self.gps, self.period_us = gps, period_us
        self.block, self.is_tx_cut = array("i", [0] * at.STATE), False
        self._baud, self._now_ns = 115_200, 0
        self._coming, self._waiting, self._leaving = deque(), bytearray(), bytearray()
        self.driver = UBlox(self)

    def any(self):
        return len(self._waiting)

    def readinto(self, buffer, count):
        memoryview(buffer).cast("B")[:count] = self._waiting[:count]
        del self._waiting[:count]
        return count

    def write(self, message, start, count):
        count = min(count, _QUEUE_BYTES - len(self._leaving))
        self._leaving += message[start : start + count]
        return count

    def txdone(self):
        return not self._leaving

    def tune(self, baud):
        self._baud = baud
        self._leaving.clear()

    def hush(self):
        pass

    def stall(self, us):
        self._now_ns += 1000 * us
        gps = self.gps
        for start_ns, data in gps.frames(self._now_ns):
            times_ns = (start_ns + n * gps.format.byte_ns for n in range(1, len(data) + 1))
            self._coming += ((*each, gps.format.baud) for each in zip(times_ns, data, strict=True))
        while self._coming and self._coming[0][0] <= self._now_ns:
            _, byte, baud = self._coming.popleft()
            if byte is not None:
                self._waiting.append(byte if baud == self._baud else byte * 7 & 0xF8)
        count = math.ceil(us * self._baud / 10**7)
        sent, self._leaving = bytes(self._leaving[:count]), self._leaving[count:]
        if sent and not self.is_tx_cut:
            gps.hear(sent) if self._baud == gps.format.baud else gps.mishear(len(sent), self._baud)

    def step(self):
        """One pass. It gives whether that has a fresh fix."""
        self.stall(self.period_us)
        self.block[at.FRESH], self.block[at.TIME] = 0, self._now_ns // 1000 & at.TIME_MASK
        self.driver.read(self.block)
        return self.block[at.FRESH] == at.FRESH_GPS

    def fixes(self, seconds):
        return sum(self.step() for _ in range(round(seconds * 1e6 / self.period_us)))

    def seconds_to_fix(self):
        started_ns = self._now_ns
        while not self.step():
            assert self._now_ns - started_ns < 10**10, self.driver.fault
        return (self._now_ns - started_ns) / 1e9


def is_flying_well(wire):
    wire.fixes(1)
    now = wire.gps.settings
    found = wire.fixes(1), wire.driver.fault, now.sends_nmea, now.dynamic_model
    return found == (10, "", 0, 8)


@pytest.mark.parametrize("baud", BAUDS)
@pytest.mark.parametrize("generation", [8, 10])
def test_it_is_found_however_late_it_powers_up_and_again_after_a_brown_out(generation, baud):
    for late_s in (0, 0.3, 0.7, 1.1, 1.9):
        wire = Wire(Ublox(0, generation, baud))
        wire.gps.is_present = False
        wire.fixes(late_s)
        wire.gps.is_present = True
        for _ in range(2):
            wire.gps.brown_out()
            wire.fixes(0.02)
            assert wire.seconds_to_fix() < 4.5
            assert is_flying_well(wire)


@pytest.mark.parametrize("period_us", [1000, 10_000])
@pytest.mark.parametrize("generation", [8, 10])
def test_it_is_set_up_over_a_line_that_loses_bytes_at_any_loop_rate(generation, period_us):
    wire = Wire(Ublox(1, generation, 9600), period_us)
    wire.gps.lost_share = 0.03
    wire.fixes(4)
    wire.gps.lost_share = 0
    assert is_flying_well(wire)


def test_no_fix_that_waited_through_a_stall_is_fresh():
    wire = Wire(Ublox())
    wire.seconds_to_fix()
    for stall_us in (100_000, 330_000, 2_000_000):
        wire.gps.solution = wire.gps.solution._replace(altitude_m=1)
        wire.stall(stall_us)
        wire.gps.solution = wire.gps.solution._replace(altitude_m=2)
        assert wire.seconds_to_fix() < 0.11
        assert wire.block[at.GPS_ALTITUDE] == 2


@pytest.mark.parametrize("fault", [{"is_frozen": True}, {"is_present": False}])
def test_one_that_freezes_or_is_cut_off_has_no_satellites_until_it_is_well(fault):
    wire = Wire(Ublox())
    wire.seconds_to_fix()
    assert is_flying_well(wire)
    vars(wire.gps).update(fault)
    assert (wire.fixes(0.6), wire.block[at.SATELLITES]) == (0, 0)
    assert (wire.fixes(3), wire.block[at.SATELLITES], bool(wire.driver.fault)) == (0, 0, True)
    vars(wire.gps).update(is_frozen=False, is_present=True)
    assert wire.seconds_to_fix() < 0.3
    wire.fixes(1)
    assert is_flying_well(wire)


def test_it_says_why_it_cannot_be_set_up():
    old, cut = Wire(Ublox(generation=6)), Wire(Ublox(baud=115_200))
    cut.gps.settings = cut.gps.settings._replace(sends_nmea=0, sends_pvt=1, measurement_ms=100)
    cut.is_tx_cut = True
    assert (old.fixes(5), cut.fixes(4) > 30, cut.fixes(1)) == (0, True, 10)
    assert old.driver.fault.startswith("refuses its settings")
    assert cut.driver.fault.endswith("check the wire from tx")
