"""What `bitwing check` makes of a person's rough poses and typing."""

import io

import numpy as np
import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.check.findings import Findings
from bitwing.check.hands import MOVES, POSES, Person
from bitwing.check.imu import fit_accelerometer, fit_gyro
from bitwing.check.sticks import fit_sticks
from bitwing.deploy.setup import setup_of
from bitwing.errors import InputError
from rotations import keys, mounted

SETUP = setup_of(load_airframe("five-inch"))


def counts_in_poses(angles, bias, per_g):
    """Each is held up to 6 degrees off about each axis, but for the one on a table."""
    chooser, counts = np.random.default_rng(3), {}
    for name, force in POSES.items():
        slip = mounted(*chooser.uniform(-6, 6, 3) * (name != "level"))
        counts[name] = mounted(*angles).T @ slip @ force * per_g + bias
    return counts


@pytest.mark.parametrize(
    "angles", [[0, 0, 0], [180, 0, -90], [180, 0, 45], [90, 0, 180], [0, 90, 0], [155, 20, 0]]
)
def test_rough_poses_give_the_mounting_the_bias_and_the_scale(angles):
    found = Findings()
    fit_accelerometer(counts_in_poses(angles, [200, -90, 30], 4096), SETUP, found)
    fitted = keys(found)
    assert mounted(*fitted["mounting_deg"]) == pytest.approx(
        mounted(*angles), abs=0.1 if angles[0] == 155 else 1e-9
    )
    assert (fitted["accel_bias_counts"], fitted["accel_counts_per_g"]) == ([200, -90, 30], 4096)
    assert len(found.reasons) == 3


def test_the_files_own_mounting_is_no_reason():
    found = Findings()
    fit_accelerometer(counts_in_poses([180, 0, 0], [20, 0, 0], 2060), SETUP, found)
    assert (found.reasons, "mounting_deg" in keys(found)) == ([], False)


@pytest.mark.parametrize("mistake", ["sides swapped", "never moved"])
def test_poses_that_make_no_sense_give_no_lines(mistake):
    counts, found = counts_in_poses([180, 0, 0], [0, 0, 0], 2048), Findings()
    left, right = "on its left side", "on its right side"
    counts[left], counts[right] = counts[right], counts[left]
    if mistake == "never moved":
        counts = dict.fromkeys(counts, counts["level"])
    assert fit_accelerometer(counts, SETUP, found) is None
    assert (found.toml, "did not show these poses" in found.reasons[0]) == ("", True)


@pytest.mark.parametrize(
    ("turned", "bias", "reason"),
    [
        (16.4 * 345, 10, None),
        (65.5 * 370, 10, "but 65.5 on"),
        (-16.4 * 360, 10, "showed -360 degrees"),
        (0, 10, "showed 0 degrees"),
        (16.4 * 360, 120, "gyro_bias_counts"),
    ],
)
def test_a_turn_by_hand_shows_the_gyros_range(turned, bias, reason):
    found = Findings()
    fit_gyro(np.array([0, 0, bias]), turned, SETUP, found)
    assert [reason in each for each in found.reasons] == [True] * bool(reason)


def test_a_stick_on_a_channel_that_is_not_mapped_gives_no_lines():
    rest, found = np.array([992, 992, 992, 172, 172, 172]), Findings()
    moved = {name: np.where(np.arange(6) == n, 1811, rest) for n, name in enumerate(MOVES)}
    fit_sticks(rest, moved | {"arm": rest}, SETUP, found)
    assert (found.toml, found.reasons[0].endswith("arm")) == ("", True)


def test_a_person_is_asked_again_until_the_answer_makes_sense(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("full\nnan\n16,4 V\n\n9\n2\nleft\nCCW\n0\n"))
    person = Person()
    assert (person.battery_v(), person.battery_v()) == (16.4, None)
    assert (person.turned(SETUP.motors), person.turned(SETUP.motors)) == ((1, "ccw"), None)
    with pytest.raises(InputError, match="input ended"):
        person.hold("level")


def test_the_motors_are_named_by_their_places():
    places = [motor.place.partition(" (")[0] for motor in SETUP.motors]
    assert places == ["front right", "rear left", "front left", "rear right"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--board", "virtual:m0"], "has no pins"),
        (["--board", "no-port", "--truth", "quad"], "--truth is for virtual:pico"),
        (["--board", "no-port", "--seconds", "nan"], "--seconds"),
    ],
)
def test_bad_options_are_refused(bitwing, options, cause):
    result = bitwing("check", *options)
    assert (result.status, cause in result.err) == (2, True)
