"""The simulated GPS and compass: true values in, and counts out."""

from array import array
from typing import NamedTuple

from bitwing.airframe.control import SensorSection
from bitwing.hil.sensors import BAROMETER_PERIOD_US
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.delay import Delay, delay
from bitwing.physics.noise import random_word, rough_normal
from bitwing.physics.quaternion import Quaternion, from_euler, to_body
from bitwing.physics.vector import Vector, advanced
from bitwing.vehicles.rig import counts
from bitwing_core.control import layout as at
from bitwing_core.control.inputs import COUNTS_PER_DEGREE
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

# Both are sampled as often as the barometer, and every fifth sample of the GPS is a fix.
SAMPLES_PER_FIX = 5
# Each error of a fix is a first-order Markov process: over 100 s, and for a velocity 1 s.
_WANDER_KEPT, _NOISE_KEPT = Fix128("0.999"), Fix128("0.9")
_VELOCITY_M_S = Fix128("0.07")
# One fix in so many is wild, by errors of these deviations.
_GLITCH_ONE_IN, _GLITCH_M, _GLITCH_M_S = 300, 20, 4
_SATELLITES, _ACCURACY_DM = 12, 12
# WGS 84: the equator's radius, and the square of the eccentricity.
_EQUATOR_M, _ECCENTRICITY_SQUARED = Fix128(6_378_137), Fix128("0.00669437999")
_COUNTS_PER_RAD = COUNTS_PER_DEGREE * 360 / TWO_PI
_TURN_COUNTS = 360 * COUNTS_PER_DEGREE
# The field along the ground and, in the north, into it. The deviations of its noise and its bias.
_LEVEL_UT, _DIPPING_UT, _NOISE_UT, _BIAS_UT = Fix128(22), Fix128(43), Fix128("0.3"), ONE
_DEGREE_RAD = TWO_PI / 360
# Each sample has so many random numbers. These are where each use's begin.
_DRAWS = 16
_ERROR_DRAW, _GLITCH_DRAW, _CHANCE_DRAW, _FIELD_DRAW = 0, 4, 8, 9
_STREAM = 0x6F5 << 32


def _noise(seed: int, sample: int, draw: int) -> Fix128:
    return rough_normal(seed, _STREAM + sample * _DRAWS + draw)


