"""Thrust stand logs: RCbenchmark and Tyto exports, and any table with units in its headings."""

import heapq
import random
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from bitwing.cells import MISSING, Row, number_and_unit, number_reader, plain_name
from bitwing.errors import InputError
from bitwing.notes import LeftOut
from bitwing.readers.stand_headings import PULSES, QUANTITIES, Heading, heading_of, heading_score
from bitwing.readers.stated import diameter_in_text
from bitwing.tables import Table, read_table
from bitwing.userfiles import read_text
from bitwing_core.exact.fix128 import Fix128

MAX_MEGABYTES = 50
# A longer log is sampled. More rows would take time and memory, and change no printed figure.
MAX_FITTED_ROWS = 20_000
MAX_COLUMNS = 64
# Values are whole numbers of this many to the SI unit, so that fits to them are exact.
SCALE = 10**9
_LARGEST = 10**7
# An unplugged sensor reads less than this.
_LEAST_VOLTAGE = SCALE // 2
_EXAMPLE_UNITS = {
    "thrust": "N, gf, kgf or lbf",
    "torque": "N m or oz in",
    "speed": "rpm or rad/s",
    "voltage": "V or mV",
    "throttle": "us or %",
}
_CONDITIONS = re.compile("density|air_?speed|wind|air_pressure|diameter")

Column = list[int | None]


class Channel(NamedTuple):
    """A column, with its heading as written."""

    title: str
    values: Column


class StandLog(NamedTuple):
    """The columns as logged, in SI units times SCALE. A column is empty if the log lacks it.

    Speed is in revolutions a second, and throttle runs from 0 to 1. `speeds` has a list for each
    rotor, with its likeliest sensor first. `readings` counts those that are not sampled too.
    """

    source: str
    place: str
    lines: list[int]
    readings: int
    rotors: int | None
    thrust: Channel
    torque: Channel
    speeds: list[list[Channel]]
    voltage: Channel
    throttle: Channel
    diameter_m: Fraction | None
    notes: list[str]


class _Source(NamedTuple):
    column: int
    title: str
    heading: Heading


def read_stand(
    path: Path,
    rotors: int | None = None,
    pulse_range_us: tuple[int, int] = (1000, 2000),
    voltage_v: Fix128 | None = None,
    powertrain: str | None = None,
) -> StandLog:
    """Read a log. `rotors` share the measured thrust, and `voltage_v` serves if it logs none.

    `powertrain`, such as B or 2, chooses among several that each have a column of thrust.
    """
    table = read_table(str(path), read_text(path, MAX_MEGABYTES), heading_score)
    if table is None:
        raise _no_thrust(f"{path}, line 1")
    log = _Reader(table)
    thrust = log.thrust(powertrain)
    return StandLog(
        source=str(path),
        place=log.place,
        lines=[row.line for row in log.rows],
        readings=log.readings,
        rotors=rotors,
        thrust=thrust,
        torque=log.torque(),
        speeds=log.speeds(),
        voltage=log.voltage(voltage_v),
        throttle=log.throttle(pulse_range_us),
        diameter_m=diameter_in_text("".join(table.above)),
        notes=log.notes,
    )


def _no_thrust(place: str) -> InputError:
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


def _usable(place: str, titles: list[str]) -> list[_Source]:
    """The columns of fitted quantities in known units, the likeliest first."""
    named = [_Source(at, t, found) for at, t in enumerate(titles) if (found := heading_of(t))]
    known = [s for s in named if s.heading.unit or s.heading[:2] == ("throttle", "")]
    quantities = {source.heading.quantity for source in known}
    for source in named:
        name = source.heading.quantity
        # Such a word as `battery` may well head something else.
        if name not in quantities and plain_name(source.title).split("_")[0] != "battery":
            raise InputError(
                f"{place}: the unit of {plain_name(source.title)!r} is unknown; "
                f"end its heading with one such as {_EXAMPLE_UNITS[name]}"
            )
    if "thrust" not in quantities:
        raise _no_thrust(place)
    if len(known) > MAX_COLUMNS:
        raise InputError(f"{place}: more than the limit of {MAX_COLUMNS} columns to fit")
    return sorted(known, key=lambda source: source.heading.rank)


def _spread(column: Column) -> int:
    """The range of the readings without the outer twentieths, where glitches lie."""
    values = sorted(value for value in column if value is not None)
    outer = (len(values) + 16) // 20
    return values[-1 - outer] - values[outer] if values else 0


