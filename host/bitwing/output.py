"""Files of results: CSV and plots. A file is replaced only once its new contents are whole."""

import codecs
import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitwing.errors import InputError
from bitwing.userfiles import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

Floats = NDArray[np.float64]
PLOT_POINTS = 4000
PLOT_FORMATS = (".png", ".svg", ".pdf")
_MANY_ROWS = 32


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
        yield lambda rows: file.write(_lines(rows))


def _texts(values: Floats) -> NDArray[np.object_]:
    text = "%.12g," * len(values) % tuple(values.tolist())
    return np.array(text.replace("nan", "").split(",")[:-1], object)


def _lines(rows: Floats) -> str:
    """In a long table most values repeat, and each is turned into text only once."""
    values = np.asarray(rows.T, float).ravel()
    if len(rows) < _MANY_ROWS:
        texts = _texts(values)
    else:
        bits = values.view(np.int64)  # By its bits, a NaN equals itself and zero has a sign.
        is_new = np.concatenate([[True], bits[1:] != bits[:-1]])
        distinct, numbers = np.unique(bits[is_new], return_inverse=True)
        texts = _texts(distinct.view(float))[numbers[np.cumsum(is_new) - 1]]
    return "".join([",".join(cells) + "\n" for cells in texts.reshape(rows.T.shape).T.tolist()])


class Envelope:
    """Thins rows to about PLOT_POINTS, and keeps every spike.

    Each run of rows becomes two, which hold each column's least and most in the order they came.
    So a row of the result is no one moment: work out what is to be drawn before adding it.
    """

    def __init__(self) -> None:
        # These two have a row for each column. The ticks that wait are fewer than a run.
        self._kept: Floats | None = None
        self._waiting: Floats | None = None
        self._run = 2

    def add(self, rows: Floats) -> None:
        """Takes the rows that follow the last."""
        columns = rows.T if self._waiting is None else np.hstack([self._waiting, rows.T])
        whole = columns.shape[1] // self._run * self._run
        pairs = _extremes(columns[:, :whole], self._run)
        self._waiting = columns[:, whole:].copy()
        kept = pairs if self._kept is None else np.hstack([self._kept, pairs])
        while kept.shape[1] > PLOT_POINTS:
            whole = kept.shape[1] // 4 * 4
            kept = np.hstack([_extremes(kept[:, :whole], 4), kept[:, whole:]])
            self._run *= 2
        self._kept = kept

    @property
    def rows(self) -> Floats:
        """Those that it has kept."""
        if self._kept is None or self._waiting is None:
            return np.empty((0, 0))
        count = self._waiting.shape[1]
        last = _extremes(self._waiting, count) if count > 2 else self._waiting
        return np.hstack([self._kept, last]).T


def _extremes(columns: Floats, run: int) -> Floats:
    """Two values for each `run` of each row's. They are NaN only where all of those are."""
    if run == 2 or not columns.size:
        return columns
    runs = columns.reshape(len(columns), -1, run)
    least, most = runs.argmin(axis=2), runs.argmax(axis=2)
    # Where a run has a NaN, both of those are the first one's.
    has_nan = np.isnan(np.take_along_axis(runs, least[..., None], axis=2)[..., 0])
    least[has_nan] = np.fmin(runs[has_nan], np.inf).argmin(axis=1)
    most[has_nan] = np.fmax(runs[has_nan], -np.inf).argmax(axis=1)
    places = np.stack([np.minimum(least, most), np.maximum(least, most)], axis=2)
    return np.take_along_axis(runs, places, axis=2).reshape(len(columns), -1)


class Panel(NamedTuple):
    """A line is its values at the plot's own x, or a tuple of x, y and a matplotlib style."""

    label: str
    lines: Mapping[str, Floats | tuple[Floats, Floats, str]]
    x_label: str = ""


def check_plot_path(path: Path | None) -> None:
    """Raises `InputError` if a plot could not be written there."""
    if path and path.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"a plot's name must end in {', '.join(PLOT_FORMATS)}, unlike {path}")
    if path and not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")


def plot(path: Path, title: str, x_label: str, x: Floats | None, panels: Sequence[Panel]) -> None:
    """Draws the panels one above another, against `x` if there is one."""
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
            legend(axes, axes.lines)
    column[-1].set_xlabel(panels[-1].x_label or x_label)
    save(figure, path)


def legend(axes: "Axes", lines: Sequence["Line2D"]) -> None:
    """Names these lines, to the right of the axes."""
    if lines:
        labels = [str(line.get_label()) for line in lines]
        axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def save(figure: "Figure", path: Path) -> None:
    """In the format that the path's ending names."""
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)
