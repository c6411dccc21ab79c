"""Aerofoil polars: XFOIL, XFLR5, airfoiltools, AeroDyn 13 and 15, CACTUS, CCBlade, plain tables."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.models.table_polar import Point, SectionData
from bitwing.readers.blocks import Block, Tables, bare_blocks, by_pattern, headed_blocks, read_lines
from bitwing.readers.polar_header import Conditions, conditions, header_notes
from bitwing.units import PI
from bitwing_core.exact.fix128 import Fix128

ANGLE_UNITS = {"deg": PI / 180, "rad": Fraction(1)}
_NEEDED = ("alpha", "cl", "cd")
_ANGLE = r"(?:alpha|alfa|aoa|α|angle(?:_of_attack)?)(?:_(\w+))?"  # noqa: RUF001
_ROLES = by_pattern(
    {
        "alpha": _ANGLE,
        "cl": r"c_?l|lift(_coef\w*)?(_cl)?",
        "cd": r"c_?d|drag(_coef\w*)?(_cd)?",
        "reynolds": r"re|reynolds(_number)?",
        "induced": r"cdi|icd",
    }
)
_MOMENT = re.compile(r"c_?m(_?(25|c_?4|0_?25))?|(pitch(ing)?_)?moment(_coef\w*)?(_cm)?")
_FORMATS = {
    "AeroDyn 15": r"^\s*\d+\s+NumAlf\b",
    "AeroDyn 13": r"Number of airfoil tables",
    "airfoiltools": r"^\W*Polar key\b",
    "XFLR5": r"^\W*(xflr5|flow5) v",
    "XFOIL": r"^\W*XFOIL\s+Version",
    "CCBlade": r"\A.*\n\s*[\d.e+]+\s*\n\s*[\d.e+-]+\s*\n",
}
# Repeats of an angle in a plain table that differ by more are two curves, not one.
_REPEAT_TOLERANCE = Fraction("0.05")
# No aerofoil's lift rises by this much in a degree, over its whole range.
_STEEPEST_PER_RAD = 30
_MOST_MOMENT = 1


class _Row(NamedTuple):
    lift: Fraction
    drag: Fraction
    moment: Fraction | None
    line: int


class MeasuredPolar(NamedTuple):
    """`unused` are the headings of the other columns."""

    source: str
    format: str
    section: SectionData
    conditions: Conditions
    unused: list[str]
    notes: list[str]


def read_polars(paths: Sequence[Path], angle_unit: str | None = None) -> list[MeasuredPolar]:
    """Every table in the files, in order of Reynolds number."""
    polars = [polar for path in paths for polar in _read(path, angle_unit)]
    for polar in polars:
        if polar.conditions.polar_type != 1 and len(polars) > 1:
            raise InputError(
                f"{polar.source}: a polar of type {polar.conditions.polar_type} has no one "
                "Reynolds number to blend by; give it alone, or give polars of type 1"
            )
    polars.sort(key=lambda polar: polar.section.reynolds or 0)
    for low, high in pairwise(polars):
        if not low.section.reynolds:
            raise InputError(
                f"{low.source}: one of several tables has no Reynolds number; "
                "put a line like `Re = 100000` above it"
            )
        if low.section.reynolds == high.section.reynolds:
            raise InputError(
                f"{low.source} and {high.source} have the same Reynolds number; keep one of them"
            )
    return polars


def polar_notes(polars: Sequence[MeasuredPolar], reynolds: Fix128 | None) -> list[str]:
    """What the user should know of these tables, when they are used at this Reynolds number."""
    several_files = len({polar.source.rpartition(", line")[0] for polar in polars}) > 1
    notes = [
        f"{polar.source.rpartition(', line')[0]}: {note}" if several_files else note
        for polar in polars
        for note in polar.notes
    ]
    described = dict.fromkeys(", ".join(polar.conditions.described()) for polar in polars)
    if len(described.keys() - {""}) > 1:
        listed = "; ".join(filter(None, described))
        notes.append(f"The tables differ in more than Reynolds number: {listed}.")
    if len({bool(polar.section.moments) for polar in polars}) > 1:
        notes.append("Only some of the tables have a CM; a blend with any other has no moment.")
    own = polars[0].section.reynolds
    if reynolds and len(polars) == 1 and own != reynolds:
        stated = f"is at Re {own:,.0f}" if own else "states no fixed Reynolds number"
        notes.append(f"The one table {stated}, and is used unchanged at Re {reynolds:,.0f}.")
    return list(dict.fromkeys(notes))


def _tables(path: Path) -> tuple[str, Tables]:
    """The file's format, and its tables."""
    lines = read_lines(path)
    text = "\n".join(line[:200] for line in lines if line.strip())
    kind = next((k for k, sign in _FORMATS.items() if re.search(sign, text, re.I | re.M)), "table")
    if kind.startswith("AeroDyn"):
        return kind, _aerodyn(str(path), lines)
    tables = headed_blocks(str(path), lines, _ROLES, [_NEEDED], ragged=kind == "XFLR5")
    if tables.blocks:
        return "table" if kind == "CCBlade" else kind, tables
    return kind, _unheaded(str(path), lines, kind)


