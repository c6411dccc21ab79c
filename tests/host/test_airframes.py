import math
import random

import pytest

from bitwing import Fix128
from bitwing.airframe.radio import Modes, ModeSection
from bitwing.airframe.reader import BUNDLED, BUNDLED_FOLDER, load_airframe
from bitwing.verify.cases import edge_cases, random_cases
from bitwing.verify.plan import subjects
from bitwing_core.control.modes import ANGLE, HEIGHT, LAND, POSITION, RATE

QUAD = (BUNDLED_FOLDER / "quad.toml").read_text()
GLIDER = (BUNDLED_FOLDER / "glider.toml").read_text()

LONE_WING = """
format = 1
name = "plank"
[mass.all]
mass_lb = 2.2046226218
size_in = [8, 60, 1]
[surface.wing]
area_dm2 = 30
aspect_ratio = 8
oswald_efficiency = 0.9
section_lift_slope_per_deg = 0.11
zero_lift_angle_deg = -2
stall_angle_deg = 17
stall_transition_deg = 4
zero_lift_drag_coefficient = 0.02
"""

TWO_SWEEPS = """
speed_rpm = 9000
[[rotor.main.sweep]]
speed_rpm = 2000
advance_ratio = [0, 0.7]
thrust_coefficient = [0.1, -0.02]
torque_coefficient = [0.007, 0.001]
[[rotor.main.sweep]]
speed_rpm = 4000
advance_ratio = [0, 0.7]
thrust_coefficient = [0.12, -0.02]
torque_coefficient = [0.007, 0.002]
[rotor.main.motor]
"""


def saved(tmp_path, text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    path = tmp_path / "mine.toml"
    path.write_text(text)
    return path


def test_decimals_are_exact_in_any_unit_and_letter_case(tmp_path):
    for line in ("diameter_in = 10", "diameter_m = 0.254", "Diameter_MM = 254"):
        airframe = load_airframe(saved(tmp_path, "\ufeff" + QUAD, "diameter_in = 10", line))
        assert airframe.rotor["main"].diameter_m.raw == (254 << 64) // 1000


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "diameter_in = 10",
            "diameter_in = 0",
            "[rotor.main] diameter_in is 0; it must be from 0.393701 to 393.701",
        ),
        (
            "diameter_in",
            "diametre_in",
            "[rotor.main] has no key 'diametre_in'; did you mean diameter_in?",
        ),
        ("diameter_in = 10", "", "[rotor.main] needs diameter_m or diameter_cm"),
        ("diameter_in = 10", "diameter_in = 10\ndiameter_m = 1", "gives diameter_m twice"),
        ("diameter_in = 10", 'diameter_in = "10"', "diameter_in must be a number"),
        ("diameter_in = 10", "diameter_in = 1e999999", "of ordinary size"),
        ("diameter_in = 10", "diameter_in = 10,5", "is not valid TOML"),
        ("[174, 174, 0]", "[174, 174]", "[rotor.main.mounts.1] position_mm must be a list of 3"),
        ('"ccw"', '"left"', "spin is 'left'; it must be ccw or cw"),
        ("[0, 0.2, 0.4,", "[0, 0.4, 0.2,", "first column must rise"),
        ("0.02167, 0.02167", "0, 0", "inertia must be positive"),
        ("format = 1", "format = 2", "needs a later release"),
        ("format = 1", "", "format = 1"),
    ],
)
def test_an_error_names_the_file_the_key_and_what_is_allowed(bitwing, tmp_path, old, new, message):
    result = bitwing("show", saved(tmp_path, QUAD, old, new))
    assert result.status == 2
    assert "mine.toml" in result.err
    assert message in result.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mass_kg = 2.0", "mass_kg = 20", "cannot hover"),
        ('"cw"', '"ccw"', "cannot control"),
        ("mass_kg = 2.0", "mass_kg = 2\nposition_mm = [300, 0, 0]", "outside the rotors"),
    ],
)
def test_a_quad_that_cannot_fly_says_why(bitwing, tmp_path, old, new, message):
    result = bitwing("show", saved(tmp_path, QUAD, old, new))
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("like", BUNDLED)
def test_new_writes_a_working_file_and_never_overwrites(bitwing, tmp_path, like):
    path = tmp_path / 'my "own" \\ craft.toml'
    assert bitwing("new", path, "--like", like).status == 0
    assert bitwing("show", path, "--json").json["name"] == path.stem
    path.write_text("mine")
    assert (bitwing("new", path).status, path.read_text()) == (2, "mine")


