"""Tables as people and spreadsheets save them: any separator, and a title on top.

Rows are split as they are asked for, so a long table takes little more memory than its text.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from bitwing.cells import SHEET_ERRORS, Row, looks_like_data, plain_name
from bitwing.errors import InputError
from bitwing.notes import LeftOut

SEPARATORS = (",", ";", "\t", "|", " ")
MAX_LINE_CHARACTERS = 20_000
_TITLE_LINES = 200
_COMMENTED = "# marks a comment"
_BEFORE_UNIT = re.compile(r"(?<=[^\W\d]) (?=[(\[])")


def lines_of(source: str, text: str) -> Iterator[str]:
    """Each line with its ending. A line too long for a table is refused before any is given."""
    pieces = []
    start = 0
    while len(text) - start > MAX_LINE_CHARACTERS:
        end = text.rfind("\n", start, start + MAX_LINE_CHARACTERS + 1) + 1
        if not end:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{source}, line {line}: longer than the limit of {MAX_LINE_CHARACTERS:,} "
                "characters; a table has each row on a line of its own"
            )
        pieces.append(slice(start, end))
        start = end
    pieces.append(slice(start, None))
    return chain.from_iterable(io.StringIO(text[piece]) for piece in pieces)


def split_lines(lines: Iterable[str], separator: str) -> Any:
    """A `csv` reader. Where spaces separate the cells, a run of them counts as one."""
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split_headed(lines: Iterable[str], separator: str) -> Any:
    """As `split_lines`, but `Thrust (N)` is one cell even where spaces separate them."""
    if separator == " ":
        lines = (_BEFORE_UNIT.sub("", line) for line in lines)
    return split_lines(lines, separator)


class Table:
    """The rows under a line of headings. Each pass over it reads them anew.

    `titles` are the headings as written, `headings` their plain names, and `above` the lines
    before them.
    """

    def __init__(self, source: str, text: str, above: list[str], separator: str) -> None:
        self.source = source
        self.above = above
        self.heading_line = len(above) + 1
        self._text = text
        self._separator = separator
        self._comments = LeftOut(_COMMENTED)
        try:
            self.titles = [cell.strip() for cell in next(self._reader())]
        except csv.Error as error:
            raise InputError(f"{source} is not a table: {error}") from None
        self.headings = [plain_name(title) for title in self.titles]

    def _reader(self) -> Any:
        lines = islice(lines_of(self.source, self._text), len(self.above), None)
        return _split_headed(lines, self._separator)

    def __iter__(self) -> Iterator[Row]:
        """Each row that holds anything, with a cell for every heading."""
        self._comments = LeftOut(_COMMENTED)
        reader = self._reader()
        next(reader)
        width = len(self.titles)
        skipped = len(self.above)
        end = skipped + reader.line_num
        try:
            for cells in reader:
                line = end + 1
                end = skipped + reader.line_num
                if end > line:
                    self._check_quotes(line, cells)
                if not "".join(cells).strip("-= \t\u00a0\x1a"):
                    continue
                row = Row(line, list(map(str.strip, cells)))
                if row.cells == self.titles or ("#" in cells[0] and self._is_comment(row)):
                    continue
                if len(cells) != width:
                    self._fit_width(row)
                yield row
        except csv.Error as error:
            raise InputError(f"{self.source}, line {end + 1}: not a row: {error}") from None

    def _check_quotes(self, line: int, cells: list[str]) -> None:
        """A cell may hold several lines, but a stray quotation mark must not swallow rows."""
        if any(looks_like_data(text) for cell in cells for text in cell.split("\n")[1:]):
            raise InputError(
                f"{self.source}, line {line}: a quotation mark opens a cell that takes in "
                "the rows below; close it or delete it"
            )

    def _is_comment(self, row: Row) -> bool:
        if not row.cells[0].startswith("#") or row.cells[0].lower() in SHEET_ERRORS:
            return False
        if looks_like_data(" ".join(row.cells)):
            self._comments.add(row.line)
        return True

    def _fit_width(self, row: Row) -> None:
        width = len(self.titles)
        if any(row.cells[width:]):
            raise InputError(
                f"{self.source}, line {row.line}: more cells than the {width} headings"
            )
        row.cells.extend([""] * (width - len(row.cells)))

    def notes(self) -> list[str]:
        """On the rows of numbers that the last pass did not give."""
        early = (line for line, text in enumerate(self.above, 1) if looks_like_data(text))
        return LeftOut("no headings stand above", early).notes() + self._comments.notes()


def read_table(source: str, text: str, score: Callable[[str], int]) -> Table | None:
    """The table under the first line whose cells score most as headings, or None if none does."""
    top = list(islice(lines_of(source, text), _TITLE_LINES))
    best_score = 0
    best = None
    for at, line in enumerate(top):
        for separator in SEPARATORS:
            cells = set(next(_split_headed([line], separator), []))
            total = sum(score(cell.strip()) for cell in cells)
            if total > best_score:
                best_score = total
                best = top[:at], separator
    return Table(source, text, *best) if best else None
