"""Pitching moments, flaps, downwash, trim and power, against closed forms."""

import csv
import math
from decimal import Decimal
from pathlib import Path

import mpmath
import numpy as np
import pytest

from airframe_files import GLIDER, STAND, bundled, edited, saved
from bitwing import Fix128, LiftDragSurface
from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.compiler.lower import lower
from bitwing.compiler.proof import prove
from bitwing.errors import InputError
from bitwing.models.camber import Camber, Moment
from bitwing.physics.body import RigidBody
from bitwing.physics.mass import mass_part, mass_properties
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN
from bitwing.simulation.cruise import steady_thrust
from bitwing.simulation.glide import Glider, mixer, through_air
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing_core import flight as kernels
from bitwing_core.exact.errors import NoTrim
from bitwing_core.fixed.words import ANY_WORD, HEADER_WORDS, STATUS
from support import STORED, WING, reference_file

DENSITY, GRAVITY = 1.225, 9.80665
SMALL_WINGS = ["two-metre", "dlg", "flying-wing"]
EVERY_KEY = STORED / "flapped-wing-format-1.toml"
FLYING_WING = bundled("flying-wing")

# Flat surfaces in one line with the centre of mass, as the textbooks have them.
AREA, ASPECT, CHORD, MASS, DRAG = 0.4, 10, 0.2, 1, 0.012
TAIL_AREA, TAIL_ASPECT, TAIL_ARM = 0.05, 5, 0.8
_AEROFOIL = {
    "oswald_efficiency": 1,
    "section_lift_slope_per_rad": 2 * math.pi,
    "zero_lift_angle_rad": 0,
    "stall_angle_rad": 0.25,
    "stall_transition_rad": 0.05,
}
PLANK = {
    "format": 1,
    "name": "plank",
    "mass": {"body": {"mass_kg": MASS, "size_m": [0.7, 1, 0.1]}},
    "surface": {
        "wing": _AEROFOIL
        | {"area_m2": AREA, "aspect_ratio": ASPECT, "zero_lift_drag_coefficient": DRAG}
    },
}
TAIL = _AEROFOIL | {
    "area_m2": TAIL_AREA,
    "aspect_ratio": TAIL_ASPECT,
    "zero_lift_drag_coefficient": 0,
    "position_m": [-TAIL_ARM, 0, 0],
    "control": "elevator",
    "max_deflection_rad": 0.3,
}
TAILED = edited(PLANK, {"surface.tail": TAIL})
# Its wing is a tenth of the chord behind the centre of mass.
TAILLESS = edited(
    PLANK,
    {
        "surface.wing.position_m": [-0.02, 0, 0],
        "surface.wing.moment_coefficient": 0.03,
        "surface.wing.control": "elevon",
        "surface.wing.control_chord_share": 0.2,
        "surface.wing.max_deflection_rad": 0.3,
    },
)
FIN = TAIL | {"dihedral_deg": 90, "control": "none"}
_PARAMETRIC = [*list(_AEROFOIL)[1:], "zero_lift_drag_coefficient"]
MEASURED = edited(
    PLANK,
    {f"surface.wing.{key}": None for key in _PARAMETRIC} | {"surface.wing.polar.files": "p.txt"},
)


def slope(aspect_ratio):
    """Prandtl's, for a thin aerofoil on an elliptic wing."""
    return 2 * math.pi * aspect_ratio / (aspect_ratio + 2)


def glauert(chord_share):
    """A flap's angle of attack and moment for each radian, by the integrals of the camber line."""
    behind = [mpmath.acos(2 * chord_share - 1), mpmath.pi]
    effectiveness = mpmath.quad(lambda t: 1 - mpmath.cos(t), behind) / mpmath.pi
    moment = mpmath.quad(lambda t: mpmath.cos(t) - mpmath.cos(2 * t), behind) / 2
    return float(effectiveness), float(moment)


@pytest.fixture
def loaded(tmp_path):
    return lambda table, changes=None: load_airframe(saved(tmp_path, table, changes))


@pytest.fixture
def shown(bitwing, tmp_path):
    return lambda table, changes=None: (
        bitwing("show", saved(tmp_path, table, changes), "--json").json
    )


