"""Calls a kernel many times on one block, as machine code, and explains a call at fault."""

from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.lower import lower, lowered
from bitwing.compiler.native import NativeLoop
from bitwing.compiler.program import Program
from bitwing.compiler.source import Function, place_of
from bitwing_core.fixed.words import STATUS, Words

Columns = NDArray[np.int32]
# Calls are made this many at a time, which keeps their words in the cache and Ctrl-C heard.
_CHUNK = 4096
# Among the places to collect, this stands for the returned word.
RETURNED = 0


def _call(
    block: Words,
    given: Words,
    out: Words,
    n: int,
    kernel: Any,
    inputs: int,
    places: tuple[int, ...],
) -> None:
    """Each input and each result has a row of _CHUNK words. The status to start from follows."""
    if len(places):
        block[STATUS] = given[inputs * _CHUNK]
    arguments: tuple[int, ...] = ()
    for row in range(inputs):
        arguments = (*arguments, given[row * _CHUNK + n])
    returned = kernel(block, *arguments)
    for row in range(len(places)):
        out[row * _CHUNK + n] = returned if places[row] == RETURNED else block[places[row]]


@cache
def _loop(kernel: Program, places: tuple[int, ...], guarded: bool) -> NativeLoop:
    inputs = len(kernel.parameters) - 1
    return NativeLoop(lower(_call, kernel=kernel, inputs=inputs, places=places), guarded)


def run_in_turn(
    program: Program,
    block: "array[int]",
    inputs: Sequence[Columns],
    places: tuple[int, ...],
    out: Columns,
    source: Function | None,
) -> None:
    """Fills a column of `out` for each call, with a row for each of `places`. `block` is changed.

    With its integer `source`, the program is watched, and a fault in it raises `KernelFault`.
    """
    given = np.zeros((len(inputs) + 1, _CHUNK), np.int32)
    given[-1] = block[STATUS]
    found = np.zeros((len(places) or 1, _CHUNK), np.int32)
    repeat = _loop(program, places, source is not None).on(block, given, found)
    for start in range(0, out.shape[1], _CHUNK):
        count = min(out.shape[1] - start, _CHUNK)
        for row, words in zip(given, inputs, strict=False):
            row[:count] = words if words.size == 1 else words[start : start + count]
        before = block[:]
        if (done := repeat(count)) < count:
            assert source, "a proved program has no fault"
            memoryview(block)[:] = before
            repeat(done)
            block[STATUS] = given[-1, 0] if places else block[STATUS]
            _explain(source, block, given[:-1, done].tolist(), start + done + 1)
        out[:, start : start + count] = found[: len(places), :count]


def _explain(source: Function, block: "array[int]", case: list[int], number: int) -> NoReturn:
    try:
        checked(source)(block, *case)
        raise KernelFault(f"{place_of(source)}: a board would differ")
    except KernelFault as fault:
        raise fault.during(f"at call {number:,}") from fault.__cause__


def hold(kernel: Function, block: "array[int]", case: Sequence[int], calls: int) -> None:
    """Repeats one call, and raises `KernelFault` if its state runs away."""
    inputs = [np.array([word], np.int32) for word in case]
    run_in_turn(lowered(kernel), block[:], inputs, (), np.zeros((0, calls), np.int32), kernel)
