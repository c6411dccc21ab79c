"""Replay of logs as they were flown, cut, damaged and joined."""

import itertools
import os
import random
import tracemalloc

import numpy as np
import pytest
from pyulog import ULog

from bitwing import commands
from bitwing.airframe.reader import BUNDLED_FOLDER
from bitwing.compiler.real.build import MAX_STATE_WORDS
from bitwing.errors import InputError
from bitwing.logs.replay import Gap, Log
from bitwing.output import csv_writer
from bitwing.vehicles.multirotor import Multirotor
from bitwing_core.control import layout as at
from bitwing_core.control import multirotor
from bitwing_core.control.recording import CHECKPOINT, COUNT_MASK, EXTENT
from flight_logs import (
    ENGINES,
    OWN_TICK,
    aircraft_of,
    fed,
    joined,
    recorded,
    replayed,
    rows_of,
    taken_apart,
    traced,
)
from support import STORED

QUAD_1 = STORED / "quad-version-1.bwlog"
PREAMBLE = """\
from typing import Annotated
from bitwing.kernels import Real, State
from bitwing_core.control import multirotor
from bitwing_core.control.inputs import ImuSample
from bitwing_core.control.outputs import Outputs
from bitwing_core.fixed.formats import Columns
from bitwing_core.fixed.words import Between, Size
"""
# It adds 7 us to one pulse from tick 100 on. Its count comes first, so every other field moves.
LATER = """
class Count(State):
    count: Annotated[int, Between(0, 10_000)]

def count(state: Count) -> None:
    state.count = min(state.count + 1, 10_000)

def add(state: Count, outputs: Outputs) -> None:
    if state.count > 100:
        first, second, third = outputs.pulses_us[:3]
        outputs.set_pulses((first, second, third + 7))

tick = [count, *multirotor.STAGES, add]
"""


@pytest.fixture
def replay(bitwing, tmp_path):
    """Runs the command on a log of these bytes."""

    def run(data, *options):
        (tmp_path / "log").write_bytes(data)
        return bitwing("replay", tmp_path / "log", *options)

    return run


@pytest.fixture
def native(monkeypatch):
    """Machine code repays its compiling over many replays, even of a short log."""
    monkeypatch.setattr("bitwing.logs.replay.LONG_BYTES", ENGINES["native"])


@pytest.fixture
def heavy(tmp_path):
    text = (BUNDLED_FOLDER / "quad.toml").read_text()
    (path := tmp_path / "heavy.toml").write_text(text.replace("mass_kg = 2.0", "mass_kg = 2.42"))
    return path


def tick_file(folder, source, name="changed"):
    (path := folder / f"{name}.py").write_text(PREAMBLE + source)
    return path


def counts(found):
    return found.ticks, found.mismatches, found.gaps


def ticks_in(page):
    return page[EXTENT] & COUNT_MASK


def assert_replays_exactly(data, blocks):
    signals = np.r_[at.STATUS : at.CONSTANTS, at.STATE : blocks.shape[1]]
    for engine in ENGINES:
        found, rows = traced(data, engine)
        assert counts(found) == (len(blocks), 0, 0)
        assert np.array_equal(np.array(rows)[:, signals], blocks[:, signals])


def test_a_log_cut_at_any_byte_gives_its_whole_pages_and_one_gap(native):
    data = recorded(ticks=150)[0]
    heading, pages = taken_apart(data)
    flown = pages[:-1]
    ends = list(itertools.accumulate((4 * len(page) for page in flown), initial=len(heading)))[1:]
    assert len(flown) == 2
    for size in range(len(heading)):
        with pytest.raises(InputError, match="cut off within its heading"):
            replayed(data[:size])
    # Cuts within a page that follows a whole one cost a replay each, so only some are tried.
    near_ends = [end + step for end in (*ends, len(data) - 21) for step in range(-20, 21)]
    for size in [*range(len(heading), ends[0]), *range(ends[0], len(data), 23), *near_ends]:
        whole = sum(ticks_in(page) for page, end in zip(flown, ends, strict=True) if end <= size)
        assert counts(replayed(data[:size])) == (whole, 0, 1)
    assert counts(replayed(data)) == (150, 0, 0)