def coefficients(airframe, angle_rad, pitch=0, flap=0):
    """CL, CD and Cm of the whole aircraft, on the wing's area and chord."""
    demands = [Fix128(each) for each in (0, pitch, 0, flap)]
    velocity = through_air(Fix128(angle_rad), Fix128(10))
    force, torque = Glider(airframe, SEA_LEVEL_AIR).load(velocity, ORIGIN, demands)
    unit = float(SEA_LEVEL_AIR.density_kg_m3) * 50 * AREA
    forward, down = float(force.x) / unit, float(force.z) / unit
    sine, cosine = math.sin(angle_rad), math.cos(angle_rad)
    lift, drag = forward * sine - down * cosine, -forward * cosine - down * sine
    return lift, drag, float(torque.y) / unit / CHORD


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("angle_rad", [-0.1, 0, 0.2])
def test_a_moment_coefficient_acts_on_the_mean_chord(loaded, mirrored, angle_rad):
    wing = loaded(
        PLANK, {"surface.wing.moment_coefficient": -0.08, "surface.wing.mirrored": mirrored}
    )
    lift = slope(ASPECT) * angle_rad
    expected = lift, DRAG + lift**2 / math.pi / ASPECT, -0.08
    assert coefficients(wing, angle_rad) == pytest.approx(expected, abs=1e-12)


def test_a_surface_twists_a_body_by_its_moment():
    wing = LiftDragSurface(**WING, camber=Camber(Fix128("0.25"), Moment(Fix128("-0.1"))))
    body = RigidBody(mass_properties(mass_part(1, inertia_kg_m2=(2, 2, 2))))
    load = wing.apply(body, (-10, 0, 0), 1, "0.01")
    moment_nm = 50 * 0.5 * 0.25 * -0.1
    assert float(load.torque_nm.y) == pytest.approx(moment_nm)
    assert float(body.motion.angular_velocity_rad_s.y) == pytest.approx(moment_nm * 0.01 / 2)


@pytest.mark.parametrize("share", [0.1, 0.25, 0.6, 1])
def test_a_flap_follows_glauerts_theory(loaded, share):
    wing = {"control": "flap", "control_chord_share": share, "max_deflection_rad": 0.1}
    flapped = loaded(PLANK, {f"surface.wing.{key}": value for key, value in wing.items()})
    effectiveness, moment = glauert(share)
    lift = slope(ASPECT) * (0.05 + effectiveness * 0.1)
    expected = lift, DRAG + lift**2 / math.pi / ASPECT + share * 0.1**2, moment * 0.1
    assert coefficients(flapped, 0.05, flap=1) == pytest.approx(expected, abs=1e-9)


def test_a_stated_effectiveness_scales_the_moment_unless_that_is_stated_too(loaded):
    effectiveness, moment = glauert(0.25)
    wing = {"surface.wing.control": "flap", "surface.wing.control_effectiveness": 0.3}
    wing["surface.wing.max_deflection_rad"] = 0.1
    lift, _, scaled = coefficients(loaded(PLANK, wing), 0, flap=1)
    assert (lift, scaled) == pytest.approx((slope(ASPECT) * 0.03, moment * 0.03 / effectiveness))
    stated = loaded(PLANK, wing | {"surface.wing.control_moment_per_deg": -0.01})
    assert coefficients(stated, 0, flap=1)[2] == pytest.approx(-0.01 * math.degrees(0.1))


@pytest.mark.parametrize(("stated", "share"), [(None, 0.5), (0, 0), (1, 1)])
def test_a_flap_adds_its_share_to_the_greatest_lift(loaded, stated, share):
    wing = {"control": "flaperon", "max_deflection_rad": 0.2, "control_max_lift_share": stated}
    flapped = loaded(PLANK, {f"surface.wing.{key}": value for key, value in wing.items()})
    most = max(coefficients(flapped, n / 100, flap=1)[0] for n in range(10, 30))
    assert most == pytest.approx(slope(ASPECT) * (0.25 + share * 0.5 * 0.2))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("downwash", [False, True])
