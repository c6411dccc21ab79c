"""The drivers' kernels: their proofs, and their results against the makers' formulas and vectors."""

import inspect
import math
import random
import struct
from array import array
from fractions import Fraction

import pytest

from bitwing.compiler.lower import lower
from bitwing.compiler.proof.knowledge import Address, Array, Word
from bitwing.compiler.proof.prover import Prover, Unproved
from bitwing_core.control import layout as at
from bitwing_core.devices import barometers, dshot, imu, pitot, telemetry, variometer
from bitwing_core.fixed.words import ANY_WORD
from device_kernels import (
    BOSCH_TRIM,
    INFINEON_TRIM,
    KERNELS,
    all_kernels,
    bmp280_words,
    dps310_words,
    words_of,
)


def block():
    return array("i", [0] * at.STATE)


def prove_for_any_words(kernel, sizes):
    arguments = [
        Address(Array([Word(tuple(ANY_WORD)) for _ in range(size)]), (0, 0))
        if size
        else Word(tuple(ANY_WORD))
        for size in sizes
    ]
    Prover(lower(inspect.unwrap(kernel))).run(arguments)


def test_every_kernel_is_listed():
    assert set(KERNELS) == all_kernels()


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.__name__)
def test_it_is_proved_for_any_bytes_and_any_state(kernel):
    first, *others = KERNELS[kernel]
    prove_for_any_words(kernel, [first, *others])
    with pytest.raises(Unproved):
        prove_for_any_words(kernel, [1, *(min(size, 1) for size in others)])


def bosch(trim, raw_temperature, raw_pressure):
    """The datasheet's formula for floating point, in fractions."""
    t1, t2, t3, p1, p2, p3, p4, p5, p6, p7, p8, p9 = map(Fraction, trim)
    rise = Fraction(raw_temperature, 16384) - t1 / 1024
    fine = rise * t2 + (rise / 8) ** 2 * t3
    u = fine / 2 - 64000
    offset = (u * u * p6 / 32768 + 2 * u * p5) / 4 + p4 * 65536
    sensitivity = (1 + (p3 * u * u / 524288 + p2 * u) / 524288 / 32768) * p1
    p = (1048576 - raw_pressure - offset / 4096) * 6250 / sensitivity
    return p + (p9 * p * p / 2**31 + p * p8 / 32768 + p7) / 16, fine / 5120


def infineon(trim, raw_temperature, raw_pressure):
    c0, c1, c00, c10, c01, c11, c20, c21, c30 = trim
    p, t = Fraction(raw_pressure, 253952), Fraction(raw_temperature, 253952)
    pascals = c00 + p * (c10 + p * (c20 + p * c30)) + t * (c01 + p * (c11 + p * c21))
    return pascals, Fraction(c0, 2) + c1 * t


def test_the_bmp280_gives_the_datasheets_example():
    words = block()
    assert barometers.bmp280_sample(bmp280_words(BOSCH_TRIM, 519888, 415148), words)
    assert (words[at.PRESSURE] / 16, words[at.TEMPERATURE]) == (
        pytest.approx(25767233 / 256, abs=1 / 16),
        2508,
    )


@pytest.mark.parametrize(
    ("kernel", "words_for", "formula", "trim", "temperatures", "pressures"),
    [
        (barometers.bmp280_sample, bmp280_words, bosch, BOSCH_TRIM, (300_000, 720_000), (250_000, 850_000)),
        (barometers.dps310_sample, dps310_words, infineon, INFINEON_TRIM, (15_000, 140_000), (-160_000, 240_000)),
    ],
    ids=["bmp280", "dps310"],
)  # fmt: skip
def test_a_barometer_is_within_a_tenth_of_a_pascal_of_its_formula(
    kernel, words_for, formula, trim, temperatures, pressures
):
    chooser, errors = random.Random(1), []
    while len(errors) < 1500:
        own_trim = [round(each * chooser.uniform(0.85, 1.15)) for each in trim]
        raw = chooser.randint(*temperatures), chooser.randint(*pressures)
        pascals, celsius = formula(own_trim, *raw)
        if 30_000 < pascals < 120_000 and -40 < celsius < 85:
            words = block()
            assert kernel(words_for(own_trim, *raw), words)
            assert words[at.TEMPERATURE] == pytest.approx(100 * celsius, abs=0.6)
            errors.append(abs(words[at.PRESSURE] / 16 - pascals))
    assert max(errors) < 0.1