def test_show_gives_a_quads_closed_forms_at_altitude(bitwing):
    shown = bitwing("show", "quad", "--altitude-m", 2000, "--json").json
    thrust, density = 2 * 9.80665 / 4, 1.00655
    speed = math.sqrt(thrust / (0.124 * density * 0.254**4))
    constant = 60 / (2 * math.pi * 920)
    current = thrust * 0.254 * 0.008 / 0.124 / constant + 0.5
    volts = speed * 60 / 920 + current * 0.11
    supply = 8.4 + math.sqrt(8.4**2 - 0.02 * 4 * volts * current)
    expected = {
        "hover_rpm": 60 * speed,
        "hover_power_w": 4 * volts * current,
        "hover_throttle": volts / supply,
    }
    assert {key: shown[key] for key in expected} == pytest.approx(expected, rel=1e-5)


def test_show_gives_a_wings_closed_forms(bitwing, tmp_path):
    shown = bitwing("show", saved(tmp_path, LONE_WING), "--json").json
    induced, section = 1 / (math.pi * 0.9 * 8), math.degrees(0.11)

    def glide(lift):
        drag = 0.02 + induced * lift**2
        speed = math.sqrt(9.80665 / (0.5 * 1.225 * 0.3 * math.hypot(lift, drag)))
        return speed, speed * drag / math.hypot(lift, drag)

    expected = {
        "best_glide_ratio": 0.5 / math.sqrt(0.02 * induced),
        "stall_speed_m_s": glide(section / (1 + section * induced) * math.radians(17))[0],
        "min_sink_m_s": min(glide(lift / 1000)[1] for lift in range(500, 1400)),
    }
    assert {key: shown[key] for key in expected} == pytest.approx(expected, rel=1e-5)


def test_a_mirrored_wing_is_two_halves_that_tilt_inwards():
    (_, right), (_, left) = (
        load_airframe("glider").surfaces[name] for name in ("wing", "wing_left")
    )
    assert right.area_m2 == left.area_m2 == Fix128("0.275")
    assert (
        float(left.model.lift_axis.y)
        == -float(right.model.lift_axis.y)
        == pytest.approx(math.sin(math.radians(5)), rel=1e-3)
    )


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        (
            QUAD,
            (
                "[rotor.main.motor]",
                TWO_SWEEPS,
                'spin = "cw"',
                'spin = "cw", thrust_axis = [0.3, 0.1, -1]',
            ),
        ),
        (QUAD, ("diameter_in = 10", "diameter_mm = 45", "12000", "60000", "174", "30")),
        (QUAD, ("diameter_in = 10", "diameter_m = 0.8", "12000", "4500", "174", "900")),
        (
            GLIDER,
            ("0.55", "12", "0.72", "6.5", "stall_transition_deg = 5", "stall_transition_deg = 0.5"),
        ),
        (GLIDER, ("0.55", "0.002", "[0.02, 0.72, -0.05]", "[0.001, 0.03, 0]")),
    ],
)
def test_load_kernels_keep_their_bound_across_the_envelope(tmp_path, text, changes):
    for _, _, operation in subjects(
        [str(saved(tmp_path, text, *changes))], ["flight"], "main" if text is QUAD else "wing"
    ):
        cases = [*edge_cases(operation), *random_cases(operation, 1500, random.Random(2))]
        errors = [operation.error(case, operation.answer(case)) for case in cases]
        assert max(error or 0 for error in errors) < operation.bound, operation.name
        assert errors.count(None) < len(cases) * 0.7


def test_a_mode_with_no_usual_position_is_flown_only_by_name():
    usual = Modes(("angle", "height", "rate", "land"), ("angle", "position", "rate"))
    assert ModeSection().numbered(usual, navigates=False) == (ANGLE, HEIGHT, RATE)
    assert ModeSection().numbered(usual, navigates=True) == (ANGLE, POSITION, RATE)
    named = ModeSection.model_construct(high="land")
    for navigates in (False, True):
        assert named.numbered(usual, navigates) == (ANGLE, HEIGHT, LAND)
