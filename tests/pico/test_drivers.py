"""The drivers on the rp2 firmware, against the parts' models. The heap is locked throughout."""

import math
import shutil

import pytest

from airframe_files import GLIDER, HEXA, bundled, saved
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.deploy.install import installed_image
from bitwing.deploy.wiring import MAIN
from bitwing.deploy.wiring_faults import worst_pass_us
from bitwing.link.board import open_board
from bitwing.link.files import hashes, read_file, write_file
from bitwing.logs.on_board import stored_logs
from bitwing.virtual.devices.barometers import Bmp280
from bitwing.virtual.devices.imus import Mpu6050
from bitwing.virtual.pico.chip import powered_pico
from bitwing.virtual.pico.port import served
from bitwing_core.control import layout as at
from pico_stand import standing

pytestmark = pytest.mark.slow

# As on an ESP32. Its last sensor counts the bytes of heap that are used, with the heap unlocked.
PORTABLE = b"""
import gc
from machine import ADC, I2C, SPI, UART, Pin
from bitwing_board.drivers import crsf, dps310, dshot, icm42688, pins, spi, watchdog
from bitwing_board.loop import FlightLoop
from bitwing_core.control.layout import MODE, PITOT
class Garbage:
    at_arming = 0
    def read(self, block):
        if block[MODE] and loop.ticks % 16 == 0:
            self.at_arming = self.at_arming or gc.mem_alloc()
            block[PITOT] = 1 + gc.mem_alloc() - self.at_arming
bus = SPI(0, 8_000_000, sck=Pin(18), mosi=Pin(19), miso=Pin(16))
garbage = Garbage()
garbage.at_arming = 0
sensors = [
    icm42688.ICM42688(spi.SpiDevice(bus, Pin(17, Pin.OUT, value=1)), 1000),
    dps310.DPS310(I2C(0, sda=Pin(20), scl=Pin(21), timeout=2000)),
    crsf.CRSF(UART(1, 420_000, tx=Pin(4), rx=Pin(5))),
    pins.BatteryDivider(ADC(Pin(26))),
    garbage,
]
loop = FlightLoop(sensors, dshot.DShot([10, 11, 12, 13], 300, 1000, 2000), watchdog.Watchdog())
loop.run()
"""
OWN_SENSOR = b"""
from bitwing_board.wiring import flight_loop
from bitwing_core.control.layout import PITOT
class Identity:
    def __init__(self, device):
        self.device, self.byte = device, bytearray(1)
    def read(self, block):
        self.device.read(0x0D, self.byte)
        block[PITOT] = self.byte[0]
flight_loop(lambda buses: [Identity(buses[0].device(0x77))]).run()
"""


def test_the_pilot_is_told_the_battery_the_attitude_the_mode_and_why_it_will_not_arm():
    with standing("five-inch") as stand:
        heard, beeps = stand.parts.receiver.telemetry, stand.parts.beeper.beeps
        stand.sticks(throttle=0.5)
        stand.run(0.3)
        assert (heard.mode, heard.battery.voltage_v) == ("!THROTTLE HIGH", 16.0)
        stand.sticks(throttle=0, mode=0.5)
        stand.run(0.3)
        assert heard.mode == "READY"

        # The chip's y is to the left and its z is up, so this rolls right and raises the nose.
        stand.parts.imu.rate_deg_s = 100, -50, 0
        stand.run(0.1)
        stand.parts.imu.rate_deg_s = 0, 0, 0
        stand.take_off()
        stand.sticks(throttle=0.9)
        stand.parts.imu.force_g = 0, 0, 1.15
        stand.run(0.5)
        roll = math.atan2(stand["down_y"], stand["down_z"])
        assert (heard.mode, heard.bad_frames) == ("HEIGHT", 0)
        assert heard.attitude[:2] == pytest.approx((-math.asin(stand["down_x"]), roll), abs=0.02)
        assert min(heard.attitude[:2]) > 0.04
        assert heard.climb_m_s == pytest.approx(stand["climb_m_s"], abs=0.15)
        assert heard.climb_m_s > 0.2
        assert beeps[-1][1] - beeps[-1][0] == pytest.approx(0.45, abs=0.08)

        stand.parts.receiver.has_signal = False
        stand.run(1.3)
        assert heard.mode == "!FAILSAFE"
        assert beeps[-1][1] > stand.pico.now_s - 0.8


