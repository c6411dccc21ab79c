"""Propellers, motors and batteries from their labels, against the data and data never fitted."""

import csv
import math
from fractions import Fraction

import numpy as np
import pytest

from airframe_files import QUAD, edited, saved
from bitwing import Fix128
from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.models import sized_propeller as sized
from bitwing.readers.labels import read_battery, read_motor, read_stator
from bitwing.readers.propeller_sizes import read_propeller_size
from bitwing.readers.propellers import read_propeller
from bitwing.simulation.full_throttle import full_throttle
from support import reference_file

SLOW_FLYERS = "apcsf", "gwssf"
SIZED = edited(
    QUAD,
    {
        "rotor.main": {
            "propeller": "10x4.5",
            "mounts": QUAD["rotor"]["main"]["mounts"],
            "motor": {"size": "2216", "kv_rpm_per_v": 920},
        },
        "battery": {"cells": 4, "capacity_mah": 5000},
    },
)


def curves(text):
    """Advance ratios, and the coefficients of thrust and of power."""
    ratios, thrusts, torques = np.array(sized.estimated_sweep(read_propeller_size(text))[:3], float)
    return ratios, thrusts, 2 * math.pi * torques


@pytest.fixture(scope="module")
def static_tests():
    with reference_file("props/static_by_size.csv").open() as file:
        rows = list(csv.DictReader(file))
    table = {key: np.array([float(row[key]) for row in rows]) for key in list(rows[0])[1:]}
    table["family"] = np.array([row["name"].split("_")[0] for row in rows])
    pitch = np.log(table["pitch_in"] / table["diameter_in"])
    size, blades = np.log(table["diameter_in"] / 10), np.log(table["blades"] / 2)
    slow = np.isin(table["family"], SLOW_FLYERS)
    table["terms"] = np.column_stack([pitch**0, pitch, pitch**2, size, blades, slow])
    return table | {"propeller": np.arange(len(rows)), "diameter": table["diameter_in"]}


@pytest.mark.parametrize(
    ("which", "key", "law", "goal"),
    [(0, "thrust_coefficient", sized.THRUST_LAW, 9), (1, "power_coefficient", sized.POWER_LAW, 13)],
)
def test_the_laws_and_their_errors_are_those_of_a_new_fit(static_tests, which, key, law, goal):
    terms, logs = static_tests["terms"], np.log(static_tests[key])
    assert np.linalg.lstsq(terms, logs)[0] == pytest.approx(np.array(law, float), abs=0.0005)
    for held_out, printed in sized.MEDIAN_ERRORS.items():
        errors = []
        for group in set(static_tests[held_out]):
            out = static_tests[held_out] == group
            factors = np.linalg.lstsq(terms[~out], logs[~out])[0]
            errors += list(np.exp(terms[out] @ factors - logs[out]) - 1)
        median = 100 * np.median(np.abs(errors))
        assert (round(median, 1), median <= goal) == (printed[which], True)


@pytest.mark.parametrize("suffix", ["SF", ""], ids=["slow flyers named", "sizes alone"])
def test_the_estimates_meet_the_goal_on_the_data(static_tests, suffix):
    columns = (static_tests[key] for key in ("diameter_in", "pitch_in", "blades", "family"))
    names = [
        f"{d}x{p}x{b:.0f}{suffix if family in SLOW_FLYERS else ''}"
        for d, p, b, family in zip(*columns, strict=True)
    ]
    _, thrusts, powers = np.array([curves(name) for name in names])[:, :, 0].T
    assert np.median(abs(thrusts / static_tests["thrust_coefficient"] - 1)) < 0.09
    assert np.median(abs(powers / static_tests["power_coefficient"] - 1)) < 0.13


def test_the_errors_on_a_racing_propeller_are_as_printed(bitwing):
    log = reference_file("props/stand/rcbenchmark_7inch_Log_2019-11-05_171350.csv")
    measured = bitwing("stand", log, "--diameter-in", 7, "--json").json
    estimate = bitwing("prop", "7056x3", "--json").json
    keys = "thrust_coefficient", "torque_coefficient"
    errors = [round(100 * estimate[f"static_{key}"] / measured[key] - 100) for key in keys]
    assert "estimated {}% high in thrust and {}% in power".format(*errors) in estimate["notes"][0]


