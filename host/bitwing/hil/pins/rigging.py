"""Joins the simulator to the parts on the pins, by the true aircraft's scales."""

import math
from array import array
from collections.abc import Sequence

from bitwing.airframe.schema import Airframe
from bitwing.deploy.wired_pico import Parts
from bitwing.hil.loop import BAROMETER, COMPASS, GPS, IMU, PITOT, RADIO
from bitwing.vehicles.rig import DEAD, FROZEN
from bitwing.virtual.devices.gps import Solution
from bitwing.virtual.devices.sensor import Sensor
from bitwing.virtual.devices.speed_controllers import throttle_of
from bitwing_core.control import layout as at
from bitwing_core.control.inputs import COUNTS_PER_DEGREE

_PRESSURE_COUNTS_PER_PA, _TEMPERATURE_COUNTS_PER_C = 16, 100


class Rigging:
    """Carries the simulator's readings to the parts, and their pulses back."""

    def __init__(self, true: Airframe, parts: Parts) -> None:
        control, sensors = true.control, true.control.sensors
        self._parts = parts
        self._channel_numbers = control.radio.numbers
        self._counts_per_deg_s = math.radians(sensors.gyro_counts_per_rad_s)
        self._counts_per_g = float(sensors.accel_counts_per_g)
        self._counts_per_v = float(sensors.battery_counts_per_v)
        self._counts_per_pa = float(sensors.pitot_counts_per_pa)
        self._pitot_zero_counts = float(sensors.pitot_zero_counts)
        self._least_us = float(control.min_pulse_us)
        self._span_us = float(control.max_pulse_us - control.min_pulse_us)

    def sense(self, block: "array[int]", orders: Sequence[int]) -> None:
        """Gives each part the physical values that the block's counts stand for."""
        parts = self._parts
        if imu := parts.imu:
            imu.rate_deg_s = [block[at.GYRO + n] / self._counts_per_deg_s for n in range(3)]
            imu.force_g = [block[at.ACCEL + n] / self._counts_per_g for n in range(3)]
            _set_health(imu, orders[IMU])
        if barometer := parts.barometer:
            if block[at.PRESSURE]:
                barometer.pressure_pa = block[at.PRESSURE] / _PRESSURE_COUNTS_PER_PA
                barometer.temperature_c = block[at.TEMPERATURE] / _TEMPERATURE_COUNTS_PER_C
            _set_health(barometer, orders[BAROMETER])
        if pitot := parts.pitot:
            pitot.pressure_pa = (block[at.PITOT] - self._pitot_zero_counts) / self._counts_per_pa
            _set_health(pitot, orders[PITOT])
        if compass := parts.compass:
            counts = block[at.COMPASS : at.COMPASS + 3]
            if any(counts):
                compass.field_ut = [each / compass.WIDE_COUNTS_PER_UT for each in counts]
            _set_health(compass, orders[COMPASS])
        if gps := parts.gps:
            gps.is_present = orders[GPS] != DEAD
            if block[at.FRESH] & at.FRESH_GPS:
                gps.solve(_solution(block))
        if parts.battery and self._counts_per_v:
            parts.battery.voltage_v = block[at.BATTERY] / self._counts_per_v
        self.transmit(orders[:RADIO], bool(orders[RADIO]))

    def transmit(self, channel_counts: Sequence[int], has_signal: bool) -> None:
        """The counts are in the order of the block's channels."""
        if receiver := self._parts.receiver:
            receiver.has_signal = has_signal
            for number, counts in zip(self._channel_numbers, channel_counts, strict=True):
                if number:
                    receiver.channels[number - 1] = counts

    def pulses_us(self) -> list[int]:
        """What the servos and motors did on average, since this was last called."""
        throttles = [throttle_of(motor.mean_pulse_us()) for motor in self._parts.motors]
        motors_us = [self._least_us + self._span_us * throttle for throttle in throttles]
        servos_us = [servo.mean_pulse_us() for servo in self._parts.servos]
        return [round(pulse_us) for pulse_us in servos_us + motors_us]


def _solution(block: "array[int]") -> Solution:
    return Solution(
        latitude_deg=block[at.LATITUDE] / COUNTS_PER_DEGREE,
        longitude_deg=block[at.LONGITUDE] / COUNTS_PER_DEGREE,
        altitude_m=block[at.GPS_ALTITUDE],
        north_m_s=block[at.GPS_VELOCITY] / 100,
        east_m_s=block[at.GPS_VELOCITY + 1] / 100,
        accuracy_m=block[at.GPS_ACCURACY] / 10,
        satellites=block[at.SATELLITES],
    )


def _set_health(sensor: Sensor, health: int) -> None:
    sensor.is_present = health != DEAD
    sensor.is_frozen = health == FROZEN
