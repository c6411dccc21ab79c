"""Inputs for a control tick, made up from its settings so that any sensors arm and fly."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence

from bitwing.compiler.source import WORD_MAX, WORD_MIN
from bitwing.vehicles.sensor_settings import channel_counts, sensor_counts
from bitwing.vehicles.vehicle import Vehicle
from bitwing.verify.operation import Case
from bitwing_core.control import layout as at
from bitwing_core.control.clock import Timing
from bitwing_core.control.imu import ImuSettings, Sensor
from bitwing_core.control.inputs import COUNTS_PER_DEGREE
from bitwing_core.control.navigation.compass import CompassSettings
from bitwing_core.control.radio import RadioSettings
from bitwing_core.fixed.vector import Vector

EPISODE_TICKS = 120
# A case that ends with one of these extra words begins, or goes on with, a stretch of calm flight.
CALM_START, CALM = (1,), (2,)
# The ticks of an episode at which it arms, takes off, meets wild words, and loses its inputs.
ARM_TICK, TAKE_OFF_TICK, _WILD_TICK, _DROPOUT_TICK = 31, 32, 61, 90
_WILD_EPISODES_PER_CALM = 3
# A slow episode holds each choice so long. Its pressure changes by about so many counts a tick.
_SLOW_HOLD_TICKS, _SLOW_RISE = 15, 30
_STILL_STEP_US, _DROPOUT_STEP_US, _LONGEST_STEP_US = 120_000, 30_000, 200_000
_ALL_FRESH = at.FRESH_IMU | at.FRESH_RADIO | at.FRESH_PITOT
_CHANNELS = range(at.CHANNELS, at.BATTERY)
_ARM, _MODE = at.CHANNELS + 4, at.CHANNELS + 5
_HALF_TURN = 180 * COUNTS_PER_DEGREE
_RANGES = {slot.place: slot.format.words for slot in at.INPUT_SLOTS}
_SENSOR_PLACES = range(at.GYRO, at.LATITUDE)
_AIR = {at.PRESSURE: 1_600_000, at.TEMPERATURE: 1500}
# It starts a metre from the date line, where a count of longitude is 2.2 cm.
_HOME_COUNTS, _M_PER_COUNT = (60 * COUNTS_PER_DEGREE, _HALF_TURN - 45), (0.0445, 0.0222)
_FIELD_UT = Vector(15, 10, 45)

# Readings, by their places in the block.
Readings = dict[int, int]
# The time since the last tick, which sensors are fresh, the readings, and what follows them.
_Moment = tuple[int, int, Readings, Case]


def made_up_flight(vehicle: Vehicle, count: int, chooser: random.Random) -> Iterator[Case]:
    """Episodes that calibrate, arm and fly. Most then meet gaps, dropouts and wild words."""
    clock = chooser.getrandbits(30)
    moments = _episodes(vehicle, chooser)
    if vehicle.navigates:
        moments = _travelling(moments, vehicle, random.Random(clock))
    for step_us, fresh, readings, mark in itertools.islice(moments, count):
        clock = (clock + step_us) & at.TIME_MASK
        given = {at.TIME: clock, at.FRESH: fresh} | readings
        yield (*(given.get(place, 0) for place in range(at.INPUTS, at.CONSTANTS)), *mark)


def _episodes(vehicle: Vehicle, chooser: random.Random) -> Iterator[_Moment]:
    for number in itertools.count():
        if number % _WILD_EPISODES_PER_CALM == 0:
            yield from _arming(vehicle, flying=True)
            yield from _calm(vehicle, chooser)
        yield from _arming(vehicle, flying=False)
        yield from _wild(vehicle, number & _ALL_FRESH, chooser)
        if number % _WILD_EPISODES_PER_CALM == 0:
            yield from _arming(vehicle, flying=False)
            yield from _slow(vehicle, chooser)


def _travelling(
    moments: Iterator[_Moment], vehicle: Vehicle, chooser: random.Random
) -> Iterator[_Moment]:
    """The same with a GPS and a compass. Outside calm flight it moves about, in any mode."""
    field = _counts(vehicle.setting(CompassSettings).sensor, at.COMPASS, _FIELD_UT)
    for n, (step_us, fresh, readings, mark) in enumerate(moments):
        tick = n % EPISODE_TICKS
        is_calm = bool(mark) or tick < TAKE_OFF_TICK
        if tick == 0:
            place, velocity_m_s, mode = list(_HOME_COUNTS), [0.0, 0.0], 0.0
        if not is_calm and tick % _SLOW_HOLD_TICKS == 2:
            velocity_m_s, mode = [chooser.gauss(0, 2) for _ in place], chooser.uniform(-1, 1)
        given = readings | field | {at.SATELLITES: 9, at.COMPASS: field[at.COMPASS] + n % 2}
        # A multirotor that navigates needs a barometer that is not frozen.
        given[at.PRESSURE] ^= n % 2
        for axis in range(2):
            place[axis] += round(velocity_m_s[axis] * step_us / 1e6 / _M_PER_COUNT[axis])
            given[at.GPS_VELOCITY + axis] = round(100 * velocity_m_s[axis]) + n % 2
        given[at.LATITUDE] = place[0]
        given[at.LONGITUDE] = (place[1] + _HALF_TURN) % (2 * _HALF_TURN) - _HALF_TURN
        if not is_calm:
            given[_MODE] = _channels(vehicle, (0, 0, 0, 0), 1, mode)[_MODE]
            if chooser.random() < 0.05:
                given[chooser.randrange(at.LATITUDE, at.CONSTANTS)] = chooser.randint(
                    WORD_MIN, WORD_MAX
                ) >> chooser.randrange(24)
        yield step_us, fresh | at.FRESH_GPS * bool(fresh & at.FRESH_IMU), given, mark


def _held(counts: float, place: int) -> int:
    low, high = _RANGES[place]
    return min(max(round(counts), low), high)


def _channels(vehicle: Vehicle, sticks: Sequence[float], switch: int, mode: float = -1) -> Readings:
    """The four sticks, the arm switch and the mode's switch are from -1 to 1."""
    counts = channel_counts(vehicle.setting(RadioSettings), (*sticks, switch, mode))
    return dict(zip(_CHANNELS, counts, strict=True))


