"""Blade-element momentum theory, and its lumped forms."""

import itertools
import math

import mpmath
import numpy as np
import pytest

from bitwing import Fix128
from bitwing.airframe.reader import load_airframe
from bitwing.models.blade_polar import blade_polar, function_polar
from bitwing.models.blades import BladeNode, many_stations, single_station
from bitwing.models.lumped import (
    fit_lumped,
    lumped_propeller,
    lumped_turbine,
    propeller_coefficients,
    turbine_coefficients,
)
from bitwing.models.table_polar import table_polar
from bitwing.readers.geometry import read_geometry
from bitwing.readers.polars import read_polars
from bitwing.readers.propellers import read_propeller
from bitwing.simulation.operating_point import WindTunnel
from bitwing_core.exact import errors
from support import reference_file

BETZ = 16 / 27


def thin_lift(angle):
    return (angle + angle).sin_cos()[0] * 3


def no_drag(angle):
    return Fix128(0)


IDEAL = function_polar(thin_lift, no_drag)


def point(law, *arguments, **named):
    return tuple(map(float, WindTunnel(law, "python").point(*arguments, **named)))


def measured(name):
    return table_polar([polar.section for polar in read_polars([reference_file(name)])])


def test_one_station_solves_glauerts_equations():
    solidity, local_ratio, pitch = 3 * 0.2 / (4 * math.pi), 0.7 * 5, 0.1

    def induction(phi):
        loss = 2 / mpmath.pi * mpmath.acos(mpmath.exp(-1.5 * 0.3 / 0.7 / mpmath.sin(phi)))
        load = solidity * 3 * mpmath.sin(2 * (phi - pitch)) / (4 * loss)
        return (
            1 / (mpmath.sin(phi) ** 2 / load / mpmath.cos(phi) + 1),
            load / (mpmath.cos(phi) - load),
            loss,
        )

    def mismatch(phi):
        axial, swirl, _ = induction(phi)
        return mpmath.tan(phi) * local_ratio * (1 + swirl) - (1 - axial)

    axial, swirl, loss = map(float, induction(mpmath.findroot(mismatch, 0.22)))
    assert 0.1 < axial < 0.4
    found = turbine_coefficients(single_station(2, 3, "0.2", IDEAL), 5, pitch)
    expected = 4 * loss * swirl * (1 - axial) * local_ratio**2, 4 * loss * axial * (1 - axial)
    assert tuple(map(float, found)) == pytest.approx(expected, rel=1e-9)


def test_without_induction_a_propeller_at_the_bollard_is_a_plain_wing():
    blades = single_station(1, 2, "0.1", blade_polar(6, 1, "0.03"), "propeller", induction=False)
    force = 0.5 * 1000 * 7**2 * 0.2
    expected = -force * 0.6, -force * 0.03 * 0.7, -force * 0.03 * 7
    assert point(blades, 0, 10, 1000, "0.1") == pytest.approx(expected)


def test_an_ideal_hover_takes_the_power_of_momentum_theory():
    blades = single_station(1, 2, "0.005", IDEAL, "propeller", tip_loss=False)
    thrust, _, power = point(blades, 0, 100, 1, "0.1")
    assert -power == pytest.approx(math.sqrt(-(thrust**3) / (2 * math.pi)), rel=1e-3)


@pytest.mark.parametrize("polar", [IDEAL, blade_polar()], ids=["ideal", "stalling"])
def test_it_converges_at_any_inflow_and_keeps_to_the_betz_limit(polar):
    best = 0
    speeds, pitches = (-30, 0, 2, 10, 40, 100, 400), (-2, -0.1, 0, 0.1, 0.6, 1.57)
    for area, flow, speed, pitch in itertools.product(
        (0.01, 0.04, 1), (-10, 0, 10), speeds, pitches
    ):
        _, _, power = point(
            single_station(1, 3, area, polar, tip_loss=False), flow, speed, 1, pitch
        )
        assert power <= BETZ * math.pi / 2 * abs(flow) ** 3 + 1e-6
        best = max(best, power / (math.pi / 2 * 1000))
    assert best > 0.4
    uninduced = single_station(1, 3, 1, polar, induction=False)
    assert point(uninduced, 10, 50, 1, "0.1")[2] == pytest.approx(BETZ * math.pi / 2 * 1000)


def test_thrust_has_no_jump_from_climb_through_hover_to_windmilling_descent():
    blades = single_station(1, 2, "0.1", IDEAL, "propeller")
    thrusts = np.array(
        [point(blades, flow, 100, 1, "0.1")[0] for flow in np.linspace(-25, 15, 161)]
    )
    assert thrusts[0] < 0 < thrusts[-1]
    assert np.abs(np.diff(thrusts)).max() < 0.025 * np.abs(thrusts).max()


def test_many_stations_integrate_along_the_blade():
    nodes = [BladeNode(*map(Fix128, (radius, 0.1, 0.1))) for radius in (0.2, 1)]
    blades = many_stations(2, 3, nodes, [blade_polar(6)], induction=False, stations=100)
    expected = -3 * 0.5 * 0.2 * 0.6 * 50**2 * (2**3 - 0.4**3) / 3
    assert point(blades, 0, 50, 1)[0] == pytest.approx(expected, rel=1e-4)


