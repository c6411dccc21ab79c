"""The wing's tick, untuned, on a sailplane that we did not model. It needs the extra `soak`."""

import numpy as np
import pytest

from airframe_files import saved
from bitwing_core.control import layout as at
from bitwing_core.control.glider.pitot import ABSENT, SOUND, WRONG
from flights import baked
from other_glider import STALL_DEG, TABLE, fly

pytestmark = pytest.mark.soak

ORDERS = {
    20: {"roll": 1},
    40: {"roll": 0, "pitch": -1},
    55: {"roll": -1, "mode": 0},
    75: {"radio": False},
}


@pytest.mark.parametrize("gust_m_s", [0, 1])
@pytest.mark.parametrize(
    ("pitot", "fault"), [("working", SOUND), ("blocked", WRONG), ("absent", ABSENT)]
)
def test_it_turns_is_held_off_the_stall_and_circles_down(tmp_path, gust_m_s, pitot, fault):
    signals = fly(baked(saved(tmp_path, TABLE)), 100, {0: {"pitot": pitot}} | ORDERS, gust_m_s)

    def during(name, from_s, until_s=np.inf):
        return signals[name][(signals["time_s"] >= from_s) & (signals["time_s"] < until_s)]

    for from_s, until_s, bank_deg in ((5, 20, 0), (25, 40, 30), (60, 75, -30), (85, 100, 11.5)):
        assert np.sqrt(np.mean((during("roll_deg", from_s, until_s) - bank_deg) ** 2)) < 3
    assert signals["attack_deg"].max() < STALL_DEG - 2
    assert 19 < signals["speed_m_s"].min() < signals["speed_m_s"].max() < 35
    assert set(during("tick.pitot_fault", 1)) == {fault}
    # With no pitot it reads up to a quarter low for a moment, in the sideslip of a roll.
    error = during("tick.airspeed_m_s", 5) / during("speed_m_s", 5) - 1
    assert np.sqrt(np.mean(error**2)) < 0.06
    assert set(during("tick.mode", 76)) == {at.FAILSAFE}
    assert -2 < during("climb_m_s", 85).mean() < 1


@pytest.mark.parametrize("pitot", ["working", "absent"])
def test_with_navigation_it_comes_home_and_circles(tmp_path, pitot):
    aircraft = baked(saved(tmp_path, TABLE, {"control.navigation": True}))
    signals = fly(aircraft, 170, {0: {"pitot": pitot}, 25: {"radio": False}}, gust_m_s=1)
    away_m = signals["distance_m"] - aircraft.vehicle.measures()["loiter_radius_m"]
    assert away_m.max() > 400
    assert np.sqrt(np.mean(away_m[signals["time_s"] > 120] ** 2)) < 10
    assert signals["attack_deg"].max() < STALL_DEG - 2


def test_the_same_stick_stalls_it_by_hand(tmp_path):
    signals = fly(baked(saved(tmp_path, TABLE)), 10, {1: {"mode": 1, "pitch": -1}})
    is_stalled = signals["attack_deg"] > STALL_DEG
    assert is_stalled.mean() > 0.3
    assert signals["tick.stall_warning"][is_stalled].mean() > 0.95
