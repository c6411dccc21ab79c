"""What `bitwing prop` prints and plots."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bitwing.errors import InputError
from bitwing.measured.report import Report, floats, rms, toml_paths
from bitwing.models.blade_polar import USUAL_ZERO_LIFT_RAD, blade_polar
from bitwing.models.blades import many_stations
from bitwing.models.lumped import propeller_sweep
from bitwing.models.propeller import PropellerTable, propeller_table
from bitwing.models.sweeps import Sample, joined_sweeps
from bitwing.models.table_polar import table_polar
from bitwing.output import Floats, Panel
from bitwing.readers.geometry import holds_geometry, read_blade_file
from bitwing.readers.polars import polar_notes, read_polars
from bitwing.readers.propellers import PropellerData, read_propeller
from bitwing_core.exact.fix128 import ZERO, Fix128

_PLOTTED_SWEEPS = 3
# APC tabulates up to the speed of sound, where the figures are far from the usual ones.
_USUAL_TIP_M_S = 140
_USUAL_BLADES = 2
_NAMES = ("thrust coefficient", "torque coefficient")


class BladeOptions(NamedTuple):
    """What the user says of a geometry file's blades."""

    blades: int | None
    polars: Sequence[Path]
    reynolds: Fix128 | None


def prop_report(
    paths: Sequence[Path], diameter_m: Fix128 | None, rpm: Fix128 | None, options: BladeOptions
) -> Report:
    """From the measurements among these files or, if there are none, from the geometry."""
    shapes = [path for path in paths if holds_geometry(path)]
    tests = [path for path in paths if path not in shapes]
    if not tests:
        return _from_geometry(shapes, diameter_m, rpm, options)
    data = read_propeller(tests, diameter_m, quiet=True)
    if data.is_computed:
        data.notes.append("APC's figures are computed, not measured.")
    for path in (*shapes, *options.polars):
        data.notes.append(f"{path.name} is left out, since there are measurements.")
    if options.blades and options.blades != data.blades:
        measured = f"of {data.blades} blades" if data.blades else "used as they are"
        data.notes.append(f"--blades is only for a geometry file; the measurements are {measured}.")
    return _table_report(tests, data, rpm, [toml_paths("propeller_files", tests)])


def _from_geometry(
    paths: list[Path], diameter_m: Fix128 | None, rpm: Fix128 | None, options: BladeOptions
) -> Report:
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1]} are two blades; give one")
    blade = read_blade_file(paths[0], diameter_m)
    count, notes = blade.counted(options.blades)
    if count is None:
        count = _USUAL_BLADES
        notes.append("The file does not say how many blades there are; see --blades.")
    notes += blade.notes + blade.polar_notes(1)
    source = [f"blades.count = {count}", toml_paths("blades.geometry_file", paths)]
    polar = blade_polar(zero_lift_angle_rad=USUAL_ZERO_LIFT_RAD)
    if options.polars:
        polars = read_polars(options.polars)
        polar = table_polar([each.section for each in polars], options.reynolds)
        notes += [f"The polar: {note}" for note in polar_notes(polars, options.reynolds)]
        source.append(toml_paths("blades.polar.files", options.polars))
        if options.reynolds:
            source.append(f"blades.polar.reynolds = {options.reynolds}")
    diameter, nodes = blade.geometry
    sweep = propeller_sweep(many_stations(diameter >> 1, count, nodes, [polar]))
    curve = [Sample(*map(Fix128, row)) for row in zip(*sweep[:3], strict=True)]
    notes.append(
        f"Computed for {count} blades with {'your' if options.polars else 'a typical'} "
        "polar, not measured: thrust may be a third off."
    )
    if rpm:
        notes.append("--rpm is not used, since computed coefficients are the same at any speed.")
    data = PropellerData(diameter, [(ZERO, curve)], [], notes, count, is_computed=True)
    report = _table_report(paths, data, None, source)
    if blade.unused:
        report.summary.append(f"not used: {', '.join(blade.unused)}")
    return report