def test_damage_anywhere_is_a_gap_or_harmless_and_never_a_mismatch(native):
    data, chooser, losses = recorded()[0], random.Random(1), set()
    for _ in range(60):
        place = chooser.randrange(len(data))
        flipped = bytes([data[place] ^ 1 << chooser.randrange(8)])
        middle = chooser.choice([b"", flipped, chooser.randbytes(9)])
        found = replayed(data[:place] + middle + data[place + 1 :])
        assert (found.mismatches, found.damaged_bytes > 0) == (0, True)
        assert found.gaps == 1 or found.ticks == 300
        losses.add(300 - found.ticks)
    assert losses == set(map(ticks_in, taken_apart(data)[1]))


@pytest.mark.parametrize(("name", "scenario"), [("quad", "gust"), ("glider", "stall")])
def test_both_engines_give_what_flew_and_a_long_log_replays(name, scenario):
    data, blocks = recorded(name, scenario)
    assert_replays_exactly(data, blocks)
    assert counts(replayed(data * 200)) == (60_000, 0, 0)


def test_memory_does_not_grow_with_the_log(tmp_path):
    peaks = []
    for copies in (400, 400, 1200):
        (tmp_path / "log").write_bytes(recorded()[0] * copies)
        tracemalloc.start()
        commands.replay(tmp_path / "log", ulog=os.devnull)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 500_000


def test_a_tampered_record_or_checkpoint_is_found_at_its_tick_by_both_engines():
    heading, pages = taken_apart(recorded()[0])
    second = ticks_in(pages[0])
    first_record = CHECKPOINT + len(aircraft_of("quad").tick.state)
    for place in (CHECKPOINT + 1, first_record, first_record + 2):
        tampered = [list(page) for page in pages]
        tampered[1][place] ^= 64
        plain, native = (traced(joined(heading, tampered), engine) for engine in ENGINES)
        assert plain == native
        assert (plain[0].first_mismatch, plain[0].gaps) == (second, 0)


def test_exports_hold_every_signal_and_ulog_reads_back(replay, tmp_path):
    data, blocks = recorded(ticks=200)
    table, ulog, picture = (tmp_path / f"a.{suffix}" for suffix in ("csv", "ulg", "png"))
    assert replay(data, "--csv", table, "--ulog", ulog, "--plot", picture).status == 0
    rows = rows_of(table)
    assert [int(row["pulse_1_us"]) for row in rows] == blocks[:, at.PULSES].tolist()
    assert float(rows[-1]["time_s"]) == pytest.approx(24 * 0.08 + 175 * 0.004)
    assert np.mean([float(row["specific_force_z_g"]) for row in rows]) == pytest.approx(-1, abs=0.1)
    topic = ULog(str(ulog)).get_dataset("bitwing_tick").data
    assert topic["timestamp"][-1] == 2_620_000
    for name in list(rows[0])[1:]:
        assert topic[name] == pytest.approx(np.array([float(row[name]) for row in rows]))
    assert picture.stat().st_size > 10_000
    assert replay(data, "--csv", tmp_path / "log").status == 2


@pytest.mark.parametrize(
    ("log", "options"),
    [
        ("five-inch-version-2", ("--airframe", "quad")),
        ("own-tick-version-1", ("--airframe", STORED / "quad-format-1.toml", "--kernel", OWN_TICK)),
    ],
)
def test_the_length_of_a_stretch_changes_no_result(replay, tmp_path, monkeypatch, log, options):
    data, results = (STORED / f"{log}.bwlog").read_bytes(), []
    monkeypatch.setattr("bitwing.logs.variants._PAGES_AT_ONCE", 2)
    monkeypatch.setattr("bitwing.logs.export._ROWS_AT_ONCE", 100)
    for ticks in (1, 10_000):
        monkeypatch.setattr("bitwing.logs.replay.STRETCH_TICKS", ticks)
        result = replay(data, *options, "--csv", tmp_path / "a.csv")
        results.append((result.out, (tmp_path / "a.csv").read_text()))
    assert "largest change" in result.out
    assert results[0] == results[1]


@pytest.mark.parametrize("count", [0, 1, 200])
def test_a_csv_has_twelve_digits_of_each_value_however_many_repeat(tmp_path, count):
    values = [0.0, -0.0, np.nan, np.inf, 1 / 3, -(2.0**-20), 1e12, 1500.0]
    rows = np.random.default_rng(0).choice(values, (count, 3))
    with csv_writer(tmp_path / "a.csv", "abc") as write:
        write(rows)
    cells = [["" if np.isnan(value) else f"{value:.12g}" for value in row] for row in rows]
    assert (tmp_path / "a.csv").read_text().splitlines() == ["a,b,c", *map(",".join, cells)]


