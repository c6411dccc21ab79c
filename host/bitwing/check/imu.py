"""Finds how the IMU is mounted, and its scales and biases. Floats will do: a person pastes them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bitwing.check.bench import Bench, Reading
from bitwing.check.findings import Findings
from bitwing.check.hands import POSES, Hands
from bitwing.deploy.setup import Setup
from bitwing.output import Floats
from bitwing.physics.quaternion import from_euler, to_world
from bitwing.physics.vector import vector
from bitwing_core.exact.fix128 import Fix128

_STILL_S = 0.3
# A hand holds a pose to within the first. A mounting is taken to be square within the second.
_POSE_DEG = 25
_MOUNTING_DEG = 10
_ACCEL_SCALE_SHARE = 0.05
_ACCEL_BIAS_G = 0.05
_GYRO_SCALE_SHARE = 0.1
# The tick takes more than this, about the vertical, for a turn.
_GYRO_BIAS_DEG_S = 4
# A turn by hand tells these apart, but measures none of them as well as its maker does.
_USUAL_GYRO_SCALES = 8.2, 14.3, 16.4, 32.8, 65.5, 131, 262


class Gyro(NamedTuple):
    """As it was measured. `matrix` turns the chip's axes into the body's."""

    matrix: Floats
    bias_counts: Floats
    counts_per_deg_s: float

    def turn_rad(self, reading: Reading) -> Floats:
        """About the body's axes, over the reading's time."""
        rate_deg_s = self.matrix @ (reading.gyro - self.bias_counts) / self.counts_per_deg_s
        return np.radians(rate_deg_s) * reading.seconds


def rotation(mounting_deg: Sequence[float]) -> Floats:
    """The matrix that turns the chip's axes into the body's."""
    turn = from_euler(*(Fix128(f"{math.radians(each):.9f}") for each in mounting_deg))
    return np.array(
        [to_world(turn, vector(axis)) for axis in np.eye(3, dtype=int).tolist()], float
    ).T


def _apart_deg(one: Floats, other: Floats) -> float:
    """The angle of the turn between two rotations."""
    return math.degrees(math.acos(np.clip((np.trace(one @ other.T) - 1) / 2, -1, 1)))


def _unit(counts: Floats) -> Floats:
    return counts / (np.linalg.norm(counts) or 1)


def _angles_deg(matrix: Floats, within_deg: float) -> list[int]:
    """Square or diagonal, with as few turns as will do, if it is near enough to that."""
    right_angles = (0, 180, 90, -90)
    eighths = (0, 180, 90, -90, 45, -45, 135, -135)
    usual = [list(each) for each in itertools.product(right_angles, (0, 90, -90), eighths)]
    for angles in sorted(usual, key=np.count_nonzero):
        if _apart_deg(matrix, rotation(angles)) < within_deg:
            return angles
    roll, yaw = math.atan2(matrix[2, 1], matrix[2, 2]), math.atan2(matrix[1, 0], matrix[0, 0])
    return [round(math.degrees(each)) for each in (roll, -math.asin(matrix[2, 0]), yaw)]


def note_mounting(
    key: str, matrix: Floats, given_deg: Sequence[float], within_deg: float, found: Findings
) -> None:
    """If the file's is further than this from the matrix that was measured."""
    if _apart_deg(matrix, rotation(given_deg)) > within_deg:
        filed = [round(each) for each in given_deg]
        found.measured(key, _angles_deg(matrix, within_deg), filed, True)


def fit_accelerometer(counts: Mapping[str, Floats], setup: Setup, found: Findings) -> Floats | None:
    """From the counts in each pose. It gives the mounting's matrix, unless the poses make no sense.

    The counts lie on a sphere however roughly each pose is held, so only "level" need be true.
    """
    points = np.array(list(counts.values()))
    terms = np.column_stack([2 * points, np.ones(len(points))])
    bias = np.linalg.lstsq(terms, (points**2).sum(axis=1), rcond=None)[0][:3]
    per_g = float(np.linalg.norm(points - bias, axis=1).mean())
    down = _unit(bias - counts["level"])
    right = _unit(np.cross(down, counts["nose up"] - counts["nose down"]))
    matrix = np.array([np.cross(right, down), right, down])
    least = math.cos(math.radians(_POSE_DEG))
    odd = [name for name in POSES if matrix @ _unit(counts[name] - bias) @ POSES[name] < least]
    if odd:
        found.reasons.append(f"the accelerometer did not show these poses: {', '.join(odd)}")
        return None

    note_mounting("mounting_deg", matrix, setup.mounting_deg, _MOUNTING_DEG, found)
    given = setup.accel_counts_per_g
    is_wrong = abs(per_g / given - 1) > _ACCEL_SCALE_SHARE
    found.measured("accel_counts_per_g", round(per_g), f"{given:g}", is_wrong)
    is_wrong = bool(np.linalg.norm(bias - setup.accel_bias_counts) > _ACCEL_BIAS_G * per_g)
    found.measured(
        "accel_bias_counts", whole_counts(bias), whole_counts(setup.accel_bias_counts), is_wrong
    )
    return matrix


def whole_counts(counts: Floats | Sequence[float]) -> list[int]:
    """As they go in the file."""
    return [round(each) for each in counts]


def fit_gyro(bias: Floats, turned_counts_s: float, setup: Setup, found: Findings) -> float | None:
    """From its counts at rest, and their integral about the vertical over a turn to the right.

    It gives the counts a degree/s, unless the turn makes no sense.
    """
    scale = turned_counts_s / 360
    given = setup.gyro_counts_per_deg_s
    usual = min(_USUAL_GYRO_SCALES, key=lambda each: abs(scale / each - 1))
    if abs(scale / given - 1) <= _GYRO_SCALE_SHARE:
        usual = given
    elif abs(scale / usual - 1) <= _GYRO_SCALE_SHARE:
        found.measured("gyro_counts_per_deg_s", usual, f"{given:g}", True)
    else:
        degrees = turned_counts_s / given
        found.reasons.append(f"the gyro showed {degrees:.0f} degrees of a turn of 360 to the right")
        return None
    if np.abs(bias - setup.gyro_bias_counts).max() > _GYRO_BIAS_DEG_S * usual:
        found.measured(
            "gyro_bias_counts", whole_counts(bias), whole_counts(setup.gyro_bias_counts), True
        )
    return usual


def calibrate_imu(bench: Bench, hands: Hands, found: Findings) -> Gyro | None:
    """It leaves the aircraft level, and gives the gyro if it could be measured."""
    still = {}
    for pose in POSES:
        hands.hold(pose)
        still[pose] = bench.reading(_STILL_S)
    counts = {pose: reading.accel for pose, reading in still.items()}
    matrix = fit_accelerometer(counts, bench.setup, found)
    if matrix is None:
        return None
    bias = still["level"].gyro
    _, turn = bench.during(hands.turn_round)
    scale = fit_gyro(bias, float(matrix[2] @ (turn.gyro - bias)) * turn.seconds, bench.setup, found)
    return Gyro(matrix, bias, scale) if scale else None