class _Reader:
    """Keeps the cells of the usable columns, and chooses among columns of one quantity."""

    def __init__(self, table: Table) -> None:
        self.source = table.source
        self.place = f"{table.source}, line {table.heading_line}"
        self.notes: list[str] = []
        self.readings = 0
        titles, rows = _titles_and_rows(table)
        self.sources = _usable(self.place, titles)
        self.rows = self._sample(self._with_load(rows))
        self.notes += table.notes()
        self.notes += [
            f"The column {title!r} is not used; the fits are for still air of the density given."
            for title in table.titles
            if _CONDITIONS.search(plain_name(title))
        ]
        self.columns = self._parse()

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

    def _parse(self) -> dict[_Source, Column]:
        # A cell may repeat its unit, wherever that stands in the heading.
        names = [plain_name(source.title) for source in self.sources]
        units = [source.heading.unit for source in self.sources]
        names = [
            name if not unit or name.endswith(unit) else f"{name}_{unit}"
            for name, unit in zip(names, units, strict=True)
        ]
        shares = [at for at, unit in enumerate(units) if unit in ("", "0_1")]
        read = number_reader(self.source, names, self.rows, range(len(names)), shares)
        columns = {}
        for at, source in enumerate(self.sources):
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
            columns[source] = column
            self.notes += absurd.notes()
        return columns

    def _of(self, quantity: str) -> list[_Source]:
        return [source for source in self.sources if source.heading.quantity == quantity]

    def _first(self, quantity: str, live: list[_Source]) -> Channel:
        """The first live column, with a note for each other one that holds anything."""
        for source in self._of(quantity):
            if source in live[1:]:
                self.notes.append(f"{live[0].title!r} is used, and not {source.title!r}.")
            elif source not in live and any(self.columns[source]):
                self.notes.append(f"{source.title!r} is left out: its sensor seems dead.")
        return Channel(live[0].title, self.columns[live[0]]) if live else Channel("", [])

    def _live(self, sources: list[_Source]) -> list[_Source]:
        """Load cells that move a tenth as much as the liveliest, or more."""
        spreads = {s: _spread(self.columns[s]) for s in sources if any(self.columns[s])}
        return [s for s, spread in spreads.items() if 10 * spread >= max(spreads.values())]

    def thrust(self, powertrain: str | None) -> Channel:
        """Also leaves out every column of the other powertrains."""
        thrusts = self._of("thrust")
        labels = list(dict.fromkeys(s.heading.label for s in thrusts if s.heading.label))
        if powertrain and powertrain.lower() not in labels:
            choices = ", ".join(labels).upper() or "none"
            raise InputError(f"{self.place}: no powertrain {powertrain}; the log names {choices}")
        if labels:
            live = self._live([source for source in thrusts if source.heading.label])
            label = powertrain.lower() if powertrain else (live or thrusts)[0].heading.label
            if len(labels) > 1:
                self.notes.append(
                    f"Of powertrains {', '.join(labels).upper()}, this is {label.upper()}; "
                    "--powertrain chooses another."
                )
            own = {s.heading.quantity for s in self.sources if s.heading.label == label}
            self.sources = [
                s
                for s in self.sources
                if s.heading.label == (label if s.heading.quantity in own else "")
            ]
        thrust = self._first("thrust", self._live(self._of("thrust")))
        if not thrust.values:
            raise InputError(
                f"{self.place}: no row below these headings has a thrust; export it again"
            )
        return thrust

    def torque(self) -> Channel:
        return self._first("torque", self._live(self._of("torque")))

    def speeds(self) -> list[list[Channel]]:
        """Columns with different labels are of different rotors."""
        rotors: dict[str, list[Channel]] = {}
        for source in self._of("speed"):
            values = [value and abs(value) for value in self.columns[source]]
            rotors.setdefault(source.heading.label, []).append(Channel(source.title, values))
        if len(rotors) > 1 and "" in rotors:
            self.notes += [f"{each.title!r} is not used." for each in rotors.pop("")]
        return list(rotors.values())

    def voltage(self, given_v: Fix128 | None) -> Channel:
        live = [s for s in self._of("voltage") if _middle(self.columns[s]) >= _LEAST_VOLTAGE]
        voltage = self._first("voltage", live)
        if given_v and not live:
            return Channel("--voltage-v", [int(given_v * SCALE)] * len(self.rows))
        if given_v:
            self.notes.append(f"{voltage.title!r} is used, and not --voltage-v.")
        return voltage

    def throttle(self, pulse_range_us: tuple[int, int]) -> Channel:
        logged = [source for source in self._of("throttle") if any(self.columns[source])]
        live = [source for source in logged if _spread(self.columns[source])] or logged
        title, column = self._first("throttle", live)
        if not live:
            return Channel(title, column)
        low, high = self._throttle_range(live[0], pulse_range_us)
        shares = [v if v is None else (v - low * SCALE) // (high - low) for v in column]
        past = {at: v for at, v in enumerate(shares) if v and v > SCALE * 11 // 10}
        # A sweep that runs on past full throttle leaves many rows just past it, unlike glitches.
        just_past = sum(share < SCALE * 3 // 2 for share in past.values())
        nears_full = any(17 * SCALE < 20 * (share or 0) <= 22 * SCALE for share in shares)
        if 4 * len(past) > len(shares) or (nears_full and just_past > max(1, len(shares) // 50)):
            raise InputError(
                f"{self.place}: {plain_name(title)!r} goes past full throttle; "
                "end its heading with (us) or (%), or give --pulse-max-us"
            )
        lines = (self.rows[at].line for at in past)
        self.notes += LeftOut(f"{title!r} is past full throttle", lines).notes()
        shares = [None if at in past else share for at, share in enumerate(shares)]
        return Channel(title, [share and min(max(share, 0), SCALE) for share in shares])

    def _throttle_range(self, source: _Source, pulse_range_us: tuple[int, int]) -> tuple[int, int]:
        """The readings at no throttle and at full throttle."""
        if source.heading.unit:
            return pulse_range_us if source.heading.unit in PULSES else (0, 1)
        if {"pwm", "vbat_v", "rpm1"} <= {plain_name(each.title) for each in self.sources}:
            # Bitcraze's stand logs a 16-bit duty cycle.
            return 0, 65535
        usual = _middle([value for value in self.columns[source] if value])
        return pulse_range_us if 800 * SCALE <= usual <= 2200 * SCALE else (0, 1)


def _middle(column: Column) -> int:
    return median_low([value for value in column if value is not None] or [0])
