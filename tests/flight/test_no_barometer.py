"""What a multirotor with no barometer knows of its weight and its climb, and how it then lands."""

import pytest

from bitwing.commands import hil
from bitwing.hil.flight import Flight
from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE, CRASHED
from flights import HEAVY, LIGHT, UNLIKE, Flown, at_s, baked, scenario_of

BLIND = at_s(0, barometer=False)


def true_ratio(truth):
    return truth["mass_ratio"] / truth["thrust_ratio"]


@UNLIKE
@pytest.mark.parametrize("throttle", [0.55, 0.43])
def test_a_steady_climb_or_sink_is_not_taken_for_a_hover(truth, throttle):
    flown = Flown("five-inch", 35, BLIND, at_s(5, throttle=throttle), height_m=400, truth=truth)
    assert abs(flown["climb_m_s"][-1]) > 7
    assert flown.tick("climb_m_s")[-1] == pytest.approx(flown["climb_m_s"][-1], abs=2)


@UNLIKE
def test_a_take_off_that_never_hovers_teaches_its_weight_and_so_it_lands(truth):
    events = BLIND, at_s(0.5, throttle=0.8), at_s(2.5, radio=False)
    flown = Flown("five-inch", 45, *events, start="ground", truth=truth)
    assert flown.tick("hover_ratio", 2.5)[0] == pytest.approx(true_ratio(truth), rel=0.03)
    # At this speed its drag is 5% of its weight: that 3%, and the 2% that it holds back.
    assert 0 < flown["touchdown_m_s"][-1] < 6.4
    assert not flown["motors_on"][-1]


def test_a_tumble_that_outruns_the_gyro_at_touchdown_does_not_leave_the_motors_running():
    assert hil("micro-quad", "desktop", scenario="no-barometer", seed=115).facts["failures"] == []


def jolted_in_a_landing(pitch):
    """The radio is lost at 5 s, and 8 g strike from below for 40 ms as the landing begins."""
    quad = baked("quad")
    jolt_counts = -8 * int(quad.vehicle.airframe.control.sensors.accel_counts_per_g)
    landing_ticks = 0

    def jolting(block):
        nonlocal landing_ticks
        landing_ticks += block[at.MODE] == at.FAILSAFE
        if 0 < landing_ticks * block[at.PERIOD] <= 40_000:
            block[at.ACCEL + 2] = jolt_counts
        quad.tick.run(block)

    events = BLIND, at_s(0, pitch=pitch, throttle=0.55), at_s(5, radio=False)
    return Flown(quad, 9, *events, tick=jolting)


def test_the_motors_stop_within_three_seconds_of_a_blind_landings_first_blow():
    flown = jolted_in_a_landing(pitch=0)
    stopped_s = flown.first_s(flown["phase"] == CRASHED)
    assert 2.5 < stopped_s - flown.first_s(flown["mode"] == at.FAILSAFE) < 3


def test_a_jolt_at_speed_is_not_taken_for_that_blow():
    flown = jolted_in_a_landing(pitch=1)
    assert flown["airspeed_m_s", 5, 5.5].min() > 10
    assert flown.phases == [AIRBORNE]


def test_a_landing_that_begins_in_a_racers_dive_does_not_disarm_in_the_air():
    dive = at_s(1, mode="rate", pitch=1), at_s(1.5, pitch=0, throttle=1)
    flown = Flown("five-inch", 12, BLIND, *dive, at_s(3.6, radio=False), height_m=900, truth=LIGHT)
    assert flown["climb_m_s"].min() < -80
    assert flown.phases == [AIRBORNE]


def test_what_it_learns_in_a_take_off_does_not_change_the_thrust_under_the_pilots_thumb():
    flown = Flown("five-inch", 2, BLIND, at_s(0.5, throttle=0.75), start="ground", truth=HEAVY)
    assert flown.tick("hover_ratio")[-1] > 1.35
    thrusts = flown.tick("collective", 0.55)
    assert thrusts == pytest.approx(thrusts[0], rel=0.07)


def test_thinner_air_is_allowed_for_in_a_long_climb():
    flown = Flown("five-inch", 30, BLIND, at_s(3, throttle=0.7), height_m=5, truth=HEAVY)
    thinning = flown["density_kg_m3", 3][0] / flown["density_kg_m3"][-1]
    assert thinning > 1.05
    learnt = flown.tick("hover_ratio")[-1] / flown.tick("hover_ratio", 3)[0]
    assert learnt == pytest.approx(thinning, abs=0.02)


@pytest.mark.parametrize("bias_g", [0.005, 0.015])
def test_an_imu_that_drifts_does_not_wind_up_its_weight(bias_g):
    scenario = scenario_of("multirotor", BLIND, height_m=100, truth=HEAVY)
    flight = Flight(baked("quad"), scenario, seed=3)
    bias, block = flight.aircraft.tick.signals["up_bias_g"], flight.world.loop.block
    stretches = flight.fly(100 * 250, runs=10**6)
    next(each for each in stretches if each.time_s[-1] > 10)
    block[bias.place] += round(bias_g * bias.words_per_unit)
    *_, last = stretches
    assert flight.signal(last.blocks, "hover_ratio")[-1] < 1.06 * true_ratio(HEAVY)
