"""The SBUS driver on a timed line. Sweeps run its source on CPython; a board must hear the same."""

import importlib
import itertools
import random
import time

import pytest

from airframe_files import QUAD, saved
from bitwing.airframe.reader import BUNDLED_FOLDER, load_airframe
from bitwing.link.board import open_board
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.control import layout as at
from bitwing_core.devices.sbus import sbus_channels
from board.timed_line import BYTE_US, HIGH, LOW, MIDDLE, Uart, frame, listen
from flights import baked
from support import ROOT, installed_port

PLACES = at.TIME, at.FRESH, at.CHANNELS
FRAME_US = 25 * BYTE_US
PERIODS_US = [*range(6000, 14001, 1000), 6300, 9090, 13333]
RATES_HZ = [100, 125, 143, 200, 250, 333, 400, 500, 1000, 2000]
RESTING = [MIDDLE, MIDDLE, MIDDLE, LOW, LOW]
# A Futaba's sticks, held where bytes 1 to 3 are 00 04 0F: the flags, end and header of a frame.
TWO_FACED = {"roll": 1024, "pitch": 480, "throttle": 352, "yaw": 1024, "arm": 1696, "rest": 1024}
TWO_FACED_CHANNELS = [1024, 480, 1024, 352, 1696]


@pytest.fixture(scope="module")
def sbus():
    with pytest.MonkeyPatch.context() as patch:
        half = 1 << 29
        patch.setattr(time, "ticks_diff", lambda a, b: (a - b + half) % (2 * half) - half, False)
        module = importlib.import_module("bitwing_board.drivers.sbus")
    # Viper takes any buffer as words.
    module.sbus_channels = lambda frame, *rest: sbus_channels(memoryview(frame).cast("i"), *rest)
    return module.SBUS


