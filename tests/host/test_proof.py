"""The prover never passes a program that can fail, and says where one may."""

import random
import re
from array import array
from collections import Counter
from itertools import combinations_with_replacement, product

import pytest

from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.lower import lower
from bitwing.compiler.paths import OPERATIONS, Path
from bitwing.compiler.program import Program, Variable, walk
from bitwing.compiler.proof import Unproved, prove, prove_reachable
from bitwing.compiler.proof.intervals import OPPOSITES, Fault, causes, compared, result
from bitwing_core.fixed.words import ANY_WORD, SMALL_MAX, STATUS, Between, Words, stated, view
from bitwing_core.flight import polar
from edge_kernels import HEAD, PROBES, SETTING, STATE, TRAPPED, WORDS, EdgeKernels, cases, samples
from random_ticks import OUTPUTS, RANGES, RandomTicks, blocks, native
from support import module_from

LEAST, MOST = ANY_WORD
UNSET = 0x5A5A5A5B
MOST_STATES = 300


def seeds(quick, long):
    soak = (pytest.param(seed, marks=pytest.mark.soak) for seed in range(quick, long))
    return pytest.mark.parametrize("seed", [*range(quick), *soak])


def passes(proof, *arguments):
    try:
        proof(*arguments)
    except Unproved:
        return False
    return True


def exactly(*words):
    return [(word, word) for word in words]


def replaced(ranges, at, interval):
    return [*ranges[:at], interval, *ranges[at + 1 :]]


def one_short(values):
    """Ranges that leave out only the least of these values, or only the greatest."""
    low, high = min(values), max(values)
    return [ends for ends in ((low + 1, MOST), (LEAST, high - 1)) if ends[0] <= ends[1]]


# The rules for intervals, against brute force.


def spans(ends):
    return list(combinations_with_replacement(ends, 2))


SMALL = spans(range(-4, 5))
TINY = spans(range(-2, 3))
EXTREME = spans([LEAST, LEAST + 1, -46341, -1, 0, 1, 31, 32, 46340, 1 << 30, MOST - 1, MOST])


def outcome(operation, *words):
    """What a board and CPython agree on, or None if they may not."""
    first, last = words[0], words[-1]
    if operation in ("<<", ">>") and last not in range(32):
        return None
    if operation in ("//", "%") and last == 0:
        return None
    if operation == "//" and (first < 0) != (last < 0) and abs(first) + abs(last) - 1 > MOST:
        return None
    if operation == "outside" and words[1] > last:
        return None
    value = OPERATIONS[operation](*words)
    return value if LEAST <= value <= MOST else None


def operand_sets(operation):
    """Every set of small intervals, and some of extreme ones."""
    count = {"neg": 1, "outside": 3, "nearer": 3}.get(operation, 2)
    chooser = random.Random(operation)
    extreme = [chooser.choices(EXTREME, k=count) for _ in range(30 if count == 3 else 400)]
    return [*map(list, product(TINY if count == 3 else SMALL, repeat=count)), *extreme]


