"""Writes one flight's log and plot."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bitwing.console import progress
from bitwing.hil.flight import Flight, Stretch
from bitwing.logs.export import tilt_deg
from bitwing.logs.writer import LogWriter
from bitwing.output import Envelope, Floats, Panel, plot
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control.outputs import PULSE_NAMES


def record(
    flight: Flight,
    stretches: Iterable[Stretch],
    ticks: int,
    board: str,
    log: BinaryIO | None,
    picture: Path | None,
) -> None:
    """Takes every stretch, with or without anything to write."""
    aircraft = flight.aircraft
    vehicle = flight.aircraft.vehicle
    kept = Envelope()
    writer = log and LogWriter(log, aircraft)
    true = "roll_deg", "pitch_deg", vehicle.panel[1], "height_m", "north_m", "east_m"
    pulses = PULSE_NAMES[: vehicle.output_count]
    with progress(f"Flying {ticks:,} ticks on {board}", ticks) as advance:
        for time_s, blocks, signals in stretches:
            if writer:
                writer.add(blocks)
            if picture:
                down = np.column_stack([flight.signal(blocks, f"down_{axis}") for axis in "xyz"])
                columns = [signals[name] for name in true]
                columns += tilt_deg(down).values()
                columns += [flight.signal(blocks, name) for name in pulses]
                kept.add(np.column_stack([time_s, *columns])[time_s >= 0])
            advance(len(blocks))
    if writer:
        writer.close()
    if picture and len(kept.rows):
        _draw(picture, f"{aircraft.baked.name} on {board}", vehicle, kept.rows)


def _draw(picture: Path, title: str, vehicle: Vehicle, rows: Floats) -> None:
    time_s, roll, pitch, own, height, north, east = rows[:, :7].T
    estimates = {
        f"{name}, estimated": (time_s, line, ":")
        for name, line in zip(("roll", "pitch"), rows[:, 7:9].T, strict=True)
    }
    panels = [
        Panel("attitude, degrees", {"roll": roll, "pitch": pitch, **estimates}),
        Panel(vehicle.panel[0], {vehicle.panel[1]: own}),
        Panel("height, m", {"height": height}),
        Panel("pulses, us", {f"output {n}": line for n, line in enumerate(rows[:, 9:].T, 1)}),
    ]
    if vehicle.navigates:
        panels.append(Panel("from home, m", {"north": north, "east": east}))
    plot(picture, title, "time, s", time_s, panels)
