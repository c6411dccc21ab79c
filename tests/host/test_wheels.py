"""Wheels on shafts and bodies, stroked plates, and the example scenes."""

import math

import numpy as np
import pytest

from bitwing.models.elements import Disk, buckets, paddles
from bitwing.models.lumped import lumped_propeller, lumped_turbine
from bitwing.models.plate import plate
from bitwing.models.shaft import shaft, wheel
from bitwing.physics.body import motion
from bitwing.physics.mass import mass_part, mass_properties
from bitwing.physics.medium import FRESH_WATER, Uniform, fluid
from bitwing.physics.quaternion import from_euler
from bitwing.physics.surroundings import Water
from bitwing.physics.vector import ORIGIN
from bitwing.physics.wind import wind
from bitwing.simulation.simulation import Simulation
from bitwing_core.exact import errors
from support import ROOT

MASS = mass_properties(mass_part(100, inertia_kg_m2=(50, 50, 50)))
SCENES = sorted((ROOT / "examples").glob("*.toml"))
RACE = Water(Uniform(FRESH_WATER, wind((2, 0, 0))))
NORTH, EAST = (1, 0, 0), (0, 1, 0)


def scene(model, air_m_s=ORIGIN, start=None, rate_hz=100):
    air = Uniform(fluid(1), wind(air_m_s))
    return Simulation(MASS, {"it": model}, start, air, rate_hz, ORIGIN, engine="python")


def floats(values):
    return np.array(values, dtype=float)


def test_only_the_immersed_points_of_a_paddle_drag():
    # The second of two paddles hangs straight down, with its outer half under water.
    hanging = wheel(paddles(2, 2, "0.5", "0.8", 1), EAST, (0, 0, "-1.6"), surroundings=RACE)
    (found,) = scene(shaft(hanging, speed_rad_s="0.5", held=True, on_body=False)).ask(
        "it", "readouts"
    )
    forces = {arm: 0.5 * 999.1 * 0.125 * (2 - 0.5 * arm) ** 2 for arm in (1.9, 1.7)}
    torque = sum(arm * force for arm, force in forces.items())
    assert floats(found.force_n) == pytest.approx([sum(forces.values()), 0, 0], abs=1e-9)
    assert floats([found.torque_nm, found.power_w]) == pytest.approx([torque, torque / 2])


def test_buckets_fill_to_the_brim_pour_and_obey_the_sluice():
    overshot = wheel(buckets(2, 4, 5, 1, "0.4", 10, 3), EAST)
    run = scene(shaft(overshot, held=True, on_body=False))
    run.state["it.angle_rad"], run.commands["it.sluice"] = 1, "0.5"
    run.run("0.4")
    assert floats(run.ask("it", "readouts")[0].fill_kg) == pytest.approx([2, 0, 0, 0])
    run.run(1)
    (found,) = run.ask("it", "readouts")
    assert float(found.torque_nm) == pytest.approx(5 * 9.80665 * 2 * math.sin(1))
    assert floats(found.force_n) == pytest.approx([0, 0, 5 * 9.80665])
    run.state["it.angle_rad"] = "3.1"
    run.run("0.2")
    assert float(run.state["it.fill_1_kg"]) == pytest.approx(5 * math.exp(-2), rel=0.02)


def test_an_overshot_wheel_takes_the_energy_of_the_fall():
    overshot = wheel(buckets(2, 4, 50, "0.6", "0.2", 10, "2.6", "0.02"), EAST)
    run = scene(shaft(overshot, speed_rad_s=1, held=True, on_body=False), rate_hz=100)
    run.run(math.pi)
    before = run.state["it.work_j"]
    run.run(math.pi)
    energy = 2 * (10 * 0.2) * 9.80665 * 2 * (math.cos(0.6) - math.cos(2.6))
    assert float(run.state["it.work_j"] - before) == pytest.approx(energy, rel=0.03)


def test_geared_turbines_share_a_shaft_and_settle_against_its_load():
    turbine = Disk(lumped_turbine(1, "0.4", 5, "0.8"))
    wheels = [wheel(turbine, NORTH, inertia_kg_m2="0.05", gear_ratio=2)] * 2
    run = scene(shaft(*wheels, inertia_kg_m2="0.1", friction_nm_s="0.6", on_body=False), (10, 0, 0))
    # Below its peak, each gives 0.4 pi / 2 * 10 * (100 - omega) / 25 newton metres.
    slope = 0.08 * math.pi
    damping = 2 * 2 * 2 * slope + 0.6
    settled = 2 * 2 * 100 * slope / damping
    run.run("0.15")
    expected = settled * (1 - math.exp(-0.15 * damping / 0.5))
    assert float(run.state["it.speed_rad_s"]) == pytest.approx(expected, rel=2e-3)
    found = run.ask("it", "readouts")[1]
    ratio = 2 * expected / 10
    readings = [found.flow_m_s, found.tip_speed_ratio, found.power_coefficient, found.thrust_n]
    assert floats(readings) == pytest.approx(
        [10, ratio, 0.4 * ratio / 5 * (2 - ratio / 5), 40 * math.pi], rel=2e-3
    )


def test_a_steady_load_stops_a_shaft_and_takes_its_energy():
    idle = wheel(Disk(lumped_propeller(1, 0, 0)), NORTH, inertia_kg_m2=2)
    run = scene(shaft(idle, load_nm=4, speed_rad_s=1, on_body=False))
    run.run(1)
    names = ("speed_rad_s", "angle_rad", "work_j")
    assert floats([run.state[f"it.{name}"] for name in names]) == pytest.approx(
        [0, 0.25, 1], abs=2e-3
    )


