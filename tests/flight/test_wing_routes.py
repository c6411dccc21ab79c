"""A wing with navigation: its circles, its way home, its motor with no radio, and soaring."""

from array import array

import numpy as np
import pytest

from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.glide import Glider
from bitwing_core.control import layout as at
from bitwing_core.control.glider import soaring
from bitwing_core.control.glider.route import RouteSettings
from bitwing_core.control.modes import (
    AIRBORNE,
    BY_HAND,
    CIRCLE,
    CRUISE,
    LAUNCH,
    LOITER,
    RETURN,
    SOAR,
)
from bitwing_core.control.phase import BATTERY_SPENT
from flights import Flown, at_s, baked
from navigating import FREE, navigating, track

TRUTH = {"mass_ratio": 1.12, "centre_aft_chords": 0.02, "delay_ms": 10, "gyro_drift_deg_s": 0.2}


def flown(name, seconds, *events, navigator="", control="", truth=(), **settings):
    settings = {"wind_m_s": [0, 3, 0], "gust_m_s": 0.7, "truth": TRUTH | dict(truth)} | settings
    return Flown(navigating(name, navigator, control), seconds, *events, **settings)


def radius_m(flight):
    return flight.flight.aircraft.vehicle.setting(RouteSettings).loiter.radius_m


def assert_circles(flight, centre_m, from_s, until_s=np.inf):
    around_m = track(flight, from_s, until_s) - centre_m
    assert np.sqrt(np.mean((abs(around_m) - radius_m(flight)) ** 2)) < 10
    assert np.ptp(np.unwrap(np.angle(around_m))) > np.pi
    assert flight["stall_margin_deg"].min() > 0


@pytest.mark.parametrize("name", ["two-metre", "flying-wing"])
def test_it_loiters_about_where_the_switch_was_moved_at_the_radius_in_its_file(name):
    flight = flown(name, 110, at_s(15, mode="loiter"), navigator="loiter_radius_m = 70")
    assert radius_m(flight) == 70
    assert_circles(flight, track(flight, 15)[0], 50)
    if name == "flying-wing":
        assert abs(flight["height_change_m", 15] - flight["height_change_m", 15][0]).max() < 5


@pytest.mark.parametrize("mode", ["loiter", "return", "soar"])
def test_the_sticks_always_take_over(mode):
    events = at_s(0, mode=mode), at_s(20, roll=-1), at_s(30, roll=0, pitch=0.8), at_s(40, pitch=0)
    flight = flown("dlg", 45, *events, navigator=FREE)
    assert flight["roll_deg", 24, 30].mean() == pytest.approx(-30, abs=3)
    assert flight["roll_deg", 34, 40].mean() == pytest.approx(0, abs=3)
    assert flight["speed_ratio", 35, 40].mean() == pytest.approx(1.4, abs=0.1)
    assert set(flight["flight_mode", 20.1, 40]) == {CRUISE}
    assert set(flight["flight_mode", 40.1]) == {
        {"loiter": LOITER, "return": RETURN, "soar": SOAR}[mode]
    }


@pytest.mark.parametrize("turn_deg", [0, 100, 180, -130])
@pytest.mark.parametrize("compass", [True, False])
def test_it_comes_home_with_its_compass_out_by_any_angle_or_lost(turn_deg, compass):
    events = at_s(0, compass=compass), at_s(25, radio=False)
    flight = flown("two-metre", 130, *events, truth={"compass_error_deg": turn_deg})
    assert_circles(flight, 0, 90)
    assert flight["distance_m"].max() < flight["distance_m", 25][0] + 60
    assert abs(flight["heading_error_deg", 90]).max() < 25
    assert flight["wind_error_m_s", 90].max() < 1.2


def test_it_needs_no_compass_at_all():
    aircraft = baked(navigating("dlg", "", "sensors.declination_deg = 150"))

    def tick(block):
        block[at.COMPASS] = block[at.COMPASS + 1] = block[at.COMPASS + 2] = 0
        aircraft.tick.run(block)

    flight = Flown(aircraft, 60, at_s(8, radio=False), tick=tick, wind_m_s=[0, 2, 0], truth=TRUTH)
    assert_circles(flight, 0, 28)


def test_it_speeds_up_to_come_home_against_a_wind_as_fast_as_its_best_glide():
    flight = flown("two-metre", 200, at_s(15, mode="return"), wind_m_s=[6.4, 0, 0], gust_m_s=0.3)
    assert flight["distance_m"].max() > 180
    assert flight["distance_m", 150].max() < radius_m(flight) + 15


def test_in_an_outage_it_keeps_its_circle_and_in_a_long_one_circles_where_it_is():
    flight = flown("two-metre", 130, at_s(5, mode="loiter"), at_s(80, gps=False))
    assert set(flight["flight_mode", 6, 109]) == {LOITER}
    assert flight["position_error_m", 80, 110].max() < 35
    assert set(flight["flight_mode", 111]) == {CIRCLE}
    assert flight["roll_deg", 116].mean() == pytest.approx(11.5, abs=2)


