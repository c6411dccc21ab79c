"""What `bitwing bench` prints."""

from typing import Any, NamedTuple

from bitwing.console import table_text


class Measurement(NamedTuple):
    """Costs per call, so less is better."""

    name: str
    board: str
    ours: float
    baseline: float
    unit: str
    heap_bytes: float
    baseline_heap_bytes: float

    def facts(self) -> dict[str, Any]:
        return self._asdict() | {"speedup": self.baseline / self.ours}


def text(rows: list[Measurement]) -> str:
    headings = [
        f"{rows[0].unit} per call",
        "bitwing",
        "floats",
        "speed-up",
        "heap bytes",
        "floats' heap",
    ]
    cells = [
        [
            row.name,
            *(
                f"{cost:,.1f}" if cost < 100 else f"{cost:,.0f}"
                for cost in (row.ours, row.baseline)
            ),
            f"{row.baseline / row.ours:.2f}x",
            *(f"{size:.0f}" for size in (row.heap_bytes, row.baseline_heap_bytes)),
        ]
        for row in rows
    ]
    return f"{rows[0].board}\n{table_text(headings, cells)}"