def test_sensors_that_reset_and_a_bus_that_sticks_come_back_with_no_overrun():
    with standing("five-inch") as stand:
        parts = stand.parts
        parts.receiver.period_ns = 2_003_000
        stand.take_off()
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(101_325, abs=2)
        parts.imu.brown_out()
        parts.barometer.brown_out()
        parts.barometer.pressure_pa = 101_000
        stand.run(0.1)
        assert (stand["mode"], stand["imu_age_us"]) == (at.ARMED, 0)
        assert stand.block[at.ACCEL + 2] == pytest.approx(2048, abs=5)
        stand.run(0.4)
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(101_000, abs=2)

        stand.pico.stick_bus(True)
        stand.run(0.15)
        assert stand.block[at.PRESSURE] == 0
        stand.pico.stick_bus(False)
        stand.run(0.15)
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(101_000, abs=2)
        assert [motor.bad_frames for motor in parts.motors] == [0] * 4
        timing = stand.timing()
        with served(stand.pico) as port, open_board(port, reset=False) as board:
            (log,) = stored_logs(board.repl)
    assert (timing.overruns, log.name) == (0, "flight-0001.bwlog")


@pytest.mark.parametrize(
    "identity",
    [0x68, 0x70, *(pytest.param(each, marks=pytest.mark.soak) for each in (0x71, 0x73, 0x98))],
)
def test_an_mpu_that_loses_power_is_never_read_at_the_wrong_range(identity):
    """An MPU-6500 comes back awake, and reads 8 g where it read 1."""
    with standing("quad", imu=Mpu6050(identity=identity)) as stand:
        stand.take_off()
        stand.parts.imu.is_present = False
        stand.run(0.012)
        stand.parts.imu.brown_out()
        stand.parts.imu.is_present = True
        seen = []
        for _ in range(40):
            stand.run(0.004)
            seen.append(stand.block[at.ACCEL + 2])
        assert (stand["mode"], stand["imu_age_us"]) == (at.ARMED, 0)
    assert seen == pytest.approx([2048] * 40, abs=6)


def test_a_bme280_serves_as_a_bmp280():
    with standing("glider", barometer=Bmp280(identity=0x60)) as stand:
        stand.parts.barometer.pressure_pa = 90_000
        stand.run(0.5)
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(90_000, abs=2)


def test_a_wing_reads_three_sensors_on_one_bus_and_moves_its_servos_at_50_hz():
    with standing("glider") as stand:
        parts = stand.parts
        parts.pitot.pressure_pa, parts.barometer.pressure_pa = 200, 90_000
        pulses = parts.servos[0].pulses
        stand.run(0.5)
        assert stand.block[at.PITOT] == pytest.approx(200 * 0.95046, abs=4)
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(90_000, abs=2)
        assert (stand["imu_age_us"], stand["pitot_age_us"] < 30_000) == (0, True)
        assert parts.servos[0].pulses - pulses == 25


@pytest.mark.parametrize("part", ["dshot150", "dshot600"])
def test_six_motors_take_both_pios_and_a_passive_beeper_its_tone(tmp_path, part):
    board = {
        "imu": {"part": "icm42688", "sck": 14, "mosi": 15, "miso": 12, "cs": 13},
        "receiver": {"part": "ibus", "rx": 17},
        "motors": {"part": part, "pins": [0, 2, 4, 6, 8, 10]},
        "beeper": {"pin": 22, "tone_hz": 2700},
    }
    with standing(saved(tmp_path, HEXA, {"board": board})) as stand:
        stand.take_off()
        stand.run(0.1)
        sent_us = list(stand.block[at.PULSES : at.PULSES + 6])
        assert [motor.pulse_us for motor in stand.parts.motors] == pytest.approx(sent_us, abs=4)
        assert min(sent_us) > 1200
        assert stand.parts.beeper.tone_hz == pytest.approx(2700, rel=0.01)
        # This is sooner than the watchdog.
        stand.pico.hang()
        stand.pico.run(0.12)
        assert [motor.throttle for motor in stand.parts.motors] == [0] * 6


