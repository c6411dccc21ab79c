"""What a multirotor that is unlike its file does when something fails."""

import numpy as np
import pytest

from airframe_files import QUAD, saved
from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE, CRASHED, LANDED, ON_GROUND, STOPPED
from bitwing_core.refusals import refusal_names
from flights import HEAVY, HOLD, LIGHT, ROUGH, UNLIKE, Flown, at_s, baked


def assert_it_comes_down(flown):
    """Under power, however hard."""
    print(f"It touches down at {flown['touchdown_m_s'][-1]:.1f} m/s")
    assert flown["motors_on"][-1] == flown["height_m"][-1].round() == 0
    assert flown["unpowered_height_m"].max() < 0.5


def assert_it_lands(flown, touchdown_m_s=1):
    assert 0 < flown["touchdown_m_s"].max() < touchdown_m_s
    assert flown["unpowered_height_m"].max() < 0.05
    assert flown["run_on_s"].max() < 4
    assert not flown["motors_on"][-1]


@UNLIKE
def test_a_radio_lost_at_100_m_lands_however_long_it_takes(truth):
    events = HOLD, at_s(0.5, throttle=1), at_s(42, radio=False)
    flown = Flown("five-inch", 130, *events, start="ground", truth=truth)
    assert_it_lands(flown)
    assert 100 < flown["height_m"].max() < flown["height_m", 42][0] + 3
    assert flown.phases == [ON_GROUND, AIRBORNE, LANDED, STOPPED]


@UNLIKE
def test_with_no_radio_it_stops_flying_and_turning(truth):
    events = HOLD, at_s(3, pitch=1), at_s(8.8, yaw=1), at_s(9, radio=False)
    flown = Flown("quad", 17, *events, height_m=14, truth=truth)
    assert flown["airspeed_m_s", 9][0] > 7
    assert flown["airspeed_m_s", 14.5].max() < 1.5
    assert abs(flown["yaw_rate_deg_s", 12]).max() < 5


def test_the_pilot_has_it_again_when_the_radio_is_back():
    events = HOLD, at_s(3, radio=False), at_s(6, radio=True, roll=0.5)
    flown = Flown("quad", 10, *events, height_m=20, truth=HEAVY)
    assert (flown["mode", 5][0], flown["mode"][-1]) == (at.FAILSAFE, at.ARMED)
    assert (flown["roll_deg"][-1], flown["climb_m_s"][-1]) == (
        pytest.approx(15, abs=3),
        pytest.approx(0, abs=0.3),
    )


def test_only_a_timer_that_the_file_asks_for_stops_the_motors_in_the_air(tmp_path):
    path = saved(tmp_path, QUAD, {"control.failsafe_descent_s": 3})
    flown = Flown(baked(path), 6, at_s(1, radio=False), height_m=100, truth=HEAVY)
    assert flown.first_s(flown["motors_on"] == 0) == pytest.approx(4.5, abs=0.02)


@UNLIKE
@pytest.mark.parametrize("health", [False, "frozen"])
def test_a_barometer_that_fails_in_the_descent_does_not_stop_it(truth, health):
    events = HOLD, at_s(5, radio=False), at_s(8, barometer=health)
    flown = Flown("quad", 40, *events, height_m=20, truth=truth)
    assert_it_lands(flown, touchdown_m_s=4)
    assert flown["climb_m_s", 7].max() < 1


@pytest.mark.parametrize("health", [False, "frozen"])
def test_without_its_barometer_height_mode_gives_thrust_and_takes_it_back_with_no_jump(health):
    events = HOLD, at_s(6, barometer=health), at_s(7, throttle=0.54), at_s(9, throttle=0.5)
    flown = Flown("quad", 22, *events, at_s(12, barometer=True), height_m=50, truth=HEAVY)
    # That much throttle is within the dead band while it holds a height.
    assert flown["climb_m_s", 9][0] > 0.7
    assert np.ptp(flown["height_m", 13]) < 1.5
    assert abs(np.diff(flown.tick("height_m", 5))).max() < 0.05


def test_one_wild_pressure_does_not_move_it():
    run, ticks = baked("quad").tick.run, iter(range(10**6))

    def glitching(block):
        if 1000 <= next(ticks) < 1010:
            block[at.PRESSURE] = 90_000 * 16
        run(block)

    flown = Flown("quad", 6, HOLD, tick=glitching, height_m=50, truth=ROUGH)
    assert np.ptp(flown.tick("height_m", 3.5)) < 0.3


@UNLIKE
def test_with_no_barometer_a_wrong_belief_that_it_sinks_cannot_make_it_climb_away(truth):
    aircraft = baked("quad")
    climb = aircraft.tick.signals["climb_m_s"]

    def deluded(block):
        if block[at.MODE] == at.FAILSAFE:
            block[climb.place] = round(-6 * climb.words_per_unit)
        aircraft.tick.run(block)

    events = at_s(0, barometer=False), at_s(5, radio=False)
    flown = Flown(aircraft, 12, *events, tick=deluded, height_m=100, truth=truth)
    assert flown["height_m", 5].max() < flown["height_m", 5][0] + 3


@pytest.mark.slow
@UNLIKE
def test_nor_can_that_belief_with_a_hover_thrust_that_is_too_great(truth):
    aircraft, learnt = baked("quad"), []
    climb, hover = (aircraft.tick.signals[name] for name in ("climb_m_s", "hover_ratio"))

    def deluded(block):
        if block[at.MODE] == at.FAILSAFE:
            learnt.append(block[hover.place])
            block[hover.place] = round(1.06 * learnt[0])
            block[climb.place] = round(-3 * climb.words_per_unit)
        aircraft.tick.run(block)

    events = at_s(0, barometer=False), at_s(5, radio=False)
    flown = Flown(aircraft, 140, *events, tick=deluded, height_m=10, truth=truth)
    assert flown["height_m", 30].max() > 20
    assert_it_comes_down(flown)


