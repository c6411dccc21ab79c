"""Polars, propeller tables and thrust stands, from the file to the board."""

import math
import random
import tomllib

import numpy as np
import pytest

from bitwing import Fix128
from bitwing.airframe.bake import bake
from bitwing.airframe.bake.polar import bake_polar
from bitwing.airframe.reader import BUNDLED_FOLDER, load_airframe
from bitwing.errors import InputError
from bitwing.models.table_polar import Point, SectionData, table_polar
from bitwing.readers.polars import read_polars
from bitwing_core import flight
from bitwing_core.flight.polar import lift_drag
from bitwing_core.scales import ANGLE_RAD, DENSITY_KG_M3, VELOCITY_M_S
from support import reference_file

ANGLES = range(-10, 17)
QUAD = (BUNDLED_FOLDER / "quad.toml").read_text()
GLIDER = (BUNDLED_FOLDER / "glider.toml").read_text()
XFOIL = """
       XFOIL         Version 6.99
 Calculated polar for: made up
 1 1 Reynolds number fixed          Mach number fixed
 Mach =   0.000     Re =     0.200 e 6     Ncrit =   9.000

   alpha    CL        CD       CDp       CM     Top_Xtr  Bot_Xtr
  ------ -------- --------- --------- -------- -------- --------
"""
AERODYN_13 = "title\ntitle\n 1 Number of airfoil tables in this file\n 0.01 Minimum CD value\n"
AERODYN_15 = "! AirfoilInfo\n 1 NumTabs\n 0.2 Re ! millions\n 27 NumAlf ! rows\n! Alpha Cl Cd\n"


def lift(degrees):
    return 0.1 * (degrees + 2) if degrees <= 12 else 1.4 - 0.05 * (degrees - 12)


def rows(form="{} {} {}", unit=1, gain=1):
    lines = (form.format(f"{a * unit:.8f}", f"{lift(a) * gain:.4f}", "0.0100") for a in ANGLES)
    return "\n".join(lines) + "\n"


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def wing_of(folder, text, *arguments):
    polars = read_polars([written(folder, "polar.txt", text)])
    return table_polar([polar.section for polar in polars], *arguments)


def at(polar, degrees):
    return tuple(map(float, polar.coefficients(Fix128(math.radians(degrees)))))