def _counts(sensor: Sensor, first: int, value: Vector) -> Readings:
    return {
        place: _held(each, place) for place, each in enumerate(sensor_counts(sensor, value), first)
    }


def _level(vehicle: Vehicle, flying: bool) -> Readings:
    """Still, with the sticks centred and the switch on."""
    gyro, accel = vehicle.setting(ImuSettings)
    readings = dict.fromkeys(_SENSOR_PLACES, 0)
    readings |= _counts(gyro, at.GYRO, Vector(0, 0, 0)) | _counts(accel, at.ACCEL, Vector(0, 0, -1))
    readings |= _channels(vehicle, (0, 0, 0, 2 * float(vehicle.cruise_throttle) - 1), 1)
    return readings | _AIR | vehicle.readings(flying)


def _arming(vehicle: Vehicle, flying: bool) -> Iterator[_Moment]:
    level = _level(vehicle, flying)
    for tick in range(TAKE_OFF_TICK):
        readings = level | _channels(vehicle, (0, 0, 0, -1), 1 if tick == ARM_TICK else -1)
        # An IMU or a pitot that repeats itself exactly is taken to be frozen.
        readings[at.ACCEL] += tick % 2
        readings[at.PITOT] += tick % 2
        yield _STILL_STEP_US, _ALL_FRESH, readings, ()


