"""A wing's modes, launches, flaps and layouts."""

import numpy as np
import pytest

from airframe_files import bundled, saved
from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE, CRUISE, LAUNCH, ON_GROUND
from bitwing_core.fixed.words import STORE_LIMITED
from builds import BUILDS
from flights import Flown, at_s, baked
from support import reference_file
from wings import DLG, EVERY_WING, LAYOUTS, OFF_BALANCE, TAIL_HEAVY

ANY_PITOT = pytest.mark.parametrize("pitot", [True, False, "blocked"])


def rms(values):
    return np.sqrt(np.mean(values**2))


@OFF_BALANCE
@ANY_PITOT
def test_a_discus_launch_saturates_no_estimate_and_climbs_out(truth, pitot):
    flown = Flown("dlg", 14, at_s(0, pitot=pitot), start="discus", truth=truth)
    assert abs(flown.tick("specific_force_y_g")).max() > 15.9
    assert flown["airspeed_m_s"].max() == pytest.approx(30, abs=1)
    assert not flown.flag(STORE_LIMITED).any()
    assert flown["tilt_error_deg"].max() < 7
    assert flown.phases == [ON_GROUND, AIRBORNE]
    assert (set(flown.tick("flight_mode", 2.3, 4)), flown.tick("flight_mode")[-1]) == (
        {LAUNCH},
        CRUISE,
    )
    # Straight up, against the drag of its polar, it would reach 33 m.
    assert flown["height_m"].max() > 22
    assert flown["stall_margin_deg", 3].min() > 2
    assert abs(flown["roll_deg", 3]).max() < 5


def test_full_aileron_at_the_least_speed_stalls_neither_half_of_the_wing(bitwing, tmp_path):
    """With seed 0, a gust takes this heavy sailplane near the stall just as it begins to roll."""
    assert bitwing("new", tmp_path / "own.toml", *BUILDS["sailplane"]).status == 0
    truth = dict.fromkeys(("mass_ratio", "inertia_ratio", "drag_ratio"), 1.25)
    events = at_s(0, pitch=-1), at_s(8, mode="angle", roll=1)
    flown = Flown(str(tmp_path / "own.toml"), 9, *events, seed=0, gust_m_s=1, truth=truth)
    assert flown.tick("upward_g", 8, 8.2).min() > 0.8
    assert flown["stall_margin_deg"].min() > 0


def test_the_pitch_stick_takes_over_from_a_launch():
    flown = Flown("dlg", 4, at_s(3, pitch=0.5), start="discus")
    assert set(flown.tick("flight_mode", 3.05)) == {CRUISE}


@OFF_BALANCE
@ANY_PITOT
def test_a_hand_launch_under_power_climbs_to_a_safe_height_and_holds_it(truth, pitot):
    events = at_s(0, pitot=pitot), at_s(1, throttle=0.8)
    flown = Flown("flying-wing", 30, *events, start="hand", truth=truth)
    assert flown["touchdown_m_s"][-1] == 0
    assert flown["height_m", 20] == pytest.approx(17, abs=3)
    assert flown["stall_margin_deg", 2.4].min() > 1
    assert not flown.flag(STORE_LIMITED).any()
    assert flown["pitot_fault"].any() == (pitot is not True)


@pytest.mark.parametrize("wind_m_s", [0, -6])
def test_a_throw_never_gets_full_down_elevator_and_it_gets_away_in_a_wind(wind_m_s):
    events = at_s(0, pitot=False), at_s(1, throttle=0.8)
    flown = Flown("flying-wing", 8, *events, start="hand", wind_m_s=[wind_m_s, 0, 0])
    assert flown.tick("pitch_demand", 2, 2.4).min() > -0.5
    assert flown["height_m"].min() > 1.5
    assert flown["stall_margin_deg", 2.4].min() > 1


def test_a_glider_knows_that_it_has_landed():
    flown = Flown("two-metre", 15, start="hand")
    assert flown.phases == [ON_GROUND, AIRBORNE, ON_GROUND]
    assert not flown["stall_warning", 12].any()


@EVERY_WING
def test_manual_is_armed_and_the_surfaces_follow_the_sticks(name):
    flown = Flown(name, 1, at_s(0, mode="manual", roll=0.3, pitch=0.1), at_s(0.5, pitch=-0.1))
    assert set(flown["mode", 0.05]) == {at.MANUAL}
    assert flown.tick("roll_demand", 0.05) == pytest.approx(0.3, abs=0.002)
    pitch = flown.tick("pitch_demand", 0.05)
    assert pitch[-1] - pitch[0] == pytest.approx(0.2, abs=0.003)


