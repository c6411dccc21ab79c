"""Each file is flown as the vehicle that it describes, under any names, or its owner is told."""

import io

import pytest

from airframe_files import (
    GLIDER,
    MOTOR_GLIDER,
    NO_TICK,
    PUSHER,
    QUAD,
    edited,
    ring_of_mounts,
    saved,
)
from bitwing.airframe.bake import image_of
from bitwing.airframe.reader import load_airframe
from bitwing.deploy.heading import described, packed
from bitwing.vehicles.flyable import bake_aircraft, bake_for_board
from bitwing_core.baked import read_image
from wings import DLG, FLYING_WING, TWO_METRE

NO_MOTOR = "it needs [rotor.pusher.motor]"
MAIN = QUAD["rotor"]["main"]
GLIDER_TICK, QUAD_TICK = (f"bitwing_core.control.{name}_tick" for name in ("glider", "quad"))


def test_an_aeroplane_with_no_motor_table_is_flashed_with_its_kernels_alone(bitwing, tmp_path):
    flashed = bitwing("flash", saved(tmp_path, NO_TICK), "--board", "virtual:m0", "--json")
    assert (flashed.status, flashed.json["tick"], flashed.json["ring_seconds"]) == (0, None, None)
    assert {"rotor_load", "wing_load"} < flashed.json["operations"].keys()
    assert not [name for name in flashed.json["written"] if "tick" in name]
    assert NO_MOTOR in flashed.json["notes"][0]
    assert NO_MOTOR in flashed.err


@pytest.mark.slow
def test_no_command_takes_a_motor_glider_for_a_glider(bitwing, tmp_path):
    path, log = saved(tmp_path, MOTOR_GLIDER), tmp_path / "glide.bwlog"
    flashed = bitwing("flash", path, "--board", "virtual:m0", "--json")
    assert (flashed.status, flashed.json["tick"]) == (0, "bitwing_core.control.aeroplane_tick")
    flown = bitwing("hil", path, "--scenario", "cruise", "--seconds", 0.5, "--json")
    assert (flown.status, flown.json["mismatches"]) == (0, 0)
    assert bitwing("verify", path, "--operation", "glider_tick").status == 2
    log.write_bytes(packed(described(bake_aircraft(load_airframe("glider")))))
    assert bitwing("replay", log, "--airframe", path).status == 2


@pytest.mark.parametrize(
    ("table", "changes", "reason"),
    [
        (DLG, {"surface.wing.position_mm": [120, 325, -22]}, "unstable"),
        (FLYING_WING, {"surface.wing.moment_coefficient": -0.2}, "cannot trim"),
        (TWO_METRE, {"surface.wing.dihedral_deg": 0}, "dihedral_deg"),
        (FLYING_WING, {"mass.body.mass_g": 4000}, "cannot hold its height"),
        (DLG, {"control.radio.mode.high": "rate"}, "high is rate; it must be cruise or angle"),
    ],
)
def test_flash_refuses_a_wing_that_could_not_be_flown(bitwing, tmp_path, table, changes, reason):
    flashed = bitwing("flash", saved(tmp_path, table, changes), "--board", "virtual:m0")
    assert (flashed.status, reason in flashed.err, "Writing" in flashed.err) == (2, True, False)


@pytest.mark.parametrize(
    ("table", "changes", "reason"),
    [
        (MOTOR_GLIDER, {"rotor.pusher.motor": None, "battery": None}, NO_MOTOR),
        (MOTOR_GLIDER, {"rotor.pusher.mounts": None}, "points up unless"),
        (MOTOR_GLIDER, {"rotor.pusher.mounts": [{"spin": "cw"}]}, "points up unless"),
        (GLIDER, {"surface.tail.control": None}, "`control` for pitch"),
        (MOTOR_GLIDER, {"battery": None}, "[battery]"),
        (QUAD, {"rotor.main.mounts": None}, "[rotor.main] has no mounts"),
        (QUAD, {"rotor.main.motor": None}, "[rotor.main.motor] or [rotor.main.stand]"),
        (QUAD, {"battery": None}, "[battery]"),
        (QUAD, {"mass": None}, "[mass.body]"),
        (QUAD, {"rotor.main.mounts": ring_of_mounts(12)}, "four, six or eight"),
        (
            QUAD,
            {"rotor.pusher": PUSHER, "surface": GLIDER["surface"]},
            "[rotor.pusher] has a mount",
        ),
        (QUAD, {"rotor.main.mounts": MAIN["mounts"] + PUSHER["mounts"] * 2}, "does not lift"),
        (
            QUAD,
            {"rotor.main.mounts": [m | {"thrust_axis": [0, 0, 1]} for m in MAIN["mounts"]]},
            "no rotor lifts it",
        ),
    ],
)
def test_a_layout_with_no_tick_builds_its_kernels_and_says_why(
    bitwing, tmp_path, table, changes, reason
):
    built = bitwing("build", saved(tmp_path, table, changes), "--viper", "--json")
    assert (built.status, "_tick.py" in built.json["viper"]) == (0, False)
    assert "has no control tick" in built.err
    assert reason in built.json["notes"][0]