def test_a_launch_comes_first_and_does_not_upset_the_heading():
    flight = flown("dlg", 40, at_s(0, mode="return"), start="discus", wind_m_s=[-2, 1, 0])
    assert set(flight["flight_mode", 2.2, 4]) == {LAUNCH}
    assert set(flight["flight_mode", 7]) == {RETURN}
    assert not flight["compass_fault"].any()
    assert not flight.tick("gps_is_refuted").any()
    assert flight["position_error_m", 12].max() < 4
    assert abs(flight["heading_error_deg", 8]).max() < 15


def test_one_that_is_disarmed_in_the_air_keeps_its_home():
    events = at_s(15, arm=False), at_s(17, arm=True), at_s(18, mode="return")
    assert_circles(flown("dlg", 90, *events), 0, 60)


def test_heights_count_from_where_it_arms_and_not_from_where_it_started():
    flight = flown("dlg", 4, at_s(0, arm=False), at_s(3, arm=True), start="hand", throw_s=99)
    aircraft, block = flight.flight.aircraft, array("i", flight.blocks[len(flight.blocks) // 2])
    height = aircraft.tick.signals["height_m"]
    block[height.place] = height.format.word(50)
    for later in flight.blocks[len(flight.blocks) // 2 + 1 :]:
        block[at.INPUTS : at.CONSTANTS] = array("i", later[at.INPUTS : at.CONSTANTS])
        aircraft.tick.run(block)
    assert block[at.MODE] == at.ARMED
    assert abs(height.format.value(block[height.place])) < 1


def test_with_no_radio_it_climbs_motors_home_waits_and_then_glides_down():
    flight = flown("flying-wing", 170, at_s(40, radio=False))
    arrived_s = flight.first_s(flight.tick("over_home_us") > 0)
    assert flight["height_change_m", arrived_s, arrived_s + 59] == pytest.approx(50, abs=5)
    assert not flight["motors_on", arrived_s + 60.1].any()
    assert_circles(flight, 0, arrived_s + 20)


@pytest.mark.parametrize(
    ("events", "settings"),
    [
        ([at_s(0, throttle=0)], {}),
        ([at_s(5, gps=False)], {}),
        ([at_s(30, barometer=False)], {}),
        ([at_s(30, imu=False)], {}),
        ([at_s(30, arm=False)], {}),
        ([at_s(10, throttle=0)], {"height_m": 15}),
        ([at_s(10, throttle=0)], {"height_m": 8, "wind_m_s": [-6, 0, 0], "gust_m_s": 0}),
        ([at_s(3, throttle=0.3)], {"start": "hand", "throw_s": 99, "wind_m_s": [-7, 0, 0]}),
    ],
    ids=[
        "never opened",
        "no fix",
        "no height",
        "no imu",
        "disarmed",
        "landed",
        "in wind",
        "held",
    ],
)
def test_with_no_radio_its_motor_runs_only_if_it_can_come_home(events, settings):
    flight = flown("flying-wing", 55, *events, at_s(45, radio=False), **settings)
    assert not flight["motors_on", 45.6].any()


def test_airspeed_on_the_ground_does_not_start_the_motor():
    """It is let down into a wind as fast as its glide, too gently to feel a landing."""
    events = at_s(3, throttle=0), at_s(30, radio=False)
    flight = flown("flying-wing", 35, *events, height_m=8, wind_m_s=[-9, 0, 0], gust_m_s=0)
    assert flight["height_m", 25].max() < 0.1
    assert set(flight["phase", 25]) == {AIRBORNE}
    assert not flight["motors_on", 4].any()


def test_one_that_hangs_in_a_headwind_keeps_its_motor():
    events = at_s(0, pitch=-1), at_s(12, pitch=0), at_s(30, radio=False)
    flight = flown("flying-wing", 35, *events, wind_m_s=[-9.5, 0, 0], gust_m_s=0)
    assert flight["ground_speed_m_s", 28, 30].max() < 2
    assert flight["motors_on", 31].all()


def test_a_spent_battery_stops_the_motor_on_the_way_home():
    flight = flown("flying-wing", 100, at_s(40, radio=False), charge=0.13)
    spent_s = flight.first_s(flight.tick("failsafe").astype(int) & BATTERY_SPENT != 0)
    assert flight["motors_on", 41, spent_s - 0.1].all()
    assert not flight["motors_on", spent_s + 0.1].any()


def test_a_motor_that_an_outage_has_stopped_stays_stopped():
    flight = flown(
        "flying-wing", 70, at_s(20, radio=False), at_s(21, gps=False), at_s(55, gps=True)
    )
    assert flight["motors_on", 45, 50].any()
    assert set(flight["flight_mode", 56]) == {RETURN}
    assert not flight["motors_on", 52].any()


@pytest.mark.parametrize("mode", ["return", "loiter", "soar"])
def test_with_a_radio_the_motor_never_runs_while_its_stick_is_closed(mode):
    flight = flown("flying-wing", 30, at_s(5, mode=mode), at_s(15, throttle=0))
    assert flight["motors_on", 5, 15].any()
    assert not flight["motors_on", 15.1].any()


def test_manual_overrides_it_all():
    flight = flown("dlg", 6, at_s(0, mode="return"), at_s(4, mode="manual"))
    assert set(flight["flight_mode", 4.1]) == {BY_HAND}


STRONG = {"thermal_m_s": 3.5, "thermal_radius_m": 70, "thermal_north_m": 100}


def test_it_leaves_a_thermal_at_its_ceiling():
    navigator = "floor_m = -200\nceiling_m = 80\nrange_m = 3000"
    flight = flown("two-metre", 90, at_s(0, mode="soar"), navigator=navigator, truth=STRONG)
    assert 60 < flight["height_change_m"].max() < 90


@pytest.mark.parametrize(("ceiling_m", "is_fast"), [(40, True), (400, False)])
def test_as_it_retreats_it_slows_down_in_lift_only_well_under_its_ceiling(ceiling_m, is_fast):
    navigator = f"floor_m = -200\nceiling_m = {ceiling_m}\nrange_m = 100"
    thermal = {"thermal_m_s": 4, "thermal_radius_m": 80, "thermal_north_m": 200}
    events = at_s(0, mode="cruise"), at_s(40, mode="soar")
    flight = Flown(navigating("two-metre", navigator), 70, *events, truth=thermal)
    is_lifted = (flight.tick("task") == soaring.RETREATING) & (flight.tick("lift_m_s") > 2)
    assert (flight["speed_ratio"][is_lifted].mean() > 1.3) == is_fast


def test_it_leaves_a_thermal_that_drifts_out_of_range():
    navigator = "floor_m = -200\nceiling_m = 2000\nrange_m = 300"
    flight = flown("two-metre", 200, at_s(0, mode="soar"), navigator=navigator, truth=STRONG)
    assert flight["height_change_m"].max() > 100
    assert 300 < flight["distance_m"].max() < 350


@pytest.mark.parametrize("north_m_s", [-3, 0, 4])
def test_with_no_lift_it_turns_for_home_in_time_to_arrive_above_its_floor(north_m_s):
    navigator = "floor_m = -100\nrange_m = 3000"
    events = [at_s(0, mode="soar")]
    flight = flown("two-metre", 330, *events, navigator=navigator, wind_m_s=[north_m_s, 0, 0])
    assert flight["distance_m"].max() > 200
    at_floor_s = flight.first_s(flight["height_change_m"] < -100)
    assert flight["distance_m", at_floor_s].max() < radius_m(flight) + 25


def test_it_gives_up_a_thermal_that_is_too_weak_to_climb_in():
    weak = {"thermal_m_s": 1.6, "thermal_radius_m": 16, "thermal_north_m": 60}
    flight = flown("two-metre", 80, at_s(0, mode="soar"), navigator=FREE, truth=weak, gust_m_s=0)
    tasks = flight.tick("task")
    assert soaring.CENTRING in tasks
    assert tasks[-1] == soaring.SEARCHING


def test_with_a_motor_it_climbs_from_its_floor_and_glides_again():
    flight = flown("flying-wing", 200, at_s(0, mode="soar"))
    assert flight["height_change_m", 30].min() > 25 - 8
    assert 0.1 < flight["motors_on", 30].mean() < 0.5


def test_it_flies_faster_through_sink_and_slower_through_lift():
    def speed(down_m_s):
        navigator = f"{FREE}\nleast_climb_m_s = 1"
        events, wind = [at_s(0, mode="soar")], [0, 0, down_m_s]
        flight = flown(
            "glider",
            30,
            *events,
            navigator=navigator,
            wind_m_s=wind,
            gust_m_s=0,
            truth={"mass_ratio": 1},
        )
        return flight["speed_ratio", 20].mean()

    # MacCready's tangent, to the exact model's polar.
    model = Glider(baked("glider").vehicle.airframe, SEA_LEVEL_AIR)
    span_rad = model.stall_rad - model.zero_lift_rad
    glides = [model.at(model.zero_lift_rad + span_rad * n / 100) for n in range(20, 75)]
    speeds_m_s = np.array([float(each.speed_m_s) for each in glides])
    sinks_m_s = speeds_m_s * np.sin([float(each.descent_rad) for each in glides])
    per_m_s = baked("glider").vehicle.measures()["speed_ratio_per_m_s"]
    for down_m_s in (-1, 0, 1):
        best_m_s = speeds_m_s[np.argmin((sinks_m_s + 1 + down_m_s) / speeds_m_s)]
        assert speed(down_m_s) == pytest.approx(best_m_s * per_m_s, abs=0.04)
