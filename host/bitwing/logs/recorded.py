"""Runs a tick's estimator on a table of recorded sensors, as the counts that its own would give."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from types import ModuleType

import numpy as np

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import NO_OWN_TICK, Stages, own_tick
from bitwing.compiler.real.tick import Tick, compile_tick
from bitwing.errors import InputError
from bitwing.logs.engine import Trace, loop_of
from bitwing.logs.export import DOWN, angle_between_deg, heading_deg, nose_of, tilt_deg
from bitwing.logs.flown import Columns
from bitwing.logs.recorded_navigation import fresh_words, navigation_words
from bitwing.logs.ulog import ulog_writer
from bitwing.logs.variants import trier
from bitwing.output import Envelope, Floats, Panel, csv_writer, plot
from bitwing.readers.recordings import Recording, held, read_recording
from bitwing.report import Report
from bitwing.vehicles.flyable import Aircraft, bake_aircraft
from bitwing.vehicles.sensor_settings import sensor_counts
from bitwing_core.control import layout as at
from bitwing_core.control.imu import ImuSettings
from bitwing_core.control.supervisor import watch
from bitwing_core.fixed.state import State

_ROWS_AT_ONCE = 4096
# From so many rows on, machine code repays its compiling.
_LONG_ROWS = 3000
_USUAL_TEMPERATURE_C = 15
_MOST_COUNTS = 32767


def replay_recording(
    path: Path,
    airframe: str | None,
    modules: Sequence[ModuleType],
    csv: Path | None,
    ulog: Path | None,
    picture: Path | None,
) -> Report:
    """The exports have a row for each of the recording's."""
    if airframe is None:
        raise InputError(
            f"{path} holds no settings; give an aircraft with --airframe, such as quad"
        )
    if modules and not own_tick(modules):
        raise InputError(NO_OWN_TICK)
    recording = read_recording(path)
    aircraft = bake_aircraft(load_airframe(airframe), modules)
    tick = _estimator(aircraft)
    words, notes = _words(recording, aircraft, tick)
    state = Columns([each for each in tick.state if each.place >= at.STATE])
    if not set(DOWN) <= set(state.names):
        raise InputError("the stages before `watch` keep no attitude, so there is nothing to run")
    names = ["time_s", *state.names, "roll_deg", "pitch_deg"]
    nose = nose_of(tick.state)
    if nose.names:
        names.append("heading_deg")
    down = np.empty((len(recording.time_s), 3))
    kept = Envelope()
    with (
        csv_writer(csv, names) as write_csv,
        ulog_writer(ulog, aircraft.baked.name, names[1:]) as write_ulog,
    ):
        for rows, blocks in _run(aircraft, tick, words):
            signals = state.of(blocks)
            time_s = recording.time_s[rows]
            down[rows] = signals[:, [state.names.index(name) for name in DOWN]]
            angles_deg = *tilt_deg(down[rows]).values(), *heading_deg(nose.of(blocks))
            table = np.column_stack([time_s, signals, *angles_deg])
            write_csv(table)
            write_ulog(_microseconds(time_s - recording.time_s[0]), table[:, 1:])
            if picture:
                reference_deg = tilt_deg(recording.reference_down[rows]).values()
                kept.add(np.column_stack([table, *reference_deg]))
    if picture:
        _draw(picture, f"{path.name}, as {aircraft.baked.name}", names, kept.rows)
    return _report(recording, down, recording.notes + notes)


def _estimator(aircraft: Aircraft) -> Tick:
    """The stages before the supervisor. A recording has no pilot, and says when it is airborne."""
    whole = aircraft.tick
    stages = tuple(takewhile(lambda stage: stage is not watch, whole.stages))
    return compile_tick(Stages(whole.name, aircraft.baked.name, stages), tuple(whole.settings))


def _microseconds(time_s: Floats) -> Floats:
    whole: Floats = np.rint(time_s * 1e6).clip(0, 2**62).astype(np.int64)
    return whole


