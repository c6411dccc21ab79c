"""A fact that a file can state twice means the same to `show`, the simulator and the board."""

import csv
import math

import numpy as np
import pytest

from airframe_files import QUAD, STAND, saved
from bitwing import Fix128
from bitwing.airframe.reader import load_airframe
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core import flight
from bitwing_core.scales import DENSITY_KG_M3
from flights import Flown
from support import Signals

DIAMETER_M, THRUST_N = 0.254, 2 * 9.80665 / 4
STATED = {"thrust_coefficient": 0.09, "torque_coefficient": 0.006}
STATIC_TEST = "RPM CT CP\n3000 0.10 0.05\n9000 0.16 0.06\n"
TWO_SPEEDS = [
    {
        "speed_rpm": rpm,
        "advance_ratio": [0, 0.8],
        "thrust_coefficient": [thrust, 0],
        "torque_coefficient": [0.008, 0.002],
    }
    for rpm, thrust in ((3000, 0.10), (9000, 0.16))
]
DATA = {
    "sweep": {},
    "sweeps": {"sweep": TWO_SPEEDS},
    "propeller_files": {"sweep": None, "propeller_files": "my_10x5_static_a1.txt"},
    "blades": {"sweep": None, "blades": {"count": 2, "area_m2": 0.002, "pitch_deg": 12}},
}


def quad_with(folder, rotor):
    (folder / "my_10x5_static_a1.txt").write_text(STATIC_TEST)
    return saved(folder, QUAD, {f"rotor.main.{key}": value for key, value in rotor.items()})


def hover_rev_per_s(coefficient):
    return math.sqrt(THRUST_N / (coefficient * 1.225 * DIAMETER_M**4))


def climb_m_s2(path):
    """On the tick's half throttle, once the motors have settled. It starts at sea level."""
    flown = Flown(bake_aircraft(load_airframe(path)), 0.6, height_m=5, compiled=False)
    assert np.ptp(flown.tick("hover_ratio")) == 0
    return (flown["climb_m_s"][-1] - flown["climb_m_s"][-51]) / 0.2


@pytest.mark.parametrize("data", DATA)
def test_data_are_scaled_to_the_stated_coefficients_everywhere(bitwing, tmp_path, data):
    path = quad_with(tmp_path, DATA[data] | STATED)
    speed, torque_nm = hover_rev_per_s(0.09), THRUST_N * DIAMETER_M * 0.006 / 0.09
    shown = bitwing("show", path, "--json").json
    assert shown["hover_rpm"] == pytest.approx(60 * speed, rel=1e-5)
    assert shown["shaft_power_w"] == pytest.approx(4 * torque_nm * 2 * math.pi * speed, rel=1e-5)
    for note, key in zip(shown["notes"], STATED, strict=True):
        assert f"{key} is {STATED[key]}, so the curve from its " in note

    airframe = load_airframe(path)
    simulated = trimmed_simulation(airframe, 0).state["power.speed_1_rad_s"]
    assert float(simulated) == pytest.approx(2 * math.pi * speed, rel=1e-5)

    rotor = bake_aircraft(airframe).baked["main"]
    inputs = DENSITY_KG_M3.word(1.225), rotor.speed_rev_per_s.word(speed)
    flight.rotor_load(rotor.block, 0, *inputs, 0)
    on_board = [
        rotor.thrust_n.si(flight.thrust(rotor.block, *inputs)),
        -rotor.force_n.si(rotor.block[flight.FORCE + 2]),
        rotor.torque_nm.si(flight.torque(rotor.block, *inputs)),
        rotor.moment_nm.si(rotor.block[flight.TORQUE + 2]),
    ]
    assert on_board == pytest.approx([THRUST_N, THRUST_N, torque_nm, torque_nm], rel=2e-3)


def test_show_says_that_it_scaled_the_sweep_and_the_shape_is_kept(bitwing, tmp_path):
    path = quad_with(tmp_path, {"thrust_coefficient": 0.09})
    assert "its sweep is scaled to that, from 0.124" in bitwing("show", path).out
    facts = bitwing("show", path, "--json").json["rotors"]["main"]
    assert (facts["thrust_coefficient"], facts["unscaled_thrust_coefficient"]) == (0.09, 0.124)
    found = load_airframe(path).rotor["main"].table.coefficients_at(Fix128(40), Fix128(100))
    assert list(map(float, found)) == pytest.approx([0.061 * 0.09 / 0.124, 0.0062])