@pytest.fixture
def hear(sbus):
    def run(bursts, period_us=7000, rate_hz=250, start_us=0, times_us=None, room=288):
        uart = Uart(bursts, period_us, start_us, room)
        end_us = start_us + len(bursts) * period_us
        times_us = times_us or range(0, end_us, 10**6 // rate_hz)
        # The clock wraps 40 ms in.
        return listen(
            sbus(uart), uart, baked("quad").new_block(), PLACES, times_us, (1 << 30) - 40_000
        )

    return run


def longest_wait_us(heard):
    return max(later - earlier for (earlier, _), (later, _) in itertools.pairwise(heard))


def without(whole, *places):
    return [None if place in places else byte for place, byte in enumerate(whole)]


def flipped(whole, bit):
    return (int.from_bytes(whole, "little") ^ 1 << bit).to_bytes(25, "little")


def test_a_captured_frame_is_read(hear):
    # From vJoySerialFeeder's issue 3. It holds the header's byte three times.
    captured = bytes.fromhex("0FE5031FF8C0073EF0810F7CE00306F880913DF0810F7C0000")
    assert hear([captured] * 4)[-1][1] == [997, 992, 992, 992, 992]


@pytest.mark.parametrize("period_us", PERIODS_US)
def test_it_starts_at_any_phase_and_then_hears_every_frame(hear, period_us):
    for rate_hz, cut in itertools.product(RATES_HZ, range(26)):
        tick_us = 10**6 // rate_hz
        heard = hear([frame()] * 10, period_us, rate_hz, start_us=-cut * BYTE_US)
        assert heard[0][0] <= 2 * period_us + FRAME_US + tick_us
        assert heard[-1][0] >= 8 * period_us - tick_us
        assert longest_wait_us(heard) <= period_us + tick_us
        assert all(channels == RESTING for _, channels in heard)


@pytest.mark.parametrize("period_us", PERIODS_US)
@pytest.mark.parametrize(("sticks", "channels"), [({}, RESTING), (TWO_FACED, TWO_FACED_CHANNELS)])
def test_a_lost_byte_costs_only_its_frame(hear, period_us, sticks, channels):
    whole = frame(**sticks)
    lead_in = [frame(**sticks | {"roll": channels[0] + 17})] * 3 + [whole] * 2
    for rate_hz, place in itertools.product(RATES_HZ, range(25)):
        bursts = [*lead_in, without(whole, place), *[whole] * 5]
        heard = hear(bursts, period_us, rate_hz, start_us=37 * place)
        assert longest_wait_us(heard) <= 2 * period_us + 10**6 // rate_hz
        assert heard[-1][0] >= 9 * period_us
        assert all(found == channels for when, found in heard if when > 5 * period_us + 1000)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_sticks_that_look_like_a_frames_end_are_never_misread_at_power_on(hear, rate_hz):
    # The two clocks differ by 0.3%. Were they locked, the line could not say which reading is right.
    for period_us, cut in itertools.product((6018, 7021, 10030, 14042), range(25)):
        heard = hear([frame(**TWO_FACED)] * 150, period_us, rate_hz, start_us=-cut * BYTE_US)
        assert len(heard) > 5
        assert all(channels == TWO_FACED_CHANNELS for _, channels in heard)


def test_two_damaged_headers_do_not_lock_it_to_the_wrong_reading(hear):
    whole = frame(**TWO_FACED)
    lead_in = [frame(**TWO_FACED | {"roll": 1041})] * 3 + [whole] * 3
    heard = hear([*lead_in, flipped(whole, 0), flipped(whole, 0), *[whole] * 9], 6000, 100)
    assert [channels for when, channels in heard if when > 66_000] == [TWO_FACED_CHANNELS] * 4


def test_a_frame_of_few_channels_is_told_from_its_other_reading(hear):
    sparse = TWO_FACED | {"throttle": 0, "yaw": 0, "arm": 0, "rest": 0}
    whole = frame(**sparse)
    bursts = [frame(**sparse | {"roll": 1041})] * 3 + [whole, without(whole, 0), *[whole] * 9]
    assert hear(bursts, 6000, 100)[-1][1] == [1024, 480, 0, 0, 0]


def test_a_frame_from_before_a_break_does_not_choose_the_wrong_reading(hear):
    whole = frame(**TWO_FACED)
    before = whole[3:15] + b"\x55" * 11 + bytes(2)  # Half of it is as the wrong reading has it.
    heard = hear([before] * 3 + [b""] * 30 + [without(whole, 0), *[whole] * 99], 6018, 100)
    assert {tuple(each) for when, each in heard if when > 10**5} == {tuple(TWO_FACED_CHANNELS)}


def test_a_silence_ends_a_frame_that_was_cut_short(hear):
    # With the next frame's first three bytes, it would have the right shape.
    whole = frame(1024, 1024, 352, 1024, 352, 1024)
    heard = hear([whole] * 3 + [frame(roll=HIGH)[:22]] + [whole] * 3, rate_hz=1000)
    assert [channels[0] for _, channels in heard] == [1024] * 5


def test_what_came_before_the_first_poll_is_dropped(hear):
    heard = hear([frame()] * 20 + [frame(roll=HIGH)] * 20, times_us=range(200_000, 280_000, 4000))
    assert {channels[0] for _, channels in heard} == {HIGH}


@pytest.mark.parametrize("end", [0x00, 0x04, 0x14, 0x24, 0x34, 0x08])
@pytest.mark.parametrize("rate_hz", [100, 250, 2000])
def test_every_end_is_read_among_telemetry_and_second_frames(hear, end, rate_hz):
    chooser = random.Random(end)
    slots = [b"".join(b"\x83" + chooser.randbytes(2) for _ in range(n % 9)) for n in range(90)]
    second = b"\x2f" + frame()[1:]
    bursts = [frame(end=end) + (second if n % 7 == 0 else slot) for n, slot in enumerate(slots)]
    heard = hear(bursts, 14000, rate_hz)
    assert [channels for _, channels in heard] == [RESTING] * 89


@pytest.mark.parametrize(
    "changes", [{"end": 0x01}, {"flags": 0x04}, {"flags": 0x08}, {"flags": 0x10}]
)
def test_a_wrong_end_and_a_receiver_without_signal_are_not_heard(hear, changes):
    assert hear([frame(**changes)] * 20) == []


@pytest.mark.parametrize("room", [64, 288])
@pytest.mark.parametrize("rate_hz", [100, 250, 1000])
def test_an_overflowed_buffer_is_dropped_and_the_present_is_heard(hear, room, rate_hz):
    tick_us = 10**6 // rate_hz
    for period_us, late_us in itertools.product((6000, 7000, 14000), range(0, 14000, 700)):
        resumes_us = 400_000 + late_us
        bursts = [frame()] * (300_000 // period_us) + [frame(roll=HIGH)] * (200_000 // period_us)
        times_us = [*range(0, 50_000, tick_us), *range(resumes_us, 480_000, tick_us)]
        heard = hear(bursts, period_us, times_us=times_us, room=room)
        after = [(when, channels[0]) for when, channels in heard if when >= resumes_us]
        assert {roll for _, roll in after} == {HIGH}
        assert after[0][0] - resumes_us <= 2 * period_us + FRAME_US + tick_us


@pytest.mark.parametrize("rate_hz", [5, 15])
def test_a_loop_that_is_always_late_still_hears_the_switch(hear, rate_hz):
    heard = hear([frame(arm=HIGH)] * 100 + [frame()] * 100, rate_hz=rate_hz)
    assert (heard[0][1][4], heard[-1][1][4]) == (HIGH, LOW)


@pytest.mark.parametrize("period_us", [6000, 7000, 14000])
def test_the_switch_takes_three_frames_and_a_stick_one_or_two(hear, period_us):
    moved = frame(roll=HIGH, throttle=HIGH, arm=HIGH)
    heard = hear([frame()] * 4 + [moved] * 4 + [frame(throttle=HIGH - 64)] * 4, period_us, 2000)
    rolls, _, _, throttles, arms = zip(*(channels for _, channels in heard), strict=True)
    assert rolls == (MIDDLE,) * 3 + (HIGH,) * 4 + (MIDDLE,) * 4
    assert throttles == (LOW,) * 4 + (HIGH,) * 3 + (HIGH - 64,) * 4
    assert arms == (LOW,) * 5 + (HIGH,) * 4 + (LOW,) * 2


def test_a_switch_that_jitters_still_disarms(hear):
    heard = hear(
        [frame(arm=HIGH - n % 5) for n in range(9)] + [frame(arm=LOW + n) for n in range(3)]
    )
    assert heard[0][1][4] > HIGH - 5
    assert heard[-1][1][4] < LOW + 5


@pytest.mark.parametrize("rate_hz", [100, 250, 1000])
def test_a_noisy_line_never_moves_the_switch(hear, rate_hz):
    """One byte in a hundred is lost or changed, while all the sticks move."""
    chooser, bursts = random.Random(rate_hz), []
    for n in range(5000):
        roll, pitch, throttle, yaw = (352 + abs(n * step % 2688 - 1344) for step in (3, 7, 11, 16))
        whole = frame(roll, pitch, throttle, yaw, 1696, 1024, end=4 + n % 4 * 16) + b"\x03\xc0\0"
        damage = [None, chooser.randrange(256)]
        bursts.append([chooser.choice(damage) if chooser.random() < 0.01 else b for b in whole])
    heard = hear(bursts, 7000, rate_hz)
    assert {channels[4] for _, channels in heard} == {1696}
    assert longest_wait_us(heard) < 100_000


class Aircraft:
    """The driver and the quad's tick, level and calibrated, at 250 Hz."""

    def __init__(self, sbus, airframe="quad"):
        aircraft = bake_aircraft(load_airframe(airframe))
        self._sbus, self._tick, self._start = sbus, aircraft.tick.run, aircraft.new_block()
        self._start[at.ACCEL + 2], self._start[at.BATTERY] = 2048, 28_900
        for now_us in range(0, 2_000_000, 20_000):
            self._start[at.TIME], self._start[at.FRESH] = now_us, at.FRESH_IMU
            self._tick(self._start)

    def modes(self, bursts):
        """Each mode that it passes through, on frames 7 ms apart."""
        block, uart, modes = self._start[:], Uart(bursts, 7000), []
        driver = self._sbus(uart)
        for now_us in range(0, len(bursts) * 7000, 4000):
            uart.advance(now_us)
            block[at.TIME], block[at.FRESH] = 2_000_000 + now_us, at.FRESH_IMU
            driver.read(block)
            self._tick(block)
            modes.append(block[at.MODE])
        return [mode for mode, _ in itertools.groupby(modes)]


@pytest.fixture(scope="module")
def quad(sbus):
    return Aircraft(sbus)


OFF, ON, FLYING = frame(), frame(arm=HIGH), frame(arm=HIGH, throttle=1100)
TAKE_OFF = [OFF] * 3 + [ON] * 4 + [FLYING] * 3
NO_RADIO = [b""] * 80


def test_no_flipped_bit_arms_or_disarms(quad):
    for bit in range(200):
        assert quad.modes([*[OFF] * 3, flipped(OFF, bit), *[OFF] * 4]) == [at.DISARMED]
        in_flight = quad.modes([*TAKE_OFF, flipped(FLYING, bit), *[FLYING] * 4])
        assert in_flight == [at.DISARMED, at.ARMED]


def test_the_switch_disarms_after_a_lost_byte(quad):
    modes = quad.modes([*TAKE_OFF, without(FLYING, 12), *[frame(throttle=1100)] * 4])
    assert modes == [at.DISARMED, at.ARMED, at.DISARMED]


def test_a_damaged_last_frame_does_not_turn_a_descent_into_a_stop(quad):
    assert quad.modes([*TAKE_OFF, ON, *NO_RADIO]) == [at.DISARMED, at.ARMED, at.FAILSAFE]


def test_a_damaged_throttle_does_not_permit_arming(quad):
    for place in range(4):
        bursts = [frame(throttle=1100)] * 3 + [FLYING] * place + [ON] + [FLYING] * 5
        assert quad.modes(bursts) == [at.DISARMED]


@pytest.mark.parametrize("first", [[], [OFF], [ON, OFF]], ids=["clean", "first", "second"])
@pytest.mark.parametrize("before", [[], [OFF] * 4])
def test_a_radio_that_comes_back_with_the_switch_on_does_not_arm(quad, before, first):
    assert quad.modes([*before, *NO_RADIO, *first, *[ON] * 6]) == [at.DISARMED]


def test_a_damaged_first_frame_does_not_disarm_when_the_radio_comes_back(quad):
    modes = quad.modes([*TAKE_OFF, *NO_RADIO, OFF, *[FLYING] * 5])
    assert modes == [at.DISARMED, at.ARMED, at.FAILSAFE, at.ARMED]


def test_a_futaba_arms_with_the_range_that_the_manual_gives(sbus, tmp_path):
    sensors = "[control.sensors]\nchannel_low_counts = 352\nchannel_high_counts = 1696\n"
    (path := tmp_path / "futaba.toml").write_text(
        (BUNDLED_FOLDER / "quad.toml").read_text() + sensors
    )
    bursts = [frame(1024, 1024, 352, 1024, arm, 1024, end=0x08) for arm in [352] * 4 + [1696] * 4]
    assert Aircraft(sbus, path).modes(bursts) == [at.DISARMED, at.ARMED]


def test_the_file_maps_the_channels_unless_the_driver_is_told(sbus, tmp_path):
    numbers = {"roll": 2, "pitch": 3, "yaw": 1, "throttle": 4, "arm": 16, "mode": 5}
    changes = {f"control.radio.{name}.channel": number for name, number in numbers.items()}
    aircraft = baked(saved(tmp_path, QUAD, changes))
    for given, expected in (
        ((), [200, 300, 100, 400, 600, 500]),
        ((1, 2, 4, 3, 5), [100, 200, 400, 300, 500, 0]),
    ):
        uart, block = Uart([frame(100, 200, 300, 400, 500, 600)] * 4, 7000), aircraft.new_block()
        listen(sbus(uart, given), uart, block, PLACES, range(0, 30_000, 4000))
        assert list(block[at.CHANNELS : at.BATTERY]) == expected


def test_no_single_frame_changes_the_flight_mode(sbus):
    positions = [LOW] * 3 + [HIGH] + [LOW] * 2 + [MIDDLE] * 2
    uart, block = Uart([frame(rest=each) for each in positions], 7000), baked("quad").new_block()
    driver, modes = sbus(uart, (1, 2, 4, 3, 5, 6)), []
    for number in range(len(positions)):
        listen(driver, uart, block, PLACES, [7000 * number + 4000])
        modes.append(block[at.CHANNELS + 5])
    assert modes[2:] == [LOW] * 5 + [MIDDLE]


ON_BOARD = """
import micropython
from array import array
from bitwing_board.drivers.sbus import SBUS
from timed_line import Uart, listen
class Locked:
    def read(self, block):
        micropython.heap_lock()
        try:
            driver.read(block)
        finally:
            micropython.heap_unlock()
class Port(Uart):
    def readinto(self, buffer, count):
        micropython.heap_unlock()
        try:
            return super().readinto(buffer, count)
        finally:
            micropython.heap_lock()
uart = Port(bursts, 7000)
driver = SBUS(uart)
result = listen(Locked(), uart, array("i", words), places, times_us, (1 << 30) - 40_000)
"""


def test_a_board_hears_the_same_with_its_heap_locked(hear):
    whole = frame(**TWO_FACED)
    bursts = (
        [frame(**TWO_FACED | {"roll": 1041})] * 3
        + [whole] * 9
        + [without(whole, 0), whole, without(whole, 9), whole, whole]
    )
    bursts += [OFF + b"\x03\x0f\0"] * 3 + [flipped(OFF, 62)] + [OFF] * 16 + [ON] * 9
    times_us = [*range(0, 180_000, 4000), *range(250_000, 330_000, 4000)]
    line = (ROOT / "tests" / "board" / "timed_line.py").read_text()
    words = list(baked("quad").new_block())
    with installed_port(files={"timed_line.py": line}) as port, open_board(port) as board:
        heard = board.repl.run(
            ON_BOARD, 10, bursts=bursts, times_us=times_us, places=PLACES, words=words
        )
    assert heard == hear(bursts, times_us=times_us)
    assert [arm for arm, _ in itertools.groupby(each[4] for _, each in heard)] == [1696, LOW, HIGH]