def test_the_portable_drivers_fly_and_a_failing_bus_makes_no_garbage():
    with standing("five-inch", PORTABLE) as stand:
        stand.take_off()
        stand.run(0.1)
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(101_325, abs=2)
        stand.parts.barometer.is_present = False
        stand.run(0.3)
        assert (stand["mode"], stand.block[at.PRESSURE], stand.block[at.PITOT]) == (at.ARMED, 0, 1)


def test_a_sensor_of_ones_own_shares_the_bus():
    with standing("five-inch", OWN_SENSOR) as stand:
        assert stand.block[at.PITOT] == 0x10
        assert stand.block[at.PRESSURE] / 16 == pytest.approx(101_325, abs=2)


@pytest.mark.soak
@pytest.mark.parametrize("name", ["five-inch", "quad", "glider"])
def test_the_highest_rate_that_flash_allows_is_held(tmp_path, name):
    rate_hz = 10**6 // worst_pass_us(wired(load_airframe(name)).board)
    with standing(saved(tmp_path, bundled(name), {"control.rate_hz": rate_hz})) as stand:
        receiver = stand.parts.receiver
        receiver.period_ns = receiver.period_ns // 2 + 3000
        stand.take_off()
        stand.run(15)
        timing = stand.timing()
    assert (timing.passes > 14 * rate_hz, timing.overruns) == (True, 0)


def test_flash_writes_main_only_on_request_and_never_over_another(bitwing, tmp_path, monkeypatch):
    wiring = wired(load_airframe("glider")).board.model_dump(exclude_unset=True)
    path = saved(tmp_path, GLIDER, {"board": wiring})
    image = shutil.copy(installed_image("virtual:pico"), tmp_path / "flash")
    # Three whole checks would take a minute here, and test_virtual_pico.py makes one.
    monkeypatch.setattr("bitwing.flash.plan.subjects", lambda *_: [])
    monkeypatch.setattr("bitwing.flash.FLASH_CASES", 2)
    monkeypatch.setattr("bitwing.verify.cases.EDGE_TICKS", 20)
    with powered_pico(flash=image) as pico, served(pico) as port:
        with open_board(port) as board:
            write_file(board.repl, "main.py", b"mine = 1\n")
        refused = bitwing("flash", path, "--board", port, "--main")
        assert (refused.status, "never replaces" in refused.err) == (2, True)
        with open_board(port) as board:
            assert read_file(board.repl, "main.py") == b"mine = 1\n"
            board.repl.run("import os\nos.remove('main.py')")
        flashed = bitwing("flash", path, "--board", port)
        assert (flashed.status, "no main.py" in flashed.out) == (0, True)
        assert "sbus.mpy" in flashed.out
        # With no main.py, the bench test makes the loop itself. Nothing is on these pins.
        assert "no_imu" in bitwing("check", "--board", port, "--json").json["refusals"]
        with monkeypatch.context() as patch:
            patch.setattr("bitwing.verify.run.Outcome.passed", False)
            assert bitwing("flash", path, "--board", port, "--main").status == 1
        with open_board(port) as board:
            assert hashes(board.repl, ["main.py"]) == {}
        flashed = bitwing("flash", path, "--board", port, "--main", "--json").json
        assert (flashed["wired"], flashed["files_written"]) == (True, 0)
        with open_board(port) as board:
            assert read_file(board.repl, "main.py") == MAIN
    assert len(MAIN.splitlines()) == 2