def _words(
    recording: Recording, aircraft: Aircraft, tick: Tick
) -> tuple[dict[int, Floats], list[str]]:
    """Each row's word for each place in the block that the recording sets, and notes on them."""
    imu = np.hstack([recording.rate_rad_s, recording.specific_force_g]).T
    is_read = ~np.isnan(imu)
    is_fresh = is_read.any(axis=0) & np.logical_or.accumulate(is_read, axis=1).all(axis=0)
    if not is_fresh.any():
        raise InputError("the recording has no row with every axis of the gyro and accelerometer")
    last = [held(each, 0) for each in imu]
    gyro, accel = aircraft.vehicle.setting(ImuSettings)
    counts = np.rint([*sensor_counts(gyro, last[:3]), *sensor_counts(accel, last[3:])])
    words = dict(enumerate(counts.clip(-_MOST_COUNTS, _MOST_COUNTS), at.GYRO))
    words[at.TIME] = _microseconds(recording.time_s - recording.time_s[0]) % (at.TIME_MASK + 1)
    words[at.FRESH] = np.where(is_fresh, at.FRESH_IMU, 0)
    # The tick takes a word beyond its range for a sensor that is missing.
    words[at.PRESSURE] = np.rint(held(recording.pressure_pa, 0) * 16).clip(-1, 2**30)
    celsius = held(recording.temperature_c, _USUAL_TEMPERATURE_C)
    words[at.TEMPERATURE] = np.rint(celsius * 100).clip(-(2**30), 2**30)
    if aircraft.vehicle.navigates:
        words |= navigation_words(recording, aircraft.vehicle)
        words[at.FRESH] = words[at.FRESH] + fresh_words(recording)
    is_airborne = held(recording.airborne, 0) != 0
    for name, word in aircraft.vehicle.in_flight.items():
        if name in tick.signals:
            words[tick.signals[name].place] = np.where(is_airborne, word, 0)
    clipped = int((abs(counts) > _MOST_COUNTS).any(axis=0).sum())
    note = f"{clipped:,} rows are beyond the range of the IMU in [control.sensors], and clip."
    return words, [note] if clipped else []


def _run(aircraft: Aircraft, tick: Tick, words: dict[int, Floats]) -> Iterator[tuple[slice, Trace]]:
    """Some rows at a time, and the block after each."""
    block = tick.new_block([each for each in aircraft.vehicle.records if isinstance(each, State)])
    inputs = np.column_stack(list(words.values())).astype(np.int32)
    given = array("i", bytes(4 * _ROWS_AT_ONCE * len(words)))
    blocks = array("i", bytes(4 * _ROWS_AT_ONCE * len(block)))
    form = tuple(enumerate(words)), len(words), len(block)
    run = loop_of(trier(tick.program, form), len(inputs) >= _LONG_ROWS).on(block, given, blocks)
    for first in range(0, len(inputs), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        np.frombuffer(given, np.int32)[: inputs[rows].size] = inputs[rows].ravel()
        count = run(len(inputs[rows]))
        yield rows, np.frombuffer(blocks, np.int32).reshape(-1, len(block))[:count]


def _report(recording: Recording, down: Floats, notes: list[str]) -> Report:
    errors_deg = angle_between_deg(down, recording.reference_down)
    errors_deg = errors_deg[~np.isnan(errors_deg)]
    rms_deg = float(np.sqrt(np.mean(errors_deg**2))) if len(errors_deg) else None
    seconds = recording.time_s[-1] - recording.time_s[0]
    lines = [*notes, f"{len(down):,} ticks, over {seconds:,.1f} s."]
    if rms_deg is not None:
        lines.append(f"The tilt is {rms_deg:.2f} degrees RMS from the reference.")
    facts = {"ticks": len(down), "tilt_error_deg": rms_deg, "notes": notes, "passed": True}
    return Report(facts, "\n".join(lines))


def _draw(picture: Path, title: str, names: list[str], rows: Floats) -> None:
    columns = dict(zip(names, rows.T, strict=False))
    attitude: dict[str, Floats | tuple[Floats, Floats, str]] = {}
    for name, reference in zip(("roll", "pitch"), rows[:, len(names) :].T, strict=True):
        attitude[name] = columns[f"{name}_deg"]
        if not np.isnan(reference).all():
            attitude[f"{name}, reference"] = columns["time_s"], reference, "."
    panels = [Panel("attitude, degrees", attitude)]
    if "height_m" in columns:
        panels.append(Panel("height, m", {"height": columns["height_m"]}))
    plot(picture, title, "time, s", columns["time_s"], panels)
