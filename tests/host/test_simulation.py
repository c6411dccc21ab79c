import csv
import math
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest

from bitwing import Fix128, LiftDragSurface, Rotor
from bitwing.airframe.reader import load_airframe
from bitwing.models.battery import battery
from bitwing.models.motor import DrivenRotor, motor
from bitwing.models.powertrain import powertrain
from bitwing.models.protocol import Load
from bitwing.physics.body import motion
from bitwing.physics.mass import mass_part, mass_properties, transform
from bitwing.physics.medium import SEA_LEVEL_AIR, Uniform
from bitwing.physics.quaternion import to_world
from bitwing.physics.vector import ORIGIN, Vector, dot, length, scale, subtract, vector
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.track import fly
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing_core.exact import errors
from support import WING

STILL_AIR = Uniform(SEA_LEVEL_AIR)
MASS = mass_properties(mass_part(2, inertia_kg_m2=("0.2", "0.3", "0.4")))


class Twist(NamedTuple):
    """A user's model: a commanded torque, and a state that decays."""

    decay_per_s: Fix128

    def initial_state(self):
        return {"left": Fix128(1)}

    def initial_commands(self):
        return {"torque_nm": Fix128(0)}

    def load(self, body, medium, time_s, state, commands):
        return Load(ORIGIN, scale(Vector(Fix128(0), Fix128(0), Fix128(1)), commands[0])), (
            -self.decay_per_s * state[0],
        )


def twisted(mass=MASS, start=None, engine="numba", rate_hz=1000):
    return Simulation(
        mass, {"own": Twist(Fix128(1))}, start, STILL_AIR, rate_hz, ORIGIN, engine=engine
    )


def test_a_body_held_at_its_weight_does_not_drift():
    rotor = Rotor("0.254", "0.11", 0)
    simulation = Simulation(MASS, {"rotor": rotor.model}, environment=STILL_AIR, rate_hz=60)
    simulation.commands["rotor.speed_rev_per_s"] = rotor.speed_for_thrust(
        2 * Fix128("9.80665"), "1.225"
    )
    simulation.run(10)
    assert simulation.steps == 600
    assert length(simulation.motion.position_m) < 1e-9


def test_a_users_model_gives_the_closed_form_spin_and_the_same_bits_in_both_engines():
    hashes = set()
    for engine in ("python", "numba"):
        simulation = twisted(engine=engine)
        simulation.commands["own.torque_nm"] = "0.3"
        simulation.run(2)
        assert abs(simulation.motion.angular_velocity_rad_s.z - Fix128("1.5")) < 1e-9
        hashes.add(simulation.state_hash)
    assert len(hashes) == 1


def test_the_step_is_of_second_order():
    misses = []
    for rate in (50, 100):
        simulation = twisted(engine="python", rate_hz=rate)
        simulation.run(1)
        misses.append(float(simulation.state["own.left"]) - math.exp(-1))
    assert misses[0] / misses[1] == pytest.approx(4, rel=0.05)


def test_a_tumbling_body_keeps_its_momentum_and_energy():
    mass = mass_properties(
        mass_part(1, inertia_kg_m2=(1, 2, "2.8"), products_kg_m2=("0.1", "0.2", "0.05"))
    )
    simulation = twisted(mass, motion(angular_velocity_rad_s=(1, 12, 2)))

    def kept():
        now = simulation.motion
        momentum = transform(mass.inertia_kg_m2, now.angular_velocity_rad_s)
        return to_world(now.orientation, momentum), dot(momentum, now.angular_velocity_rad_s)

    momentum, energy = kept()
    pitch_rates = []
    for _ in range(60):
        simulation.run(1)
        pitch_rates.append(simulation.motion.angular_velocity_rad_s.y)
        assert length(subtract(kept()[0], momentum)) < length(momentum) * 1e-6
        assert abs(kept()[1] - energy) < energy * 1e-6
    assert min(pitch_rates) < -10