@pytest.mark.parametrize(
    ("text", "reynolds"),
    [
        (XFOIL + rows("{} {} {} 0 0 1 1") + "0 0.2 0.01 0 0 1 1", 2e5),
        ("xflr5 v6.61\nRe = 0.200 e 6\nalpha,CL,CD,Cm\n" + rows("{},{},{},0,0,0"), 2e5),
        ("Polar key,x\nReynolds number,200000\n\nAlpha,Cl,Cd\n" + rows("{},{},{}"), 2e5),
        (AERODYN_13 + rows("{} {} {} 0"), None),
        (AERODYN_15 + rows(), 2e5),
        ("\ufeffMy wing\n\nCD;AoA (°);cl\n" + rows("{2};{0};{1}").replace(".", ","), None),
        ("Angle of attack [rad]  CL  CD\n" + rows(unit=math.pi / 180) + "\nThe end\n", None),
        ("alpha\tCL\tCD\n(deg)\t(-)\t(-)\n" + rows("{}\t{}\t{}\n") + "17\tNaN\tNaN", None),
        (rows(), None),
    ],
    ids=range(9),
)
def test_each_format_gives_the_same_polar(bitwing, tmp_path, text, reynolds):
    found = bitwing("polar", written(tmp_path, "polar", text), "--json").json
    expected = {"points": 27, "alpha_min_deg": -10, "alpha_max_deg": 16, "cl_max": 1.4}
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert found["reynolds"] == reynolds
    fit = found["fit"]
    assert fit["section_lift_slope_per_rad"] == pytest.approx(math.degrees(0.1), rel=1e-3)
    assert fit["zero_lift_angle_deg"] == pytest.approx(-2, abs=0.01)
    assert fit["stall_angle_deg"] == pytest.approx(14 + math.degrees(1.4 / 7.2 / math.pi), abs=0.01)
    assert fit["zero_lift_drag_coefficient"] == pytest.approx(0.01, abs=3e-4)


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("polar", XFOIL, "line 7: no rows"),
        ("polar", "alpha,CL,CD\n0,0,0.01\n1,0.1,0.01\n", "line 1: angles from 0 to 1 may be"),
        ("polar", "alpha (grad),CL,CD\n" + rows("{},{},{}"), "line 1: the angle's unit 'grad'"),
        ("polar", "alpha_rad CL CD\n" + rows(), "line 1: 16 cannot be in radians"),
        ("polar", "alpha_deg CL CD\n" + rows(unit=0.01745), "line 1: lift rises too fast"),
        ("polar", "alpha CL CD\n" + rows() + "17 1.2x 0.1", "line 29: cl is '1.2x'"),
        ("polar", "alpha CL CD\n" + rows() + rows(gain=2), "lines 2 and 29"),
        ("polar", "alpha CL CD\n" + rows("{} {} {} 0"), "line 2: 4 cells under 3"),
        ("polar", "a drag up\n" + rows(), "line 1: no table of a polar"),
        ("polar", AERODYN_15 + rows() + "17 1 0.1", "line 4: NumAlf is 27"),
        ("polar", "1\n" * 20_001, "limit of 20,000 lines"),
        ("prop", "J CT CP eta\n", "line 1: no rows"),
        ("prop", "RPM CT CP\n4000 0.1 0.05\n", "--diameter-in"),
        ("prop", "RPM CT CP\n4000 10 5\n", "line 2: ct is 10"),
        ("stand", "Thrust (N),RPM\n", "line 1: no row"),
        ("stand", "Thrust (stone),RPM\n1,2\n", "line 1: the unit of 'thrust_stone'"),
        ("stand", "Thrust,RPM\n1,2\n", "line 1: the unit of 'thrust'"),
        ("stand", "Thrust (N),Throttle\n1,20\n2,50\n", "line 1: 'throttle' goes past full"),
        ("stand", "Thrust (N),RPM\n1,2\n2,x\n", "line 3: rpm is 'x'"),
    ],
    ids=range(19),
)
def test_a_bad_file_is_named_with_its_line(bitwing, tmp_path, command, text, message):
    result = bitwing(command, written(tmp_path, "mine.txt", text))
    assert result.status == 2
    assert "mine.txt" in result.err
    assert message in result.err


def test_a_finite_wing_follows_prandtl_and_then_viterna(tmp_path):
    wing, induced = wing_of(tmp_path, rows(), None, 10, "0.8"), 1 / (8 * math.pi)
    assert at(wing, 5 + math.degrees(0.7 * induced)) == pytest.approx(
        (0.7, 0.01 + 0.49 * induced), abs=4e-4
    )
    last, most = math.radians(16) + 1.2 * induced, 1.11 + 0.018 * 10
    a2 = (1.2 - most * math.sin(last) * math.cos(last)) * math.sin(last) / math.cos(last) ** 2
    b2 = (0.01 + 1.44 * induced - most * math.sin(last) ** 2) / math.cos(last)
    expected = most / 2 + a2 * 0.5**0.5, most / 2 + b2 * 0.5**0.5
    assert at(wing, 45) == pytest.approx(expected, abs=3e-3)
    assert at(wing, 135)[0] == pytest.approx(-0.7 * expected[0], abs=3e-3)
    assert at(wing, -90) == pytest.approx((0, most), abs=7e-3)
    assert at(wing, 180) == pytest.approx((0, 0.01), abs=1e-4)


def test_a_symmetric_aerofoil_run_from_zero_is_mirrored(tmp_path):
    text = "".join(f"{a} {a / 10} {0.01 + a / 1000}\n" for a in range(11))
    assert at(wing_of(tmp_path, text), -7) == pytest.approx((-0.7, 0.017))


def test_reynolds_numbers_interpolate_by_logarithm(tmp_path):
    text = "Re = 1e5\nalpha CL CD\n" + rows() + "Re = 400k\nalpha CL CD\n" + rows(gain=1.2)
    assert at(wing_of(tmp_path, text, 200_000), 8)[0] == pytest.approx(1.1)
    for reynolds, message in ((None, "choose with reynolds"), (10**6, "factor of two")):
        with pytest.raises(ValueError, match=message):
            wing_of(tmp_path, text, reynolds)


