"""The settings that every vehicle's tick has: those of its clock, IMU, radio and air."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from bitwing.airframe.scaling import fitted, fraction
from bitwing.airframe.schema import Airframe
from bitwing.physics import vector as exact
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.quaternion import from_euler, to_body
from bitwing.vehicles.rounding import rounded, short, whole
from bitwing_core.control.atmosphere import Atmosphere
from bitwing_core.control.attitude import AttitudeSettings
from bitwing_core.control.clock import Timing
from bitwing_core.control.imu import Imu, ImuSettings, Sensor
from bitwing_core.control.inputs import MAX_CHANNEL_COUNTS
from bitwing_core.control.radio import RadioSettings, Travel
from bitwing_core.fixed.vector import Vector, dot

# From one sample to the next, no aircraft changes its rate by this much.
_JUMP_RAD_S = 3
_MATRIX_BITS = 14


def sensor_records(airframe: Airframe, jump_g: int) -> list[Any]:
    """Settings, and the States that start from other than their defaults."""
    control, sensors = airframe.control, airframe.control.sensors
    per_rad_s = sensors.gyro_counts_per_rad_s
    per_g = fraction(sensors.accel_counts_per_g)
    gyro = sensor_of(sensors.mounting_rad, sensors.gyro_bias_counts, [per_rad_s] * 3, _JUMP_RAD_S)
    accel = sensor_of(sensors.mounting_rad, sensors.accel_bias_counts, [per_g] * 3, jump_g)
    density_ratio = airframe.field_density_kg_m3 / SEA_LEVEL_AIR.density_kg_m3
    return [
        Timing(period_us=whole(10**6 / control.rate_hz)),
        ImuSettings(gyro, accel),
        radio_settings(airframe),
        AttitudeSettings(gain_per_s=rounded(control.tilt_correction_per_s)),
        Imu(accepted_counts=gyro.bias_counts + accel.bias_counts),
        Atmosphere(true_speed_ratio=rounded((1 / density_ratio).sqrt(), 14)),
    ]


def radio_settings(airframe: Airframe) -> RadioSettings:
    """Each channel's centre and travel, in the receiver's counts."""
    control = airframe.control
    low, high = control.sensors.channel_low_counts, control.sensors.channel_high_counts
    roll, pitch, yaw, throttle, arm, mode = (
        Travel(
            centre_counts=whole(low + high + 2 * each.trim_counts) / 2,
            per_count=short(2 / (high - low)) * (-1 if each.reversed else 1),
        )
        for each in control.radio.channels
    )
    timeout_us = whole(control.radio_timeout_s * 10**6)
    return RadioSettings(roll, pitch, yaw, throttle, arm, mode, timeout_us)


def channel_counts(radio: RadioSettings, sticks: Sequence[float]) -> list[int]:
    """What the receiver gives for these, each from -1 to 1, in the order of the channels."""
    travels = zip(radio[:-1], sticks, strict=True)
    counts = (round(each.centre_counts + stick / each.per_count) for each, stick in travels)
    return [min(max(each, 0), MAX_CHANNEL_COUNTS) for each in counts]


def sensor_counts(sensor: Sensor, value: Sequence[Any]) -> list[Any]:
    """What it reads for these three components, which may be arrays. They are not rounded.

    The matrix's columns are at right angles, so each is a row of its inverse, scaled.
    """
    columns = zip(sensor.bias_counts, zip(*sensor.matrix, strict=True), strict=True)
    return [bias + dot(column, value) / dot(column, column) for bias, column in columns]


def sensor_of(
    mounting_rad: exact.Vector, bias: exact.Vector, scales: Sequence[Fraction], jump: int = 0
) -> Sensor:
    """`scales` are its counts for a unit, along each of its own axes."""
    mounting = from_euler(*mounting_rad)
    rows = (to_body(mounting, exact.vector([n == row for n in range(3)])) for row in range(3))
    entries = [
        fraction(each) / scale for row in rows for each, scale in zip(row, scales, strict=True)
    ]
    words, bits = fitted(entries, _MATRIX_BITS)
    x, y, z = (Vector(*(word / 2**bits for word in words[at : at + 3])) for at in (0, 3, 6))
    return Sensor((whole(bias.x), whole(bias.y), whole(bias.z)), (x, y, z), round(jump * scales[0]))
