"""Inputs for a control tick, made up from its baked block so that any sensors arm and fly."""

import itertools
import random
from array import array
from collections.abc import Iterator

from bitwing.compiler.source import WORD_MAX, WORD_MIN
from bitwing.verify.operation import Case
from bitwing_core.baked import Part
from bitwing_core.control import air_data, allocation
from bitwing_core.control import layout as at

EPISODE_TICKS = 120
# The ticks of an episode at which it arms, takes off, meets wild words, and loses its inputs.
ARM_TICK, TAKE_OFF_TICK, _WILD_TICK, _DROPOUT_TICK = 31, 32, 61, 90
_STILL_STEP_US, _DROPOUT_STEP_US, _LONGEST_STEP_US = 120_000, 30_000, 200_000
_ALL_FRESH = at.FRESH_IMU | at.FRESH_RADIO | at.FRESH_PITOT
_THROTTLE, _ARM = at.CHANNELS + 3, at.CHANNELS + 4
_STICKS = range(at.CHANNELS, _ARM)
_SIGNED, _CHANNEL = (-32768, 32767), (0, 4095)
# What each input's field holds. The arm switch is left out, since it does not wander.
_RANGES = {
    **dict.fromkeys(range(at.GYRO, at.CHANNELS), _SIGNED),
    **dict.fromkeys(_STICKS, _CHANNEL),
    at.BATTERY: (0, 65535),
    at.PITOT: _SIGNED,
    at.PRESSURE: (0, (1 << 21) - 1),
    at.TEMPERATURE: _SIGNED,
}

# Readings, by their places in the block.
Readings = dict[int, int]


def made_up_flight(control: Part, count: int, chooser: random.Random) -> Iterator[Case]:
    """Episodes that calibrate, arm, wander, and then meet gaps, dropouts and wild words."""
    block = control.block
    low, high = _channel_ends(block)
    rest = _at_rest(control)
    clock = chooser.getrandbits(30)
    for number in range(count):
        episode, stage = divmod(number, EPISODE_TICKS)
        fresh = _ALL_FRESH
        if stage < TAKE_OFF_TICK:
            readings = rest | {_ARM: high if stage == ARM_TICK else low}
            wildness = chooser.random() ** 3
            clock += _STILL_STEP_US
        else:
            if stage == TAKE_OFF_TICK:
                readings |= _in_flight(control)
            else:
                _wander(readings, wildness, high - low, chooser)
                fresh = chooser.choice([fresh, fresh, chooser.getrandbits(4)]) & _ALL_FRESH
            usual_us = block[at.PERIOD]
            if stage >= _DROPOUT_TICK:
                usual_us = _DROPOUT_STEP_US
                fresh &= episode
            clock += chooser.choice([usual_us] * 8 + [chooser.randrange(_LONGEST_STEP_US)])
        case = [clock & at.TIME_MASK, fresh, *(readings[n] for n in range(at.GYRO, at.CONSTANTS))]
        if stage >= _WILD_TICK and chooser.random() < 0.1:
            wild = chooser.choice([WORD_MIN, WORD_MAX, chooser.randint(WORD_MIN, WORD_MAX)])
            case[chooser.randrange(len(case))] = wild
        yield tuple(case)


def held_flights(control: Part) -> Iterator[list[Case]]:
    """Each arms and takes off. Its last case is to be held: as it flies, or at some extremes."""
    take_off = list(made_up_flight(control, TAKE_OFF_TICK + 1, random.Random(0)))
    yield take_off
    for end_of_even, end_of_odd in itertools.product((0, 1), repeat=2):
        case = list(take_off[-1])
        for place, ends in _RANGES.items():
            case[place - at.INPUTS] = ends[end_of_odd if place % 2 else end_of_even]
        yield [*take_off, tuple(case)]


def _held(counts: int, ends: tuple[int, int]) -> int:
    return min(max(counts, ends[0]), ends[1])


def _channel_ends(block: "array[int]") -> tuple[int, int]:
    """The counts at each end of a stick's travel."""
    span = at.ONE * at.ONE // block[at.CHANNEL_GAIN]
    low = (block[at.CHANNEL_CENTRE] - span) // 2
    return _held(low, _CHANNEL), _held(low + span, _CHANNEL)


def _at_rest(control: Part) -> Readings:
    """Level and still, with the throttle closed and the battery at 15/16 of full."""
    block = control.block
    low, high = _channel_ends(block)
    down = block[at.ACCEL_SENSOR + at.SENSOR_MATRIX + 6 :][:3]
    size = sum(entry * entry for entry in down) >> block[at.ACCEL_SENSOR + at.SENSOR_SHIFT]
    readings = dict.fromkeys(_STICKS, (low + high) // 2)
    for axis in range(3):
        readings[at.GYRO + axis] = block[at.GYRO_SENSOR + axis]
        readings[at.ACCEL + axis] = block[at.ACCEL_SENSOR + axis] - down[axis] * at.ONE // size
    readings |= {_THROTTLE: low, at.BATTERY: 0, at.PITOT: 0}
    readings |= {at.PRESSURE: 1_600_000, at.TEMPERATURE: 1500}
    if control.kind == "glider":
        readings[at.PITOT] = block[air_data.PITOT_ZERO]
    elif block[allocation.BATTERY_GAIN]:
        readings[at.BATTERY] = (15 << 30) // block[allocation.BATTERY_GAIN]
    return readings


def _in_flight(control: Part) -> Readings:
    """What changes at take-off: half throttle, or a pitot at the speed of best glide."""
    block = control.block
    if control.kind != "glider":
        return {_THROTTLE: block[at.CHANNEL_CENTRE] // 2}
    # PER_PRESSURE is 2^33 over that speed's dynamic pressure, and PITOT_GAIN is in Q12 Pa a count.
    counts = (1 << 45) // (block[air_data.PER_PRESSURE] * block[air_data.PITOT_GAIN])
    return {at.PITOT: block[air_data.PITOT_ZERO] + counts}


def _wander(readings: Readings, wildness: float, stick_span: int, chooser: random.Random) -> None:
    """Moves each reading at random: sticks and pitot briskly, and the rest by `wildness`."""
    for place, (least, most) in _RANGES.items():
        if place in _STICKS:
            deviation = stick_span / 8
        else:
            deviation = (most - least) * (0.05 if place == at.PITOT else wildness / 4)
        readings[place] = _held(readings[place] + round(chooser.gauss(0, deviation)), (least, most))
