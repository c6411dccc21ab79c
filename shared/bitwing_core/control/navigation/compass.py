"""Keeps magnetic north, in body axes, by the gyro and the compass."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import ROUGHLY, Attitude, turning
from bitwing_core.control.imu import Sensor
from bitwing_core.control.inputs import CompassSample
from bitwing_core.control.inverse import Inverse, nearer
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import Flat
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross, dot
from bitwing_core.fixed.words import Between

# It is DOUBTED while it is silent or disagrees with the gyro, and WRONG if the motion refutes it.
SOUND, DOUBTED, WRONG = range(3)
# The Earth's field is from 22 to 67 uT. With too little along the ground, it points nowhere.
LEAST_FIELD_UT, MOST_FIELD_UT, LEAST_LEVEL_UT = 20, 75, 2
# A working compass's noise never repeats a reading for this long.
FROZEN_US = 500_000
# It is DOUBTED after so long in disagreement, and SOUND again after as long in agreement.
PROBATION_US = 5_000_000
# An error is the tangent of a small angle, and a half at 45 degrees. Beyond this, it disagrees.
MOST_ERROR = 0.4
# How fast it corrects the gyro: before a flight, and in one, where no more than this error counts.
GROUND_GAIN_PER_S, FLIGHT_GAIN_PER_S, COUNTED_ERROR = 8, 0.3, 0.15
_USUAL_UT = 16

Axis = Annotated[Vector, Real(-1.25, 1.25, step=1e-6)]


class CompassSettings(NamedTuple):
    """`declination` is the bearing of magnetic north."""

    sensor: Sensor
    declination: Flat


class Compass(State):
    """Magnetic north in body axes, and whether the compass is believed."""

    compass_fault: Annotated[int, Between(SOUND, WRONG)] = DOUBTED
    compass_doubt_us: Annotated[int, Between(0, PROBATION_US)] = PROBATION_US
    unchanged_compass_us: Annotated[int, Between(0, FROZEN_US)]
    compass_digest: Annotated[int, Between(-(1 << 17), 1 << 17)]
    per_level_field: Inverse = 1
    magnetic_north: Axis = Vector(1, 0, 0)


def _is_frozen(compass: Compass, sample: CompassSample, pace: Pace) -> bool:
    digest = sum(sample.compass_counts)
    unchanged_us = min(compass.unchanged_compass_us + pace.waited_us, FROZEN_US)
    compass.unchanged_compass_us = unchanged_us if digest == compass.compass_digest else 0
    compass.compass_digest = digest
    return compass.unchanged_compass_us == FROZEN_US


def _error(compass: Compass, field_ut: Vector, north: Vector, east: Vector) -> tuple[float, bool]:
    """How far to the east of `north` the field points, and whether it can be the Earth's."""
    ahead_ut = coarse(dot(field_ut, north), 0.02)
    aside_ut = coarse(dot(field_ut, east), 0.02)
    level_ut = abs(ahead_ut) + abs(aside_ut)
    compass.per_level_field = nearer(compass.per_level_field, level_ut / _USUAL_UT)
    error = clamp(coarse(aside_ut / _USUAL_UT * compass.per_level_field, 1e-3), -1, 1)
    if ahead_ut < 0:
        error = -1 if aside_ut < 0 else 1
    square = coarse(dot(field_ut, field_ut), 4)
    return error, LEAST_FIELD_UT**2 < square < MOST_FIELD_UT**2 and level_ut > LEAST_LEVEL_UT


def _judge(compass: Compass, agrees: bool, flight: Flight, pace: Pace) -> None:
    """One that is WRONG stays so until the flight is over."""
    doubt_us = compass.compass_doubt_us + (-pace.waited_us if agrees else pace.waited_us)
    if not flight.aloft and agrees:
        doubt_us = 0
    compass.compass_doubt_us = min(max(doubt_us, 0), PROBATION_US)
    if compass.compass_fault != WRONG or not flight.aloft:
        if doubt_us <= 0:
            compass.compass_fault = SOUND
        elif doubt_us >= PROBATION_US:
            compass.compass_fault = DOUBTED


def follow_compass(
    compass: Compass,
    sample: CompassSample,
    attitude: Attitude,
    flight: Flight,
    pace: Pace,
    settings: CompassSettings,
) -> None:
    """Turns north with the gyro, and draws it to the field while the two agree."""
    if not pace.is_due:
        return
    down = coarse(attitude.down, ROUGHLY)
    north = coarse(compass.magnetic_north, ROUGHLY)
    turned = compass.magnetic_north + turning(north, coarse(pace.turn_rad, 2e-5), ROUGHLY)
    north = coarse(turned, ROUGHLY).clamped(1.25)
    east = coarse(cross(down, north), 10 * ROUGHLY)
    field_ut = coarse(settings.sensor.calibrated(sample.compass_counts), 0.05).clamped(100)
    error, is_earths = _error(compass, field_ut, coarse(north, 10 * ROUGHLY), east)
    is_read = not _is_frozen(compass, sample, pace) and is_earths and any(sample.compass_counts)
    agrees = is_read and abs(error) < MOST_ERROR
    _judge(compass, agrees, flight, pace)

    correction_rad = 0.0
    if not flight.aloft and is_read:
        correction_rad = error * min(GROUND_GAIN_PER_S * pace.step_s, 0.75)
    elif agrees and compass.compass_fault != WRONG:
        correction_rad = (
            clamp(error, -COUNTED_ERROR, COUNTED_ERROR) * FLIGHT_GAIN_PER_S * pace.step_s
        )
    # It is also kept level, and a unit long.
    sunk = coarse(dot(north, down), ROUGHLY)
    shortfall = clamp(coarse((1 - dot(north, north)) / 2, ROUGHLY), -0.5, 0.5)
    change = east * coarse(correction_rad, 1e-5) - down * sunk + north * shortfall
    compass.magnetic_north = (turned + change).clamped(1.25)
