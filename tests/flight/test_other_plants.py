"""The tick, untuned, on plants that we did not write. They need the extra `soak`."""

import numpy as np
import pytest

from airframe_files import saved
from flights import baked
from other_plants import F450, Hummingbird, fly

pytestmark = pytest.mark.soak

ORDERS = {
    2.5: {"throttle": 1},
    7: {"throttle": 0},
    12: {"roll": 0.5},
    22: {"roll": 0},
    27: {"yaw": 0.5},
    30: {"yaw": 0, "pitch": 0.5},
    33: {"radio": False},
}
NO_ROTOR_DRAG = {"rotor.main.rotor_drag_per_s": 0}


def flown(folder, plant, wind_m_s, changes, orders, seconds):
    signals = fly(plant(wind_m_s), baked(saved(folder, plant.table, changes)), seconds, orders)

    def during(name, from_s=0, until_s=np.inf):
        return signals[name][(signals["time_s"] >= from_s) & (signals["time_s"] < until_s)]

    return during


def assert_it_holds_its_height_and_lands(during):
    height_m = during("height_m", 9, 33)
    assert height_m[0] > 8
    assert np.sqrt(np.mean((height_m - height_m[0]) ** 2)) < 0.5
    touched = np.argmax(during("height_m", 33) < 0.02)
    stopped = np.argmax(during("throttle", 33) == 0)
    assert -1 < during("climb_m_s", 33)[touched - 1] < 0
    assert 0 < stopped - touched < 4 * 250


# The F450 stands on three wheels, which trip it if it lands drifting with a wind.
@pytest.mark.parametrize(
    ("plant", "wind_m_s", "changes"),
    [
        (Hummingbird, 4, {}),
        (Hummingbird, 4, {"mass.body.mass_kg": 0.6}),
        (F450, 0, NO_ROTOR_DRAG),
        (F450, 0, NO_ROTOR_DRAG | {"mass.body.mass_kg": 1.15}),
    ],
)
def test_it_takes_off_follows_the_sticks_and_lands_with_no_radio(
    tmp_path, plant, wind_m_s, changes
):
    during = flown(tmp_path, plant, wind_m_s, changes, ORDERS, 60)
    assert during("roll_deg", 14, 22) == pytest.approx(15, abs=3)
    assert during("yaw_deg_s", 29, 30).mean() == pytest.approx(60, abs=5)
    assert_it_holds_its_height_and_lands(during)


@pytest.mark.parametrize(
    ("plant", "wind_m_s", "changes"),
    [(Hummingbird, 4, {}), (F450, 4, NO_ROTOR_DRAG), (F450, 4, {})],
)
def test_with_navigation_it_comes_home_and_lands(tmp_path, plant, wind_m_s, changes):
    during = flown(tmp_path, plant, wind_m_s, changes | {"control.navigation": True}, ORDERS, 165)
    assert during("distance_m").max() > 50
    assert during("distance_m")[-1] < 3
    assert during("throttle")[-1] == 0
    assert abs(during("roll_deg")[-1]) + abs(during("pitch_deg")[-1]) < 10


def test_it_does_so_with_a_file_that_expects_drag_where_there_is_none_though_it_tilts_too_far(
    tmp_path,
):
    during = flown(tmp_path, F450, 0, {}, ORDERS, 60)
    assert 18 < during("roll_deg", 14, 22).max() < 30
    assert_it_holds_its_height_and_lands(during)


@pytest.mark.parametrize("plant", [Hummingbird, F450])
def test_a_chop_in_a_bank_does_not_tumble_it(tmp_path, plant):
    orders = {
        2.5: {"throttle": 1},
        14: {"mode": -1, "throttle": 0, "roll": 1},
        14.1: {"throttle": -1},
        14.5: {"roll": 0},
        15.6: {"throttle": 0.5},
    }
    during = flown(tmp_path, plant, 4, {}, orders, 19)
    assert during("throttle", 2.1).min() > 0
    assert abs(during("roll_deg", 14)).max() < 40
    assert during("climb_m_s")[-1] > 0
