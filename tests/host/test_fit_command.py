"""`bitwing fit` on whole, short and damaged logs, and the `[fitted]` that it prints."""

import math
import random
import re
import tomllib

import numpy as np
import pytest

from airframe_files import GLIDER, QUAD, STAND, saved
from bitwing import commands
from bitwing.airframe.reader import load_airframe
from bitwing.deploy import heading
from bitwing.errors import InputError
from bitwing.fit import samples
from bitwing.fit.estimator import Equation, Unknown, linear, solve
from bitwing.fit.rotors import lagged
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.control.glider.servos import Servos
from bitwing_core.exact.fix128 import Fix128
from fitting import fitted, pilot, text_of
from flight_logs import log_of
from flights import Flown, at_s, baked
from support import STORED

TRUTH = {"thrust_ratio": 0.75, "vibration_g": 0.5}


@pytest.fixture(scope="module")
def flown():
    return Flown("quad", 14, *pilot(1, 14, "height"), truth=TRUTH)


@pytest.fixture(scope="module")
def log(flown):
    return log_of(baked("quad"), flown.blocks)


@pytest.fixture
def fit(bitwing, tmp_path):
    def run(data, *options):
        (tmp_path / "flight.bwlog").write_bytes(data)
        return bitwing("fit", tmp_path / "flight.bwlog", *options)

    return run


def with_heading(data, change):
    description = heading.described(baked("quad"))
    old = heading.packed(description)
    change(description)
    return data.replace(old, heading.packed(description))


def test_it_prints_each_value_and_lines_that_correct_the_file(fit, bitwing, tmp_path, log):
    printed, facts = fit(log), fit(log, "--json").json
    assert printed.status == 0
    assert facts["hover_thrust_ratio"] == pytest.approx(0.75, rel=0.05)
    assert re.search(r"thrust over weight +0\.7\d+ +0\.0\d+ +1\.0+ +x", printed.out)
    assert printed.out.endswith(facts["toml"])
    assert commands.fit(tmp_path / "flight.bwlog").facts == facts
    (tmp_path / "mine.toml").write_text(text_of("quad") + facts["toml"])
    assert bitwing("show", tmp_path / "mine.toml").status == 0
    against_it = fit(log, "--airframe", tmp_path / "mine.toml", "--json").json
    assert against_it["hover_thrust_ratio"] == pytest.approx(1, abs=0.01)


def test_a_trim_that_did_not_fly_is_not_added_to(fit, tmp_path):
    wing = log_of(baked("glider"), Flown("glider", 12, at_s(3, roll=0.3), at_s(6, roll=0)).blocks)
    trimmed = saved(tmp_path, GLIDER, {"fitted.roll_trim": 0.1})
    table = tomllib.loads(fit(wing, "--airframe", trimmed, "--json").json["toml"])["fitted"]
    assert table["roll_trim"] == pytest.approx(0, abs=0.01)


def test_a_log_with_a_hole_is_fitted_and_says_so(fit, log):
    middle = len(log) // 2
    facts = fit(log[:middle] + bytes(3000) + log[middle + 3000 :], "--json").json
    assert facts["hover_thrust_ratio"] == pytest.approx(0.75, rel=0.05)
    assert facts["seconds"] < fit(log, "--json").json["seconds"] - 0.5
    assert re.match(r"The log has 1 gap and [\d,]+ damaged bytes", facts["notes"][0])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda log: log[: len(log) // 4], r"too short to fit: it shows [0-2]\.\d s.*has 1 gap"),
        (lambda log: log[: log.index(b"\xb7BW\x02")], r"too short to fit: it shows 0\.0 s"),
        (lambda log: log[:100], "cut off within its heading"),
        (lambda log: b"time_s,gyro\n", "not a bitwing log"),
        (lambda log: (STORED / "quad-version-1.bwlog").read_bytes(), "version 1"),
        (lambda log: (STORED / "quad-version-2.bwlog").read_bytes(), "give that with --airframe"),
        (lambda log: with_heading(log, lambda d: d.update(expected=[])), "a fit cannot use"),
    ],
)
def test_a_log_that_cannot_be_fitted_gives_the_cause(fit, log, damage, message):
    result = fit(damage(log))
    assert result.status == 2
    assert re.search(message, result.err)