def test_a_pipe_is_refused():
    reading, writing = os.pipe()
    os.close(writing)
    with open(reading, "rb") as pipe, pytest.raises(InputError, match="save the log to a file"):
        Log(pipe, "the log")


def test_a_users_tick_replays_without_its_file_and_exports_its_fields(replay, tmp_path):
    (path := tmp_path / "mine.py").write_text(OWN_TICK.read_text())
    data = recorded(kernel=path)[0]
    path.unlink()
    found = replay(data, "--csv", tmp_path / "a.csv", "--json").json
    assert (found["passed"], found["same_code"], found["ticks"]) == (True, True, 300)
    rows = rows_of(tmp_path / "a.csv")
    largest = max(abs(float(row["roll_rate_rad_s"])) for row in rows)
    assert float(rows[-1]["largest_roll_rate_rad_s"]) == pytest.approx(largest, abs=1e-3)
    refused = replay(data, "--airframe", "quad")
    assert (refused.status, "give that with --kernel" in refused.err) == (2, True)


def test_wording_leaves_a_tick_the_same_code_and_arithmetic_does_not(replay, tmp_path):
    data, source = recorded(kernel=OWN_TICK)[0], OWN_TICK.read_text()
    reworded = source.replace("peak", "top").replace("Peak", "Top").replace("None:", "None:  # So.")
    for text, same in ((reworded, True), (source.replace("rad_s.x", "rad_s.y"), False)):
        (tmp_path / "other.py").write_text(text)
        found = replay(data, "--kernel", tmp_path / "other.py", "--json").json
        assert (found["same_code"], found["passed"]) == (same, True)
        assert list(found["changed_signals"]) == ([] if same else ["largest_roll_rate_rad_s"])


@pytest.mark.parametrize(("name", "scenario"), [("quad", "hover"), ("glider", "glide")])
def test_the_logs_settings_compile_to_the_tick_that_flew(replay, name, scenario):
    found = replay(recorded(name, scenario, 70)[0], "--airframe", name, "--json").json
    assert (found["same_code"], found["differing_ticks"]) == (True, 0)


def test_a_log_replays_exactly_after_the_stages_have_changed(monkeypatch):
    data, blocks = recorded()
    seal = aircraft_of("quad").tick.seal
    monkeypatch.setattr(Multirotor, "stages", multirotor.STAGES[:-1])
    assert aircraft_of("quad").tick.seal != seal
    assert_replays_exactly(data, blocks)


def test_a_sensor_costs_words_only_when_it_changes_fresh_or_not():
    quad = aircraft_of("quad")

    def words(inputs):
        data, blocks = fed(quad, inputs)
        assert_replays_exactly(data, blocks)
        return len(taken_apart(data)[1][0]) - CHECKPOINT - len(quad.tick.state)

    assert words([{at.FRESH: 7}] * 40) == 40 * 2
    assert words([{at.PITOT: 5, at.FRESH: 7}] * 40) == 40 * 2 + 1
    assert words([{at.PITOT: n + 1, at.FRESH: 0} for n in range(40)]) == 40 * 3


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_every_inputs_extremes_survive_and_what_lies_beyond_is_screened(name):
    inputs, expected = [], []
    for slot in at.INPUT_SLOTS[: at.LATITUDE - at.INPUTS]:
        low, high = slot.format.words
        for word in (low - 1, low, high + 1, high, -(1 << 31), (1 << 31) - 1, low + 1, high - 1):
            inputs.append({at.FRESH: 7, slot.place: word})
            beyond = word & high if slot.place in (at.TIME, at.FRESH) else 0
            expected.append((slot.place, word if low <= word <= high else beyond))
    data, blocks = fed(aircraft_of(name), inputs)
    assert [
        (place, row[place]) for (place, _), row in zip(expected, blocks, strict=True)
    ] == expected
    assert_replays_exactly(data, blocks)


def test_flights_with_other_settings_share_a_file_and_an_export(replay, heavy, tmp_path):
    flights = [recorded(), recorded(heavy), recorded()]
    data = b"".join(data for data, _ in flights)
    found = replay(data, "--csv", tmp_path / "a.csv", "--kernel", OWN_TICK, "--json").json
    assert (found["passed"], found["ticks"], found["gaps"]) == (True, 900, 0)
    assert found["differing_ticks"] == 0
    pulses = [int(row["pulse_1_us"]) for row in rows_of(tmp_path / "a.csv")]
    assert pulses == [row[at.PULSES] for _, blocks in flights for row in blocks]


