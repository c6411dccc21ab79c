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
from bitwing.compiler.lanes import SPARE_WORDS, vector_loop
from bitwing.compiler.lower import lowered
from bitwing.compiler.program import Program
from bitwing.compiler.source import Function, declared_range, is_kernel, is_ours, is_pointer
from bitwing.compiler.vectors import LANES
from bitwing_core.fixed.words import ANY_WORD, SMALL_MAX
from bitwing_core.flight import HEADER_WORDS, STATUS, TURN
from bitwing_core.scales import AngleScale, Scale

Words = NDArray[np.int32]

_CASES_PER_THREAD = 50_000
_WORD = np.dtype(np.int32)
_SPARE = array("i", [0] * SPARE_WORDS)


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
    for row, word in enumerate(block[STATUS:HEADER_WORDS], STATUS):
        if word:
            out[row] = word
    return out


@cache
def _inputs(kernel: Function) -> dict[str, tuple[int, int]]:
    """The least and greatest word of each input after the block."""
    names = list(inspect.signature(kernel).parameters)
    if not is_kernel(kernel) or [name for name in names if is_pointer(kernel, name)] != names[:1]:
        raise TypeError(f"{kernel.__name__} must be a kernel that takes one block, and then ints")
    return {name: declared_range(kernel, name) or ANY_WORD for name in names[1:]}


def in_lanes(
    program: Program, trusted: bool, block: "array[int]", out: Words, inputs: list[Words]
) -> bool:
    """False if the cases must run in turn: to keep a state, or to raise the error of one."""
    count = out.shape[1]
    if count < LANES:
        wide = preset(block, LANES)
        repeated = np.arange(LANES) % count
        inputs = [values if values.size == 1 else values[repeated] for values in inputs]
        worked = in_lanes(program, trusted, block, wide, inputs)
        out[:] = wide[:, :count]
        return worked
    loop = _vector_loop(program, tuple([values.size == 1 for values in inputs]), trusted)
    if loop is None:
        return False
    padded = array("i", block) + _SPARE
    shared = padded.buffer_info()[0], len(block), out.ctypes.data, count
    addresses = [values.ctypes.data for values in inputs]

    def work(start: int, stop: int) -> int:
        return loop(*shared, start, stop, *addresses)

    threads = count // _CASES_PER_THREAD
    if threads < 2 or (threads := min(threads, _cores())) < 2:
        return not work(0, count)
    ends = [count * n // threads for n in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return not any(list(pool.map(work, ends, ends[1:])))


def _cores() -> int:
    """Those that this thread may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def flat(inputs: list[Words]) -> tuple[list[Words], tuple[int, ...]]:
    """Each as one word or one for each call, and the shape that they broadcast to."""
    shapes = {each.shape for each in inputs} - {()}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    return [
        (each if each.size == 1 or each.shape == shape else np.broadcast_to(each, shape)).ravel()
        for each in inputs
    ], shape


def _checked(name: str, given: ArrayLike, ends: tuple[int, int]) -> Words:
    """An input as words, which must lie within these ends."""
    low, high = ends
    if type(given) is int and low <= given <= high:
        return np.array(given, np.int32)
    values = np.asarray(given)
    if values.dtype == _WORD and ends == ANY_WORD:
        return values
    if values.dtype.kind not in "iub":
        raise TypeError(f"{name} must be words, not {values.dtype}; convert it with to_words")
    if values.size and not low <= values.min() <= values.max() <= high:
        raise ValueError(f"{name} must lie between {low} and {high}")
    return values.astype(np.int32, copy=False)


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
    columns, shape = flat(list(map(_checked, ranges, inputs, ranges.values())))
    out = preset(block, math.prod(shape))
    if out.size and not in_lanes(lowered(kernel), is_ours(kernel), block, out, columns):
        try:
            run_in_turn(lowered(kernel), block[:], columns, tuple(range(HEADER_WORDS)), out, kernel)
        except KernelFault as fault:
            raise type(fault.__cause__ or OverflowError())(str(fault)) from None
    shaped = out.reshape(HEADER_WORDS, *shape)
    return Results(shaped[0], shaped)
