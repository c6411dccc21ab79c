"""NumPy arrays in and out of any flight kernel, with the board's own bits."""

import inspect
import math
import os
from array import array
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bitwing.compiler import bulk
from bitwing.compiler.lanes import LANES, SPARE_WORDS, vector_loop
from bitwing.compiler.source import WORD_MAX, WORD_MIN, Function, declared_range, is_kernel
from bitwing_core.flight import HEADER_WORDS, STATUS, TURN
from bitwing_core.flight.words import SMALL_MAX
from bitwing_core.scales import AngleScale, Scale

Words = NDArray[np.int32]

_CASES_PER_THREAD = 50_000
_LOOP = """\
def loop(block, out, {arguments}):
    for n in range(out.shape[1]):
        for at in range({status}, {header}):
            block[at] = 0
        {returned}kernel(block, {items})
        for at in range({status}, {header}):
            out[at, n] = block[at]
"""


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


@cache
def _compiled(kernel: Function) -> Any:
    names = [f"a{n}" for n in range(len(inspect.signature(kernel).parameters) - 1)]
    returns = inspect.signature(kernel).return_annotation not in (
        None,
        "None",
        inspect.Signature.empty,
    )
    loop = _LOOP.format(
        arguments=", ".join(names),
        items=", ".join(f"{name}[n]" for name in names),
        returned="out[0, n] = " * returns,
        status=STATUS,
        header=HEADER_WORDS,
    )
    return bulk.compiled(bulk.bulk_source(loop, {"kernel": kernel})).loop


_vector_loop = cache(vector_loop)


def _in_lanes(kernel: Function, block: "array[int]", out: Words, inputs: list[Words]) -> bool:
    """False if the cases must run in turn: to keep a state, or to raise the error of one."""
    count = out.shape[1]
    if count < LANES:
        wide = np.zeros((HEADER_WORDS, LANES), np.int32)
        worked = _in_lanes(kernel, block, wide, [np.resize(values, LANES) for values in inputs])
        out[:] = wide[:, :count]
        return worked
    loop = _vector_loop(kernel, tuple(values.size == 1 for values in inputs))
    if loop is None or len(block) < HEADER_WORDS:
        return False
    padded = np.zeros(len(block) + SPARE_WORDS, np.int32)
    padded[: len(block)] = block
    shared = padded.ctypes.data, len(block), out.ctypes.data, count

    def work(start: int, stop: int) -> int:
        return loop.run(*shared, start, stop, *(values.ctypes.data for values in inputs))

    threads = min(count // _CASES_PER_THREAD, os.cpu_count() or 1)
    if threads < 2:
        return not work(0, count)
    ends = [count * n // threads for n in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return not any(list(pool.map(work, ends, ends[1:])))


def run(kernel: Function, block: "array[int]", *inputs: ArrayLike) -> Results:
    """Calls the kernel on each set of inputs, which broadcast together. The block is unchanged."""
    names = list(inspect.signature(kernel).parameters)[1:]
    if not is_kernel(kernel) or len(inputs) != len(names):
        raise TypeError(
            f"{kernel.__name__} must be a kernel, given a block and then {', '.join(names)}"
        )
    arrays = [np.asarray(values) for values in inputs]
    for name, values in zip(names, arrays, strict=True):
        if values.dtype.kind not in "iub":
            raise TypeError(f"{name} must be words, not {values.dtype}; convert it with to_words")
        low, high = declared_range(kernel, name) or (WORD_MIN, WORD_MAX)
        unchecked = values.dtype == np.int32 and (low, high) == (WORD_MIN, WORD_MAX)
        if values.size and not unchecked and not low <= values.min() <= values.max() <= high:
            raise ValueError(f"{name} must lie between {low} and {high}")
    shape = np.broadcast_shapes(*(values.shape for values in arrays))
    words = [values.astype(np.int32, copy=False) for values in arrays]
    flat = [(each if each.size == 1 else np.broadcast_to(each, shape)).ravel() for each in words]
    out = np.zeros((HEADER_WORDS, math.prod(shape)), np.int32)
    if out.size and not _in_lanes(kernel, block, out, flat):
        out[:] = 0
        # Read-only, since Numba compiles anew for each mixture of flags.
        whole = (np.broadcast_to(np.resize(each, out.shape[1]), out.shape[1]) for each in flat)
        _compiled(kernel)(np.array(block, np.int32), out, *whole)
    shaped = out.reshape(HEADER_WORDS, *shape)
    return Results(shaped[0], shaped)
