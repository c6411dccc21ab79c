"""Files as each released format wrote them. They are never rewritten, and must always open.

Each NAME-version-1.bwlog is NAME-format-1.toml flown through its kind's scenario here, with seed 3,
by commit b3b94bc. The .csv.xz beside it is what that commit exported from it.

own-tick-version-1.bwlog is the quad, flown likewise for 0.7 s by the examples/own_tick.py of the last
release that wrote version 1. Its exports are that release's, without --kernel and with it.

Each NAME-version-2.bwlog and its export were made likewise, by the first release of version 2.
The own tick is the quad's, for 1.6 s, with a stage that uses a table, roots and trigonometry.
"""

import csv
import lzma

import pytest

from bitwing.logs import replay
from flight_logs import ENGINES, rows_of
from support import STORED

TICKS = ["quad", "hexa", "octo", "glider"]


@pytest.fixture(params=ENGINES)
def engine(request, monkeypatch):
    monkeypatch.setattr(replay, "LONG_BYTES", ENGINES[request.param])


def test_a_log_of_version_1_opens_whole(bitwing, tmp_path, engine):
    found = bitwing("replay", STORED / "version-1.bwlog", "--csv", tmp_path / "out.csv", "--json")
    assert (found.json["ticks"], found.json["gaps"], found.json["mismatches"]) == (150, 0, 0)
    with (tmp_path / "out.csv").open() as file:
        times = [float(row["time_us"]) for row in csv.DictReader(file)]
    assert (len(times), times[-1] - times[-101]) == (150, 100 * 4000)
    assert found.json["same_code"]


@pytest.mark.parametrize(
    ("name", "ticks"),
    [
        *((f"{name}-version-1", 900) for name in TICKS),
        ("quad-version-2", 900),
        ("glider-version-2", 900),
        ("own-tick-version-2", 400),
        ("five-inch-version-2", 500),
        ("aeroplane-version-2", 900),
        ("navigating-version-2", 900),
    ],
)
def test_a_log_of_each_tick_replays_and_exports_just_what_it_first_did(
    bitwing, tmp_path, name, ticks, engine
):
    found = bitwing("replay", STORED / f"{name}.bwlog", "--csv", tmp_path / "out.csv", "--json")
    assert (found.status, found.json["ticks"], found.json["gaps"]) == (0, ticks, 0)
    first = lzma.decompress((STORED / f"{name}.csv.xz").read_bytes())
    assert (tmp_path / "out.csv").read_bytes().splitlines() == first.splitlines()


def test_a_log_of_a_users_tick_exports_all_that_it_recorded(bitwing, tmp_path, engine):
    found = bitwing("replay", STORED / "own-tick-version-1.bwlog", "--csv", tmp_path / "out.csv")
    assert (found.status, "175 ticks of inputs, 0 gaps" in found.out) == (1, True)
    rows, inputs = rows_of(tmp_path / "out.csv"), rows_of(STORED / "own-tick-version-1.csv.xz")
    for now, first in zip(rows, inputs, strict=True):
        assert list(now.items())[: len(first)] == list(first.items())

    states = rows_of(STORED / "own-tick-version-1-with-kernel.csv.xz")
    names = states[0].keys() - inputs[0].keys() - {"roll_deg", "pitch_deg"}
    assert [n for n, row in enumerate(rows) if row["checkpoint_mode"]] == [0, 64, 128]
    assert [n for n, row in enumerate(rows) if row["closing_mode"]] == [174]
    assert float(rows[-1]["closing_spare_1"]) > 0
    for name in names:
        assert rows[64][f"checkpoint_{name}"] == states[63][name]
        assert rows[128][f"checkpoint_{name}"] == states[127][name]
        assert rows[174][f"closing_{name}"] == states[174][name]


@pytest.mark.parametrize("name", TICKS)
def test_an_airframe_and_a_scenario_of_format_1_bake_and_fly(bitwing, name):
    scenario = STORED / f"{'glider' if name == 'glider' else 'multirotor'}-scenario-format-1.toml"
    options = "--scenario", scenario, "--seconds", "0.3", "--json"
    assert bitwing("hil", STORED / f"{name}-format-1.toml", *options).json["passed"]


def test_so_do_those_with_gains_channels_ground_and_a_truth(bitwing):
    options = "--scenario", STORED / "slope-scenario-format-1.toml", "--board", "desktop"
    assert bitwing("hil", STORED / "five-inch-format-1.toml", *options).status == 0


def test_so_do_an_aeroplane_and_its_launch(bitwing):
    options = "--scenario", STORED / "aeroplane-scenario-format-1.toml", "--board", "desktop"
    assert bitwing("hil", STORED / "aeroplane-format-1.toml", *options).status == 0


def test_so_do_one_that_navigates_and_its_faults(bitwing):
    options = "--scenario", STORED / "navigating-scenario-format-1.toml", "--board", "desktop"
    assert bitwing("hil", STORED / "navigating-format-1.toml", *options).status == 0


@pytest.mark.slow
def test_so_does_one_from_sizes_that_a_flight_has_corrected(bitwing):
    assert bitwing("hil", STORED / "fitted-format-1.toml", "--board", "desktop").status == 0


def test_a_log_says_what_its_file_expected(bitwing):
    """It flew with a `thrust_ratio` of 0.75."""
    found = bitwing("fit", STORED / "fit-version-2.bwlog", "--json").json
    assert found["hover_thrust_ratio"] == pytest.approx(0.75, rel=0.05)


def test_so_does_one_with_a_board(bitwing):
    options = "--board", "desktop", "--seconds", "0.3"
    assert bitwing("hil", STORED / "wired-format-1.toml", *options).status == 0
