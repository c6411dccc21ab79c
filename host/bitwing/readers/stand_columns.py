"""The columns of numbers in a thrust stand's log: which are usable, and their values."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from bitwing.cells import MISSING, NumberReader, Row, number_and_unit, number_reader, plain_name
from bitwing.errors import InputError
from bitwing.notes import LeftOut
from bitwing.readers.stand_headings import QUANTITIES, Heading, heading_of
from bitwing.tables import Table

# A longer log is sampled. More rows would take time and memory for little gain.
MAX_FITTED_ROWS = 20_000
MAX_COLUMNS = 64
# Values are whole numbers of this many to the SI unit, so that fits to them are exact.
SCALE = 10**9
_LARGEST = 10**7
_EXAMPLE_UNITS = {
    "thrust": "N, gf, kgf or lbf",
    "torque": "N m or oz in",
    "speed": "rpm or rad/s",
    "voltage": "V or mV",
    "current": "A or mA",
    "throttle": "us or %",
}
# No other fit needs it, so a fault in its column stops nothing.
_OPTIONAL = "current"
_CONDITIONS = re.compile("density|air_?speed|wind|air_pressure")

Column = list[int | None]


class Source(NamedTuple):
    column: int
    title: str
    heading: Heading


def no_thrust(place: str) -> InputError:
    """The error for a file that is not a stand's log."""
    return InputError(f"{place}: no column of thrust; head one like `Thrust (N)` or `Thrust (gf)`")


def _titles_and_rows(table: Table) -> tuple[list[str], Iterator[Row]]:
    """A heading with no unit takes one from a row of units, or from a cell such as `100 g`."""
    rows = iter(table)
    first = next(rows, None)
    if first is None:
        return table.titles, rows
    numbers, units = zip(*map(number_and_unit, first.cells), strict=True)
    if any(numbers):
        rows = chain([first], rows)
    else:
        units = tuple(cell.strip("()[]") for cell in first.cells)
    titles = []
    for title, unit in zip(table.titles, units, strict=False):
        heading = heading_of(title)
        titles.append(f"{title} ({unit})" if unit and not (heading and heading.unit) else title)
    return titles, rows


class LogColumns:
    """`values` holds each of the `sources` in SI units times SCALE, for the `rows` that are kept.

    `readings` counts the rows with a thrust, kept or not.
    """

    def __init__(self, table: Table) -> None:
        self.source = table.source
        self.place = f"{table.source}, line {table.heading_line}"
        self.notes: list[str] = []
        self.readings = 0
        titles, rows = _titles_and_rows(table)
        self.sources = self._usable(titles)
        self.rows = self._sample(self._with_load(rows))
        self.notes += table.notes()
        self.notes += [
            f"{title!r} is not used; the fits are for still air of the density given."
            for title in table.titles
            if _CONDITIONS.search(plain_name(title))
        ]
        self.values = self._parse()

    def _usable(self, titles: list[str]) -> list[Source]:
        """The columns of fitted quantities in known units, the likeliest first."""
        named = [Source(at, t, found) for at, t in enumerate(titles) if (found := heading_of(t))]
        known = [s for s in named if s.heading.unit or s.heading[:2] == ("throttle", "")]
        quantities = {source.heading.quantity for source in known}
        for source in named:
            quantity = source.heading.quantity
            name = plain_name(source.title)
            advice = f"end its heading with one such as {_EXAMPLE_UNITS[quantity]}"
            if quantity not in (*quantities, _OPTIONAL) and name.startswith(quantity):
                raise InputError(f"{self.place}: the unit of {name!r} is unknown; {advice}")
            if quantity not in quantities or source.heading.unit is None:
                self.notes.append(f"{source.title!r} is left out, for want of a unit; {advice}.")
        if "thrust" not in quantities:
            raise no_thrust(self.place)
        if len(known) > MAX_COLUMNS:
            raise InputError(f"{self.place}: more than the limit of {MAX_COLUMNS} columns to fit")
        return sorted(known, key=lambda source: source.heading.rank)

    def _with_load(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Load cells are slower than the other sensors, and leave most rows empty."""
        loads = [s.column for s in self.sources if s.heading.quantity in ("thrust", "torque")]
        thrusts = [s.column for s in self.sources if s.heading.quantity == "thrust"]
        empty = LeftOut("no thrust or torque is logged there")
        for row in rows:
            if not row.cells[thrusts[0]][-1:].isdigit():
                present = [at for at in loads if row.cells[at].lower() not in MISSING]
                if not present or self._is_remark(row):
                    empty.add(row.line)
                    continue
                if any(at in thrusts for at in present):
                    self.readings += 1
            else:
                self.readings += 1
            yield row
        self.notes += empty.notes()

    def _is_remark(self, row: Row) -> bool:
        if any(re.match(r"\W*\d", cell) for cell in row.cells):
            return False
        if sum(heading_of(cell) is not None for cell in row.cells) > 1:
            raise InputError(
                f"{self.source}, line {row.line}: other headings start a second table; "
                "keep one in each file"
            )
        return True

    def _sample(self, rows: Iterable[Row]) -> list[Row]:
        """Drawn at random, since a stride could fall in step with the test; but always the same."""
        chooser = random.Random(0)
        columns = [source.column for source in self.sources]
        kept: list[tuple[int, Row]] = []
        total = 0
        for row in rows:
            total += 1
            lot = chooser.getrandbits(60)
            if total <= MAX_FITTED_ROWS:
                heapq.heappush(kept, (lot, Row(row.line, [row.cells[at] for at in columns])))
            elif lot > kept[0][0]:
                heapq.heapreplace(kept, (lot, Row(row.line, [row.cells[at] for at in columns])))
        if total > MAX_FITTED_ROWS:
            self.notes.append(
                f"Of {total:,} rows, {MAX_FITTED_ROWS:,} drawn from the whole log are fitted."
            )
        return sorted(row for _, row in kept)

    def _parse(self) -> dict[Source, Column]:
        # A cell may repeat its unit, wherever that stands in the heading.
        names = [plain_name(source.title) for source in self.sources]
        units = [source.heading.unit for source in self.sources]
        names = [
            name if not unit or name.endswith(unit) else f"{name}_{unit}"
            for name, unit in zip(names, units, strict=True)
        ]
        shares = [at for at, unit in enumerate(units) if unit in ("", "0_1")]
        read = number_reader(self.source, names, self.rows, range(len(names)), shares)
        columns: dict[Source, Column] = {}
        for at, source in enumerate(self.sources):
            try:
                columns[source] = self._column(read, at, source)
            except InputError as error:
                if source.heading.quantity != _OPTIONAL:
                    raise
                cause = str(error).removeprefix(f"{self.source}, ")
                self.notes.append(f"{source.title!r} is left out: {cause}.")
                columns[source] = []
        return columns

    def _column(self, read: NumberReader, at: int, source: Source) -> Column:
        sizes = QUANTITIES[source.heading.quantity].units
        above, below = sizes.get(source.heading.unit or "", Fraction(1)).as_integer_ratio()
        absurd = LeftOut(f"no stand measures such a value as is under {source.title!r}")
        column: Column = []
        for row in self.rows:
            value = None if row.cells[at].lower() in MISSING else read(row, at)
            if value is not None and (value.is_nan() or not -_LARGEST < value < _LARGEST):
                absurd.add(row.line)
                value = None
            column.append(
                None if value is None else int(value.scaleb(12)) * above // (below * 1000)
            )
        self.notes += absurd.notes()
        return column
