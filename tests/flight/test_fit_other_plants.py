"""`fit` on plants that we did not write, against their own figures. They need the extra `soak`."""

import math

import pytest

import other_glider
from airframe_files import saved
from fitting import fitted, pilot
from flights import baked
from other_plants import F450, Hummingbird, fly

pytestmark = pytest.mark.soak

AXES = "roll", "pitch", "yaw"
ORDERS = {2.5: {"throttle": 1}, 7: {"throttle": 0}} | {
    8 + event["at_s"]: {axis: event[axis] for axis in AXES} for event in pilot(1, 35, "height")[1:]
}


def found(folder, plant, wind_m_s):
    """Its file has 0.8 of its mass, and 1.25 of its inertia."""
    body = plant.table["mass"]["body"]
    inertia = [1.25 * each for each in body["inertia_kg_m2"]]
    changes = {"mass.body": {"mass_kg": 0.8 * body["mass_kg"], "inertia_kg_m2": inertia}}
    aircraft = baked(saved(folder, plant.table, changes))
    facts = fitted(aircraft, fly(plant(wind_m_s), aircraft, 45, ORDERS)["blocks"])
    assert facts["hover_thrust_ratio"] == pytest.approx(0.8, rel=0.05)
    authorities = [facts[f"{axis}_authority_ratio"] for axis in AXES]
    assert authorities == pytest.approx([1.25] * 3, rel=0.15)
    return facts


def test_rotorpys_hummingbird(tmp_path):
    facts = found(tmp_path, Hummingbird, 4)
    hover_rad_s = math.sqrt(0.5 * 9.81 / 4 / 5.57e-6)
    assert facts["rotor_drag_per_s"] == pytest.approx(4 * 1.19e-4 * hover_rad_s / 0.5, rel=0.15)
    assert abs(facts["motor_lag_s"] - 0.005) < facts["uncertainties"]["motor_lag_s"]


def test_jsbsims_f450(tmp_path):
    # J / (k^2 / R + dQ/dw), at the 4,900 rpm of its hover.
    lag_s = 6.05e-5 / ((30 / math.pi / 960) ** 2 / 0.117 + 2 * 0.0675 / 513)
    facts = found(tmp_path, F450, 0)
    assert facts["motor_lag_s"] == pytest.approx(lag_s, rel=0.15)
    # It has none, and its file has the default of 0.35.
    assert facts["rotor_drag_per_s"] < 0.05


def test_jsbsims_sailplane(tmp_path):
    aircraft = baked(saved(tmp_path, other_glider.TABLE, {"mass.body.mass_kg": 322 * 0.8}))
    orders = {0: {"mode": 0}, 20: {"pitch": 0.4}, 45: {"pitch": -0.4}, 70: {"pitch": 0}}
    facts = fitted(
        aircraft, other_glider.fly(aircraft, 150, orders | {100: {"pitch": 0.7}})["blocks"]
    )
    assert facts["mass_ratio"] == pytest.approx(1.25, rel=0.15)
