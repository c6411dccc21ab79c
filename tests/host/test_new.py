"""`bitwing new` from parts writes a file that flies, or nothing."""

import math
import re
import tomllib

import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.deploy.wiring import check_wiring
from bitwing.hil.scenario import FOLDER
from bitwing.vehicles.flyable import bake_aircraft
from builds import BUILDS, WINGS, multirotor, wing

FIVE_INCH = BUILDS["five-inch-4s"]
QUICK = "whoop-65", "seven-inch", "f550", "lifter", "plank"
# What the user gave, and what is no measurement.
NO_GUESS = "format name mass_g cells capacity_mah c_rating full_cell_v propeller size kv_rpm_per_v"
NO_GUESS += " mirrored downwash_from rate_hz"


@pytest.fixture
def new(bitwing, tmp_path):
    def written(options, name="own.toml"):
        result = bitwing("new", tmp_path / name, *options)
        assert result.status == 0, result.err
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.soak) for name in BUILDS],
)
def test_a_build_is_soundly_wired_and_each_guess_is_marked(new, name):
    path = new(BUILDS[name])
    check_wiring(bake_aircraft(load_airframe(path)))
    unmarked = re.findall(
        r"^(?:# )?(\w+) = (?!.*# a guess)", path.read_text().split("[board]")[0], re.M
    )
    given = ["area_dm2", "aspect_ratio"] if "--wing-area-dm2" in BUILDS[name] else []
    assert [key for key in unmarked if key not in NO_GUESS.split()] == given


@pytest.mark.parametrize("rotors", [4, 6, 8])
def test_the_frame_is_from_motor_to_opposite_motor(new, rotors):
    airframe = load_airframe(new(multirotor("10x4.5", "2216 900Kv", "4S 5Ah", 2500, 700, rotors)))
    mounts = airframe.rotor["main"].mounts
    arms = [math.hypot(*map(float, mount.position_m)) for mount in mounts]
    assert arms == pytest.approx([0.35] * rotors, abs=1e-4)
    assert float(airframe.mass_properties.mass_kg) == pytest.approx(2.5)


def test_a_wing_has_its_span_and_area_and_a_glider_no_motor(new):
    airframe = load_airframe(new(wing(1800, 700, area_dm2=31)))
    area_m2, ratio = (
        float(getattr(airframe.surface["wing"], k)) for k in ("area_m2", "aspect_ratio")
    )
    assert (area_m2, math.sqrt(area_m2 * ratio)) == pytest.approx((0.31, 1.8), rel=1e-3)
    check_wiring(bake_aircraft(airframe))
    assert (airframe.rotor, airframe.battery, airframe.board.motors) == ({}, None, None)


def test_the_guesses_behind_a_hash_are_those_in_use(bitwing, new):
    path = new(FIVE_INCH)
    before = bitwing("show", path, "--json").json
    path.write_text(re.sub(r"^# (\w+ = )", r"\1", path.read_text(), flags=re.M))
    after = bitwing("show", path, "--json").json
    assert (len(before["estimates"]), after["estimates"]) == (7, {})
    assert after["control"] == pytest.approx(before["control"], rel=0.002)
    assert after["max_current_a"] == pytest.approx(before["max_current_a"], rel=0.002)


def test_the_divider_keeps_a_large_battery_within_the_pins_range(new):
    path = new(multirotor("22x7.2", "6215 170Kv", "12S 16Ah", 12000, 1100))
    assert 12 * 4.35 / load_airframe(path).board.battery.divider < 3.3


def test_the_users_text_stays_text(new):
    name = 'a"\\ # [b] = {é}'
    options = multirotor("5x4.3\nx3", '2207 1750Kv "\n[air]', "4S 1500mAh\nx = 1", 650, 225)
    plain = tomllib.loads(new(FIVE_INCH).read_text("utf-8"))
    assert tomllib.loads(new(options, f"{name}.toml").read_text("utf-8")) == plain | {"name": name}


