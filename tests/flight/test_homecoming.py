"""A multirotor with navigation: how it comes home, and where it lands if it cannot."""

import random

import numpy as np
import pytest

from bitwing_core import refusals as why
from bitwing_core.control import layout as at
from bitwing_core.control.modes import CRASHED, HEIGHT, LAND, ON_GROUND, POSITION, RETURN
from bitwing_core.control.multirotor import route
from bitwing_core.control.navigation.compass import DOUBTED, SOUND, WRONG
from flights import HEAVY, LIGHT, UNLIKE, Flown, at_s, baked
from navigating import flown_as, navigating, track

WIND = {"wind_m_s": [0, 4, 0], "gust_m_s": 0.5}
TAKE_OFF = at_s(0.5, mode="position", throttle=1), at_s(4, throttle=0.5)
# It ends some 80 m to the north, and at rest.
AWAY = (*TAKE_OFF, at_s(4, pitch=0.6), at_s(15, pitch=0))


def flown(seconds, *events, name="quad", navigator="", **settings):
    settings = {"start": "ground", "truth": HEAVY} | WIND | settings
    return Flown(navigating(name, navigator), seconds, *events, **settings)


def assert_landed(flight):
    assert flight["motors_on"][-1] == flight["height_m"][-1].round(1) == 0
    assert flight["touchdown_m_s"][-1] < 1
    assert flight["unpowered_height_m"].max() < 0.05
    assert flight["run_on_s"][-1] < 3
    assert CRASHED not in flight.phases


def assert_home(flight):
    assert_landed(flight)
    assert flight["distance_m"].max() > 30
    assert flight["distance_m"][-1] < 3


def went_m(flight, from_s):
    """The furthest that it goes from where it was then."""
    path = track(flight, from_s)
    return abs(path - path[0]).max()


def causes(flight):
    return np.bitwise_or.reduce(flight.tick("landing_causes").astype(int))


@UNLIKE
def test_the_switch_brings_it_home_at_its_height_even_with_the_throttle_open(truth):
    flight = flown(110, *AWAY, at_s(20, mode="return", throttle=1), truth=truth)
    assert_home(flight)
    assert at.FAILSAFE not in flight["mode"]
    under_way = (flight["distance_m", 20] > 10) & (flight["ground_speed_m_s", 20] > 3)
    assert flight["height_m", 20][under_way] == pytest.approx(20, abs=2.5)
    assert flight["ground_speed_m_s", 20].max() == pytest.approx(6, abs=1.2)


def test_one_that_is_higher_keeps_its_height_and_one_that_is_near_does_not_climb():
    high = flown(30, *AWAY, at_s(20, mode="return"), navigator="return_height_m = 2")
    assert high["height_m", 20] == pytest.approx(high["height_m", 20][0], abs=1.5)
    near = flown(40, *TAKE_OFF, at_s(8, mode="return"))
    assert near["height_m", 8].max() < near["height_m", 8][0] + 1
    assert_landed(near)


def test_the_stick_and_the_switch_take_over_and_so_does_a_radio_that_comes_back():
    events = at_s(20, mode="return"), at_s(30, pitch=0.6), at_s(36, pitch=0)
    events += at_s(45, mode="height"), at_s(46, radio=False), at_s(50, radio=True)
    flight = flown(52, *AWAY, *events)
    north_m = [flight["north_m", each][0] for each in (29, 30, 35, 36, 44, 45)]
    assert list(np.sign(np.diff(north_m)[::2])) == [-1, 1, -1]
    modes = [flight["flight_mode", each][0] for each in (45.5, 49, 51)]
    assert modes == [HEIGHT, RETURN, HEIGHT]


def test_with_no_radio_a_stick_that_was_left_over_does_not_count():
    assert_home(flown(130, *TAKE_OFF, at_s(4, pitch=1, roll=1, yaw=0.3), at_s(14, radio=False)))


def test_one_that_only_drifts_with_the_wind_knows_that_it_flies():
    events = [at_s(0, mode="position")]
    flight = flown(30, *events, start="air", truth={}, wind_m_s=[0, 2, 0], gust_m_s=0)
    assert flight.tick("aloft", 1).all()
    assert flight["distance_m"].max() < 3