def test_both_engines_give_the_same_bits_with_the_users_functions():
    blades = single_station(1, 2, "0.1", IDEAL)
    python, numba = (WindTunnel(blades, engine) for engine in ("python", "numba"))
    for flow, speed in itertools.product((-9, 0, 7), (0, 30, 200)):
        assert python.point(flow, speed, 1, "0.1") == numba.point(flow, speed, 1, "0.1")


def test_lumped_rotors_follow_their_formulas():
    turbine, wind_w = lumped_turbine(2, "0.4", 5, "0.8", 8), 0.5 * 4 * math.pi * 1000
    for ratio, coefficient in ((2.5, 0.3), (5, 0.4), (6.5, 0.3), (8, 0)):
        thrust, _, power = point(turbine, 10, ratio * 5, 1)
        assert (thrust, power) == pytest.approx((0.08 * wind_w, coefficient * wind_w), abs=1e-9)
    assert point(turbine, 10, 0, 1)[1] == pytest.approx(wind_w * 0.4 * 2 / 25)
    propeller = point(lumped_propeller("0.25", "0.1", "0.01"), 0, 200 * math.pi, 1)
    assert propeller[:2] == pytest.approx((-1000 / 16, -100 / 32))


def test_a_lumped_fit_agrees_with_its_elements():
    sails, screw = (single_station(2, 3, "0.3", role=role) for role in ("turbine", "propeller"))
    powers = [point(sails, 8, speed, 1, "0.1")[2] for speed in range(10, 40)]
    fitted = fit_lumped(sails, "0.1")
    assert max(point(fitted, 8, speed, 1)[2] for speed in range(10, 40)) == pytest.approx(
        max(powers), rel=0.01
    )
    assert point(sails, 8, fitted.runaway_ratio * 4, 1, "0.1")[2] == pytest.approx(0, abs=1e-6)
    for flow in (0, 10):
        expected = point(screw, flow, 50, 1, "0.25")
        assert point(fit_lumped(screw, "0.25"), flow, 50, 1) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("build", "error"),
    [
        (lambda: single_station(0, 2, 1), errors.InvalidModel),
        (lambda: single_station(1, 0, 1), errors.InvalidModel),
        (lambda: lumped_turbine(1, "0.6", 5, 1), errors.InvalidModel),
        (lambda: blade_polar(1, 2), errors.InvalidModel),
        (lambda: fit_lumped(single_station(1, 2, "0.1"), -1), errors.NoConvergence),
        (
            lambda: point(single_station(1, 2, 1, function_polar(lambda _: 10**9, no_drag)), 1, 9),
            errors.NoConvergence,
        ),
    ],
)
def test_what_cannot_be_solved_has_a_named_error(build, error):
    with pytest.raises(error):
        build()


def test_a_geometry_file_alone_bakes_and_passes_verify(bitwing, tmp_path):
    rows = (
        f"{r / 10} 0.15 {math.degrees(math.atan(0.5 / (math.pi * r / 10)))}" for r in range(2, 11)
    )
    shape = tmp_path / "mine_10x5_geom.txt"
    shape.write_text("\n".join(["r/R c/R beta", *rows]))
    found = bitwing("prop", shape, "--json").json
    assert found["diameter_m"] == pytest.approx(0.254)
    path = tmp_path / "craft.toml"
    path.write_text(f'format = 1\nname = "x"\n[rotor.main]\nmax_speed_rpm = 9000\n{found["toml"]}')
    rotor = load_airframe(path).rotor["main"]
    assert float(rotor.thrust_coefficient) == pytest.approx(found["static_thrust_coefficient"])
    # With a pitch of half its diameter, and camber, it stops pulling a little past J = 0.5.
    assert rotor.table.coefficients_at(Fix128("0.5"), Fix128(1))[0] > 0
    assert rotor.table.coefficients_at(Fix128("0.7"), Fix128(1))[0] < 0
    result = bitwing("verify", path, "--operation", "rotor_load", "--cases", 500, "--json")
    assert (result.status, result.json["mismatches"]) == (0, 0)


def test_the_apc_10x7_is_within_8_percent_of_the_wind_tunnel():
    folder = reference_file("props/uiuc")
    diameter, nodes = read_geometry(folder / "apce_10x7_geom.txt")
    blades = many_stations(
        diameter / 2, 2, nodes, [measured("polars/full_circle/ccblade_naca4412.dat")]
    )
    data = read_propeller(sorted(folder.glob("apce_10x7_[ps]*")))
    samples = [sample for _, curve in data.sweeps for sample in curve]
    misses = [float(propeller_coefficients(blades, s.at)[0] - s.thrust) for s in samples]
    assert len(misses) > 100
    assert math.sqrt(np.mean(np.square(misses))) < 0.08 * 0.105


def test_the_nrel_5_mw_turbine_peaks_where_it_should():
    names = ["Cylinder1", "Cylinder2", *(f"DU{n}_A17" for n in (40, 35, 30, 25, 21)), "NACA64_A17"]
    polars = [measured(f"turbine/airfoils/{name}.dat") for name in names]
    _, nodes = read_geometry(reference_file("turbine/NREL5MW_AeroDyn_blade.dat"), Fix128(126))
    fitted = fit_lumped(many_stations(63, 3, nodes, polars, "turbine"))
    assert float(fitted.power_coefficient) == pytest.approx(0.466, abs=0.03)
    assert 7 < fitted.tip_speed_ratio < 8
