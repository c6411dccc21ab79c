"""Random kernels give CPython's words on a board, in `batch.run` and in replay."""

import io
import random
from array import array

import pytest

from bitwing import batch
from bitwing.airframe.reader import load_airframe
from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.lower import lower
from bitwing.compiler.own import load_kernels, own_kernels
from bitwing.compiler.viper import viper_function
from bitwing.deploy.install import ensure_code
from bitwing.deploy.package import compile_module, own_files
from bitwing.hil.lockstep import LogWriter
from bitwing.link.board import open_board
from bitwing.logs import replay
from bitwing.vehicles.bake import bake_flyable
from bitwing.verify.own_kernels import own_subjects
from bitwing.verify.plan import sampled_jobs
from bitwing.verify.run import run_jobs
from bitwing_core.control import layout as at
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
        monkeypatch.delattr(batch, "run_in_turn")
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


TICK = f"""
from bitwing_core.control.layout import GYRO, SPARE
@kernel
def tick(block: Words) -> None:
 a, b, c = block[GYRO] << 16 | block[GYRO + 1] & 65535, block[GYRO + 2], block[SPARE]
 for law in LAWS:
  c = block[SPARE] = law(view(block, {at.SPARE - STATE_WORDS}), a, b, c)
"""


@pytest.mark.parametrize("long_bytes", [10**9, 0], ids=["cpython", "numba"])
@seeds(1, 9)
def test_a_replay_agrees(seed, long_bytes, tmp_path, monkeypatch):
    source = RandomKernels(f"replay {seed}").source(2) + TICK.replace("LAWS", "(law_0, law_1)")
    baked, tick = bake_flyable(load_airframe("quad"), [loaded(tmp_path, source)])
    block, file, chooser = baked.control().block[:], io.BytesIO(), random.Random(seed)
    writer, states, traces = LogWriter(file, baked, block), [], []
    for _ in range(300):
        block[at.GYRO : at.ACCEL] = array("i", [word >> 16 for word in words(chooser, 3)])
        tick(block)
        writer.add()
        states.append(block[: at.INPUTS].tolist())
    writer.close()
    monkeypatch.setattr(replay, "LONG_BYTES", long_bytes)
    found = replay.Log(file, "log", [tick]).replay(lambda _, trace, __: traces.extend(trace))
    assert (found.ticks, found.mismatches) == (300, 0)
    assert [trace[: at.INPUTS].tolist() for trace in traces] == states
    assert len(set(map(tuple, states))) > 100