@pytest.mark.parametrize(
    ("size", "name", "thrust_error", "power_error"),
    [
        ("10x7", "uiuc/apce_10x7_pg08*", 0.06, 0.11),
        ("19x12", "uiuc/apce_19x12_jb*", 0.08, 0.11),
        ("10x4.7SF", "uiuc/apcsf_10x4.7_[kr]*", 0.04, 0.12),
        ("57x20", "uiuc/pl_57x20_05*", 0.6, 1.23),
        ("10x7E", "apc/new/PER3*", 0.06, 0.08),
    ],
)
def test_the_fall_with_advance_ratio_follows_real_sweeps(size, name, thrust_error, power_error):
    """The errors are RMS while it pulls, over the still-air coefficient, as the manual has them."""
    data = read_propeller(sorted(reference_file("props").glob(name)), None, quiet=True)
    rows = np.array([row for speed, curve in data.sweeps for row in curve if speed < 410], float)
    ratio, thrust, torque = rows[rows[:, 1] > 0].T
    ratios, *estimates = curves(size)
    errors = [
        np.sqrt(np.mean((np.interp(ratio, ratios, estimate) - measured) ** 2)) / estimate[0]
        for estimate, measured in zip(estimates, (thrust, 2 * math.pi * torque), strict=True)
    ]
    assert errors == pytest.approx([thrust_error, power_error], abs=0.005)


@pytest.mark.parametrize("blades", ["2", "3", "8SF"])
@pytest.mark.parametrize("size", ["0.8x1.8", "2x0.3", "5x4.3", "18x8", "30x4.5", "1600x3600mm"])
def test_any_size_obeys_momentum_theory_and_bakes(tmp_path, size, blades):
    ratio, thrust, power = (each[:17] for each in curves(f"{size}x{blades}"))
    assert (np.diff(thrust) < 0).all()
    assert math.sqrt(2 / math.pi) * thrust[0] ** 1.5 / power[0] < 0.801, "its figure of merit"
    assert thrust[-1] == pytest.approx(0, abs=1e-12)
    assert (power > thrust * (ratio + np.sqrt(ratio**2 + 8 * thrust / math.pi)) / 2).all()
    table = {"format": 1, "name": "a", "rotor": {"main": {"propeller": f"{size}x{blades}"}}}
    assert bake(load_airframe(saved(tmp_path, table))).parts


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        (
            "5x4.3x3",
            ["5X4.3X3", "5x4,3x3", "5x4.3-3", "5 x 4.3 x 3", "5043x3", "5043-3", "5*4.3*3"],
        ),
        (
            "5x4.3x3",
            ['5"x4.3" tri-blade', "5x4.3 3-blade", "5043 3 blades", "5x4.3x3 V2", "5x4.3/3"],
        ),
        ("5x4.3x2", ["5 x 4.3", "5x4,3", "5043", "5in x 4.3in", " 5.0x4.30 "]),
        ("10x4.7x2", ["10\u00d74.7", "1047", "10x4.7E", "10x4.7 MRP", "\uff11\uff10x4.7"]),
        ("10x4.7x2SF", ["10x4.7SF", "10x4.7 slow flyer", "1047sf", "10x4.7-SF"]),
        ("5.1x4.66x2", ["51466"]),
        ("9.4x5x2", ["9450"]),
        ("40x13inx2", ['40"x13']),
        ("15x5.5x2", ["1555"]),
        ("12.5x6x2", ["12560"]),
        ("65x38mmx2", ["65x38mm", "65mm x 38mm", "65mmx38", "65x38"]),
        ("40x32mmx4", ["40mm x4", "40mm 4-blade", "40mm-4"]),
        ("65x38.1mmx3", ["65mm x 1.5in x 3"]),
    ],
)
def test_a_size_reads_as_people_write_it(name, texts):
    assert {read_propeller_size(text).name for text in [name, *texts]} == {name}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1610", "may mean 1.6x1.0 or 16x10"),
        ("1635", "may mean 1.6x3.5 or 16x3.5"),
        ("35x20", "inches or in millimetres"),
        ("5x43", "pitch of 8.6 diameters"),
        ("5x0", "pitch of 0 diameters"),
        ("0x4", "diameter of 0 mm"),
        ("5000x4000", "diameter of 5000 mm"),
        ("5x4x0", "0 as its blades"),
        ("5x4x30", "30 as its blades"),
        ("9901", "not the code"),
        ("5x", "write diameter x pitch"),
        ("5x4x3x2", "write diameter x pitch"),
        ("5 4", "write diameter x pitch"),
        ("5x4 --rpm 100", "takes only --blades"),
        ("5x4x3 --blades 2", "has 3 blades, but --blades is 2"),
        ("10x7.txt", "cannot read 10x7.txt"),
    ],
)
def test_a_size_that_is_unclear_or_absurd_is_refused(bitwing, text, cause):
    result = bitwing("prop", *text.split())
    assert (result.status, cause in result.err) == (2, True), result.err


