"""`hil --pins`: flights through the real drivers, and each way in which one fails."""

import pytest

from bitwing.commands import hil
from bitwing.hil.pins.debrief import Debrief
from bitwing.hil.pins.readout import Readout, Timing
from flight_logs import signals_of, summary_of
from support import ROOT

pytestmark = pytest.mark.slow

OWN_MAIN = ROOT / "examples" / "portable_main.py"
STORED = ROOT / "tests" / "stored"
BUNDLED = ROOT / "host" / "bitwing" / "airframe" / "bundled"
LEVEL = """\
format = 1
vehicle = "multirotor"
seconds = 0.6
[[expect]]
signal = "tilt_deg"
most = 3
"""
EXAMPLE_BOARD = """
[board]
imu = { part = "mpu6050", sda = 2, scl = 3 }
receiver = { part = "sbus", rx = 5 }
motors = { part = "pwm", pins = [10, 11, 12, 13] }
battery = { pin = 26 }
log = { tx = 0, baud = 230400 }
"""


def written(path, text):
    path.write_text(text)
    return path


def faults(facts):
    return [fault for failure in facts["failures"] for fault in failure["faults"]]


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """The facts and the folder of one flight with no faults."""
    folder = tmp_path_factory.mktemp("flown")
    files = {"log": folder / "flight.bwlog", "plot": folder / "flight.png"}
    return hil("quad", pins=True, seconds=3, **files), folder


def test_a_flight_follows_the_stick_and_its_log_replays(flown, bitwing):
    (facts, text, _), folder = flown
    assert faults(facts) == []
    assert [each["passed"] for each in facts["expectations"] if each["signal"] == "roll_deg"] == [1]
    assert (facts["rate_hz"], facts["overruns"]) == (pytest.approx(250, abs=0.1), 0)
    assert 0 < facts["median_pass_us"] <= facts["worst_pass_us"] < 4000
    assert "emulated" in text
    assert (folder / "flight.png").stat().st_size
    replayed = bitwing("replay", folder / "flight.bwlog", "--json").json
    assert (replayed["passed"], replayed["gaps"]) == (True, 0)
    assert replayed["ticks"] == facts["logged_ticks"] > facts["ticks"]


def test_its_log_has_the_scenarios_time_and_no_false_alarm(flown):
    log = (flown[1] / "flight.bwlog").read_bytes()
    time_s, stick = signals_of(log, "roll_stick")
    # The scenario moves the stick at 2 s, and a frame takes up to 20 ms to arrive.
    assert 2 <= time_s[(stick > 0.1).argmax()] < 2.03
    (flight,) = summary_of(log)["flights"]
    assert (flight["time_zero"], flight["late_ticks"]["count"]) == ("scenario", 0)
    assert not any(each["count"] for each in flight["dropouts"].values())
    assert (flight["timeline"][-1]["event"], flight["timeline"][-1]["causes"]) == (
        "disarmed",
        ["switch"],
    )


def test_a_damaged_or_missing_log_fails_the_run(flown):
    log = (flown[1] / "flight.bwlog").read_bytes()

    def faults_of(content):
        return Debrief(Readout(content, True, Timing(800, 0, 500, 900), 0), 0).faults()

    middle = len(log) // 2
    assert faults_of(log) == []
    assert faults_of(log[:middle] + log[middle + 1 :]) == ["the board's log is damaged"]
    assert faults_of(log[:middle]) == ["the board's log is damaged"]
    assert faults_of(log[:20]) == ["the board recorded no log"]


def test_a_main_of_the_users_flies_and_repeats_byte_for_byte(bitwing, tmp_path):
    for name in "ab":
        options = "--main", OWN_MAIN, "--seconds", 0.3, "--log", tmp_path / name
        assert bitwing("hil", "quad", "--pins", *options).status == 0
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_log_that_does_not_replay_and_an_overrun_fail_the_run(tmp_path):
    """This main.py has no logger, so the log is the ring. It changes an input after the tick."""
    meddling = """\
import time
from bitwing_core.control.layout import GYRO
write = motors.write
def meddle(block):
    write(block)
    if loop.ticks % 100 == 0:
        block[GYRO] += 500
        time.sleep_ms(5)
motors.write = meddle
loop = """
    source = OWN_MAIN.read_text().replace(", logger, LOG_BAUD)", ")")
    main = written(tmp_path / "main.py", source.replace("loop = ", meddling))
    facts = hil("quad", pins=True, main=main, seconds=0.6, log=tmp_path / "log").facts
    late = summary_of((tmp_path / "log").read_bytes())["flights"][0]["late_ticks"]
    assert 1 <= late["count"] <= facts["overruns"]
    assert 5000 < late["longest_step_us"] < facts["worst_pass_us"] + 500
    assert faults(facts) == ["the loop overran", "the board's log does not replay"]
    assert facts["worst_pass_us"] > 5000
    assert facts["rate_hz"] < 249.9
    assert "--pins" in facts["failures"][0]["command"]


