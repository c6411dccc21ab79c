"""Holds an input on the desktop for far longer than a board could, to see the state run away."""

from array import array
from collections.abc import Sequence

from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.source import Function
from bitwing_core.control import layout as at

# Over an hour at 250 Hz.
HELD_CALLS = 1_000_000
# CPython makes this many first. A state that repeats by then needs no more, and nor does Numba.
_CALLS_TO_SETTLE = 3000
_TICKS_TO_SETTLE = 300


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
    _hold_for_long(kernel, block, inputs, is_tick=False)


def hold_tick(tick: Function, block: "array[int]") -> None:
    """The same for a user's tick, on the inputs in its block, until its own words settle."""
    words = array("i", block)
    spare = []
    for _ in range(_TICKS_TO_SETTLE):
        words[at.TIME] = words[at.TIME] + words[at.PERIOD] & at.TIME_MASK
        checked(tick)(words)
        spare.append(words[at.SPARE : at.INPUTS])
    if spare[-1] not in spare[:-1]:
        _hold_for_long(tick, block, (), is_tick=True)


def _hold_for_long(
    kernel: Function, block: "array[int]", inputs: Sequence[int], is_tick: bool
) -> None:
    from bitwing.compiler.in_turn import hold  # Needs NumPy and Numba, which are slow to load.

    hold(kernel, block, inputs, HELD_CALLS)