@EVERY_WING
@OFF_BALANCE
def test_angle_mode_holds_the_bank_and_the_pitch_of_the_sticks(name, truth):
    events = at_s(0, mode="angle", throttle=0), at_s(10, pitch=0.3, roll=-0.5)
    flown = Flown(name, 25, *events, truth=truth)
    # Half of the sine of 30 degrees, and 0.3 of the sine of 25 degrees below the pitch of the reference glide.
    assert flown["roll_deg", 18] == pytest.approx(-14.5, abs=2)
    level = Flown(name, 1, at_s(0, throttle=0))["pitch_deg"][0]
    assert flown["pitch_deg", 18] == pytest.approx(level - 7.3, abs=3)


@EVERY_WING
@ANY_PITOT
def test_cruise_holds_the_speed_of_the_stick(name, pitot):
    flown = Flown(name, 30, at_s(0, throttle=0, pitot=pitot, pitch=0.8))
    assert flown["speed_ratio", 20] == pytest.approx(1.4, abs=0.04)


@pytest.mark.parametrize("name", ["glider", "dlg", "two-metre", "flying-wing"])
@OFF_BALANCE
def test_servos_that_lag_by_a_tenth_of_a_second_set_nothing_ringing(name, truth):
    events = at_s(1, roll=0.5, pitch=0.3), at_s(2, roll=0, pitch=0)
    flown = Flown(name, 16, *events, truth=truth | {"delay_ms": 100})
    assert rms(flown["servo_jitter_us", 12]) < 10


@ANY_PITOT
@pytest.mark.parametrize(
    ("name", "centres_us"), [("dlg", [1500, 1500, 1420, 1500]), ("flying-wing", [1440, 1440])]
)
def test_it_pulls_out_of_a_dive_though_its_elevator_is_rigged_nose_down(
    tmp_path, name, centres_us, pitot
):
    true = saved(tmp_path, bundled(name), {"control.servo_centre_us": centres_us})
    dive = (
        at_s(0, mode="angle", pitch=1, throttle=0, pitot=pitot),
        at_s(8, mode="manual", pitch=0.2),
    )
    flown = Flown(name, 22, *dive, at_s(10, radio=False), height_m=1000, truth={"airframe": true})
    assert flown["speed_ratio"].max() > 2.5
    assert flown["pitch_deg", 0, 8].min() > -36
    assert flown["climb_m_s", 10.5, 15].max() > 0
    assert flown["speed_ratio"][-1] < 1.6


@pytest.mark.parametrize("pitot", [True, False])
def test_a_gliders_throttle_lowers_its_flaps_and_it_neither_balloons_nor_stalls(pitot):
    events = at_s(0, pitot=pitot), at_s(5, throttle=1), at_s(15, pitch=-1), at_s(25, radio=False)
    flown = Flown("dlg", 28, *events, truth=TAIL_HEAVY)
    droop_us = (flown.tick("pulse_1_us") + flown.tick("pulse_2_us")) / 2 - 1500
    assert droop_us[[1200, 2500, -1]] == pytest.approx([0, 250, 0], abs=2)
    assert abs(flown["pitch_deg", 5, 15] - flown["pitch_deg", 5][0]).max() < 8
    assert flown["stall_margin_deg"].min() > 2


def test_the_mode_switch_lowers_them_too(tmp_path):
    aircraft = baked(saved(tmp_path, DLG, {"control.radio.mode.flaps": [0, 0.4, 0]}))
    flown = Flown(aircraft, 3, at_s(1, mode="angle"))
    assert (flown.tick("flap", 0, 0.99).max(), flown.tick("flap")[-1]) == pytest.approx(
        (0, 0.2), abs=1e-3
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_banks(tmp_path, layout):
    flown = Flown(baked(saved(tmp_path, LAYOUTS[layout])), 2, at_s(0, roll=0.5), compiled=False)
    assert flown["roll_deg"][-1] == pytest.approx(14.5, abs=4)
    assert flown["motors_on"].all() == ("motor" in layout)


def assert_it_flies_with_a_blocked_pitot(aircraft, seed):
    events = at_s(0, pitch=-1, pitot="blocked"), at_s(10, roll=1, pitch=0)
    flown = Flown(aircraft, 30, *events, gust_m_s=1, truth=TAIL_HEAVY, seed=seed)
    assert flown["stall_margin_deg"].min() > 0
    assert rms(flown["bank_error_deg", 14]) < 4
    if aircraft.vehicle.motor_outputs:
        assert flown["height_m", 14].std() < 3


@pytest.mark.soak
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_flies_in_gusts(tmp_path, layout):
    aircraft = baked(saved(tmp_path, LAYOUTS[layout]))
    for seed in range(10):
        assert_it_flies_with_a_blocked_pitot(aircraft, seed)


@pytest.mark.parametrize("name", ["dlg", "dlg-flap", "res"])
def test_so_do_gliders_that_it_was_not_tuned_to(name):
    assert_it_flies_with_a_blocked_pitot(baked(str(reference_file(f"../faults/{name}.toml"))), 1)
