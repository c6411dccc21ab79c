"""Times a function over a list of cases, with its share of garbage collection."""

from collections.abc import Callable
from gc import collect, mem_alloc, mem_free  # type: ignore[attr-defined]
from time import ticks_cpu, ticks_diff, ticks_us  # type: ignore[attr-defined]

import micropython  # noqa: F401 (the calling loop is appended to this module)

MAX_CALLS = 30000
MIN_CALLS = 1000


def measure(
    loop: "Callable[..., None]", function: object, block: object, cases: list[object], counted: bool
) -> tuple[int, int, int]:
    """The time or instructions taken, the calls made, and the heap used by one round of cases."""
    loop(function, block, cases, 1)
    heap = 0
    for case in cases:
        one = [case]
        collect()
        before = mem_alloc()
        loop(function, block, one, 1)
        heap += mem_alloc() - before

    # Just enough calls to fill the heap, so that they pay for one collection.
    collect()
    calls = min(mem_free() * len(cases) // heap + 1, MAX_CALLS) if heap else MIN_CALLS
    rounds = calls // len(cases) + 1
    clock = ticks_cpu if counted else ticks_us
    start = clock()
    loop(function, block, cases, rounds)
    return ticks_diff(clock(), start), rounds * len(cases), heap