def test_the_neutral_point_is_where_the_tail_volume_puts_it(shown, downwash, mirrored):
    changes = {"surface.wing.position_m": [0.03, 0, 0], "mass.body.position_m": [0.01, 0, 0]}
    # With little drag it glides best at a small angle, as the textbook assumes.
    changes |= {"surface.wing.zero_lift_drag_coefficient": 0.002}
    changes |= {"surface.tail.downwash_from": "wing" if downwash else None}
    found = shown(TAILED, changes | {"surface.wing.mirrored": mirrored})
    gradient = 2 * slope(ASPECT) / math.pi / ASPECT if downwash else 0
    tail = slope(TAIL_ASPECT) * TAIL_AREA * (1 - gradient)
    neutral_m = 0.03 - (0.03 + TAIL_ARM) * tail / (tail + slope(ASPECT) * AREA)
    assert found["neutral_point_m"] == pytest.approx(neutral_m, abs=0.003 * CHORD)
    assert found["static_margin"] == pytest.approx((0.01 - neutral_m) / CHORD, abs=0.003)


@pytest.mark.parametrize("tail_first", [False, True])
def test_a_flaps_lift_deepens_the_downwash(loaded, tail_first):
    wing = {"control": "flap", "control_moment_per_rad": 0, "max_deflection_rad": 0.1}
    surfaces = {"wing": PLANK["surface"]["wing"] | wing, "tail": TAIL | {"downwash_from": "wing"}}
    in_order = dict(sorted(surfaces.items(), reverse=not tail_first))
    downwash_rad = 2 * slope(ASPECT) * 0.05 / math.pi / ASPECT
    expected = slope(TAIL_ASPECT) * downwash_rad * TAIL_AREA * TAIL_ARM / AREA / CHORD
    moment = coefficients(loaded(PLANK, {"surface": in_order}), 0, flap=1)[2]
    assert moment == pytest.approx(expected, rel=1e-3)


def test_with_no_elevator_it_trims_where_the_moments_cancel(shown):
    changes = {"surface.wing.moment_coefficient": -0.05, "surface.tail.downwash_from": "wing"}
    found = shown(
        TAILED, changes | {"surface.tail.control": "none", "surface.tail.incidence_rad": -0.06}
    )
    volume = slope(TAIL_ASPECT) * TAIL_AREA * TAIL_ARM / AREA / CHORD
    angle_rad = (-0.05 + volume * 0.06) / volume / (1 - 2 * slope(ASPECT) / math.pi / ASPECT)
    assert found["trim_angle_deg"] == pytest.approx(math.degrees(angle_rad), rel=3e-3)
    assert "trim_elevator" not in found


def test_a_flying_wing_trims_by_its_reflex_and_its_elevons_own_moment(shown):
    found = shown(TAILLESS)
    assert (found["static_margin"], found["fault"]) == (pytest.approx(0.1), None)
    for row in found["speed_polar"]:
        path_rad = math.atan2(1, row["glide_ratio"])
        weight = MASS * GRAVITY / (DENSITY / 2 * row["speed_m_s"] ** 2 * AREA)
        normal = weight * math.cos(math.radians(row["angle_deg"]) - path_rad)
        lowered_rad = (0.1 * normal - 0.03) / glauert(0.2)[1]
        assert row["elevator"] == pytest.approx(-lowered_rad / 0.3, abs=1e-5)
    assert len(found["speed_polar"]) == 8


def test_the_mix_has_the_sign_of_the_whole_moment(loaded):
    # Lowered, it lifts ahead of the centre of mass, and yet its own moment puts the nose down.
    ahead = {"surface.wing.position_m": [0.01, 0.4, 0], "surface.wing.mirrored": True}
    assert mixer(loaded(TAILLESS, ahead)) == {"wing": (-1, -1, 0, 0), "wing_left": (1, -1, 0, 0)}
    no_moment = loaded(TAILLESS, ahead | {"surface.wing.control_moment_per_rad": 0})
    assert mixer(no_moment)["wing"] == (-1, 1, 0, 0)
    mix = mixer(load_airframe(EVERY_KEY))
    assert (mix["wing_left"], mix["centre"]) == ((1, 0, 0, 1), (0, 0, 0, 1))


