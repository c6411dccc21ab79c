"""`bitwing check` on virtual:pico, against aircraft that differ from their files."""

import io
import time
import tomllib
from contextlib import contextmanager

import pytest

from airframe_files import QUAD, edited, saved
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.check.bench import Bench, installed_setup
from bitwing.check.findings import Findings
from bitwing.check.motors import calibrate_speed_controllers, check_motors
from bitwing.check.virtual import VirtualHands
from bitwing.deploy.setup import setup_of
from bitwing.deploy.wired_pico import Parts, wired_pico
from bitwing.errors import InputError
from bitwing.link.board import open_board
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.virtual.devices.speed_controllers import PwmController
from bitwing.virtual.pico.port import served
from support import reference_file

pytestmark = pytest.mark.slow

PICO = "--board", "virtual:pico"


def typing(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.StringIO(text))


def test_an_aircraft_that_is_as_its_file_says_is_ready(bitwing):
    found = bitwing("check", *PICO, "--json")
    facts = found.json
    assert (found.status, facts["ready"], facts["reasons"]) == (0, True, [])
    assert facts["unchecked"] == ["motors"]
    assert facts["sensors"]["specific_force_g"] == pytest.approx([0, 0, -1], abs=0.01)
    assert facts["sensors"]["battery_v"] == pytest.approx(16, abs=0.05)
    assert facts["sensors"]["pressure_pa"] == pytest.approx(101_325, abs=2)
    assert (facts["overruns"], facts["passes"], facts["median_pass_us"] > 200) == (0, 1000, True)


def test_it_catches_the_wrong_mounting_and_scales(bitwing):
    wrong = reference_file("../faults/wrongmount.toml")
    found = bitwing("check", wrong, *PICO, "--truth", "five-inch", "--json")
    keys = tomllib.loads(found.json["toml"])["control"]["sensors"]
    assert (found.status, found.json["ready"]) == (1, False)
    assert set(found.json["refusals"]) == {"tilted", "bad_battery"}
    assert (keys["mounting_deg"], keys["gyro_counts_per_deg_s"]) == ([180, 0, 0], 16.4)
    assert keys["battery_counts_per_v"] == pytest.approx(1805, rel=0.005)


def test_the_lines_that_it_prints_are_the_true_aircrafts(bitwing, tmp_path, monkeypatch):
    """It would arm: it is level, and its switches are off. Only the guided steps can tell."""
    true = {
        "control.sensors": {
            "mounting_deg": [180, 0, 90],
            "accel_bias_counts": [130, -60, 40],
            "channel_low_counts": 190,
            "channel_high_counts": 1700,
        },
        "control.radio.roll": {"channel": 4, "trim_counts": 30},
        "control.radio.yaw": {"channel": 1},
        "control.radio.pitch": {"reversed": True},
        "board": wired(load_airframe("quad")).board.model_dump(exclude_unset=True),
        "board.motors.pins": [11, 10, 12, 13],
        "board.battery.divider": 10,
        ("rotor", "main", "mounts", 3, "spin"): "ccw",
    }
    assert QUAD["rotor"]["main"]["mounts"][3]["spin"] == "cw"
    filed = edited(QUAD, {"board": true["board"]})
    (tmp_path / "true").mkdir()
    paths = saved(tmp_path, filed), *PICO, "--truth", saved(tmp_path / "true", QUAD, true)
    typing(monkeypatch, "Propellers  off\n")
    facts = bitwing("check", *paths, "--motors", "--json").json
    keys = tomllib.loads(facts["toml"])
    sensors, radio = keys["control"]["sensors"], keys["control"]["radio"]
    assert (facts["ready"], facts["refusals"], facts["unchecked"]) == (False, [], [])
    assert sensors["mounting_deg"] == [180, 0, 90]
    assert sensors["accel_bias_counts"] == pytest.approx([130, -60, 40], abs=2)
    assert sensors["battery_counts_per_v"] == pytest.approx(65535 / 33, rel=0.005)
    assert (sensors["channel_low_counts"], sensors["channel_high_counts"]) == (190, 1700)
    assert radio["roll"] == {"channel": 4, "reversed": False, "trim_counts": 30}
    assert (radio["yaw"]["channel"], radio["pitch"]["reversed"]) == (1, True)
    assert keys["board"]["motors"]["pins"] == [11, 10, 12, 13]
    assert sum("swap two" in reason for reason in facts["reasons"]) == 1


@pytest.mark.parametrize("typed", ["", "y\n", "yes\npropellers off\n"])
def test_no_motor_turns_without_the_words(bitwing, monkeypatch, typed):
    typing(monkeypatch, typed)
    monkeypatch.setattr("bitwing.check.command.Bench", None)
    assert bitwing("check", "quad", *PICO, "--motors", "--escs").status == 2


