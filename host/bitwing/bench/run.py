"""`bitwing bench`: chooses the rows for a board, and measures them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from bitwing.bench.loops import LOOP_ROWS, measure_loop
from bitwing.bench.on_board import measure_row
from bitwing.bench.on_board_ticks import RECORDED_ROW, measure_tick
from bitwing.bench.own import own_rows
from bitwing.bench.report import Measurement, chosen_names, text
from bitwing.bench.rows import rows
from bitwing.bench.ticks import TICK_ROWS
from bitwing.compiler.own import OWN_TICK, load_kernels, own_tick
from bitwing.console import progress
from bitwing.deploy.install import board_with_code
from bitwing.errors import InputError
from bitwing.profiles import VIRTUAL_PICO, virtual_profiles
from bitwing.report import Report


def bench(board: str, names: Sequence[str], seed: int, kernels: Sequence[Path]) -> Report:
    """Times these rows or all. `board` may also be "desktop", or "all" for every table."""
    if board == "all" and (names or kernels):
        raise InputError("--row and --kernel need one board, not all")
    found = []
    for name in [*virtual_profiles(), "desktop"] if board == "all" else [board]:
        if name == "desktop":
            from bitwing.bench import on_desktop  # Needs Numba, which is slow to load.

            found += on_desktop.measure(names)
        else:
            found += _measure(name, names, seed, kernels)
    return Report({"rows": [each.facts() for each in found]}, text(found))


def _measure(
    board_name: str, names: Sequence[str], seed: int, kernels: Sequence[Path]
) -> list[Measurement]:
    modules = [load_kernels(path) for path in kernels]
    known: dict[str, Callable[..., Measurement]] = {
        row.name: partial(measure_row, row=row)
        for row in (own_rows(modules) if modules else rows())
    }
    if own_tick(modules):
        known[OWN_TICK] = partial(measure_tick, row=OWN_TICK, modules=modules)
    elif not modules:
        known |= {name: partial(measure_tick, row=name) for name in (*TICK_ROWS, RECORDED_ROW)}
    loops = LOOP_ROWS if board_name == VIRTUAL_PICO and not modules else {}
    chosen, results = chosen_names(names, [*known, *loops]), []
    if calls := [name for name in chosen if name in known]:
        with (
            board_with_code(board_name, modules) as board,
            progress(f"Timing {len(calls)} rows on {board.name}", len(calls)) as advance,
        ):
            for name in calls:
                results.append(known[name](board, seed=seed))
                advance(1)
    return results + [measure_loop(name, seed) for name in chosen if name in loops]