def test_the_speed_polar_and_speeds_to_fly_are_a_parabolic_polars(shown):
    found = shown(PLANK)
    # Sink is a V^3 + b / V, where the glide is shallow.
    a = DENSITY * AREA * DRAG / (2 * MASS * GRAVITY)
    b = 2 * MASS * GRAVITY / (DENSITY * AREA * math.pi * ASPECT)
    for row, ratio in zip(found["speed_polar"], (1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3), strict=True):
        speed = found["stall_speed_m_s"] * ratio
        assert row["speed_m_s"] == pytest.approx(speed)
        assert row["sink_m_s"] == pytest.approx(a * speed**3 + b / speed, rel=3e-3)
    assert [row["setting_m_s"] for row in found["speed_to_fly"]] == [0, 0.5, 1, 2, 3]
    for row in found["speed_to_fly"]:
        # MacCready's tangent: 2 a V^4 - setting V - 2 b = 0.
        roots = np.roots([2 * a, 0, 0, -row["setting_m_s"], -2 * b])
        assert row["speed_m_s"] == pytest.approx(roots.real.max(), rel=0.015)


def test_an_unstable_aircraft_is_named_and_the_remedy_works(shown, bitwing, tmp_path):
    changes = {"surface.wing.position_m": [0.15, 0, 0]}
    found = shown(TAILED, changes)
    assert found["fault"].startswith("it is unstable in pitch")
    assert (found["static_margin"] < 0, found["best_glide_ratio"]) == (True, None)
    text = bitwing("show", path := saved(tmp_path, TAILED, changes)).out
    assert ("unstable in pitch" in text, "glide ratio" in text) == (True, False)
    assert bitwing("simulate", path, "--seconds", "0.1").status == 0

    forward_mm = int(found["fault"].split(" mm forward")[0].split()[-1])
    mended = shown(TAILED, changes | {"mass.body.position_mm": [forward_mm, 0, 0]})
    assert (mended["fault"], mended["static_margin"]) == (None, pytest.approx(0.1, abs=0.005))


@pytest.mark.parametrize(
    ("table", "changes", "words"),
    [
        # It holds any angle, but only by cancelling all of its lift.
        (
            TAILLESS,
            {"wing.moment_coefficient": None, "wing.control_chord_share": None},
            "cannot trim, as the nose goes down even with full elevator",
        ),
        (TAILED, {"wing.position_m": [-0.4, 0, 0]}, "the nose goes down"),
        (TAILED, {"tail.incidence_rad": -0.24, "tail.max_deflection_rad": 0.02}, "nose goes up"),
        (TAILED, {"tail.control": "none", "tail.incidence_rad": 0.05}, "it has no elevator"),
        (TAILED, {"tail.control": "none", "tail.incidence_rad": -0.005}, "it has no elevator"),
        (TAILED, {"fin": FIN | {"position_m": [0.3, 0, 0]}}, "unstable in yaw"),
    ],
)
def test_other_faults_are_named(shown, table, changes, words):
    found = shown(table, {f"surface.{key}": value for key, value in changes.items()})
    assert (words in found["fault"], found["stall_speed_m_s"]) == (True, None)
    assert found["fault"] in found["notes"][0]


def test_the_advised_move_trims_a_nose_heavy_aircraft(shown):
    changes = {"surface.tail.incidence_rad": -0.05, "mass.body.position_m": [0.6, 0, 0]}
    back_mm = int(shown(TAILED, changes)["fault"].split(" mm back")[0].split()[-1])
    mended = shown(TAILED, changes | {"mass.body.position_m": [0.6 - back_mm / 1000, 0, 0]})
    assert (mended["fault"], abs(mended["trim_elevator"]) < 0.1) == (None, True)


def test_no_move_is_advised_that_would_leave_it_unstable(shown):
    fault = shown(TAILLESS, {"surface.wing.moment_coefficient": -0.2})["fault"]
    assert ("cannot trim" in fault, "centre of mass" in fault) == (True, False)