def test_it_is_level_once_it_has_touched_down_in_a_wind():
    flight = flown(30, *TAKE_OFF, at_s(8, mode="return"), wind_m_s=[0, 6, 0], truth=LIGHT)
    touched_s = flight.first_s(flight["run_on_s"] > 0)
    assert flight.tick("wanted_down_z", touched_s - 2, touched_s - 1).max() < 0.995
    assert flight.tick("wanted_down_z", touched_s + 0.4, touched_s + 0.8).min() == 1


def test_it_holds_its_place_before_it_is_seen_to_move():
    flight = flown(
        30,
        at_s(0, mode="position"),
        start="air",
        truth={"gps_wander_m": 0},
        wind_m_s=[0, 0, 0],
        gust_m_s=0,
    )
    assert flight["distance_m"].max() < 0.7


def test_it_lifts_off_a_slope_without_tipping():
    events = (
        at_s(0.5, mode="position", throttle=0.58),
        at_s(1.1, throttle=0.5),
        at_s(8, throttle=0.7),
    )
    flight = flown(14, *events, slope_deg=10)
    # It would tip over at 42 degrees, and the wind alone needs 15.
    assert flight["tilt_deg"].max() < 25
    assert flight["height_m"][-1] > 2


def test_on_the_ground_the_return_switch_and_full_throttle_do_not_lift_it():
    flight = flown(4, at_s(0.5, mode="return"), at_s(1, throttle=1))
    assert flight.phases == [ON_GROUND]


@pytest.mark.slow
@pytest.mark.parametrize("truth", [LIGHT, HEAVY], ids=["light", "heavy"])
def test_it_leaves_for_home_while_the_battery_can_bring_it_and_sooner_against_a_wind(truth):
    def outbound(north_m_s):
        pitch = 0.2 if north_m_s > 0 else 1
        events = *TAKE_OFF, at_s(4, pitch=pitch), at_s(35, pitch=0)
        wind = [north_m_s, 0, 0]
        flight = flown(
            500,
            *events,
            name="micro-quad",
            charge=0.9 if truth is HEAVY else 0.6,
            wind_m_s=wind,
            truth=truth,
        )
        assert_home(flight)
        assert 0.05 < flight["charge"][-1] < 0.3
        return flight.tick("homeward_ratio", 45)[0] / flight["distance_m", 45][0]

    assert outbound(5) > 1.05 * outbound(-5)


def test_the_pilot_can_bring_it_down_during_a_return_for_the_battery():
    flight = flown(70, *AWAY, at_s(35, throttle=0), name="micro-quad", charge=0.45)
    assert flight["flight_mode", 34][0] == RETURN
    assert flight["distance_m"][-1] > 20
    assert flight["motors_on"][-1] == 0


def test_flips_and_spins_do_not_lose_the_heading():
    flips = at_s(22, mode="rate", throttle=0.5, roll=1), at_s(24, roll=0, pitch=1)
    spins = at_s(25, mode="position", pitch=0), at_s(30, yaw=1), at_s(40, yaw=0, pitch=1)
    flight = flown(130, TAKE_OFF[0], *flips, *spins, at_s(47, radio=False), truth=LIGHT)
    assert flight["tilt_deg"].max() > 170
    assert abs(flight["heading_error_deg", 28, 70]).max() < 15
    assert not causes(flight)
    assert_home(flight)


def test_a_battery_that_is_spent_on_the_way_lands_it_there():
    flight = flown(80, *AWAY, name="micro-quad", charge=0.22)
    assert causes(flight) == route.NO_CHARGE
    assert flight["distance_m"][-1] > 20
    assert_landed(flight)


def test_it_flies_on_through_a_short_outage():
    flight = flown(110, *AWAY, at_s(20, radio=False), at_s(30, gps=False), at_s(34, gps=True))
    assert not causes(flight)
    assert flight["position_error_m"].max() < 8
    assert_home(flight)


def test_it_breaks_off_for_a_long_outage_and_goes_on_when_that_ends():
    flight = flown(130, *AWAY, at_s(20, radio=False), at_s(29, gps=False), at_s(42, gps=True))
    assert flight["flight_mode", 35, 42].min() == flight["flight_mode", 35, 42].max() == LAND
    assert flight["position_error_m", 43].max() < 4
    assert_home(flight)


