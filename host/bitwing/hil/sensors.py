"""The simulated IMU and barometer: true values in, and counts out."""

from array import array
from typing import NamedTuple

from bitwing.airframe.control import SensorSection
from bitwing.physics.arrays import FixArray
from bitwing.physics.medium import Fluid
from bitwing.physics.noise import random_word, rough_normal
from bitwing.physics.quaternion import Quaternion, from_euler, to_body
from bitwing.physics.vector import Vector, add, advanced, scale, unit
from bitwing.vehicles.rig import counts
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# The standard deviation of each sensor's noise, and of the gyro's bias.
_GYRO_RAD_S, _ACCEL_G, _PRESSURE_PA = Fix128("0.005"), Fix128("0.005"), Fix128("1.5")
_GYRO_BIAS_RAD_S = Fix128("0.02")
_DRIFTING_S = 10
_SPIKE_ONE_IN = 500
BAROMETER_PERIOD_US = 20_000
# The barometer also wanders, by 1.5 Pa RMS over ten seconds.
_WANDER_KEPT, _WANDER_STEP_PA = Fix128("0.998"), Fix128("0.095")
# Each tick has so many random numbers. These are where each use's begin.
_DRAWS = 16
_GYRO_DRAW, _ACCEL_DRAW, _PRESSURE_DRAW, _WANDER_DRAW, _SPIKE_DRAW, OWN_DRAW = 0, 3, 6, 7, 8, 9
_STREAM = 0x5E25 << 32


def noise(seed: int, tick: int, draw: int) -> Fix128:
    """With a deviation of one."""
    return rough_normal(seed, _STREAM + tick * _DRAWS + draw)


def _noises(seed: int, tick: int, first: int) -> Vector:
    return Vector(
        noise(seed, tick, first), noise(seed, tick, first + 1), noise(seed, tick, first + 2)
    )


class Imu(NamedTuple):
    """Build one with `imu`. After take-off, its gyro's bias moves by `drift_rad_s`."""

    seed: int
    mounting: Quaternion
    counts_per_rad_s: Fix128
    counts_per_g: Fix128
    gyro_bias_counts: Vector
    accel_bias_counts: Vector
    drift_rad_s: Vector

    def read(
        self, tick: int, flown_s: Fix128, rate_rad_s: Vector, force_g: Vector, block: "array[int]"
    ) -> None:
        """It clips at the ends of its range. In flight, it now and then gives one wild count."""
        rate = advanced(
            to_body(self.mounting, rate_rad_s), _noises(self.seed, tick, _GYRO_DRAW), _GYRO_RAD_S
        )
        rate = advanced(rate, self.drift_rad_s, min(flown_s / _DRIFTING_S, ONE))
        force = advanced(
            to_body(self.mounting, force_g), _noises(self.seed, tick, _ACCEL_DRAW), _ACCEL_G
        )
        gyro = advanced(self.gyro_bias_counts, rate, self.counts_per_rad_s)
        accel = advanced(self.accel_bias_counts, force, self.counts_per_g)
        for axis in range(3):
            block[at.GYRO + axis] = counts(gyro[axis], -32768, 32767)
            block[at.ACCEL + axis] = counts(accel[axis], -32768, 32767)
        spike = random_word(self.seed, _STREAM + tick * _DRAWS + _SPIKE_DRAW)
        if flown_s > ZERO and tick % 2 and spike % (_SPIKE_ONE_IN // 2) == 0:
            block[at.GYRO + (spike >> 16) % 6] = 32767 if spike >> 31 else -32768


def imu(sensors: SensorSection, drift_rad_s: Fix128, seed: int) -> Imu:
    """Its gyro has a bias that the file does not know, and drifts about a random axis."""
    per_rad_s = Fix128(sensors.gyro_counts_per_rad_s)
    unknown_counts = scale(_noises(seed, -1, 0), _GYRO_BIAS_RAD_S * per_rad_s)
    # The tiny term keeps the direction from being zero.
    direction = unit(add(_noises(seed, -1, 3), Vector(ONE >> 20, ZERO, ZERO)))
    return Imu(
        seed=seed,
        mounting=from_euler(*sensors.mounting_rad),
        counts_per_rad_s=per_rad_s,
        counts_per_g=sensors.accel_counts_per_g,
        gyro_bias_counts=add(sensors.gyro_bias_counts, unknown_counts),
        accel_bias_counts=sensors.accel_bias_counts,
        drift_rad_s=scale(direction, drift_rad_s),
    )


class Barometer(NamedTuple):
    """`wander_pa` holds one number."""

    seed: int
    wander_pa: FixArray

    def read(self, tick: int, air: Fluid, downwash_pa: Fix128, block: "array[int]") -> None:
        """Takes a new sample."""
        step_pa = noise(self.seed, tick, _WANDER_DRAW) * _WANDER_STEP_PA
        self.wander_pa[0] = self.wander_pa[0] * _WANDER_KEPT + step_pa
        error_pa = self.wander_pa[0] + noise(self.seed, tick, _PRESSURE_DRAW) * _PRESSURE_PA
        block[at.PRESSURE] = counts((air.pressure_pa + downwash_pa + error_pa) * 16, 0, 1 << 21)
        block[at.TEMPERATURE] = counts(air.temperature_k * 100 - 27315, -32768, 32767)