def test_an_elevator_that_runs_out_sets_the_slowest_speed(shown):
    found = shown(TAILED, {"surface.tail.max_deflection_rad": 0.2})
    # With the wing on the centre of mass, the tail carries nothing.
    lift = slope(ASPECT) * 0.5 * 0.2
    speed = math.sqrt(MASS * GRAVITY / (DENSITY / 2 * AREA * lift))
    assert (found["fault"], found["stall_speed_m_s"]) == (None, pytest.approx(speed, rel=1e-3))
    assert found["best_glide_speed_m_s"] == found["min_sink_speed_m_s"] == found["stall_speed_m_s"]
    assert "before the wing stalls" in found["notes"][0]


@pytest.mark.parametrize("chords", ["-0.03", "0", "0.03"])
@pytest.mark.parametrize("name", SMALL_WINGS)
def test_a_bundled_wing_trims_from_the_stall_to_twice_its_best_speed(loaded, name, chords):
    chord_m = float(load_airframe(name).surface["wing"].chord_m)
    moved = loaded(bundled(name), {"mass.body.position_m": [float(chords) * chord_m, 0, 0]})
    glider = Glider(moved, SEA_LEVEL_AIR)
    low, high = (0.1, 0.12) if name == "flying-wing" else (0.15, 0.2)
    assert (glider.fault(), low < float(glider.static_margin - Fix128(chords)) < high) == (
        None,
        True,
    )
    ends = glider.at(glider.stall_rad), glider.at_speed(glider.best().speed_m_s * 2)
    assert max(abs(glide.elevator) for glide in ends) < 0.7


@pytest.mark.slow
def test_a_disturbed_glider_settles_on_the_trim_that_show_gives(bitwing):
    found = bitwing("show", "dlg", "--altitude-m", 500, "--json").json
    flight = trimmed_simulation(load_airframe("dlg"), height_m=515, rate_hz=250, engine="python")
    flight.commands["surface.tail.deflection"] = -Fix128(found["trim_elevator"])
    flight.state["north_m_s"] *= Fix128("1.1")
    flight.run(60)
    north, _, down = map(float, flight.motion.velocity_m_s)
    pitch_rad = 2 * math.asin(flight.motion.orientation.y)
    flown = math.hypot(north, down), north / down, math.degrees(pitch_rad + math.atan2(down, north))
    keys = "trim_speed_m_s", "best_glide_ratio", "trim_angle_deg"
    assert flown == pytest.approx([found[key] for key in keys], rel=5e-3)


# A propeller of constant coefficients, on a battery that does not sag.
DIAMETER, THRUST, TORQUE, KV, OHMS, IDLE_A = 0.2, 0.1, 0.008, 600, 0.2, 0.3
POWER = {
    "battery": {"cells": 3, "capacity_ah": 2, "resistance_ohm": 0},
    "rotor.nose": {
        "diameter_m": DIAMETER,
        "thrust_coefficient": THRUST,
        "torque_coefficient": TORQUE,
        "max_speed_rpm": 10000,
        "mounts": [{"spin": "cw", "thrust_axis": [1, 0, 0]}],
        "motor": {
            "kv_rpm_per_v": KV,
            "resistance_ohm": OHMS,
            "no_load_current_a": IDLE_A,
            "inertia_kg_m2": 5e-5,
        },
    },
}
POWERED = edited(TAILED, POWER)


def motor_at(thrust_n):
    """Its volts and amperes."""
    rev_per_s = math.sqrt(thrust_n / (THRUST * DENSITY * DIAMETER**4))
    current = thrust_n * DIAMETER * TORQUE / THRUST * KV * math.pi / 30 + IDLE_A
    return rev_per_s * 60 / KV + current * OHMS, current


def drag_n(speed_m_s, lift_n):
    pressure = DENSITY / 2 * speed_m_s**2
    return pressure * AREA * DRAG + lift_n**2 / (pressure * AREA * math.pi * ASPECT)


@pytest.mark.parametrize("resistance", [0, 0.3])
def test_steady_thrust_balances_the_motor_and_the_battery(loaded, resistance):
    airframe = loaded(POWERED, {"battery.resistance_ohm": resistance})
    found = steady_thrust(airframe, SEA_LEVEL_AIR, Fix128("0.7"), Fix128(5))
    volts, current = motor_at(float(found.load.force_n.x))
    assert float(found.current_a) == pytest.approx(0.7 * current, rel=1e-5)
    assert volts == pytest.approx(0.7 * (12.6 - resistance * 0.7 * current), rel=1e-5)
    stopped = steady_thrust(airframe, SEA_LEVEL_AIR, Fix128(0), Fix128(5))
    assert (stopped.load.force_n, stopped.current_a, stopped.speeds_rad_s) == (ORIGIN, 0, (0,))


