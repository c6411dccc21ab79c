"""What a user's own tick may do with its block."""

import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.vehicles.bake import bake_flyable
from bitwing.verify.holding import hold_tick
from bitwing.verify.made_up_flight import held_flights
from bitwing.verify.ticks import tick_operation
from bitwing_core.control import layout as at
from support import ROOT

EXAMPLE = (ROOT / "examples" / "own_tick.py").read_text()
LAST_LINE = EXAMPLE.count("\n") + 1
NO_PORT = "--board", "/dev/no-such-port"


@pytest.fixture
def with_line(tmp_path):
    def write(line):
        (path := tmp_path / "mine.py").write_text(f"{EXAMPLE}    {line}\n")
        return "--kernel", path

    return write


@pytest.mark.parametrize("command", ["hil", "flash", "verify"])
@pytest.mark.parametrize(
    ("line", "what"),
    [
        ("for n in range(6): block[at.SPARE + n] = 1", "the input time_us"),
        ("block[at.GYRO] = -block[at.GYRO]", "the input gyro_x_counts"),
        ("block[at.TILT_GAIN] >>= 1", "a constant"),
        ("block[0] = 0", "a constant"),
    ],
)
def test_a_store_outside_the_state_is_refused_with_its_line(
    bitwing, with_line, command, line, what
):
    result = bitwing(command, "quad", *NO_PORT, *with_line(line))
    assert result.status == 2
    assert f"mine.py:{LAST_LINE}: word " in result.err
    assert f"is {what}, which a tick may not change" in result.err


def test_so_is_one_whose_index_is_computed_and_only_if_it_strays(bitwing, with_line):
    strays = with_line("block[at.SPARE + 4 * block[at.MODE]] = 5")
    for command in (["flash", "quad", *NO_PORT], ["hil", "quad", "--seconds", "0.2"]):
        result = bitwing(*command, *strays)
        assert (result.status, "is the input time_us" in result.err) == (1, True)
    stays = with_line("block[at.SPARE + block[at.MODE]] = 5")
    assert bitwing("verify", "--cases", 1, *stays).status == 0


def test_a_spare_word_that_runs_away_in_a_long_flight_is_found(bitwing, with_line):
    # At full throttle it grows by 4,096 a tick, and so overflows after 2^19 ticks: 35 minutes.
    result = bitwing("verify", *NO_PORT, *with_line("block[at.SPARE + 1] += block[at.STICKS + 3]"))
    assert result.status == 1
    assert f"mine.py:{LAST_LINE}: " in result.err
    assert "throttle_channel=4095" in result.err
    assert "at call 524,2" in result.err


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_the_held_flights_are_armed_and_our_stages_bear_them(name):
    baked, tick = bake_flyable(load_airframe(name))
    for cases in held_flights(baked.control()):
        operation = tick_operation(baked.control(), tick)
        for case in cases:
            operation.answer(case)
        hold_tick(tick, operation.block)
        assert operation.block[at.MODE] == at.ARMED