def test_a_coefficient_left_out_is_that_of_the_data_in_a_hover(tmp_path):
    path = quad_with(tmp_path, DATA["sweeps"] | dict.fromkeys(STATED))
    used = float(load_airframe(path).rotor["main"].thrust_coefficient)
    assert used == pytest.approx(0.10 + 0.06 * (60 * hover_rev_per_s(used) - 3000) / 6000)


def test_a_sweep_that_starts_in_moving_air_is_joined_and_not_scaled(bitwing, tmp_path):
    sweep = {key: column[1:] for key, column in QUAD["rotor"]["main"]["sweep"][0].items()}
    path = quad_with(tmp_path, {"sweep": [sweep]})
    table = load_airframe(path).rotor["main"].table
    thrusts = [float(table.coefficients_at(Fix128(j), Fix128(10))[0]) for j in (0, 2, 4)]
    assert thrusts == pytest.approx([0.124, 0.095, 0.061])
    assert bitwing("show", path, "--json").json["notes"] == []


def test_a_sweep_with_no_torque_takes_the_stated_one(tmp_path):
    sweep = QUAD["rotor"]["main"]["sweep"][0] | {"torque_coefficient": [0] * 5}
    table = load_airframe(quad_with(tmp_path, {"sweep": [sweep]})).rotor["main"].table
    assert float(table.coefficients_at(Fix128(0), Fix128(90))[1]) == pytest.approx(0.008)


@pytest.mark.parametrize(
    "rotor",
    [STATED, DATA["sweeps"] | dict.fromkeys(STATED) | {"max_speed_rpm": 18000}, {"stand": STAND}],
    ids=["edited coefficients", "two speeds", "a stand fit"],
)
def test_half_throttle_hovers(tmp_path, rotor):
    assert climb_m_s2(quad_with(tmp_path, rotor)) == pytest.approx(0, abs=0.1)


def test_shows_throttle_is_the_stand_fits(bitwing, tmp_path):
    changes = {"rotor.main.stand": STAND, "battery.resistance_ohm": 0}
    shown = bitwing("show", saved(tmp_path, QUAD, changes), "--json").json
    volts = 0.4 + 2.8 * math.sqrt(THRUST_N) + 0.17 * THRUST_N
    assert shown["hover_throttle"] == pytest.approx(volts / 16.8, rel=1e-5)
    assert "from the stand fit" in shown["notes"][0]


@pytest.mark.parametrize(
    "changes",
    [
        {"control.field_altitude_m": 2000},
        {"air.altitude_m": 2000},
        {"control.field_altitude_m": 2000, "air.altitude_m": 100},
    ],
)
def test_the_ground_has_one_altitude(bitwing, tmp_path, changes):
    path, table = saved(tmp_path, QUAD, changes), tmp_path / "flight.csv"
    # The standard atmosphere has 1.00655 kg/m^3 at 2,000 m.
    thinness = math.sqrt(1.225 / 1.00655)
    aircraft = bake_aircraft(load_airframe(path))
    baked = Signals(aircraft.tick, aircraft.new_block())["root_of_density_ratio_inverse"]
    assert baked == pytest.approx(thinness, rel=1e-4)
    arguments = "--height-m", 1, "--seconds", "0.01", "--engine", "python", "--csv", table, "--json"
    notes = bitwing("simulate", path, *arguments).json["notes"]
    assert ["both use 2000" in note for note in notes] == [True] * (len(changes) - 1)
    with table.open() as file:
        speed_rad_s = float(next(csv.DictReader(file))["power.speed_1_rad_s"])
    assert speed_rad_s == pytest.approx(2 * math.pi * hover_rev_per_s(0.124) * thinness, rel=1e-3)


def test_show_says_when_a_hover_is_beyond_the_top_speed(bitwing, tmp_path):
    notes = bitwing("show", quad_with(tmp_path, {"max_speed_rpm": 5000}), "--json").json["notes"]
    assert ["above max_speed_rpm" in note for note in notes] == [True]
