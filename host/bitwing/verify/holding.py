"""Holds an input on the desktop for far longer than a board could, to see the state run away."""

from array import array
from collections.abc import Sequence

from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.source import Function

# Over an hour at 250 Hz.
HELD_CALLS = 1_000_000
# CPython makes this many first. A state that repeats by then needs no more, and no machine code.
_CALLS_TO_SETTLE = 3000


def hold_kernel(kernel: Function, block: "array[int]", inputs: Sequence[int]) -> None:
    """Raises `KernelFault` if one of HELD_CALLS calls with these inputs is at fault."""
    words = array("i", block)
    seen = set()
    for number in range(1, _CALLS_TO_SETTLE + 1):
        try:
            checked(kernel)(words, *inputs)
        except KernelFault as fault:
            raise fault.during(f"at call {number:,}") from None
        if words.tobytes() in seen:
            return
        seen.add(words.tobytes())
    from bitwing.compiler.in_turn import hold  # Needs NumPy and LLVM, which are slow to load.

    hold(kernel, block, inputs, HELD_CALLS)
