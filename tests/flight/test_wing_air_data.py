"""A wing's pitot, stall protection, gyro bias and variometer, on aircraft unlike their files."""

import numpy as np
import pytest

from airframe_files import bundled, saved
from bitwing_core.control import layout as at
from bitwing_core.control.glider.pitot import ABSENT, SOUND, WRONG
from flights import Flown, at_s
from wings import EVERY_WING, NOSE_HEAVY, OFF_BALANCE, TAIL_HEAVY

# A hands-off flight is no faster, and a dive is.
FASTEST = 1.8


def unlike(tmp_path, name, **sensors):
    return {"airframe": saved(tmp_path, bundled(name), {"control.sensors": sensors})}


def assert_no_stall_and_no_dive(flown):
    assert flown["stall_margin_deg"].min() > 0
    assert flown["speed_ratio"].max() < FASTEST
    assert flown["pitch_deg"].min() > -30


@EVERY_WING
@OFF_BALANCE
@pytest.mark.parametrize(
    ("pitot", "fault"), [("blocked", WRONG), (False, ABSENT), ("frozen", WRONG)]
)
def test_a_pitot_that_fails_in_a_dive_is_named_and_full_back_stick_is_safe(
    name, truth, pitot, fault
):
    events = at_s(0, pitch=1, throttle=0), at_s(5, pitot=pitot, pitch=-1), at_s(20, pitot=True)
    flown = Flown(name, 26, *events, gust_m_s=1, truth=truth)
    assert set(flown.tick("pitot_fault", 0, 5)) == {SOUND} == set(flown.tick("pitot_fault", 25))
    assert set(flown.tick("pitot_fault", 7, 20)) == {fault}
    assert flown.flag(at.NO_AIRSPEED, 7, 20).all()
    assert flown["stall_margin_deg"].min() > 0
    assert flown["speed_ratio", 10].max() < FASTEST
    error = flown.tick("airspeed_m_s", 10, 20) / flown["airspeed_m_s", 10, 20] - 1
    # The lift gives it only by the file's mass, whose root is 7 to 8% wrong.
    assert abs(error.mean()) < 0.1


@pytest.mark.parametrize("name", ["dlg", "flying-wing"])
@pytest.mark.parametrize(
    "sensors",
    [{"pitot_counts_per_pa": 4}, {"pitot_counts_per_pa": 20}, {"pitot_zero_counts": 560}],
    ids=["leaks", "too keen", "70 Pa off"],
)
def test_so_is_one_that_reads_a_wrong_speed(tmp_path, name, sensors):
    truth = unlike(tmp_path, name, **sensors)
    flown = Flown(name, 20, at_s(0, pitch=-1), gust_m_s=1, truth=truth)
    assert (flown.tick("pitot_fault", 2) == WRONG).mean() > 0.9
    assert_no_stall_and_no_dive(flown)


@pytest.mark.parametrize("name", ["dlg", "flying-wing"])
@pytest.mark.parametrize("tilt_deg", [-3, 3])
def test_an_imu_that_is_mounted_askew_stalls_nothing(tmp_path, name, tilt_deg):
    truth = unlike(tmp_path, name, mounting_deg=[180, tilt_deg, 0])
    events = at_s(0, pitch=-1, throttle=0, pitot=False)
    assert_no_stall_and_no_dive(Flown(name, 60, events, gust_m_s=1, truth=truth))


def test_under_power_with_no_pitot_it_allows_for_a_centre_of_mass_that_is_further_back():
    events = at_s(0, mode="angle", pitch=-1, throttle=0.3, pitot=False), at_s(10, roll=1)
    for seed in range(5):
        flown = Flown("flying-wing", 30, *events, gust_m_s=1, truth=TAIL_HEAVY, seed=seed)
        assert_no_stall_and_no_dive(flown)


def test_a_pitot_that_reads_zero_is_not_believed_for_a_moment():
    flown = Flown("flying-wing", 4, at_s(2, pitot="blocked"))
    assert flown.tick("airspeed_m_s", 2) == pytest.approx(flown["airspeed_m_s", 2], rel=0.05)


@pytest.mark.parametrize(("truth", "margin"), [(TAIL_HEAVY, -0.03), (NOSE_HEAVY, 0.03)])
def test_in_a_glide_it_learns_what_its_elevator_does(truth, margin):
    flown = Flown("flying-wing", 40, at_s(0, throttle=0), truth=truth | {"mass_ratio": 1})
    # A flying wing's lift is its moment over its static margin, which is 11.2% by its file.
    assert flown.tick("reach")[-1] == pytest.approx(0.112 / (0.112 + margin), rel=0.1)


