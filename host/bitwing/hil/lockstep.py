"""Flies a scenario on a board's tick, with the desktop checking every word of every tick."""

from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bitwing.airframe.bake import image_of
from bitwing.console import progress
from bitwing.deploy.install import tick_for_ram
from bitwing.errors import BoardError
from bitwing.hil.flight import Flight
from bitwing.link.board import Board
from bitwing.link.session import Session
from bitwing.logs.export import tilt_deg
from bitwing.logs.writer import LogWriter
from bitwing.output import Panel, Thinned, plot
from bitwing.vehicles.vehicle import Vehicle
from bitwing.verify.ticks import set_state, tick_operation
from bitwing_core.control import layout as at


@dataclass
class Comparison:
    mismatches: int = 0
    first: dict[str, Any] | None = None


def fly_on_board(
    board: Board, flight: Flight, ticks: int, log: BinaryIO | None, picture: Path | None
) -> Comparison:
    """The aircraft flies on the board's pulses, and the log holds the board's words."""
    aircraft = flight.aircraft
    desktop = tick_operation(aircraft)
    session, comparison, kept, number = Session(board.repl), Comparison(), Thinned(), 0
    plotted = "roll_deg", "pitch_deg", aircraft.vehicle.panel[1], "height_change_m"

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
        block[:] = desktop.block  # For its inputs, as the tick screened them.
        set_state(block, answer)
        number += 1

    moments = flight.fly(ticks, tick)
    session.load(image_of(aircraft.baked), tick_for_ram(board, aircraft.tick))
    session.select(desktop.selection())
    restarts, writer = session.restarts, log and LogWriter(log, aircraft, flight.block)
    with progress(f"Flying {ticks:,} ticks on {board.name}", ticks) as advance:
        for time_s, _, signals in moments:
            if writer:
                writer.add()
            if picture and signals:
                true = [signals[name] for name in plotted]
                kept.add(np.array([[time_s, *true, *flight.estimated_down(), *flight.pulses]]))
            advance(1)
    if writer:
        writer.close()
    session.close()
    if picture and len(kept.rows):
        _draw(picture, f"{aircraft.baked.name} on {board.name}", aircraft.vehicle, kept.rows)
    return comparison


def _draw(picture: Path, title: str, vehicle: Vehicle, rows: Any) -> None:
    time_s, roll, pitch, own, height = rows[:, :5].T
    estimates = {
        f"{name}, estimated": (time_s, line, ":") for name, line in tilt_deg(rows[:, 5:8]).items()
    }
    panels = [
        Panel("attitude, degrees", {"roll": roll, "pitch": pitch, **estimates}),
        Panel(vehicle.panel[0], {vehicle.panel[1]: own}),
        Panel("change of height, m", {"height": height}),
        Panel("pulses, us", {f"output {n}": line for n, line in enumerate(rows[:, 8:].T, 1)}),
    ]
    plot(picture, title, "time, s", time_s, panels)