def test_flights_of_other_ticks_and_versions_replay_but_share_no_export(replay, tmp_path):
    others = recorded(kernel=OWN_TICK)[0], QUAD_1.read_bytes(), recorded("glider", "stall")[0]
    assert counts(replayed(b"".join([*others, *others]))) == (3000, 0, 0)
    for other, options in itertools.product(
        others, [("--csv", tmp_path / "a.csv"), ("--airframe", "quad")]
    ):
        result = replay(recorded()[0] + other, *options)
        assert (result.status, "flights with different signals" in result.err) == (2, True)
    assert not (tmp_path / "a.csv").exists()
    unconfirmed = replay(recorded()[0] + (STORED / "own-tick-version-1.bwlog").read_bytes())
    assert (unconfirmed.status, "flights without" in unconfirmed.err) == (2, True)


def test_a_logger_that_starts_late_gets_the_heading_from_the_flights_end():
    data = recorded()[0]
    heading, pages = taken_apart(data)
    found = replayed(data[len(heading) + 101 :] + recorded(kernel=OWN_TICK)[0])
    assert counts(found) == (600 - ticks_in(pages[0]), 0, 1)
    assert found.gap_list == [Gap(None, ticks_in(pages[0]))]


def test_a_tick_with_the_most_state_replays_and_exports(replay, tmp_path):
    source = f"""
class History(State):
    past: Annotated[tuple[int, ...], Between(-32768, 32767), Size({MAX_STATE_WORDS})]

def remember(history: History, sample: ImuSample) -> None:
    history.past = (sample.gyro_counts[0], *history.past[:-1])

tick = [remember]
"""
    aircraft = aircraft_of("quad", tick_file(tmp_path, source))
    data, blocks = fed(aircraft, [{at.GYRO: n} for n in range(300)])
    assert_replays_exactly(data, blocks)
    assert replay(data, "--csv", tmp_path / "a.csv", "--ulog", tmp_path / "a.ulg").status == 0
    last = list(rows_of(tmp_path / "a.csv")[-1].items())
    past = [int(value) for name, value in last if name.startswith("past")]
    assert past == [*range(299, 0, -1), *[0] * (MAX_STATE_WORDS - 299)]


def field_tick(folder, declaration):
    source = f"class Own(State):\n    {declaration}\ndef keep(own: Own) -> None:\n    pass\ntick = [keep]"
    return aircraft_of("quad", tick_file(folder, source))


@pytest.mark.parametrize(
    "declaration",
    [
        "timestamp: Annotated[int, Between(0, 9)] = 5",
        "_padding0: Annotated[int, Between(0, 9)] = 5",
        "h\u00f6he: Annotated[float, Real(-8, 8, step=2**-26)] = 5",
        "edge: Annotated[int, Between(1 - 2**30, 2**30 - 1)] = 5",
    ],
)
def test_an_awkward_field_reaches_ulog(replay, tmp_path, declaration):
    data = fed(field_tick(tmp_path, declaration), [{}])[0]
    assert replay(data, "--ulog", tmp_path / "a.ulg").status == 0
    topic = ULog(str(tmp_path / "a.ulg")).get_dataset("bitwing_tick").data
    name = declaration.partition(":")[0]
    assert topic.get(f"tick_{name}", topic.get(name)).tolist() == [5]


@pytest.mark.parametrize("columns", ["('=A1',)", "('roll rate',)", "('depth',), -10"])
def test_a_field_that_replay_would_refuse_is_refused_before_the_flight(tmp_path, columns):
    with pytest.raises(InputError, match="`own`"):
        fed(field_tick(tmp_path, f"own: Annotated[int, Between(0, 9), Columns({columns})]"), [])


def test_other_settings_show_their_change_and_the_same_show_none(replay, heavy):
    data = recorded(ticks=200)[0]
    same, other = (replay(data, "--airframe", each, "--json").json for each in ("quad", heavy))
    assert (same["changed_ticks"], other["changed_ticks"], other["mismatches"]) == (0, 177, 0)
    # 21% more weight needs 10% more speed, and so a little over 10% more of a 410 us throttle.
    assert 41 < other["largest_change_us"] < 55
    assert replay(data, "--airframe", "glider").status == 2


@pytest.mark.parametrize("version", [1, 2])
def test_other_settings_are_worked_out_for_the_logs_own_rate(replay, tmp_path, version):
    text = (BUNDLED_FOLDER / "quad.toml").read_text()
    (faster := tmp_path / "faster.toml").write_text(text + "[control]\nrate_hz = 1000\n")
    data = (STORED / f"quad-version-{version}.bwlog").read_bytes()
    same, other = (replay(data, "--airframe", each, "--json").json for each in ("quad", faster))
    assert other["changed_signals"] == same["changed_signals"]
    assert "step_us" not in other["changed_signals"]