def baked_error(wing, curve):
    block = bake_polar(wing)
    angles = [*curve.angles_rad, *map(Fix128, np.linspace(-3.14, 3.14, 500))]
    return max(
        abs(lift_drag(block, ANGLE_RAD.word(float(a)))[0] / 2**28 - curve.coefficients(a).lift)
        for a in angles
    )


def test_a_jagged_polar_still_bakes_to_its_curve():
    chooser = random.Random(1)
    points = [
        Point(*map(Fix128, (math.radians(a), lift(a) + chooser.gauss(0, 0.02), 0.02)))
        for a in np.arange(-12, 16, 0.1)
    ]
    wing = table_polar([SectionData(points)])
    assert len(wing.angles_rad) > 150
    assert baked_error(wing, wing) < 5e-4


@pytest.mark.parametrize(
    ("name", "points", "low", "high", "most"),
    [
        ("airfoiltools/xf-e63-il-50000-n5.csv", 74, -7.75, 10.75, 1.425),
        ("full_circle/aerodyn13_DU25_A17.dat", 140, -180, 180, 1.442),
        ("full_circle/aerodyn15_NACA64_A17.dat", 127, -180, 180, 1.453),
        ("full_circle/cactus_NACA_0015.dat", 117, -180, 180, 1.05),
        ("full_circle/ccblade_naca4412.dat", 204, -180, 180, 1.283),
        ("xflr5/AG24_Re100k.txt", 346, -10, 27, 1.188),
        ("xflr5/v648_E423_Re150k.csv", 40, -6, 17, 1.832),
        ("xfoil/v697_t100_M0.4.pol", 1, 0, 0, 0),
        ("xfoil/v699_debian_naca2412_unsorted.txt", 23, -8, 14, 1.314),
    ],
)
def test_real_polars_read_and_bake(bitwing, name, points, low, high, most):
    found = bitwing("polar", reference_file(f"polars/{name}"), "--json").json
    figures = [found[key] for key in ("points", "alpha_min_deg", "alpha_max_deg", "cl_max")]
    assert figures == pytest.approx([points, low, high, most], abs=1e-3)
    assert points == 1 or found["baked_lift_error"] < 0.005


def with_lines(text, start, end, lines):
    """An airframe with the lines from `start` up to `end` replaced."""
    before, _, rest = text.partition(start)
    return f"{before}{lines}\n{end}{rest.partition(end)[2]}"


def propeller_files(folder):
    def sweep(ratios):
        return "J CT CP eta\n" + "".join(
            f"{j} {0.12 - 0.15 * j} {0.05 - 0.04 * j} 0\n" for j in ratios
        )

    return [
        written(folder, "my_10x5_static_a1.txt", "RPM CT CP\n3000 0.11 0.05\n5000 0.12 0.05\n"),
        written(folder, "my_10x5_a2_4990.txt", sweep((0.1, 0.2, 0.3))),
        written(folder, "my_10x5_a3_5010.txt", sweep((0.3, 0.4, 0.5, 0.6))),
    ]


def quad_with(folder, lines):
    mounts = "mounts" + QUAD.partition("mounts")[2].partition("# Optional")[0]
    lines = f"{lines}\nmax_speed_rpm = 12000\n{mounts}"
    return written(
        folder, "quad.toml", with_lines(QUAD, "diameter_in", "[rotor.main.motor]", lines)
    )


def test_thrust_falls_with_inflow_in_the_flight_tier(bitwing, tmp_path):
    found = bitwing("prop", *propeller_files(tmp_path), "--rpm", 5000, "--json").json
    assert found["diameter_m"] == pytest.approx(0.254)
    assert found["static_torque_coefficient"] == pytest.approx(0.05 / (2 * math.pi))
    rotor = bake(load_airframe(quad_with(tmp_path, found["toml"])))["main"]
    for rpm, ratio, coefficient in [
        (5000, 0, 0.12),
        (5000, 0.45, 0.0525),
        (5000, 0.9, 0),
        (3000, 0, 0.11),
    ]:
        speed, inflow = rotor.speed_rev_per_s.word(rpm / 60), ratio * rpm / 60 * 0.254
        flight.rotor_load(rotor.block, 0, DENSITY_KG_M3.word(1), speed, VELOCITY_M_S.word(inflow))
        thrust = -rotor.force_n.si(rotor.block[flight.FORCE + 2])
        assert thrust / (rpm / 60) ** 2 / 0.254**4 == pytest.approx(coefficient, abs=1e-4)


