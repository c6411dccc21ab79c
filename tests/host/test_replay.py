import csv
import io
import random

import numpy as np
import pytest
from pyulog import ULog

from bitwing.airframe.reader import BUNDLED_FOLDER, load_airframe
from bitwing.compiler.fingerprint import fingerprint
from bitwing.errors import InputError
from bitwing.hil.flight import Flight
from bitwing.hil.lockstep import LogWriter
from bitwing.hil.scenario import load_scenario
from bitwing.logs import replay
from bitwing.logs.replay import Log
from bitwing.vehicles.bake import bake_flyable
from bitwing_core.control import layout as at
from bitwing_core.control.recording import MAGIC_WORD
from support import ROOT, module_from

MAGIC = MAGIC_WORD.to_bytes(4, "little")


def recorded(name, scenario, ticks, change=lambda baked: None):
    airframe = load_airframe(name)
    baked, tick = bake_flyable(airframe)
    flight, file = Flight(airframe, baked.control(), load_scenario(scenario), 0), io.BytesIO()
    change(baked)
    writer, pulses = LogWriter(file, baked, flight.block), []
    for moment in flight.fly(ticks, tick):
        writer.add()
        pulses.append(moment.block[at.PULSES])
    writer.close()
    return file.getvalue(), pulses


@pytest.fixture(scope="module")
def quad():
    return recorded("quad", "hover", 200)


def replayed(data):
    return Log(io.BytesIO(data), "the log").replay()


def test_a_log_cut_at_any_byte_gives_its_whole_pages_and_one_gap(quad, monkeypatch):
    data = recorded("quad", "hover", 70)[0]
    starts = [at for at in range(len(data)) if data.startswith(MAGIC, at)]
    ends = starts[1], data.rindex(b"bitwing log")
    engine = Log(io.BytesIO(data), "")._engine
    monkeypatch.setattr(replay, "Engine", lambda *_: engine)
    for size in range(len(data)):
        if size < starts[0]:
            with pytest.raises(InputError, match="cut off within its heading"):
                replayed(data[:size])
        else:
            found = replayed(data[:size])
            assert (found.ticks, found.mismatches, found.gaps) == (
                64 * (size >= ends[0]) + 6 * (size >= ends[1]),
                0,
                1,
            )
    assert replayed(data).gaps == 0


def test_damage_anywhere_is_a_gap_or_harmless_and_never_a_mismatch(quad):
    data, chooser, losses = quad[0], random.Random(1), set()
    for _ in range(60):
        place = chooser.randrange(len(data))
        middle = chooser.choice(
            [b"", bytes([data[place] ^ 1 << chooser.randrange(8)]), chooser.randbytes(9)]
        )
        found = replayed(data[:place] + middle + data[place + 1 :])
        assert (found.mismatches, found.damaged_bytes > 0) == (0, True)
        assert found.gaps == 1 or found.ticks == 200
        losses.add(200 - found.ticks)
    assert losses == {0, 8, 64}


@pytest.mark.parametrize(("name", "scenario"), [("quad", "gust"), ("glider", "stall")])
def test_a_long_log_of_many_flights_replays_under_numba(name, scenario):
    data = recorded(name, scenario, 300)[0]
    found = replayed(data * 200)
    assert (found.ticks, found.mismatches, found.gaps) == (60_000, 0, 0)