def test_a_stand_fit_gives_the_thrust_for_a_throttle(loaded):
    airframe = loaded(POWERED, {"rotor.nose.stand": STAND | {"volts_per_root_n": 8}})
    thrust_n = float(steady_thrust(airframe, SEA_LEVEL_AIR, Fix128("0.5"), Fix128(0)).load[0].x)
    assert 0.4 + 8 * math.sqrt(thrust_n) + 0.17 * thrust_n == pytest.approx(6.3, rel=1e-5)


def test_power_climb_and_top_speed_are_those_of_thrust_against_drag(shown):
    found, weight = shown(POWERED), MASS * GRAVITY
    volts, current = motor_at(drag_n(found["cruise_speed_m_s"], weight))
    most_n = float(mpmath.findroot(lambda thrust: motor_at(thrust)[0] - 12.6, 2))

    def climb_m_s(speed):
        sine = 0
        for _ in range(20):
            sine = (most_n - drag_n(speed, weight * math.sqrt(1 - sine**2))) / weight
        return speed * sine

    expected = {
        "cruise_throttle": volts / 12.6,
        "cruise_power_w": volts * current,
        "endurance_min": 2 * (12.6 + 10.8) / 2 / (volts * current) * 60,
        "best_climb_m_s": max(climb_m_s(speed / 10) for speed in range(60, 300)),
        "top_speed_m_s": float(mpmath.findroot(lambda speed: drag_n(speed, weight) - most_n, 30)),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "rotor.pusher.mounts": [
                FLYING_WING["rotor"]["pusher"]["mounts"][0] | {"position_mm": [-170, 0, -60]}
            ]
        },
    ],
)
def test_under_power_it_starts_level_and_stays_so(loaded, changes):
    flight = trimmed_simulation(loaded(FLYING_WING, changes), engine="python", under_power=True)
    start = flight.motion
    flight.run(2)
    assert abs(flight.motion.position_m.z - start.position_m.z) < 0.005
    assert abs(flight.motion.velocity_m_s.x - start.velocity_m_s.x) < 0.005
    assert abs(flight.motion.orientation.x) < math.radians(0.5) / 2


def test_more_thrust_than_weight_climbs_at_sixty_degrees(shown):
    found = shown(
        POWERED,
        {"rotor.nose.motor.kv_rpm_per_v": 1500, "rotor.nose.diameter_m": 0.25}
        | {"rotor.nose.motor.resistance_ohm": 0.02},
    )
    steepness = found["best_climb_m_s"] / found["best_climb_speed_m_s"]
    assert steepness == pytest.approx(math.sin(math.radians(60)), rel=1e-3)


def test_the_flying_wings_thrust_is_seven_tenths_of_its_weight_and_falls_with_speed():
    wing = load_airframe("flying-wing")
    still, fast = (steady_thrust(wing, SEA_LEVEL_AIR, Fix128(1), Fix128(v)) for v in (0, 20))
    assert float(still.load.force_n.x) == pytest.approx(0.7 * 0.7 * GRAVITY, rel=0.05)
    assert fast.load.force_n.x < still.load.force_n.x / 2


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rotor.nose.motor.kv_rpm_per_v": 100}, "cannot hold its height"),
        ({"rotor.nose.motor": None}, r"needs \[rotor.nose.motor\]"),
        ({"surface.tail.control": "none", "surface.tail.incidence_deg": -5}, "needs an elevator"),
    ],
)
def test_one_that_cannot_cruise_says_why_and_still_glides(loaded, shown, changes, words):
    with pytest.raises((NoTrim, InputError), match=words) as refusal:
        trimmed_simulation(loaded(POWERED, changes), height_m=0, under_power=True)
    found = shown(POWERED, changes)
    assert f"There are no figures under power: {refusal.value}." in found["notes"]
    assert (found["best_glide_ratio"] > 20, "top_speed_m_s" in found) == (True, False)


