"""The device models alone, against published vectors and their makers' formulas."""

import statistics
import struct
from itertools import pairwise

import pytest

from bitwing.virtual.devices.barometers import Bmp280, Bmp280Trim, Dps310, Dps310Trim
from bitwing.virtual.devices.battery import Divider
from bitwing.virtual.devices.crsf import crc8, crsf_frame
from bitwing.virtual.devices.imus import Icm42688, Mpu6050
from bitwing.virtual.devices.loads import Beeper, Servo
from bitwing.virtual.devices.pitot import Ms4525do
from bitwing.virtual.devices.receivers import Crsf, Ibus, Sbus
from bitwing.virtual.devices.speed_controllers import DshotController, PwmController

MS = 1_000_000
# Four standard deviations of a sensor's noise, in counts.
NOISE = 4


@pytest.fixture(scope="session", autouse=True)
def _pico_tools():
    """These need none."""


def read(sensor, register, count, at_s):
    sensor.advance(at_s)
    sensor.write(bytes([register]))
    data = sensor.offer()[:count]
    sensor.taken(count)
    return data


def transfer(sensor, sent, at_s):
    sensor.advance(at_s)
    answer = sensor.select(sent[0], 3, 8e6)
    if answer is not None:
        sensor.deselect(bytes(sent))
    return answer and answer[1 : len(sent)]


def tilted(imu):
    imu.rate_deg_s, imu.force_g = (100, -50, 0), (0, 0.5, -1)
    return imu


def test_an_mpu6050_sleeps_until_woken_and_after_a_brown_out():
    imu = tilted(Mpu6050())
    assert read(imu, 0x3B, 14, 0.1) == bytes(14)
    imu.write(b"\x6b\x01")
    imu.write(b"\x1b\x18\x08")
    ax, ay, az, _, *gyro = struct.unpack(">7h", read(imu, 0x3B, 14, 0.2))
    assert [ax, ay, az, *gyro] == pytest.approx([0, 4096, -8192, 1640, -820, 0], abs=NOISE)
    imu.brown_out()
    assert read(imu, 0x3B, 14, 0.3) == bytes(14)
    assert read(imu, 0x6B, 1, 0.3) + read(imu, 0x1B, 1, 0.3) == b"\x40\0"


@pytest.mark.parametrize("identity", [0x68, 0x70, 0x71, 0x73, 0x98])
def test_a_look_alike_keeps_its_identity_through_a_reset(identity):
    imu = Mpu6050(identity=identity)
    imu.write(b"\x6b\x80")
    assert read(imu, 0x75, 1, 0.1)[0] == identity


def test_noise_is_a_count_in_each_new_sample_and_none_when_frozen():
    imu = Mpu6050()
    imu.write(b"\x6b\x01")
    imu.write(b"\x19\x03\x02")  # 250 Hz
    blocks = [read(imu, 0x3B, 14, 0.0005 + n / 1000) for n in range(4, 4004)]
    assert sum(a != b for a, b in pairwise(blocks)) == pytest.approx(999, abs=2)
    rates = [struct.unpack(">7h", block)[4] for block in blocks]
    assert statistics.stdev(rates) == pytest.approx((1 + 1 / 12) ** 0.5, abs=0.1)
    imu.is_frozen = True
    assert read(tilted(imu), 0x3B, 14, 5) == blocks[-1]


def test_an_icm42688_is_invalid_until_it_has_started():
    imu = tilted(Icm42688())

    def sample(at_s):
        return struct.unpack(">7h", transfer(imu, [0x9D, *bytes(14)], at_s))

    assert sample(0.01) == (-32768,) * 7
    transfer(imu, [0x4E, 0x0F], 0.01)
    assert sample(0.05)[1:] == pytest.approx((0, 1024, -2048, -32768, -32768, -32768), abs=NOISE)
    assert sample(0.06)[4:] == pytest.approx((1640, -820, 0), abs=NOISE)
    transfer(imu, [0x4F, 0x26], 0.06)
    assert sample(0.07)[4] == pytest.approx(3280, abs=NOISE)
    transfer(imu, [0x11, 1], 0.07)
    assert transfer(imu, [0xF5, 0], 0.0705) is None
    assert sample(0.2) == (-32768,) * 7


def test_an_icm42688_has_banks_and_limits_on_its_bus():
    imu = Icm42688()
    transfer(imu, [0x76, 1], 0.01)
    transfer(imu, [0x4E, 0x0F], 0.01)
    assert transfer(imu, [0xF5, 0], 0.01) != b"\x47"
    transfer(imu, [0x76, 0], 0.01)
    assert transfer(imu, [0xF5, 0], 0.01) + transfer(imu, [0xCE, 0], 0.01) == b"\x47\0"
    assert [imu.select(0xF5, mode, 1e6) is not None for mode in range(4)] == [1, 0, 0, 1]
    assert imu.select(0xF5, 0, 31.25e6) is None


