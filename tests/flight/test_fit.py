"""`fit` on flights of aircraft that are 25% off their files."""

import math
import tomllib
from functools import cache

import numpy as np
import pytest

from bitwing_core.control import layout as at
from fitting import Trial, aircraft_of, fitted, pilot, text_of
from flights import HOLD, ROUGH, Flown, at_s, baked

QUADS, WINGS = ["micro-quad", "quad", "five-inch"], ["two-metre", "dlg", "flying-wing", "glider"]
RESPONSE = "roll_authority_ratio", "pitch_authority_ratio", "yaw_authority_ratio", "motor_lag_s"
POLAR = "mass_ratio", "drag_ratio", "best_glide_ratio", "best_glide_m_s", "least_sink_m_s"
# This flight's random sticks keep to about one speed, so it shows only five values in two minutes.
ONE_SPEED = "two-metre", 19


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("truth")
    return cache(lambda name, seed=0: Trial(name, seed, folder, 60 if name in QUADS else 120))


def assert_accurate(trial):
    for key, error in trial.errors().items():
        if key.startswith("centre") or key.endswith("trim"):
            error /= trial.truth[key]
        is_wing_centre = key.startswith("centre") and not trial.is_multirotor
        bound = 0.05 if key == "hover_thrust_ratio" else 0.15
        # A wing's centre is 3% of its chord off, and must be found to 1% of that chord.
        assert abs(error) < (1 / 3 if is_wing_centre else bound), key


def outside(trial):
    """Those that were shown, but whose truth is beyond their uncertainty."""
    spans = trial.facts["uncertainties"]
    return [
        key for key, error in trial.errors().items() if abs(error * trial.unit(key)) > spans[key]
    ]


def rms(values):
    return math.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("name", QUADS)
def test_a_multirotor_is_found_from_an_ordinary_flight(trial, name):
    assert trial(name).facts["not_shown"] == {}
    assert_accurate(trial(name))
    assert outside(trial(name)) == []


@pytest.mark.parametrize("name", ["two-metre", "flying-wing"])
def test_a_wing_is_found_from_an_ordinary_glide(trial, name):
    assert set(trial(name).errors()) >= {*POLAR, "centre_forward_m", "roll_trim", "pitch_trim"}
    assert_accurate(trial(name))
    assert outside(trial(name)) == []


def tracking(trial, aircraft):
    """RMS errors in another flight: of the attitude from the file's own aircraft, and the climb."""
    events = pilot(99, 15, "height")
    meant, flown = Flown(trial.aircraft, 15, *events), trial.fly(aircraft, 15, *events)
    tilt = np.hypot(*(flown[name] - meant[name] for name in ("roll_deg", "pitch_deg")))
    return np.array([rms(tilt), rms(flown["climb_m_s"] - flown.tick("wanted_climb_m_s"))])


@pytest.mark.parametrize("name", ["quad", "five-inch"])
def test_a_corrected_multirotor_tracks_better(trial, name):
    first = trial(name)
    assert all(tracking(first, first.corrected()) < 0.9 * tracking(first, first.aircraft))


def test_a_weak_aircraft_follows_its_setpoint_closer_once_corrected():
    truth, events = ROUGH | {"thrust_ratio": 0.75, "airframe": "quad"}, pilot(1, 20, "height")
    first = Flown("quad", 20, *events, truth=truth)
    corrected = aircraft_of(text_of("quad") + fitted(baked("quad"), first.blocks)["toml"])
    second = Flown(corrected, 20, *events, truth=truth)
    errors = [
        rms(np.sin(np.radians(each["pitch_deg"])) + each.tick("wanted_down_x"))
        for each in (first, second)
    ]
    assert errors[1] < errors[0]