@pytest.mark.parametrize("health", [False, "frozen"])
def test_a_barometer_that_fails_in_a_fast_climb_leaves_the_imu_as_it_was(health):
    events = at_s(1, throttle=0.7), at_s(9, barometer=health), at_s(10, radio=False)
    flown = Flown("five-inch", 100, *events, height_m=5, truth=ROUGH)
    assert flown["climb_m_s", 9][0] > 10
    assert np.ptp(flown.tick("up_bias_g", 9, 10)) < 0.005
    assert_it_comes_down(flown)


@pytest.mark.parametrize("health", [False, "frozen"])
def test_an_imu_that_fails_stops_the_motors_in_a_fifth_of_a_second(health):
    flown = Flown("quad", 3, at_s(2, imu=health), truth=LIGHT)
    assert flown.first_s(flown["motors_on"] == 0) == pytest.approx(2.2, abs=0.02)
    assert "no_imu" in refusal_names(int(flown.tick("refusals")[-1]))


@UNLIKE
@pytest.mark.parametrize("health", [True, False, "frozen"])
def test_a_low_battery_warns_and_then_lands_even_if_its_sensor_fails(truth, health):
    events = HOLD, at_s(10, battery=health)
    flown = Flown("five-inch", 300, *events, height_m=5, charge=0.38, truth=truth)
    warned_s = flown.first_s(flown["battery_low"] == 1)
    assert 5 < warned_s < flown.first_s(flown["mode"] == at.FAILSAFE) - 20
    assert flown["charge"].min() > 0.02
    assert_it_lands(flown)
    assert flown.flag(at.BAD_BATTERY, 21, 30).all() == (health is not True)


def test_the_pilot_can_steer_and_halt_a_battery_landing_but_not_cancel_it():
    events = HOLD, at_s(50, throttle=1, roll=0.5), at_s(55, throttle=0.7, roll=0)
    flown = Flown("quad", 60, *events, height_m=200, charge=0.14, truth=ROUGH)
    assert set(flown["mode", 45]) == {at.FAILSAFE}
    assert abs(flown["climb_m_s", 53, 55]).max() < 0.4
    assert flown["roll_deg", 55][0] == pytest.approx(15, abs=3)
    assert flown["climb_m_s"][-1] < -0.4


def test_a_voltage_that_recovers_does_not_end_a_battery_landing():
    run = baked("quad").tick.run

    def recovering(block):
        if block[at.MODE] == at.FAILSAFE:
            block[at.BATTERY] += 1500
        run(block)

    flown = Flown("quad", 25, HOLD, tick=recovering, height_m=200, charge=0.128, truth=HEAVY)
    assert list(flown["mode"][np.diff(flown["mode"], prepend=0) != 0]) == [at.ARMED, at.FAILSAFE]


def test_a_throttle_left_high_does_not_halt_a_landing_with_no_radio():
    flown = Flown("quad", 8, HOLD, at_s(1, throttle=1), at_s(2, radio=False), truth=HEAVY)
    assert flown["climb_m_s"][-1] < -0.4


def test_a_burst_of_throttle_is_not_a_flat_battery():
    flown = Flown(
        "five-inch", 8, at_s(2, throttle=1), at_s(5, throttle=0.5), charge=0.4, truth=HEAVY
    )
    assert (set(flown["mode"]), flown["battery_low"].max()) == ({at.ARMED}, 0)


@UNLIKE
def test_a_fall_onto_its_feet_is_a_crash_and_it_arms_again_only_when_switched(truth):
    events = at_s(2, throttle=0.1), at_s(6, throttle=0), at_s(9, arm=False), at_s(9.5, arm=True)
    flown = Flown("quad", 10, *events, height_m=6, truth=truth)
    assert flown["touchdown_m_s"].max() > 5
    assert flown["run_on_s", 0, 9].max() < 0.1
    assert flown.phases == [AIRBORNE, CRASHED, STOPPED, ON_GROUND]
    assert "crashed" in refusal_names(int(flown.tick("refusals", 8)[0]))


@UNLIKE
@pytest.mark.parametrize("mode", ["angle", "rate"])
def test_tipping_over_on_the_ground_stops_the_motors(truth, mode):
    events = at_s(0.5, mode=mode, throttle=0.4), at_s(1, motor_fails=1), at_s(1.1, throttle=0.8)
    flown = Flown("quad", 6, *events, start="ground", truth=truth)
    tipped_s = flown.first_s(flown["tilt_deg"] > 60)
    assert flown.first_s(flown["motors_on"] == 0) < tipped_s + 2
    assert flown["phase"][-1] == CRASHED


@UNLIKE
def test_a_quad_that_loses_a_motor_is_stopped_within_2_s_of_the_ground(truth):
    flown = Flown("quad", 12, HOLD, at_s(3, motor_fails=2), height_m=20, truth=truth)
    assert flown["touchdown_m_s"].max() > 3
    assert (flown["run_on_s"].max() < 2, flown["motors_on"][-1]) == (True, 0)


@pytest.mark.slow
@UNLIKE
@pytest.mark.parametrize(("name", "motor"), [("hexa", 1), ("hexa", 2), ("octo", 4), ("octo", 7)])
def test_six_or_eight_rotors_lose_a_motor_stay_upright_and_land(truth, name, motor):
    events = HOLD, at_s(3, motor_fails=motor), at_s(10, radio=False)
    flown = Flown(name, 35, *events, height_m=10, truth=truth)
    assert flown["tilt_deg"].max() < 30
    assert_it_lands(flown)
