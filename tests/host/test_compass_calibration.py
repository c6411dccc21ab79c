"""What `bitwing check` makes of a compass that a person turns by hand."""

import itertools
import math

import numpy as np
import pytest

from airframe_files import saved
from bitwing.airframe.reader import load_airframe
from bitwing.check.compass import fit_compass
from bitwing.check.findings import Findings
from bitwing.deploy.setup import setup_of
from pico_stand import NAVIGATING_QUAD
from rotations import keys, mounted

SIDES = (0, 0), (90, 0), (180, 0), (-90, 0), (0, 90), (0, -90)
SQUARE = {
    tuple(mounted(*angles).round().ravel()): angles
    for angles in itertools.product((0, 90, 180, -90), repeat=3)
}


@pytest.fixture(scope="module")
def setup(tmp_path_factory):
    return setup_of(load_airframe(saved(tmp_path_factory.mktemp("quad"), NAVIGATING_QUAD)))


def turned(sides=SIDES, yaw_deg=360):
    """The attitude at each reading: on to each side and then round, 7 degrees at a time."""
    corners = [(*side, yaw_deg * (n + end)) for n, side in enumerate(sides) for end in (0, 1)]
    steps = (
        np.linspace(one, other, max(round(math.dist(one, other) / 7), 30), endpoint=False)
        for one, other in itertools.pairwise(corners)
    )
    return np.array([mounted(*angles) for angles in np.vstack(list(steps))])


def readings(attitudes, angles=(180, 0, 0), bias=0, scales=30, field_ut=(21, 0, 43)):
    """The compass has 0.3 uT of noise, and is half a reading late. The gyro is 2% off."""
    field = np.einsum("nab,a->nb", attitudes, field_ut)
    late = (field + np.vstack([field[:1], field[:-1]])) / 2
    noisy = late @ mounted(*angles) + np.random.default_rng(1).normal(0, 0.3, field.shape)
    steps = np.einsum("nab,nac->nbc", attitudes[:-1], attitudes[1:])
    turns = (steps - steps.transpose(0, 2, 1))[:, (2, 0, 1), (1, 2, 0)] / 2
    return (noisy * scales + bias).round(), 1.02 * np.vstack([np.zeros(3), turns])


def fitted(setup, counts, turns):
    found = Findings()
    fit_compass(counts, turns, setup, found)
    return found


def test_each_of_the_24_square_mountings_is_found_with_the_bias_and_the_scales(setup):
    assert len(SQUARE) == 24
    attitudes, bias, scales = turned(), [2500, -900, 300], [33, 30, 30**2 / 33]
    for angles in SQUARE.values():
        found = keys(fitted(setup, *readings(attitudes, angles, bias, scales)))
        mounting = found.get("compass_mounting_deg", setup.compass_mounting_deg)
        assert mounted(*mounting) == pytest.approx(mounted(*angles), abs=1e-9)
        assert found["compass_bias_counts"] == pytest.approx(bias, abs=10)
        assert found["compass_counts_per_ut"] == pytest.approx(scales, abs=0.2)


@pytest.mark.parametrize("field_ut", [(35, 0, 0), (21, 5, -43), (5, 0, 58)])
def test_a_tilted_mounting_is_found_from_the_equator_to_the_arctic(setup, field_ut):
    found = fitted(setup, *readings(turned(), (170, 20, 65), field_ut=field_ut))
    assert keys(found)["compass_mounting_deg"] == pytest.approx([170, 20, 65], abs=2)
    assert len(found.reasons) == 1


@pytest.mark.parametrize(
    ("true", "wrong"),
    [
        ({"bias": [30, -20, 0], "scales": [30.6, 30, 29.4], "angles": (178, 0, 2)}, []),
        ({"bias": [0, 80, 0]}, ["compass_bias_counts"]),
        ({"scales": [32, 30, 28]}, ["compass_counts_per_ut"]),
        ({"angles": (180, 0, 8)}, ["compass_mounting_deg"]),
    ],
)
def test_only_a_file_that_is_far_off_is_a_reason(setup, true, wrong):
    found = fitted(setup, *readings(turned(), **true))
    assert [each.split()[0] for each in found.reasons] == wrong


def test_a_long_rest_on_a_steel_bench_does_not_move_the_fit(setup):
    attitudes = turned()
    counts, turns = readings(np.concatenate([attitudes[:1].repeat(2000, axis=0), attitudes]))
    counts[:2000] += 0, 0, -200
    assert keys(fitted(setup, counts, turns))["compass_bias_counts"] == pytest.approx(
        [0] * 3, abs=10
    )


def spoiled(how):
    counts, turns = readings(turned())
    if how == "steel passes":
        counts[100:200] += 500
    elif how == "a wire is loose":
        counts[50] = 0
    elif how == "it dangles":
        counts = counts[::-1]
    elif how == "it turns backwards":
        turns = -turns
    elif how == "it is no ellipsoid":
        counts[:, :2] *= (1500 + np.abs(counts[:, 2:])) / np.hypot(*counts[:, :2].T)[:, None]
    elif how == "it is out of range":
        counts[:, 0] *= 2
    return counts, turns


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (readings(turned(SIDES[:1], 0)), "not turned enough"),
        (readings(turned()[:2]), "not turned enough"),
        (readings(turned(SIDES[:1])), "not turned enough"),
        (readings(turned([(0, 0), (60, 0), (-60, 0), (0, 60), (0, -60)])), "not turned enough"),
        (readings(turned(), field_ut=(40, 0, 80)), "not the Earth's field"),
        (readings(turned(), field_ut=(8, 0, 14)), "not the Earth's field"),
        (spoiled("it is out of range"), "not the Earth's field"),
        (spoiled("steel passes"), "disturbed"),
        (spoiled("it is no ellipsoid"), "disturbed;"),
        (spoiled("it turns backwards"), "did not turn with the gyro"),
        (readings(turned([(0, 0), (15, 0), (0, 15)], 20)), "not turned enough"),
        (readings(turned([(0, 0)] * 3)), "not turned enough"),
        (spoiled("a wire is loose"), "stopped or overflowed"),
        (spoiled("it dangles"), "did not turn with the gyro"),
    ],
)
def test_readings_that_will_not_do_give_the_cause_and_no_lines(setup, given, reason):
    found = fitted(setup, *given)
    assert (found.toml, [reason in each for each in found.reasons]) == ("", [True]), found.reasons