def test_prop_prints_its_errors_and_lines_that_load(bitwing, tmp_path):
    found = bitwing("prop", "5", "x", "4.3", "--blades", 3, "--json").json
    assert (found["diameter_m"], found["blades"]) == (0.127, 3)
    (path := tmp_path / "a.toml").write_text(f'format=1\nname="a"\n[rotor.a]\n{found["toml"]}')
    rotor = load_airframe(path).rotor["a"]
    keys = "diameter_m", "static_thrust_coefficient", "static_torque_coefficient"
    assert list(map(float, rotor.parameters)) == pytest.approx([found[key] for key in keys])
    printed = bitwing("prop", "10x6", "--plot", tmp_path / "a.svg").out
    assert "median error: 8.0% in thrust and 9.6% in power" in printed
    assert "outside" not in printed
    assert (tmp_path / "a.svg").exists()


@pytest.mark.parametrize(
    ("size", "quantity"),
    [("31mm", "diameter"), ("28x9", "diameter"), ("5x7", "pitch"), ("3x3x5", "count")],
)
def test_a_size_outside_the_data_is_said_to_be(bitwing, size, quantity):
    notes = bitwing("prop", size, "--json").json["notes"]
    assert [note.split()[1].strip(",") for note in notes if "outside" in note] == [quantity]


def test_a_file_of_that_name_wins(bitwing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "10x7").write_text("RPM CT CP\n3000 0.2 0.05\n4000 0.2 0.05\n")
    assert bitwing("prop", "10x7", "--json").json["static_thrust_coefficient"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("size", "kv", "resistance_ohm", "no_load_a", "mass_g"),
    [
        pytest.param("1404", 4600, 0.138, 0.6, 9.34, id="T-Motor F1404"),
        pytest.param("2212", 920, 0.21, 0.45, 57, id="AXI 2212/26"),
        pytest.param("2215", 900, 0.142, 0.52, 68.6, id="Scorpion SII-2215"),
        pytest.param("2820", 1200, 0.039, 2.3, 151, id="AXI 2820/10"),
        pytest.param("4014", 400, 0.067, 1.1, 168, id="T-Motor MN4014"),
        pytest.param("7215", 220, 0.024, 2.4, 565, id="T-Motor AT7215"),
    ],
)
def test_motors_are_near_their_makers_figures(size, kv, resistance_ohm, no_load_a, mass_g):
    """Within the errors that the manual gives for nine motors in ten."""
    stator = read_stator(size)
    assert float(stator.resistance_ohm(Fix128(kv))) == pytest.approx(resistance_ohm, rel=0.65)
    assert float(stator.no_load_current_a(Fix128(kv))) == pytest.approx(no_load_a, rel=0.42)
    assert float(stator.mass_kg) * 1000 == pytest.approx(mass_g, rel=0.185)


def thrust_over_tested(folder, stator, kv, propeller, volts, thrust_gf):
    """At full throttle, on a supply that does not sag."""
    changes = {
        "rotor.main.propeller": propeller,
        "rotor.main.motor": {"size": stator, "kv_rpm_per_v": int(kv)},
        "battery.cells": (cells := round(float(volts) / 4)),
        "battery.full_cell_v": round(float(volts) / cells, 4),
        "battery.resistance_ohm": 0,
    }
    full = full_throttle(load_airframe(saved(folder, SIZED, changes)), Fix128("1.225"))
    return float(full.rotors["main"].load.thrust_n) / (float(thrust_gf) * 9.80665e-3)