def test_a_main_that_fails_shows_what_it_printed(bitwing, tmp_path):
    main = written(tmp_path / "main.py", "print('starting')\n1 / 0\n")
    result = bitwing("hil", "quad", "--pins", "--main", main)
    assert result.status == 3
    assert "starting\nTraceback" in result.err
    assert "ZeroDivisionError" in result.err


@pytest.mark.parametrize(("pins", "failed"), [("10, 11", []), ("11, 10", ["tilt_deg"])])
def test_motors_in_the_wrong_order_fail_the_run(pins, failed, tmp_path):
    board = EXAMPLE_BOARD.replace("10, 11", pins)
    written(tmp_path / "true.toml", (BUNDLED / "quad.toml").read_text() + board)
    truth = '[truth]\nairframe = "true.toml"\nvibration_g = 0.5\n'
    scenario = written(tmp_path / "level.toml", LEVEL.replace("0.6", "1.5") + truth)
    assert faults(hil("quad", pins=True, scenario=scenario).facts) == failed


@pytest.mark.parametrize("airframe", ["quad", "five-inch"])
def test_a_hang_resets_the_board_and_stops_the_motors_within_half_a_second(airframe):
    facts = hil(airframe, pins=True, scenario="hang").facts
    assert faults(facts) == []
    assert (facts["restarts"], facts["overruns"], facts["median_pass_us"]) == (1, None, None)
    assert all(each["passed"] for each in facts["expectations"])


@pytest.mark.parametrize("scenario", ["bad-wires", STORED / "wire-faults-scenario-format-1.toml"])
def test_it_flies_through_faults_on_the_wires(scenario):
    facts = hil("quad", pins=True, scenario=scenario).facts
    assert faults(facts) == []
    assert all(each["passed"] for each in facts["expectations"])


@pytest.mark.parametrize("fault", ["lost_bytes = 1", "stuck_bus = true", 'brown_out = "board"'])
def test_each_fault_reaches_the_board(fault, tmp_path):
    events = f'[[event]]\nat_s = 0\n{fault}\n[[expect]]\nsignal = "mode"\nleast = 1\nmost = 1\n'
    scenario = written(tmp_path / "fault.toml", LEVEL.replace("0.6", "1.2") + events)
    assert "mode" in faults(hil("quad", pins=True, scenario=scenario).facts)


def test_a_glider_flies_on_its_servos_pitot_and_barometer(tmp_path):
    board = """
[board]
imu = { part = "mpu6050", sda = 2, scl = 3 }
barometer = { part = "bmp280", sda = 2, scl = 3 }
pitot = { part = "ms4525do", sda = 2, scl = 3 }
receiver = { part = "ibus", rx = 5 }
servos = { pins = [10, 11, 12, 13] }
log = { tx = 0, baud = 230400 }
"""
    glider = written(tmp_path / "glider.toml", (BUNDLED / "glider.toml").read_text() + board)
    assert faults(hil(glider, pins=True, seconds=2).facts) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pins", "--board", "virtual:m0"], "--pins needs --board virtual:pico"),
        (["--pins", "--runs", 2], "takes no --runs"),
        (["--pins", "--scenario", "height-hold"], "height mode, and through the pins that needs a"),
        (["--main", OWN_MAIN], "--main needs --pins"),
        (["--pins", "--main", "absent.py"], "cannot read absent.py"),
        (
            ["--scenario", "bad-wires"],
            "faults the wires (lost_bytes, brown_out), which needs --pins",
        ),
    ],
)
def test_what_cannot_be_flown_is_refused(options, message, bitwing):
    result = bitwing("hil", "quad", *options)
    assert (result.status, message in result.err) == (2, True)


def test_a_part_that_is_not_wired_cannot_be_faulted(bitwing, tmp_path):
    text = LEVEL + '[[event]]\nat_s = 0\nbrown_out = "barometer"\n'
    result = bitwing("hil", "quad", "--pins", "--scenario", written(tmp_path / "own.toml", text))
    assert (result.status, "[board] has no barometer" in result.err) == (2, True)


@pytest.mark.soak
def test_five_inch_holds_its_height_and_its_rate_for_a_minute():
    facts = hil("five-inch", pins=True, scenario="height-hold", seconds=60).facts
    assert faults(facts) == []
    assert (facts["rate_hz"], facts["overruns"]) == (pytest.approx(1000, abs=0.1), 0)
    assert facts["median_pass_us"] <= 450
