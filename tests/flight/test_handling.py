"""How a multirotor that is unlike its file follows its pilot."""

import numpy as np
import pytest

from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE, LANDED, ON_GROUND, STOPPED
from flights import HEAVY, HOLD, LIGHT, ROUGH, UNLIKE, Flown, at_s, baked

QUADS = pytest.mark.parametrize("name", ["micro-quad", "quad", "five-inch"])


@QUADS
def test_a_g_of_vibration_does_not_tilt_it(name):
    flown = Flown(name, 20, HOLD, truth={"vibration_g": 1})
    assert flown["tilt_error_deg", 5].max() < 1.5


def test_a_gyro_that_drifts_by_a_degree_a_second_is_followed():
    flown = Flown("quad", 100, HOLD, truth=LIGHT | {"gyro_drift_deg_s": 1})
    assert flown["tilt_deg", 80].max() < 1


@UNLIKE
def test_it_knows_its_tilt_in_a_sustained_turn(truth):
    flown = Flown("quad", 30, HOLD, at_s(4, pitch=0.7, roll=0.7, yaw=0.3), truth=truth)
    assert flown["tilt_error_deg"].max() < 3
    assert flown["tilt_deg", 6] == pytest.approx(30, abs=3)


def test_a_corner_of_the_stick_tilts_it_no_more_than_a_side():
    flown = Flown("quad", 5, HOLD, at_s(3, pitch=1, roll=1), truth=HEAVY)
    assert flown["tilt_deg"][-1] == pytest.approx(30, abs=2)


@QUADS
@UNLIKE
def test_rate_mode_rolls_right_round_and_stays_where_it_is_left(name, truth):
    flown = Flown(name, 5, at_s(2, mode="rate", roll=1), at_s(3.05, roll=0), truth=truth)
    assert flown["tilt_deg"].max() > 170
    assert flown["roll_deg", 4.5] == pytest.approx(18, abs=12)
    assert set(flown["phase"]) == {AIRBORNE}


@UNLIKE
@pytest.mark.parametrize("inverted_s", [0, 3])
def test_angle_mode_rights_it_from_its_back_without_driving_it_down(truth, inverted_s):
    events = at_s(2, mode="rate", roll=1), at_s(2.5, roll=0, throttle=0)
    righting_s = 2.8 + inverted_s
    flown = Flown(
        "quad", righting_s + 2, *events, at_s(righting_s, mode="angle", throttle=0.5), truth=truth
    )
    assert flown["tilt_deg", righting_s][0] > 110
    assert flown.tick("collective", righting_s + 0.05, righting_s + 0.15).max() == 0
    assert flown["tilt_deg", righting_s + 1.5].max() < 15
    assert set(flown["phase"]) == {AIRBORNE}


@QUADS
@pytest.mark.parametrize("barometer", [True, False])
def test_a_long_fall_at_idle_is_not_a_landing(name, barometer):
    events = at_s(0, barometer=barometer), at_s(2, throttle=0), at_s(17, throttle=0.8)
    flown = Flown(name, 24, *events, height_m=1500, truth=LIGHT)
    assert flown.tick("support_g", 15, 17).mean() > 0.9
    assert set(flown["phase"]) == {AIRBORNE}
    assert flown["tilt_deg"].max() < 30


def test_drag_on_its_back_in_a_long_fall_is_not_a_crash():
    events = at_s(2, mode="rate", roll=1), at_s(2.5, roll=0, throttle=0)
    flown = Flown("micro-quad", 10, *events, height_m=1000, truth=HEAVY | {"drag_ratio": 2})
    assert flown.tick("load_g", 6).max() < -0.5
    assert flown.phases == [AIRBORNE]


@QUADS
def test_pulling_out_of_a_dive_at_full_throttle_is_not_a_crash(name):
    flown = Flown(name, 7, at_s(2, throttle=0), at_s(4, throttle=1), truth=LIGHT)
    assert set(flown["phase"]) == {AIRBORNE}


@pytest.mark.parametrize("barometer", [True, False])
@pytest.mark.parametrize(
    "pitching_s", [0, 0.18, 0.25, 0.45], ids=["up", "slanting", "level", "down"]
)
def test_nor_is_the_drag_on_its_back_when_the_throttle_is_closed_at_speed(barometer, pitching_s):
    events = (
        at_s(0, mode="rate", barometer=barometer),
        at_s(1, pitch=1),
        at_s(1 + pitching_s, pitch=0, throttle=1),
        at_s(4, throttle=0),
    )
    flown = Flown("five-inch", 8, *events, height_m=900, truth=LIGHT)
    assert flown.tick("load_g", 4.2, 5.3).max() < -0.5
    assert set(flown["phase"]) == {AIRBORNE}