@pytest.mark.parametrize(
    "test",
    [
        pytest.param(("1404", 4600, "3x1.6x3", 15.6, 345), id="T-Motor F1404"),
        pytest.param(("2212", 980, "10x4.5", 11.1, 710), id="Racerstar BR2212"),
    ],
)
def test_full_throttle_is_near_sellers_tests_that_were_not_fitted(tmp_path, test):
    assert thrust_over_tested(tmp_path, *test) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    "test",
    [
        pytest.param(("1504", 3800, "4x1.9x3", 12, 369), id="DarwinFPV 1504"),
        pytest.param(("2312", 920, "9.4x5", 16.32, 1024), id="Readytosky 2312, by CTU"),
        pytest.param(("2807", 1300, "7x3.5x3", 23.94, 2036), id="Flashobby A2807"),
        pytest.param(("4114", 320, "15x5.5", 24.41, 2545), id="Tarot 4114, by CTU"),
    ],
)
def test_it_is_as_near_to_fitted_tests_of_each_size(tmp_path, test):
    """Four of those that docs/from-parts.md credits."""
    assert thrust_over_tested(tmp_path, *test) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    "text",
    [
        "2207 1750Kv",
        "2207, 1750 Kv",
        "1750KV 2207",
        "KV1750 2207",
        "2207 KV 1750",
        "2207-1750",
        "1750 Kv, 2207",
        "Kv 1750 2207",
        "2207/1750kv",
        "XING2 2207 1,750 kv",
        "A2207 kv1750 6S",
    ],
)
def test_a_motor_reads_as_people_write_it(text):
    assert read_motor(text) == ((22, 7), 1750)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("4S 1500mAh", (4, 1500, None, "lipo")),
        ("4 cells 1500mAh 75C/150C", (4, 1500, 75, "lipo")),
        ("4s1500", (4, 1500, None, "lipo")),
        ("1,500 mAh 4S1P 100C LiPo", (4, 1500, 100, "lipo")),
        ("4S, 1.5Ah", (4, 1500, None, "lipo")),
        ("14,8V 1500mAh", (4, 1500, None, "lipo")),
        ("1S 3.8V 300mAh LiHV", (1, 300, None, "lihv")),
        ("6S2P 8400mAh Li-ion", (6, 8400, None, "li-ion")),
    ],
)
def test_a_battery_reads_as_people_write_it(text, label):
    assert read_battery(text) == label


@pytest.mark.parametrize(
    ("size", "stator"), [(2207, (22, 7)), (802, (8, 2)), (2806.5, (28, Fraction("6.5")))]
)
def test_a_motors_size_may_be_a_number(tmp_path, size, stator):
    path = saved(tmp_path, SIZED, {"rotor.main.motor.size": size})
    assert load_airframe(path).rotor["main"].motor.size == stator


def test_stated_keys_win_over_sizes(bitwing, tmp_path):
    sizes = {"rotor.main.propeller": "5x4x3", "rotor.main.motor.size": "1404"}
    assert bitwing("show", saved(tmp_path, QUAD, sizes)) == bitwing("show", "quad")
    stated = {"rotor.main.thrust_coefficient": 0.15, "rotor.main.motor.resistance_ohm": 0.07}
    plain, changed = (
        bitwing("show", saved(tmp_path, SIZED, c), "--json").json for c in ({}, stated)
    )
    assert changed["rotors"]["main"]["thrust_coefficient"] == pytest.approx(0.15)
    assert changed["estimates"] == {k: v for k, v in plain["estimates"].items() if k not in stated}
    assert len(plain["estimates"]) == 7


def test_the_inertia_has_the_propellers_blades(tmp_path):
    def inertia(size):
        path = saved(tmp_path, SIZED, {"rotor.main.propeller": size})
        return float(load_airframe(path).rotor["main"].motor.inertia_kg_m2)

    # APC gives 5.5e-5 kg m^2 for its 10x7E.
    assert 2 * (inertia("10x7x3") - inertia("10x7")) == pytest.approx(5.5e-5, rel=0.2)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("propeller", "big", "[rotor.main] propeller 'big' is not a propeller's size"),
        ("propeller", [5, 4], "is not a propeller's size"),
        ("motor.size", True, "[rotor.main.motor] size 'True' is not a stator's size"),
        ("motor.size", "2830", "a 2830 holds a 2212"),
        ("motor.size", None, "needs resistance_ohm or resistance_milliohm, or a size"),
        ("motor.kv_rpm_per_v", 90000, "like no motor that is sold"),
    ],
)
def test_a_bad_size_in_a_file_is_named(bitwing, tmp_path, key, value, cause):
    result = bitwing("show", saved(tmp_path, SIZED, {f"rotor.main.{key}": value}))
    assert (result.status, cause in result.err) == (2, True), result.err
