"""The CRSF and iBus drivers on a line that starts anywhere, loses bytes and stalls."""

import itertools
import random

import pytest

from bitwing_board.drivers.crsf import CRSF
from bitwing_board.drivers.ibus import IBus
from bitwing_core.control import layout as at
from board.timed_line import Uart, listen
from device_kernels import crsf_frame, eleven_bits, ibus_frame
from flights import baked

PLACES = at.TIME, at.FRESH, at.CHANNELS
# As the receiver numbers them, and then in the tick's order.
STICKS, HEARD = [1100, 1200, 1300, 1400, 1800], [1100, 1200, 1400, 1300, 1800]
LINK = crsf_frame(bytes([60, 60, 100, 9, 0, 7, 3, 55, 100, 8]), kind=0x14)


def crsf(channels=STICKS, more=b"", **options):
    return crsf_frame(eleven_bits([*channels, *[992] * (16 - len(channels))]) + more, **options)


def ibus(channels=STICKS):
    return ibus_frame([*channels, *[1500] * (14 - len(channels))])


BOTH = pytest.mark.parametrize(("driver", "frame"), [(CRSF, crsf), (IBus, ibus)])


def hear(driver, bursts, period_us=7000, rate_hz=250, times_us=None, channels=()):
    uart = Uart(bursts, period_us, room=512, byte_us=24 if driver is CRSF else 87)
    times_us = times_us or range(0, (len(bursts) + 1) * period_us, 10**6 // rate_hz)
    block = baked("quad").new_block()
    return listen(driver(uart, channels), uart, block, PLACES, times_us, (1 << 30) - 40_000)


def test_the_published_frames_are_read():
    centred = bytes.fromhex("C81816" + "E0031FF8C0073EF0810F7C" * 2 + "AD")
    assert hear(CRSF, [centred] * 3)[-1][1] == [992] * 5
    assert hear(IBus, [b"\x20\x40" + b"\xdc\x05" * 14 + b"\x51\xf3"] * 3)[-1][1] == [1500] * 5


@BOTH
@pytest.mark.parametrize("rate_hz", [100, 250, 2000])
def test_it_starts_in_mid_frame_and_a_lost_byte_costs_only_its_frame(driver, frame, rate_hz):
    whole = frame()
    for place in range(len(whole)):
        damaged = whole[:place] + whole[place + 1 :]
        heard = hear(driver, [whole[place:], whole, whole, damaged, *[whole] * 3], 14_000, rate_hz)
        assert [channels for _, channels in heard] == [HEARD] * len(heard)
        assert len(heard) >= 4


@BOTH
def test_every_channel_can_be_mapped(driver, frame):
    counts = [1000 + 61 * n for n in range(16 if driver is CRSF else 14)]
    for first in range(len(counts) - 4):
        numbers = tuple(range(first + 1, first + 6))
        heard = hear(driver, [frame(counts)] * 3, channels=numbers)
        assert heard[-1][1] == counts[first : first + 5]


@BOTH
def test_no_flipped_bit_is_heard(driver, frame):
    whole = frame()
    # CRSF's address is not in its checksum, and may be anything.
    for bit in range(8 if driver is CRSF else 0, 8 * len(whole)):
        damaged = (int.from_bytes(whole, "little") ^ 1 << bit).to_bytes(len(whole), "little")
        assert hear(driver, [damaged] * 3) == []


def test_crsf_takes_any_address_a_longer_payload_and_other_frames_between():
    bursts = [crsf(address=0), LINK + crsf(address=0xEE), crsf(more=b"\1") + LINK, crsf(more=b"ab")]
    assert [channels for _, channels in hear(CRSF, bursts)] == [HEARD] * 3


def test_sticks_that_spell_a_header_do_not_lock_crsf_out():
    whole = crsf_frame(b"\x10\x20\xc8\x18\x16" + bytes(range(17)))
    assert len(hear(CRSF, [whole[4:], *[whole] * 9], 14_000)) == 8


@pytest.mark.parametrize("rate_hz", [100, 250, 1000])
def test_a_thousand_frames_a_second_are_heard_at_any_loop_rate(rate_hz):
    bursts = [crsf([1000 + n, *STICKS[1:]]) for n in range(200)]
    heard = hear(CRSF, bursts, 1000, rate_hz)
    assert len(heard) >= rate_hz // 5 - 2
    assert all(channels[0] >= 1000 + min(when // 1000 - 1, 199) for when, channels in heard)


def test_a_noisy_line_never_moves_the_switch_though_some_damage_passes_the_crc():
    chooser, bursts = random.Random(2), []
    for n in range(6000):
        whole = crsf([n % 2048, *STICKS[1:]])
        bursts.append(whole if n % 4 else whole[:3] + chooser.randbytes(23))
    heard = [channels for _, channels in hear(CRSF, bursts, 4000)]
    assert {each[1] for each in heard} != {STICKS[1]}
    assert {each[4] for each in heard} == {STICKS[4]}
    assert max(abs(each[3] - STICKS[2]) for each in heard) <= 64


@BOTH
def test_what_waited_through_a_stall_is_dropped(driver, frame):
    bursts = [frame()] * 40 + [frame([1900, *STICKS[1:]])] * 20
    times_us = itertools.chain(range(0, 50_000, 4000), range(330_000, 400_000, 4000))
    heard = hear(driver, bursts, times_us=times_us)
    assert {channels[0] for when, channels in heard if when > 50_000} == {1900}


def test_ibus_is_lost_at_its_failsafe_throttle_and_ignores_the_top_bits():
    assert hear(IBus, [ibus([1500, 1500, 949, 1500, 2000])] * 5) == []
    assert hear(IBus, [ibus([each | 0xA000 for each in STICKS])] * 3)[-1][1] == HEARD