def test_only_the_flights_since_the_file_changed_are_fitted(fit, log):
    earlier = log_of(baked("five-inch"), Flown("five-inch", 0.2).blocks)
    facts = fit(earlier + log, "--json").json
    assert (facts["airframe"], facts["toml"]) == ("quad", fit(log, "--json").json["toml"])
    assert "since its airframe last changed" in facts["notes"][0]


def test_a_log_that_does_not_replay_is_refused(fit, flown):
    blocks = flown.blocks.copy()
    blocks[1000:, baked("quad").tick.signals["roll_integral"].place] += 99
    assert "does not replay" in fit(log_of(baked("quad"), blocks)).err


def test_a_tick_without_a_signal_is_refused_by_its_name(fit, log):
    def rename(description):
        next(each for each in description["state"] if each[0] == "climb_m_s")[0] = "rise_m_s"

    assert "no signal climb_m_s" in fit(with_heading(log, rename)).err


def test_another_kind_of_aircraft_is_refused(fit, log):
    assert "not the kind of aircraft" in fit(log, "--airframe", "glider").err


def scrambled(value, chance):
    if isinstance(value, tuple):
        items = [scrambled(each, chance) for each in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if isinstance(value, bool) or chance.random() < 0.98:
        return value
    return chance.choice([2e-7, 9e6, value * 30 or 1, value / 30 or 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["quad", "two-metre"])
def test_absurd_expectations_give_a_report_or_a_message(name):
    aircraft, outcomes = baked(name), set()
    blocks = Flown(aircraft, 25 if name != "quad" else 8, *pilot(1, 25, "angle")).blocks
    for seed in range(12):
        try:
            facts = fitted(
                aircraft, blocks, scrambled(aircraft.vehicle.expected(), random.Random(seed))
            )
            assert all(math.isfinite(each) for each in facts["uncertainties"].values())
            outcomes.add("report")
        except InputError:
            outcomes.add("message")
    assert outcomes == ({"report"} if name == "quad" else {"report", "message"})


def test_a_value_that_no_file_may_hold_is_not_pasted():
    aircraft = baked("two-metre")
    blocks = Flown(aircraft, 30, *pilot(1, 30, "angle", (0, 0), (3, 10), "roll")).blocks
    expected = aircraft.vehicle.expected()
    facts = fitted(
        aircraft, blocks, expected._replace(fitted=expected.fitted._replace(roll_trim=0.3))
    )
    assert "roll_trim" not in facts["toml"]
    assert "Left out `roll_trim = " in facts["notes"][-1]


def test_a_very_long_flight_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(samples, "MOST_HOURS", 0.01)
    flown = Flown("quad", 140, at_s(0.5, throttle=0.7), at_s(1, mode="height", throttle=0.5))
    facts = fitted(baked("quad"), flown.blocks)
    assert facts["seconds"] < 70
    assert "Only the first" in facts["notes"][0]


def test_a_lag_and_a_delay_shift_a_sine_as_they_should():
    time_s, rad_s = np.arange(400) / 100, 2 * np.pi * 3
    found = lagged(np.sin(rad_s * time_s)[None], 0.01, 0.04, 0.012)[0]
    wanted = (np.exp(1j * rad_s * (time_s - 0.012)) / (1 + 0.04j * rad_s)).imag
    assert found[50:] == pytest.approx(wanted[50:], abs=0.005)


def test_a_deviation_grows_when_neighbours_err_alike():
    """The mean of n independent errors has a deviation of 1 / sqrt(n)."""
    noise = np.random.default_rng(0).normal(size=1600)

    def mean_of(measured):
        errors = linear({"mean": np.ones(len(measured))}, measured)
        return solve({"mean": Unknown(0, 100), "other": Unknown(3, 2)}, [Equation(errors, 1, 0)])

    assert mean_of(noise)("mean").deviation == pytest.approx(1 / 40, rel=0.3)
    alike = mean_of(np.repeat(noise[:16], 100))("mean")
    assert alike.deviation == pytest.approx(noise[:16].std(ddof=1) / 4, rel=0.3)
    assert mean_of(noise)("other") == pytest.approx((3, 2))


def test_fitted_changes_the_aircraft_as_it_says(tmp_path):
    table = {"thrust_ratio": 0.8, "inertia_ratio": [2, 1, 0.5], "centre_shift_mm": [10, -5, 0]}
    table |= {"motor_lag_s": 0.06, "rotor_drag_per_s": 0.5}
    plain, changed = (
        load_airframe(saved(tmp_path, QUAD, each)) for each in ({}, {"fitted": table})
    )
    moments = [
        np.diag(np.array(each.mass_properties.inertia_kg_m2, float)) for each in (plain, changed)
    ]
    assert moments[1] / moments[0] == pytest.approx([2, 1, 0.5])
    assert np.array(changed.centre_m, float) == pytest.approx([0.01, -0.005, 0])
    before, after = (bake_aircraft(each).vehicle.expected() for each in (plain, changed))
    assert after.rotors[0].lift_g / before.rotors[0].lift_g == pytest.approx(0.8, rel=1e-3)
    assert (after.motor_lag_s, after.rotor_drag_per_s) == pytest.approx((0.06, 0.5), rel=0.02)


def test_a_weaker_rotor_draws_as_much_at_the_same_speed(tmp_path):
    power = {"idle_w": 1, "watts_per_n": 2, "watts_per_n_root_n": 3, "watts_per_n2": 0.5}
    changes = {"rotor.main.power": power, "fitted.thrust_ratio": 0.64}
    (rotor,) = load_airframe(saved(tmp_path, QUAD, changes)).rotor.values()
    drawn_w = rotor.power.power_w(Fix128("2.56"), Fix128("1.225"))
    assert float(drawn_w) == pytest.approx(1 + 2 * 4 + 3 * 8 + 0.5 * 16)


def test_show_names_the_correction_and_blames_no_other_key(bitwing, tmp_path):
    changes = {"rotor.main.thrust_coefficient": None, "fitted.thrust_ratio": 0.8}
    notes = bitwing("show", saved(tmp_path, QUAD, changes), "--json").json["notes"]
    assert notes == ["[fitted] corrects the rest of the file, by its thrust_ratio."]


def test_a_measured_lag_tunes_a_stand_fit_and_a_long_delay_lowers_the_gains(tmp_path):
    def rate_gain(**table):
        changes = {"rotor.main.motor": None, "rotor.main.stand": STAND, "fitted": table}
        figures = bake_aircraft(load_airframe(saved(tmp_path, QUAD, changes))).vehicle.tuning()
        return next(
            float(each.value) for each in figures if each.key == "gains.roll.rate_gain_per_s"
        )

    assert 1 / rate_gain() - 1 / rate_gain(motor_lag_s=0.04) == pytest.approx(0.07 - 0.04)
    assert rate_gain(delay_s=0.012) == pytest.approx(rate_gain())
    assert 1 / rate_gain(delay_s=0.032) - 1 / rate_gain() == pytest.approx(2 * 0.02)


def test_a_trim_moves_each_servo_by_its_share(tmp_path):
    changes = {"fitted": {"roll_trim": 0.1, "pitch_trim": -0.04}}
    servos = bake_aircraft(load_airframe(saved(tmp_path, GLIDER, changes))).vehicle.setting(Servos)
    moved = [
        (abs(each.shares[0]), abs(each.shares[1]), abs(each.centre_us - 1500))
        for each in servos.servos
    ]
    assert moved == [(1, 0, 50), (1, 0, 50), (0, 1, 20), (0, 0, 0)]


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        (QUAD, {"fitted.roll_trim": 0.1}, "roll_trim, which is for a wing"),
        (GLIDER, {"fitted.motor_lag_s": 0.1}, "motor_lag_s, which is for a multirotor"),
        (QUAD, {"fitted.thrust_ratio": 1.1, "mass": None}, r"\[fitted\] needs a table like"),
    ],
)
def test_fitted_is_refused_where_it_means_nothing(tmp_path, table, changes, message):
    with pytest.raises(InputError, match=message):
        load_airframe(saved(tmp_path, table, changes))
