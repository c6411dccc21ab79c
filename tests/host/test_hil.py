import itertools
import shlex

import pytest

from airframe_files import bundled, edited, saved
from bitwing.hil.scenario import FOLDER
from bitwing_core.control import layout as at
from flights import MULTIROTORS, Flown, at_s, baked
from support import BOARDS, ROOT, installed_port

RUNS = [
    *itertools.product(["quad", "micro-quad"], ["hover", "gust", "low-battery", "radio-loss"]),
    *itertools.product(["five-inch"], ["chop", "slope", "crash"]),
    *itertools.product(["glider"], ["glide", "turn", "stall"]),
]
RATES_HZ = {"quad": 250, "micro-quad": 500, "five-inch": 1000, "glider": 250}
OWN_TICK = ROOT / "examples" / "own_tick.py"


def passes(bitwing, airframe, scenario, board, *more):
    result = bitwing("hil", airframe, "--scenario", scenario, "--board", board, "--json", *more)
    assert (result.status, result.json["mismatches"], result.json["passed"]) == (0, 0, True)
    return result.json


@pytest.mark.slow
@pytest.mark.parametrize(("run", "board"), list(zip(RUNS, itertools.cycle(BOARDS))))
def test_the_first_seconds_of_each_scenario_pass(bitwing, run, board):
    flown = passes(bitwing, *run, board, "--seconds", 3)
    assert flown["ticks"] == 3 * RATES_HZ[run[0]]
    if run[0] == "quad":
        assert flown["temperatures"]["motor_1_k"] > flown["temperatures"]["battery_k"]


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("run", RUNS)
def test_each_whole_scenario_passes_on_each_board(bitwing, run, board):
    assert all(each["passed"] for each in passes(bitwing, *run, board)["expectations"])


def test_an_octocopters_tick_fits_the_smallest_board(bitwing):
    passes(bitwing, MULTIROTORS["octo"], "hover", "virtual:m4f", "--seconds", "0.2")


def test_a_users_scenario_can_fail(bitwing, tmp_path):
    scenario = tmp_path / "mine.toml"
    scenario.write_text((FOLDER / "gust.toml").read_text() + "[[event]]\nat_s = 0.1\nimu = false\n")
    result = bitwing("hil", "quad", "--scenario", scenario, "--seconds", 1, "--json")
    assert (result.status, result.json["mismatches"], result.json["passed"]) == (1, 0, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["glider", "--scenario", "hover"], "is for a multirotor"),
        (["quad", "--scenario", "loop"], "radio-loss"),
        (["quad", "--seconds", "-1"], "--seconds"),
        (["quad", "--runs", "2"], "--board desktop"),
        (["quad", "--board", "desktop", "--runs", "0"], "from 1 to"),
        (["quad", "--board", "desktop", "--runs", "2", "--log", "x"], "--seed"),
    ],
)
def test_bad_usage_is_status_2(bitwing, arguments, message):
    result = bitwing("hil", *arguments)
    assert (result.status, message in result.err) == (2, True)


OWN_SCENARIO = """format = 1
vehicle = "multirotor"
seconds = 1
expect = [{ signal = "climb_m_s", from_s = 0.5, least = -0.25 }]
"""


def test_many_runs_give_the_worst_and_a_command_that_repeats_a_failure_on_a_board(
    bitwing, tmp_path
):
    (path := tmp_path / "my flight.toml").write_text(OWN_SCENARIO + "truth.mass_ratio = [0.8, 1.4]")
    command = "hil", "quad", "--scenario", path, "--board", "desktop"
    result = bitwing(*command, "--runs", 6, "--seed", 10, "--json")
    found = result.json
    assert (result.status, found["runs"], found["passed"]) == (1, 6, False)
    singly = [bitwing(*command, "--seed", seed, "--json").json for seed in range(10, 16)]
    failed = [seed for seed, each in enumerate(singly, 10) if not each["passed"]]
    assert [each["seed"] for each in found["failures"]] == failed
    assert 0 < found["failed_runs"] == len(failed) < 6
    lowest = min(each["expectations"][0]["seen"][0] for each in singly)
    assert found["expectations"][0]["seen"][0] == lowest
    assert len({each["truth"]["mass_ratio"] for each in singly}) == 6
    on_board = bitwing(*shlex.split(found["failures"][0]["command"])[1:], "--json").json
    assert (on_board["mismatches"], on_board["passed"]) == (0, False)
    assert on_board["expectations"] == singly[failed[0] - 10]["expectations"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("truth.mass_ratio = [1.2, 0.8]", "a pair [low, high]"),
        ("truth.mass_ratio = 0", "mass_ratio"),
        ('truth.airframe = "glider"', "names glider"),
        ('truth.airframe = "nowhere.toml"', "nowhere.toml"),
        ("event = [{ at_s = 0, motor_fails = 5 }]", "fails motor 5"),
        ('event = [{ at_s = 0, mode = "loop" }]', "angle or height or rate"),
        ('event = [{ at_s = 0, barometer = "odd" }]', "frozen"),
        ('event = [{ at_s = 0, mode = "cruise" }]', "has only angle, height, rate"),
        ('event = [{ at_s = 0, imu = "blocked" }]', "frozen"),
        ('start = "discus"', "it must be air or ground"),
        ("truth.centre_aft_chords = 0.1", "no multirotor can follow"),
        ('start = "ground"\nheight_m = 5', "takes no height_m"),
    ],
)
def test_a_scenario_that_cannot_be_flown_says_why(bitwing, tmp_path, more, message):
    (path := tmp_path / "own.toml").write_text(OWN_SCENARIO + more)
    result = bitwing("hil", "quad", "--scenario", path, "--board", "desktop")
    assert (result.status, message in result.err) == (2, True), result.err