def test_a_glider_settles_on_the_closed_form_glide():
    """The wing is at the centre of mass, so the dragless tail settles at zero lift, 0.08 rad."""
    tail = WING | {"area_m2": "0.1", "zero_lift_angle_rad": "0.08", "zero_lift_drag_coefficient": 0}
    models = {
        "wing": LiftDragSurface(**WING).model,
        "tail": LiftDragSurface(**tail, position_m=(-1, 0, 0)).model,
    }
    simulation = Simulation(
        MASS, models, motion(velocity_m_s=(12, 0, 0)), STILL_AIR, 200, engine="numba"
    )
    simulation.run(600)
    induced = 1 / (math.pi * 0.9 * 8)
    lift = 6.2 / (1 + 6.2 * induced) * 0.12
    drag = 0.02 + induced * lift**2
    north, _, down = map(float, simulation.motion.velocity_m_s)
    assert north / down == pytest.approx(lift / drag, rel=1e-3)
    assert math.hypot(north, down) == pytest.approx(
        math.sqrt(2 * 9.80665 / (0.5 * 1.225 * 0.5 * math.hypot(lift, drag))), rel=1e-3
    )


def test_a_motor_settles_where_its_torque_meets_the_airs_and_the_battery_sags():
    rotor = DrivenRotor(Rotor("0.25", 0, "0.008").model, motor(900, "0.1", "0.5", "5e-5"))
    power = powertrain(battery(5, 16, 16, "0.05"), rotor)
    simulation = Simulation(MASS, {"power": power}, environment=STILL_AIR, gravity_m_s2=ORIGIN)
    simulation.commands["power.throttle_1"] = "0.5"
    simulation.run("0.8")
    charge = simulation.state["power.charge"]
    simulation.run("0.1")

    constant, air = 60 / (2 * math.pi * 900), 0.008 * 1.225 * 0.25**5 / (2 * math.pi) ** 2
    resistance = 0.1 + 0.05 * 0.5**2
    speed = max(np.roots([air / constant * resistance, constant, 0.5 * resistance - 8]))
    assert float(simulation.state["power.speed_1_rad_s"]) == pytest.approx(speed, rel=1e-6)
    drawn = float(charge - simulation.state["power.charge"]) * 5 * 3600 / 0.1
    assert drawn == pytest.approx(0.5 * (air * speed**2 / constant + 0.5), rel=1e-5)


def test_a_step_too_long_for_a_motor_is_refused():
    with pytest.raises(errors.StepTooLong, match="Hz or more"):
        trimmed_simulation(load_airframe("quad"), rate_hz=20)


@pytest.mark.slow
@pytest.mark.parametrize("airframe", ["quad", "glider"])
def test_both_engines_end_in_the_same_state(bitwing, airframe):
    common = ("simulate", airframe, "--seconds", "0.3", "--gust-m-s", 2, "--json", "--engine")
    python, numba = (bitwing(*common, engine).json for engine in ("python", "numba"))
    assert python == numba
    assert python["steps"] == 300
    assert bitwing(*common, "numba", "--seed", 1).json["state_hash"] != numba["state_hash"]


@pytest.mark.parametrize("airframe", ["quad", "micro-quad"])
def test_a_quad_hovers_for_as_long_as_show_says_and_then_lands(bitwing, airframe):
    minutes = bitwing("show", airframe, "--altitude-m", 20, "--json").json["endurance_min"]
    simulation = trimmed_simulation(load_airframe(airframe), 20, engine="numba", rate_hz=250)
    simulation.run(minutes * 60)
    assert length(subtract(simulation.motion.position_m, vector((0, 0, -20)))) < 1e-3
    assert abs(simulation.state["power.charge"]) < 1e-3
    simulation.run(60)
    assert 0 < simulation.motion.position_m.z < 0.03


def test_the_glider_flies_the_best_glide_that_show_gives(bitwing, tmp_path):
    shown = bitwing("show", "glider", "--altitude-m", 500, "--json").json
    track, picture = tmp_path / "glide.csv", tmp_path / "glide.png"
    assert (
        bitwing("simulate", "glider", "--seconds", 20, "--csv", track, "--plot", picture).status
        == 0
    )
    with track.open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), float(rows[-1]["time_s"])) == (2001, 20)
    assert float(rows[-1]["north_m"]) / (500 + float(rows[-1]["down_m"])) == pytest.approx(
        shown["best_glide_ratio"], rel=5e-3
    )
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_memory_does_not_grow_with_the_length_of_a_run(tmp_path):
    peaks = []
    for steps in (40_000, 40_000, 400_000):
        tracemalloc.start()
        fly(twisted(), steps, 10, "", tmp_path / "track.csv", None, lambda _: None)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]
