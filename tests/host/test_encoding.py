"""A program means the same as data, on CPython and as machine code. Damaged data does no harm."""

import copy
import json
import random
from array import array
from collections import Counter
from functools import reduce

import pytest

from bitwing.compiler.checked import checked
from bitwing.compiler.encoding import (
    MAX_DEPTH,
    MAX_STATEMENTS,
    MAX_TABLE_READS,
    Malformed,
    decoded,
    digest_of,
    encoded,
)
from bitwing.compiler.frame import helper_program
from bitwing.compiler.lower import lower
from bitwing.compiler.native import NativeLoop
from bitwing.compiler.paths import OPERATIONS, Path
from bitwing.compiler.plain import PlainLoop, plain
from bitwing.compiler.program import Program, Variable
from bitwing.compiler.proof import Unproved, prove
from bitwing_core.fixed.roots import root
from bitwing_core.fixed.words import ANY_WORD, Words
from bitwing_core.flight import polar
from edge_kernels import HEAD
from random_kernels import STATE_WORDS, RandomKernels
from random_ticks import RANGES, RandomTicks, blocks, native
from support import module_from

LEAST, MOST = ANY_WORD
BLOCK, LAST = [0], [1]
NAMES = [*OPERATIONS, "copy", "set", "load", "store", "view", "table", "call", "if", "return"]
ATOMS = [0, 1, -1, 2, 31, 32, LEAST, MOST, LEAST - 1, MOST + 1, 10**30, True, None, 1.0, "", "a"]


def seeds(quick, long):
    soak = (pytest.param(seed, marks=pytest.mark.soak) for seed in range(quick, long))
    return pytest.mark.parametrize("seed", [*range(quick), *soak])


def carried(program, trusted=False):
    return decoded(json.loads(json.dumps(encoded(program))), "carried", trusted)


def tick_of(body, helpers=()):
    return {"pointers": [True], "body": body, "helpers": list(helpers)}


def after(run, block):
    block = block[:]
    run(block)
    return block


def after_native(loop, block):
    block = block[:]
    assert loop.on(block)(1) == 1
    return block


def _call(block: Words, words: Words, n: int, kernel):
    words[3] = kernel(block, words[0], words[1], words[2])


@seeds(2, 40)
def test_random_kernels_mean_the_same_in_every_form(seed, tmp_path):
    chooser, module = random.Random(seed), module_from(tmp_path, RandomKernels(seed).source(6))
    kernels = [each for each in vars(module).values() if hasattr(each, "is_kernel")]
    assert len(kernels) == 6
    for kernel in kernels:
        program = lower(kernel)
        again = carried(program, trusted=True)
        assert encoded(again) == encoded(program)
        runs = [plain(program), plain(again)]
        loops = [
            NativeLoop(lower(_call, kernel=program), True),
            NativeLoop(lower(_call, kernel=again)),
        ]
        for _ in range(30):
            drawn = (
                chooser.randint(*ANY_WORD) >> chooser.randrange(32) for _ in range(STATE_WORDS + 3)
            )
            a, b, c, *start = drawn
            expected = array("i", start)
            returned = checked(kernel)(expected, a, b, c)
            for run in runs:
                block = array("i", start)
                assert (run(block, a, b, c), block) == (returned, expected)
            for loop in loops:
                block, words = array("i", start), array("i", [a, b, c, 0])
                assert (loop.on(block, words)(1), words[3], block) == (1, returned, expected)


@seeds(1, 30)
def test_random_ticks_mean_the_same_in_every_form(seed):
    writer = RandomTicks(seed)
    for _ in range(15):
        tick = writer.tick()
        again = carried(tick)
        prove(again, RANGES)
        assert encoded(again) == encoded(tick)
        first, second, loops = plain(tick), plain(again), [native(tick), native(again, False)]
        for block in blocks(writer.chooser, 100):
            others = [after(second, block), *(after_native(loop, block) for loop in loops)]
            assert others == [after(first, block)] * 3


@pytest.mark.parametrize("step", ["t = t + 1", "t = root(t & 255)", "t = normalise(t & 7 | 1)[1]"])
def test_a_tick_with_a_long_run_of_exits_is_carried(tmp_path, step):
    """Such a value is set to zero before the run, and then set again by an operation or a call."""
    lines = ["t = w[1]", "for i in range(40):", " if w[0] == i: break", f" {step}", "w[2] = t"]
    source = HEAD + "def law(w: Words):\n" + "".join(f" {line}\n" for line in lines)
    law = module_from(tmp_path, source).law
    run = plain(carried(lower(law)))
    for block in (array("i", [exit_at, 5, 0]) for exit_at in range(42)):
        assert after(run, block) == after(law, block)