@pytest.mark.parametrize("sensor", ["gps", "compass"])
def test_a_sensor_that_keeps_failing_does_not_keep_it_going_up_and_down(sensor):
    fits = (at_s(28 + 8 * n, **{sensor: bool(n % 2)}) for n in range(12))
    flight = flown(90, *AWAY, at_s(20, radio=False), *fits, navigator="return_speed_m_s = 2")
    begins = np.diff(flight["flight_mode", 28]) == LAND - RETURN
    assert begins.sum() == 2
    assert_landed(flight)
    assert flight["distance_m"][-1] > 10


@pytest.mark.parametrize("health", [False, "frozen"])
def test_a_gps_that_fails_in_a_hover_lands_it_there_against_the_wind(health):
    flight = flown(70, *AWAY, at_s(40, gps=health))
    assert causes(flight) == route.NO_FIX
    # The wind alone would take it 80 m.
    assert went_m(flight, 40) < 20
    assert_landed(flight)


def test_a_gps_that_is_stuck_but_noisy_is_refuted_by_the_motion():
    aircraft, chooser, stuck = baked(navigating("quad")), random.Random(1), []

    def tick(block):
        if block[at.FRESH] & at.FRESH_GPS:
            stuck.append(block[at.LATITUDE : at.GPS_VELOCITY])
            if len(stuck) > 25 + 220:
                block[at.LATITUDE : at.GPS_VELOCITY] = stuck[25 + 220]
                block[at.GPS_VELOCITY] = chooser.randint(-9, 9)
                block[at.GPS_VELOCITY + 1] = chooser.randint(-9, 9)
        aircraft.tick.run(block)

    events = *AWAY, at_s(23, radio=False)
    flight = flown(60, *events, navigator="", tick=tick, wind_m_s=[0, 0, 0])
    assert flight.tick("gps_is_refuted", 0, 23).max() == 0
    assert causes(flight) == route.NO_FIX
    assert went_m(flight, 23) < 60


def test_a_jump_that_comes_and_goes_does_not_move_it():
    jumps = at_s(25, gps_jump_m=[50, 0]), at_s(35, gps_jump_m=[-8, 5]), at_s(40, gps_jump_m=[0, 0])
    flight = flown(50, *AWAY, *jumps)
    assert went_m(flight, 24) < 2.5
    assert (flight["flight_mode", 1] == POSITION).all()


def test_a_jump_that_lasts_is_believed_in_the_end():
    flight = flown(100, *TAKE_OFF, at_s(10, gps_jump_m=[10, 0]))
    assert went_m(flight, 9) == pytest.approx(10, abs=2.5)
    assert abs(track(flight, 9, 50) - track(flight, 9)[0]).max() < 2.5


@pytest.mark.parametrize("error_deg", [70, 135, 180, -100])
def test_a_compass_that_is_far_out_lands_it_even_from_a_hover(error_deg):
    flight = flown(70, *TAKE_OFF, truth=LIGHT | {"compass_error_deg": error_deg})
    assert WRONG in flight["compass_fault"]
    assert causes(flight) == route.NO_HEADING
    assert flight["distance_m"].max() < 40
    assert_landed(flight)


@pytest.mark.parametrize("error_deg", [175, 180, 190])
def test_a_reversed_compass_is_found_out_even_if_nothing_so_far_has_shown_it(error_deg):
    """The pilot leans it over so slowly that only the radio's loss could show the heading."""
    creeping = [at_s(4 + n / 2, pitch=n / 80) for n in range(81)]
    events = at_s(0, mode="height"), *creeping, at_s(50, radio=False)
    truth = LIGHT | {"compass_error_deg": error_deg}
    flight = flown(
        95, *events, start="air", height_m=15, truth=truth, wind_m_s=[0, 0, 0], gust_m_s=0
    )
    assert abs(flight["heading_error_deg", 50][0]) > 120
    assert went_m(flight, 50) < 100
    assert_landed(flight)


@pytest.mark.parametrize(("name", "seed"), [("quad", 90), ("micro-quad", 166)])
def test_evidence_that_only_just_cancels_a_reversed_compass_turns_the_heading(name, seed):
    flight = flown_as("bad-compass", navigating(name), seed, seconds=12)
    assert abs(flight["heading_error_deg"][0]) > 170
    assert abs(flight["heading_error_deg"][-1]) < 45