def test_it_never_replaces_a_file(bitwing, new):
    text = (path := new(FIVE_INCH)).read_text()
    assert bitwing("new", path, *BUILDS["f450"]).status == 2
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((*FIVE_INCH, "--mass-g", 2200), "thrust is 1.11 times the weight"),
        ((*FIVE_INCH, "--mass-g", 9000), "thrust is 0.27 times the weight"),
        ((*FIVE_INCH, "--mass-g", 65), "alone weigh over 160 g"),
        ((*FIVE_INCH, "--mass-g", "0.65"), "--mass-g is '0.65'"),
        ((*FIVE_INCH, "--frame-mm", 160), "propellers overlap"),
        ((*FIVE_INCH, "--battery", "4S 120mAh"), "battery would last"),
        ((*FIVE_INCH, "--battery", "4S"), "--battery '4S' must give the cells and the capacity"),
        ((*FIVE_INCH, "--battery", "4S 22.2V 1500mAh"), "not the voltage of 4S"),
        ((*FIVE_INCH, "--battery", "4S 6S 1500mAh"), "more than one number in S"),
        ((*FIVE_INCH, "--battery", "30S 1500mAh"), "at most 24 cells"),
        ((*FIVE_INCH, "--battery", "4S 1500mAh LiFe"), "not a LiPo"),
        ((*FIVE_INCH, "--motor", "2207"), "--motor '2207' must give one stator's size and its Kv"),
        ((*FIVE_INCH, "--motor", "2207 Kv 2010"), "can be read in two ways"),
        ((*FIVE_INCH, "--motor", "2207 00Kv"), "has a Kv of 0"),
        ((*FIVE_INCH, "--propeller", "1610"), "--propeller '1610' may mean"),
        ((*FIVE_INCH, "--rotors", 5), "4, 6 or 8"),
        ((*FIVE_INCH, "--span-mm", 900), "either --frame-mm"),
        ((*FIVE_INCH, "--like", "dlg"), "--like dlg takes --span-mm"),
        ((*FIVE_INCH, "--wing-area-dm2", 9), "is for a wing"),
        (FIVE_INCH[2:], "give --propeller too"),
        (("--span-mm", 900), "give --mass-g"),
        ((*wing(900, 400), "--rotors", 2), "one motor"),
        (wing(900, 400, area_dm2=300), "aspect ratio of 0.27"),
        (wing(1500, 2500, "3x2", "1104 4000Kv", "1S 500mAh"), "cannot hold its height"),
    ],
)
def test_what_cannot_fly_is_refused_and_nothing_is_written(bitwing, tmp_path, options, cause):
    result = bitwing("new", tmp_path / "own.toml", *options)
    assert (result.status, cause in result.err) == (2, True), result.err
    assert list(tmp_path.iterdir()) == []


def test_a_build_flashes(bitwing, new):
    flashed = bitwing("flash", new(FIVE_INCH), "--board", "virtual:m0", "--json")
    assert (flashed.status, flashed.json["mismatches"]) == (0, 0)


@pytest.mark.soak
@pytest.mark.parametrize("name", ["five-inch-4s", "lifter", "trainer"])
def test_a_build_flies_through_its_pins(bitwing, new, name):
    flown = bitwing("hil", new(BUILDS[name]), "--pins", "--seconds", 3, "--json")
    assert (flown.status, flown.json["overruns"]) == (0, 0)


@pytest.mark.soak
@pytest.mark.parametrize("name", BUILDS)
def test_a_build_flies_as_its_file_says_and_a_quarter_off(bitwing, new, tmp_path, name):
    path = new(BUILDS[name])
    usual, hard = ("glide", "back-stick") if name in WINGS else ("hover", "radio-loss")
    scenarios = [usual]
    for more, less in ((1.25, 0.75), (0.75, 1.25)):
        truth = f"[truth]\nmass_ratio = {more}\ninertia_ratio = {more}\ndrag_ratio = {more}\n"
        if "--motor" in BUILDS[name]:
            truth += f"thrust_ratio = {less}\n"
        text = re.sub(r"\[truth\]\n(.+\n)+", "", (FOLDER / f"{hard}.toml").read_text())
        (scenario := tmp_path / f"{more}.toml").write_text(f"{text}\n{truth}")
        scenarios.append(scenario)
    for scenario in scenarios:
        flown = bitwing("hil", path, "--board", "desktop", "--scenario", scenario)
        assert flown.status == 0, flown.out
