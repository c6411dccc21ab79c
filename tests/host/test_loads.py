"""Surfaces, rotors and parts on a body."""

import math

import numpy as np
import pytest

from bitwing import Fix128, LiftDragSurface, Rotor
from bitwing.models.drag import part_drag
from bitwing.models.propeller import Sweep, propeller_table
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import RigidBody, motion
from bitwing.physics.mass import mass_part, mass_properties
from bitwing.physics.medium import FRESH_WATER, Medium
from bitwing.physics.quaternion import Quaternion, to_body
from bitwing.physics.vector import ORIGIN, length, subtract, vector
from bitwing_core.exact import errors
from support import WING, alice_rows

MASS = mass_properties(mass_part(2, inertia_kg_m2=("0.02", "0.03", "0.04")))


def floats(values):
    return np.array(values, dtype=float)


def triple(row, name):
    return vector([row[f"{name}_{axis}"] for axis in "xyz"])


def assert_close(ours, row, name):
    expected = triple(row, name)
    assert length(subtract(ours, expected)) <= length(expected) * Fix128("1e-11")


def test_surface_loads_match_alice_physics():
    for row in alice_rows("wing"):
        axes = {axis: triple(row, axis) for axis in ("chord_axis", "lift_axis")}
        wing = LiftDragSurface(
            *list(row.values())[:8], **axes, position_m=triple(row, "center_of_pressure")
        )
        turn = Quaternion(row["rotation_w"], *triple(row, "rotation"))
        rate = to_body(turn, triple(row, "angular_velocity"))
        body = RigidBody(MASS, motion(ORIGIN, triple(row, "velocity"), turn, rate))
        load = wing.load(body, triple(row, "wind"), row["density"])
        assert_close(load.force_n, row, "out_force")
        assert_close(load.torque_nm, row, "out_torque")
        assert abs(load.angle_of_attack_rad - row["out_angle_of_attack"]) < 1e-11
        assert abs(load.airspeed_m_s - row["out_airspeed"]) < 1e-11


def test_rotor_loads_match_alice_physics():
    for row in alice_rows("rotor"):
        spin = "ccw" if row["spin"] > 0 else "cw"
        rotor = Rotor(*list(row.values())[:3], triple(row, "thrust_axis"), triple(row, "hub"), spin)
        body = RigidBody(MASS, motion(orientation=(row["rotation_w"], *triple(row, "rotation"))))
        load = rotor.load(body, row["density"], row["rev_per_s"])
        assert_close(load.force_n, row, "out_force")
        assert_close(load.torque_nm, row, "out_torque")


def test_lift_is_across_the_flow_and_span_flow_does_nothing():
    wing = LiftDragSurface(**WING, position_m=(-1, 0, 0))
    load = wing.load(RigidBody(MASS, motion(velocity_m_s=(15, 7, 2))), (-5, 0, 0), "1.2")
    angle, pressure = math.atan2(2, 20), 0.6 * 404 * 0.5
    lift, drag = (float(value) * pressure for value in wing.coefficients(angle))
    assert floats(load.lift_n) == pytest.approx(
        [lift * math.sin(angle), 0, -lift * math.cos(angle)]
    )
    assert floats(load.drag_n) == pytest.approx(
        [-drag * math.cos(angle), 0, -drag * math.sin(angle)]
    )
    assert floats(load.torque_nm) == pytest.approx([0, float(load.force_n.z), 0])


def test_without_flow_there_is_no_angle_and_a_deflection_adds_to_it():
    wing = LiftDragSurface(**WING, control_effectiveness="0.5")
    still = wing.load(RigidBody(MASS), (0, 9, 0), 1)
    assert (still.angle_of_attack_rad, still.force_n) == (None, ORIGIN)
    deflected = wing.load(RigidBody(MASS), (-10, 0, 0), 1, deflection_rad="0.2")
    assert float(deflected.force_n.z) == pytest.approx(-25 * float(wing.coefficients("0.1").lift))


@pytest.mark.parametrize(
    "push",
    [
        lambda body: LiftDragSurface(**WING).apply(body, (9, 0, 0), -1, 1),
        lambda body: LiftDragSurface(**WING).apply(body, (9, 0, 0), 1, 0),
        lambda body: Rotor(1, 1, 1).apply(body, 1, -1, 1),
        # The thrust fits in a Fix128, and only the spin that it causes does not.
        lambda body: Rotor(1, 1, 1).apply(body, 1, 10**9, 1),
    ],
)
def test_an_error_in_apply_leaves_the_body_unchanged(push):
    body = RigidBody(MASS)
    with pytest.raises((errors.ModelError, errors.FixOverflow)):
        push(body)
    body.step(1, ORIGIN)
    assert body.motion == motion()


def test_a_body_held_by_apply_stays_put_and_spins_against_its_rotor():
    body, rotor = RigidBody(MASS), Rotor("0.254", "0.11", "0.008")
    speed, step = rotor.speed_for_thrust(2 * Fix128("9.80665"), "1.225"), Fix128(1) / 60
    for _ in range(600):
        torque = rotor.apply(body, "1.225", speed, step).shaft_torque_nm
        body.step(step)
    assert length(body.motion.position_m) < 1e-9
    assert abs(body.motion.angular_velocity_rad_s.z - torque * 10 / Fix128("0.04")) < 1e-9


def test_thrust_follows_the_table_in_advance_ratio_and_speed():
    table = propeller_table(
        [Sweep([0, 1], ["0.1", 0], [0, 0], 50), Sweep([0, 1], ["0.2", 0], [0, 0], 150)]
    )
    rotor = Rotor("0.5", "0.1", 0, table=table)
    for climb, speed, coefficient in [(15, 100, 0.105), (-5, 20, 0.1), (0, 200, 0.2), (90, 100, 0)]:
        thrust = rotor.load(RigidBody(MASS, motion(velocity_m_s=(3, 0, -climb))), 1, speed).thrust_n
        assert float(thrust) == pytest.approx(coefficient * speed**2 / 16)


def test_a_part_in_water_drags_lifts_floats_and_resists_turning():
    def load(part, **state):
        return floats(
            part.load(motion(**state), Medium(FRESH_WATER, ORIGIN), 0, FixArray(), FixArray())[0]
        )

    half_density = 999.1 / 2
    drag = load(part_drag((1, 0, 2)), velocity_m_s=(4, 0, 3))[0]
    assert drag == pytest.approx(-half_density * (16 + 2 * 9) * floats([0.8, 0, 0.6]))
    lift = load(part_drag(ORIGIN, lift_area_m2=(0, 0, 2)), velocity_m_s=(4, 0, 3))[0]
    assert lift == pytest.approx(half_density * 25 * 2 * 0.6 * 0.8 * floats([0.6, 0, -0.8]))
    force, torque = load(
        part_drag(ORIGIN, angular_drag_m5=(1, 2, 3), volume_m3=1), angular_velocity_rad_s=(0, 2, 0)
    )
    assert (force[2], torque[1]) == pytest.approx((-999.1 * 9.80665, -half_density * 8))
