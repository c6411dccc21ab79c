"""For the bench test's fits: mountings as matrices, and the keys that a fit gives."""

import math
import tomllib

import numpy as np


def turn(axis, degrees):
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]], (axis, axis), (0, 1))


def mounted(roll, pitch, yaw):
    return turn(2, yaw) @ turn(1, pitch) @ turn(0, roll)


def keys(found):
    return tomllib.loads(found.toml)["control"]["sensors"]
