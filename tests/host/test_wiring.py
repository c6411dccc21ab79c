"""`[board]`: what follows from its parts, what `flash` refuses, and what it installs."""

import re
import sys
from types import SimpleNamespace

import pytest

from airframe_files import GLIDER, OCTO, QUAD, bundled, edited, saved
from bitwing.airframe.reader import BUNDLED, load_airframe
from bitwing.airframe.wiring import wired
from bitwing.deploy.package import package_files
from bitwing.deploy.wiring_faults import scale_faults, wiring_faults
from bitwing.link.board import open_board
from bitwing.link.files import hashes
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_board.drivers.watchdog import Watchdog
from pico_stand import COMPASS, GPS, NAVIGATING_QUAD
from support import STORED, installed_port

FIVE_INCH = bundled("five-inch")
SLOW_PWM = {"control.rate_hz": 250, "board.motors.part": "pwm"}
MPU = {"part": "mpu6050", "sda": 20, "scl": 21}
WING = edited(
    GLIDER,
    {
        "board.imu": MPU,
        "board.pitot": {"part": "ms4525do", "sda": 20, "scl": 21},
        "board.receiver": {"part": "ibus", "rx": 5},
        "board.servos.pins": [10, 11, 12, 13],
    },
)
AEROPLANE = edited(
    bundled("flying-wing"),
    {
        "board": WING["board"],
        "board.servos.pins": [10, 11],
        "board.motors": {"part": "pwm", "pins": [12]},
    },
)


def test_scales_follow_from_the_parts_unless_the_file_gives_them(tmp_path):
    sensors = load_airframe(saved(tmp_path, WING)).control.sensors
    assert (sensors.channel_low_counts, sensors.channel_high_counts) == (1000, 2000)
    assert float(sensors.pitot_counts_per_pa) == pytest.approx(0.95046, abs=1e-5)
    assert sensors.battery_counts_per_v == 0
    changes = {
        "board.battery": {"pin": 27, "divider": 6},
        "control.sensors.channel_low_counts": 988,
    }
    sensors = load_airframe(saved(tmp_path, WING, changes)).control.sensors
    assert (sensors.channel_low_counts, sensors.channel_high_counts) == (988, 2000)
    assert float(sensors.battery_counts_per_v) == pytest.approx(65535 / 3.3 / 6)