@pytest.mark.parametrize("copies", [1, 50], ids=ENGINES)
def test_changed_code_shows_where_and_by_how_much_it_differs(replay, tmp_path, copies):
    options = "--kernel", tick_file(tmp_path, LATER), "--csv", tmp_path / "a.csv", "--json"
    result = replay(recorded(ticks=200)[0] * copies, *options)
    found = result.json
    assert (result.status, found["mismatches"], found["same_code"]) == (1, 0, False)
    assert (found["changed_ticks"], found["first_changed_tick"]) == (100 * copies, 100)
    assert found["changed_signals"] == {
        "pulse_3_us": {"first_tick": 100, "largest": 7, "largest_tick": 100}
    }
    rows = rows_of(tmp_path / "a.csv")[:200]
    changes = [int(row["changed_pulse_3_us"]) - int(row["pulse_3_us"]) for row in rows]
    assert changes == [0] * 100 + [7] * 100
    assert [int(row["changed_count"]) for row in rows] == list(range(1, 201))


def test_after_a_gap_a_variant_takes_the_logs_state_and_starts_its_own_anew(replay, tmp_path):
    heading, pages = taken_apart(recorded(ticks=400)[0])
    resumed = ticks_in(pages[0]) + ticks_in(pages[1])
    data = joined(heading, [pages[0], *pages[2:]])
    # No page is long enough for its count to reach this.
    later = tick_file(tmp_path, LATER.replace("count > 100", "count > 128"))
    found = replay(data, "--kernel", later, "--json").json
    assert (found["gaps"], found["first_differing_tick"]) == (1, resumed + 128)
    assert list(found["changed_signals"]) == ["pulse_3_us"]


def test_code_that_gives_the_same_outputs_passes(replay):
    result = replay(recorded()[0], "--kernel", OWN_TICK)
    assert (result.status, "every tick gives what was recorded" in result.out) == (0, True)


def test_the_file_that_flew_may_be_given_beside_the_changed_one(replay, tmp_path):
    data, later = recorded(kernel=OWN_TICK)[0], tick_file(tmp_path, LATER)
    alone = replay(data, "--kernel", later, "--json").json
    assert alone == replay(data, "--kernel", later, "--kernel", OWN_TICK, "--json").json
    assert (alone["passed"], alone["largest_change_us"]) == (False, 7)
    both = replay(recorded()[0], "--kernel", later, "--kernel", OWN_TICK)
    assert (both.status, "give one at a time" in both.err) == (2, True)


def test_a_kernel_that_is_no_tick_is_reported(replay):
    result = replay(recorded()[0], "--kernel", OWN_TICK.with_name("height_hold.py"))
    assert (result.status, "a list of stages" in result.err) == (2, True)


def test_other_code_on_version_1_needs_the_airframe(replay, tmp_path):
    result = replay(QUAD_1.read_bytes(), "--kernel", OWN_TICK)
    assert (result.status, "with --airframe" in result.err) == (2, True)
    options = "--kernel", OWN_TICK, "--kernel", tick_file(tmp_path, LATER), "--airframe", "quad"
    assert "give one at a time" in replay(QUAD_1.read_bytes(), *options).err


@pytest.mark.parametrize(
    ("log", "kernels"),
    [("quad", ()), ("quad", ("--kernel", OWN_TICK)), ("own-tick", ("--kernel", OWN_TICK))],
)
def test_an_armed_checkpoint_of_version_1_stays_armed_and_calibrated(
    replay, tmp_path, log, kernels
):
    heading, pages = taken_apart((STORED / f"{log}-version-1.bwlog").read_bytes())
    options = "--airframe", STORED / "quad-format-1.toml", "--csv", tmp_path / "a.csv", "--json"
    found = replay(joined(heading, pages[1:]), *options, *kernels).json
    assert (found["mismatches"], found["same_code"], found["passed"]) == (0, False, log == "quad")
    assert "mode" not in found["changed_signals"]
    first = rows_of(tmp_path / "a.csv")[0]
    assert (first["tick"], first["changed_calibrated"], first["changed_levelled"]) == (
        "64",
        "1",
        "1",
    )
    assert int(first["changed_pulse_1_us"]) > 1300