def test_a_corrected_wing_flies_straight_by_hand_and_knows_its_angle(trial):
    first = trial("flying-wing")
    events = at_s(0, throttle=0, mode="angle"), at_s(8, mode="manual")
    before, after = (first.fly(each, 9, *events) for each in (first.aircraft, first.corrected()))
    assert rms(after["angle_error_deg", 3, 8]) < rms(before["angle_error_deg", 3, 8]) / 2
    assert abs(after["roll_deg"][-1]) < abs(before["roll_deg"][-1]) / 4


@pytest.mark.parametrize("name", ["quad", "flying-wing"])
def test_a_second_fit_builds_on_the_first(trial, name):
    first = trial(name)
    corrected = first.corrected()
    again = fitted(corrected, first.fly(corrected, first.seconds, *first.events).blocks)
    ratios = [
        value for key, value in again.items() if key.endswith("_ratio") and "glide" not in key
    ]
    assert ratios == pytest.approx([1] * len(ratios), abs=0.05)
    tables = [tomllib.loads(each["toml"])["fitted"] for each in (first.facts, again)]
    assert tables[0].keys() == tables[1].keys()
    for key, value in tables[0].items():
        near = {"abs": 1.5} if key.endswith("_mm") else {"rel": 0.1}
        assert tables[1][key] == pytest.approx(value, **near), key


def test_with_still_sticks_gusts_are_not_taken_for_a_response(tmp_path):
    still = Trial("quad", 1, tmp_path, 30, [HOLD], gust_m_s=2)
    assert set(still.facts["not_shown"]) >= {*RESPONSE, "rotor_drag_per_s"}
    assert {still.facts[key] for key in RESPONSE} == {None}
    assert "hover_thrust_ratio" in still.errors()
    assert_accurate(still)
    # No axis was shown, so each keeps the gain that it flew with.
    thrust = still.facts["hover_thrust_ratio"]
    assert tomllib.loads(still.facts["toml"])["fitted"]["inertia_ratio"] == pytest.approx(
        [thrust, thrust, 1], abs=1e-3
    )


@pytest.mark.parametrize(("stick", "per_s"), [(0.06, None), (0.3, pytest.approx(0.44, rel=0.1))])
def test_drag_is_shown_only_by_a_real_swing_in_speed(stick, per_s):
    """In air as still as this, even the slight swing would seem to show it."""
    rocking = (at_s(2 * n, roll=stick if n % 2 else -stick) for n in range(1, 12))
    lift_off = at_s(0.5, throttle=0.7), at_s(1.5, throttle=0.5)
    flown = Flown("quad", 25, HOLD, *lift_off, *rocking, truth={"drag_ratio": 1.25})
    assert fitted(baked("quad"), flown.blocks)["rotor_drag_per_s"] == per_s


def test_the_ground_is_left_out(tmp_path):
    flight = [{**each, "at_s": each["at_s"] + 8} for each in pilot(2, 25, "height", (0.5, 0.6))]
    events = HOLD, at_s(4, throttle=1), at_s(7, throttle=0.5), *flight, at_s(33, radio=False)
    landed = Trial("quad", 2, tmp_path, 100, events, start="ground")
    assert landed.flown["mode"][-1] == 0
    aloft_s = landed.flown["height_m"] > 0.02
    assert aloft_s.sum() / 250 - 5 < landed.facts["seconds"] < aloft_s.sum() / 250
    assert set(landed.errors()) >= {"hover_thrust_ratio", *RESPONSE}
    assert_accurate(landed)


def test_rate_mode_with_no_barometer_or_battery_sensor_shows_its_response(tmp_path):
    events = [at_s(0, mode="rate", barometer=False, battery=False)]
    for n in range(1, 30):
        axis, size = ("roll", "pitch", "yaw")[n % 3], (0.1 if n % 2 else -0.1)
        events += [at_s(n, **{axis: size}), at_s(n + 0.3, **{axis: 0})]
    blind = Trial("five-inch", 3, tmp_path, 30, events, charge=0.65)
    assert set(blind.errors()) >= set(RESPONSE)
    assert all(abs(blind.errors()[key]) < 0.15 for key in RESPONSE)
    assert "no battery voltage" in blind.facts["notes"][0]