def test_a_bmp280_gives_the_counts_of_its_datasheets_example():
    barometer = Bmp280()
    barometer.pressure_pa, barometer.temperature_c = 25767233 / 256, 128422 / 5120
    assert struct.unpack("<Hhh", read(barometer, 0x88, 6, 0)) == (27504, 26435, -1000)
    barometer.write(b"\xf4\xb5")  # Once, with both at x16: 75.9 ms.
    assert read(barometer, 0xF7, 6, 0.075) == b"\x80\0\0" * 2
    data = read(barometer, 0xF7, 6, 0.076)
    counts = [int.from_bytes(data[at : at + 3]) >> 4 for at in (0, 3)]
    assert counts == pytest.approx([415148, 519888], abs=NOISE)
    barometer.pressure_pa = 90_000
    assert read(barometer, 0xF7, 6, 1) == data


def test_a_bmp280_takes_other_trim():
    barometer = Bmp280(trim=Bmp280Trim(t1=28000, t2=25600, t3=0))
    barometer.write(b"\xf5\x00\xf4\xb7")
    # With no T3, f = (t / 16 - T1) T2 / 2^10, and 25 C is an f of 128,000.
    counts = int.from_bytes(read(barometer, 0xFA, 3, 0.1)) >> 4
    assert counts == pytest.approx(16 * (28000 + 128_000 / 25), abs=NOISE)


def dps310_counts(barometer, shifts):
    read(barometer, 0x08, 1, 0.05)
    barometer.write(b"\x06\x54\xd4")
    barometer.write(bytes([0x09, shifts]))
    barometer.write(b"\x08\x07")
    data = read(barometer, 0, 6, 0.1)
    return [int.from_bytes(data[at : at + 3], signed=True) for at in (0, 3)]


def test_a_dps310_inverts_its_makers_formula():
    trim = Dps310Trim(200, -250, 80000, -50000, -2000, 1000, -10000, 100, -1000)
    barometer = Dps310(trim=trim)
    assert read(barometer, 0x08, 1, 0.039) == b"\0"
    assert read(barometer, 0x10, 8, 0.04).hex() == "0c8f0613880f3cb0"
    # At p = -0.5 and t = 0.3, this is 80000 + 25000 - 2500 + 125 + 0.3 (-2000 - 500 + 25).
    barometer.pressure_pa, barometer.temperature_c = 101_882.5, 25
    expected = pytest.approx([-0.5 * 253952, 0.3 * 253952], abs=NOISE)
    assert dps310_counts(barometer, shifts=0x0C) == expected
    assert [read(barometer, 0x08, 1, at_s)[0] for at_s in (0.1, 0.11)] == [0xC7, 0xF7]
    assert dps310_counts(Dps310(trim=trim), shifts=0)[1] != pytest.approx(0.3 * 253952, rel=0.1)


@pytest.mark.parametrize(("is_reversed", "sign"), [(False, -1), (True, 1)])
def test_an_ms4525do_is_new_once_for_each_conversion(is_reversed, sign):
    pitot = Ms4525do(is_reversed=is_reversed, offset_counts=10)
    pitot.pressure_pa = 1000
    pitot.write(b"\0")
    pitot.advance(0.0019)
    assert pitot.offer()[0] >> 6 == 2
    pitot.advance(0.002)
    pressure, temperature = struct.unpack(">HH", pitot.offer())
    assert pressure == pytest.approx(8191.5 + sign * 960.46, abs=NOISE)
    assert temperature >> 5 == pytest.approx(75 * 2047 / 200, abs=NOISE)
    pitot.taken(4)
    assert struct.unpack(">HH", pitot.offer()) == (2 << 14 | pressure, temperature)


def test_a_divider_clips_at_the_converters_range():
    divider = Divider(11)
    divider.voltage_v = 18.15
    assert divider.counts() == pytest.approx(4095 / 2, abs=NOISE)
    divider.voltage_v = 40
    assert divider.counts() == 4095


CENTRED = "e0031ff8c0073ef0810f7c" * 2


def test_the_receivers_send_the_published_frames():
    assert crc8(b"123456789") == 0xBC
    assert Crsf().frame().hex() == f"c81816{CENTRED}ad"
    assert Sbus().frame().hex() == f"0f{CENTRED}0000"
    assert Ibus().frame().hex() == f"2040{'dc05' * 14}51f3"


def test_each_receiver_loses_its_signal_in_its_own_way():
    crsf, sbus, ibus = receivers = Crsf(), Sbus(), Ibus()
    for receiver in receivers:
        receiver.has_signal = False
        receiver.channels[0] = 1700
    assert [frame[2] for _, frame in crsf.frames(1000 * MS)] == [0x14] * 10
    assert sbus.frame()[23] == 0x0C
    assert struct.unpack_from("<4H", ibus.frame(), 2) == (1500, 1500, 900, 1500)


def test_a_line_loses_its_share_of_bytes():
    receiver = Sbus()
    receiver.lost_share = 0.1
    sent = [byte for _, frame in receiver.frames(14_000 * MS) for byte in frame]
    assert (len(sent), sent.count(None)) == (25_000, pytest.approx(2500, abs=200))