def _calm(vehicle: Vehicle, chooser: random.Random) -> Iterator[_Moment]:
    """The sticks and the rates sway, and stay clear of every threshold."""
    level, gyro = _level(vehicle, flying=True), vehicle.setting(ImuSettings).gyro
    paces = [chooser.uniform(-0.1, 0.1) for _ in range(7)]
    for tick in range(EPISODE_TICKS - TAKE_OFF_TICK):
        *sticks, roll, pitch, yaw = (math.sin(pace * tick) for pace in paces)
        readings = level | _channels(vehicle, [each / 4 for each in sticks], 1)
        readings |= _counts(gyro, at.GYRO, Vector(roll, pitch, yaw) * vehicle.gentle_rate_rad_s)
        yield vehicle.setting(Timing).period_us, _ALL_FRESH, readings, CALM if tick else CALM_START


def _wild(vehicle: Vehicle, lasting: int, chooser: random.Random) -> Iterator[_Moment]:
    """`lasting` has the bits of the sensors that stay fresh to the end."""
    readings, wildness = _level(vehicle, flying=True), chooser.random() ** 3
    period_us = vehicle.setting(Timing).period_us
    stick_span = 2 / abs(vehicle.setting(RadioSettings).roll.per_count)
    yield period_us, _ALL_FRESH, dict(readings), ()
    for tick in range(TAKE_OFF_TICK + 1, EPISODE_TICKS):
        _wander(readings, wildness, stick_span, chooser)
        fresh = chooser.choice([_ALL_FRESH, _ALL_FRESH, chooser.getrandbits(3)])
        usual_us = period_us
        if tick >= _DROPOUT_TICK:
            usual_us = _DROPOUT_STEP_US
            fresh &= lasting
        step_us = chooser.choice([usual_us] * 8 + [chooser.randrange(_LONGEST_STEP_US)])
        given = dict(readings)
        if tick >= _WILD_TICK and chooser.random() < 0.1:
            wild = chooser.choice([WORD_MIN, WORD_MAX, chooser.randint(WORD_MIN, WORD_MAX)])
            given[chooser.randrange(at.INPUTS, at.LATITUDE)] = wild
        yield step_us, fresh, given, ()


def _slow(vehicle: Vehicle, chooser: random.Random) -> Iterator[_Moment]:
    """Long steps of plausible readings, so that it has time to climb, land, crash or run flat."""
    level, accel = _level(vehicle, flying=True), vehicle.setting(ImuSettings).accel
    readings = dict(level)
    for tick in range(EPISODE_TICKS - TAKE_OFF_TICK):
        if tick % _SLOW_HOLD_TICKS == 0:
            *sticks, mode = (chooser.choice([-1, 0, 0, 1]) for _ in range(5))
            readings |= _channels(vehicle, sticks, 1, mode)
            readings[at.BATTERY] = round(level[at.BATTERY] * chooser.choice([1, 1, 0.8]))
            load_g, rise = chooser.choice([1, 1, 1, 1.2, 0.5, -1]), chooser.gauss(0, _SLOW_RISE)
            fresh = chooser.choice([_ALL_FRESH] * 3 + [_ALL_FRESH & ~at.FRESH_RADIO])
        force_g = Vector(*(chooser.gauss(mean, 0.02) for mean in (0, 0, -load_g)))
        readings |= _counts(accel, at.ACCEL, force_g)
        readings[at.PRESSURE] += round(rise)
        yield _STILL_STEP_US, fresh, dict(readings), ()


def _wander(readings: Readings, wildness: float, stick_span: float, chooser: random.Random) -> None:
    """Moves all but the arm switch: channels and pitot briskly, and the rest by `wildness`."""
    for place in (each for each in _SENSOR_PLACES if each != _ARM):
        least, most = _RANGES[place]
        if place in _CHANNELS:
            deviation = stick_span / 8
        else:
            deviation = (most - least) * (0.05 if place == at.PITOT else wildness / 4)
        readings[place] = _held(readings[place] + chooser.gauss(0, deviation), place)
