"""Draws one flight of a log: its modes and events, its signals, and its gyro's spectrum."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bitwing.logs.derived import AXES
from bitwing.logs.panels import RAW, Layout
from bitwing.logs.stretch import Catalogue, Mask, Stretch, runs
from bitwing.logs.summary.saturation import is_saturated, output_limits
from bitwing.logs.summary.states import FAILSAFES, failsafes, flight_modes
from bitwing.logs.summary.text import TIME_ZEROS, Facts, event_text, phrase
from bitwing.logs.summary.vibration import FlightSpectrum
from bitwing.output import Envelope, Floats, legend, save
from bitwing_core.control.modes import MODE_NAMES
from bitwing_core.control.outputs import LOW_BATTERY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From one time to another, in seconds.
Span = tuple[float, float]
_MODE, _ALARM, _WARNING = "tab:blue", "tab:red", "tab:orange"
# The bars of the top panel, and their colours.
_BARS = {
    "disarmed": "grey",
    **dict.fromkeys(MODE_NAMES, _MODE),
    **{event_text("failsafe", [cause], None): _ALARM for cause in FAILSAFES.values()},
    "battery low": _WARNING,
    "saturated": _WARNING,
}
# These events have no bar, and get a mark.
_MARKED = (
    *("crashed", "touched_down", "landed", "disarmed", "refused"),
    *("pitot_fault", "compass_fault", "motor_held", "gap"),
)
# The prefix of the gyro's signals at each stage, its legend and its colour.
_STAGES = ("", "gyro", "grey"), ("filtered_", "filtered", _MODE), ("slow_", "for damping", _WARNING)
_WIDTH_IN = 12
_PANEL_IN = 1.3
_LINE_IN = 0.21
_SPECTRUM_IN = 2.6
# A step in time of over so many of the usual ones is a gap, which no line crosses.
_GAP_STEPS = 4


def _bars(ticks: Stretch) -> list[Mask]:
    """In the order of _BARS."""
    modes = flight_modes(ticks)
    causes = failsafes(ticks)
    return [
        ~ticks.is_armed,
        *(modes == mode for mode in range(len(MODE_NAMES))),
        *(causes & bit != 0 for bit in FAILSAFES),
        ticks.has_status(LOW_BATTERY) & ticks.is_armed,
        is_saturated(ticks, output_limits(ticks)),
    ]


class Picture:
    """Keeps what it needs of the ticks from one time to another, in seconds."""

    def __init__(
        self,
        known: Catalogue,
        layouts: Sequence[Layout],
        window_s: Span,
        has_spectrum: bool,
    ) -> None:
        self._layouts = layouts
        self._window_s = window_s
        self._names = [*dict.fromkeys(line.signal for each in layouts for line in each.lines)]
        self._signals = Envelope()
        self._bars = Envelope()
        rates = [f"{stage}{axis}_rate_deg_s" for stage, *_ in _STAGES for axis in AXES]
        self._gyro = FlightSpectrum([name for name in rates if has_spectrum and name in known])
        self.ticks = 0

    def add(self, ticks: Stretch) -> None:
        """Keeps the extremes of those that are within its times."""
        is_shown = (ticks.time_s >= self._window_s[0]) & (ticks.time_s <= self._window_s[1])
        for shown in runs(is_shown):
            self.ticks += shown.stop - shown.start
            signals = [ticks.time_s, *(ticks[name] for name in self._names)]
            self._signals.add(np.array(signals)[:, shown].T)
            self._bars.add(np.array(_bars(ticks), float)[:, shown].T)
        if self._gyro.names:
            self._gyro.add(ticks, is_shown & ticks.is_flying)

    def draw(self, path: Path, title: str, summary: Facts) -> None:
        """It takes the events and the dropouts from the flight's summary."""
        from matplotlib.figure import Figure

        rows, bar_rows = _parted_at_gaps(self._signals.rows, self._bars.rows)
        time_s = rows[:, 0]
        signals = dict(zip(self._names, rows[:, 1:].T, strict=True))
        spans = {
            name: [(time_s[run.start], time_s[run.stop - 1]) for run in runs(column == 1)]
            for name, column in zip(_BARS, bar_rows.T, strict=True)
        }
        shown_s = float(time_s[0]), float(time_s[-1])
        spans = {name: each for name, each in (spans | _dropouts(summary, shown_s)).items() if each}
        marks = _marks(summary, shown_s)

        heights = [_LINE_IN * (len(spans) + len(marks) + 1)] if spans or marks else []
        heights += [max(_PANEL_IN, _LINE_IN * len(each.lines)) for each in self._layouts]
        parts = [sum(heights) + 1, *([_SPECTRUM_IN] if self._gyro.spectrum else [])]
        figure = Figure(figsize=(_WIDTH_IN, sum(parts)), layout="constrained")
        figure.suptitle(title, parse_math=False)
        above, *below = figure.subfigures(len(parts), height_ratios=parts, squeeze=False)[:, 0]
        column = above.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[
            :, 0
        ]
        if spans or marks:
            _draw_modes(column[0], spans, marks)
        alarms = [
            span for name, each in spans.items() if _BARS.get(name) == _ALARM for span in each
        ]
        for axes, layout in zip(column[-len(self._layouts) :], self._layouts, strict=True):
            _draw_signals(axes, layout, time_s, signals)
            _shade(
                axes, alarms, 0, 1, color=_ALARM, alpha=0.1, transform=axes.get_xaxis_transform()
            )
        column[-1].set_xlabel(f"time from {TIME_ZEROS[summary['time_zero']]}, s")
        margin_s = max(shown_s[1] - shown_s[0], 1e-3) / 200
        column[-1].set_xlim(shown_s[0] - margin_s, shown_s[1] + margin_s)
        for part in below:
            self._draw_spectra(part.subplots(1, len(AXES), sharey=True))
        save(figure, path)

    def _draw_spectra(self, row: Sequence["Axes"]) -> None:
        spectrum = self._gyro.spectrum
        assert spectrum
        hz = spectrum.frequencies_hz
        amplitudes = dict(zip(self._gyro.names, np.sqrt(spectrum.density.T), strict=True))
        for axes, axis in zip(row, AXES, strict=True):
            for stage, label, colour in _STAGES:
                amplitude = amplitudes.get(f"{stage}{axis}_rate_deg_s")
                if amplitude is not None and amplitude[1:].all():
                    axes.semilogy(hz[1:], amplitude[1:], label=label, color=colour, linewidth=1)
            axes.set(xlabel="frequency, Hz", xlim=(0, hz[-1]))
            axes.set_title(f"{axis} rate's spectrum, in the air", fontsize="medium")
            axes.grid(alpha=0.3)
        row[0].set_ylabel("degrees/s per √Hz")
        legend(row[-1], row[0].lines)


