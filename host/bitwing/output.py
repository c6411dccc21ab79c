"""Files of results: CSV and plots. A file is replaced only once its new contents are whole."""

import codecs
import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitwing.errors import InputError
from bitwing.userfiles import replacing

Floats = NDArray[np.float64]
PLOT_POINTS = 4000
PLOT_FORMATS = (".png", ".svg", ".pdf")


def _as_text(heading: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{heading}" if heading.startswith(("=", "+", "-", "@", "\t", "\r")) else heading


@contextmanager
def csv_writer(path: Path | None, headings: Sequence[str]) -> Iterator[Callable[[Floats], None]]:
    """Yields the function that appends rows. With no path it does nothing. NaN is left empty."""
    if path is None:
        yield lambda rows: None
        return
    with replacing(path) as binary:
        file = codecs.getwriter("utf-8")(binary)
        csv.writer(file, lineterminator="\n").writerow(map(_as_text, headings))
        line = ",".join(["%.12g"] * len(headings)) + "\n"

        def write(rows: Floats) -> None:
            file.write((line * len(rows) % tuple(rows.ravel().tolist())).replace("nan", ""))

        yield write


class Thinned:
    """Keeps evenly spaced rows, at most PLOT_POINTS of them, however many are added."""

    def __init__(self) -> None:
        self.rows: Floats = np.empty((0, 0))
        self._seen, self._stride = 0, 1

    def add(self, rows: Floats) -> None:
        chosen = rows[-self._seen % self._stride :: self._stride]
        self.rows = np.vstack([self.rows, chosen]) if self.rows.size else chosen.copy()
        self._seen += len(rows)
        while len(self.rows) > PLOT_POINTS:
            self.rows, self._stride = self.rows[::2], self._stride * 2


class Panel(NamedTuple):
    """A line is its values at the plot's own x, or a tuple of x, y and a matplotlib style."""

    label: str
    lines: Mapping[str, Floats | tuple[Floats, Floats, str]]
    x_label: str = ""


def check_plot_path(path: Path | None) -> None:
    if path and path.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"a plot's name must end in {', '.join(PLOT_FORMATS)}, unlike {path}")
    if path and not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def plot(path: Path, title: str, x_label: str, x: Floats | None, panels: Sequence[Panel]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 0.6 + 2.1 * len(panels)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    column = figure.subplots(len(panels), sharex=x is not None, squeeze=False)[:, 0]
    for axes, panel in zip(column, panels, strict=True):
        for name, line in panel.lines.items():
            points = line if isinstance(line, tuple) else (x, line)
            axes.plot(*points, label=name.replace("$", r"\$"), linewidth=1.2, markersize=3)
        axes.set(ylabel=panel.label, xlabel=panel.x_label)
        axes.ticklabel_format(useOffset=False)
        axes.grid(alpha=0.3)
        if len(panel.lines) > 1:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    column[-1].set_xlabel(panels[-1].x_label or x_label)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)
