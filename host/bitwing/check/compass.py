"""Finds the compass's bias, scales and mounting, from an aircraft that is turned every way."""

import itertools
import math

import numpy as np

from bitwing.check.bench import Bench
from bitwing.check.findings import Findings
from bitwing.check.hands import Hands
from bitwing.check.imu import Gyro, note_mounting, whole_counts
from bitwing.deploy.setup import Setup
from bitwing.output import Floats
from bitwing_core.control.navigation.compass import LEAST_FIELD_UT, MOST_FIELD_UT

# In one reading, which takes about 50 ms.
_RESTING_DEG = 0.3
# Of the readings' spread in their narrowest direction, over that in their widest.
_LEAST_SPREAD = 0.3
# Some reading must come this near to each face and each corner of a cube.
_WIDEST_GAP_DEG = 55
_CUBE = np.array([*np.eye(3), *-np.eye(3), *itertools.product([-(3**-0.5), 3**-0.5], repeat=3)])
# Of the field's strength, and of its turning, as root mean squares.
_MOST_UNEVEN_SHARE = 0.05
_MOST_UNEXPLAINED_SHARE = 0.5
_MOST_STRETCH = 1.5
# Over so many readings, the compass's delay matters little.
_WINDOW = 6
_BIAS_UT = 2
_SCALE_SHARE = 0.05
_MOUNTING_DEG = 5
_TURN_MORE = "was not turned enough; give it a whole turn on each of its six sides"
_KEEP_CLEAR = "keep it away from steel, magnets and wires that carry current"


class _Unusable(Exception):
    """Its message follows "the compass"."""


def _ellipsoid(counts: Floats) -> tuple[Floats, Floats]:
    """The centre and the radii of the nearest one whose axes are the chip's."""
    middle = counts.mean(axis=0)
    spreads = np.linalg.svd(counts - middle, compute_uv=False)
    if spreads[-1] < _LEAST_SPREAD * spreads[0]:
        raise _Unusable(_TURN_MORE)
    terms = np.hstack([(counts - middle) ** 2, counts - middle])
    squares, slopes = np.linalg.lstsq(terms, np.ones(len(terms)), rcond=None)[0].reshape(2, 3)
    if squares.min() <= 0:
        raise _Unusable(f"reads a field that is disturbed; {_KEEP_CLEAR}")
    offset = -slopes / (2 * squares)
    return middle + offset, np.sqrt((1 + squares @ offset**2) / squares)


def _check_field(field: Floats, radii_ut: Floats) -> None:
    """`field` is in radii."""
    strengths = np.linalg.norm(field, axis=1)
    uneven = float(strengths.std())
    if uneven > _MOST_UNEVEN_SHARE:
        raise _Unusable(f"reads a field that is disturbed, by {uneven:.0%}; {_KEEP_CLEAR}")
    nearest = (field / strengths[:, None] @ _CUBE.T).max(axis=0)
    if nearest.min() < math.cos(math.radians(_WIDEST_GAP_DEG)):
        raise _Unusable(_TURN_MORE)
    is_earths = LEAST_FIELD_UT <= _typical(radii_ut) <= MOST_FIELD_UT
    if not is_earths or radii_ut.max() > _MOST_STRETCH * radii_ut.min():
        raise _Unusable(
            f"reads {whole_counts(radii_ut)} uT along its axes, which is not the Earth's field of "
            f"{LEAST_FIELD_UT} to {MOST_FIELD_UT}; {_KEEP_CLEAR}"
        )


def _typical(values: Floats) -> float:
    return float(np.prod(values) ** (1 / 3))


def _mounting(field: Floats, turns_rad: Floats) -> Floats:
    """A small turn changes the field by field x turn, which is linear in the mounting's matrix."""
    between = (field[1:] + field[:-1]) / 2
    crossed = np.cross(between[:, None, :], np.eye(3))
    steps = np.einsum("nb,nca->nabc", turns_rad[1:], crossed).reshape(-1, 3, 9)
    sums = np.cumsum([np.zeros((3, 9)), *steps], axis=0)
    terms = (sums[_WINDOW:] - sums[:-_WINDOW]).reshape(-1, 9)
    changes = (field[_WINDOW:] - field[:-_WINDOW]).ravel()
    nearly = np.linalg.lstsq(terms, changes, rcond=None)[0].reshape(3, 3)
    left, _, right = np.linalg.svd(nearly)
    matrix: Floats = left @ right
    unexplained = np.linalg.norm(terms @ matrix.ravel() - changes) / np.linalg.norm(changes)
    if unexplained > _MOST_UNEXPLAINED_SHARE or np.linalg.det(matrix) < 0:
        raise _Unusable("did not turn with the gyro; fix it to the aircraft, and turn more slowly")
    return matrix


def _fit(counts: Floats, turns_rad: Floats, per_ut: float) -> tuple[Floats, Floats, Floats]:
    """The bias, the scales and the mounting. Only the scales' ratios can be measured."""
    if not counts.any(axis=1).all():
        raise _Unusable(
            "stopped or overflowed while it was turned; check its wires, and for magnets"
        )
    # Or the place where it rested would outweigh all the others.
    is_moving = np.degrees(np.linalg.norm(turns_rad, axis=1)) > _RESTING_DEG
    if is_moving.sum() < 4 * _WINDOW:
        raise _Unusable(_TURN_MORE)
    bias, radii = _ellipsoid(counts[is_moving])
    field = (counts - bias) / radii
    _check_field(field[is_moving], radii / per_ut)
    return bias, radii * per_ut / _typical(radii), _mounting(field, turns_rad)


def fit_compass(counts: Floats, turns_rad: Floats, setup: Setup, found: Findings) -> None:
    """From a row for each reading: its counts, and the body's turn since the one before."""
    given = np.array(setup.compass_counts_per_ut)
    per_ut = setup.compass_part_counts_per_ut or _typical(given)
    try:
        bias, scales, matrix = _fit(counts, turns_rad, per_ut)
    except _Unusable as why:
        found.reasons.append(f"the compass {why}")
        return
    note_mounting("compass_mounting_deg", matrix, setup.compass_mounting_deg, _MOUNTING_DEG, found)
    given_bias = setup.compass_bias_counts
    is_wrong = bool(np.linalg.norm(bias - given_bias) > _BIAS_UT * per_ut)
    found.measured("compass_bias_counts", whole_counts(bias), whole_counts(given_bias), is_wrong)
    is_wrong = bool(np.abs(scales / given - 1).max() > _SCALE_SHARE)
    measured, filed = np.round([scales, given], 1).tolist()
    found.measured("compass_counts_per_ut", measured, filed, is_wrong)


def calibrate_compass(bench: Bench, hands: Hands, gyro: Gyro, found: Findings) -> None:
    """It leaves the aircraft level."""
    _, readings = bench.readings_during(hands.turn_every_way)
    counts = np.array([each.compass for each in readings])
    fit_compass(counts, np.array([gyro.turn_rad(each) for each in readings]), bench.setup, found)