@EVERY_WING
def test_with_no_pitot_it_knows_its_speed_in_a_long_dive_and_pulls_out_gently(name):
    events = (
        at_s(0, mode="angle", pitch=1, throttle=0, pitot=False),
        at_s(18, mode="cruise", pitch=0),
    )
    flown = Flown(name, 25, *events, height_m=2000, truth=TAIL_HEAVY)
    assert flown["speed_ratio", 15, 18].min() > 2.5
    true_m_s = flown["airspeed_m_s", 15, 18]
    assert flown.tick("airspeed_m_s", 15, 18) == pytest.approx(true_m_s, rel=0.15)
    assert flown.tick("upward_g").max() < 5


def test_it_flies_faster_in_rough_air_than_in_calm():
    calm, rough = (Flown("dlg", 40, at_s(0, pitch=-1), gust_m_s=each) for each in (0, 1))
    assert calm["speed_ratio", 30].mean() < 0.95 < 1.05 < rough["speed_ratio", 30].mean()


@EVERY_WING
@pytest.mark.parametrize("pitot", [True, False])
def test_the_stick_that_stalls_it_by_hand_warns_and_does_not_stall_it_in_angle_mode(name, pitot):
    by_hand, flown = (
        Flown(name, 10, at_s(0, pitot=pitot, throttle=0), at_s(1, mode=mode, pitch=-1))
        for mode in ("manual", "angle")
    )
    is_stalled = by_hand["stall_margin_deg"] < 0
    assert is_stalled.mean() > 0.2
    assert by_hand["stall_warning"][is_stalled].mean() > 0.98
    assert by_hand.first_s(by_hand["stall_warning"] > 0) < by_hand.first_s(is_stalled) + 0.1
    assert by_hand.tick("stall_margin_deg")[is_stalled].mean() < 0.2
    assert flown["stall_margin_deg"].min() > 1
    assert not flown["stall_warning"].any()


@pytest.mark.parametrize("pitot", [False, "blocked"])
def test_a_stall_margin_that_is_not_known_is_not_reported(pitot):
    flown = Flown("two-metre", 6, at_s(2, pitot=pitot))
    assert flown.tick("margin_is_known", 0, 1.99).all()
    assert flown.tick("stall_margin_deg", 1, 1.99) == pytest.approx(
        flown["stall_margin_deg", 1, 1.99], abs=0.7
    )
    assert not flown.tick("margin_is_known", 2.3).any()
    assert not flown.tick("stall_margin_deg", 2.3).any()


@pytest.mark.parametrize("pitot", [True, False])
@pytest.mark.parametrize("sensors", [{}, {"barometer": False}], ids=["barometer", "none"])
def test_a_slow_turn_while_disarmed_is_not_learnt_as_a_bias(pitot, sensors):
    events = at_s(0, arm=False, roll=0.012, pitot=pitot, **sensors), at_s(30, arm=True, roll=0)
    flown = Flown("two-metre", 40, *events)
    # Slow enough to pass for a gyro's bias.
    assert 2 < flown["yaw_rate_deg_s", 20, 30].mean() < 5.7
    assert np.ptp(flown.tick("yaw_bias_rad_s")) == 0
    assert flown["mode"][-1] == at.ARMED
    assert abs(flown["roll_deg", 35]).max() < 1.5


@EVERY_WING
@pytest.mark.parametrize("pitot", [True, False])
def test_netto_is_the_climb_of_the_air_at_any_speed_and_bank(name, pitot):
    events = at_s(0, pitot=pitot, throttle=0), at_s(15, pitch=1), at_s(30, pitch=0, roll=1)
    flown = Flown(name, 45, *events, wind_m_s=[0, 0, -1])
    for from_s in (10, 25, 40):
        during = from_s, from_s + 5
        assert flown.tick("netto_m_s", *during).mean() == pytest.approx(1, abs=0.1)
        true_m_s = flown["climb_m_s", *during].mean()
        assert flown.tick("variometer_m_s", *during).mean() == pytest.approx(true_m_s, abs=0.1)
    # Speed that is bought with height is no sink.
    assert flown["climb_m_s", 15, 20].min() < flown.tick("variometer_m_s", 15, 20).min() - 0.5


def test_netto_leaves_out_the_motors_climb():
    flown = Flown("flying-wing", 30, at_s(10, pitch=-1))
    assert flown.tick("variometer_m_s", 20).mean() == pytest.approx(2.5, abs=0.2)
    assert flown.tick("netto_m_s", 20).mean() == pytest.approx(0, abs=0.4)


def test_with_no_barometer_the_variometer_is_silent():
    flown = Flown("dlg", 12, at_s(0, barometer=False), at_s(5, pitch=1))
    assert abs(flown.tick("variometer_m_s", 5)).max() < 0.01
    assert abs(flown.tick("netto_m_s", 8)).max() < 0.01
