"""A stand's current, and what `show` makes of full throttle."""

import math
import random

import numpy as np
import pytest

import stand_logs
from airframe_files import QUAD, STAND, bundled, edited, saved
from bitwing import Fix128
from bitwing.airframe.reader import BUNDLED, load_airframe
from bitwing.errors import InputError
from bitwing.vehicles.kinds import vehicle_of
from bitwing_core.control.gauge import GaugeSettings
from stand_logs import THRUST, VOLTAGE, sweep, write_log
from support import reference_file

CURRENT = "Current (A)"
GRAVITY = 9.80665
HOVER_N = 2 * GRAVITY / 4
POWER = {"idle_w": 1, "watts_per_n": 2, "watts_per_n_root_n": 4, "watts_per_n2": 0.25}
STAND_ALONE = edited(QUAD, {"rotor.main.motor": None, "rotor.main.stand": STAND})
FIVE_INCH, WING = bundled("five-inch"), bundled("flying-wing")


def true_watts(thrust_n):
    return 1 + 2 * thrust_n + 4 * thrust_n**1.5 + 0.25 * thrust_n**2


def with_current(change=lambda amps: {CURRENT: amps}, steps=24):
    columns = sweep(random.Random(0), steps, idle=3)
    amps = [true_watts(t) / v for t, v in zip(columns[THRUST], columns[VOLTAGE], strict=True)]
    return columns | change(amps)


def fitted_watts(fit, thrust_n):
    return sum(fit[key] * thrust_n**power for key, power in zip(POWER, (0, 1, 1.5, 2), strict=True))


@pytest.fixture
def show(bitwing, tmp_path):
    def shown(table, changes=None, *options):
        result = bitwing("show", saved(tmp_path, table, changes), "--json", *options)
        assert result.status == 0, result.err
        return result.json

    return shown


@pytest.mark.parametrize(
    "change",
    [
        lambda amps: {CURRENT: amps},
        lambda amps: {"I (mA)": [1000 * each for each in amps]},
        lambda amps: {"Battery amps": [-each for each in amps]},
        lambda amps: {CURRENT: [*amps[:9], 90, 0, *amps[11:]]},
        lambda amps: {f"Current {n} (A)": [each / 2 for each in amps] for n in (1, 2)},
    ],
    ids=["plain", "milliamps", "reversed", "glitches", "two sensors"],
)
def test_the_current_gives_back_the_power(bitwing, tmp_path, change):
    fit = bitwing("stand", write_log(tmp_path, with_current(change)), "--json").json["power"]
    assert fit["max_thrust_n"] == pytest.approx(stand_logs.GREATEST_N)
    for thrust_n in (1, 5, 12):
        assert fitted_watts(fit, thrust_n) == pytest.approx(true_watts(thrust_n), rel=0.005)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda amps: {CURRENT: [2] * len(amps)}, "seems dead"),
        (lambda amps: {CURRENT: [20 + each / 100 for each in amps]}, "hardly rises"),
        (lambda amps: {CURRENT: [1000 * each for each in amps]}, "check the units"),
        (lambda amps: {CURRENT: random.Random(0).sample(amps, len(amps))}, "is poor"),
        (lambda amps: {CURRENT: ["high", *amps[1:]]}, "line 2"),
        (lambda amps: {CURRENT: [*amps[:6], *[""] * (len(amps) - 6)]}, "5 thrusts or more"),
        (lambda amps: {"Current": amps}, "for want of a unit"),
    ],
)
def test_a_faulty_current_is_noted_and_spoils_no_other_fit(bitwing, tmp_path, change, cause):
    found = bitwing("stand", write_log(tmp_path, with_current(change)), "--json").json
    assert (found["power"], found["drive"]["idle_v"]) == (None, pytest.approx(0.5, abs=0.01))
    assert any(cause in note for note in found["notes"]), found["notes"]


@pytest.mark.parametrize(
    ("name", "thrust_n", "watts", "most_a"),
    [
        # The mean of 190 rows is 29.3 gf and 7.49 W, for four rotors.
        ("crazyflie_cf21_stock2", 0.0293 * GRAVITY / 4, 7.49 / 4, 0.56),
        # The stand's own column of power, in the last row, and over 40 rows near 500 gf.
        ("rcbenchmark_StepsTest20230624_2023-06-24_190243", 0.03736 * GRAVITY, 16.82, 5.03),
        ("rcbenchmark_7inch_Log_2019-11-05_171350", 0.5093 * GRAVITY, 105.1, 29.9),
    ],
)
def test_real_logs_give_their_power(bitwing, name, thrust_n, watts, most_a):
    found = bitwing("stand", reference_file(f"props/stand/{name}.csv"), "--json").json
    assert fitted_watts(found["power"], thrust_n) == pytest.approx(watts, rel=0.05)
    assert found["max_current_a"] == pytest.approx(most_a, rel=0.02)


