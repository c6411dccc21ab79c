"""Files as each released format wrote them. They are never rewritten, and must always open.

Each NAME-version-1.bwlog is NAME-format-1.toml flown through its kind's scenario here, with seed 3,
by commit b3b94bc. The .csv.xz beside it is what that commit exported from it.
"""

import csv
import lzma

import pytest

from support import ROOT

STORED = ROOT / "tests" / "stored"
TICKS = ["quad", "hexa", "octo", "glider"]


def test_a_log_of_version_1_opens_whole(bitwing, tmp_path):
    found = bitwing("replay", STORED / "version-1.bwlog", "--csv", tmp_path / "out.csv", "--json")
    assert (found.json["ticks"], found.json["gaps"], found.json["mismatches"]) == (150, 0, 0)
    with (tmp_path / "out.csv").open() as file:
        times = [float(row["time_us"]) for row in csv.DictReader(file)]
    assert (len(times), times[-1] - times[-101]) == (150, 100 * 4000)
    # If the tick's arithmetic changes on purpose, this log becomes one from other code.
    assert found.json["same_code"]


@pytest.mark.parametrize("name", TICKS)
def test_a_log_of_each_tick_replays_and_exports_the_values_that_it_first_did(
    bitwing, tmp_path, name
):
    found = bitwing(
        "replay", STORED / f"{name}-version-1.bwlog", "--csv", tmp_path / "out.csv", "--json"
    )
    assert (found.status, found.json["ticks"], found.json["gaps"]) == (0, 900, 0)
    with (
        lzma.open(STORED / f"{name}-version-1.csv.xz", "rt") as old,
        (tmp_path / "out.csv").open() as new,
    ):
        for first, now in zip(csv.DictReader(old), csv.DictReader(new), strict=True):
            assert first.items() <= now.items()


@pytest.mark.parametrize("name", TICKS)
def test_an_airframe_and_a_scenario_of_format_1_bake_and_fly(bitwing, name):
    scenario = STORED / f"{'glider' if name == 'glider' else 'multirotor'}-scenario-format-1.toml"
    options = "--scenario", scenario, "--seconds", "0.3", "--json"
    assert bitwing("hil", STORED / f"{name}-format-1.toml", *options).json["passed"]
