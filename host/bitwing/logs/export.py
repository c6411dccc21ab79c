"""A replayed flight's signals, in their own units, as CSV, ULog and a plot."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bitwing.logs.replay import Log, Sink
from bitwing.logs.ulog import ulog_writer
from bitwing.output import Floats, Panel, Thinned, csv_writer, plot
from bitwing_core.control import layout as at


def tilt_deg(down: Floats) -> dict[str, Floats]:
    x, y, z = down.T
    return {
        "roll": np.degrees(np.arctan2(y, z)),
        "pitch": np.degrees(np.arctan2(-x, np.hypot(y, z))),
    }


@contextmanager
def exporting(
    log: Log, changed: bool, csv: Path | None, ulog: Path | None, picture: Path | None
) -> Iterator[Sink | None]:
    """A log from other code gives its inputs alone. `changed` adds a variant's pulses."""
    if not (csv or ulog or picture):
        yield None
        return
    outputs = min(log.control.block[at.OUTPUT_COUNT], at.MAX_OUTPUTS) if log.tick or changed else 0
    signals = [
        signal
        for signal in at.signals_of(log.control.kind)
        if (log.tick or signal.place >= at.INPUTS)
        and not at.PULSES + outputs <= signal.place < at.PULSES + at.MAX_OUTPUTS
    ]
    pulses = [f"pulse_{n + 1}_us" for n in range(outputs)]
    names = ["time_s", "tick", *(signal.name for signal in signals)]
    names += ["roll_deg", "pitch_deg"] * bool(log.tick) + [
        f"changed_{name}" for name in pulses
    ] * changed
    columns, scales = [s.place for s in signals], np.array([s.words_per_unit for s in signals])
    kept, last_us, elapsed_us = Thinned(), None, 0

    with ExitStack() as stack:
        write_csv = stack.enter_context(csv_writer(csv, names))
        write_ulog = stack.enter_context(ulog_writer(ulog, log.airframe.name, names[1:]))

        def sink(first: int, trace: Any, other: Any) -> None:
            nonlocal last_us, elapsed_us
            clock = trace[:, at.TIME].astype(np.int64)
            times = elapsed_us + np.cumsum(
                np.diff(clock, prepend=clock[0] if last_us is None else last_us) & at.TIME_MASK
            )
            last_us, elapsed_us = clock[-1], times[-1]
            parts = [times / 1e6, first + np.arange(len(trace)), trace[:, columns] / scales]
            parts += (
                tilt_deg(trace[:, at.DOWN : at.DOWN + 3].astype(float)).values() if log.tick else []
            )
            rows = np.column_stack(
                parts + ([other[:, at.PULSES : at.PULSES + outputs]] if changed else [])
            )
            write_csv(rows)
            write_ulog(times, rows[:, 1:])
            if picture:
                kept.add(rows)

        yield sink
    if picture and len(kept.rows):
        column = dict(zip(names, kept.rows.T, strict=True))
        groups = {
            "attitude, degrees": ["roll_deg", "pitch_deg"],
            "gyro, counts": []
            if log.tick
            else [name for name in names if name.startswith("gyro_")],
            "channels, counts": [name for name in names if name.endswith("_channel")],
            "pulses, us": [name for name in names if "pulse_" in name],
            "air, m/s": ["airspeed_m_s", "variometer_m_s"],
            "mode": ["mode"],
        }
        panels = [
            Panel(label, {n: column[n] for n in group if n in column})
            for label, group in groups.items()
        ]
        plot(
            picture, log.airframe.name, "time, s", column["time_s"], [p for p in panels if p.lines]
        )