def _read(path: Path, angle_unit: str | None) -> Iterator[MeasuredPolar]:
    kind, (blocks, file_notes) = _tables(path)
    for block in blocks:
        if "induced" in block.columns:
            raise InputError(f"{block.place}: this is a whole wing's polar; export its aerofoil's")
        stated = conditions(block, kind)
        angles = block.numbers("alpha", -360, 360)
        if kind == "XFLR5" and "reynolds" in block.columns and len(set(angles)) == 1:
            raise InputError(
                f"{block.place}: a polar of type 4 has one angle; export one of type 1"
            )
        unit_of_format = "deg" if kind not in ("table", "CCBlade") else None
        unit = ANGLE_UNITS[_unit(block, angles, unit_of_format, angle_unit)]
        values = block.numbers("cl", -10, 10), block.numbers("cd", 0, 10)
        numbers = _reynolds(block, stated)
        moments, unused, moment_notes = _moments(block, kind)
        rows = map(_Row, *values, moments, (row.line for row in block.rows))
        groups: dict[Fraction | None, dict[Fraction, list[_Row]]] = {}
        for reynolds, angle, row in zip(numbers, angles, rows, strict=True):
            angle *= unit
            if angle > PI * Fraction("1.001"):
                angle -= 2 * PI
            groups.setdefault(reynolds, {}).setdefault(angle, []).append(row)
        for reynolds, group in groups.items():
            section, notes = _section(block, group, kind)
            section = section._replace(reynolds=Fix128(reynolds) if reynolds else None)
            notes = header_notes(block, stated) + file_notes + moment_notes + notes
            yield MeasuredPolar(block.place, kind, section, stated, unused, notes)


def _moments(block: Block, kind: str) -> tuple[Sequence[Fraction | None], list[str], list[str]]:
    """Each row's CM, the headings still unused, and notes. A flawed column is left out whole."""
    absent = [None] * len(block.rows)
    # AeroDyn's tables have no headings, and CM is their fourth column.
    if kind.startswith("AeroDyn") and all(len(row.cells) > len(_NEEDED) for row in block.rows):
        block = block._replace(headings=[*_NEEDED, "cm"])
    found = [at for at, name in enumerate(block.headings) if _MOMENT.fullmatch(name)]
    if not found:
        return absent, block.unused_headings, []
    whole = block._replace(columns=block.columns | {"moment": found[0]})
    try:
        return whole.numbers("moment", -_MOST_MOMENT, _MOST_MOMENT), whole.unused_headings, []
    except InputError as error:
        flaw = str(error).removeprefix(f"{block.source}, ")
        return absent, block.unused_headings, [f"The pitching moment is not used: {flaw}."]


def _unheaded(source: str, lines: list[str], kind: str) -> Tables:
    tables = bare_blocks(source, lines, _NEEDED)
    above = [line for block in tables.blocks for line in block.above.splitlines() if line.strip()]
    # Text above the numbers may be headings that put the columns in another order.
    if tables.blocks and ((kind == "CCBlade" and len(above) > 2) or not above):
        return tables
    line = max(tables.blocks[0].heading_line - 1, 1) if tables.blocks else 1
    raise InputError(
        f"{source}, line {line}: no table of a polar; "
        "put the headings alpha_deg, CL and CD above its columns"
    )


