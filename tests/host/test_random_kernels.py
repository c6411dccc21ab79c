"""Random kernels give CPython's words on a board, in `batch.run` and as plain programs."""

import random
from array import array

import pytest

from bitwing import batch
from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.expand import expanded
from bitwing.compiler.lower import lower
from bitwing.compiler.own import load_kernels, own_kernels
from bitwing.compiler.plain import plain
from bitwing.compiler.reloading import reloading
from bitwing.compiler.schedule import prune
from bitwing.compiler.viper import viper_function
from bitwing.deploy.install import ensure_code
from bitwing.deploy.package import compile_module, own_files
from bitwing.link.board import open_board
from bitwing.verify.own_kernels import own_subjects
from bitwing.verify.plan import sampled_jobs
from bitwing.verify.run import run_jobs
from bitwing_core.flight import STATUS
from random_kernels import STATE_WORDS, RandomKernels
from support import BOARDS


def seeds(quick, long):
    soak = (pytest.param(seed, marks=pytest.mark.soak) for seed in range(quick, long))
    return pytest.mark.parametrize("seed", [*range(quick), *soak])


def loaded(tmp_path, source):
    (tmp_path / "laws.py").write_text(source)
    return load_kernels(tmp_path / "laws.py")


def words(chooser, count):
    return [chooser.randrange(-(2**31), 2**31) >> chooser.randrange(32) for _ in range(count)]


def on_cpython(kernel, block, cases):
    """As `batch.run` lays them out."""
    copy, rows = block[:], []
    for case in cases:
        copy[STATUS] = block[STATUS]
        rows.append([kernel(copy, *case), *copy[1:10]])
    return rows


def in_batch(kernel, block, cases):
    return batch.run(kernel, block, *zip(*cases, strict=True)).block.T.tolist()


@pytest.mark.parametrize("name", BOARDS)
@seeds(2, 40)
def test_a_board_agrees(name, seed, tmp_path):
    module = loaded(tmp_path, RandomKernels(f"{name} {seed}").source(12))
    # A pyboard's flash has room for only so much.
    room = 16_000
    for kernel_name, kernel in own_kernels(module).items():
        size = len(compile_module("k", viper_function(lower(kernel), kernel_name), "armv6m"))
        if size <= room:
            room -= size
        else:
            delattr(module, kernel_name)
    jobs = sampled_jobs(own_subjects(["quad"], [module]), 60)
    assert sum(job.size for job in jobs if job.subject.operation.is_sequence) > 200
    with open_board(name) as board:
        ensure_code(board, own_files(board.architecture, [module]))
        assert run_jobs(board, jobs).mismatches == 0


@pytest.mark.parametrize("state", [False, True], ids=["lanes", "in turn"])
@seeds(1, 9)
def test_a_batch_agrees(seed, state, tmp_path, monkeypatch):
    if not state:
        monkeypatch.delattr(batch.words, "run_in_turn")
    chooser = random.Random(seed)
    block = array("i", words(chooser, STATE_WORDS))
    source = RandomKernels(seed, state).source(3 if state else 6)
    for kernel in own_kernels(loaded(tmp_path, source)).values():
        cases = [words(chooser, 3) for _ in range(200)]
        assert in_batch(kernel, block, cases) == on_cpython(kernel, block, cases)


@pytest.mark.parametrize("state", [False, True], ids=["lanes", "in turn"])
@seeds(1, 9)
def test_a_batch_that_overflows_raises_and_never_gives_other_words(seed, state, tmp_path):
    chooser, raised, agreed = random.Random(seed), 0, 0
    block = array("i", words(chooser, STATE_WORDS))
    source = RandomKernels(seed, state, risky=True).source(4)
    for kernel in own_kernels(loaded(tmp_path, source)).values():
        for cases in ([words(chooser, 3)] for _ in range(40)):
            try:
                found = in_batch(kernel, block, cases)
            except ArithmeticError:
                raised += 1
                with pytest.raises(KernelFault):
                    on_cpython(checked(kernel), block, cases)
            else:
                agreed += 1
                assert found == on_cpython(kernel, block, cases)
    assert min(raised, agreed) > 0


@seeds(2, 30)
def test_reloading_from_the_block_changes_no_result(seed, tmp_path):
    chooser = random.Random(seed)
    block = array("i", words(chooser, STATE_WORDS))
    for kernel in own_kernels(loaded(tmp_path, RandomKernels(seed).source(8))).values():
        program = reloading(expanded(lower(kernel)))
        program.body = prune(program.body, set())
        cases = [words(chooser, 3) for _ in range(100)]
        assert on_cpython(plain(program), block, cases) == on_cpython(kernel, block, cases)


@pytest.mark.parametrize("state", [False, True], ids=["stateless", "stateful"])
@seeds(1, 9)
def test_a_program_on_cpython_agrees_with_its_source(seed, state, tmp_path):
    chooser = random.Random(seed)
    block = array("i", words(chooser, STATE_WORDS))
    for kernel in own_kernels(loaded(tmp_path, RandomKernels(seed, state).source(4))).values():
        cases = [words(chooser, 3) for _ in range(200)]
        assert on_cpython(plain(lower(kernel)), block, cases) == on_cpython(kernel, block, cases)