def holds(intervals, words):
    return all(low <= word <= high for (low, high), word in zip(intervals, words, strict=False))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_interval_holds_every_result_and_its_causes_hold_every_operand(operation):
    accepted = 0
    for operands in operand_sets(operation):
        try:
            low, high = result(operation, operands, False)
        except Fault:
            continue
        accepted += 1
        runs = {words: outcome(operation, *words) for words in cases(operands)}
        assert None not in runs.values(), operands
        assert low <= min(runs.values()) <= max(runs.values()) <= high, operands
        middle = sorted(runs.values())[len(runs) // 2]
        for part in {(low, middle), (middle, high), (low, low), (middle, middle), (high, high)}:
            found = causes(operation, part, operands)
            giving = [words for words, value in runs.items() if part[0] <= value <= part[1]]
            assert all(found is not None and holds(found, words) for words in giving), operands
    assert accepted > 40


@pytest.mark.parametrize("operation", sorted(set(OPERATIONS) - {"neg", "outside", "nearer"}))
def test_an_interval_holds_every_result_of_a_word_with_itself(operation):
    accepted = 0
    for interval in SMALL + EXTREME:
        try:
            low, high = result(operation, [interval, interval], True)
        except Fault:
            continue
        accepted += 1
        assert all(low <= outcome(operation, word, word) <= high for word in samples(*interval))
    assert accepted >= 10


@pytest.mark.parametrize("operation", OPPOSITES)
def test_a_comparison_leaves_exactly_the_words_that_meet_it(operation):
    for a, b in product(SMALL, SMALL):
        meeting = [words for words in cases([a, b]) if OPERATIONS[operation](*words)]
        left = tuple((min(side), max(side)) for side in zip(*meeting, strict=True))
        assert compared(operation, a, b) == (left or None)


# Random programs, against running them.


class Tally(Counter):
    def judge(self, proved, faulty, source):
        assert not (proved and faulty), source
        self.update(programs=1, proved=proved, faulty=faulty)

    def is_fair(self):
        print(dict(self))
        return self["proved"] > self["programs"] / 6 and self["faulty"] > self["programs"] / 4


def written(tmp_path, write, count):
    """Each random kernel, with its program and its checked source."""
    kernels = [write(f"law_{n}") for n in range(count)]
    module = module_from(tmp_path, HEAD + "".join(kernel.source for kernel in kernels))
    for kernel in kernels:
        function = getattr(module, kernel.name)
        yield kernel, lower(function), checked(function)


def left_by(run, starts, inputs):
    """The block after each call, or None if one is at fault."""
    calls = [(array("i", start), case) for start in starts for case in cases(inputs)]
    try:
        for block, case in calls:
            run(block, *case)
    except KernelFault:
        return None
    return [block for block, _ in calls]


def set_at(at, left):
    return [block[at] for block in left if block[at] != UNSET]


@seeds(5, 60)
def test_no_call_that_fails_is_proved(seed, tmp_path):
    writer, tally = EdgeKernels(seed), Tally()
    free, start = [ANY_WORD] * WORDS, [UNSET] * WORDS
    for kernel, program, run in written(tmp_path, writer.of_one_call, 150):
        unarmed = [*kernel.ranges, *exactly(0, 0)]
        left = left_by(run, [start], unarmed)
        if left is None:
            tally.judge(passes(prove, program, free, unarmed), True, kernel)
            continue
        for at in (*STATE, *PROBES):
            for short in one_short(set_at(at, left)) if set_at(at, left) else ():
                assert not passes(prove, program, replaced(free, at, short), unarmed), (at, kernel)
        trapped = set_at(TRAPPED, left)
        for offset in writer.offsets(kernel.trap, trapped) if trapped else ():
            armed = [*kernel.ranges, *exactly(offset, 1)]
            faulty = left_by(run, [start], armed) is None
            tally.judge(passes(prove, program, free, armed), faulty, (offset, kernel))
    assert tally.is_fair()


def with_settings(block, settings):
    return [replaced(block, SETTING, setting) for setting in samples(*settings)]


def reachable(run, start, settings, inputs):
    """The blocks that calls can leave, the nearest first, or None if one is at fault."""
    found, states = [], [start]
    for state in states:
        left = left_by(run, with_settings(state, settings), inputs)
        if left is None:
            return None
        found += left
        for block in left:
            onward = [*start[: STATE.start], *block[STATE.start : STATE.stop], *start[STATE.stop :]]
            if len(states) < MOST_STATES and onward not in states:
                states.append(onward)
    return found


def stays_within(run, ranges, start, inputs):
    """Whether calls from all over these ranges are safe, and leave the state within them."""
    states = cases([ranges[at] for at in STATE])
    starts = [[*start[: STATE.start], *state, *start[STATE.stop :]] for state in states]
    starts = [block for each in starts for block in with_settings(each, ranges[SETTING])]
    left = left_by(run, starts, inputs)
    return left is not None and all(holds(ranges, block) for block in left)


@seeds(3, 60)
def test_no_run_of_calls_that_fails_is_proved(seed, tmp_path):
    writer, found, declared = EdgeKernels(seed), Tally(), Tally()
    for kernel, program, run in written(tmp_path, writer.of_many_calls, 120):
        settings = 0, writer.number(0, 2)
        start = replaced([0] * WORDS, TRAPPED, UNSET)
        start[STATE.start] = writer.number(-3, 3)
        unwritten = replaced(exactly(*start), SETTING, settings)
        unarmed = [*kernel.ranges, *exactly(0, 0)]
        left = reachable(run, start, settings, unarmed)
        if left is None:
            found.judge(passes(prove_reachable, program, start, unwritten, unarmed), True, kernel)
            continue
        ranges = replaced([ANY_WORD] * WORDS, SETTING, settings)
        for at in STATE:
            ranges[at] = min(start[at], *set_at(at, left)), max(start[at], *set_at(at, left))
        trapped = set_at(TRAPPED, left)
        for offset in writer.offsets(kernel.trap, trapped) if trapped else ():
            armed = [*kernel.ranges, *exactly(offset, 1)]
            faulty = reachable(run, start, settings, armed) is None
            found.judge(passes(prove_reachable, program, start, unwritten, armed), faulty, kernel)
            faulty = not stays_within(run, ranges, start, armed)
            declared.judge(passes(prove, program, ranges, armed), faulty, kernel)
    assert found.is_fair()
    assert declared.is_fair()


@seeds(1, 30)
def test_no_tick_with_tables_that_fails_is_proved(seed):
    writer, tally = RandomTicks(seed, risk=0.25), Tally()
    for n in range(50):
        tick = writer.tick()
        loop, left = native(tick), list(blocks(writer.chooser, 300))
        faulty = not all(loop.on(block)(1) for block in left)
        tally.judge(passes(prove, tick, RANGES), faulty, n)
        # A narrower range for a word that the tick also reads could rightly be proved.
        for at in (at for at in OUTPUTS[:2] if not faulty and not reads(tick, at)):
            for short in one_short([block[at] for block in left]):
                assert not passes(prove, tick, replaced(RANGES, at, short)), n
    assert tally.is_fair()


def reads(tick, at):
    loads = (each for each in walk(tick.body) if getattr(each, "operation", "") == "load")
    return any(each.operands == (*tick.parameters, at) for each in loads)


# Examples.


def law(tmp_path, *lines):
    """Its first statement is on line 3."""
    source = f"{HEAD}def law(w: Words, a: int) -> int:\n" + "".join(f" {line}\n" for line in lines)
    folder = tmp_path / str(len(list(tmp_path.iterdir())))
    folder.mkdir()
    return lower(module_from(folder, source + " return 0\n").law)


@pytest.mark.parametrize(
    ("statement", "safe", "unsafe", "message"),
    [
        ("t = a * a", (-46340, 9), (-46341, 9), "`*` may give 0 to 2,147,488,281, which does not"),
        ("t = a + 1", (0, MOST - 1), (0, MOST), "`+` may give 1 to 2,147,483,648, which does not"),
        ("t = 5 >> a", (0, 31), (0, 32), "a shift may be by 0 to 32, and processors agree only"),
        ("t = 5 >> a", (0, 31), (-1, 31), "a shift may be by -1 to 31"),
        ("t = 5 // a", (1, 9), (0, 9), "a divisor may be 0 to 9, and so zero"),
        ("t = 5 % a", (-9, -1), (-9, 0), "a divisor may be -9 to 0, and so zero"),
        ("t = a // 3", (LEAST + 3, 0), (LEAST + 2, 0), "viper may overflow in dividing"),
        ("t = a // -3", (0, MOST - 2), (0, MOST - 1), "viper may overflow in dividing"),
        ("t = a // -1", (LEAST + 1, 0), (LEAST, 0), "viper may overflow in dividing"),
        ("t = w[a]", (0, 3), (0, 4), "an index may be 0 to 4, and there are 4 words"),
        ("t = w[a]", (0, 3), (0, 5), "an index may be 0 to 5, and there are 4 words"),
        ("view(w, 2)[a] = 0", (0, 1), (0, 2), "an index may be 2 to 4, and there are 4 words"),
        ("t = view(w, 2)[a]", (0, 1), (-1, 1), "an index may be -1 to 1, and viper does not count"),
        (
            "t = outside(3, a, 9)",
            (0, 9),
            (0, 10),
            "the limits, 0 to 10 and 9, may be the wrong way",
        ),
        ("t = root(a)", (0, 9), (-1, 9), "root may be given -1 to 9; it takes 0 to 1,073,741,823"),
        (
            "t = norm(0, 0, a)",
            (0, 1 << 29),
            (0, (1 << 29) + 1),
            "norm may be given 0 to 536,870,913",
        ),
        ("w[2] = a", (0, 9), (0, 10), "word 2 may become 0 to 10; it must be 0 to 9"),
        ("w[2] = a", (0, 9), (-1, 9), "word 2 may become -1 to 9; it must be 0 to 9"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, statement, safe, unsafe, message):
    program = law(tmp_path, "w[3] = 1", statement, "w[3] = 2")
    prove(program, [(0, 9)] * 4, [safe])
    with pytest.raises(Unproved, match=re.escape(f"own_kernels.py:4: {message}")):
        prove(program, [(0, 9)] * 4, [unsafe])


@pytest.mark.parametrize("unsafe", [SMALL_MAX + 1, -SMALL_MAX - 2])
def test_a_result_must_stay_off_the_heap(tmp_path, unsafe):
    program = law(tmp_path, "return a")
    prove(program, [], [(-SMALL_MAX - 1, SMALL_MAX)])
    with pytest.raises(Unproved, match=r"own_kernels.py:\d: it may return .* that uses the heap"):
        prove(program, [], exactly(unsafe))


def test_an_integrator_is_proved_only_if_it_is_held(tmp_path):
    ranges, inputs = [(0, 0), (0, 7), (-1000, 1000)], [(-50, 50)]
    held = law(tmp_path, "w[2] = limit(w, w[2] + a, -1000, 1000, 4)", "return w[2] * 1_000_000")
    prove(held, ranges, inputs)
    prove_reachable(held, [0, 0, 0], ranges, inputs)
    free = law(tmp_path, "w[2] += a")
    with pytest.raises(Unproved, match="word 2 may become -1,050 to 1,050"):
        prove(free, ranges, inputs)
    with pytest.raises(Unproved, match=r"own_kernels.py:3: `\+` may give"):
        prove_reachable(free, [0, 0, 0], ranges, inputs)


def test_only_a_word_times_itself_is_a_square(tmp_path):
    prove(law(tmp_path, "t = 1 >> a * a"), [(-2, 2)], [(-2, 2)])
    with pytest.raises(Unproved, match="a shift may be by -4 to 4"):
        prove(law(tmp_path, "t = 1 >> a * w[0]"), [(-2, 2)], [(-2, 2)])


def test_a_written_word_begins_as_it_starts(tmp_path):
    program = law(tmp_path, "if w[0]: t = 7 >> w[1]", "w[1] = 1")
    prove_reachable(program, [0, 31], [(0, 1), ANY_WORD], [ANY_WORD])
    with pytest.raises(Unproved, match="a shift may be by"):
        prove_reachable(program, [0, 32], [(0, 1), (0, 0)], [ANY_WORD])


def test_a_word_that_only_some_settings_write_still_begins_as_it_starts(tmp_path):
    program = law(tmp_path, "t = 7 // w[2]", "if w[3]:", " t = 7 >> w[2]", " w[2] = 1")
    unwritten = [(0, 0), (0, 0), (1, 9), (0, 1)]
    prove_reachable(program, [0, 0, 31, 0], unwritten, [ANY_WORD])
    with pytest.raises(Unproved, match="a shift may be by"):
        prove_reachable(program, [0, 0, 32, 0], unwritten, [ANY_WORD])


def test_a_state_that_has_not_settled_is_not_proved(tmp_path):
    """A value moves along by one word a call, and is at fault only in the last."""
    loop = ["for j in range(2):", " for i in range(210):"]
    program = law(
        tmp_path, "t = 1 >> w[420]", *loop, "  w[420 - j * 210 - i] = w[419 - j * 210 - i]"
    )
    start = [32] + [0] * 420
    with pytest.raises(Unproved, match="no range was found that its state stays in"):
        prove_reachable(program, start, exactly(*start), [ANY_WORD])


def test_programs_that_no_source_gives_are_refused():
    block = Variable(pointer=True)

    def refusal(build):
        path = Path([])
        build(path, path.let("load", block, 0))
        with pytest.raises(Unproved) as caught:
            prove(Program("tick", "here", [block], path.body), [(0, 1)])
        return str(caught.value).removeprefix("here: ")

    def set_on_one_side(path, word):
        then, _ = path.fork(word)
        path.let("neg", then.let("neg", word))

    def either_array(path, word):
        table = path.table((1, 2))
        Path.merged(list(zip(path.fork(word), (table, block), strict=True)))

    assert refusal(set_on_one_side) == "a value may be read before it is set"
    assert refusal(either_array).startswith("a name may hold one array on one path")
    assert refusal(lambda path, word: path.store(path.table((1, 2)), 0, word)).startswith("a table")
    assert refusal(lambda path, word: path.let("&", word, 1 << 31)).endswith("fit in 32 bits")
    unstated = Program("other", "there", [], [])
    assert refusal(lambda path, _: path.call(unstated)) == "other states no range"


@stated(takes=(Between(0, 15),))
def _share(table: Words, n: int):
    return 100 // (table[0] - n)


def _shares(w: Words, start: int, n: int) -> int:
    return _share(view(w, start), n)


def test_a_lookup_that_fails_for_one_argument_is_refused():
    proved = [
        n for n in range(-1, 17) if passes(prove, lower(_shares), exactly(n), [(0, 0), (0, 15)])
    ]
    assert proved == [-1, 16]


def test_a_lookup_is_proved_for_every_place_that_its_table_may_start():
    assert passes(prove, lower(_shares), exactly(20, 30, 7), [(0, 1), (0, 15)])
    assert not passes(prove, lower(_shares), exactly(20, 30, 7), [(0, 2), (0, 15)])


@pytest.fixture(scope="module")
def surfaces():
    parts = bake(load_airframe("glider")).parts
    return [part.block for part in parts if part.kind == "surface"]


def surface_ranges(block):
    ranges = exactly(*block)
    ranges[STATUS] = ranges[polar.LIFT] = ranges[polar.DRAG] = ANY_WORD
    return ranges


def test_lift_and_drag_are_proved_on_the_gliders_surfaces(surfaces):
    assert len(surfaces) == 3
    for block in surfaces:
        ranges = surface_ranges(block)
        ranges[polar.LIFT] = ranges[polar.DRAG] = -SMALL_MAX, SMALL_MAX
        assert passes(prove, lower(polar.coefficients), ranges, [ANY_WORD])


def test_a_lookups_range_holds_all_that_it_gives(surfaces):
    block = surfaces[0]
    lifts = [polar.lift_drag(block, angle)[0] for angle in range(0, polar.TURN, 1 << 18)]
    for short in one_short(lifts):
        ranges = replaced(surface_ranges(block), polar.LIFT, short)
        with pytest.raises(Unproved, match=f"word {polar.LIFT} may become"):
            prove(lower(polar.coefficients), ranges, [ANY_WORD])


@pytest.mark.parametrize(
    ("at", "word"),
    [
        (polar.INDEX, -1),
        (polar.INDEX + 31, 5000),
        (polar.INDEX + polar.CELLS - 1, 5000),
        (polar.SEGMENTS + 40 * polar.SEGMENT_WORDS + polar.PACE, 1 << 20),
    ],
)
def test_a_damaged_table_is_refused(surfaces, at, word):
    block = array("i", replaced(list(surfaces[0]), at, word))
    run, angles = checked(polar.coefficients), range(0, polar.TURN, 1 << 20)
    assert any(left_by(run, [block], exactly(angle)) is None for angle in angles)
    with pytest.raises(Unproved, match="a lookup is safe only in a table that bitwing baked"):
        prove(lower(polar.coefficients), surface_ranges(block), [ANY_WORD])


def test_a_table_that_is_damaged_between_lookups_is_refused(surfaces, tmp_path):
    look, ranges = "t = lift_drag(w, a)", surface_ranges(surfaces[0])
    damage = f"w[{polar.INDEX}] = -1"
    mend = f"w[{polar.INDEX}] = {surfaces[0][polar.INDEX]}"
    assert passes(prove, law(tmp_path, look, damage, mend, look), ranges, [ANY_WORD])
    assert not passes(prove, law(tmp_path, look, damage, look, mend), ranges, [ANY_WORD])