def test_a_digest_ignores_names_and_sees_constants_and_ranges(tmp_path):
    def digest(name, constant, most):
        folder = tmp_path / f"{name}{constant}{most}"
        folder.mkdir()
        source = f"""
            from bitwing_core.fixed.words import Between, stated
            @stated((Between(0, 1),), (Between(0, {most}),))
            def helper({name}: int):
                return {name} + {constant}
        """
        return digest_of(encoded(helper_program(module_from(folder, source).helper)))

    assert digest("a", 1, 9) == digest("b", 1, 9)
    assert len({digest("c", 1, 9), digest("c", 2, 9), digest("c", 1, 8)}) == 3


# Damaged data.


def junk(chooser, depth=2):
    items = [junk(chooser, depth - 1) for _ in range(chooser.randrange(4) if depth else 0)]
    keys = chooser.sample(["pointers", "body", "helpers", "stated"], len(items))
    forms = [
        *chooser.sample(ATOMS, 2),
        items,
        [chooser.choice(NAMES), *items],
        [chooser.randint(-1, 4)],
    ]
    operands = chooser.choices([[0], [1], [2], [3], 0, 1, -1, 32, LEAST], k=chooser.randint(1, 3))
    forms.append([chooser.choice(NAMES), *operands])
    return chooser.choice([*forms, dict(zip(keys, items, strict=True))])


def slots(data):
    """Every place in the data, as its container and its key."""
    if isinstance(data, list | dict):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from slots(data[key])


def damage(chooser, data):
    places = list(slots(data["body"] if chooser.random() < 0.9 and "body" in data else data))
    if not places:
        return
    (holder, key), (other, other_key) = chooser.choices(places, k=2)
    old = holder[key]
    match chooser.randrange(8):
        case 0:
            holder[key] = junk(chooser)
        case 1:
            del holder[key]
        case 2:
            holder[key] = copy.deepcopy(other[other_key])
        case 3 if isinstance(holder, list):
            holder.insert(key, copy.deepcopy(old))
        case _ if isinstance(old, int):
            holder[key] = chooser.choice([old + 1, old - 1, -old, *chooser.sample(ATOMS, 2)])
        case _ if isinstance(old, str):
            holder[key] = chooser.choice(NAMES)
        case _:
            holder[key] = chooser.choice([BLOCK[:], [chooser.randint(1, 9)], chooser.choice(ATOMS)])


def disturb(chooser, data):
    """Changes a number or an operation, which is likely to leave the form whole."""
    atoms = [(holder, key) for holder, key in slots(data["body"]) if type(holder[key]) is not list]
    holder, key = chooser.choice(atoms)
    if isinstance(holder[key], str):
        holder[key] = chooser.choice(list(OPERATIONS))
    else:
        holder[key] = chooser.choice([holder[key] + 1, holder[key] - 1, -1, 0, 32, LEAST, MOST])


def verdict(data):
    try:
        program = decoded(data, "data")
        prove(program, RANGES)
    except (Malformed, Unproved) as refusal:
        return type(refusal).__name__, None
    return "proved", program


@pytest.mark.slow
@seeds(1, 30)
def test_a_damaged_tick_is_refused_or_is_safe(seed):
    writer, verdicts = RandomTicks(seed), Counter()
    for _ in range(50):
        text = json.dumps(encoded(writer.tick()))
        for _ in range(16):
            data = json.loads(text)
            change = writer.pick([damage, disturb])
            for _ in range(writer.pick([1, 1, 2, 3])):
                change(writer.chooser, data)
            name, program = verdict(data)
            verdicts[name] += 1
            if program:
                run, loop = plain(program), native(program)
                for block in blocks(writer.chooser, 50):
                    assert after(run, block) == after_native(loop, block), data
    print(dict(verdicts))
    assert min(verdicts[name] for name in ("Malformed", "Unproved", "proved")) >= 25


@seeds(1, 30)
def test_junk_is_refused_or_is_safe(seed):
    chooser, verdicts = random.Random(seed), Counter()
    for _ in range(5000):
        body = [["load", BLOCK, 0], ["table", 1, 2], ["copy", 3], junk(chooser, 3)]
        name, program = verdict(
            chooser.choice([junk(chooser, 3), tick_of(body), tick_of([], body[3:])])
        )
        verdicts[name] += 1
        if program:
            assert all(
                len(after(plain(program), each)) == len(RANGES) for each in blocks(chooser, 2)
            )
    assert verdicts["Malformed"] > 4000
    assert verdicts["proved"]


def calling(helper):
    """The helper, as the data of a tick has it."""
    path, block = Path([]), Variable(pointer=True)
    program = helper_program(helper)
    path.call(program, *(block if each.pointer else 1 for each in program.parameters))
    return encoded(Program("tick", "here", [block], path.body))["helpers"][0]