def test_exports_hold_every_signal_and_ulog_reads_back(bitwing, quad, tmp_path):
    (tmp_path / "log").write_bytes(quad[0])
    options = (
        "--csv",
        tmp_path / "a.csv",
        "--ulog",
        tmp_path / "a.ulg",
        "--plot",
        tmp_path / "a.png",
    )
    assert bitwing("replay", tmp_path / "log", *options).status == 0
    with (tmp_path / "a.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [int(row["pulse_1_us"]) for row in rows] == quad[1]
    assert float(rows[-1]["time_s"]) == pytest.approx(24 * 0.08 + 175 * 0.004)
    assert float(rows[-1]["specific_force_z_g"]) == pytest.approx(-1, abs=0.1)
    topic = ULog(str(tmp_path / "a.ulg")).get_dataset("bitwing_tick").data
    assert topic["timestamp"][-1] == 2_620_000
    for name in list(rows[0])[1:]:
        assert topic[name] == pytest.approx(np.array([float(row[name]) for row in rows]))
    assert (tmp_path / "a.png").stat().st_size > 10_000
    assert bitwing("replay", tmp_path / "log", "--csv", tmp_path / "log").status == 2


def test_other_settings_show_their_change_and_the_same_show_none(bitwing, quad, tmp_path):
    (tmp_path / "log").write_bytes(quad[0])
    (tmp_path / "heavy.toml").write_text(
        (BUNDLED_FOLDER / "quad.toml").read_text().replace("mass_kg = 2.0", "mass_kg = 2.42")
    )
    same, heavy = (
        bitwing("replay", tmp_path / "log", "--airframe", each, "--json").json
        for each in ("quad", tmp_path / "heavy.toml")
    )
    assert (same["changed_ticks"], heavy["changed_ticks"], heavy["mismatches"]) == (0, 177, 0)
    # 21% more weight needs 10% more speed, and so a little over 10% more of a 410 us throttle.
    assert 41 < heavy["largest_change_us"] < 55
    assert bitwing("replay", tmp_path / "log", "--airframe", "glider").status == 2


OWN_TICK = ROOT / "examples" / "own_tick.py"


def changed_tick(tmp_path, line, name="changed"):
    """The example's tick, with one more line at its end."""
    (path := tmp_path / f"{name}.py").write_text(f"{OWN_TICK.read_text()}    {line}\n")
    return path


# It adds 7 us to one pulse, from tick 100 on.
LATER = "block[at.SPARE + 1] += 1\n    block[at.PULSES + 2] += 7 * (block[at.SPARE + 1] > 100)"


@pytest.mark.parametrize("copies", [1, 50], ids=["cpython", "numba"])
def test_changed_code_shows_where_and_by_how_much_it_differs(bitwing, quad, tmp_path, copies):
    (tmp_path / "log").write_bytes(quad[0] * copies)
    options = "--kernel", changed_tick(tmp_path, LATER), "--csv", tmp_path / "a.csv"
    result = bitwing("replay", tmp_path / "log", *options, "--json")
    found = result.json
    assert (result.status, found["mismatches"], found["same_code"]) == (1, 0, False)
    assert (found["changed_ticks"], found["first_changed_tick"]) == (100 * copies, 100)
    assert found["largest_change_us"] == 7
    assert list(found["changed_signals"]) == ["pulse_3_us", "spare_1", "spare_2"]
    assert found["changed_signals"]["spare_2"] == {
        "first_tick": 0,
        "largest": 200,
        "largest_tick": 199,
    }
    with (tmp_path / "a.csv").open() as file:
        rows = list(csv.DictReader(file))[:200]
    changes = [int(row["changed_pulse_3_us"]) - int(row["pulse_3_us"]) for row in rows]
    assert changes == [0] * 100 + [7] * 100


def test_code_that_gives_the_same_outputs_passes(bitwing, quad, tmp_path):
    (tmp_path / "log").write_bytes(quad[0])
    result = bitwing("replay", tmp_path / "log", "--kernel", OWN_TICK)
    assert (result.status, "the outputs do not change" in result.out) == (0, True)


def test_changed_code_runs_on_a_log_whose_own_code_is_lost(bitwing, tmp_path):
    log = tmp_path / "log"
    assert (
        bitwing("hil", "quad", "--seconds", "0.8", "--kernel", OWN_TICK, "--log", log).status == 0
    )
    late = changed_tick(tmp_path, "block[at.PULSES] += 5 * (block[at.MODE] == at.ARMED)")
    alone = bitwing("replay", log, "--kernel", late, "--json").json
    beside = bitwing("replay", log, "--kernel", late, "--kernel", OWN_TICK, "--json").json
    assert (alone["passed"], alone["largest_change_us"], beside["largest_change_us"]) == (
        False,
        5,
        5,
    )
    assert alone["first_differing_tick"] == beside["first_changed_tick"] > 0
    assert alone["differing_ticks"] == beside["changed_ticks"]
    reworded = changed_tick(tmp_path, "block[at.SPARE] += 0", "reworded")
    assert bitwing("replay", log, "--kernel", reworded).status == 0


def test_a_kernel_that_is_no_tick_or_overflows_on_the_log_is_reported(bitwing, quad, tmp_path):
    (tmp_path / "log").write_bytes(quad[0])
    result = bitwing("replay", tmp_path / "log", "--kernel", ROOT / "examples" / "height_hold.py")
    assert (result.status, "must be named `tick`" in result.err) == (2, True)
    growing = changed_tick(tmp_path, "block[at.SPARE + 1] += 1 << 24")
    result = bitwing("replay", tmp_path / "log", "--kernel", growing)
    assert result.status == 1
    assert "changed.py:23: 2147483648 does not fit" in result.err
    assert "ticks 64 to 127" in result.err


def test_a_log_is_only_data(bitwing, tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)

    def rename(baked):
        baked.control().name = "trap"

    def point_far_away(baked):
        block = baked.control().block = baked.control().block[:]
        block[at.CONSTANTS + 5 :] = type(block)("i", [1 << 30] * (len(block) - at.CONSTANTS - 5))

    for change, copies in ((rename, 1), (point_far_away, 1), (point_far_away, 40)):
        (tmp_path / "log").write_bytes(recorded("glider", "glide", 70, change)[0] * copies)
        assert bitwing("replay", tmp_path / "log").status == 1
    for content in (b"", b"hello", random.Random(0).randbytes(5000)):
        (tmp_path / "log").write_bytes(content)
        assert bitwing("replay", tmp_path / "log").status == 2


def test_the_arithmetics_hash_ignores_wording_and_sees_any_change_of_result(tmp_path):
    source = "GAIN = 3\ndef half(x):\n    return x >> 1\ndef tick(block):\n    block[1] = half(block[2] * GAIN)\n"
    variants = [
        source,
        source.replace("GAIN", "K")
        .replace("half", "halve")
        .replace("x", "y")
        .replace("(block):", '(block: int):\n    """Words."""  # More.'),
        source.replace("3", "4"),
        source.replace(">> 1", ">> 2"),
        source.replace("*", "+"),
    ]
    hashes = [
        fingerprint(module_from(tmp_path, text, f"tick{n}").tick) for n, text in enumerate(variants)
    ]
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 4
