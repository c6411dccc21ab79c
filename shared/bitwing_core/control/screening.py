"""Runs before a tick's stages, and holds its inputs to their declared ranges.

It works on the block itself, so the log holds what the tick saw.
"""

from typing import NamedTuple

from bitwing_core.control import layout as at
from bitwing_core.control.inputs import Sample, Timer
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Words


class Reading(NamedTuple):
    """An input's word. It has `bits` bits, and is signed if its least value is negative."""

    place: int
    least: int
    bits: int


def readings(kind: type[State]) -> tuple[Reading, ...]:
    """Those of one of the records of inputs."""
    ranges = ((slot.place, *slot.format.words) for slot in at.slots_of(kind))
    return tuple(Reading(place, low, (high - low).bit_length()) for place, low, high in ranges)


TIMER_READINGS = readings(Timer)
# Each sensor's bit of FRESH, and its words.
SensorReadings = tuple[tuple[int, tuple[Reading, ...]], ...]


def sensor_readings(sensors: tuple[type[Sample], ...]) -> SensorReadings:
    """What `screen` needs to know of these."""
    return tuple((kind.FRESH_BIT, readings(kind)) for kind in sensors)


def _excess(word: int, reading: Reading) -> int:
    """Zero or one if the word is within its range, and anything else if not."""
    top = word >> (reading.bits - 1)
    return top + 1 if reading.least else top


def screen(block: Words, sensors: SensorReadings) -> None:
    """Also clears the flags of the tick before."""
    block[at.STATUS] = 0
    for place, _, bits in TIMER_READINGS:
        block[place] &= (1 << bits) - 1
    for fresh_bit, sensor in sensors:
        excess = 0
        for reading in sensor:
            excess |= _excess(block[reading.place], reading)
        if excess >> 1:
            for reading in sensor:
                block[reading.place] = 0
            if fresh_bit:
                block[at.FRESH] &= ~fresh_bit