def test_a_fast_sweep_alone_is_not_flown(bitwing, tmp_path):
    result = bitwing(
        "show", quad_with(tmp_path, f"propeller_files = '{propeller_files(tmp_path)[2]}'")
    )
    assert result.status == 2
    assert "add the static test" in result.err


def test_an_apc_file_gives_its_diameter_and_skips_what_did_not_converge(bitwing, tmp_path):
    block = "PROP RPM = {}\n\n V J Pe Ct Cp\n (mph) (Adv Ratio)\n 0.0 0.00 0 0.11 0.05\n"
    block += " 5.0 0.25-NaN -NaN -NaN\n {} 0.50 0.5 0.05 0.03\n 30.0 0.9\n\n"
    text = "105x45\n" + block.format(2000, 9.9) + block.format(4000, 19.9)
    found = bitwing("prop", written(tmp_path, "any.dat", text), "--json").json
    assert (found["diameter_m"], found["points"]) == (pytest.approx(0.2667), 4)
    assert found["static_thrust_coefficient"] == pytest.approx(0.11)


@pytest.mark.parametrize(
    ("pattern", "diameter_m", "low", "high"),
    [
        ("uiuc/apce_10x7_[ps]*", 0.254, 0.098, 0.115),
        ("uiuc/apcsf_10x4.7_[krs]*", 0.254, 0.10, 0.13),
        ("uiuc/pl_57x20_[0s]*", 0.057, 0.13, 0.145),
        ("apc/old/*", 0.254, 0.1158, 0.1162),
        ("apc/new/*", 0.254, 0.119, 0.123),
    ],
)
def test_real_propellers_read_and_bake(bitwing, tmp_path, pattern, diameter_m, low, high):
    found = bitwing("prop", *reference_file("props").glob(pattern), "--json").json
    assert found["diameter_m"] == pytest.approx(diameter_m)
    assert low < found["static_thrust_coefficient"] < high
    assert found["table_thrust_error"] < 0.002
    assert bake(load_airframe(quad_with(tmp_path, found["toml"])))["main"].kind == "rotor"


def stand_log(folder, heading, row):
    """The motor needs 0.5 + 2 sqrt(T) + 0.3 T volts, from a battery that sags."""
    lines = []
    for thrust in np.linspace(0.5, 12, 24):
        supply = 16 - thrust / 6
        share = (0.5 + 2 * math.sqrt(thrust) + 0.3 * thrust) / supply
        lines.append(row(thrust, 60 * math.sqrt(thrust / (0.1 * 1.225 * 0.254**4)), supply, share))
    return written(folder, "log.csv", "\n".join([heading, *lines]))


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        (
            "\ufeffESC signal (µs),Thrust (gf),Voltage (V),Motor Electrical Speed (RPM),"
            "Motor Optical Speed (RPM),Overall Efficiency (gf/W),",
            lambda t, n, v, u: f"{1000 + 1000 * u},{t / 0.00980665},{v},{n},0,1,\n1000,,16,0,0,,",
        ),
        (
            "Powertrain 1 - ESC throttle (\u03bcs),Powertrain 1 - force Fz (thrust) (N),"
            "Powertrain 1 - voltage (V),Powertrain 1 - rotation speed (rpm)",
            lambda t, n, v, u: f"{1000 + 1000 * u},{-t},{v},{n}",
        ),
        (
            "Bench run\nt (s);RPM;T(kgf);U (V);Throttle (%)",
            lambda t, n, v, u: f"1;{n};{t / 9.80665};{v};{100 * u}".replace(".", ","),
        ),
        (
            "weight[g],pwm,vbat[V],rpm1,rpm2",
            lambda t, n, v, u: f"{2 * t / 0.00980665},{65535 * u},{v},{n + 5},{n - 5}",
        ),
    ],
    ids=["rcbenchmark", "tyto", "plain", "bitcraze"],
)
def test_a_stand_log_gives_back_its_motor_and_sets_the_drive(bitwing, tmp_path, heading, row):
    found = bitwing("stand", stand_log(tmp_path, heading, row), "--diameter-in", 10, "--json").json
    assert (found["max_thrust_n"], found["thrust_coefficient"]) == pytest.approx((12, 0.1))
    assert found["throttle_residual_max_n"] < 1e-4
    pointed = "diameter_in = 10\nthrust_coefficient = 0.1\nstand.file = 'log.csv'"
    for lines in (found["toml"], pointed):
        airframe = load_airframe(quad_with(tmp_path, f"{lines}\ntorque_coefficient = 0.008"))
        expected = 0.5, 2 * math.sqrt(0.1 * 1.225 * 0.254**4), 0.3
        assert tuple(map(float, airframe.rotor["main"].drive)) == pytest.approx(expected, rel=1e-5)