def test_a_real_logs_lines_alone_show_the_hover_that_it_measured(bitwing, tmp_path):
    log = reference_file("props/stand/crazyflie_cf21_stock2.csv")
    lines = bitwing("stand", log, "--diameter-mm", 47, "--json").json["toml"]
    mounts = "".join(
        f'{{position_mm=[{x},{y},0],spin="{"cw" if x == y else "ccw"}"}},'
        for x in (32, -32)
        for y in (32, -32)
    )
    (path := tmp_path / "a.toml").write_text(
        'format=1\nname="a"\nmass.a={mass_g=29.3,size_mm=[60,60,20]}\n'
        "battery={cells=1,capacity_mah=250}\n"
        f"[rotor.a]\nmounts=[{mounts}]\ntorque_coefficient=0.02\nmax_speed_rpm=30000\n{lines}"
    )
    shown = bitwing("show", path, "--json").json
    assert (shown["hover_power_w"], shown["hover_rpm"]) == pytest.approx((7.49, 18146), rel=0.03)


@pytest.mark.parametrize("table", [QUAD, STAND_ALONE], ids=["motor", "stand alone"])
def test_measured_power_sets_the_current_the_endurance_and_the_gauge(show, tmp_path, table):
    table = edited(table, {"rotor.main.power": POWER})
    shown, watts = show(table, {"battery.resistance_ohm": 0}), 4 * true_watts(HOVER_N)
    assert shown["hover_current_a"] == pytest.approx(watts / 16.8, rel=1e-4)
    assert shown["endurance_min"] == pytest.approx(5 * 4 * 3.9 / watts * 60, rel=1e-4)
    most_w = 4 * true_watts(shown["max_thrust_n"] / 4)
    assert shown["max_current_a"] == pytest.approx(most_w / 16.8, rel=1e-4)
    gauge = vehicle_of(load_airframe(saved(tmp_path, table))).setting(GaugeSettings)
    assert gauge.sag == pytest.approx(watts / 14.4 * 0.02 / 16.8, abs=2**-14)


def test_measured_power_follows_momentum_theory_beyond_the_stand(show):
    linear = {"rotor.main.power": {"watts_per_n": 10, "max_thrust_n": 2}}
    watts = 4 * 20 * (HOVER_N / 2) ** 1.5
    assert show(STAND_ALONE, linear)["hover_power_w"] == pytest.approx(watts, rel=1e-4)
    high = show(STAND_ALONE, linear, "--altitude-m", 3000)
    assert high["hover_power_w"] == pytest.approx(watts * math.sqrt(1.225 / 0.9093), rel=1e-3)


def test_a_stands_file_gives_its_current_where_there_is_no_motor(show, tmp_path):
    file = {"rotor.main.stand": {"file": write_log(tmp_path, with_current()).name}}
    watts = show(STAND_ALONE, file)["hover_power_w"]
    assert watts == pytest.approx(4 * true_watts(HOVER_N), rel=0.005)
    assert show(QUAD, file)["hover_power_w"] == show(QUAD)["hover_power_w"]


def test_a_stand_fit_alone_gives_the_throttle_and_the_thrust(show):
    shown = show(STAND_ALONE, {"battery.resistance_ohm": 0})
    volts = 0.4 + 2.8 * math.sqrt(HOVER_N) + 0.17 * HOVER_N
    assert shown["hover_throttle"] == pytest.approx(volts / 16.8, rel=1e-4)
    root_n = (math.sqrt(2.8**2 + 4 * 0.17 * 16.4) - 2.8) / (2 * 0.17)
    assert shown["thrust_to_weight"] == pytest.approx(root_n**2 / HOVER_N, rel=1e-4)
    assert "for a usual efficiency" in shown["notes"][0]