@pytest.mark.parametrize(
    ("table", "changes", "cause"),
    [
        (FIVE_INCH, {"board.beeper.pin": 13}, "GP13 is both [board.motors] pin 4 and [board.beeper]"),
        (FIVE_INCH, {"board.motors.pins": [10, 11, 12, 10]}, "GP10 is both"),
        (FIVE_INCH, {"board.beeper.pin": 25}, "not on a Pico's edge"),
        (FIVE_INCH, {"board.battery.pin": 22}, "no ADC; use 26, 27, 28"),
        (FIVE_INCH, {"board.receiver.rx": 4, "board.receiver.tx": 5}, "rx is GP4, which is no rx"),
        (FIVE_INCH, {"board.imu.miso": 8}, "no miso of SPI0; use 0, 4, 16, 20"),
        (FIVE_INCH, {"board.barometer.scl": 7}, "no scl of I2C0"),
        (FIVE_INCH, {"board.log.tx": 8}, "both on UART1; log on tx 0, 12, 16, 28"),
        (WING, {"board.pitot.sda": 8, "board.pitot.scl": 9}, "need the same sda and scl"),
        (WING, {"board.pitot.address": 0x68}, "both at address 0x68"),
        (FIVE_INCH, SLOW_PWM | {"board.motors.pins": [10, 11, 12, 14], "board.beeper.tone_hz": 2700}, "GP14 at 400 Hz and GP15 at 2700 Hz share PWM slice 7"),
        (WING, {"board.servos.pins": [10, 11, 12, 26]}, "GP10 and GP26 are one output"),
        (FIVE_INCH, {"board.motors.pins": [10, 11, 12]}, "[board.motors] needs 4 pins"),
        (FIVE_INCH, {"board.servos.pins": [6]}, "drives no servos"),
        (AEROPLANE, {"board.motors": None}, "[board.motors] needs 1 pin,"),
        (AEROPLANE, {"board.servos.pins": [10, 11, 13]}, "[board.servos] needs 2 pins"),
        (AEROPLANE, {"board.motors.pins": [11]}, "GP11 is both [board.motors] pin 1 and [board.servos] pin 2"),
        (AEROPLANE, {"board.servos.pins": [10, 13]}, "GP12 at 400 Hz and GP13 at 50 Hz share PWM slice 6"),
        (AEROPLANE, {"control.max_pulse_us": 2500}, "[board.motors] rate_hz leaves no room for a pulse of 2500 us"),
        (WING, {"board.motors": {"part": "pwm", "pins": [6]}}, "a glider drives no motors"),
        (WING, {"board.beeper": {"pin": 15, "tone_hz": 100}, "board.servos": {"pins": [10, 11, 12, 14], "rate_hz": 100}}, "whose rate a wing's beeper changes"),
        (WING, {"board.beeper": {"pin": 15, "variometer": "loud"}}, "total_energy or netto or off"),
        (FIVE_INCH, {"board.beeper.variometer": "netto"}, "variometer is for a wing"),
        (FIVE_INCH, {"board.receiver": None}, "needs [board.receiver]"),
        (FIVE_INCH, SLOW_PWM | {"control.max_pulse_us": 2500}, "no room for a pulse of 2500 us"),
        (WING, {"control.radio.arm.channel": 15}, "beyond the 14 of iBus"),
        (FIVE_INCH, {"control.sensors.gyro_counts_per_deg_s": 131}, "gives 16.4; leave the key out"),
        (WING, {"control.sensors.pitot_counts_per_pa": 8}, "gives 0.9505"),
        (FIVE_INCH, {"control.rate_hz": 2000, "board.log": None}, "rate_hz leaves 500; set it to"),
        (FIVE_INCH, {"board.imu": MPU}, "rate_hz leaves 1,000; set it to"),
        (FIVE_INCH, {"board.log.baud": 460_800}, "or more; use 921600"),
        (FIVE_INCH, {"board.imu.cs": None}, "needs the pins sck, mosi, miso, cs"),
        (FIVE_INCH, {"board.imu.part": "mpu6050"}, "the mpu6050 is on I2C"),
        (FIVE_INCH, {"board.imu.part": "bmi270"}, "it must be mpu6050 or icm42688"),
        (FIVE_INCH, {"board.receiver.part": "sbus"}, "only crsf takes telemetry"),
        (FIVE_INCH, {"board.motors.rate_hz": 400}, "only pwm takes"),
        (FIVE_INCH, {"board.beeper.pin": "GP15"}, "[board.beeper] pin"),
        (NAVIGATING_QUAD, {"board.gps.rx": 9, "board.gps.tx": 8}, "both on UART1; put the GPS on rx 1, 13, 17 and tx 0, 12, 16, 28"),
        (NAVIGATING_QUAD, {"board.gps.tx": 8}, "no tx of UART0"),
        (NAVIGATING_QUAD, {"board.gps.tx": 0}, "GP0 is both [board.gps] tx and [board.log] tx"),
        (NAVIGATING_QUAD, {"board.gps.tx": None}, "[board.gps]"),
        (NAVIGATING_QUAD, {"board.compass": None}, "a multirotor needs [board.compass]"),
        (NAVIGATING_QUAD, {"board.barometer": None}, "a multirotor needs [board.barometer]"),
        (NAVIGATING_QUAD, {"board.compass.part": "qmc5883p"}, "it must be qmc5883l"),
        (NAVIGATING_QUAD, {"board.gps": None, "control.navigation": True}, "it needs [board.gps]"),
        (NAVIGATING_QUAD, {"control.sensors.compass_counts_per_ut": [120] * 3}, "gives 30; leave"),
        (NAVIGATING_QUAD, {"control.rate_hz": 1000}, "rate_hz leaves 1,000; set it to"),
        (NAVIGATING_QUAD, {"board.log.baud": 230_400}, "[board.log] baud is 230400"),
        (OCTO, {"board": NAVIGATING_QUAD["board"], "board.motors.pins": [2, 3, *range(6, 12)]}, "DShot has them all"),
    ],
)  # fmt: skip
def test_wiring_that_cannot_fly_is_refused_before_any_port_is_opened(
    bitwing, tmp_path, table, changes, cause
):
    result = bitwing("flash", saved(tmp_path, table, changes), "--board", tmp_path / "no-port")
    assert (result.status, cause in result.err) == (2, True), result.err


@pytest.mark.parametrize("name", [*BUNDLED, STORED / "wired-format-1.toml"])
def test_the_bundled_and_the_examples_wiring_has_no_fault(name):
    aircraft = bake_aircraft(wired(load_airframe(name)))
    assert wiring_faults(aircraft) + scale_faults(aircraft.vehicle.airframe) == []


def test_a_wired_gps_implies_navigation_unless_the_file_says_otherwise(tmp_path):
    navigating = load_airframe(saved(tmp_path, NAVIGATING_QUAD))
    refusing = load_airframe(saved(tmp_path, NAVIGATING_QUAD, {"control.navigation": False}))
    quad = load_airframe("quad")
    airframes = navigating, refusing, wired(quad), wired(quad, like=navigating)
    assert [each.control.navigation for each in airframes] == [True, False, False, True]


