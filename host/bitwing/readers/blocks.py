"""Tables of numbers that stand one below another, among lines of other text."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.tables import SEPARATORS, Row, Table, number_reader, plain_name, split_lines
from bitwing.units import exact_number
from bitwing.userfiles import read_text

MAX_MEGABYTES = 5
MAX_ROWS = 20_000
MAX_TABLES = 200
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,'\u2019 \u00a0\u202f]*([eE][-+]?\d+)?")
_UNIT = re.compile(r"[(\[].*|-?|deg(rees?)?|rad(ians?)?|°", re.IGNORECASE)
# Where spaces separate the columns, these are still one heading.
_PHRASES = re.compile(
    r"(?<=\w) +(?=[(\[]|(xtr|coef\w*|ratio|of attack|attack|deg|rad)\b)", re.IGNORECASE
)
MISSING = ("", "nan", "-nan", "n/a", "#n/a", "na", "-")

# What a column holds, given its plain heading.
Roles = Callable[[str], str | None]


class Block(NamedTuple):
    """`above` is the text since the last table. `columns` gives the place of each role."""

    table: Table
    columns: dict[str, int]
    above: str
    skipped: int

    @property
    def place(self) -> str:
        return f"{self.table.source}, line {self.table.heading_line}"

    def heading(self, role: str) -> str:
        return self.table.headings[self.columns[role]]

    def numbers(self, role: str, low: str | int, high: str | int) -> list[Fraction]:
        """A column, which must lie in this range."""
        read, values = number_reader(self.table, self.columns.values()), []
        least, most = Fraction(low), Fraction(high)
        for row in self.table.rows:
            try:
                values.append(exact_number(read(row, self.columns[role])))
                if not least <= values[-1] <= most:
                    raise ValueError(f"must be from {low} to {high}")
            except ValueError as error:
                raise InputError(
                    f"{self.table.source}, line {row.line}: {self.heading(role)} is "
                    f"{row.cells[self.columns[role]]}, but {error}; check that column and its unit"
                ) from None
        return values


class _Start(NamedTuple):
    """Where a table may start: the number of the line above it, and how to read it."""

    line: int
    separator: str
    headings: list[str]
    columns: dict[str, int]


def by_pattern(patterns: Mapping[str, str]) -> Roles:
    compiled = {role: re.compile(pattern) for role, pattern in patterns.items()}
    return lambda name: next((role for role, p in compiled.items() if p.fullmatch(name)), None)


def read_lines(path: Path) -> list[str]:
    lines = read_text(path, MAX_MEGABYTES).splitlines()
    if sum(map(bool, lines)) > MAX_ROWS:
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
    units = _cells(below.lstrip("#!% "), separator)
    if len(units) <= len(names) and all(map(_UNIT.fullmatch, units)):
        names = [f"{name} {unit}" for name, unit in zip(names, units + [""] * 99, strict=False)]
    return [plain_name(name) for name in names]


def headed_blocks(
    source: str, lines: Sequence[str], roles: Roles, needed: Collection[str], ragged: bool = False
) -> list[Block]:
    """One under each line that has the needed headings. `ragged` allows rows of any width."""
    starts = []
    for at, line in enumerate(lines):
        for separator in SEPARATORS if re.search("[A-Za-z]{2}|/", line) else ():
            names = _heading_cells(line, separator)
            found = [roles(plain_name(name)) for name in names] if len(names) > 1 else []
            if set(needed) <= set(found):
                headings = _with_units(names, "".join(lines[at + 1 : at + 2]), separator)
                columns = {role: found.index(role) for role in found if role}
                starts.append(_Start(at + 1, separator, headings, columns))
                break
    return _blocks(source, lines, starts, needed, ragged)


def bare_blocks(
    source: str, lines: Sequence[str], roles: Sequence[str], marks: Iterable[int] = (0,)
) -> list[Block]:
    """Tables with no headings, whose first columns have these roles: one below each marked line."""
    columns = {role: at for at, role in enumerate(roles)}
    separator = max(
        SEPARATORS,
        key=lambda s: sum(_count(_cells(line, s), columns.values()) for line in lines[-200:]),
    )
    starts = [_Start(mark, separator, list(roles), columns) for mark in marks]
    return _blocks(source, lines, starts, roles, True)


def _count(cells: list[str], columns: Iterable[int]) -> int:
    return sum(at < len(cells) and bool(_NUMBER.fullmatch(cells[at])) for at in columns)


def _blocks(
    source: str, lines: Sequence[str], starts: list[_Start], needed: Collection[str], ragged: bool
) -> list[Block]:
    if len(starts) > MAX_TABLES:
        raise InputError(f"{source} has more than the limit of {MAX_TABLES} tables")
    blocks: list[Block] = []
    done = 0
    for start, end in zip(starts, [*(s.line - 1 for s in starts[1:]), len(lines)], strict=False):
        wanted = [start.columns[role] for role in needed]
        rows = _span(lines, start, end, wanted)
        if not rows:
            continue
        kept = [row for row in rows if _is_whole(source, row, start, wanted, ragged)]
        table = Table(source, start.headings, kept, start.line or rows[0].line)
        above, done = lines[done : rows[0].line - 1], rows[-1].line
        block = Block(table, start.columns, "\n".join(above), len(rows) - len(kept))
        # A heading that is repeated with nothing else continues the table.
        if blocks and table.headings == blocks[-1].table.headings and _only_heading(above):
            blocks[-1].table.rows.extend(kept)
        elif kept:
            blocks.append(block)
    if starts and starts[-1].line and not blocks:
        raise InputError(
            f"{source}, line {starts[-1].line}: no rows of numbers follow these headings; "
            "run or export it again, and check that some points converged"
        )
    return blocks


def _only_heading(lines: Sequence[str]) -> bool:
    return sum(bool(re.search(r"[^\W_]", line)) for line in lines) == 1


def _span(lines: Sequence[str], start: _Start, end: int, wanted: list[int]) -> list[Row]:
    """From the first row of numbers to the last, so that a damaged row is met, not passed over."""
    texts = (
        (at + 1, re.sub(r"\s[!#](?!N/A).*|^[!#%](?!N/A).*", "", lines[at]))
        for at in range(start.line, end)
    )
    rows = [Row(line, _cells(text, start.separator)) for line, text in texts]
    counts = [_count(row.cells, wanted) for row in rows]
    whole = [at for at, count in enumerate(counts) if count == len(wanted)]
    if not whole:
        return []
    first, last = whole[0], whole[-1] + 1
    while first and counts[first - 1] > 1:
        first -= 1
    while last < len(rows) and counts[last] > 1:
        last += 1
    return [row for row in rows[first:last] if any(cell.strip("-=") for cell in row.cells)]


def _is_whole(source: str, row: Row, start: _Start, wanted: list[int], ragged: bool) -> bool:
    """Solvers leave NaN or nothing where they did not converge, and those rows are skipped."""
    spare = len(row.cells) - len(start.headings)
    if not ragged and (spare > 0 or (spare < 0 and start.separator == " ")):
        raise InputError(
            f"{source}, line {row.line}: {len(row.cells)} cells under {len(start.headings)} "
            "headings; give each column one heading and each row one cell for it"
        )
    row.cells.extend([""] * -spare)
    present = [at for at in wanted if row.cells[at].lower() not in MISSING]
    return len(present) == len(wanted) or _count(row.cells, present) < len(present)