@pytest.mark.parametrize(
    ("kernel", "own"),
    [
        (barometers.bmp280_sample, bmp280_words(BOSCH_TRIM, 0x80000, 0x80000)),
        (barometers.bmp280_sample, bmp280_words(BOSCH_TRIM, 519888, 0xFFFFF)),
        (barometers.bmp280_sample, bmp280_words([0] * 12, 519888, 415148)),
        (barometers.dps310_sample, dps310_words(INFINEON_TRIM, 0, -80_000)),
        (barometers.dps310_sample, dps310_words(INFINEON_TRIM, 70_000, 0)),
        (barometers.dps310_sample, dps310_words([0] * 9, 70_000, -80_000)),
        (imu.mpu6050_sample, words_of(bytes(13) + b"\1", imu.IMU_WORDS)),
        (imu.mpu6050_sample, words_of(b"\xff" * 14, imu.IMU_WORDS)),
        (imu.icm42688_sample, words_of(b"\1\2\3\4\5\6\7\0" + b"\x80\0" * 3, imu.IMU_WORDS)),
        (pitot.ms4525do_sample, words_of(b"\xa0\0\0\0", pitot.PITOT_WORDS)),
        (pitot.ms4525do_sample, words_of(b"\xe0\0\0\0", pitot.PITOT_WORDS)),
        (pitot.ms4525do_sample, words_of(b"\x3f\xff\0\0", pitot.PITOT_WORDS)),
    ],
)
def test_a_chip_that_has_reset_or_failed_gives_no_sample(kernel, own):
    words = block()
    assert not kernel(own, words)
    assert words == block()


@pytest.mark.parametrize(
    ("kernel", "order"),
    [(imu.mpu6050_sample, (0, 1, 2, 6, 3, 4, 5)), (imu.icm42688_sample, (6, 0, 1, 2, 3, 4, 5))],
)
def test_an_imus_sample_is_read_once(kernel, order):
    counts = [-32768, 300, -1, 32767, -256, 255, 1234]
    own, words = words_of(struct.pack(">7h", *(counts[n] for n in order)), imu.IMU_WORDS), block()
    assert kernel(own, words)
    assert [*words[at.ACCEL : at.ACCEL + 3], *words[at.GYRO : at.GYRO + 3]] == counts[:6]
    assert words[at.FRESH] == at.FRESH_IMU
    assert not kernel(own, words)


@pytest.mark.parametrize(("rises", "counts"), [(0, 192), (1, -192)])
def test_the_pitot_counts_from_the_middle_of_its_range(rises, counts):
    own, words = words_of(struct.pack(">HHB", 8000, 0x6000, rises), pitot.PITOT_WORDS), block()
    assert pitot.ms4525do_sample(own, words)
    assert (words[at.PITOT], words[at.FRESH]) == (counts, at.FRESH_PITOT)


