"""Calls a kernel many times on one block, under Numba, and explains the call that is at fault."""

from array import array
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bitwing.compiler import bulk
from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.source import Function, place_of
from bitwing_core.control.layout import PERIOD, TIME, TIME_MASK
from bitwing_core.fixed.words import HEADER_WORDS, STATUS

Words = NDArray[np.int32]

# Each runs calls `at[0]` to `stop`, and leaves in `at[0]` the one that it has reached.
_HEADING = """\
def loop(block, at, stop, out, status{arguments}):
    for n in range(at[0], stop):
        at[0] = n
"""
_BATCH = f"""\
        block[{STATUS}] = status
        out[0, n] = kernel(block{{items}}) or 0
        for row in range({STATUS}, {HEADER_WORDS}):
            out[row, n] = block[row]
"""
_HELD = "        kernel(block{items})\n"
_HELD_TICK = f"        block[{TIME}] = block[{TIME}] + block[{PERIOD}] & {TIME_MASK}\n" + _HELD


class _Plain:
    """A column's words as ints, since NumPy's own would wrap."""

    def __init__(self, column: Words) -> None:
        self._column = column

    def __getitem__(self, n: int) -> int:
        return int(self._column[n])


@cache
def _source(kernel: Function, loop: str) -> list[str]:
    return bulk.bulk_source(loop, {"kernel": kernel}, trust_ours=False)


def _run(
    kernel: Function, body: str, block: "array[int]", inputs: Sequence[Words], out: Words, stop: int
) -> None:
    arguments = [f", a{n}" for n in range(len(inputs))]
    loop = (_HEADING + body).format(
        arguments="".join(arguments), items="".join(f"{each}[n]" for each in arguments)
    )
    # Copies, since Numba compiles anew for each mixture of strides and flags.
    columns = [np.broadcast_to(each, stop).copy() for each in inputs]

    def compiled(at: NDArray[np.int64], stop: int) -> Words:
        words = np.array(block, np.int32)
        given = (words, at, stop, out, block[STATUS], *columns)
        bulk.compiled(_source(kernel, loop), given)(*given)
        return words

    at = np.zeros(1, np.int64)
    try:
        compiled(at, stop)
    except (ArithmeticError, IndexError) as error:
        number = int(at[0])
        before = array("i", compiled(np.zeros_like(at), number).tobytes())
        slow = bulk.interpreted([loop], kernel=checked(kernel)).loop
        try:
            slow(before, at, number + 1, out, block[STATUS], *map(_Plain, columns))
            raise KernelFault(f"{place_of(kernel)}: a board would differ") from error
        except KernelFault as fault:
            raise fault.during(f"at call {number + 1:,}") from fault.__cause__


def run_in_turn(kernel: Function, block: "array[int]", inputs: Sequence[Words], out: Words) -> None:
    """Fills each column of `out` with a call's result and header, or raises `KernelFault`."""
    _run(kernel, _BATCH, block, inputs, out, out.shape[1])


def hold(
    kernel: Function, block: "array[int]", case: Sequence[int], calls: int, is_tick: bool
) -> None:
    """Repeats one call, and raises `KernelFault` if its state runs away. A tick's clock runs."""
    inputs = [np.array([word], np.int32) for word in case]
    _run(kernel, _HELD_TICK if is_tick else _HELD, block, inputs, np.zeros((1, 1), np.int32), calls)
