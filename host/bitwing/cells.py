"""The text in a table's cells: headings, and numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from bitwing.errors import InputError

SHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
_DASHES = "\u2212\u2010\u2011\u2012\u2013\u2014"
# What a cell holds in place of a value, in lower case.
MISSING = frozenset(("", "nan", "-nan", "n/a", "na", "null", "none", "-", *_DASHES, *SHEET_ERRORS))

_PLAIN = str.maketrans(dict.fromkeys(_DASHES, "-") | dict.fromkeys(" '\u2019\u200b", ""))
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_NUMBER_AND_UNIT = re.compile(r"([-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?)(\D*)")
# With any sign, bracket or short unit.
_NUMBER_LIKE = re.compile(r"\W*\d[\d.]*(?:[eEdD][-+]?\d+)?\D{0,3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


NumberReader = Callable[[Row, int], Decimal]


def plain_name(text: str) -> str:
    """'Density (kg/m³)' as density_kg_m3, and 'Throttle (%)' as throttle_percent."""
    text = unicodedata.normalize("NFKC", text).lower().replace("°", " deg ").replace("^", "")
    # A percent sign that starts a line marks a comment.
    text = re.sub(r"^%(?=.*\w)", "", text).replace("%", " percent ")
    return "_".join(re.findall(r"[^\W_]+", text))


def number_and_unit(cell: str) -> tuple[str, str]:
    """'20 %' as 20 and percent. Both are empty if the cell holds no number."""
    found = _NUMBER_AND_UNIT.fullmatch(_plain_digits(cell))
    if not found:
        return "", ""
    unit = plain_name(found[2])
    return ("", "") if found[2] and not unit else (found[1], unit)


def _plain_digits(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).translate(_PLAIN)


def looks_like_data(line: str) -> bool:
    """Whether a line is mostly numbers, whatever separates them."""
    words = [word for word in re.split(r'[\s,;|"]+', line) if word.lower() not in MISSING]
    words = [word for word in words if word.strip("#!%")]
    numbers = [bool(_NUMBER_LIKE.fullmatch(word)) for word in words]
    if sum(numbers) < 2 or 2 * sum(numbers) <= len(words):
        return False
    # A name and one number with a decimal comma is a statement.
    return numbers[0] or sum(numbers) > 2


def number_reader(
    source: str,
    headings: Sequence[str],
    rows: Iterable[Row],
    columns: Collection[int],
    shares: Collection[int] = (),
) -> NumberReader:
    """Reads cells of these columns, having settled whether a comma in them is a decimal mark.

    A cell may repeat the unit of its heading. In the columns of `shares`, 20% is 0.2.
    """
    decimal_comma = _has_decimal_comma(source, rows, columns)
    mark, grouping = (",", ".") if decimal_comma else (".", ",")

    def read(row: Row, column: int) -> Decimal:
        cell = row.cells[column]
        if not decimal_comma and "_" not in cell:
            # Most files need no more than this, and a long log has a million cells.
            try:
                return Decimal(cell)
            except InvalidOperation:
                pass
        digits, unit = number_and_unit(cell)
        whole, point, decimals = digits.partition(mark)
        if _GROUPED[grouping].fullmatch(whole):
            whole = whole.replace(grouping, "")
        is_share = unit == "percent" and column in shares
        fits_heading = not unit or is_share or headings[column].endswith(f"_{unit}")
        try:
            if grouping not in whole and (fits_heading or headings[column] == unit):
                value = Decimal(f"{whole}.{decimals}" if point else whole)
                return value.scaleb(-2) if is_share else value
        except ArithmeticError:
            pass
        reason = "which is not a number"
        if unit:
            reason += " in the unit of its heading"
        elif grouping in cell:
            reason += f" in a file whose decimal mark is '{mark}'"
        raise InputError(f"{source}, line {row.line}: {headings[column]} is {cell!r}, {reason}")

    return read


def _has_decimal_comma(source: str, rows: Iterable[Row], columns: Collection[int]) -> bool:
    doubtful: tuple[int, str] | None = None
    has_decimal_point = False
    for row in rows:
        for column in columns:
            cell = row.cells[column]
            if "," in cell:
                digits = number_and_unit(cell)[0]
                if digits and not _GROUPED[","].fullmatch(digits.partition(".")[0]):
                    return True
                if digits and not doubtful:
                    doubtful = row.line, cell
            if "." in cell and not has_decimal_point:
                has_decimal_point = not _GROUPED["."].fullmatch(number_and_unit(cell)[0])
    if doubtful and not has_decimal_point:
        raise InputError(
            f"{source}, line {doubtful[0]}: the comma in {doubtful[1]} may mark decimals or "
            "thousands; write the numbers with a decimal point and no grouping"
        )
    return False