def test_a_body_feels_its_wheels_thrust_reaction_and_friction():
    screw = wheel(Disk(lumped_propeller("0.5", "0.1", "0.01"), -1), (-1, 0, 0), (0, 2, 0))
    driven = shaft(screw, speed_rad_s=-20 * math.pi, held=True)
    (force, torque), _ = scene(driven, start=motion(orientation=from_euler(1, 2, 3))).ask(
        "it", "load"
    )
    assert floats([*force, *torque]) == pytest.approx([10, 0, 0, -1, 0, -20], abs=1e-9)
    flywheel = wheel(Disk(lumped_propeller(1, 0, 0)), NORTH, inertia_kg_m2=2)
    run = scene(shaft(flywheel, friction_nm_s=4, speed_rad_s=10))
    run.run(1)
    handed_over = 50 * run.motion.angular_velocity_rad_s.x
    assert float(handed_over) == pytest.approx(20 * (1 - math.exp(-2)), rel=1e-3)


def test_a_step_too_long_for_a_light_wheel_is_refused():
    light = wheel(paddles(1, 8, 1, "0.5"), EAST, (0, 0, "-0.5"), "0.1", RACE)
    with pytest.raises(errors.StepTooLong, match="Hz or more"):
        scene(shaft(light, on_body=False)).run(1)


def test_a_plate_has_lift_and_drag_and_pulls_less_against_the_current():
    def force(**oar):
        return floats(
            scene(plate("0.1", NORTH, surroundings=RACE, drag_coefficient=2, **oar)).ask(
                "it", "load"
            )[0][0]
        )

    assert force(stroke_m_s=(-1, 0, 0)) == pytest.approx([99.91 * 9, 0, 0])
    assert force(stroke_m_s=(3, 0, 0)) == pytest.approx([-99.91, 0, 0])
    assert force(stroke_m_s=(-1, 4, 0)) == pytest.approx([99.91 * 25 * 0.6, 0, 0])
    assert force(stroke_m_s=(-1, 0, 0), position_m=(0, 0, -1)) == pytest.approx([0, 0, 0])


def changed(tmp_path, name, *changes):
    text = (ROOT / "examples" / f"{name}.toml").read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "mine.toml").write_text(text)
    return tmp_path / "mine.toml"


def test_a_rowed_boat_stays_afloat_and_settles_where_oars_and_hull_balance(bitwing, tmp_path):
    boat = changed(tmp_path, "rowing-boat", "period_s = 2.5", "", "= 120", "= 30")
    found = bitwing("simulate", boat, "--seconds", 2, "--json").json
    through_water = 2.5 / (1 + math.sqrt(0.02 / (2 * 0.12 * 1.2)))
    assert found["velocity_m_s"] == pytest.approx([through_water - 0.3, 0, 0], abs=0.01)
    assert abs(found["position_m"][2]) < 0.05


def test_feathering_the_windmills_pitch_takes_its_power_away(bitwing, tmp_path):
    def sails(*changes):
        mill = changed(
            tmp_path, "windmill", "speed_rpm = 30", "speed_rpm = 55\nheld = true", *changes
        )
        return bitwing("simulate", mill, "--seconds", 0, "--json").json["wheels"]["sails"]

    working = sails()
    assert working["tip_speed_ratio"] == pytest.approx(55 * math.pi / 30)
    assert working["power_w"] / (0.5 * 1.225 * 4 * math.pi * 512) == pytest.approx(
        working["power_coefficient"], rel=2e-3
    )
    assert sails("pitch_deg = 6", "pitch_deg = 40")["power_w"] < 0 < working["power_w"]
    assert sails("blades =", "lumped = {}\nblades =")["power_w"] == pytest.approx(
        working["power_w"], rel=0.1
    )


@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.stem)
def test_each_example_runs_and_writes_its_track(bitwing, tmp_path, path):
    track = tmp_path / "track.csv"
    result = bitwing(
        "simulate", path, "--seconds", "0.2", "--csv", track, "--plot", tmp_path / "plot.svg"
    )
    assert result.status == 0
    assert track.read_text().splitlines()[-1].startswith("0.2,")


@pytest.mark.soak
@pytest.mark.parametrize("path", SCENES, ids=lambda path: path.stem)
def test_both_engines_run_each_example_to_the_same_bits(bitwing, path):
    runs = (
        bitwing("simulate", path, "--seconds", 2, "--engine", e, "--json")
        for e in ("python", "numba")
    )
    assert len({run.json["state_hash"] for run in runs}) == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("windmill", 'shaft = "stone"', 'shaft = "mill"', "no table [shaft.mill]"),
        ("windmill", "area_m2 = 0.3, ", "", "[wheel.sails.blades] needs either area_m2"),
        ("windmill", "axis = [1, 0, 0]", "axis = [0, 0, 0]", "axis must not be zero"),
        ("water-wheels", "depth_m = 0.5", "depth_m = 5", "depth within the wheel's radius"),
        ("water-wheels", "pour_angle_deg = 160", "pour_angle_deg = 10", "pour after"),
        ("water-wheels", "inertia_kg_m2 = 900", "", "need an inertia_kg_m2"),
        (
            "water-wheels",
            "load_nm = ",
            "laod_nm = ",
            "[wheel.undershot.shaft] has no key 'laod_nm'",
        ),
        ("golf", "[air]", "[water]\n[air]", "[ball] flies alone"),
        ("golf", "humidity = 0.6", "humidity = 60", "humidity is 60; it must be from 0 to 1"),
        ("heat", '"camera", "controller"', '"camera", "motor"', "must join two of the parts"),
    ],
)
def test_a_bad_scene_says_what_is_wrong(bitwing, tmp_path, name, old, new, message):
    result = bitwing("simulate", changed(tmp_path, name, old, new))
    assert result.status == 2
    assert message in result.err