def test_units_may_have_their_own_row_and_pulses_their_own_range(tmp_path):
    stand_log(
        tmp_path, "Pulse,Thrust,Voltage\nus,N,V", lambda t, _, v, u: f"{1100 + 800 * u},{t},{v}"
    )
    lines = "diameter_in = 10\nthrust_coefficient = 0.1\ntorque_coefficient = 0.008\n"
    lines += "stand = { file = 'log.csv', pulse_min_us = 1100, pulse_max_us = 1900 }"
    path = quad_with(tmp_path, lines)
    with pytest.raises(InputError, match=r"1100 to 1900 us, but \[control\] flies 1000 to 2000"):
        load_airframe(path)
    with open(path, "a") as file:
        file.write("\n[control]\nmin_pulse_us = 1100\nmax_pulse_us = 1900\n")
    fit = load_airframe(path).rotor["main"].stand.fit
    assert tuple(map(float, fit)) == pytest.approx((0.5, 2, 0.3), rel=1e-5)


@pytest.mark.parametrize("expo", [0, 0.65, 1])
def test_expo_is_ardupilots(bitwing, tmp_path, expo):
    lines = (f"{1000 + 50 * n},{9 * ((1 - expo) * n / 20 + expo * n * n / 400)}" for n in range(21))
    path = written(tmp_path, "log.csv", "\n".join(["PWM (us),Thrust (N)", *lines]))
    assert bitwing("stand", path, "--json").json["thrust_expo"] == pytest.approx(expo, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "thrust_n"),
    [
        ("tmotor28_data.csv", 61.972),
        ("crazyflie_cf21_stock2.csv", 0.0293 * 9.81 / 4),
        ("rcbenchmark_StepsTest_2020-06-16_214454.csv", 0.0689),
    ],
)
def test_real_stand_logs_read(bitwing, name, thrust_n):
    found = bitwing("stand", reference_file(f"props/stand/{name}"), "--json").json
    assert found["max_thrust_n"] == pytest.approx(thrust_n, rel=0.02)


@pytest.mark.slow
def test_measured_airframes_fly_and_pass_verify_and_the_commands_plot(bitwing, tmp_path):
    polar = written(tmp_path, 'a "polar".txt', XFOIL + rows("{} {} {} 0 0 1 1"))
    lines = bitwing("polar", polar, "--json", "--plot", tmp_path / "polar.png").json["toml"]
    assert tomllib.loads(lines)["polar"]["files"] == str(polar)
    glider = written(
        tmp_path, "glider.toml", with_lines(GLIDER, "aspect_ratio", "position_m", lines)
    )
    stall_m_s = math.sqrt(11 * 9.80665 / (0.5 * 1.225 * 0.55 * 1.4))
    shown = bitwing("show", glider, "--json").json
    assert shown["stall_speed_m_s"] == pytest.approx(stall_m_s, rel=0.03)
    found = bitwing("prop", *propeller_files(tmp_path), "--json", "--plot", tmp_path / "prop.svg")
    quad = quad_with(tmp_path, found.json["toml"])
    for airframe, part, name in ((glider, "wing", "coefficients"), (quad, "main", "rotor_load")):
        result = bitwing(
            "verify", airframe, "--part", part, "--operation", "flight", "--json", "--cases", 3000
        )
        assert (result.status, result.json["mismatches"]) == (0, 0)
        assert result.json["operations"][name] > 300
    assert (tmp_path / "polar.png").read_bytes().startswith(b"\x89PNG")
