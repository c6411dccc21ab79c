"""A user's own tick: a list of stages, compiled and proved for its airframe."""

import csv
import math
import random
import re
import textwrap

import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import load_kernels
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.verify.ticks import tick_operation
from bitwing_core.control import layout as at
from support import ROOT, Signals

HEAD = """\
from math import cos, sin, tau
from typing import Annotated, NamedTuple
from bitwing.kernels import *
from bitwing_core.control import glider, multirotor
from bitwing_core.control.clock import Timing
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.pitot import PitotSettings
from bitwing_core.control.imu import Imu
from bitwing_core.control.inputs import ImuSample
from bitwing_core.control.outputs import Outputs
"""
FIRST_LINE = HEAD.count("\n") + 1
TAIL = "tick = [*multirotor.SENSE, mine, *multirotor.STAGES[len(multirotor.SENSE):]]\n"
NO_PORT = "--board", "/dev/no-such-port"


@pytest.fixture
def with_stage(tmp_path):
    def write(source, tail=TAIL):
        (path := tmp_path / "mine.py").write_text(HEAD + textwrap.dedent(source) + "\n" + tail)
        return "--kernel", path

    return write


REFUSED = {
    "an input": (
        "def mine(sample: ImuSample):\n  sample.gyro_counts = (0, 0, 0)",
        1,
        "`gyro_counts` is an input, which a tick may not change",
    ),
    "a setting": (
        "def mine(timing: Timing):\n  timing.period_us = 5",
        1,
        "only the fields of a State",
    ),
    "a block": ("def mine(block: Words):\n  block[1] = 0", 0, "annotate `block` as a State"),
    "another vehicle's settings": (
        "def mine(pitot: PitotSettings): pass",
        0,
        "`pitot` is a PitotSettings, which neither this vehicle's settings nor an earlier stage gives",
    ),
    "a zero divisor": (
        "def mine(imu: Imu):\n  imu.rate_rad_s /= imu.specific_force_g.z",
        1,
        "this divisor may be -15.9995 to 16",
    ),
    "what cannot be proved": (
        "def mine(imu: Imu, outputs: Outputs):\n  outputs.status |= root(imu.accepted_counts[0]) & 1",
        1,
        "root may be given -32,768 to 32,767",
    ),
}


@pytest.mark.parametrize("command", ["hil", "flash", "verify", "build"])
@pytest.mark.parametrize(("source", "line", "message"), REFUSED.values(), ids=REFUSED)
def test_a_faulty_stage_is_refused_with_its_line(
    bitwing, with_stage, command, source, line, message
):
    options = ["--viper"] if command == "build" else NO_PORT
    result = bitwing(command, "quad", *options, *with_stage(source))
    assert (result.status, f"mine.py:{FIRST_LINE + line}: " in result.err) == (2, True), result.err
    assert message in result.err


OLD_TICKS = [
    "from bitwing_core.control.sensors import sense",
    "from bitwing_core.control.multirotor import fly_rotors",
    "@kernel\ndef tick(block: Words) -> None:\n  block[10] = 0",
]


@pytest.mark.parametrize("source", OLD_TICKS)
def test_a_tick_of_the_first_release_is_told_what_to_become(bitwing, with_stage, source):
    result = bitwing("hil", "quad", *with_stage(source, ""))
    assert (result.status, "list of stages" in result.err, "changelog" in result.err) == (
        2,
        True,
        True,
    )


def delay_line(length):
    return f"""\
        class Past(State):
            rates: Annotated[tuple[float, ...], Real(-160, 160, step=2e-5), Size({length})]
        def mine(past: Past, imu: Imu) -> None:
            past.rates = (imu.rate_rad_s.x, *past.rates[:-1])
    """


def test_a_tick_keeps_as_much_state_as_it_declares_and_its_log_shows_it(
    bitwing, with_stage, tmp_path
):
    log, table = tmp_path / "log", tmp_path / "log.csv"
    flown = bitwing(
        "hil", "quad", "--seconds", 1.2, "--log", log, *with_stage(delay_line(250)), "--json"
    )
    assert (flown.status, flown.json["mismatches"]) == (0, 0)
    (tmp_path / "mine.py").unlink()
    assert bitwing("replay", log, "--csv", table).status == 0
    with table.open() as file:
        rows = list(csv.DictReader(file))
    assert [row["rates_250"] for row in rows[249:]] == [
        row["roll_rate_rad_s"] for row in rows[:-249]
    ]
    assert len({row["rates_250"] for row in rows}) > 10


def moving_average(length):
    average = "    imu.rate_rad_s = Vector(sum(past.rates) / len(past.rates), 0, 0)\n"
    return textwrap.dedent(delay_line(length)) + average


def test_an_average_of_300_samples_fits_a_picos_ram(bitwing, with_stage):
    result = bitwing("hil", "quad", "--seconds", 0.12, *with_stage(moving_average(300)), "--json")
    assert (result.json["ticks"], result.json["mismatches"]) == (30, 0)


def test_a_tick_too_large_for_the_board_says_so(bitwing, with_stage):
    result = bitwing("hil", "quad", "--board", "virtual:m4f", *with_stage(moving_average(880)))
    assert (result.status, "too little RAM for this" in result.err) == (3, True)