def test_full_throttle_is_the_closed_form(show):
    """The battery's resistance acts as four times itself in series with each motor."""
    volts_per_rev, per_amp = 60 / 1750, 60 / 1750 / (2 * math.pi)
    ohms, drag = 0.065 + 4 * 0.02, 0.017 * 1.225 * 0.127**5 / per_amp
    root = math.sqrt(volts_per_rev**2 + 4 * ohms * drag * (16.8 - ohms))
    speed = (root - volts_per_rev) / (2 * ohms * drag)
    amps, unit_n = 1 + drag * speed**2, 4 * 0.19 * 1.225 * 0.127**4
    expected = {
        "max_rpm": 60 * speed,
        "thrust_to_weight": unit_n * speed**2 / (0.774 * GRAVITY),
        "max_motor_current_a": amps,
        "max_current_a": 4 * amps,
        "sagged_battery_v": 16.8 - 0.08 * amps,
    }
    shown = show(FIVE_INCH)
    assert {key: shown[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    held = show(FIVE_INCH, {"rotor.main.max_speed_rpm": 18000})
    assert held["max_thrust_n"] == pytest.approx(unit_n * 300**2, rel=1e-4)
    assert held["max_motor_current_a"] == pytest.approx(1 + drag * 300**2, rel=1e-4)


@pytest.mark.parametrize("name", BUNDLED)
def test_no_bundled_airframe_has_a_warning(bitwing, name):
    assert bitwing("show", name, "--json").json["warnings"] == []


_SIZED_MOTOR = {"size": 2207, "kv_rpm_per_v": 1750}
_FAST = {"battery.cells": 8, "rotor.main.max_speed_rpm": 60000, "battery.resistance_ohm": 0}


@pytest.mark.parametrize(
    ("table", "changes", "causes"),
    [
        (QUAD, {"mass.body.mass_kg": 5.6}, ["only 1.35 times", "of throttle", "A hover takes"]),
        (FIVE_INCH, {"mass.body.mass_kg": 1.8}, []),
        (FIVE_INCH, {"mass.body.mass_kg": 1.5, "rotor.main.motor": _SIZED_MOTOR}, ["times its"]),
        (FIVE_INCH, {"mass.body.mass_kg": 0.1}, ["near idle"]),
        (bundled("micro-quad"), {"control.rate_hz": 250}, ["near the loop's rate_hz"]),
        (FIVE_INCH, {"battery.c_rating": 45}, ["57C, more than its c_rating of 45"]),
        (FIVE_INCH, {"battery.capacity_ah": 0.3}, ["lasts only 2.2 min", "most packs give"]),
        (FIVE_INCH, {"battery.resistance_ohm": 0.12}, ["sags a full battery"]),
        (FIVE_INCH, {"rotor.main.motor.max_current_a": 20}, ["its max_current_a of 20"]),
        (FIVE_INCH, _FAST, ["most packs give", "would overheat", "Mach 0.9"]),
        (FIVE_INCH, {"rotor.main.diameter_m": 0.165}, ["160 mm apart, and need 165"]),
        (WING, {"rotor.pusher.motor.resistance_ohm": 4}, ["climbs at only", "is overloaded"]),
        (bundled("dlg"), {"mass.body.mass_kg": 2.2}, ["wing loading"]),
        (bundled("dlg"), {"mass.body.position_m": [-0.02, 0, 0]}, ["twitchy"]),
        (bundled("dlg"), {"surface.tail.incidence_deg": 5}, ["elevator's travel"]),
    ],
)
def test_each_warning_comes_with_its_cause(show, table, changes, causes):
    warnings = show(table, changes)["warnings"]
    assert len(warnings) == len(causes), warnings
    for cause, warning in zip(causes, warnings, strict=True):
        assert cause in warning


def test_rotors_one_above_the_other_do_not_overlap(show):
    mounts = QUAD["rotor"]["main"]["mounts"]
    below = [each | {"position_mm": [*each["position_mm"][:2], 60]} for each in mounts]
    assert show(QUAD, {"rotor.main.mounts": mounts + below})["warnings"] == []


# A LiPo cell's voltage at rest, by the percent of its charge, from Ampow's chart.
LIPO_PERCENT = [0, 5, 10, 15, 20, 25, 30, 35, 40, 50, 100]
LIPO_V = [3.27, 3.61, 3.69, 3.71, 3.73, 3.75, 3.77, 3.79, 3.8, 3.84, 4.2]


def test_by_default_a_real_lipo_warns_and_lands_with_charge_to_spare():
    reserves_v = [4.2 * float(each) for each in load_airframe("five-inch").battery.reserves]
    low_percent, land_percent = np.interp(reserves_v, LIPO_V, LIPO_PERCENT)
    assert 25 < low_percent < 35
    assert 8 < land_percent < 15


def test_a_cell_of_lower_voltage_needs_no_empty_voltage(tmp_path):
    path = saved(tmp_path, FIVE_INCH, {"battery.full_cell_v": 3.55})
    assert load_airframe(path).battery.empty_cell_v == Fix128("3.4")


def test_a_late_warning_does_not_put_off_the_landing(tmp_path):
    path = saved(tmp_path, FIVE_INCH, {"battery.low_cell_v": 3.55})
    reserves_v = [4.2 * float(each) for each in load_airframe(path).battery.reserves]
    assert reserves_v == pytest.approx([3.672, 3.672])
    path = saved(tmp_path, FIVE_INCH, {"battery.low_cell_v": 3.55, "battery.land_cell_v": 3.6})
    with pytest.raises(InputError, match="land_cell_v at most low_cell_v"):
        load_airframe(path)
