"""Reads a log's flights for their summaries, and for a plot of one of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from bitwing.errors import InputError
from bitwing.logs.derived import FORMULAS
from bitwing.logs.export import changed_fields
from bitwing.logs.flights import Flights
from bitwing.logs.flown import Flown
from bitwing.logs.panels import named_layouts, usual_layouts
from bitwing.logs.picture import Picture
from bitwing.logs.stretch import Catalogue, Stretch
from bitwing.logs.summary import Summary
from bitwing.logs.variants import Variant

MOST_FLIGHTS = 10


@dataclass(frozen=True)
class Request:
    """With no `flight`, the first few are summarised, and the longest of those is plotted."""

    flight: int | None = None
    plot: Path | None = None
    signals: Sequence[str] = ()
    from_s: float | None = None
    until_s: float | None = None

    def __post_init__(self) -> None:
        if self.flight is not None and self.flight < 1:
            raise InputError(f"--flight is {self.flight}; the first flight is 1")
        if self.shapes_plot and not self.plot:
            raise InputError("--signals, --from-s and --until-s are for a plot; add --plot FILE")
        if not self.window_s[0] < self.window_s[1]:
            raise InputError("--until-s must be a later time than --from-s, which is 0 by default")

    @property
    def shapes_plot(self) -> bool:
        """Whether it asks for anything that only a plot can give."""
        return bool(self.signals) or (self.from_s, self.until_s) != (None, None)

    @property
    def window_s(self) -> tuple[float, float]:
        """The times to plot between, from the flight's time zero."""
        return self.from_s or 0, math.inf if self.until_s is None else self.until_s


def catalogue(flown: Flown, variant: Variant | None = None) -> Catalogue:
    """Every signal that a plot of this tick's flights can show."""
    return Catalogue(flown, changed_fields(flown, variant and variant.tick_for(flown)), FORMULAS)


class _Flight(NamedTuple):
    summary: Summary
    picture: Picture | None

    def add(self, ticks: Stretch) -> None:
        self.summary.add(ticks)
        if self.picture:
            self.picture.add(ticks)

    def finish(self, is_closed: bool) -> None:
        self.summary.finish(is_closed)


class Review:
    """Give `add` to `Log.replay` as its reader, and then call `finish`."""

    def __init__(self, request: Request, variant: Variant | None) -> None:
        self._request = request
        self._read: list[_Flight] = []
        self._flights = Flights(lru_cache(8)(lambda flown: catalogue(flown, variant)), self._begin)
        self.add = self._flights.add

    def _begin(self, number: int, known: Catalogue, zero: str, opens: bool) -> _Flight | None:
        chosen = self._request.flight
        if number != chosen if chosen else number > MOST_FLIGHTS:
            return None
        self._read.append(_Flight(Summary(number, known.flown, zero, opens), self._picture(known)))
        return self._read[-1]

    def _picture(self, known: Catalogue) -> Picture | None:
        request = self._request
        if not request.plot:
            return None
        layouts = named_layouts(request.signals, known) if request.signals else usual_layouts(known)
        if not layouts:
            raise InputError(
                f"{request.plot}: the log has none of the signals that a plot shows; "
                "name some with --signals, or use --csv"
            )
        return Picture(known, layouts, request.window_s, has_spectrum=not request.signals)

    def finish(self) -> dict[str, Any]:
        """Draws any plot, and returns the summary's facts."""
        self._flights.finish()
        chosen = self._request.flight
        count = self._flights.count
        if chosen and not self._read:
            raise InputError(f"--flight is {chosen}, and the log holds only {count:,}")
        return {
            "flight_count": count,
            "flights": [each.summary.facts() for each in self._read],
            "plotted_flight": self._draw(self._request.plot) if self._request.plot else None,
        }

    def _draw(self, path: Path) -> int | None:
        """The flight's number, or None if none has two ticks to join."""
        pictures = [(summary, picture) for summary, picture in self._read if picture]
        if not pictures:
            return None
        summary, picture = max(pictures, key=lambda pair: (pair[1].ticks > 1, pair[0].end_s))
        if picture.ticks < 2:
            if self._request.window_s != Request().window_s:
                raise InputError(
                    "there is nothing to plot from --from-s to --until-s; "
                    f"the flight lasts {summary.end_s:,.2f} s"
                )
            return None
        count = self._flights.count
        title = summary.flown.title + (
            f", flight {summary.number} of {count:,}" if count > 1 else ""
        )
        picture.draw(path, title, summary.facts())
        return summary.number