def test_state_past_the_limit_is_refused(bitwing, with_stage):
    result = bitwing("build", "--viper", *with_stage(delay_line(1000)))
    assert (result.status, "more than 1,000 numbers" in result.err) == (2, True)


def test_a_field_whose_name_is_taken_gets_its_records(with_stage):
    _, path = with_stage("""\
        class Mine(State):
            mode: Annotated[int, Between(0, 9)]
            collective: Annotated[float, Real(0, 1)]
        def mine(state: Mine) -> None:
            state.mode = 7
    """)
    aircraft = bake_aircraft(load_airframe("quad"), [load_kernels(path)])
    signals = Signals(aircraft.tick, block := aircraft.new_block())
    aircraft.tick.run(block)
    assert (signals["mine_mode"], signals["mode"]) == (7, at.DISARMED)
    assert (
        aircraft.tick.signals["mine_collective"].place < aircraft.tick.signals["collective"].place
    )


NOTCH = """\
    Rates = Annotated[Vector, Real(-400, 400, step=1e-4, within=0.01)]
    class Notch(State):
        first: Rates
        second: Rates
    def mine(state: Notch, imu: Imu, timing: Timing) -> None:
        angle = tau * 50 * timing.period_us / 1e6
        b0 = 1 / (1 + sin(angle) / 4)
        rate = imu.rate_rad_s
        imu.rate_rad_s = out = b0 * rate + state.first
        state.first = -2 * cos(angle) * b0 * (rate - out) + state.second
        state.second = b0 * rate - (2 * b0 - 1) * out
"""


@pytest.mark.parametrize(("hertz", "gain"), [(50, 0), (2, 1)])
def test_a_notch_is_tuned_from_the_airframes_loop_rate(with_stage, hertz, gain):
    aircraft = bake_aircraft(load_airframe("quad"), [load_kernels(with_stage(NOTCH)[1])])
    signals, rates = Signals(aircraft.tick, block := aircraft.new_block()), []
    for tick in range(500):
        block[at.TIME], block[at.FRESH] = tick * 4000, at.FRESH_IMU
        block[at.GYRO] = round(math.degrees(16.4) * math.sin(math.tau * hertz * tick / 250))
        aircraft.tick.run(block)
        rates.append(signals["roll_rate_rad_s"])
    assert max(rates[250:]) == pytest.approx(gain, abs=0.005)


def test_a_tick_is_verified_against_floats_and_fails_beyond_within(bitwing, with_stage):
    sound = bitwing("verify", "--cases", 1, *with_stage(NOTCH), "--json")
    assert (sound.status, sound.json["proved"]) == (0, {"tick": True})
    assert 0 < sound.json["worst_errors"]["tick"] < 3
    rough = with_stage(NOTCH.replace("step=1e-4", "step=0.1"))
    assert bitwing("verify", "--cases", 1, *rough).status == 1
    refused = bitwing("flash", "quad", *NO_PORT, *rough)
    assert (refused.status, "from floats at case" in refused.err) == (1, True)


def test_floats_that_round_to_the_other_side_of_a_threshold_are_no_fault():
    """At case 679 of this flight, only the floats still believe the pitot."""
    operation = tick_operation(bake_aircraft(load_airframe("flying-wing")))
    errors = [
        operation.errors(case, operation.answer(case))
        for case in operation.sequence(720, random.Random(5))
    ]
    assert [n for n in range(633, 720) if not errors[n]] == [679]
    assert max(each["angle_of_attack_deg"] for each in errors if each) < 0.2


def test_a_gliders_tick_takes_what_an_earlier_stage_returns(bitwing, with_stage):
    source = """\
        class Fastest(State):
            speed_ratio: Annotated[float, Real(0, 4, step=1e-3)]
        def mine(state: Fastest, flow: Flow) -> None:
            state.speed_ratio = max(state.speed_ratio, flow.indicated_speed)
    """
    options = with_stage(source, "tick = [*glider.STAGES, mine]\n")
    assert bitwing("hil", "glider", "--seconds", 0.3, *options).status == 0
    (row,) = bitwing("bench", *options, "--json").json["rows"]
    assert (row["name"], row["heap_bytes"], row["baseline_heap_bytes"] > 0) == ("tick", 0, True)


@pytest.mark.slow
def test_a_tick_too_large_for_native_floats_is_timed_alone(bitwing, with_stage):
    source = "class Mix(State):\n    mix: Annotated[float, Real(-40, 40, step=1e-2)]\n"
    source += "def mine(state: Mix, imu: Imu) -> None:\n    mix = state.mix\n"
    source += "    mix = coarse(mix * 0.3 + imu.rate_rad_s.x, 1e-2)\n" * 1000
    options = with_stage(source + "    state.mix = mix\n")
    (row,) = bitwing("bench", *options, "--json").json["rows"]
    assert (row["ours"] > 5000, row["baseline"], row["speedup"]) == (True, None, None)


def test_viper_shows_the_formats_of_a_ticks_fields(bitwing):
    shown = bitwing("build", "--viper", "--kernel", ROOT / "examples" / "own_tick.py").out
    (line,) = (each for each in shown.splitlines() if re.match("#.*largest_roll_rate_rad_s", each))
    assert line.split()[-5:] == ["0", "to", "40", "Q10", "0.00098"]
