"""When an aeroplane's motor runs, and what it holds."""

import numpy as np
import pytest

from airframe_files import saved
from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE, CRASHED
from flights import Flown, at_s
from wings import FLYING_WING, OFF_BALANCE, TAIL_HEAVY

WING = "flying-wing"
EITHER_WAY = pytest.mark.parametrize("pitot", [True, False])


@pytest.mark.parametrize("mode", ["cruise", "angle", "manual"])
@pytest.mark.parametrize("start", ["air", "ground", "hand"])
def test_with_the_throttle_closed_nothing_starts_it(mode, start):
    events = at_s(0, mode=mode, throttle=0), at_s(4, pitch=-1), at_s(5, radio=False)
    flown = Flown(WING, 9, *events, at_s(7, radio=True), start=start, gust_m_s=1)
    assert set(flown["mode"]) >= {at.FAILSAFE}
    assert not flown["motors_on"].any()


def test_disarmed_it_stays_off_and_an_open_throttle_does_not_arm():
    events = at_s(1, arm=False), at_s(2, throttle=1), at_s(3, arm=True)
    flown = Flown(WING, 5, *events)
    assert flown["motors_on", 0, 0.99].all()
    assert not flown["motors_on", 1.1].any()
    assert flown["mode"][-1] == at.DISARMED


@pytest.mark.parametrize("mode", ["cruise", "angle", "manual"])
def test_a_lost_radio_stops_it_and_after_a_long_loss_the_throttle_must_be_closed_first(mode):
    losses = at_s(1, radio=False), at_s(3, radio=True), at_s(5, radio=False), at_s(10, radio=True)
    asked = at_s(12, throttle=0), at_s(13, throttle=0.5)
    flown = Flown(WING, 14, at_s(0, mode=mode), *losses, *asked)
    assert not flown["motors_on", 1.55, 2.99].any()
    assert flown["motors_on", 3.1, 5].all()
    assert not flown["motors_on", 5.55, 12.99].any()
    assert flown["motors_on", 13.1].all()


def test_with_no_imu_it_follows_the_stick_until_the_radio_goes_too():
    flown = Flown(WING, 4, at_s(0, imu=False, throttle=0.7), at_s(2, radio=False))
    assert set(flown["mode", 0.3, 2]) == {at.MANUAL}
    assert flown["throttle", 0.3, 2] == pytest.approx(0.7, abs=0.005)
    assert not flown["motors_on", 2.55].any()


@EITHER_WAY
@pytest.mark.parametrize(
    ("sticks", "touchdown_m_s"),
    [({"pitch": 1, "throttle": 0.8}, 5), ({"throttle": 0.25}, 0.5)],
    ids=["dive", "belly"],
)
def test_a_crash_stops_it_until_the_switch_has_been_off(pitot, sticks, touchdown_m_s):
    later = at_s(16, throttle=0), at_s(17, throttle=1), at_s(18, throttle=0, arm=False)
    again = at_s(19, arm=True), at_s(20, throttle=0.3)
    flown = Flown(
        WING, 21, at_s(0, mode="angle", pitot=pitot, **sticks), *later, *again, height_m=6
    )
    assert flown["touchdown_m_s", 0, 16].max() > touchdown_m_s
    assert flown["run_on_s", 0, 20].max() < 0.2
    assert set(flown["phase", 15, 18]) == {CRASHED}
    assert flown["motors_on", 20.1].all()


@EITHER_WAY
def test_aerobatics_are_neither_a_crash_nor_a_throw(pitot):
    dive = at_s(0, mode="manual", pitot=pitot, throttle=1, pitch=0.55)
    rest = at_s(6, pitch=-1), at_s(9, pitch=-0.3, roll=1), at_s(12, pitch=0.6, throttle=0, roll=0)
    flown = Flown(WING, 20, dive, *rest, height_m=900)
    assert flown["speed_ratio"].max() > 2.5
    assert flown.tick("upward_g").max() > 6
    assert set(flown["phase"]) == {AIRBORNE}
    assert not flown.tick("is_thrown").any()


def test_nor_is_a_propeller_that_shakes_it_hard():
    flown = Flown(WING, 20, gust_m_s=1, truth={"vibration_g": 2.5})
    assert set(flown["phase"]) == {AIRBORNE}


def test_a_spent_battery_stops_it_for_good_and_the_pilot_glides_on():
    flown = Flown(WING, 100, charge=0.124)
    stopped_s = flown.first_s(flown["motors_on"] == 0)
    assert flown["battery_low"].all()
    assert 10 < stopped_s < 90
    assert not flown["motors_on", stopped_s].any()
    assert set(flown["mode"]) == {at.ARMED}
    assert flown["stall_margin_deg"].min() > 2


def test_a_weak_battery_that_recovers_at_rest_does_not_start_it_again(tmp_path):
    truth = {"airframe": saved(tmp_path, FLYING_WING, {"battery.resistance_ohm": 0.15})}
    flown = Flown(WING, 30, at_s(0, throttle=1, pitch=-1), charge=0.15, truth=truth)
    assert not flown["motors_on", 5].any()


def test_it_does_not_arm_on_the_ground_with_a_spent_battery():
    flown = Flown(WING, 1, at_s(0, throttle=1), start="ground", charge=0.05)
    assert set(flown["mode"]) == {at.DISARMED}


@OFF_BALANCE
@EITHER_WAY
@pytest.mark.parametrize("thrust_ratio", [0.75, 1.25])
def test_cruise_climbs_by_the_stick_and_holds_the_height_where_it_is_let_go(
    truth, pitot, thrust_ratio
):
    events = at_s(0, pitot=pitot), at_s(5, pitch=-0.6), at_s(20, pitch=0), at_s(30, roll=1)
    truth = truth | {"thrust_ratio": thrust_ratio, "vibration_g": 0.5, "gyro_drift_deg_s": 0.2}
    flown = Flown(WING, 50, *events, truth=truth, gust_m_s=1)
    assert flown["climb_m_s", 12, 20].mean() == pytest.approx(0.6 * 2.5, abs=0.3)
    held_m = flown["height_m", 20]
    assert np.sqrt(np.mean((held_m - held_m[0]) ** 2)) < 3


def test_the_upper_half_of_the_throttle_sets_the_speed_at_the_same_height():
    flown = Flown(WING, 40, at_s(10, throttle=1))
    assert flown["speed_ratio", 30] == pytest.approx(1.5, abs=0.03)
    assert abs(flown["height_change_m"]).max() < 3


def test_cruise_opens_the_throttle_no_further_than_twice_its_stick():
    flown = Flown(WING, 8, at_s(0, throttle=0.1), truth=TAIL_HEAVY)
    assert flown["throttle", 3] == pytest.approx(0.2, abs=0.005)
    assert flown["stall_margin_deg"].min() > 1


def test_with_no_barometer_cruise_leaves_the_throttle_to_the_stick():
    flown = Flown(WING, 5, at_s(0, barometer=False, throttle=0.7))
    assert flown["throttle", 1] == pytest.approx(0.7, abs=0.005)


def test_a_motor_that_fails_stalls_nothing():
    flown = Flown(WING, 30, at_s(0, pitch=-1), at_s(5, motor_fails=1), gust_m_s=1, truth=TAIL_HEAVY)
    assert flown["height_change_m"][-1] < flown["height_change_m", 5][0] - 5
    assert flown["stall_margin_deg"].min() > 0