def polar_text(moment, heading="CM", reynolds=100_000):
    """Its moment is a function of its lift."""
    lifts = {angle: min(angle + 2, 26 - angle) / 10 for angle in range(-10, 17)}
    rows = (f"{angle},{lift},0.01,{moment(lift)}\n" for angle, lift in lifts.items())
    return f"Re = {reynolds}\nalpha_deg,CL,CD,{heading}\n{''.join(rows)}"


def sloped(lift):
    """It breaks near the stall, as real ones do."""
    return Decimal("-0.1") + Decimal(str(lift)) / 50 if lift < 1.25 else "-0.3"


@pytest.mark.parametrize("heading", ["CM", "Cm25", "c_m", "Cm c/4", "Moment coefficient"])
def test_a_polars_moment_is_reported_and_flown(bitwing, loaded, tmp_path, heading):
    (path := tmp_path / "p.txt").write_text(polar_text(sloped, heading))
    found = bitwing("polar", path, "--json").json
    assert (found["cm_zero_lift"], found["cm_per_cl"]) == pytest.approx((-0.1, 0.02))
    assert "CM -0.100 at no lift" in bitwing("polar", path).out
    lift, _, moment = coefficients(loaded(MEASURED), 0.1)
    assert moment == pytest.approx(-0.1 + 0.02 * lift)


def test_a_stated_moment_takes_the_place_of_the_polars(bitwing, loaded, tmp_path):
    (tmp_path / "p.txt").write_text(polar_text(sloped))
    changes = {"surface.wing.moment_coefficient": 0}
    assert coefficients(loaded(MEASURED, changes), 0.1)[2] == 0
    notes = bitwing("show", saved(tmp_path, MEASURED, changes), "--json").json["notes"]
    assert any("moment_coefficient is 0, so its polar's CM" in note for note in notes)


def test_moments_blend_by_reynolds_number(loaded, tmp_path, capsys):
    (tmp_path / "p.txt").write_text(polar_text(lambda _: -0.04))
    (tmp_path / "q.txt").write_text(polar_text(lambda _: -0.1, reynolds=400_000))
    both = {"surface.wing.polar": {"files": ["p.txt", "q.txt"], "reynolds": 200_000}}
    assert coefficients(loaded(MEASURED, both), 0.1)[2] == pytest.approx(-0.07)
    (tmp_path / "q.txt").write_text(polar_text(lambda _: 1, "Xtr", reynolds=400_000))
    assert coefficients(loaded(MEASURED, both), 0.1)[2] == 0
    assert "Only some of the tables have a CM" in capsys.readouterr().err


@pytest.mark.parametrize("cell", ["", "NaN", "word", "7"])
def test_a_flawed_moment_column_is_left_out_with_a_note(bitwing, tmp_path, cell):
    (path := tmp_path / "p.txt").write_text(polar_text(lambda lift: cell if lift == 0 else -0.1))
    found = bitwing("polar", path, "--json").json
    assert (found["points"], found["cm_zero_lift"]) == (27, None)
    assert any("pitching moment is not used: line 11" in note for note in found["notes"])


@pytest.mark.parametrize(
    ("name", "published"),
    [("xfoil/v696_n0012_Re500k.txt", 0), ("xflr5/v657_naca4412.dat", -0.106)],
)
def test_real_polars_give_the_moment_of_thin_aerofoil_theory(bitwing, name, published):
    found = bitwing("polar", reference_file(f"polars/{name}"), "--json").json
    assert found["cm_zero_lift"] == pytest.approx(published, abs=0.01)


