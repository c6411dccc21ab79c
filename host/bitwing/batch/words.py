"""Runs an integer kernel on arrays of words."""

import inspect
import math
import os
from array import array
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bitwing.compiler.checked import KernelFault
from bitwing.compiler.in_turn import run_in_turn
from bitwing.compiler.lanes import LANES, SPARE_WORDS, vector_loop
from bitwing.compiler.lower import lowered
from bitwing.compiler.program import Program
from bitwing.compiler.source import (
    WORD_MAX,
    WORD_MIN,
    Function,
    declared_range,
    is_kernel,
    is_ours,
    is_pointer,
)
from bitwing_core.fixed.words import SMALL_MAX
from bitwing_core.flight import HEADER_WORDS, STATUS, TURN
from bitwing_core.scales import AngleScale, Scale

Words = NDArray[np.int32]

_CASES_PER_THREAD = 50_000


class Results(NamedTuple):
    """`block[FIELD]` is that word of the block's header after each call."""

    returned: Words
    block: Words


def to_words(scale: Scale, values: ArrayLike) -> Words:
    """`scale.word` for an array. `scale.si` takes arrays as it is."""
    scaled = np.rint(np.asarray(values, dtype=float) * scale.words_per_unit)
    if np.isnan(scaled).any() or (isinstance(scale, AngleScale) and np.isinf(scaled).any()):
        raise ValueError("a value is not a number")
    if isinstance(scale, AngleScale):
        scaled = (scaled + TURN // 2) % TURN - TURN // 2
    words: Words = np.clip(scaled, -SMALL_MAX, SMALL_MAX).astype(np.int32)
    return words


_vector_loop = cache(vector_loop)


def preset(block: "array[int]", count: int) -> Words:
    """The results of a kernel that sets nothing. Rows of zeros take no time to make."""
    out = np.zeros((HEADER_WORDS, count), np.int32)
    for row in range(STATUS, HEADER_WORDS):
        if block[row]:
            out[row] = block[row]
    return out


@cache
def _inputs(kernel: Function) -> dict[str, tuple[int, int]]:
    """The least and greatest word of each input after the block."""
    names = list(inspect.signature(kernel).parameters)
    if not is_kernel(kernel) or [name for name in names if is_pointer(kernel, name)] != names[:1]:
        raise TypeError(f"{kernel.__name__} must be a kernel that takes one block, and then ints")
    return {name: declared_range(kernel, name) or (WORD_MIN, WORD_MAX) for name in names[1:]}


def in_lanes(
    program: Program, trusted: bool, block: "array[int]", out: Words, inputs: list[Words]
) -> bool:
    """False if the cases must run in turn: to keep a state, or to raise the error of one."""
    count = out.shape[1]
    if count < LANES:
        wide = preset(block, LANES)
        worked = in_lanes(
            program, trusted, block, wide, [np.resize(values, LANES) for values in inputs]
        )
        out[:] = wide[:, :count]
        return worked
    loop = _vector_loop(program, tuple(values.size == 1 for values in inputs), trusted)
    if loop is None:
        return False
    padded = np.zeros(len(block) + SPARE_WORDS, np.int32)
    padded[: len(block)] = block
    shared = padded.ctypes.data, len(block), out.ctypes.data, count

    def work(start: int, stop: int) -> int:
        return loop(*shared, start, stop, *(values.ctypes.data for values in inputs))

    threads = min(count // _CASES_PER_THREAD, os.cpu_count() or 1)
    if threads < 2:
        return not work(0, count)
    ends = [count * n // threads for n in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return not any(list(pool.map(work, ends, ends[1:])))


def flat(inputs: list[Words]) -> tuple[list[Words], tuple[int, ...]]:
    """Each as one word or one for each call, and the shape that they broadcast to."""
    shape = np.broadcast_shapes(*(each.shape for each in inputs))
    return [
        (each if each.size == 1 else np.broadcast_to(each, shape)).ravel() for each in inputs
    ], shape


def run_words(kernel: Function, block: "array[int]", *inputs: ArrayLike) -> Results:
    """It works on a copy of the block, whose status is put back before each call.

    Where a board would differ from CPython, it raises `OverflowError`, `IndexError` or
    `ZeroDivisionError`, with the line and the inputs.
    """
    ranges = _inputs(kernel)
    if len(inputs) != len(ranges):
        raise TypeError(f"{kernel.__name__} takes a block, and then: {', '.join(ranges)}")
    if len(block) < HEADER_WORDS:
        raise ValueError(f"a block has at least {HEADER_WORDS} words; make one with new_block")
    arrays = [np.asarray(values) for values in inputs]
    for (name, (low, high)), values in zip(ranges.items(), arrays, strict=True):
        if values.dtype.kind not in "iub":
            raise TypeError(f"{name} must be words, not {values.dtype}; convert it with to_words")
        unchecked = values.dtype == np.int32 and (low, high) == (WORD_MIN, WORD_MAX)
        if values.size and not unchecked and not low <= values.min() <= values.max() <= high:
            raise ValueError(f"{name} must lie between {low} and {high}")
    columns, shape = flat([values.astype(np.int32, copy=False) for values in arrays])
    out = preset(block, math.prod(shape))
    if out.size and not in_lanes(lowered(kernel), is_ours(kernel), block, out, columns):
        try:
            run_in_turn(lowered(kernel), block[:], columns, tuple(range(HEADER_WORDS)), out, kernel)
        except KernelFault as fault:
            raise type(fault.__cause__ or OverflowError())(str(fault)) from None
    shaped = out.reshape(HEADER_WORDS, *shape)
    return Results(shaped[0], shaped)
