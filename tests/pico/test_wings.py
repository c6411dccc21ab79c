"""An aeroplane's own tick, with its servos and its motor on the pins."""

import pytest

from airframe_files import bundled, saved
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.commands import hil
from bitwing.deploy.wiring_faults import worst_pass_us
from bitwing_core.control import layout as at
from bitwing_core.control import modes
from pico_stand import LOCKED, standing

pytestmark = pytest.mark.slow

POWERED_TURN = """\
format = 1
vehicle = "aeroplane"
seconds = 4
event = [{ at_s = 0, roll = 1 }, { at_s = 2, pitot = "blocked" }]
expect = [
    { signal = "motors_on", least = 1 },
    { signal = "bank_error_deg", from_s = 1.5, rms = 3 },
    { signal = "height_change_m", rms = 1 },
    { signal = "stall_margin_deg", least = 0 },
    { signal = "pitot_fault", until_s = 1.99, most = 0 },
    { signal = "pitot_fault", from_s = 3, least = 2, most = 2 },
]
"""
# Full right rudder makes one of its sensors raise.
FAILING = LOCKED.replace(
    b"loop = flight_loop()",
    b"""\
from bitwing_core.control.layout import CHANNELS
class Failing:
    def read(self, block):
        if block[CHANNELS + 2] > 1800:
            1 / 0
loop = flight_loop(lambda buses: [Failing()])""",
)
# A metre of air at sea level.
PA_PER_M = 1.225 * 9.80665


def test_it_turns_under_power_finds_its_pitot_blocked_and_its_log_replays(tmp_path):
    (scenario := tmp_path / "turn.toml").write_text(POWERED_TURN)
    facts = hil("flying-wing", pins=True, scenario=scenario).facts
    assert facts["failures"] == []
    assert [each["passed"] for each in facts["expectations"]] == [True] * 6
    assert (facts["overruns"], facts["mismatches"], facts["gaps"]) == (0, 0, 0)
    assert facts["logged_ticks"] > facts["ticks"]


def flying_wing(folder, motor):
    board = wired(load_airframe("flying-wing")).board.model_dump(exclude_unset=True)
    changes = {"board": board, "board.motors.part": motor, "control.radio.mode.channel": 6}
    return standing(saved(folder, bundled("flying-wing"), changes), FAILING)


@pytest.mark.parametrize("part", ["pwm", "dshot300"])
def test_the_motor_runs_only_when_asked_and_stops_on_an_exception_or_a_hang(tmp_path, part):
    with flying_wing(tmp_path, part) as stand:
        pico, (motor,) = stand.pico, stand.parts.motors
        servos_us = lambda: sorted(servo.pulse_us for servo in stand.parts.servos)  # noqa: E731

        def run_up():
            stand.sticks(throttle=0, arm=0, mode=1, roll=0.75, yaw=0.5)
            stand.run(0.1)
            stand.sticks(arm=1)
            stand.run(0.1)
            assert (stand["mode"], motor.throttle) == (at.MANUAL, pytest.approx(0, abs=1e-4))
            stand.sticks(throttle=0.3)
            stand.run(0.1)
            assert motor.throttle == pytest.approx(0.3, abs=0.003)
            # Half a stick moves each elevon by half its travel, from wherever it is trimmed.
            assert servos_us()[1] - servos_us()[0] == pytest.approx(500, abs=3)

        stand.sticks(throttle=1)
        stand.run(0.2)
        # This is its mean since power-on.
        assert (motor.is_armed, motor.mean_pulse_us()) == (True, pytest.approx(1000, abs=0.1))
        run_up()
        stand.sticks(arm=0)
        stand.run(0.05)
        assert motor.throttle == pytest.approx(0, abs=1e-4)

        run_up()
        pico.hang()
        pico.run(0.4)
        assert (motor.throttle, pico.restarts) == (0, 1)
        motor.mean_pulse_us()
        # It starts again with the switch on and the throttle open.
        stand.calibrate()
        assert motor.mean_pulse_us() == pytest.approx(1000, abs=0.1)

        run_up()
        stand.sticks(yaw=1)
        pico.run(0.05)
        assert motor.throttle == pytest.approx(0, abs=1e-4)
        assert servos_us() == pytest.approx([1500, 1500], abs=1)
        pico.run(1.5)
        assert (b"ZeroDivisionError" in pico.console, pico.restarts) == (True, 1)


def test_the_pilot_hears_a_climb_and_a_stall_that_the_sensors_show(tmp_path):
    with flying_wing(tmp_path, "pwm") as stand:
        parts, heard = stand.parts, stand.parts.receiver.telemetry
        stand.sticks(arm=1, mode=1)
        stand.run(0.6)
        parts.pitot.pressure_pa = 1.225 * 10**2 / 2
        # A quarter of a second at 0.8 g starts a climb of 2 m/s.
        climb_m_s = 0
        for step in range(150):
            extra_g = 0.8 if step < 12 else 0
            climb_m_s += extra_g * 9.80665 * 0.02
            parts.imu.force_g = 0, 0, 1 + extra_g
            parts.barometer.pressure_pa -= climb_m_s * 0.02 * PA_PER_M
            stand.run(0.02)
        assert (stand["phase"], heard.mode) == (modes.AIRBORNE, "MANUAL")
        assert heard.climb_m_s == pytest.approx(climb_m_s, abs=0.3)
        assert heard.temperatures[100] == pytest.approx(stand["netto_m_s"], abs=0.1)
        assert heard.airspeed_m_s == pytest.approx(10, abs=0.3)
        assert parts.beeper.tone_hz == pytest.approx(2700 * (4 + climb_m_s) / 8, rel=0.05)
        (earlier, _), (later, _) = parts.beeper.beeps[-2:]
        assert 1 / (later - earlier) == pytest.approx(2 + climb_m_s, rel=0.1)

        stand.sticks(pitch=0)
        parts.imu.force_g = 0, 0, 3
        until_s = stand.pico.now_s + 0.5
        while not stand["stall_warning"]:
            assert stand.pico.now_s < until_s
            stand.run(0.004)
        stand.run(0.02)
        assert parts.beeper.tone_hz == pytest.approx(2700, abs=1)
        stand.run(0.04)
        assert (parts.beeper.tone_hz, heard.mode) == (pytest.approx(1800, abs=1), "!STALL")


@pytest.mark.soak
def test_the_highest_rate_that_flash_allows_is_held_with_the_beeper_busy(tmp_path):
    changes = {
        "board": bundled("five-inch")["board"],
        "board.servos.pins": [6, 7],
        "board.motors.pins": [12],
        "board.beeper.tone_hz": 2700,
    }
    board = load_airframe(saved(tmp_path, bundled("flying-wing"), changes)).board
    changes["control.rate_hz"] = 10**6 // worst_pass_us(board)
    with standing(saved(tmp_path, bundled("flying-wing"), changes)) as stand:
        stand.parts.receiver.period_ns = 2_003_000
        stand.take_off()
        pitches = set()
        for step in range(750):
            stand.parts.barometer.pressure_pa -= 0.5
            stand.parts.imu.force_g = 0.3 if step > 150 else 0, 0, 3 if step % 50 > 35 else 1
            stand.run(0.02)
            pitches.add(round(stand.parts.beeper.tone_hz))
        assert pitches > {2700, 1800}
        assert stand.timing().overruns == 0
