"""Heat networks, heated motors and the board's estimate, against closed forms."""

import math
import random

import pytest

from bitwing import Fix128
from bitwing.airframe.bake import bake
from bitwing.airframe.reader import BUNDLED_FOLDER, load_airframe
from bitwing.compiler.checked import checked
from bitwing.heat.convection import air_film, shock_temperature_k, water_film
from bitwing.heat.network import Conditions, HeatLink, HeatPart
from bitwing.heat.occlusion import covered
from bitwing.heat.radiation import sky
from bitwing.heat.stepping import HeatSimulation
from bitwing.physics.medium import SEA_LEVEL_AIR, VACUUM, Uniform, fluid
from bitwing.physics.vector import vector
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing_core import flight
from bitwing_core.exact import errors
from bitwing_core.flight.heat import winding_temperature
from bitwing_core.scales import TEMPERATURE_K
from support import ROOT

SIGMA, AIR_K = 5.670374419e-8, 288.15
QUAD = (BUNDLED_FOLDER / "quad.toml").read_text()
# The quad's motor: its torque constant, and its current and loss at a thrust in sea-level air.
CONSTANT = 60 / (2 * math.pi * 920)


def speed_rev_per_s(thrust):
    return math.sqrt(thrust / (0.124 * 1.225 * 0.254**4))


def current_a(thrust):
    return thrust * 0.254 * 0.008 / 0.124 / CONSTANT + 0.5


def loss_w(thrust):
    return current_a(thrust) ** 2 * 0.11 + 0.5 * CONSTANT * 2 * math.pi * speed_rev_per_s(thrust)


def run_of(parts, links=(), conditions=None, **options):
    return HeatSimulation(parts, links, conditions, **{"engine": "python"} | options)


def steady(parts, conditions=None, links=()):
    return {k: float(v) for k, v in run_of(parts, links, conditions).steady_state().items()}


def space(sun_w_m2=0, altitude_m=10**12):
    return Conditions(VACUUM, altitude_m=Fix128(altitude_m), sky=sky(sun_w_m2))


def bare(kelvin, **others):
    """A core of 90 J/K that is cut off from its skin."""
    return HeatPart(100, 1, 0, temperature_k=kelvin, emissivity=0, **others)


@pytest.mark.parametrize("order", [1, 2])
def test_two_cores_level_out_exponentially_to_the_order_of_the_steps(order):
    def error(rate_hz):
        run = run_of(
            {"a": bare(400), "b": bare(300)},
            [HeatLink("a", "b", 9)],
            space(),
            rate_hz=rate_hz,
            order=order,
        )
        run.run(5)
        return float(run.temperatures["a.core_k"]) - (350 + 50 * math.exp(-1))

    assert abs(error(8)) < 0.25
    assert error(4) / error(8) == pytest.approx(2**order, rel=0.05)


@pytest.mark.parametrize("order", [1, 2])
def test_conduction_keeps_energy_and_never_overshoots_however_long_the_step(order):
    chooser = random.Random(3)
    parts = {
        str(n): HeatPart(
            chooser.randint(20, 900),
            1,
            3,
            0,
            chooser.randint(200, 900),
            along_skin_w_k=1,
            emissivity=0,
        )
        for n in range(6)
    }
    links = [HeatLink(*chooser.sample(list(parts), 2), chooser.randint(1, 60), 1) for _ in range(9)]
    run = run_of(parts, links, space(), rate_hz="0.2", order=order)
    capacities = [part.heat_capacity_j_k * share for part in parts.values() for share in (18, 1, 1)]
    before = list(run.temperatures.numbers)
    for _ in range(4):
        run.step()
        now = list(run.temperatures.numbers)
        assert min(before) <= min(now) < max(now) <= max(before)
        assert max(abs(a - b) for a, b in zip(now, before, strict=True)) > 0
        assert abs(sum((a - b) * c for a, b, c in zip(now, before, capacities, strict=True))) < 1e-9
        before = now


def test_a_skin_cools_by_radiation_as_the_closed_form_says():
    run = run_of({"a": HeatPart(1000, "0.01", 0, 0, 1000, emissivity=1)}, (), space())
    run.run(60)
    expected = (1000**-3 + 3 * SIGMA * 0.01 * 60 / 100) ** (-1 / 3)
    assert float(run.temperatures["a.sheltered_k"]) == pytest.approx(expected, rel=1e-5)


