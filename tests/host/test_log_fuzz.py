"""A log is untrusted. Whatever it holds, replay gives a result or a plain error."""

import copy
import io
import json
import lzma
import random
import struct
from collections import Counter

import pytest

from bitwing.compiler.encoding import MAX_STATEMENTS
from bitwing.deploy import heading
from bitwing.errors import InputError
from bitwing.logs import version_2
from bitwing.logs.engine import Engine
from bitwing.logs.replay import MAX_CHANGES_OF_TICK, Log
from bitwing.logs.scanner import MAX_PAGE_WORDS
from bitwing.logs.summary.text import summary_text
from bitwing_core.control import layout as at
from bitwing_core.control.recording import CHECKPOINT, COUNT_BITS, COUNT_MASK, EXTENT, MAGIC_WORD
from flight_logs import (
    ENGINES,
    OWN_TICK,
    description_in,
    joined,
    recorded,
    replayed,
    resealed,
    rows_of,
    seal_of,
    summary_of,
    taken_apart,
    traced,
    version_1_heading,
    version_1_parts,
)
from support import STORED

WORDS = [
    0,
    1,
    -1,
    2,
    31,
    32,
    255,
    1199,
    1200,
    1 << 15,
    (1 << 30) - 1,
    1 << 30,
    (1 << 31) - 1,
    -1 << 31,
]
TRAP = "__import__('pathlib').Path('trapped').touch()"
TEXTS = [
    "",
    "=1+1",
    "@A1",
    "\x1b[2J",
    "a,b\n=c",
    "$\\frac$",
    "[/b]",
    "%s{0}",
    "\ud800",
    "trap",
    TRAP,
]
NAMES = ["tick", "time_s", "timestamp", "mode", "down_x", "pulse_1_us", "nan", "x" * 101]
NUMBERS = [1 << 64, 10**400, 0.5, -1e-300, 1e300, 1e79, 1e-79, float("nan"), float("inf")]
JUNK = [*WORDS, *TEXTS, *NAMES, *NUMBERS, None, True, [], {}, [[]], [0] * 2000]


def version_2_log():
    return taken_apart(recorded(ticks=150)[0])


def version_1_log(name="quad"):
    start, pages = taken_apart((STORED / f"{name}-version-1.bwlog").read_bytes())
    return start, pages[:2]


def word(chooser):
    return chooser.choice(
        [chooser.choice(WORDS), chooser.getrandbits(32) - (1 << 31), chooser.randrange(99)]
    )


def mutate(chooser, data):
    """Changes one place somewhere within a list or a dictionary."""
    key = chooser.choice(list(data) if isinstance(data, dict) else range(len(data)))
    value, action = data[key], chooser.randrange(8)
    if value and isinstance(value, list | dict) and chooser.random() < 0.9:
        mutate(chooser, value)
    elif action == 0:
        del data[key]
    elif action == 1 and isinstance(data, list):
        data.insert(key, copy.deepcopy(value))
    elif action < 5 and isinstance(value, str):
        data[key] = chooser.choice(TEXTS + NAMES)
    elif action < 5 and isinstance(value, int | float):
        data[key] = chooser.choice([value + 1, value - 1, -value, 0, chooser.choice(NUMBERS)])
    else:
        data[key] = copy.deepcopy(chooser.choice(JUNK))


def random_bytes(chooser):
    starts = [heading.MAGIC + bytes([version, 0, 0, 0]) for version in (1, 2, 3)]
    marks = [*starts, starts[0] + b"BWA1", b"\xb7BW\x02", b"\xb7BW\x1a", version_2_log()[0]]
    parts = (chooser.choice(marks) + chooser.randbytes(chooser.randrange(60)) for _ in range(9))
    return b"".join(parts)[chooser.randrange(20) :]


def mutated_bytes(chooser):
    data = bytearray(joined(*chooser.choice([version_1_log, version_2_log])()) * 2)
    for _ in range(chooser.randint(1, 9)):
        start = chooser.randrange(len(data))
        data[start : start + chooser.choice([0, 1, 4, 300])] = chooser.randbytes(
            chooser.randrange(6)
        )
    return bytes(data)


def with_description(change):
    start, pages = version_2_log()
    description = description_in(start)
    change(description)
    return heading.packed(description) + joined(start, pages)[len(start) :]


def mutated_description(chooser):
    return with_description(lambda description: mutate(chooser, description))


def mutated_settings(chooser):
    return with_description(lambda description: mutate(chooser, description["settings"]))


