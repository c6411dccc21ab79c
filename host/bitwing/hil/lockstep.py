"""Flies a scenario on a board's tick, with the desktop checking every word of every tick."""

from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bitwing.airframe.bake import image_of
from bitwing.console import progress
from bitwing.errors import BoardError
from bitwing.hil.flight import Flight
from bitwing.link.board import Board
from bitwing.link.session import Session
from bitwing.logs.export import tilt_deg
from bitwing.output import Panel, Thinned, plot
from bitwing.verify.ticks import TickOperation
from bitwing_core.baked import BakedAirframe
from bitwing_core.control import layout as at
from bitwing_core.flight import STATUS
from bitwing_core.ring import Ring, heading, page_bytes, wants_heading

_PLOTTED = ("roll_deg", "pitch_deg", "yaw_rate_deg_s", "height_change_m", "airspeed_m_s")


class LogWriter:
    """Records a block after each of its ticks, as a board streaming to a UART would."""

    def __init__(self, file: BinaryIO, baked: BakedAirframe, block: "array[int]") -> None:
        self._file, self._heading, self._written = file, heading(image_of(baked)), 0
        self._ring = Ring(block, 2)
        self._ring.open()

    def add(self) -> None:
        self._ring.add()
        self._flush()

    def close(self) -> None:
        self._ring.close()
        self._flush()

    def _flush(self) -> None:
        for number in range(self._written, self._ring.finished()):
            page = self._ring.page(number)
            self._file.write(
                self._heading * bool(wants_heading(page)) + bytes(page)[: page_bytes(page)]
            )
        self._written = self._ring.finished()


@dataclass
class Comparison:
    mismatches: int = 0
    first: dict[str, Any] | None = None


def fly_on_board(
    board: Board,
    modules: dict[str, bytes],
    baked: BakedAirframe,
    desktop: TickOperation,
    flight: Flight,
    ticks: int,
    log: BinaryIO | None,
    picture: Path | None,
) -> Comparison:
    """The aircraft flies on the board's pulses, and the log holds the board's words."""
    session, comparison, kept, number = Session(board.repl), Comparison(), Thinned(), 0

    def tick(block: "array[int]") -> None:
        nonlocal number
        case = tuple(block[at.INPUTS : at.CONSTANTS])
        expected = desktop.answer(case)
        (answer,) = session.run([desktop.encode(case)])
        if session.restarts != restarts:
            raise BoardError(f"{board.name} restarted in flight, at tick {number}")
        if answer != expected:
            comparison.mismatches += 1
            words = dict(
                zip(("board", "desktop"), desktop.differences(answer, expected), strict=True)
            )
            comparison.first = comparison.first or {"tick": number, **words}
        block[STATUS : at.INPUTS] = array("i", answer[: 4 * at.STATE_WORDS])
        number += 1

    moments = flight.fly(ticks, tick)
    session.load(image_of(baked), modules)
    session.select(desktop.selection())
    restarts, writer = session.restarts, log and LogWriter(log, baked, flight.block)
    with progress(f"Flying {ticks:,} ticks on {board.name}", ticks) as advance:
        for time_s, block, signals in moments:
            if writer:
                writer.add()
            if picture and signals:
                words = [
                    *block[at.DOWN : at.DOWN + 3],
                    *block[at.PULSES : at.PULSES + block[at.OUTPUT_COUNT]],
                ]
                kept.add(np.array([[time_s, *(signals[name] for name in _PLOTTED), *words]]))
            advance(1)
    if writer:
        writer.close()
    session.close()
    if picture and len(kept.rows):
        _draw(picture, f"{baked.name} on {board.name}", baked.control().kind, kept.rows)
    return comparison


def _draw(picture: Path, title: str, kind: str, rows: Any) -> None:
    time_s, roll, pitch, yaw_rate, height, airspeed = rows[:, :6].T
    estimates = {
        f"{name}, estimated": (time_s, line, ":") for name, line in tilt_deg(rows[:, 6:9]).items()
    }
    panels = [
        Panel("attitude, degrees", {"roll": roll, "pitch": pitch, **estimates}),
        Panel("airspeed, m/s", {"airspeed": airspeed})
        if kind == "glider"
        else Panel("yaw rate, degrees/s", {"yaw": yaw_rate}),
        Panel("change of height, m", {"height": height}),
        Panel("pulses, us", {f"output {n}": line for n, line in enumerate(rows[:, 9:].T, 1)}),
    ]
    plot(picture, title, "time, s", time_s, panels)