def _table_report(
    paths: Sequence[Path], data: PropellerData, rpm: Fix128 | None, source: list[str]
) -> Report:
    """`source` is the TOML that points at the data."""
    sweeps = joined_sweeps(data.sweeps, data.static)
    table = propeller_table(sweeps)
    # Each row is a speed, an advance ratio and the two coefficients.
    rows = floats(
        [(speed, *sample) for speed, curve in data.sweeps for sample in curve]
        + [(speed, ZERO, thrust, torque) for speed, thrust, torque in data.static]
    )
    still = rows[rows[:, 1] == 0]
    notes = list(data.notes)
    if not len(still):
        notes.append("There is no static test, so the still-air figures are extrapolated.")
        still = floats(
            (s.rev_per_s, 0, s.thrust_coefficient[0], s.torque_coefficient[0]) for s in sweeps
        )
    if not data.reaches_still_air:
        notes.append("They are too rough to fly on: an airframe needs the static test as well.")
    if not data.sweeps:
        notes.append("There is no sweep, so thrust will not fall with inflow.")
    slow_tips = still[np.pi * still[:, 0] * float(data.diameter_m) < _USUAL_TIP_M_S]
    thrust, torque = np.median((slow_tips if len(slow_tips) else still)[:, 2:], axis=0)
    if rpm is not None:
        thrust, torque = map(float, table.coefficients_at(ZERO, rpm / 60))
    error = rms((_looked_up(table, rows[:, 0], rows[:, 1]) - rows[:, 2:])[:, 0])
    diameter = float(data.diameter_m)
    slow, fast = 60 * rows[:, 0].min(), 60 * rows[:, 0].max()
    facts = {
        "diameter_m": diameter,
        "blades": data.blades,
        "static_thrust_coefficient": thrust,
        "static_torque_coefficient": torque,
        "points": len(rows),
        "rpm_min": slow,
        "rpm_max": fast,
        "advance_ratio_max": rows[:, 1].max(),
        "table_thrust_error": error,
    }
    blades = f", {data.blades} blades" if data.blades else ""
    speeds = f", from {slow:,.0f} to {fast:,.0f} rpm" if fast else ""
    summary = [
        f"diameter {diameter * 1000:.4g} mm ({diameter / 0.0254:.4g} in){blades}",
        f"{len(rows)} points, up to advance ratio {rows[:, 1].max():.3g}{speeds}",
        f"still air, {'median' if rpm is None else f'{rpm} rpm'}: thrust coefficient {thrust:.4g}, "
        f"torque coefficient {torque:.4g} (power coefficient {2 * np.pi * torque:.4g})",
        f"baked table: {error:.4f} RMS from the data in thrust coefficient",
    ]
    toml = [
        "# In a rotor's table, in place of its coefficients and sweeps:",
        f"diameter_mm = {diameter * 1000:.6g}",
        *source,
    ]
    title = f"{paths[0].name} and {len(paths) - 1} more" if len(paths) > 1 else paths[0].name
    return Report(title, facts, summary, notes, toml, _panels(data, table, still))


def _looked_up(table: PropellerTable, speeds: Floats, ratios: Floats) -> Floats:
    pairs = zip(map(Fix128, np.maximum(speeds, 1)), ratios, strict=True)
    return floats(table.coefficients_at(speed * ratio, speed) for speed, ratio in pairs)


def _panels(data: PropellerData, table: PropellerTable, still: Floats) -> list[Panel]:
    panels = []
    ratios = np.linspace(0, float(table.max_advance_ratio), 65)
    chosen = np.unique(np.linspace(0, len(data.sweeps) - 1, _PLOTTED_SWEEPS).astype(int))
    for which, name in enumerate(_NAMES if data.sweeps else ()):
        lines = {}
        for colour, at in enumerate(chosen):
            speed, curve = data.sweeps[at]
            points = floats(curve)
            label = f"{speed * 60:,.0f} rpm, " if speed else ""
            baked = _looked_up(table, np.full_like(ratios, float(speed)), ratios)
            lines[f"{label}data"] = (points[:, 0], points[:, 1 + which], f"C{colour}o")
            lines[f"{label}baked"] = (ratios, baked[:, which], f"C{colour}-")
        panels.append(Panel(name, lines, "advance ratio"))
    speeds = np.linspace(still[:, 0].min(), still[:, 0].max(), 65)
    baked = _looked_up(table, speeds, 0 * speeds)
    for which, name in enumerate(_NAMES if len(still) > 1 else ()):
        lines = {
            "still air, data": (60 * still[:, 0], still[:, 2 + which], "o"),
            "still air, baked": (60 * speeds, baked[:, which], "-"),
        }
        panels.append(Panel(name, lines, "speed, rpm"))
    return panels or [
        Panel(_NAMES[0], {"data": (60 * still[:, 0], still[:, 2], "o")}, "speed, rpm")
    ]
