"""Files as each released format wrote them. They are never rewritten, and must always open."""

import csv

import pytest

from support import ROOT

STORED = ROOT / "tests" / "stored"


def test_a_log_of_version_1_opens_whole(bitwing, tmp_path):
    found = bitwing("replay", STORED / "version-1.bwlog", "--csv", tmp_path / "out.csv", "--json")
    assert (found.json["ticks"], found.json["gaps"], found.json["mismatches"]) == (150, 0, 0)
    with (tmp_path / "out.csv").open() as file:
        times = [float(row["time_us"]) for row in csv.DictReader(file)]
    assert (len(times), times[-1] - times[-101]) == (150, 100 * 4000)
    # If the tick's arithmetic changes on purpose, this log becomes one from other code.
    assert found.json["same_code"]


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_an_airframe_of_format_1_bakes_and_flies(bitwing, name):
    flown = bitwing("hil", STORED / f"{name}-format-1.toml", "--seconds", "0.3", "--json")
    assert flown.json["passed"]