@QUADS
def test_full_stick_gives_all_the_thrust_there_is(name):
    flown = Flown(name, 2.5, at_s(2, throttle=1), truth={"mass_ratio": 1.2})
    assert flown["throttle"][-1] > 0.97


@QUADS
@UNLIKE
@pytest.mark.parametrize("mode", ["angle", "height"])
def test_the_thrust_that_hovers_is_learnt(name, truth, mode):
    # Nothing is learnt until it has been seen to move, as any take-off shows.
    nudge = at_s(1, throttle=0.65), at_s(2, throttle=0.5)
    flown = Flown(name, 25, at_s(0, mode=mode), *nudge, truth=truth)
    ratio = flown.tick("hover_ratio", 20).mean()
    assert ratio == pytest.approx(truth["mass_ratio"] / truth["thrust_ratio"], rel=0.05)


@UNLIKE
def test_height_mode_climbs_and_sinks_as_the_stick_says(truth):
    flown = Flown("quad", 15, HOLD, at_s(5, throttle=1), at_s(10, throttle=0), truth=truth)
    assert flown["climb_m_s", 8, 10] == pytest.approx(2.5, abs=0.3)
    assert flown["climb_m_s", 13] == pytest.approx(-1.5, abs=0.3)


@UNLIKE
def test_height_mode_stops_a_climb_without_overshoot(truth):
    flown = Flown("quad", 14, HOLD, at_s(3, throttle=1), at_s(8, throttle=0.5), truth=truth)
    assert (flown.tick("height_m", 8.1) - flown.tick("wanted_height_m", 8.1)).max() < 0.1


@UNLIKE
@pytest.mark.parametrize("mode", ["angle", "height", "rate"])
def test_on_the_ground_nothing_winds_up_and_idle_sticks_cannot_tip_it(truth, mode):
    events = at_s(0, mode=mode), at_s(0.5, roll=1, pitch=1, yaw=1), at_s(3, roll=0, pitch=0, yaw=0)
    flown = Flown(
        "five-inch", 8, *events, at_s(3, throttle=0.25), start="ground", slope_deg=5, truth=truth
    )
    assert flown["tilt_deg"].max() < 5.5
    assert flown["throttle", 0, 2.99].max() < 1.1 * flown["throttle", 0.4][0]
    assert {flown.tick(f"{axis}_integral").max() for axis in ("roll", "pitch", "yaw")} == {0}
    assert np.ptp(flown.tick("hover_ratio")) == 0
    assert set(flown["mode"]) == {at.ARMED}


@UNLIKE
def test_a_radio_lost_while_it_waits_with_some_throttle_does_not_lift_it_off(truth):
    flown = Flown(
        "quad", 6, at_s(0.5, throttle=0.25), at_s(2, radio=False), start="ground", truth=truth
    )
    assert flown["height_m"].max() < 0.01
    assert not flown["motors_on", 5].any()


@UNLIKE
def test_it_lands_may_take_off_again_and_disarms_if_it_stays(truth):
    def hop(start_s):
        return at_s(start_s, throttle=0.9), at_s(start_s + 2, throttle=0.25)

    first = Flown("quad", 20, HOLD, *hop(0.5), start="ground", truth=truth)
    again_s = first.first_s(first["phase"] == LANDED) + 1
    flown = Flown("quad", 40, HOLD, *hop(0.5), *hop(again_s), start="ground", truth=truth)
    assert flown.phases == [ON_GROUND, AIRBORNE, LANDED, AIRBORNE, LANDED, STOPPED]
    assert flown["unpowered_height_m"].max() < 0.05


def test_gains_in_the_file_are_those_that_show_prints_and_that_fly(bitwing, tmp_path):
    bitwing("new", path := tmp_path / "own.toml")
    usual = bitwing("show", path, "--json").json["control"]
    path.write_text(path.read_text() + "[control.gains.pitch]\nangle_gain_per_s = 1\n")
    assert bitwing("show", path, "--json").json["control"] == usual | {
        "gains.pitch.angle_gain_per_s": 1
    }
    assert "gains.roll.rate_gain_per_s" in bitwing("show", path).out
    flown = Flown(baked(str(path)), 3, at_s(2, roll=0.5, pitch=-0.5), truth=ROUGH)
    assert flown["roll_deg"][-1] == pytest.approx(15, abs=1.5)
    assert flown["pitch_deg"][-1] == pytest.approx(15 * (1 - np.exp(-1)), abs=1.5)
