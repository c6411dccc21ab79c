"""Seeded random kernels in real numbers: each is proved and near to floats, or rightly refused."""

import random
import re

import numpy as np
import pytest

from bitwing import batch
from bitwing.compiler.source import KernelError
from bitwing_core.fixed.formats import rebuilt
from bitwing_core.fixed.words import STATUS
from random_reals import random_kernel
from real_support import Forms, loaded, random_words, written
from support import BOARDS, module_from

CALLS = 40
SOAK = pytest.mark.soak


def forms_of(seed, folder):
    """None if it is refused, once the refusal has been checked."""
    made = random_kernel(seed)
    try:
        return Forms(loaded(folder, made.source, head="").law)
    except KernelError as error:
        message = str(error)
    assert re.search(r"law\.py:\d+: ", message), seed
    if beyond := re.search(r"always beyond `(\w+)`'s range", message):
        check_always_beyond(module_from(folder, made.source).law, beyond[1], seed)
    else:
        divisor = re.search(r"divisor may be (\S+) to (\S+), and is held only to (\S+);", message)
        assert divisor, (seed, message)
        low, high, step = map(float, divisor.groups())
        assert min(abs(low), abs(high)) < step * 1.01, (seed, message)
    return None


def check_always_beyond(kernel, name, seed):
    """On floats too, it never does anything but saturate."""
    signature, chooser = kernel.signature, random.Random(seed)

    def drawn(shape):
        if hasattr(shape, "items"):
            return rebuilt(shape, map(drawn, shape.items.values()))
        return chooser.uniform(shape.low, shape.high)

    for _ in range(CALLS):
        states = {key: kind() for key, kind in signature.states.items()}
        result = kernel(**states, **{key: drawn(each) for key, each in signature.inputs.items()})
        if name == "returned":
            assert result in (signature.result.low, signature.result.high), seed
        else:
            shape = states["state"].__fields__[name].shape
            assert getattr(states["state"], name) in (shape.low, shape.high), seed


def check_against_floats(seed, forms):
    made, chooser = random_kernel(seed), random.Random(seed)
    for _ in range(CALLS):
        words = forms.next_words(chooser)
        floats, baseline = forms.on_floats(words), forms.on_baseline(words)
        found = forms.on_words(words)
        for slot in forms.slots:
            low, high = map(slot.format.value, slot.format.words)
            assert low <= found[slot.name] <= high, (seed, words)
            if not made.rough:
                bound = made.bound(slot.name, 2.0**-slot.format.bits)
                assert abs(found[slot.name] - floats[slot.name]) <= bound, (seed, words)
                # Floats have 29 bits more than the words that the bound allows for.
                assert abs(baseline[slot.name] - floats[slot.name]) <= bound / 1000, (seed, words)


@pytest.mark.parametrize(
    "first",
    [0, 100, 200, *(pytest.param(n, marks=SOAK) for n in range(300, 10_000, 100))],
)
def test_random_kernels_are_proved_and_near_to_floats(tmp_path, first):
    compiled = 0
    for seed in range(first, first + 100):
        (tmp_path / str(seed)).mkdir()
        if forms := forms_of(seed, tmp_path / str(seed)):
            check_against_floats(seed, forms)
            compiled += 1
    assert compiled > 70


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(n, marks=SOAK) for n in range(8, 300))])
def test_batches_have_the_bits_of_the_plain_reference(tmp_path, seed):
    forms = next(filter(None, (forms_of(n, tmp_path) for n in range(seed * 10, seed * 10 + 10))))
    chooser, rows, expected = random.Random(seed), [], []
    for _ in range(200):
        words = random_words(forms.compiled, chooser)
        words[0] += chooser.choice([0, 0, 0, -1, 1])
        forms.block[STATUS] = 0
        expected.append(forms.on_words(words) | {"status": forms.block[STATUS]})
        rows.append(forms.arguments(words))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    results = batch.run(forms.compiled.source, **columns)
    found = results.state | {"returned": results.returned, "status": results.status}
    assert {name: column.tolist() for name, column in found.items()} == {
        name: [row[name] for row in expected] for name in expected[0]
    }


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("first", [0, *(pytest.param(n, marks=SOAK) for n in range(20, 400, 20))])
def test_boards_agree_on_random_kernels(bitwing, tmp_path, board, first):
    options, start = [], 10_000 + 1000 * BOARDS.index(board) + first
    for seed in range(start, start + 6):
        (tmp_path / str(seed)).mkdir()
        if forms_of(seed, tmp_path / str(seed)):
            source = random_kernel(seed).source.replace("def law(", f"def law_{seed}(")
            path = written(tmp_path, source, head="").rename(tmp_path / f"law_{seed}.py")
            options += ["--kernel", path]
    facts = bitwing("verify", "--board", board, "--cases", 150, "--json", *options).json
    assert (facts["mismatches"], facts["passed"]) == (0, True)
    assert list(facts["proved"].values()) == [True] * (len(options) // 2)
