"""The u-blox and the QMC5883L on the rp2 firmware, against their models. The heap is locked."""

import math
from copy import copy

import pytest

from airframe_files import saved
from bitwing.virtual.devices.gps import Solution, Ublox
from bitwing_core.control import layout as at
from pico_stand import NAVIGATING_QUAD, standing

# Taveuni, which the date line crosses.
FIJI = Solution(-16.8123456, -179.9999991, 1241, -3, -4, 1.5, 14)


@pytest.fixture(scope="module")
def quad(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("quad"), NAVIGATING_QUAD)


def fixes(stand, seconds):
    """How many reach the tick, as told by an altitude that keeps changing."""
    gps, seen = stand.parts.gps, {stand.block[at.GPS_ALTITUDE]}
    for _ in range(round(seconds * 100)):
        gps.solution = gps.solution._replace(altitude_m=round(100 * stand.pico.now_s))
        stand.run(0.01)
        seen.add(stand.block[at.GPS_ALTITUDE])
    return len(seen) - 1


def wait_for_satellites(stand, most_s):
    until_s = stand.pico.now_s + most_s
    while not stand.block[at.SATELLITES]:
        assert stand.pico.now_s < until_s
        stand.run(0.02)


def is_set_up(gps):
    now = gps.settings
    return (now.baud, now.period_ms, now.sends_nmea, now.dynamic_model) == (115_200, 100, 0, 8)


def test_a_fix_on_the_date_line_and_the_field_reach_the_tick_and_the_pilot(quad):
    gps = Ublox(generation=8, baud=9600)
    gps.solution = FIJI
    with standing(quad, gps=gps) as stand:
        stand.parts.compass.field_ut = 10, -20, 40
        wait_for_satellites(stand, 2)
        stand.run(0.4)
        block, heard = stand.block, copy(stand.parts.receiver.telemetry)
        assert (is_set_up(gps), fixes(stand, 0.51)) == (True, 5)
    expected = [-168_123_456 // 4, -1_799_999_991 // 4, -300, -400, 1241, 15, 14]
    assert list(block[at.LATITUDE : at.SATELLITES + 1]) == expected
    assert list(block[at.COMPASS : at.COMPASS + 3]) == pytest.approx([300, -600, 1200], abs=5)
    assert heard.position[:2] == pytest.approx(FIJI[:2], abs=4e-7)
    course_deg = 180 + math.degrees(math.atan(4 / 3))
    assert heard.position[2:] == pytest.approx((5, course_deg, 1241, 14), abs=0.03)
    assert heard.bad_frames == 0
