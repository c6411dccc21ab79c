"""The shaking that a multirotor's IMU reads. It is sampled as it is, and so it aliases."""

from typing import NamedTuple

from bitwing.physics.arrays import FixArray
from bitwing.physics.noise import random_uniform
from bitwing.physics.vector import Vector
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

# What the gyro reads, in rad/s, for each g that the accelerometer does.
_RAD_S_PER_G = Fix128("0.25")
# The blades' tone, at twice the rotor's frequency, against the tone of its imbalance.
_BLADE_SHARE = Fix128("0.4")
# No two rotors turn at quite the same speed.
_DETUNING = Fix128("0.02")
_AXES = 6
# For each axis, the sizes of the sine and the cosine of each tone.
_TERMS = 4


class Vibration(NamedTuple):
    """Build one with `vibration`. It grows in proportion to each rotor's speed."""

    sizes: FixArray
    radians_per_rad_s: FixArray
    angles_rad: FixArray
    sums: FixArray

    def next_sample(self, speeds_rad_s: FixArray) -> tuple[Vector, Vector]:
        """The rate in rad/s and the specific force in g, one step later."""
        sums = self.sums
        for axis in range(_AXES):
            sums[axis] = ZERO
        for rotor in range(len(self.angles_rad)):
            speed = speeds_rad_s[rotor]
            self.angles_rad[rotor] += speed * self.radians_per_rad_s[rotor]
            sine, cosine = self.angles_rad[rotor].sin_cos()
            second_sine, second_cosine = sine * cosine * 2, ONE - sine * sine * 2
            for axis in range(_AXES):
                size = self.sizes.part((rotor * _AXES + axis) * _TERMS, _TERMS)
                first = size[0] * sine + size[1] * cosine
                sums[axis] += (first + size[2] * second_sine + size[3] * second_cosine) * speed
        return Vector(sums[0], sums[1], sums[2]), Vector(sums[3], sums[4], sums[5])


def vibration(
    rms_g: Fix128, rotors: int, hover_rad_s: Fix128, step_s: Fix128, seed: int
) -> Vibration:
    """In a hover, each axis of the accelerometer reads `rms_g`."""
    shaking = rotors if rms_g else 0
    size = rms_g * (2 / (rotors * (1 + _BLADE_SHARE**2))).sqrt() / hover_rad_s
    sizes: list[Fix128] = []
    for n in range(shaking * _AXES):
        unit = _RAD_S_PER_G if n % _AXES < 3 else ONE
        for tone, share in enumerate((ONE, _BLADE_SHARE)):
            phase = TWO_PI * random_uniform(seed, 2 * n + tone)
            sizes += [size * unit * share * each for each in phase.sin_cos()]
    detunings = (_DETUNING * (Fix128(n) / (rotors - 1) - ONE / 2) for n in range(shaking))
    steps = FixArray(step_s * (1 + each) for each in detunings)
    return Vibration(FixArray(sizes), steps, FixArray.zeros(shaking), FixArray.zeros(_AXES))