class Gps(NamedTuple):
    """Build one with `gps`. Each array has a number for north and east, and then their rates."""

    seed: int
    latitude_rad: Fix128
    longitude_rad: Fix128
    rad_per_m_north: Fix128
    rad_per_m_east: Fix128
    ground_m: Fix128
    line: Delay
    errors: FixArray
    kept: FixArray
    steps: FixArray

    def track(self, sample: int, body: Motion) -> None:
        """Takes every sample, whether it has a fix or not."""
        row = self.line.row(sample)
        for axis in range(2):
            row[axis] = body.position_m[axis]
            row[2 + axis] = body.velocity_m_s[axis]

    def _measured(self, sample: int, n: int, is_wild: bool) -> Fix128:
        step = _noise(self.seed, sample, _ERROR_DRAW + n) * self.steps[n]
        self.errors[n] = self.errors[n] * self.kept[n] + step
        glitch = ZERO
        if is_wild:
            glitch = _noise(self.seed, sample, _GLITCH_DRAW + n) * (
                _GLITCH_M if n < 2 else _GLITCH_M_S
            )
        return self.line.delayed(sample, n) + self.errors[n] + glitch

    def read(
        self, sample: int, is_flown: bool, jump_m: Vector, body: Motion, block: "array[int]"
    ) -> None:
        """Makes a fix. It has glitches only once the flight has begun."""
        chance = random_word(self.seed, _STREAM + sample * _DRAWS + _CHANCE_DRAW)
        is_wild = is_flown and chance % _GLITCH_ONE_IN == 0
        north_m = self._measured(sample, 0, is_wild) + jump_m.x
        east_m = self._measured(sample, 1, is_wild) + jump_m.y
        latitude_rad = self.latitude_rad + north_m * self.rad_per_m_north
        longitude_rad = (
            self.longitude_rad + east_m * self.rad_per_m_east / latitude_rad.sin_cos()[1]
        )
        longitude = counts(longitude_rad * _COUNTS_PER_RAD, -_TURN_COUNTS, _TURN_COUNTS)
        block[at.LATITUDE] = counts(latitude_rad * _COUNTS_PER_RAD, -_TURN_COUNTS, _TURN_COUNTS)
        block[at.LONGITUDE] = (longitude + _TURN_COUNTS // 2) % _TURN_COUNTS - _TURN_COUNTS // 2
        for axis in range(2):
            velocity_cm_s = self._measured(sample, 2 + axis, is_wild) * 100
            block[at.GPS_VELOCITY + axis] = counts(velocity_cm_s, -32768, 32767)
        block[at.GPS_ALTITUDE] = counts(self.ground_m - body.position_m.z, -32768, 32767)
        block[at.GPS_ACCURACY] = _ACCURACY_DM
        block[at.SATELLITES] = _SATELLITES


def gps(
    latitude_rad: Fix128,
    longitude_rad: Fix128,
    ground_m: Fix128,
    delay_ms: Fix128,
    wander_m: Fix128,
    seed: int,
) -> Gps:
    """For a flight that starts at this place. `wander_m` is the deviation along each axis."""
    flattening = 1 - _ECCENTRICITY_SQUARED * latitude_rad.sin_cos()[0] ** 2
    across_m = _EQUATOR_M / flattening.sqrt()
    deviations = [wander_m] * 2 + [_VELOCITY_M_S] * 2
    kept = [_WANDER_KEPT] * 2 + [_NOISE_KEPT] * 2
    return Gps(
        seed=seed,
        latitude_rad=latitude_rad,
        longitude_rad=longitude_rad,
        rad_per_m_north=flattening / (across_m * (1 - _ECCENTRICITY_SQUARED)),
        rad_per_m_east=1 / across_m,
        ground_m=ground_m,
        line=delay(4, delay_ms * 1000 / BAROMETER_PERIOD_US),
        errors=FixArray(_noise(seed, -1, n) * each for n, each in enumerate(deviations)),
        kept=FixArray(kept),
        steps=FixArray(each * (1 - k * k).sqrt() for each, k in zip(deviations, kept, strict=True)),
    )


class Compass(NamedTuple):
    """Build one with `compass`. `error_rad` is how far it is turned on the aircraft."""

    seed: int
    field_ut: Vector
    error_rad: Fix128
    mounting: Quaternion
    counts_per_ut: Vector
    bias_counts: Vector

    def read(self, sample: int, turn_deg: int, body: Motion, block: "array[int]") -> None:
        """With the compass turned so much further."""
        x, y, z = to_body(body.orientation, self.field_ut)
        sine, cosine = (self.error_rad + _DEGREE_RAD * turn_deg).sin_cos()
        field_ut = to_body(self.mounting, Vector(x * cosine + y * sine, y * cosine - x * sine, z))
        for axis in range(3):
            read_ut = field_ut[axis] + _noise(self.seed, sample, _FIELD_DRAW + axis) * _NOISE_UT
            reading = self.bias_counts[axis] + read_ut * self.counts_per_ut[axis]
            block[at.COMPASS + axis] = counts(reading, -32768, 32767)


def compass(sensors: SensorSection, latitude_rad: Fix128, error_rad: Fix128, seed: int) -> Compass:
    """It has a small bias that the file does not know."""
    sine, cosine = sensors.declination_rad.sin_cos()
    dipping_ut = -_DIPPING_UT if latitude_rad < 0 else _DIPPING_UT
    scales = enumerate(sensors.compass_counts_per_ut)
    unknown_counts = Vector(*(_noise(seed, -1, _FIELD_DRAW + n) * each for n, each in scales))
    return Compass(
        seed=seed,
        field_ut=Vector(_LEVEL_UT * cosine, _LEVEL_UT * sine, dipping_ut),
        error_rad=error_rad,
        mounting=from_euler(*sensors.compass_mounting_rad),
        counts_per_ut=sensors.compass_counts_per_ut,
        bias_counts=advanced(sensors.compass_bias_counts, unknown_counts, _BIAS_UT),
    )