def test_a_tone_in_the_gyro_is_found_and_noise_is_not():
    aircraft = baked("quad")
    flown = Flown(aircraft, 15, HOLD, at_s(0.5, throttle=0.7), at_s(1.5, throttle=0.5))
    assert "vibration_peak_hz" in fitted(aircraft, flown.blocks)["not_shown"]
    slot, tone = aircraft.tick.signals["roll_rate_rad_s"], np.sin(2 * np.pi * 83.4 * flown.time_s)
    flown.blocks[:, slot.place] += (0.05 * tone * slot.words_per_unit).astype(np.int32)
    assert fitted(aircraft, flown.blocks)["vibration_peak_hz"] == pytest.approx(83.4, abs=0.5)


def test_rising_air_is_not_taken_for_a_better_wing(tmp_path):
    lifted = Trial("two-metre", 0, tmp_path, 120, wind_m_s=[3, 0, -0.2])
    assert len(lifted.errors()) > 5
    assert outside(lifted) == []


def test_with_no_pitot_a_wing_shows_its_polar_but_not_its_loading():
    events = at_s(0, pitot=False), *pilot(1, 120, "angle", (0, 0), (3, 10), "roll pitch")
    flown = Flown("two-metre", 120, *events, truth={"drag_ratio": 1.25})
    facts = fitted(baked("two-metre"), flown.blocks)
    assert facts["not_shown"]["mass_ratio"] == "it needs a pitot"
    assert facts["drag_ratio"] == pytest.approx(1.25, rel=0.15)


def test_under_power_a_wing_shows_its_trim_but_no_polar(tmp_path):
    events = pilot(1, 90, "angle", (0.4, 0.7), (3, 10), "roll pitch")
    powered = Trial("flying-wing", 1, tmp_path, 90, events)
    assert set(powered.facts["not_shown"]) >= set(POLAR)
    assert powered.facts["roll_trim"] == pytest.approx(powered.truth["roll_trim"], abs=0.01)
    # Its pitch trim stands for its mass and centre too, so that the tick believes its pitot again.
    assert powered.flown["pitot_fault"].mean() > 1
    assert not powered.fly(powered.corrected(), 30, *events)["pitot_fault", 1].any()


def test_a_circle_is_not_taken_for_a_trim():
    circling = Flown("two-metre", 40, at_s(0, mode="angle", roll=0.3), gust_m_s=1)
    assert "roll_trim" in fitted(baked("two-metre"), circling.blocks)["not_shown"]


def test_a_pitot_that_is_far_out_is_left_out(trial):
    sound = trial("two-metre")
    blocks = sound.flown.blocks.copy()
    blocks[:, at.PITOT] *= 3
    facts = fitted(sound.aircraft, blocks)
    assert "mass_ratio" not in facts["toml"]
    assert "Check the pitot's tubes" in facts["notes"][0]


@pytest.mark.soak
@pytest.mark.parametrize("name", QUADS + WINGS)
def test_many_aircraft_in_calm_air(trial, tmp_path, name):
    for seed in range(1, 21):
        flight = trial(name, seed)
        assert_accurate(flight)
        if (name, seed) == ONE_SPEED:
            assert flight.facts["not_shown"]["mass_ratio"] == "glide for longer, at several speeds"
            flight = Trial(name, seed, tmp_path, 2 * flight.seconds)
            assert_accurate(flight)
        assert len(flight.errors()) >= 6


@pytest.mark.soak
@pytest.mark.parametrize("name", QUADS + WINGS)
def test_in_gusts_the_uncertainties_hold_nine_times_in_ten(tmp_path, name):
    air = {"gust_m_s": 1, "wind_m_s": [3, 0, 0]}
    trials = [Trial(name, seed, tmp_path, 120, **air) for seed in range(100, 110)]
    assert sum(map(len, map(outside, trials))) < sum(len(each.errors()) for each in trials) / 10