def test_the_steady_state_of_a_chain_is_its_resistances_in_series():
    cooled = HeatPart(10, "0.1", 5, emissivity=0, convection_w_m2_k=20)
    inside = cooled._replace(convection_w_m2_k=0, power_w=10)
    parts, links = {"in": inside, "out": cooled}, [HeatLink("in", "out", "0.5")]
    found = steady(parts, links=links)
    expected = {"out.exposed_k": AIR_K + 5, "out.core_k": AIR_K + 7, "in.core_k": AIR_K + 27}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-12)
    assert float(run_of(parts, links).uniform_steady_k()) == pytest.approx(AIR_K + 5)
    with pytest.raises(errors.NoSteadyState):
        steady(parts)


def test_sun_albedo_and_planet_set_a_spheres_temperature_and_a_shade_takes_the_sun_away():
    sphere = HeatPart(10, 1, 9, emissivity="0.5", absorptivity="0.9", position_m=(0, 0, 0))
    expected = (0.9 * 1361 / 4 / (0.5 * SIGMA) + 2.725**4) ** 0.25
    found = steady({"lit": sphere, "dark": sphere._replace(position_m=(0, 0, 2))}, space(1361))
    assert (found["lit.core_k"], found["dark.core_k"]) == pytest.approx((expected, 2.725), rel=1e-3)
    view = (1 - math.sqrt(1 - (6356766 / 6756766) ** 2)) / 2
    expected = (0.9 * 1361 * (0.25 + 0.3 * view) / (0.5 * SIGMA) + view * AIR_K**4) ** 0.25
    assert steady({"a": sphere}, space(1361, 400_000))["a.core_k"] == pytest.approx(expected)


def test_film_coefficients_follow_the_textbook():
    conductivity, per_speed = 1.7894e-5 * 1005 / 0.71, 1.225 / 1.7894e-5

    def film(speed, air=SEA_LEVEL_AIR):
        return air_film(air, Fix128(speed), Fix128(1))

    plate = conductivity * 0.71 ** (1 / 3)
    assert float(film(2).forced) == pytest.approx(0.664 * (2 * per_speed) ** 0.5 * plate, rel=1e-5)
    assert float(film(50).forced) == pytest.approx(
        (0.037 * (50 * per_speed) ** 0.8 - 871) * plate, rel=1e-5
    )
    rayleigh = 9.80665 * 40 / AIR_K * per_speed**2 * 0.71
    assert float(film(0).still(Fix128(40))) == pytest.approx(
        (2 + 0.43 * rayleigh**0.25) * conductivity, rel=1e-5
    )
    wet = 0.664 * (0.1 * 999.1 / 1.138e-3) ** 0.5 * 8.1 ** (1 / 3) * 0.589
    assert float(water_film(Fix128(1), Fix128("0.1")).forced) == pytest.approx(10 * wet)
    thin = fluid("0.001")
    flux = film(4000, thin).forced * (shock_temperature_k(thin, Fix128(4000)) - thin.temperature_k)
    assert float(flux) == pytest.approx(1.7415e-4 * math.sqrt(0.001 / 0.5) * 4000**3, rel=1e-3)


def test_water_cools_what_is_submerged():
    part = HeatPart(10, "0.01", 1000, 100, submerged_share=1, diameter_m="0.1")
    wet = 6.64 * (0.1 * 999.1 / 1.138e-3) ** 0.5 * 8.1 ** (1 / 3) * 0.589
    found = steady({"a": part}, Conditions(velocity_m_s=vector((1, 0, 0)), sky=sky(water_k=280)))
    assert found["a.sheltered_k"] == pytest.approx(280 + 100 / (wet * 0.01))


def test_a_leading_part_shields_its_wake_and_less_so_its_shock_cone():
    def at(*position):
        return HeatPart(
            10, 1, 0, emissivity=0, convection_w_m2_k=1, position_m=position, diameter_m="0.2"
        )

    parts = {
        "nose": at(0, 0, 0),
        "wake": at(-9, 0, 0),
        "cone": at(-9, 2, 0),
        "clear": at(-9, -4, 0),
    }
    fast = Conditions(velocity_m_s=vector((3 * SEA_LEVEL_AIR.speed_of_sound_m_s, 0, 0)))
    run = run_of(
        {k: part._replace(skin_conductance_w_k=1) for k, part in parts.items()}, (), fast, order=1
    )
    run.step()
    rises = [float(run.temperatures[f"{name}.exposed_k"]) - AIR_K for name in parts]
    full = 1.8 * AIR_K * 0.1
    assert rises == pytest.approx([full, 0, full * math.sqrt(14 / 54), full], abs=1e-6)
    half_apart = covered(Fix128(1), Fix128(1), Fix128(1))
    assert float(half_apart) == pytest.approx(2 / 3 - math.sqrt(3) / (2 * math.pi))


