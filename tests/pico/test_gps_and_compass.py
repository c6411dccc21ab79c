"""The u-blox and the QMC5883L on the rp2 firmware, against their models. The heap is locked."""

import math
import tomllib
from copy import copy

import pytest

from airframe_files import edited, saved
from bitwing.airframe.reader import load_airframe
from bitwing.commands import hil
from bitwing.deploy.wiring_faults import worst_pass_us
from bitwing.hil.pins.debrief import Debrief
from bitwing.hil.pins.readout import Readout
from bitwing.link.board import open_board
from bitwing.logs.on_board import stored_logs
from bitwing.virtual.devices.compass import Qmc5883l, Qmc5883p
from bitwing.virtual.devices.gps import Solution, Ublox
from bitwing.virtual.pico.port import served
from bitwing_core.control import layout as at
from pico_stand import NAVIGATING_QUAD, NAVIGATING_WING, standing

pytestmark = pytest.mark.slow

PICO = "--board", "virtual:pico"
# Taveuni, which the date line crosses.
FIJI = Solution(-16.8123456, -179.9999991, 1241, -3, -4, 1.5, 14)

# The date line is 5 m to the east. Within 8 m of home, it would land at once.
SHORT_RETURN = """
format = 1
vehicle = "multirotor"
seconds = 17
start = "ground"
latitude_deg = -16.8
longitude_deg = 179.99995
event = [
    { at_s = 0.3, mode = "position", throttle = 1 },
    { at_s = 1.3, throttle = 0.5, roll = 1 },
    { at_s = 3.3, radio = false },
]
expect = [
    { signal = "east_m", from_s = 4.5, until_s = 5, least = 10 },
    { signal = "distance_m", from_s = 16.9, most = 3 },
    { signal = "touchdown_m_s", most = 1.5 },
    { signal = "motors_on", from_s = 16.9, most = 0 },
]
"""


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
    # The chip's y is to the left, so north is ahead and to the right.
    compass = Qmc5883l()
    compass.field_ut = 10, -20, -40
    with standing(quad, gps=gps, compass=compass) as stand:
        wait_for_satellites(stand, 2)
        stand.run(0.4)
        block, heard = stand.block, copy(stand.parts.receiver.telemetry)
        assert (is_set_up(gps), fixes(stand, 0.51)) == (True, 5)
    expected = [-168_123_456 // 4, -1_799_999_991 // 4, -300, -400, 1241, 15, 14]
    assert list(block[at.LATITUDE : at.SATELLITES + 1]) == expected
    assert list(block[at.COMPASS : at.COMPASS + 3]) == pytest.approx([300, -600, -1200], abs=5)
    assert heard.position[:2] == pytest.approx(FIJI[:2], abs=4e-7)
    course_deg = 180 + math.degrees(math.atan(4 / 3))
    assert heard.position[2:] == pytest.approx((5, course_deg, 1241, 14), abs=0.03)
    assert (heard.attitude.yaw_rad, heard.bad_frames) == (pytest.approx(-math.atan(2), abs=0.02), 0)


def field(stand):
    return list(stand.block[at.COMPASS : at.COMPASS + 3])


def test_both_come_back_from_a_brown_out_in_flight_with_no_overrun_and_a_log_that_replays(quad):
    earths = pytest.approx([600, 0, -1320], abs=5)
    with standing(quad) as stand:
        gps, compass = stand.parts.gps, stand.parts.compass
        wait_for_satellites(stand, 2)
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


def test_a_whole_return_flies_at_500_hz_with_every_sensor_and_replays_exactly(quad, tmp_path):
    (scenario := tmp_path / "return.toml").write_text(SHORT_RETURN)
    facts, text, passed = hil(quad, pins=True, scenario=scenario)
    assert (passed, [each["passed"] for each in facts["expectations"]]) == (True, [True] * 4), text
    assert (facts["rate_hz"], facts["overruns"]) == (pytest.approx(500, abs=0.1), 0)
    assert (facts["mismatches"], facts["gaps"], facts["logged_ticks"] > 7000) == (0, 0, True)
    assert facts["worst_pass_us"] <= worst_pass_us(load_airframe(quad).board)


@pytest.mark.soak
@pytest.mark.parametrize("table", [NAVIGATING_QUAD, NAVIGATING_WING], ids=["quad", "wing"])
def test_the_highest_rate_that_flash_allows_is_held_and_the_flight_is_saved(tmp_path, table):
    rate_hz = 10**6 // worst_pass_us(load_airframe(saved(tmp_path, table)).board)
    with standing(saved(tmp_path, table, {"control.rate_hz": rate_hz})) as stand:
        stand.parts.receiver.period_ns = 2_003_000
        wait_for_satellites(stand, 2)
        stand.take_off()
        stand.run(8)
        stand.parts.gps.brown_out()
        stand.run(4)
        timing = stand.timing()
        with served(stand.pico) as port, open_board(port, reset=False) as board:
            assert len(stored_logs(board.repl)) == 1
    assert (timing.passes > 11 * rate_hz, timing.overruns) == (True, 0)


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