def test_telemetry_is_decoded_across_pieces_and_past_a_bad_frame():
    telemetry = Crsf().telemetry
    stream = (
        crsf_frame(0x08, bytes.fromhex("00a8 007b 0001f4 32"))
        + crsf_frame(0x21, b"BAD\0").replace(b"BAD", b"BED")
        + crsf_frame(0x1E, bytes.fromhex("2710 d8f0 0000"))
        + crsf_frame(0x07, bytes.fromhex("ff38"))
        + crsf_frame(0x21, b"ANGLE\0")
        + crsf_frame(0x0A, bytes.fromhex("0168"))
        + crsf_frame(0x0D, bytes.fromhex("01 ffce 00fa"))
    )
    for at in range(0, len(stream), 5):
        telemetry.hear(stream[at : at + 5])
    assert (telemetry.battery, telemetry.attitude) == ((16.8, 12.3, 500, 50), (1, -1, 0))
    assert (telemetry.climb_m_s, telemetry.mode) == (-2, "ANGLE")
    assert (telemetry.frames, telemetry.bad_frames) == (6, 1)
    assert (telemetry.airspeed_m_s, telemetry.temperatures) == (10, {1: -5})


def pulse(load, width_us, from_ms, until_ms):
    for start_ns in range(from_ms * MS, until_ms * MS, 2500_000):
        load.follow([start_ns, start_ns + width_us * 1000])
    load.advance(until_ms * MS)


def test_a_pwm_controller_arms_at_zero_throttle_and_stops_with_no_signal():
    motor = PwmController()
    pulse(motor, 1500, 0, 1000)
    assert motor.throttle == 0
    pulse(motor, 1000, 1000, 1400)
    pulse(motor, 1250, 1400, 1500)
    assert motor.throttle == 0.25
    motor.advance(1610 * MS)
    pulse(motor, 1250, 1610, 1700)
    assert motor.throttle == 0


def test_a_pwm_controller_learns_its_range_only_at_power_up():
    motor = PwmController(1148, 1832)
    pulse(motor, 1148, 0, 400)
    pulse(motor, 2000, 400, 500)
    pulse(motor, 1000, 500, 600)
    assert (motor.low_us, motor.high_us) == (1148, 1832)
    motor.brown_out()
    pulse(motor, 2000, 600, 1000)
    assert motor.throttle == 0
    pulse(motor, 1000, 1000, 1400)
    pulse(motor, 1117, 1400, 1500)
    assert motor.throttle == pytest.approx(0.117)


def dshot(motor, word, from_ms, until_ms, bit_ns=3333, highs_ns=(1250, 2500), bits=16):
    for start_ns in range(from_ms * MS, until_ms * MS, MS):
        for n in range(bits):
            rise_ns = start_ns + n * bit_ns
            motor.follow([rise_ns, rise_ns + highs_ns[word >> 15 - n & 1]])
    motor.advance(until_ms * MS)


@pytest.mark.parametrize(("word", "throttle"), [(0x0606, 0), (0x82C6, 998 / 1999), (0xFFEE, 1)])
def test_a_dshot_controller_takes_the_published_frames_once_armed(word, throttle):
    motor = DshotController(300)
    dshot(motor, word, 0, 500)
    assert not motor.is_armed
    dshot(motor, 0, 500, 900)
    dshot(motor, word, 900, 910)
    assert (motor.throttle, motor.frames, motor.bad_frames) == (pytest.approx(throttle), 910, 0)
    motor.advance(1020 * MS)
    assert (motor.throttle, motor.is_armed) == (0, False)


@pytest.mark.parametrize(
    "fault", [{"word": 0x82C9}, {"bit_ns": 4000}, {"highs_ns": (1800, 2500)}, {"bits": 15}], ids=str
)
def test_a_dshot_controller_refuses_a_bad_frame(fault):
    motor = DshotController(300)
    dshot(motor, **{"word": 0x82C6, "from_ms": 0, "until_ms": 1} | fault)
    dshot(motor, 0, 1, 2)
    assert (motor.frames, motor.bad_frames) == (1, 1)


def test_a_servos_mean_is_over_time_and_it_holds_its_place():
    servo = Servo()
    servo.follow([0, 2 * MS])
    servo.advance(8 * MS)
    assert servo.mean_pulse_us() == (2 * 1500 + 6 * 2000) / 8
    servo.advance(1000 * MS)
    assert servo.mean_pulse_us() == 2000


def test_a_passive_beeper_needs_a_tone():
    active, passive = Beeper(), Beeper(is_active=False)
    for beeper in (active, passive):
        beeper.follow([0, 100 * MS])
    assert (active.beeps, passive.beeps) == ([(0, 0.1)], [])
    pulse(passive, 1250, 200, 300)
    assert (passive.beeps, passive.tone_hz, passive.is_sounding) == ([(0.2, 0.29875)], 400, True)
    passive.advance(310 * MS)
    assert not passive.is_sounding
