"""What `bitwing polar` prints and plots."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bitwing.airframe.bake.polar import bake_polar
from bitwing.measured.polar_fit import fit_polar
from bitwing.measured.report import Report, floats, toml_paths
from bitwing.models.table_moment import table_moment
from bitwing.models.table_polar import SectionData, TablePolar, nearest_sections, table_polar
from bitwing.output import Floats, Panel
from bitwing.readers.polar_header import HELD_CONSTANT
from bitwing.readers.polars import MeasuredPolar, polar_notes, read_polars
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.flight.polar import lift_drag
from bitwing_core.scales import ANGLE_DEG, RATIO

Curves = dict[str, tuple[Floats, Floats, Floats, str]]
BAKED_BOUND = 0.005


def polar_report(
    paths: Sequence[Path],
    reynolds: Fix128 | None,
    aspect_ratio: Fix128,
    efficiency: Fix128,
    angle_unit: str | None,
) -> Report:
    """The aerofoil at this Reynolds number, and the wing that it makes."""
    polars = read_polars(paths, angle_unit)
    sections = [polar.section for polar in polars]
    notes = polar_notes(polars, reynolds)
    numbers = [float(section.reynolds) for section in sections if section.reynolds]
    if len(sections) > 1 and reynolds is None:
        reynolds = sections[len(sections) // 2].reynolds
        listed = ", ".join(f"{number:.0f}" for number in numbers)
        notes.append(f"There are tables at Re {listed}. This is the middle one; see --reynolds.")
    low, high, share = nearest_sections(sections, reynolds)
    nearest = polars[high if share > 0.5 else low]
    angle, lift, drag = _columns(nearest.section)
    moment = table_moment(sections, reynolds)
    facts = {
        "format": nearest.format,
        "points": len(angle),
        "alpha_min_deg": angle[0],
        "alpha_max_deg": angle[-1],
        "cl_max": lift.max(),
        "cd_min": drag.min(),
        "cm_zero_lift": moment and float(moment.at_no_lift),
        "cm_per_cl": moment and float(moment.per_lift),
        "reynolds": nearest.section.reynolds and float(nearest.section.reynolds),
        "reynolds_numbers": numbers,
        "polar_type": nearest.conditions.polar_type,
        "mach": nearest.conditions.mach,
        "ncrit": nearest.conditions.ncrit,
    }
    summary = [
        f"{len(angle)} points{_at_reynolds(nearest)}, from {angle[0]:g} to {angle[-1]:g} degrees",
        f"greatest CL {lift.max():.4g} at {angle[lift.argmax()]:g} degrees",
        f"least CD {drag.min():.4g}",
    ]
    if moment:
        summary.append(f"CM {moment.at_no_lift:.3f} at no lift, and {moment.per_lift:+.3f} per CL")
    if described := nearest.conditions.described():
        summary.insert(0, ", ".join(described))
    if nearest.unused:
        summary.append(f"not used: {', '.join(nearest.unused)}")
    if share:
        summary.append(f"interpolated to Re {reynolds:,.0f} from the tables on either side")
    title = f"{', '.join(path.name for path in paths)} ({nearest.format})"
    report = Report(title, facts, summary, notes, [], [])
    data = {
        f"aerofoil, Re {sections[n].reynolds or 0:,.0f}".removesuffix(", Re 0"): sections[n]
        for n in (low, high)
    }
    curves = {name: (*_columns(section), "o") for name, section in data.items()}
    try:
        wing = table_polar(sections, reynolds, aspect_ratio, efficiency)
    except InvalidTable as error:
        report.notes.append(f"It cannot be flown: {error}.")
    else:
        if nearest.section.peak() == nearest.section.points[-1]:
            report.notes.append("Lift still rises at the last angle, which is taken as the stall.")
        if angle[0] >= -6:
            report.notes.append(f"Below {angle[0]:g} degrees the positive side is mirrored.")
        report.toml.extend(
            [
                "# In a surface's table, in place of the lines that describe its lift and drag:",
                f"aspect_ratio = {aspect_ratio}",
                f"oswald_efficiency = {efficiency}",
                toml_paths("polar.files", paths),
            ]
        )
        if reynolds:
            report.toml.append(f"polar.reynolds = {reynolds}")
        if angle_unit:
            report.toml.append(f'polar.angle_unit = "{angle_unit}"')
        whole = table_polar(sections, reynolds, aspect_ratio, efficiency, thin=False)
        curves |= _baked(report, wing, whole) | _fitted(report, wing, aspect_ratio, efficiency)
        if moment and report.facts["fit"]:
            midway = moment.at_no_lift + moment.per_lift * nearest.section.peak().lift / 2
            report.toml.append(f"# moment_coefficient = {midway:.3f}")
    for reach in ((max(angle[0], -25) - 5, min(angle[-1], 25) + 12), (-180, 180)):
        for which, label in ((0, "CL"), (1, "CD")):
            lines = {}
            for name, (x, *values, style) in curves.items():
                shown = (x >= reach[0]) & (x <= reach[1])
                lines[name] = (x[shown], values[which][shown], style)
            report.panels.append(Panel(label, lines, "angle of attack, degrees"))
    return report


def _at_reynolds(polar: MeasuredPolar) -> str:
    stated = polar.conditions
    if stated.polar_type != 1:
        held = HELD_CONSTANT[stated.polar_type]
        return f" of type {stated.polar_type}, with {held} = {stated.held or 0:,}"
    return f" at Re {polar.section.reynolds:,.0f}" if polar.section.reynolds else ""


def _columns(section: SectionData) -> tuple[Floats, Floats, Floats]:
    angle, lift, drag = floats(section.points).T
    return np.degrees(angle).round(9) + 0.0, lift.round(12), drag.round(12)


def _baked(report: Report, wing: TablePolar, whole: TablePolar) -> Curves:
    """The kernel's own answers, against the curve with every measured point."""
    block = bake_polar(wing)
    knots = np.degrees(floats(whole.angles_rad))
    angles = np.union1d(knots, np.linspace(-180, 180, 1441))
    lift, drag = floats(lift_drag(block, ANGLE_DEG.word(a)) for a in angles).T / 2**RATIO.bits
    error = float(np.abs(lift - np.interp(angles, knots, floats(whole.lift))).max())
    report.facts.update(baked_lift_error=error, baked_bytes=4 * len(block))
    report.summary.append(f"baked wing: {4 * len(block):,} bytes, within {error:.4f} in CL")
    if error > BAKED_BOUND:
        report.notes.append("The data are too jagged to keep whole; the wing flies them smoothed.")
    return {"wing, baked": (angles, lift, drag, "-")}


def _fitted(report: Report, wing: TablePolar, aspect_ratio: Fix128, efficiency: Fix128) -> Curves:
    fit = fit_polar(wing, aspect_ratio, efficiency)
    report.facts["fit"] = fit and fit.keys | {"lift_error": fit.lift_error}
    if fit is None:
        report.notes.append("The parametric polar cannot take this shape, so there is no fit.")
        return {}
    report.summary.append(f"parametric fit: {fit.lift_error:.3f} RMS in CL, up to the stall")
    report.toml.append("# Or, in place of the polar's lines, the parametric fit:")
    report.toml.extend(f"# {key} = {value:g}" for key, value in fit.keys.items())
    angles = np.linspace(-180, 180, 721)
    lift, drag = floats(fit.polar.coefficients(Fix128(a)) for a in np.radians(angles)).T
    return {"wing, fit": (angles, lift, drag, "--")}
