"""What `bitwing bench` prints."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from bitwing.console import table_text
from bitwing.errors import InputError


class Measurement(NamedTuple):
    """Costs per call or step, so less is better. Heap use is measured on boards alone."""

    name: str
    board: str
    ours: float
    baseline: float | None
    unit: str
    heap_bytes: float | None = None
    baseline_heap_bytes: float | None = None
    # The worst on the row's own cases, in the measure that `verify` uses.
    error: float | None = None
    # For a tick on a bare core: the same integer program as C, with the same call and inputs.
    in_c: float | None = None
    # More figures, for a row that is a whole flight loop.
    loop: dict[str, float] | None = None

    @property
    def speedup(self) -> float | None:
        return self.baseline and self.baseline / self.ours

    def facts(self) -> dict[str, Any]:
        facts = {key: value for key, value in self._asdict().items() if key != "loop"}
        return facts | {"speedup": self.speedup} | (self.loop or {})


def chosen_names(names: Sequence[str], known: Collection[str]) -> list[str]:
    """The rows asked for, or all if none is. Raises `InputError` for one that is unknown."""
    for name in names:
        if name not in known:
            raise InputError(f"there is no row {name!r} here; choose from {', '.join(known)}")
    return list(names or known)


def _cell(value: float | None, suffix: str = "") -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}{suffix}" if value >= 100 else f"{value:.3g}{suffix}"


def text(rows: list[Measurement]) -> str:
    """A table for each board, and another for its whole loops."""
    groups = groupby(rows, lambda row: (row.board, bool(row.loop)))
    return "\n\n".join((_loop_table if key[1] else _table)(list(group)) for key, group in groups)


def _loop_table(rows: list[Measurement]) -> str:
    headings = [f"{rows[0].board}, emulated", "median_pass_us", *(rows[0].loop or {})]
    cells = [[row.name, *map(_cell, (row.ours, *(row.loop or {}).values()))] for row in rows]
    return table_text(headings, cells)


def _table(rows: list[Measurement]) -> str:
    headings = [
        f"{rows[0].board}, {rows[0].unit}",
        "bitwing",
        "baseline",
        "speed-up",
        "heap bytes",
        "baseline's",
        "error",
        "in C",
    ]
    cells = [
        [
            row.name,
            _cell(row.ours),
            _cell(row.baseline),
            _cell(row.speedup, "x"),
            _cell(row.heap_bytes),
            _cell(row.baseline_heap_bytes),
            _cell(row.error),
            _cell(row.in_c),
        ]
        for row in rows
    ]
    return table_text(headings, cells)