def test_aerodyns_fourth_column_is_the_moment(bitwing, tmp_path):
    rows = polar_text(sloped).replace(",", " ").split("\n", 2)[2]
    (path := tmp_path / "p.dat").write_text(f" 1 NumTabs\n 27 NumAlf\n{rows}")
    assert bitwing("polar", path, "--json").json["cm_zero_lift"] == pytest.approx(-0.1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"wing.moment_coefficient": -8}, "moment_coefficient is -8; it must be from -1 to 1"),
        ({"wing.control_chord_share": 25}, "control_chord_share is 25; it must be from 0.01 to 1"),
        ({"wing.control_moment_per_rad": "nose"}, "control_moment_per_rad must be a number"),
        ({"wing.control_max_lift_share": 2}, "control_max_lift_share is 2"),
        ({"wing.control_drag_coefficient": -1}, "control_drag_coefficient is -1"),
        ({"wing.control": "flaps"}, "flaperon or flap"),
        ({"wing.control": "none", "wing.control_chord_share": 0.2}, "chord_share but no control"),
        ({"tail.downwash_from": "wings"}, "there is no table [surface.wings]"),
        ({"tail.downwash_from": "tail"}, "is 'tail', which is not ahead of it"),
        ({"wing.downwash_from": "tail"}, "is 'tail', which is not ahead of it"),
        ({"tail.downwash_from": True}, "downwash_from: Input should be a valid string"),
        (
            {
                "tail.downwash_from": "wing",
                "fin.downwash_from": "tail",
                "fin.position_m": [-2, 0, 0],
            },
            "which is in a downwash itself",
        ),
        (
            {"wing.control": "flap", "wing.control_chord_share": 1, "wing.max_deflection_deg": 90}
            | {"wing.control_effectiveness": None},
            "the limit is 3.9",
        ),
    ],
)
def test_bad_keys_are_named(bitwing, tmp_path, changes, words):
    path = saved(tmp_path, GLIDER, {f"surface.{key}": value for key, value in changes.items()})
    result = bitwing("show", path)
    assert (result.status, words in result.err, "[surface." in result.err) == (2, True, True)


def test_a_polar_too_steep_for_the_kernels_flap_is_refused(loaded, tmp_path):
    rows = "-7,-1,0.01\n0,0,0.01\n0.4,1,0.01\n0.8,1.1,0.01\n9,1,0.1\n"
    (tmp_path / "p.txt").write_text(f"alpha_deg,CL,CD\n{rows}")
    wing = {"aspect_ratio": 100, "control": "flap", "control_effectiveness": 1}
    wing |= {"control_max_lift_share": 1, "max_deflection_deg": 1}
    with pytest.raises(InputError, match=r"\[surface.wing\] has a polar too steep"):
        bake(loaded(MEASURED, {f"surface.wing.{key}": value for key, value in wing.items()}))


def test_the_board_agrees_on_moments_and_flaps(bitwing, tmp_path):
    (tmp_path / "p.txt").write_text(polar_text(sloped))
    measured = saved(tmp_path, MEASURED, {"surface.wing.control": "flap"})
    for path in (EVERY_KEY, measured):
        found = bitwing("verify", path, "--operation", "wing_load", "--cases", 400, "--json")
        assert (found.status, found.json["mismatches"]) == (0, 0), found.out


@pytest.mark.parametrize("name", ["glider", *SMALL_WINGS, EVERY_KEY], ids=lambda n: Path(n).stem)
def test_wing_load_is_proved_for_any_inputs(name):
    program = lower(kernels.wing_load)
    for part in bake(load_airframe(name)).parts:
        block = [(word, word) for word in part.block]
        block[STATUS:HEADER_WORDS] = [ANY_WORD] * (HEADER_WORDS - STATUS)
        # A mount at a time, since between the two an interval would take in other fields.
        for mounts in ((ANY_WORD.low, 0), (1, ANY_WORD.high)):
            prove(program, block, [mounts, *[ANY_WORD] * 8])


def test_a_stored_file_with_every_key_of_a_wing_holds_its_trim(bitwing, tmp_path):
    found = bitwing("show", EVERY_KEY, "--altitude-m", 500, "--json").json
    assert bitwing("simulate", EVERY_KEY, "--seconds", 1, "--csv", tmp_path / "t.csv").status == 0
    with (tmp_path / "t.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    speed = math.hypot(float(last["north_m_s"]), float(last["down_m_s"]))
    assert (found["fault"], speed) == (None, pytest.approx(found["trim_speed_m_s"], rel=1e-4))


def test_a_file_with_none_of_these_keys_flies_the_bits_that_it_first_did():
    flight = trimmed_simulation(load_airframe(STORED / "glider-format-1.toml"), engine="python")
    flight.run("0.5")
    assert flight.state_hash.startswith("be4dadea5722")
