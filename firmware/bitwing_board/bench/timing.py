"""Times a function over a list of cases, with its share of garbage collection."""

from collections.abc import Callable
from gc import collect, mem_alloc, mem_free  # type: ignore[attr-defined]
from time import sleep_ms, ticks_cpu, ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import Any

import micropython  # noqa: F401 (the calling loop is appended to this module)

MAX_CALLS = 30000
MIN_CALLS = 1000
# Native code does not see Ctrl-C, so it is given only this many cases at a time.
SLICE_CASES = 5


def measure(
    loop: "Callable[..., None]",
    function: object,
    block: object,
    cases: list[object],
    counted: bool,
    states: "list[Any]",
) -> tuple[int, int, int]:
    """The time or instructions taken, the calls made, and the heap used by one round of cases.

    Each of `states` is put back as it was before the timing starts.
    """
    saved = [state[:] for state in states]
    clock = ticks_cpu if counted else ticks_us

    def timed(slices: list[list[object]], rounds: int) -> int:
        start = clock()
        try:
            for _ in range(rounds):
                for part in slices:
                    loop(function, block, part)
                    sleep_ms(0)
        finally:
            end = clock()  # This also stops an emulator's count.
        return ticks_diff(end, start)  # type: ignore[no-any-return]

    loop(function, block, cases)
    heap = 0
    for case in cases:
        one = [case]
        collect()
        before = mem_alloc()
        loop(function, block, one)
        heap += mem_alloc() - before
        sleep_ms(0)

    for state in states:
        state[:] = saved.pop(0)

    slices = [cases[at : at + SLICE_CASES] for at in range(0, len(cases), SLICE_CASES)]
    # Just enough calls to fill the heap, so that they pay for one collection.
    collect()
    calls = 0 if counted else MIN_CALLS  # A count of instructions is exact at once.
    if heap:
        calls = min(mem_free() * len(cases) // heap + 1, MAX_CALLS)
    rounds = calls // len(cases) + 1
    elapsed = timed(slices, rounds)
    empty: list[list[object]] = [[]] * len(slices)
    slicing = (timed(empty, 2) - timed(empty, 1)) * rounds
    return elapsed - slicing, rounds * len(cases), heap
