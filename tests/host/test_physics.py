import csv
import math
import statistics

import numpy as np
import pytest

from bitwing import Fix128
from bitwing.physics.atmosphere import standard_air
from bitwing.physics.body import RigidBody, motion
from bitwing.physics.mass import mass_part, mass_properties
from bitwing.physics.noise import random_normal, random_word
from bitwing.physics.quaternion import from_euler, to_world
from bitwing.physics.vector import vector
from bitwing.physics.wind import wind
from bitwing.simulation.track import euler_deg
from bitwing_core.exact import errors
from support import reference_file


def floats(values):
    return np.array(values, dtype=float)


def test_yaw_pitch_and_roll_turn_the_right_way():
    nose = to_world(from_euler("0.3", "0.5", "1.2"), vector((1, 0, 0)))
    assert floats(nose) == pytest.approx(
        [math.cos(0.5) * math.cos(1.2), math.cos(0.5) * math.sin(1.2), -math.sin(0.5)]
    )
    assert float(to_world(from_euler("0.3", 0, 0), vector((0, 1, 0))).z) == pytest.approx(
        math.sin(0.3)
    )
    (angles_deg,) = euler_deg(np.array([floats(from_euler("0.3", "-0.5", "2.2"))]))
    assert np.radians(angles_deg) == pytest.approx([0.3, -0.5, 2.2])


def test_parts_sum_by_the_parallel_axis_theorem():
    whole = mass_properties(
        mass_part(1, (3, 0, 3), size_m=(6, 0, 0)), mass_part(2, inertia_kg_m2=(1, 1, 1))
    )
    assert (whole.mass_kg, whole.centre_m) == (3, (1, 0, 1))
    assert whole.inertia_kg_m2 == ((7, 0, -6), (0, 16, 0), (-6, 0, 10))
    assert floats(whole.inverse_inertia) @ floats(whole.inertia_kg_m2) == pytest.approx(np.eye(3))


def test_a_body_with_no_size_or_no_mass_is_refused():
    with pytest.raises(errors.InvalidInertia):
        mass_properties(mass_part(1), mass_part(1, (1, 0, 0)))
    with pytest.raises(errors.NonPositiveMass):
        mass_part(0)


def test_an_impulse_off_the_centre_moves_and_turns_the_body():
    body = RigidBody(
        mass_properties(mass_part(2, inertia_kg_m2=(1, 4, 4))),
        motion((5, 0, 0), orientation=(1, 0, 0, 1)),
    )
    body.apply_impulse_at((0, 0, -2), (5, 3, 0))
    assert floats(body.motion.velocity_m_s) == pytest.approx([0, 0, -1])
    # Heading east, that point is 3 m ahead, so the nose pitches up.
    assert floats(body.motion.angular_velocity_rad_s) == pytest.approx([0, 1.5, 0])


def test_a_torque_by_hand_gives_the_closed_form_spin():
    body = RigidBody(mass_properties(mass_part(2, inertia_kg_m2=(1, 4, 4))))
    for _ in range(50):
        body.add_torque((0, 0, 3), "0.02")
        body.step("0.02")
    assert floats(body.motion.angular_velocity_rad_s) == pytest.approx([0, 0, 0.75], abs=1e-12)


def test_a_falling_body_follows_the_parabola():
    body = RigidBody(mass_properties(mass_part(1, size_m=(1, 1, 1))))
    for _ in range(60):
        body.step(Fix128(1) / 60)
    assert abs(body.motion.position_m.z - Fix128("9.80665") / 2) < 1e-15


@pytest.mark.parametrize(
    ("altitude_m", "temperature", "pressure"),
    [
        (0, 288.15, 101325),
        (11_019.07, 216.65, 22632.06),
        (47_350.09, 270.65, 110.9063),
        (86_000, 186.946, 0.37338),
    ],
)
def test_the_atmosphere_meets_the_standards_own_layer_values(altitude_m, temperature, pressure):
    air = standard_air(altitude_m)
    assert (float(air.temperature_k), float(air.pressure_pa)) == pytest.approx(
        (temperature, pressure), rel=1e-5
    )


@pytest.mark.parametrize("name", ["icao1993_spot_values", "us1976_0-20km", "us1976_0-86km"])
def test_the_atmosphere_matches_published_tables(name):
    with reference_file(f"atmosphere/{name}.csv").open() as file:
        rows = [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(file)]
    assert len(rows) > 10
    for row in rows:
        air = standard_air(row.get("alt_geometric_m", 1000 * row.get("alt_geometric_km", 0)))
        viscosity = row.get("viscosity_pa_s") or row["viscosity_1e-6_pa_s"] * 1e-6
        expected = [row["pressure_pa"], row["temp_k"], viscosity, row["sound_m_s"]]
        assert floats(air[1:]) == pytest.approx(expected, rel=5e-4)
        density = row["sigma"] * 1.225 if "sigma" in row else row["density_kg_m3"]
        assert float(air.density_kg_m3) == pytest.approx(density, rel=7e-4)


def test_warmer_air_is_thinner_at_the_same_pressure():
    standard, warm = standard_air(0), standard_air(0, 20)
    assert warm.pressure_pa == standard.pressure_pa
    assert float(warm.density_kg_m3) == pytest.approx(1.225 * 288.15 / 308.15, rel=1e-5)
    with pytest.raises(errors.AltitudeOutOfRange):
        standard_air(86_001)


def flow(field, position, time=0):
    return floats(field.flow_at(vector(position), Fix128(time)))


def test_shear_follows_its_power_law_and_a_thermal_rises_inside_a_sinking_ring():
    assert flow(wind((4, 0, 0), shear_exponent="0.25"), (0, 0, -160)) == pytest.approx([8, 0, 0])
    thermal = wind(thermal_m_s=3, thermal_centre_m=(100, 0, 0), thermal_radius_m=50)
    assert [flow(thermal, (100, east, -300))[2] for east in (0, 50, 100)] == pytest.approx(
        [-3, 0, 9 * math.exp(-4)]
    )


def test_gusts_have_the_strength_asked_for_and_follow_their_seed():
    gusts = wind(gust_m_s=2, seed=5)
    speeds = [np.linalg.norm(flow(gusts, (0, 0, -50), time * 0.73)) for time in range(1000)]
    assert math.sqrt(np.mean(np.square(speeds))) == pytest.approx(2, rel=0.03)
    assert (
        list(wind(gust_m_s=2, seed=5).waves)
        == list(gusts.waves)
        != list(wind(gust_m_s=2, seed=6).waves)
    )


def test_random_numbers_are_even_and_normal():
    words = [random_word(3, index) for index in range(4000)]
    assert all(1850 < sum(word >> bit & 1 for word in words) < 2150 for bit in range(32))
    normals = [float(random_normal(3, index)) for index in range(4000)]
    assert (statistics.mean(normals), statistics.stdev(normals)) == pytest.approx((0, 1), abs=0.05)
    assert abs(statistics.correlation(normals[1:], normals[:-1])) < 0.05
