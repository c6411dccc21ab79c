"""The integer tick's gain margin, found by flying an aircraft with less inertia than its file's."""

import math

import numpy as np
import pytest

from airframe_files import STAND, bundled, saved
from bitwing.airframe.reader import load_airframe
from bitwing.vehicles.kinds import vehicle_of
from flights import Flown, at_s, baked

LAGS_MS = [5, 15, 30, 70]
KICK = at_s(2, roll=0.3, pitch=0.3, yaw=0.3), at_s(2.2, roll=0, pitch=0, yaw=0)


def with_lag(folder, name, lag_ms):
    """A bundled airframe whose rotors have the inertia that gives this lag."""
    table, airframe = bundled(name), load_airframe(name)
    inertia = airframe.rotor["main"].motor.inertia_kg_m2 / vehicle_of(airframe).tuning()[0].value
    return saved(folder, table, {"rotor.main.motor.inertia_kg_m2": float(inertia) * lag_ms / 1000})


def settles(aircraft, gain_db, **truth):
    truth |= {"inertia_ratio": round(10 ** (-gain_db / 20), 6), "delay_ms": 8}
    flown = Flown(aircraft, 8, *KICK, truth=truth)
    rates = [flown.tick(f"{axis}_rate_rad_s", 7) for axis in ("roll", "pitch", "yaw")]
    return flown["motors_on"].all() and np.std(rates, axis=1).max() < math.radians(3)


@pytest.mark.parametrize("lag_ms", LAGS_MS)
@pytest.mark.parametrize("name", ["micro-quad", "quad", "five-inch"])
def test_it_settles_with_twice_and_half_the_gain_and_8_ms_of_delay(tmp_path, name, lag_ms):
    aircraft = baked(with_lag(tmp_path, name, lag_ms))
    assert [settles(aircraft, gain_db) for gain_db in (-6.03, 6.03)] == [True, True]


@pytest.mark.parametrize("lag_ms", LAGS_MS)
def test_so_does_one_whose_file_has_only_a_stand_fit(tmp_path, lag_ms):
    truth = with_lag(tmp_path, "quad", lag_ms)
    (folder := tmp_path / "file").mkdir()
    changes = {"rotor.main.stand": STAND, "rotor.main.motor": None}
    assert settles(baked(saved(folder, bundled("quad"), changes)), 6.03, airframe=truth)


def test_ten_times_the_gain_is_seen_to_oscillate(tmp_path):
    assert not settles(baked(with_lag(tmp_path, "quad", 15)), 20)