@contextmanager
def powered(name, **replaced):
    airframe = wired(load_airframe(name))
    parts = Parts(airframe)
    vars(parts).update(replaced)
    with wired_pico(bake_aircraft(airframe), parts) as pico:
        hands = VirtualHands(pico, parts, setup_of(airframe), 16)
        with served(pico) as port:
            yield pico, parts, hands, port


@contextmanager
def on_bench(name, **replaced):
    with powered(name, **replaced) as (*things, port), open_board(port, reset=False) as board:
        yield *things, Bench(board, installed_setup(board))


def wait(pico, seconds):
    until_s = pico.now_s + seconds
    while pico.now_s < until_s:
        time.sleep(0.001)


def test_the_board_stops_the_motors_if_the_host_goes_quiet_or_it_hangs_and_never_arms():
    with on_bench("quad") as (pico, parts, hands, bench):
        throttles = lambda: [motor.throttle for motor in parts.motors]  # noqa: E731
        hands.move("arm")
        bench.reading(0.4)
        parts.receiver.channels[2] = parts.receiver.high
        bench.reading(0.2)
        assert throttles() == [0] * 4
        assert bench._ask().refusals

        for fault in (lambda: None, pico.hang):
            bench._ask([1200, 1000, 1000, 1000])
            wait(pico, 0.05)
            assert throttles() == pytest.approx([0.2, 0, 0, 0], abs=0.002)
            fault()
            wait(pico, 0.42)
            assert (throttles(), pico.restarts) == ([0] * 4, fault == pico.hang)


def test_a_wings_servos_follow_the_sticks_and_only_the_motors_step_turns_its_motor():
    with on_bench("flying-wing") as (pico, parts, hands, bench):
        (motor,) = parts.motors
        servos_us = lambda: [servo.pulse_us for servo in parts.servos]  # noqa: E731
        hands.move("arm")
        bench.reading(0.4)
        parts.receiver.channels[0] = (parts.receiver.low + 3 * parts.receiver.high) // 4
        parts.receiver.channels[2] = parts.receiver.high
        bench.reading(0.2)
        assert max(servos_us()) - min(servos_us()) == pytest.approx(500, abs=3)
        assert (motor.is_armed, motor.mean_pulse_us()) == (True, pytest.approx(1000, abs=0.1))

        hands.move(None)
        bench.reading(0.1)
        centred_us = servos_us()
        bench._ask([1200])
        wait(pico, 0.06)
        assert motor.throttle == pytest.approx(0.2, abs=0.002)
        assert servos_us() == pytest.approx(centred_us, abs=1)
        found = Findings()
        check_motors(bench, hands, found)
    assert (found.reasons, bench.setup.motors[0].seen_from) == ([], "the front")


def test_speed_controllers_learn_the_files_range_but_not_with_the_battery_connected():
    motors = [PwmController(1148, 1832) for _ in range(4)]
    with on_bench("quad", motors=motors) as (_, _, hands, bench):
        careless = type("Careless", (), {"connect_battery": lambda *_: None})()
        with pytest.raises(InputError, match="still connected"):
            calibrate_speed_controllers(bench, careless)
        calibrate_speed_controllers(bench, hands)
    assert [(round(each.low_us), round(each.high_us)) for each in motors] == [(1000, 2000)] * 4


def test_on_a_port_it_takes_over_main_and_names_what_is_missing(bitwing):
    with powered("quad") as (pico, parts, _, port):
        parts.imu.is_present = parts.receiver.has_signal = False
        wait(pico, 1.5)
        stale = bitwing("check", "five-inch", "--board", port)
        assert (stale.status, "flash it again" in stale.err) == (1, True)
        found = bitwing("check", "--board", port, "--seconds", 0.2, "--json")
    assert (found.status, found.json["unchecked"]) == (
        1,
        ["mounting", "scales", "sticks", "motors"],
    )
    assert {"no_imu", "no_radio"} <= set(found.json["refusals"])
    assert "the MPU6050 does not answer" in found.json["reasons"]


def test_it_leaves_an_unsaved_flight_alone_and_a_stopped_loop_leaves_no_dma_running(bitwing):
    busy = "[n for n in range(12) if machine.mem32[0x50000010 + 64 * n] >> 24 & 1]"
    with powered("quad") as (pico, _, _, port):
        wait(pico, 1.5)
        with open_board(port, reset=False) as board:
            assert board.repl.run(f"import machine\nresult = {busy}") == []
            ring = "from bitwing_board import recorder\nring = recorder.current.ring\n"
            board.repl.run(ring + "ring.open()\nring.close()")
        refused = bitwing("check", "--board", port)
    assert (refused.status, "Download it first" in refused.err) == (3, True)