def test_an_overheat_is_noted_once_with_its_time_and_power_can_change():
    run = run_of({"a": bare(300, power_w=90, max_temperature_k="302.55")}, (), space())
    run.run(4)
    run.powers_w["a"] = 0
    run.run(1)
    ((time_s, node, _),) = run.overheats()
    assert (float(time_s), node, float(run.temperatures["a.core_k"])) == (
        pytest.approx(2.6),
        "a.core",
        pytest.approx(304),
    )


def test_bad_networks_have_named_errors():
    for part in (bare(0), bare(300, skin_share=1), bare(300, absorptivity=2)):
        with pytest.raises(errors.InvalidModel):
            run_of({"a": part})
    with pytest.raises(errors.StepTooLong):
        run_of({"a": HeatPart("0.001", 1, 10**6)}).step()


@pytest.mark.slow
def test_both_engines_step_the_example_to_its_steady_state_in_the_same_bits(bitwing):
    def run(seconds, engine):
        path = ROOT / "examples" / "heat.toml"
        return bitwing("simulate", path, "--seconds", seconds, "--engine", engine, "--json").json

    assert run(5, "python")["state_hash"] == run(5, "numba")["state_hash"]
    found = run(10_000, "numba")
    assert found["temperatures"] == pytest.approx(found["steady"], abs=1e-5)
    assert [event["node"] for event in found["overheats"]] == ["controller.core"]


def test_losses_heat_motors_battery_and_a_carried_part(tmp_path):
    carried = "[heat.part.bell]\nheat_capacity_j_k = 10\narea_m2 = 1\nskin_conductance_w_k = 0\n"
    path = tmp_path / "quad.toml"
    path.write_text(f'{QUAD.replace("_c = 100", "_c = 15.05")}\n{carried}source = "motor_2"')
    run = trimmed_simulation(load_airframe(path), 10, Uniform(SEA_LEVEL_AIR), 200, "python")
    run.run("0.5")
    thrust = 2 * 9.80665 / 4
    power = 4 * current_a(thrust) * (current_a(thrust) * 0.11 + speed_rev_per_s(thrust) * 60 / 920)
    drawn = power / (8.4 + math.sqrt(8.4**2 - 0.02 * power))
    expected = {
        "warming.motor_3_k": loss_w(thrust) * 3 * (1 - math.exp(-0.5 / 90)),
        "warming.battery_k": drawn**2 * 0.02 * 0.5 / 450,
        "heat.bell.core_k": loss_w(thrust) * 0.5 / 9,
    }
    assert {k: float(run.state[k]) - AIR_K for k in expected} == pytest.approx(expected, rel=1e-3)
    events = run.models["warming"].overheats()
    assert len(events) == 4
    assert float(events[0].time_s) == pytest.approx(0.05 * 30 / loss_w(thrust), abs=0.006)


def test_show_gives_the_thrust_that_the_motors_can_hold(bitwing, tmp_path):
    shown = bitwing("show", "quad", "--json").json
    assert 15 + 3 * loss_w(shown["continuous_thrust_n"] / 4) == pytest.approx(100, rel=1e-5)
    assert shown["hover_motor_temperature_c"] == pytest.approx(
        15 + 3 * loss_w(9.80665 / 2), rel=1e-5
    )
    path = tmp_path / "cool.toml"
    path.write_text(QUAD.replace("resistance_k_w = 3 ", "resistance_k_w = 0.1 "))
    assert "limited by the battery" in bitwing("show", path).out


@pytest.mark.parametrize("step_us", [4_000, 100_000])
def test_the_kernel_follows_the_exponential(step_us):
    rotor = bake(load_airframe("quad"))["main"]
    air = estimate = TEMPERATURE_K.word(AIR_K)
    load = rotor.thrust_n.word(9), rotor.speed_rev_per_s.word(speed_rev_per_s(9))
    for _ in range(90_000_000 // step_us):
        estimate = winding_temperature(rotor.block, estimate, air, *load, step_us)
    assert TEMPERATURE_K.si(estimate) == pytest.approx(
        AIR_K + 3 * loss_w(9) * (1 - 1 / math.e), abs=0.03
    )
    assert rotor.block[flight.STATUS] == 0


def test_the_kernel_refuses_a_part_with_no_winding():
    wing = bake(load_airframe("glider"))["wing"].block
    assert checked(winding_temperature)(wing, 0, 0, 0, 0, 0) == 0
    assert wing[flight.STATUS] == flight.WRONG_BLOCK


@pytest.mark.parametrize("airframe", ["quad", "micro-quad"])
def test_the_board_agrees_on_the_winding_temperature(bitwing, airframe):
    result = bitwing(
        "verify", airframe, "--operation", "winding_temperature", "--cases", 800, "--json"
    )
    assert (result.status, result.json["mismatches"]) == (0, 0)
    assert 0 < result.json["worst_errors"]["winding_temperature"] < 1e-4
