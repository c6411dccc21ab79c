"""Tables as people and spreadsheets save them: any separator, a title on top, decimal commas."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from bitwing.errors import InputError

SEPARATORS = (",", ";", "\t", "|", " ")
_TITLE_LINES = 200
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_PLAIN = str.maketrans({"\u2212": "-", "\u00a0": None, "\u202f": None, "'": None, "\u2019": None})


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    source: str
    headings: list[str]
    rows: list[Row]
    heading_line: int = 1


def plain_name(text: str) -> str:
    """'Density (kg/m³)' as density_kg_m3."""
    text = unicodedata.normalize("NFKC", text).lower().replace("°", " deg ").replace("^", "")
    return "_".join(re.findall(r"[^\W_]+", text))


def read_table(source: str, text: str, is_heading: Callable[[str], bool]) -> Table | None:
    """The table under the line that holds the most of the wanted headings, or None."""
    lines = text.splitlines()
    best: tuple[int, int, str] = (0, 0, "")
    try:
        for number, line in enumerate(lines[:_TITLE_LINES]):
            for separator in SEPARATORS:
                found = sum(
                    map(is_heading, map(plain_name, next(split_lines([line], separator), [])))
                )
                if found > best[0]:
                    best = (found, number, separator)
        found, first, separator = best
        if not found:
            return None
        header, *body = (
            Row(first + 1 + offset, cells) for offset, cells in _numbered(lines[first:], separator)
        )
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}") from None
    rows = [row for row in body if _holds_data(row.cells) and row.cells != header.cells]
    width = len(header.cells)
    for row in rows:
        if len(row.cells) > width and any(row.cells[width:]):
            raise InputError(f"{source}, line {row.line}: more cells than the {width} headings")
        row.cells.extend([""] * (width - len(row.cells)))
    return Table(source, [plain_name(cell) for cell in header.cells], rows, header.line)


def split_lines(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _numbered(lines: list[str], separator: str) -> Iterable[tuple[int, list[str]]]:
    reader = split_lines(lines, separator)
    return ((reader.line_num - 1, list(map(str.strip, cells))) for cells in reader)


def _holds_data(cells: list[str]) -> bool:
    return any(cell.strip("-=") for cell in cells) and not cells[0].startswith("#")


def number_reader(table: Table, columns: Iterable[int]) -> Callable[[Row, int], Decimal]:
    """Reads cells of these columns, having settled whether a comma in them is a decimal mark."""
    cells = [(row, row.cells[column]) for column in columns for row in table.rows]
    commas = [(row, cell) for row, cell in cells if "," in cell]
    decimal_comma = any(not _GROUPED[","].fullmatch(cell.partition(".")[0]) for _, cell in commas)
    if commas and not decimal_comma:
        dots = (cell for _, cell in cells if "." in cell)
        if all(_GROUPED["."].fullmatch(cell) for cell in dots):
            row, cell = commas[0]
            raise InputError(
                f"{table.source}, line {row.line}: the comma in {cell} may mark decimals or "
                "thousands; write the numbers with a decimal point and no grouping"
            )
    mark, grouping = (",", ".") if decimal_comma else (".", ",")

    def read(row: Row, column: int) -> Decimal:
        cell = row.cells[column]
        if not commas and "_" not in cell:
            # Most files need no more than this, and a long log has a million cells.
            try:
                return Decimal(cell)
            except InvalidOperation:
                pass
        whole, point, decimals = cell.translate(_PLAIN).partition(mark)
        if grouping in whole and _GROUPED[grouping].fullmatch(whole):
            whole = whole.replace(grouping, "")
        try:
            if grouping not in whole and "_" not in cell:
                return Decimal(whole + ("." + decimals if point else ""))
        except InvalidOperation:
            pass
        mixed = f" in a file whose decimal mark is '{mark}'" if grouping in cell else ""
        raise InputError(
            f"{table.source}, line {row.line}: {table.headings[column]} is {cell!r}, "
            f"which is not a number{mixed}"
        )

    return read
