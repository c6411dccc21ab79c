"""The shaking that a multirotor's IMU reads.

Each rotor has a tone at its speed and a weaker one at twice that. They pass the IMU's own filter,
and are then sampled as they are, so they alias. The frame rings too, below that filter.
"""

from typing import NamedTuple

from bitwing.physics.arrays import FixArray
from bitwing.physics.noise import random_uniform
from bitwing.physics.vector import Vector
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

# What the gyro reads, in rad/s, for each g that the accelerometer does. A frame that rocks with
# one g at its motors turns at g / (arm x rotor speed): 0.06 to 0.12 for the bundled ones.
_RAD_S_PER_G = Fix128("0.1")
_SECOND_TONE_SHARE = Fix128("0.4")
# The MPU-6050's filter as its driver sets it, taken as Butterworth's of the second order.
_PER_CUTOFF_RAD_S = 1 / (TWO_PI * 98)
_LOWEST_RINGING_HZ, _HIGHEST_RINGING_HZ = 55, 85
# No two rotors turn at quite the same speed.
_DETUNING = Fix128("0.02")
_AXES = 6
_STREAM = 0x71B2 << 32


def _passed(frequency_rad_s: Fix128) -> Fix128:
    """The share of a tone that the IMU's filter lets through."""
    square = frequency_rad_s * frequency_rad_s * _PER_CUTOFF_RAD_S * _PER_CUTOFF_RAD_S
    return ONE / (ONE + square * square).sqrt()


class Vibration(NamedTuple):
    """Build one with `vibration`. The tones are each rotor's two, and then the frame's.

    `sizes` has, for each tone and axis, those of its sine and its cosine in a hover.
    """

    sizes: FixArray
    steps_s: FixArray
    ringing_rad: Fix128
    per_hover_rad_s: Fix128
    angles_rad: FixArray
    sums: FixArray

    def next_sample(self, speeds_rad_s: FixArray) -> tuple[Vector, Vector]:
        """The rate in rad/s and the specific force in g, one step later."""
        sums = self.sums
        rotors = len(self.steps_s)
        mean_share = ZERO
        for axis in range(_AXES):
            sums[axis] = ZERO
        for rotor in range(rotors):
            speed = speeds_rad_s[rotor]
            share = speed * self.per_hover_rad_s
            self.angles_rad[rotor] += speed * self.steps_s[rotor]
            sine, cosine = self.angles_rad[rotor].sin_cos()
            self._add(2 * rotor, sine, cosine, share * share * _passed(speed))
            sine, cosine = sine * cosine * 2, ONE - sine * sine * 2
            self._add(2 * rotor + 1, sine, cosine, share * share * _passed(speed * 2))
            mean_share += share / rotors
        if rotors:
            self.angles_rad[rotors] += self.ringing_rad
            sine, cosine = self.angles_rad[rotors].sin_cos()
            self._add(2 * rotors, sine, cosine, mean_share)
        return Vector(sums[0], sums[1], sums[2]), Vector(sums[3], sums[4], sums[5])

    def _add(self, tone: int, sine: Fix128, cosine: Fix128, strength: Fix128) -> None:
        sizes = self.sizes.part(2 * _AXES * tone, 2 * _AXES)
        for axis in range(_AXES):
            self.sums[axis] += (sizes[2 * axis] * sine + sizes[2 * axis + 1] * cosine) * strength


def vibration(
    rms_g: Fix128, rotors: int, hover_rad_s: Fix128, step_s: Fix128, seed: int
) -> Vibration:
    """In a hover, the tones come to `rms_g` on each axis before the filter.

    The ringing makes up what the filter takes, so that the accelerometer reads `rms_g` too.
    """
    first_g = rms_g * (2 / (rotors * (1 + _SECOND_TONE_SHARE**2))).sqrt()
    second_g = first_g * _SECOND_TONE_SHARE
    read = (first_g * _passed(hover_rad_s)) ** 2 + (second_g * _passed(2 * hover_rad_s)) ** 2
    ringing_g = max(2 * rms_g**2 - rotors * read, ZERO).sqrt()
    tones_g = [first_g, second_g] * rotors + [ringing_g] if rms_g else []
    sizes: list[Fix128] = []
    for size_g in tones_g:
        for unit in (_RAD_S_PER_G,) * 3 + (ONE,) * 3:
            phase = TWO_PI * random_uniform(seed, _STREAM + len(sizes))
            sizes += [size_g * unit * each for each in phase.sin_cos()]
    places = [Fix128(n) / max(rotors - 1, 1) - ONE / 2 for n in range(len(tones_g) // 2)]
    span_hz = (_HIGHEST_RINGING_HZ - _LOWEST_RINGING_HZ) * random_uniform(seed, _STREAM - 1)
    return Vibration(
        sizes=FixArray(sizes),
        steps_s=FixArray(step_s * (1 + _DETUNING * each) for each in places),
        ringing_rad=TWO_PI * (_LOWEST_RINGING_HZ + span_hz) * step_s,
        per_hover_rad_s=1 / hover_rad_s,
        angles_rad=FixArray.zeros(rotors + 1),
        sums=FixArray.zeros(_AXES),
    )
