"""The u-blox and the QMC5883L on the rp2 firmware, against their models. The heap is locked."""

import math
import tomllib
from copy import copy

import pytest

from airframe_files import edited, saved
from bitwing.hil.pins.debrief import Debrief
from bitwing.hil.pins.readout import Readout
from bitwing.virtual.devices.compass import Qmc5883l, Qmc5883p
from bitwing.virtual.devices.gps import Solution, Ublox
from bitwing_core.control import layout as at
from pico_stand import NAVIGATING_QUAD, standing

PICO = "--board", "virtual:pico"
SETTLING_S = 0.2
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


def field(stand):
    return list(stand.block[at.COMPASS : at.COMPASS + 3])


def test_both_come_back_from_a_brown_out_in_flight_with_no_overrun_and_a_log_that_replays(quad):
    earths = pytest.approx([600, 0, -1320], abs=5)
    with standing(quad) as stand:
        gps, compass = stand.parts.gps, stand.parts.compass
        wait_for_satellites(stand, 2)
        stand.run(SETTLING_S)
        stand.take_off()
        gps.brown_out()
        compass.brown_out()
        stand.run(0.05)
        assert field(stand) == [0, 0, 0]
        stand.run(0.2)
        assert field(stand) == earths

        compass.field_ut = 20, 1200, -44
        stand.run(0.05)
        assert field(stand) == [0, 0, 0]
        compass.field_ut = Qmc5883l.field_ut
        stand.run(0.25)
        assert (field(stand), stand.block[at.SATELLITES]) == (earths, 0)

        compass.is_frozen = True
        stand.run(0.15)
        for _ in range(15):
            stand.run(0.02)
            assert field(stand) == [0, 0, 0]
        compass.is_frozen = False
        wait_for_satellites(stand, 2.5)
        assert (is_set_up(gps), field(stand), stand["mode"]) == (True, earths, at.ARMED)
        stand.sticks(arm=0, throttle=0)
        stand.run(0.5)
        timing = stand.timing()
    assert Debrief(Readout(bytes(stand.parts.logger.data), True, timing, 0), 0).faults() == []


def test_check_gives_the_lines_for_the_true_compass_and_shows_the_fix(bitwing, quad, tmp_path):
    true = {
        "control.sensors.compass_mounting_deg": [0, 0, -90],
        "control.sensors.compass_bias_counts": [400, -250, 120],
        "control.sensors.compass_counts_per_ut": [27, 30, 33.3],
    }
    truth = saved(tmp_path, edited(NAVIGATING_QUAD, true))
    facts = bitwing("check", quad, *PICO, "--truth", truth, "--seconds", 0.3, "--json").json
    keys, sensors = tomllib.loads(facts["toml"])["control"]["sensors"], facts["sensors"]
    for key, value in true.items():
        assert keys[key.rpartition(".")[2]] == pytest.approx(value, rel=0.01)
    assert [each.split()[0] for each in facts["reasons"]] == [key[16:] for key in true]
    assert (sensors["gps_heard"], sensors["gps_fix"], sensors["satellites"]) == (True, True, 12)
    assert sensors["latitude_deg"] == pytest.approx(Solution().latitude_deg, abs=4e-7)


class AllOnes(Qmc5883l):
    def offer(self):
        return b"\xff" * 16


@pytest.mark.parametrize(
    ("compass", "has_gps", "reasons"),
    [
        (Qmc5883p, True, ["no_compass", "the QMC5883L is really a QMC5883P"]),
        (AllOnes, False, ["no_gps", "no_compass", "the QMC5883L is another", "the UBlox does not"]),
    ],
)
def test_check_names_a_wrong_compass_and_a_silent_gps_but_waits_for_no_fix(
    bitwing, quad, monkeypatch, compass, has_gps, reasons
):
    gps = Ublox()
    gps.solution, gps.is_present = Solution(satellites=3, has_fix=False), has_gps
    monkeypatch.setattr("bitwing.deploy.wired_pico.Ublox", lambda seed: gps)
    monkeypatch.setattr("bitwing.deploy.wired_pico.Qmc5883l", compass)
    facts = bitwing("check", quad, *PICO, "--quick", "--seconds", 0.2, "--json").json
    sensors = facts["sensors"]
    assert (sensors["gps_heard"], sensors["gps_fix"]) == (has_gps, False)
    assert (sensors["satellites"], "GPS fix" in facts["unchecked"]) == (3 * has_gps, True)
    assert len(facts["reasons"]) == len(reasons), facts["reasons"]
    assert all(map(str.startswith, facts["reasons"], reasons)), facts["reasons"]