def dshot_frames(pulses_us, least_us, most_us, servos=0):
    own = array(
        "i", [least_us, (1999 << 16) // (most_us - least_us), len(pulses_us) - servos, servos]
    )
    words, frames = block(), [array("i", [-1] * 4) for _ in range(2)]
    words[at.PULSES : at.PULSES + len(pulses_us)] = array("i", pulses_us)
    for n, each in enumerate(frames):
        dshot.dshot_frames(words, own, each, 4 * n)
    return [*frames[0], *frames[1]]


def test_dshot_gives_the_published_frames_and_stops_at_the_least_pulse():
    # With 1,999 us of range, a microsecond is a step. The least throttle, 48, is that of no pulse.
    frames = dshot_frames([1098, 2099, 2500, 100, 0, 99], 100, 2099)
    assert frames == [0x82C6, 0xFFEE, 0xFFEE, 0, 0, 0, -1, -1]


@pytest.mark.parametrize(("least_us", "most_us"), [(1000, 2000), (125, 250), (100, 2500)])
def test_dshots_throttle_is_the_pulses_share_and_never_a_command(least_us, most_us):
    for pulse_us in range(least_us + 1, most_us + 1):
        frame = dshot_frames([pulse_us], least_us, most_us)[0]
        share = (pulse_us - least_us) / (most_us - least_us)
        assert (frame >> 5) - 48 == pytest.approx(1999 * share, abs=0.54)
        assert (frame & 0x10, (frame ^ frame >> 4 ^ frame >> 8 ^ frame >> 12) & 15) == (0, 0)


@pytest.mark.parametrize("servos", range(1, 7))
def test_dshot_takes_the_outputs_after_the_servos(servos):
    frames = dshot_frames([1500] * servos + [100, 1098], 100, 2099, servos)
    assert frames == [0, 0x82C6] + [-1] * 6


@pytest.mark.parametrize("bits", [4, 8, 17, 22])
@pytest.mark.parametrize(
    ("value", "per_unit", "steps"),
    [(1.25, 100, 125), (-2.0625, 10, -21), (12.5, 36, 450), (-0.0625, 1, 0), (-250, 255, -32767)],
)
def test_a_reading_is_the_nearest_step_within_16_bits(bits, value, per_unit, steps):
    own = array("i", [0] * telemetry.TELEMETRY_WORDS)
    telemetry.take_reading(own, round(value * 2**bits), bits, per_unit)
    assert own[telemetry.READING] == steps


def variometer_notes(climb_m_s, bits=17):
    """The first two, as their pitch in Hz and their length in seconds."""
    own = words_of(struct.pack("<ii", 2000, bits), variometer.VARIOMETER_WORDS)
    word = round(climb_m_s * 2**bits)
    return [(variometer.variometer_note(own, word), own[variometer.NOTE_US] / 1e6) for _ in "ab"]


@pytest.mark.parametrize(
    ("climb_m_s", "hz", "beeps_per_s"),
    [(0.2, 1050, 2.2), (1, 1250, 3), (2.5, 1625, 4.5), (4, 2000, 6), (200, 2000, 6)],
)
def test_the_variometers_pitch_and_rate_rise_with_climb(climb_m_s, hz, beeps_per_s):
    half_s = pytest.approx(0.5 / beeps_per_s, rel=1e-3)
    assert variometer_notes(climb_m_s) == [(pytest.approx(hz, abs=1), half_s), (0, half_s)]


@pytest.mark.parametrize(
    ("climb_m_s", "hz"), [(0.19, 0), (0, 0), (-2, 0), (-2.01, 500), (-200, 500)]
)
def test_the_variometer_has_a_dead_band_and_drones_in_strong_sink(climb_m_s, hz):
    assert [pitch for pitch, _ in variometer_notes(climb_m_s)] == [hz, hz]


def test_the_crc_gives_its_check_value():
    own = array("i", [2, 0, 0])
    telemetry.frame_crc(words_of(b"\xc8\x0a123456789", 8), own)
    assert own[telemetry.CRC] == 0xBC


def test_a_bearing_is_in_ten_thousandths_of_a_radian():
    own = array("i", [0] * telemetry.TELEMETRY_WORDS)
    for degrees in range(-179, 180):
        y, x = (round(f(math.radians(degrees)) * 2**27) for f in (math.sin, math.cos))
        assert telemetry.bearing(own, y, x) == pytest.approx(1e4 * math.radians(degrees), abs=2.5)
        assert own[telemetry.LENGTH] == pytest.approx(2**27, rel=1e-4)
