import itertools

import pytest

from bitwing.hil.scenario import FOLDER
from support import BOARDS, ROOT, installed_port

RUNS = [
    *itertools.product(["quad", "micro-quad"], ["hover", "gust", "low-battery", "radio-loss"]),
    *itertools.product(["glider"], ["glide", "turn", "stall"]),
]
OWN_TICK = ROOT / "examples" / "own_tick.py"


def passes(bitwing, airframe, scenario, board, *more):
    result = bitwing("hil", airframe, "--scenario", scenario, "--board", board, "--json", *more)
    assert (result.status, result.json["mismatches"], result.json["passed"]) == (0, 0, True)
    return result.json


@pytest.mark.parametrize(("run", "board"), list(zip(RUNS, itertools.cycle(BOARDS))))
def test_the_first_seconds_of_each_scenario_pass(bitwing, run, board):
    flown = passes(bitwing, *run, board, "--seconds", 3)
    assert flown["ticks"] == 750
    if run[0] == "quad":
        assert flown["temperatures"]["motor_1_k"] > flown["temperatures"]["battery_k"]


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("run", RUNS)
def test_each_whole_scenario_passes_on_each_board(bitwing, run, board):
    assert all(each["passed"] for each in passes(bitwing, *run, board)["expectations"])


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
    ],
)
def test_bad_usage_is_status_2(bitwing, arguments, message):
    result = bitwing("hil", *arguments)
    assert (result.status, message in result.err) == (2, True)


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
    assert result.json["first_mismatch"]["board"].startswith("hover_power_w = ")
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