def with_wild_pages(chooser, start, pages):
    data, seal = start, seal_of(start)
    for page in chooser.choices(pages, k=4):
        page, ticks = list(page), None
        for _ in range(chooser.choice([0, 1, 1, 5, 200])):
            page[chooser.randrange(EXTENT + 1, len(page))] = word(chooser)
        if page[0] == MAGIC_WORD and chooser.random() < 0.3:
            length = chooser.choice(
                [CHECKPOINT, 67, 68, 69, len(page) - 1, 2000, MAX_PAGE_WORDS + 1]
            )
            page, ticks = (page * 250)[:length], chooser.choice([None, 0, 1, 128, 255])
        data += resealed(page, seal, ticks)
    return data


def wild_pages(chooser):
    return with_wild_pages(chooser, *chooser.choice([version_1_log, version_2_log])())


def wild_constants(chooser):
    start, pages = version_1_log(chooser.choice(["quad", "glider"]))
    header, words = version_1_parts(start)
    # The tick's block is last, and its constants follow its hash.
    constants = range(len(words) - header[1][-1][-1] + 84, len(words))
    for place in chooser.choices(constants[:90], k=chooser.choice([1, 3, 40])):
        words[place] = word(chooser)
    return with_wild_pages(chooser, version_1_heading(header, words), pages)


def mutated_version_1_header(chooser):
    start, pages = version_1_log()
    header, words = version_1_parts(start)
    mutate(chooser, chooser.choice([header, header[1][-1]]))
    return version_1_heading(header, words) + joined(start, pages)[len(start) :]


MAKERS = [
    random_bytes,
    mutated_bytes,
    mutated_description,
    mutated_settings,
    wild_pages,
    wild_constants,
    mutated_version_1_header,
]


def rounds(quick, long):
    return pytest.mark.parametrize("count", [quick, pytest.param(long, marks=pytest.mark.soak)])


def options_for(chooser, make):
    chances = {("--csv", "a.csv"): 0.5, ("--ulog", "a.ulg"): 0.3, ("--plot", "a.png"): 0.03}
    chances["--kernel", OWN_TICK] = 1 if make is mutated_settings else 0.1
    chances["--airframe", "quad"] = 0.1
    return [each for pair, chance in chances.items() if chooser.random() < chance for each in pair]


@pytest.mark.slow
@rounds(20, 200)
@pytest.mark.parametrize("make", MAKERS)
def test_any_log_ends_in_a_result_or_a_plain_error(bitwing, tmp_path, monkeypatch, make, count):
    (tmp_path / "trap.py").write_text(TRAP)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    statuses = Counter()
    for seed in range(count):
        chooser = random.Random(f"{make.__name__} {count} {seed}")
        (tmp_path / "log").write_bytes(make(chooser))
        options = options_for(chooser, make)
        result = bitwing("replay", "log", *options)
        statuses[result.status] += 1
        assert result.status in (0, 1) or (result.status == 2 and "bitwing: " in result.err), seed
        assert (result.out + result.err).replace("\n", "").isprintable(), seed
        if "--csv" in options and result.status < 2:
            names = (tmp_path / "a.csv").read_text("utf-8").partition("\n")[0].split(",")
            assert all(map(str.isidentifier, names)), seed
    assert not (tmp_path / "trapped").exists()
    # Most logs must get past their heading, or this would test little.
    assert statuses[0] + statuses[1] > count // 10


@rounds(30, 600)
@pytest.mark.parametrize("make", [wild_pages, wild_constants])
def test_both_engines_agree_on_a_wild_log(make, count):
    mismatches = 0
    for seed in range(count):
        data = make(random.Random(f"engines {count} {seed}"))
        plain, native = (traced(data, each) for each in ENGINES)
        assert plain == native, seed
        mismatches += plain[0].mismatches
    assert mismatches > count


def statements(*added):
    return lambda description: description["program"]["body"].extend(added)


def unknown_helper(description):
    description["program"]["helpers"][0]["body"].insert(0, ["copy", 0])


def field_named(name):
    return lambda description: description["state"][-1].__setitem__(0, name)