ROOT = calling(root)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "it lacks its parameters"),
        (tick_of([]) | {"pointers": [True, False]}, "takes only its block"),
        (tick_of([]) | {"stated": [[], []]}, "takes only its block"),
        (tick_of([], [ROOT | {"stated": [[[0, MOST]], [[0, 1]]]}]), "has not established"),
        (tick_of([], [ROOT | {"body": ROOT["body"][1:]}]), "has not established"),
        (tick_of([], [calling(polar._look_up)]), "has not established"),
        (tick_of([], [ROOT, ROOT]), "repeats a helper"),
        (tick_of([], [reduce(lambda inner, _: [inner], range(50_000), [])]), "nests too deeply"),
        (tick_of([["call", 0, 1, 2]], [ROOT]), "the wrong number of words"),
        (tick_of([["call", 0, BLOCK]], [ROOT]), "uses an address as a number"),
        (tick_of([["call", 1, 1]], [ROOT]), "no known form"),
        (tick_of([["return", 1]]), "no known form"),
        (tick_of([["view", BLOCK, 1]]), "no known form"),
        (tick_of([["table"]]), "no known form"),
        (tick_of([["copy", BLOCK]]), "uses an address as a number"),
        (tick_of([["neg", LAST]]), "names a value that does not exist"),
        (tick_of([["neg", MOST + 1]]), "names a value that does not exist"),
        (tick_of([["copy", 1], ["load", LAST, 0]]), "indexes a number"),
        (tick_of([["copy", 1], ["load", BLOCK, LAST]]), "by a computed index"),
        (
            tick_of([["copy", 1], ["neg", LAST], ["set", [2], 5]]),
            "changes a value that has been read",
        ),
        (tick_of([["if", 1, [["copy", 1]], []], ["neg", LAST]]), "reads a value before setting it"),
    ],
)
def test_a_refusal_says_why(data, message):
    with pytest.raises(Malformed, match=message):
        decoded(data, "data")


@pytest.mark.parametrize("guarded", [True, False])
def test_an_index_that_no_call_reaches_is_no_fault(guarded):
    tick = decoded(
        tick_of([["load", BLOCK, 0], ["if", LAST, [["store", BLOCK, 9, 1]], []]]), "data"
    )
    prove(tick, [(0, 0)])
    loop = native(tick, guarded)
    assert loop.on(array("i", [0]))(3) == 3
    assert loop.on(array("i", [1]))(3) == 0


def _count(block: Words, n: int):
    block[n] = 12 // (block[0] - n)


@pytest.mark.parametrize("kind", [PlainLoop, NativeLoop])
def test_a_loop_counts_the_calls_before_a_fault(kind):
    loop = kind(lower(_count))
    assert loop.on(array("i", [4, 0, 0, 0, 0]))(5) == 3
    assert loop.on(array("i", [1, 0]))(5) == 2


# At the limits.


def nested(body, depth):
    """Under tests that can go either way."""
    for _ in range(depth):
        body = [["load", BLOCK, 0], ["if", LAST, body, []]]
    return body


def deepest(body):
    """With room for one more level."""
    return nested(body, MAX_DEPTH - 1)


ROOM = MAX_STATEMENTS - 2 * MAX_DEPTH


def lookups(length, count):
    reads = [["load", [n + 3], [n + 1]] for n in range(count)]
    return [["table", *range(length)], ["load", BLOCK, 2], ["%", LAST, length], *reads]


def chained_tests():
    """Each test tells of a long chain of values."""
    chain = [["load", BLOCK, 2], *[["+", LAST, 1]] * 70]
    return chain + [["if", LAST, [], []]] * (ROOM - len(chain))


LIMITS = {
    "statements": (lambda: [["store", BLOCK, 4, 1]] * MAX_STATEMENTS, "proved"),
    "a statement too many": (lambda: [["store", BLOCK, 4, 1]] * (MAX_STATEMENTS + 1), "Malformed"),
    "levels": (lambda: nested([["store", BLOCK, 4, 1]] * ROOM, MAX_DEPTH), "proved"),
    "a level too many": (lambda: nested([], MAX_DEPTH + 1), "Malformed"),
    "far too many levels": (lambda: nested([], 5000), "Malformed"),
    "calls": (lambda: deepest([["call", 0, 9]] * ROOM), "proved"),
    "lookups": (lambda: deepest(lookups(1000, MAX_TABLE_READS // 1000 - 1)), "proved"),
    "a lookup too many": (lambda: lookups(1000, MAX_TABLE_READS // 1000), "Malformed"),
    "a table too long": (lambda: [["table", *[0] * (MAX_TABLE_READS + 1)]], "Malformed"),
    "tests": (lambda: [["load", BLOCK, 2], *[["if", LAST, [], []]] * (ROOM - 1)], "proved"),
    "tests of long chains": (chained_tests, "Unproved"),
    "deep tests of long chains": (lambda: deepest(chained_tests()), "Unproved"),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_data_at_a_limit_has_a_verdict(limit):
    body, expected = LIMITS[limit]
    assert verdict(tick_of(body(), [ROOT]))[0] == expected


def test_the_deepest_tick_runs():
    _, tick = verdict(tick_of(nested([["store", BLOCK, 4, 7]], MAX_DEPTH)))
    block = array("i", [1] * len(RANGES))
    assert after(plain(tick), block)[4] == after_native(native(tick), block)[4] == 7