@pytest.mark.parametrize("error_deg", [-30, 30])
def test_a_declination_that_the_file_lacks_is_learnt(error_deg):
    truth = HEAVY | {"airframe": navigating("quad", "", f"sensors.declination_deg = {error_deg}")}
    flight = flown(110, *AWAY, at_s(20, radio=False), truth=truth)
    assert abs(flight["heading_error_deg", 0][0]) > 25
    assert abs(flight["heading_error_deg", 20, 50]).max() < 8
    assert_home(flight)


@pytest.mark.parametrize(
    "fault", [{"compass_turn_deg": 120}, {"compass": False}, {"compass": "frozen"}], ids=str
)
def test_a_compass_that_fails_on_the_way_home_is_not_followed(fault):
    flight = flown(90, *AWAY, at_s(20, radio=False), at_s(27, **fault))
    assert set(flight["compass_fault", 34, 50]) == {DOUBTED}
    assert abs(flight["heading_error_deg", 27, 50]).max() < 10
    assert causes(flight) == route.NO_HEADING
    assert_landed(flight)


def test_a_passing_disturbance_of_the_compass_changes_nothing():
    turns = at_s(27, compass_turn_deg=90), at_s(30, compass_turn_deg=0)
    flight = flown(110, *AWAY, at_s(20, radio=False), *turns)
    assert set(flight["compass_fault"]) == {SOUND}
    assert_home(flight)


def test_in_a_wind_that_it_cannot_beat_it_does_not_climb_but_comes_down_still_trying():
    events = at_s(0, mode="position"), at_s(1, radio=False)
    flight = flown(40, *events, name="micro-quad", start="air", height_m=10, wind_m_s=[0, 13, 0])
    assert causes(flight) == route.BLOWN_AWAY
    assert flight["height_m"].max() < 12
    assert flight["ground_speed_m_s", 5, 25].mean() < 6.5
    assert flight["motors_on"][-1] == 0


def test_with_no_barometer_it_holds_its_place_and_comes_down_there():
    flight = flown(50, *AWAY, at_s(20, barometer=False), at_s(21, radio=False))
    assert causes(flight) == route.NO_HEIGHT
    assert went_m(flight, 21) < 5
    assert flight["motors_on"][-1] == 0


def without(words, *times):
    """A tick for the quad that sees these words in place of the simulator's, for so many ticks."""
    count = iter(range(10**9))

    def for_aircraft(aircraft):
        def tick(block):
            if not times or next(count) < times[0]:
                for place, word in words.items():
                    block[place] = word
            aircraft.tick.run(block)

        return tick

    return for_aircraft


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ({at.SATELLITES: 5}, why.NO_GPS),
        ({at.GPS_ACCURACY: 51}, why.NO_GPS),
        ({at.LATITUDE: 224_800_000}, why.NO_GPS),
        (dict.fromkeys(range(at.COMPASS, at.COMPASS + 3), 0), why.NO_COMPASS),
        ({at.COMPASS + 2: 3000}, why.NO_COMPASS),
        ({at.PRESSURE: 1_600_000}, why.NO_BAROMETER),
        ({at.BATTERY - 1: 1400}, why.RETURN_SELECTED),
    ],
)
def test_it_does_not_arm_unless_it_could_come_home(words, reason):
    flight = flown(0.1, tick=without(words)(baked(navigating("quad"))))
    assert flight.flight.refusals == reason
    assert not flight["mode"].any()


def test_one_that_may_arm_with_no_fix_has_no_home_and_lands_where_it_is():
    navigator = "arms_without_gps = true"
    tick = without({at.SATELLITES: 0}, 25 + 250 * 6)(baked(navigating("quad", navigator)))
    events = at_s(0.5, mode="height", throttle=1), at_s(3, throttle=0.5, pitch=0.6)
    flight = flown(
        40,
        *events,
        at_s(12, pitch=0, mode="position"),
        at_s(18, radio=False),
        navigator=navigator,
        tick=tick,
    )
    assert causes(flight) == route.NO_HOME
    assert set(flight["flight_mode", 13, 18]) == {POSITION}
    assert went_m(flight, 18) < 3
    assert_landed(flight)


@pytest.mark.slow
def test_a_light_one_that_touches_down_drifting_does_not_hop():
    flown = flown_as("gps-outage", navigating("hexa"), 128, seconds=65)
    assert 0 < flown["run_on_s"].max() < 3
