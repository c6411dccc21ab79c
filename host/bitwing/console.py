"""Progress and messages, which go to standard error."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import Progress

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar on a terminal, or one line elsewhere. Yields the function that advances it."""
    if not messages.is_terminal:
        messages.print(f"{description}...")
    with Progress(console=messages, transient=True, disable=not messages.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


def table_text(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Columns of plain text. Those with a heading, but for the first, are aligned to the right."""
    lines = [[*row, *[""] * (len(headings) - len(row))] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.rjust if heading and at else str.ljust for at, heading in enumerate(headings)]
    return "\n".join("  ".join(map(operator.call, aligns, line, widths)).rstrip() for line in lines)


@contextmanager
def waiting(description: str, show: bool = True) -> Iterator[None]:
    """For work of unknown length: a spinner on a terminal, or one line elsewhere."""
    if show and not messages.is_terminal:
        messages.print(f"{description}...")
    with messages.status(description) if show and messages.is_terminal else nullcontext():
        yield