def test_a_run_that_would_not_arm_says_why(bitwing, tmp_path):
    (path := tmp_path / "own.toml").write_text(OWN_SCENARIO + "charge = 0.02")
    result = bitwing("hil", "quad", "--scenario", path, "--board", "desktop")
    assert (result.status, "it would not arm (low_battery)" in result.out) == (1, True)


_RECEIVING = {key: bundled("five-inch")["board"][key] for key in ("imu", "receiver")}
_BARE_GLIDER = edited(bundled("dlg"), {"board": _RECEIVING | {"servos": {"pins": [6, 7, 8, 9]}}})


def test_a_sensor_that_is_not_wired_reads_nothing_whatever_the_scenario_says(tmp_path):
    bare = {
        "board": _RECEIVING | {"motors": bundled("five-inch")["board"]["motors"]},
        "control.navigation": True,
        "control.sensors.battery_counts_per_v": 1805,
    }
    mending = at_s(0, barometer=True, battery=True, gps=True, compass=True)
    aircraft = baked(saved(tmp_path, bundled("five-inch"), bare))
    flown = Flown(aircraft, 0.03, mending, compiled=False)
    assert not flown.blocks[:, [at.PRESSURE, at.BATTERY, at.SATELLITES, at.COMPASS]].any()


def test_a_wing_with_no_pitot_is_flown_and_judged_without_one(bitwing, tmp_path):
    options = "--scenario", "back-stick", "--board", "desktop", "--seconds", 1.2, "--json"
    found = bitwing("hil", saved(tmp_path, _BARE_GLIDER), *options).json
    (fault,) = (each for each in found["expectations"] if each["signal"] == "pitot_fault")
    assert (fault["seen"], found["passed"]) == ([1, 1], True)


@pytest.mark.parametrize("name", ["dlg", "flying-wing"])
def test_a_wing_starts_at_its_reference_speed(name):
    assert Flown(name, 0.01, compiled=False)["speed_ratio"][0] == pytest.approx(1, abs=0.002)


def test_one_wrong_bit_in_the_boards_state_is_caught_and_named_again_by_replay(bitwing, tmp_path):
    boot = """
        import bitwing_board.tick as module
        tick, ticks = module.tick, [0]
        def tick_with_a_fault(block):
            tick(block)
            block[len(block) - 1] ^= ticks[0] == 70
            ticks[0] += 1
        module.tick = tick_with_a_fault
    """
    with installed_port(files={"boot.py": boot}) as port:
        result = bitwing(
            "hil", "quad", "--board", port, "--seconds", "0.5", "--log", tmp_path / "log", "--json"
        )
    assert (result.status, result.json["first_mismatch"]["tick"]) == (1, 70)
    assert result.json["first_mismatch"]["board"].startswith("slow_yaw_demand = ")
    replayed = bitwing("replay", tmp_path / "log", "--json")
    assert (replayed.status, replayed.json["first_mismatch"]) == (1, 70)


def test_a_users_tick_is_flown_flashed_and_replayed(bitwing, tmp_path):
    log, table = tmp_path / "log", tmp_path / "table.csv"
    passes(
        bitwing, "quad", "hover", "virtual:m4f", "--kernel", OWN_TICK, "--seconds", 1, "--log", log
    )
    assert bitwing("replay", log, "--csv", table, "--json").json["passed"]
    headings, *rows = table.read_text().splitlines()
    assert (len(rows), "largest_roll_rate_rad_s" in headings) == (250, True)
    flashed = bitwing("flash", "quad", "--board", "virtual:m0", "--kernel", OWN_TICK)
    assert (flashed.status, "own_tick. The ring holds at least the last" in flashed.out) == (
        0,
        True,
    )