@pytest.mark.parametrize(
    ("table", "changes"),
    [
        (QUAD, {"control.navigation": True}),
        (bundled("flying-wing"), {"control.navigation": True}),
        (WING, {"board.gps": GPS}),
        (WING, {"board.compass": COMPASS}),
        (NAVIGATING_QUAD, {"board.log.tx": 7}),
        (NAVIGATING_QUAD, {"board.compass": None, "control.navigation": False}),
    ],
)
def test_wiring_with_a_gps_or_a_compass_that_has_no_fault(tmp_path, table, changes):
    assert wiring_faults(bake_aircraft(wired(load_airframe(saved(tmp_path, table, changes))))) == []


def test_true_wiring_that_swaps_a_servo_for_a_motor_is_not_flown(bitwing, tmp_path):
    true = saved(tmp_path, AEROPLANE, {"board.servos.pins": [10], "board.motors.pins": [12, 13]})
    (scenario := tmp_path / "own.toml").write_text(
        f'format = 1\nvehicle = "aeroplane"\ntruth.airframe = "{true}"\n'
        'expect = [{ signal = "mode", least = 1 }]\n'
    )
    result = bitwing("hil", "flying-wing", "--pins", "--scenario", scenario)
    assert (result.status, "[board.servos] needs 2 pins" in result.err) == (2, True), result.err


def test_a_wings_own_main_finds_its_receiver_on_sbus():
    glider = load_airframe("glider")
    assert wired(glider).board.receiver.part == "crsf"
    assert wired(glider, by_hand=True).board.receiver == wired(load_airframe("quad")).board.receiver


def test_a_multirotor_gets_none_of_a_wings_drivers():
    files = package_files("armv6m", bake_aircraft(load_airframe("five-inch")), wired=True)
    assert "bitwing_board/drivers/beeper.mpy" in files
    assert [name for name in files if "/wing_" in name] == []
    assert [name for name in files if re.search("gps|ublox|qmc|pio_log|pico_port", name)] == []


def test_only_the_drivers_that_it_uses_are_packaged(tmp_path):
    files = package_files("armv6m", bake_aircraft(load_airframe(saved(tmp_path, WING))), wired=True)
    drivers = {name.rpartition("/")[2].removesuffix(".mpy") for name in files if "drivers/" in name}
    assert drivers == {
        "chip",
        "framed",
        "ibus",
        "mpu6050",
        "ms4525do",
        "pico_i2c",
        "pico_uart",
        "pins",
        "receiver",
        "watchdog",
    }


def test_another_board_gets_every_driver_and_no_main(bitwing):
    with installed_port() as port:
        refused = bitwing("flash", "five-inch", "--board", port, "--main")
        assert (refused.status, "--main is for a Pico" in refused.err) == (2, True)
        assert bitwing("flash", "quad", "--board", port, "--main").status == 2
        assert bitwing("flash", "five-inch", "--board", port, "--json").json["wired"] is False
        with open_board(port) as board:
            found = hashes(board.repl, ["/main.py", "/lib/bitwing_board"])
    assert "/lib/bitwing_board/drivers/ibus.mpy" in found
    assert not {"/main.py", "/lib/bitwing_board/wiring.mpy"} & set(found)


@pytest.mark.parametrize(
    ("board", "timeouts_ms", "writes"),
    [
        ("Raspberry Pi Pico with RP2040", [250], {0x4005B000: 1 << 30}),
        ("Raspberry Pi Pico2 with RP2350", [250], {0x400DB000: 1 << 30}),
        ("Raspberry Pi Pico2 with RP2350-RISCV", [250], {0x400DB000: 1 << 30}),
        ("Generic ESP32 module with ESP32", [250, 1 << 29], {}),
        ("Generic ESP32S3 module with ESP32S3", [250, 1 << 29], {}),
    ],
)
def test_the_watchdog_stops_as_each_chip_needs(monkeypatch, board, timeouts_ms, writes):
    """No emulator has these chips, so this checks only the calls, against their ports' source."""
    monkeypatch.setattr(sys.implementation, "_machine", board, raising=False)
    asked = []
    timer = SimpleNamespace(feed=lambda: None)
    machine = SimpleNamespace(WDT=lambda timeout: asked.append(timeout) or timer, mem32={})
    monkeypatch.setitem(sys.modules, "machine", machine)
    watchdog = Watchdog()
    asked.clear()
    machine.mem32.clear()
    watchdog.start()
    watchdog.stop()
    assert (asked, machine.mem32) == (timeouts_ms, writes)


def test_a_watchdog_that_could_not_be_stopped_is_refused(monkeypatch):
    monkeypatch.setattr(sys.implementation, "_machine", "PYBv1.1 with STM32F405RG", raising=False)
    with pytest.raises(ValueError, match="STM32F405RG"):
        Watchdog()