@pytest.mark.parametrize(
    ("table", "changes", "tick", "undriven"),
    [
        (QUAD, {"surface.tail": GLIDER["surface"]["tail"]}, QUAD_TICK, "[surface.tail]"),
        (
            GLIDER,
            {
                "wheel.fan": {"axis": [1, 0, 0], "radius_m": 0.1, "shaft": {"held": True}},
                "wheel.fan.lumped": {"thrust_coefficient": 0.1, "torque_coefficient": 0.01},
            },
            GLIDER_TICK,
            "[wheel.fan]",
        ),
    ],
)
def test_a_part_that_the_tick_does_not_drive_is_named(
    bitwing, tmp_path, table, changes, tick, undriven
):
    built = bitwing("build", saved(tmp_path, table, changes), "--viper")
    assert (built.status, tick.replace(".", "/") in built.out) == (0, True)
    assert f"no output for {undriven}" in built.err


@pytest.mark.parametrize("name", ["quad", "micro-quad", "glider"])
def test_a_bundled_airframe_needs_no_note(bitwing, name):
    assert bitwing("show", name, "--json").json["notes"] == []


AWKWARD = "🚁 \"a\" 'b' \\n\\ \0\x01\n\t\x7f é\u2028 $\\x$ {} %s [b]"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [AWKWARD, QUAD_TICK, pytest.param("🚁" * 64, marks=pytest.mark.soak)],
    ids=["awkward", "the tick's", "longest"],
)
def test_any_name_is_flashed_flown_logged_and_replayed(bitwing, tmp_path, name):
    path, log = saved(tmp_path, QUAD, {"name": name, "rotor": {name: MAIN}}), tmp_path / "log"
    flashed = bitwing("flash", path, "--board", "virtual:m4f", "--json")
    assert (flashed.status, flashed.json["mismatches"]) == (0, 0)
    assert {"quad_tick", "rotor_load"} < flashed.json["operations"].keys()
    assert bitwing("hil", path, "--seconds", "0.15", "--log", log).status == 0
    replayed = bitwing("replay", log, "--ulog", tmp_path / "out.ulg", "--json")
    assert (replayed.status, replayed.json["airframe"]) == (0, name)


def test_the_most_parts_with_the_longest_names_read_back(tmp_path):
    names = ["\x01" * 63 + chr(ord("A") + n) for n in range(32)]
    rotors = dict.fromkeys(names[:16], edited(MAIN, {"sweep": None}))
    surfaces = dict.fromkeys(names[16:], GLIDER["surface"]["tail"])
    path = saved(tmp_path, QUAD, {"rotor": rotors, "surface": surfaces})
    image = image_of(bake_for_board(load_airframe(path)))
    assert [part.name for part in read_image(io.BytesIO(image)).parts] == names


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": ""}, "name: String should have at least 1 character"),
        ({"rotor": {"": MAIN}}, "at least 1 character"),
        ({"rotor": {"x" * 65: MAIN}}, "at most 64 characters"),
        ({"surface.main": GLIDER["surface"]["tail"]}, "two rotors or surfaces named 'main'"),
    ],
)
def test_a_name_that_cannot_work_is_refused_on_loading(bitwing, tmp_path, changes, message):
    result = bitwing("flash", saved(tmp_path, QUAD, changes), "--board", "virtual:m0")
    assert (result.status, message in result.err) == (2, True)