def _dropouts(summary: Facts, shown_s: Span) -> dict[str, list[Span]]:
    spans = {}
    for sensor, found in summary["dropouts"].items():
        all_s = [(each["from_s"], each["from_s"] + each["seconds"]) for each in found["longest"]]
        spans[f"dropout: {phrase(sensor)}"] = [
            (start, end) for start, end in all_s if start < shown_s[1] and end > shown_s[0]
        ]
    return spans


def _marks(summary: Facts, shown_s: Span) -> dict[str, list[float]]:
    marks: dict[str, list[float]] = {}
    for each in summary["timeline"]:
        if each["event"] in _MARKED and shown_s[0] <= each["time_s"] <= shown_s[1]:
            text = event_text(each["event"], each["causes"], each["mode"])
            marks.setdefault(text, []).append(each["time_s"])
    return marks


def _parted_at_gaps(signals: Floats, bars: Floats) -> tuple[Floats, Floats]:
    """With a row of NaN in each gap. The first of the signals is the time."""
    steps_s = np.diff(signals[:, 0])
    gaps = np.flatnonzero(steps_s > _GAP_STEPS * np.quantile(steps_s, 0.9)) + 1
    return np.insert(signals, gaps, np.nan, axis=0), np.insert(bars, gaps, 0, axis=0)


def _shade(axes: "Axes", spans: Sequence[Span], low: float, high: float, **style: Any) -> None:
    """Its edge keeps even the briefest span in sight."""
    from matplotlib.collections import PolyCollection

    boxes = [[(start, low), (start, high), (end, high), (end, low)] for start, end in spans]
    axes.add_collection(PolyCollection(boxes, linewidth=0.8, **style), autolim=False)


def _draw_modes(axes: "Axes", spans: dict[str, list[Span]], marks: dict[str, list[float]]) -> None:
    for row, (name, each) in enumerate(spans.items()):
        _shade(axes, each, row - 0.3, row + 0.3, color=_BARS.get(name, _WARNING))
    for row, times_s in enumerate(marks.values(), len(spans)):
        axes.plot(times_s, [row] * len(times_s), "kD", markersize=5, clip_on=False)
    labels = [*spans, *marks]
    axes.set_yticks(range(len(labels)), labels)
    axes.yaxis.tick_right()
    axes.set(ylim=(len(labels) - 0.4, -0.6), ylabel="modes")
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)


def _draw_signals(axes: "Axes", layout: Layout, time_s: Floats, signals: dict[str, Floats]) -> None:
    """Where several of the usual colours share a panel, each shows through the others."""
    alpha = 0.7 if sum(not line.colour for line in layout.lines) > 1 else 1
    for signal, label, colour in layout.lines:
        if not np.isnan(signals[signal]).all():
            width = 1.2 if colour in ("", RAW) else 0.8
            axes.plot(
                time_s, signals[signal], label=label, color=colour or None, lw=width, alpha=alpha
            )
    axes.set_ylabel(layout.label)
    axes.ticklabel_format(useOffset=False)
    axes.grid(alpha=0.3)
    legend(axes, axes.lines)
