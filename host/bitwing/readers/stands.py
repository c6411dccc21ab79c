"""Thrust stand logs: RCbenchmark and Tyto exports, and any table with units in its headings."""

from fractions import Fraction
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from bitwing.cells import plain_name
from bitwing.errors import InputError
from bitwing.notes import LeftOut
from bitwing.readers.stand_columns import SCALE, Column, LogColumns, Source, no_thrust
from bitwing.readers.stand_headings import PULSES, heading_score
from bitwing.readers.stated import diameter_in_text
from bitwing.tables import read_table
from bitwing.userfiles import read_text
from bitwing_core.exact.fix128 import Fix128

MAX_MEGABYTES = 50
# An unplugged sensor reads less than this.
_LEAST_VOLTAGE = SCALE // 2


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
    current: Channel
    throttle: Channel
    diameter_m: Fraction | None
    notes: list[str]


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
        raise no_thrust(f"{path}, line 1")
    columns = LogColumns(table)
    log = _Chooser(columns)
    thrust = log.thrust(powertrain)
    return StandLog(
        source=str(path),
        place=log.place,
        lines=[row.line for row in log.rows],
        readings=columns.readings,
        rotors=rotors,
        thrust=thrust,
        torque=log.torque(),
        speeds=log.speeds(),
        voltage=log.voltage(voltage_v),
        current=log.current(),
        throttle=log.throttle(pulse_range_us),
        diameter_m=diameter_in_text("".join(table.above)),
        notes=log.notes,
    )


def _spread(column: Column) -> int:
    """The range of the readings without the outer twentieths, where glitches lie."""
    values = sorted(value for value in column if value is not None)
    outer = (len(values) + 16) // 20
    return values[-1 - outer] - values[outer] if values else 0


class _Chooser:
    """Chooses among the columns of each quantity, and notes what it passes over."""

    def __init__(self, columns: LogColumns) -> None:
        self.place = columns.place
        self.rows = columns.rows
        self.sources = columns.sources
        self.columns = columns.values
        self.notes = list(columns.notes)

    def _of(self, quantity: str) -> list[Source]:
        return [source for source in self.sources if source.heading.quantity == quantity]

    def _first(self, quantity: str, live: list[Source]) -> Channel:
        """The first live column, with a note for each other one that holds anything."""
        for source in self._of(quantity):
            if source in live[1:]:
                self.notes.append(f"{live[0].title!r} is used, and not {source.title!r}.")
            elif source not in live and any(self.columns[source]):
                self.notes.append(f"{source.title!r} is left out: its sensor seems dead.")
        return Channel(live[0].title, self.columns[live[0]]) if live else Channel("", [])

    def _live(self, sources: list[Source]) -> list[Source]:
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

    def current(self) -> Channel:
        """Of all that share the thrust: columns with different labels are summed."""
        live = [source for source in self._of("current") if _spread(self.columns[source])]
        labelled = {s.heading.label: s for s in reversed(live) if s.heading.label}
        if len(labelled) < max(len(live), 2):
            return self._first("current", sorted(live, key=lambda each: bool(each.heading.label)))
        rows = zip(*(self.columns[source] for source in live), strict=True)
        totals: Column = [None if None in row else sum(row) for row in rows]
        return Channel(" + ".join(source.title for source in live), totals)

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

    def _throttle_range(self, source: Source, pulse_range_us: tuple[int, int]) -> tuple[int, int]:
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
