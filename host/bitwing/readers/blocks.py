"""Tables of numbers that stand one below another, among lines of other text."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from bitwing.cells import (
    MISSING,
    SHEET_ERRORS,
    Row,
    looks_like_data,
    number_and_unit,
    number_reader,
    plain_name,
)
from bitwing.errors import InputError
from bitwing.notes import LeftOut
from bitwing.tables import SEPARATORS, lines_of, split_lines
from bitwing.units import exact_number
from bitwing.userfiles import read_text

MAX_MEGABYTES = 5
MAX_ROWS = 20_000
MAX_TABLES = 200
_MAX_LINES_WITH_BLANKS = 5 * MAX_ROWS
_MAX_HEADINGS = 200
_UNIT = re.compile(r"[(\[].*|-?|deg(rees?)?|rad(ians?)?|°|[cm]?m|in|ft", re.IGNORECASE)
# Where spaces separate the columns, these are still one heading.
_PHRASES = re.compile(
    r"(?<=\w) +(?=[(\[]|(xtr|coef\w*|ratio|of attack|attack|deg|rad)\b)", re.IGNORECASE
)
_NO_ERROR = "|".join(re.escape(error[1:]) for error in SHEET_ERRORS)
_COMMENT = re.compile(rf"(?:^[!#%]|\s[!#])(?!{_NO_ERROR}).*", re.IGNORECASE)

# What a column holds, given its plain heading.
Roles = Callable[[str], str | None]


class Block(NamedTuple):
    """A table. `above` is the text since the last one, and `columns` the place of each role."""

    source: str
    heading_line: int
    headings: list[str]
    rows: list[Row]
    columns: dict[str, int]
    above: str

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.heading_line}"

    @property
    def unused_headings(self) -> list[str]:
        used = self.columns.values()
        return [name for at, name in enumerate(self.headings) if name and at not in used]

    def heading(self, role: str) -> str:
        return self.headings[self.columns[role]]

    def numbers(
        self, role: str, low: str | int, high: str | int, is_share: bool = False
    ) -> list[Fraction]:
        """A column, which must lie in this range. In a column of shares, 20% is 0.2."""
        column = self.columns[role]
        shares = [column] if is_share else []
        read = number_reader(self.source, self.headings, self.rows, self.columns.values(), shares)
        least, most = Fraction(low), Fraction(high)
        values = []
        for row in self.rows:
            try:
                values.append(exact_number(read(row, column)))
                if not least <= values[-1] <= most:
                    raise ValueError(f"must be from {low} to {high}")
            except ValueError as error:
                raise InputError(
                    f"{self.source}, line {row.line}: {self.heading(role)} is "
                    f"{row.cells[column]}, but {error}; check that column and its unit"
                ) from None
        return values


class Tables(NamedTuple):
    """A file's tables, and notes on every row of numbers that is in none of them."""

    blocks: list[Block]
    notes: list[str]


class _Start(NamedTuple):
    """Where a table may start: the number of the line above it, and how to read it.

    `wanted` are the columns that each row must fill.
    """

    line: int
    separator: str
    headings: list[str]
    columns: dict[str, int]
    wanted: list[int]


def by_pattern(patterns: Mapping[str, str]) -> Roles:
    """Gives a heading the first role whose regular expression it matches."""
    compiled = {role: re.compile(pattern) for role, pattern in patterns.items()}
    return lambda name: next((role for role, p in compiled.items() if p.fullmatch(name)), None)


def read_lines(path: Path) -> list[str]:
    """The lines of a file within the limits, without their endings."""
    lines = []
    filled = 0
    for line in lines_of(str(path), read_text(path, MAX_MEGABYTES)):
        lines.append(line.rstrip("\n"))
        if line.strip():
            filled += 1
        if filled > MAX_ROWS or len(lines) > _MAX_LINES_WITH_BLANKS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} lines")
    return lines


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = [cell.strip() for cell in next(split_lines([line], separator), [])]
    except csv.Error:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _heading_cells(line: str, separator: str) -> list[str]:
    line = line.lstrip("#!% ")
    return _cells(_PHRASES.sub("_", line) if separator == " " else line, separator)


def _with_units(names: list[str], below: str, separator: str) -> list[str]:
    below = below.lstrip("#!% ")
    units = _cells(below, separator)
    is_aligned = separator != " " or len(units) == len(names)
    # APC's row of units finishes a heading here and there, as with THICKNESS over RATIO.
    odd = [unit for unit in units if not _UNIT.fullmatch(unit)]
    is_units = not odd or (is_aligned and odd == ["RATIO"])
    if len(units) <= len(names) and is_units:
        names = [f"{name} {unit}" for name, unit in zip_longest(names, units, fillvalue="")]
    return [plain_name(name) for name in names]


def headed_blocks(
    source: str,
    lines: Sequence[str],
    roles: Roles,
    layouts: Sequence[Collection[str]],
    ragged: bool = False,
) -> Tables:
    """One under each line that has all the roles of a layout. `ragged` allows rows of any width."""
    starts = []
    for at, line in enumerate(lines):
        for separator in SEPARATORS if re.search("[A-Za-z]{2}|/", line) else ():
            names = _heading_cells(line, separator)
            if not 1 < len(names) <= _MAX_HEADINGS:
                continue
            found = [roles(plain_name(name)) for name in names]
            if needed := next((each for each in layouts if set(each) <= set(found)), None):
                _check_repeats(f"{source}, line {at + 1}", names, found, needed)
                headings = _with_units(names, "".join(lines[at + 1 : at + 2]), separator)
                columns = {role: found.index(role) for role in found if role}
                wanted = [columns[role] for role in needed]
                starts.append(_Start(at + 1, separator, headings, columns, wanted))
                break
    return _blocks(source, lines, starts, ragged)


