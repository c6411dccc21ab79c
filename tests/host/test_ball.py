"""A spinning ball, against closed forms and libgolf."""

import csv
import math

import pytest

from bitwing import Fix128
from bitwing.models.ball import Dimpled, ball, ball_table, constant_drag
from bitwing.physics.humid import humid_air
from bitwing.physics.medium import VACUUM, Uniform, fluid
from bitwing.physics.vector import vector
from bitwing.physics.wind import Above, wind
from bitwing.simulation.shot import Range, launch
from bitwing_core.exact import errors
from support import reference_file

GRAVITY = 9.80665


def shot(model, air, *start):
    return Range(model, air, engine="python").shot(launch(*start))


def rows(name):
    with reference_file(f"golf/{name}.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("reynolds", "spin", "lift", "drag"),
    [
        (20_000, 0.1, 0, 0.518),
        (40_000, 0.1, (0.0472121 + 0.284795 - 0.234342 + 0.0454849) / 2, 0.518),
        (75_000, 0.25, 0.268 * 0.8, 0.35 + 0.045),
        (150_000, 1, 0.32 * 16 / 17, 0.38),
    ],
)
def test_the_dimpled_curves(reynolds, spin, lift, drag):
    found = Dimpled().coefficients(Fix128(reynolds), Fix128(spin))
    assert tuple(map(float, found)) == pytest.approx((lift, drag))


def test_in_a_vacuum_it_flies_a_parabola():
    found = shot(ball(), Uniform(VACUUM), 20, "0.5", "0.3", 300)
    carry = 400 * math.sin(1) / GRAVITY
    expected = (
        carry,
        carry * math.cos(0.3),
        carry * math.sin(0.3),
        (20 * math.sin(0.5)) ** 2 / 2 / GRAVITY,
    )
    assert tuple(map(float, found[:4])) == pytest.approx(expected, rel=1e-4)


def test_a_large_ball_falls_as_constant_drag_says_and_an_updraught_holds_it_up():
    football, air = ball("0.43", "0.22", constant_drag("0.25")), fluid("1.2")
    terminal = math.sqrt(0.43 * GRAVITY / (0.6 * 0.25 * math.pi * 0.11**2))
    found = shot(football, Uniform(air), 0, 0, 0, 0, 0, 30)
    time_s = terminal / GRAVITY * math.acosh(math.exp(30 * GRAVITY / terminal**2))
    assert float(found.time_s) == pytest.approx(time_s, rel=1e-4)
    held = Range(football, Uniform(air, wind((0, 0, -terminal))), engine="python")
    held.place(launch(0, 0, height_m=5))
    held.simulation.run(1)
    assert float(held.simulation.motion.position_m.z) == pytest.approx(-5)


def test_magnus_lift_follows_the_table_and_spin_decays_with_distance():
    model = ball(1, "0.2", ball_table([0, 400_000], [0, 0], [1, 3]), "1e-3")
    field = Range(model, Uniform(fluid(1, viscosity_pa_s="1e-5")), engine="python")
    field.place(launch(10, 0, 0, 30, 40, 10))
    (force, _), _ = field.simulation.ask("ball", "load")
    lift = 0.5 * 100 * math.pi * 0.01 * 2 * 0.5
    assert tuple(map(float, force)) == pytest.approx((0, -0.8 * lift, -0.6 * lift), abs=1e-9)
    dropped = shot(ball(1, "0.2", constant_drag(0), "1e-3"), Uniform(fluid(1)), 0, 0, 0, 100, 0, 20)
    assert float(dropped.spin_rad_s) == pytest.approx(100 * math.exp(-0.2), rel=1e-4)


def test_humid_air_is_lighter_and_thins_with_height():
    air = humid_air(0, "303.15", 101325, 1)
    ground, above = (air.medium_at(vector((0, 0, -h)), 0).fluid for h in (0, 1000))
    # Steam tables give 4,247 Pa at 30 degrees.
    assert float(ground.density_kg_m3) == pytest.approx(
        (101325 - 4247) / 287.05 / 303.15 + 4247 / 461.5 / 303.15, rel=1e-4
    )
    assert float(above.pressure_pa) == pytest.approx(89876, rel=1e-4)


def test_both_engines_land_on_the_same_bits_and_a_range_can_be_reused():
    start = launch(70, "0.2", "0.1", 280, 50)
    compiled = Range(ball(), humid_air(humidity="0.5"), engine="numba")
    compiled.shot(launch(30, 1))
    assert compiled.shot(start) == Range(ball(), humid_air(humidity="0.5"), engine="python").shot(
        start
    )


def test_bad_balls_have_named_errors():
    with pytest.raises(errors.NonPositiveMass):
        ball(0)
    with pytest.raises(errors.InvalidTable):
        ball_table([2, 1], [0, 0], [0, 0])
    with pytest.raises(errors.StepTooLong):
        shot(ball("0.001", "0.3"), humid_air(), 50, 1)


def test_coefficients_match_libgolf():
    vectors = rows("libgolf_vectors")
    assert len(vectors) == 300
    for row in vectors:
        lift, drag = Dimpled().coefficients(Fix128(row["re"]), Fix128(row["spin_factor"]))
        assert max(abs(lift - row["cl"]), abs(drag - row["cd"])) < 1e-6


def test_carries_match_libgolf():
    shots = [
        {k: float(v) for k, v in row.items() if k != "shot_id"} for row in rows("libgolf_shots")
    ]
    coarse = []
    for row in shots:
        speed, towards = row["wind_mph"] * 0.44704, math.radians(row["wind_dir_deg"])
        flow = wind((speed * math.cos(towards), speed * math.sin(towards), 0))
        air = humid_air(
            row["elevation_ft"] * 0.3048,
            (row["temp_f"] + 459.67) / 1.8,
            row["pressure_inhg"] * 3386.389,
            row["humidity_pct"] / 100,
            Above(flow, Fix128(row["wind_height_ft"] * 0.3048)),
        )
        found = shot(
            ball(row["mass_oz"] * 0.028349523, row["circumference_in"] * 0.0254 / math.pi),
            air,
            row["ball_speed_mph"] * 0.44704,
            *(math.radians(row[f"{name}_deg"]) for name in ("launch_angle", "direction")),
            *(row[f"{name}spin_rpm"] * math.pi / 30 for name in ("back", "side")),
            row["start_z_ft"] * 0.3048,
        )
        carry_yd = float(found.carry_m) / 0.9144
        assert carry_yd == pytest.approx(row["carry_dt0p001_yd"], rel=0.01)
        assert float(found.right_m) / 0.9144 == pytest.approx(row["lateral_yd"], abs=0.3)
        coarse.append(abs(carry_yd / row["carry_yd"] - 1))
    # libgolf's usual step costs its wedge into a gale a further 0.4%.
    assert len(coarse) == 32
    assert sorted(coarse)[-2] < 0.01