REFUSALS = {
    "overflow": (statements(["load", [0], at.TIME], ["*", [1], [1]]), "cannot be proved safe"),
    "index": (statements(["store", [0], 5000, 1]), "cannot be proved safe"),
    "range": (statements(["store", [0], at.MODE, 9]), "cannot be proved safe"),
    "oversized": (statements(*[["copy", 0]] * MAX_STATEMENTS), "over 30,000 statements"),
    "helper": (unknown_helper, "has not established"),
    "code": (statements([TRAP, 1, 2]), "no known form"),
    "formula": (field_named("=1+1"), "it is no name"),
    "twice": (field_named("mode"), "one name or one place"),
    "bomb": (lambda each: each.update(more=" " * version_2.MAX_TEXT_BYTES), "description is over"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_heading_is_refused_before_anything_can_run(name):
    change, cause = REFUSALS[name]
    with pytest.raises(InputError, match=cause):
        Log(io.BytesIO(with_description(change)), "the log")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("mode", [-1, 4])
def test_the_tick_never_runs_from_a_checkpoint_beyond_its_ranges(engine, mode, monkeypatch):
    start, pages = version_2_log()
    pages[1][CHECKPOINT + at.MODE - at.STATUS] = mode
    monkeypatch.setattr(Engine, "_step", lambda *_: pytest.fail("the tick ran"))
    found, rows = traced(joined(start, pages[1:2]), engine)
    assert (found.mismatches, rows) == (pages[1][EXTENT] & COUNT_MASK, [])


def test_a_page_that_cannot_be_run_exports_no_rows_of_the_page_before():
    start, pages = version_2_log()
    found, rows = traced(joined(start, [pages[0], [*pages[1], 0]]), "cpython")
    assert (found.ticks, found.mismatches, found.first_mismatch) == (
        150,
        150 - len(rows),
        len(rows),
    )


def test_text_in_a_log_stays_text(bitwing, tmp_path):
    (tmp_path / "log").write_bytes(
        with_description(lambda each: each.update(airframe="=$\\x$\x1b[2J"))
    )
    result = bitwing(
        "replay", tmp_path / "log", "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.svg"
    )
    assert (result.status, result.out.startswith("=$\\x$?[2J: 150 ticks")) == (0, True)
    assert "=" not in str(rows_of(tmp_path / "a.csv"))


WILD = None, "text", [], {}, 0, -1, 1e8, 1e300, True


def with_leaves(value, leaf):
    if isinstance(value, dict):
        return {key: with_leaves(each, leaf) for key, each in value.items()}
    return [with_leaves(each, leaf) for each in value] if isinstance(value, list) else leaf


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", ["five-inch", "aeroplane"])
def test_wild_settings_and_scales_leave_a_summary_that_is_json(log):
    start, pages = taken_apart((STORED / f"{log}-version-2.bwlog").read_bytes())
    said = description_in(start)
    changes = [{"settings": with_leaves(said["settings"], leaf)} for leaf in WILD]
    changes += [{"settings": dict.fromkeys(said["settings"], leaf)} for leaf in WILD[1:5]]
    for scale in 1e-79, 1e79:
        changes.append({"state": [[*each[:2], scale, *each[3:]] for each in said["state"]]})
    for change in changes:
        summary = summary_of(joined(heading.packed(said | change), pages))
        assert summary_text(json.loads(json.dumps(summary, allow_nan=False))).startswith("Flight")


def test_a_log_with_nothing_to_plot_says_so(bitwing, tmp_path):
    def rename(description):
        for field in (*description["state"], *description["sensors"][1]):
            field[0] = f"x_{field[0]}_x"

    (tmp_path / "log").write_bytes(with_description(rename))
    result = bitwing("replay", tmp_path / "log", "--plot", tmp_path / "a.png")
    assert (result.status, "none of the signals that a plot shows" in result.err) == (2, True)


def test_a_flood_of_broken_pages_or_headings_is_refused():
    start = version_2_log()[0]
    page = struct.pack("<3i", MAGIC_WORD, 0, MAX_PAGE_WORDS << COUNT_BITS)
    bomb = lzma.compress(bytes(version_2.MAX_TEXT_BYTES))[:-1]
    for flood in (page, heading.MAGIC, heading.START.pack(heading.MAGIC, 2, len(bomb)) + bomb):
        with pytest.raises(InputError, match="too many broken pages or headings"):
            replayed(start + flood * 15_000)


def test_a_heading_of_version_1_cannot_claim_more_words_than_it_has():
    parts = [["", "", {}, [], 1 << 14]] * 1000
    with pytest.raises(InputError, match="is not a bitwing log"):
        replayed(version_1_heading(["huge", parts], []) * 100)


def test_many_headings_and_pages_replay_but_many_changes_of_tick_do_not():
    start, pages = version_2_log()
    assert replayed(start * 2000 + joined(start, pages[-1:])[len(start) :] * 20_000).gaps == 20_000
    other = with_description(lambda each: each.update(airframe="other"))
    with pytest.raises(InputError, match=f"changes its tick over {MAX_CHANGES_OF_TICK} times"):
        replayed((start + other) * MAX_CHANGES_OF_TICK)


@pytest.mark.parametrize(
    "setting", [10**400, "1" + "0" * 400, float("nan"), None], ids=["huge", "text", "nan", "null"]
)
def test_settings_that_cannot_be_compiled_are_refused(bitwing, tmp_path, setting):
    data = with_description(lambda each: each["settings"]["Timing"].update(period_us=setting))
    (tmp_path / "log").write_bytes(data)
    result = bitwing("replay", tmp_path / "log", "--kernel", OWN_TICK)
    assert (result.status, "settings do not suit these stages" in result.err) == (2, True)


def test_a_later_version_is_named():
    with pytest.raises(InputError, match="log format 3, which needs a later release"):
        replayed(heading.START.pack(heading.MAGIC, 3, 0))