def _aerodyn(source: str, lines: list[str]) -> Tables:
    last_field = re.compile(r"\s*(?:(\d{1,9})\s+NumAlf\b|\S+\s.*Minimum CD value)", re.I)
    marks = {at + 1: found[1] for at, line in enumerate(lines) if (found := last_field.match(line))}
    blocks, notes = bare_blocks(source, lines, _NEEDED, marks or (0,))
    for at, line in enumerate(lines, 1):
        count = re.match(r"\s*(\d{1,9})\s+(NumTabs|Number of airfoil tables)", line, re.I)
        if count and int(count[1]) != len(blocks):
            raise InputError(
                f"{source}, line {at}: {count[1]} tables are announced and {len(blocks)} follow; "
                "tables that stand side by side need a file each"
            )
    for block in blocks:
        promised = marks.get(block.heading_line)
        if promised and int(promised) != len(block.rows):
            raise InputError(
                f"{block.place}: NumAlf is {promised}, but {len(block.rows)} rows follow; "
                "correct the count or restore the rows"
            )
    if not blocks:
        raise InputError(f"{source}, line {len(lines)}: no rows of numbers; export it again")
    return Tables(blocks, notes)


def _unit(block: Block, angles: list[Fraction], of_format: str | None, given: str | None) -> str:
    named = re.fullmatch(_ANGLE, block.heading("alpha"))
    suffix = named[1] if named else None
    if suffix and not re.fullmatch(r"deg(s|rees?)?|rad(s|ians?)?", suffix):
        raise InputError(f"{block.place}: the angle's unit {suffix!r} is unknown; use deg or rad")
    stated = suffix[:3] if suffix else of_format
    reach = max(map(abs, angles))
    if stated and given and stated != given:
        raise InputError(f"{block.place}: the file's angles are in {stated}; drop the angle unit")
    unit = stated or given
    if unit == "rad" and reach > Fraction("6.3"):
        raise InputError(f"{block.place}: {float(reach):g} cannot be in radians; use alpha_deg")
    if unit:
        return unit
    if abs(max(angles) - min(angles) - 2 * PI) < Fraction("0.02"):
        return "rad"
    if reach > Fraction("6.3") or min(angles) < Fraction("-3.2"):
        return "deg"
    raise InputError(
        f"{block.place}: angles from {float(min(angles)):g} to {float(max(angles)):g} may be "
        "degrees or radians; head the column alpha_deg or alpha_rad, or give --angle-unit "
        "(angle_unit in an airframe file)"
    )


def _reynolds(block: Block, stated: Conditions) -> Sequence[Fraction | None]:
    """For each row. Where it varies with lift, the rows are still one curve."""
    if "reynolds" in block.columns and stated.polar_type == 1:
        return block.numbers("reynolds", 1, 10**10)
    return [Fraction(stated.reynolds) if stated.reynolds else None] * len(block.rows)


def _section(
    block: Block, rows: dict[Fraction, list[_Row]], kind: str
) -> tuple[SectionData, list[str]]:
    notes = []
    points = []
    mean_moments = []
    for angle, repeats in sorted(rows.items()):
        lifts, drags, moments, lines = zip(*repeats, strict=True)
        if max(lifts) - min(lifts) > _REPEAT_TOLERANCE:
            clash = f"lines {lines[0]} and {lines[-1]} give one angle different lifts"
            if kind == "table":
                raise InputError(
                    f"{block.source}: {clash}; keep one sweep, or add a column named Re"
                )
            notes.append(f"The {clash}; their mean is used.")
        points.append(Point(Fix128(angle), Fix128(mean(lifts)), Fix128(mean(drags))))
        if None not in moments:
            mean_moments.append(Fix128(mean(moments)))
    span = points[-1].angle_rad - points[0].angle_rad
    lifts = tuple(point.lift for point in points)
    if kind == "table" and max(lifts) - min(lifts) > span * _STEEPEST_PER_RAD:
        raise InputError(f"{block.place}: lift rises too fast for degrees; head it alpha_rad")
    return SectionData(points, None, mean_moments), notes