def _check_repeats(
    place: str, names: list[str], found: list[str | None], needed: Collection[str]
) -> None:
    """Two columns of one role are fine in different units, but under one heading they clash."""
    wanted = [plain_name(name) for name, role in zip(names, found, strict=True) if role in needed]
    for name in wanted:
        if wanted.count(name) > 1:
            raise InputError(
                f"{place}: two columns are headed {name}; "
                "tables that stand side by side need a file each"
            )


def bare_blocks(
    source: str, lines: Sequence[str], roles: Sequence[str], marks: Iterable[int] = (0,)
) -> Tables:
    """Tables with no headings, whose first columns have these roles: one below each marked line."""
    columns = {role: at for at, role in enumerate(roles)}
    wanted = list(columns.values())
    separator = max(
        SEPARATORS, key=lambda s: sum(_count(_cells(line, s), wanted) for line in lines[-200:])
    )
    starts = [_Start(mark, separator, list(roles), columns, wanted) for mark in marks]
    return _blocks(source, lines, starts, ragged=True)


def _count(cells: list[str], columns: Iterable[int]) -> int:
    return sum(at < len(cells) and bool(number_and_unit(cells[at])[0]) for at in columns)


def _blocks(source: str, lines: Sequence[str], starts: list[_Start], ragged: bool) -> Tables:
    if len(starts) > MAX_TABLES:
        raise InputError(f"{source} has more than the limit of {MAX_TABLES} tables")
    blocks: list[Block] = []
    blank = LeftOut("a value is missing")
    notes = []
    seen: set[int] = set()
    done = 0
    for start, end in zip(starts, [*(s.line - 1 for s in starts[1:]), len(lines)], strict=False):
        rows = _span(lines, start, end)
        seen.update(row.line for row in rows)
        kept = []
        for row in rows:
            if _is_whole(source, row, start, ragged):
                kept.append(row)
            else:
                blank.add(row.line)
        if not kept:
            notes.append(f"The table at line {start.line} has no rows.")
            done = start.line
            continue
        above = lines[done : rows[0].line - 1]
        done = rows[-1].line
        # A heading that is repeated with nothing else continues the table.
        if blocks and start.headings == blocks[-1].headings and _only_heading(above):
            blocks[-1].rows.extend(kept)
        else:
            line = start.line or rows[0].line
            blocks.append(
                Block(source, line, start.headings, kept, start.columns, "\n".join(above))
            )
    if starts and starts[-1].line and not blocks:
        raise InputError(
            f"{source}, line {starts[-1].line}: no rows of numbers follow these headings; "
            "run or export it again, and check that some points converged"
        )
    stray = (n for n, line in enumerate(lines, 1) if n not in seen and looks_like_data(line))
    return Tables(blocks, notes + blank.notes() + LeftOut("numbers in no table", stray).notes())


def _only_heading(lines: Sequence[str]) -> bool:
    return sum(bool(re.search(r"[^\W_]", line)) for line in lines) == 1


def _span(lines: Sequence[str], start: _Start, end: int) -> list[Row]:
    """From the first row of numbers to the last, so that a damaged row is met, not passed over."""
    texts = ((at + 1, _COMMENT.sub("", lines[at])) for at in range(start.line, end))
    rows = [Row(line, _cells(text, start.separator)) for line, text in texts]
    rows = [row for row in rows if any(cell.strip("-=\x1a") for cell in row.cells)]
    whole = [
        n for n, row in enumerate(rows) if _count(row.cells, start.wanted) == len(start.wanted)
    ]
    if not whole:
        return []
    first = whole[0]
    while first and _is_damaged(rows[first - 1], rows[first], start):
        first -= 1
    last = whole[-1]
    while last + 1 < len(rows) and _is_damaged(rows[last + 1], rows[last], start):
        last += 1
    return rows[first : last + 1]


def _is_damaged(row: Row, neighbour: Row, start: _Start) -> bool:
    """Whether a line at a table's edge is one of its rows, and not a title or a footer."""
    numbers = _count(row.cells, start.wanted)
    if numbers > 1 or (start.line and looks_like_data(" ".join(row.cells))):
        return abs(row.line - neighbour.line) == 1
    # Such as `17,NaN,NaN`. With no headings, a lone number above the table is a header's.
    is_blank = all(cell.lower() in MISSING or _count([cell], [0]) for cell in row.cells)
    return numbers == 1 and is_blank and (start.line > 0 or row.line > neighbour.line)


def _is_whole(source: str, row: Row, start: _Start, ragged: bool) -> bool:
    """Solvers leave NaN or nothing where they did not converge, and those rows are skipped."""
    spare = len(row.cells) - len(start.headings)
    is_cut_short = _count(row.cells, start.wanted) == len(row.cells) == 1
    if not ragged and (spare > 0 or (spare < 0 and start.separator == " " and not is_cut_short)):
        raise InputError(
            f"{source}, line {row.line}: {len(row.cells)} cells under {len(start.headings)} "
            "headings; give each column one heading and each row one cell for it"
        )
    row.cells.extend([""] * -spare)
    present = [at for at in start.wanted if row.cells[at].lower() not in MISSING]
    return len(present) == len(start.wanted) or _count(row.cells, present) < len(present)
