"""Thrust stand logs: RCbenchmark and Tyto exports, and any table with units in its headings."""

import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.readers.blocks import MISSING
from bitwing.tables import Row, Table, number_reader, plain_name, read_table
from bitwing.units import INCH, PI, POUND
from bitwing.userfiles import read_text
from bitwing_core.exact.fix128 import Fix128

MAX_MEGABYTES = 50
# Values are whole numbers of this many to the SI unit, so that fits to them are exact.
SCALE = 10**9
_LARGEST = 10**7
_GRAVITY, _ONE = Fraction("9.80665"), Fraction(1)
_WEIGHTS = {"g": _ONE / 1000, "kg": _ONE, "oz": POUND / 16, "lb": POUND}
_FORCES = {"n": _ONE, "newtons": _ONE, "grams": _GRAVITY / 1000, "lbs": POUND * _GRAVITY} | {
    name + f: size * _GRAVITY for name, size in _WEIGHTS.items() for f in ("", "f")
}
_ARMS = {"m": _ONE, "cm": _ONE / 100, "mm": _ONE / 1000, "in": INCH, "ft": 12 * INCH}
_TORQUES = {
    joint.join(pair): size * arm
    for force, size in _FORCES.items()
    for length, arm in _ARMS.items()
    for pair in ((force, length), (length, force))
    for joint in ("", "_")
    # To a reader of "mN" the m is milli.
    if pair[0] != "m"
} | {"mnm": _ONE / 1000, "mn_m": _ONE / 1000}
_PULSES = {"us": _ONE, "μs": _ONE, "microseconds": _ONE, "ms": _ONE * 1000}
_RPM = _ONE / 60

# For each quantity, the names that it goes by and the size of each unit.
_QUANTITIES: dict[str, tuple[str, dict[str, Fraction]]] = {
    "thrust": ("force_fz_thrust|thrust|force|weight|t", _FORCES | {"mn": _ONE / 1000}),
    "torque": ("torque_mz_torque|torque|q", _TORQUES),
    "speed": (
        r"(?:(?:motor|rotor|prop|propeller|rotation|rotational)_)?(?:optical_|electrical_)?speed"
        r"|omega|(?:motor_)?rpm_?\d?",
        {"rpm": _RPM, "1_min": _RPM, "rad_s": 1 / (2 * PI), "rev_s": _ONE, "rps": _ONE, "hz": _ONE},
    ),
    "voltage": (r"(?:battery_|supply_)?voltage|vbat|v|u", {"v": _ONE, "mv": _ONE / 1000}),
    "throttle": (
        r"esc_signal|esc_throttle|esc|throttle|pulse_width|pulse|pwm",
        _PULSES | {"percent": _ONE / 100, "pct": _ONE / 100, "0_1": _ONE},
    ),
}
_HEADINGS = {
    quantity: re.compile(rf"(powertrain_\d+_)?({names})(?:_(\w+))?")
    for quantity, (names, _) in _QUANTITIES.items()
}
_DERIVED = re.compile("coef|effic|ratio|_per_|_w$|std|error")

Column = list[int | None]


class StandLog(NamedTuple):
    """For one rotor, in SI units times SCALE. A column is empty if the log lacks it.

    Speed is in revolutions a second, and throttle runs from 0 to 1.
    """

    place: str
    rotors: int
    thrust: list[int]
    torque: Column
    speed: Column
    voltage: Column
    throttle: Column
    notes: list[str]


class _Source(NamedTuple):
    column: int
    name: str
    unit: str


def _sources(headings: list[str], quantity: str) -> list[_Source]:
    found = (_HEADINGS[quantity].fullmatch(heading) for heading in headings)
    return [
        _Source(at, (match[1] or "") + match[2], match[3] or ("rpm" if "rpm" in match[2] else ""))
        for at, match in enumerate(found)
        if match and not _DERIVED.search(match[0])
    ]


def _is_heading(name: str) -> bool:
    return any(_sources([name], quantity) for quantity in _QUANTITIES)


def _names_unit(name: str) -> bool:
    return any(
        source.unit in units
        for quantity, (_, units) in _QUANTITIES.items()
        for source in _sources([name], quantity)
    )


def read_stand(
    path: Path,
    rotors: int | None = None,
    pulse_range_us: tuple[int, int] = (1000, 2000),
    voltage_v: Fix128 | None = None,
) -> StandLog:
    """`rotors` share the measured thrust. `voltage_v` serves a log that has no such column."""
    text = re.sub(r"(?<=[A-Za-z(\[ _])%", " percent", read_text(path, MAX_MEGABYTES), count=100)
    table = read_table(str(path), text, _names_unit) or read_table(str(path), text, _is_heading)
    if table and table.rows and not re.search(r"\d", "".join(table.rows[0].cells)):
        # A row of units under the headings.
        pairs = zip(table.headings, table.rows.pop(0).cells, strict=False)
        table.headings[:] = [
            name if _names_unit(name) else plain_name(f"{name} {unit.replace('%', 'pct')}")
            for name, unit in pairs
        ]
    if table is None or not _sources(table.headings, "thrust"):
        raise InputError(
            f"{path}, line {table.heading_line if table else 1}: no column of thrust; "
            "head one like `Thrust (N)` or `Thrust (gf)`"
        )
    log = _Reader(table)
    (thrust,) = log.columns("thrust", 1) or [[]]
    if not any(thrust):
        raise InputError(f"{log.place}: no row below these headings has a thrust; export it again")
    speeds = log.speeds()
    count, notes = rotors or max(len(speeds), 1), []
    if count > 1:
        notes.append(f"The thrust is shared by {count} rotors; all figures are for one.")
    torque, voltage = (next(iter(log.columns(name, 1)), []) for name in ("torque", "voltage"))
    if voltage_v and not voltage:
        voltage = [int(voltage_v * SCALE)] * len(thrust)
    thrust, torque = _upright(thrust, count), _upright(torque, count)
    speed: Column = [
        None if None in each else sum(abs(value or 0) for value in each) // len(each)
        for each in zip(*speeds, strict=True)
    ]
    throttle = log.throttle(pulse_range_us)
    forces = [value or 0 for value in thrust]
    return StandLog(log.place, count, forces, torque, speed, voltage, throttle, notes)


def _upright(column: Column, rotors: int) -> Column:
    """A pusher, or a propeller of the other hand, reads negative."""
    sign = -1 if sum(value or 0 for value in column) < 0 else 1
    return [value and value * sign // rotors for value in column]


class _Reader:
    def __init__(self, table: Table) -> None:
        self.place = f"{table.source}, line {table.heading_line}"
        self.sources = {quantity: self._usable(table, quantity) for quantity in _QUANTITIES}
        # The load cell is slower than the other sensors, and leaves most rows empty.
        thrust = self.sources["thrust"][0].column
        rows = [row for row in table.rows if row.cells[thrust].lower() not in MISSING]
        while rows and not any(re.match(r"\W*\d", cell) for cell in rows[-1].cells):
            rows.pop()
        self.table = table._replace(rows=rows)
        used = [source.column for sources in self.sources.values() for source in sources]
        self.read = number_reader(self.table, used)

    def _usable(self, table: Table, quantity: str) -> list[_Source]:
        sources, units = _sources(table.headings, quantity), _QUANTITIES[quantity][1]
        known = [s for s in sources if s.unit in units or (quantity == "throttle" and not s.unit)]
        # A lone letter with another unit is another quantity, such as t (s).
        doubtful = [s for s in sources if len(s.name) > 1 or quantity == "thrust"]
        if doubtful and not known:
            examples = "N, gf, kgf or lbf" if quantity == "thrust" else ", ".join(list(units)[:3])
            raise InputError(
                f"{self.place}: the unit of {table.headings[doubtful[-1].column]!r} is unknown; "
                f"end its heading with one such as {examples}"
            )
        if len({source.name for source in known if source.name.startswith("powertrain")}) > 1:
            raise InputError(f"{self.place}: several powertrains; keep the columns of one")
        return sorted(known, key=lambda source: ("thrust" not in source.name, source.unit != "n"))

    def _value(self, row: Row, column: int) -> Decimal | None:
        if row.cells[column].lower() in MISSING:
            return None
        value = self.read(row, column)
        if value.is_nan() or not -_LARGEST < value < _LARGEST:
            raise InputError(
                f"{self.table.source}, line {row.line}: {self.table.headings[column]} is "
                f"{row.cells[column]}, which no stand measures; delete that row"
            )
        return value

    def _column(self, column: int, unit: Fraction) -> Column:
        values = (self._value(row, column) for row in self.table.rows)
        above, below = unit.as_integer_ratio()
        return [None if v is None else int(v.scaleb(12)) * above // (below * 1000) for v in values]

    def columns(
        self, quantity: str, most: int, sources: list[_Source] | None = None
    ) -> list[Column]:
        """The first that are not all zero, as the column of an absent sensor is."""
        units = _QUANTITIES[quantity][1]
        found: list[Column] = []
        for source in self.sources[quantity] if sources is None else sources:
            if len(found) < most and any(column := self._column(source.column, units[source.unit])):
                found.append(column)
        return found

    def speeds(self) -> list[Column]:
        """One for each rotor. An optical reading is preferred, since it needs no count of poles."""
        sources = sorted(self.sources["speed"], key=lambda source: "optical" not in source.name)
        numbered = [source for source in sources if source.name[-1].isdigit()]
        return self.columns("speed", len(numbered) or 1, numbered or sources)

    def throttle(self, pulse_range_us: tuple[int, int]) -> Column:
        for source in self.sources["throttle"]:
            unit = _QUANTITIES["throttle"][1].get(source.unit, _ONE)
            column = self._column(source.column, unit)
            values = [value for value in column if value]
            if not values:
                continue
            low, high = 0, 1
            if source.unit in _PULSES or (
                not source.unit and 800 * SCALE <= min(values) <= max(values) <= 2200 * SCALE
            ):
                low, high = pulse_range_us
            elif not source.unit and {"pwm", "vbat_v", "rpm1"} <= set(self.table.headings):
                # Bitcraze's stand logs a 16-bit duty cycle.
                high = 65535
            shares = [v if v is None else (v - low * SCALE) // (high - low) for v in column]
            if max(share or 0 for share in shares) > SCALE * 11 // 10:
                raise InputError(
                    f"{self.place}: {self.table.headings[source.column]!r} goes past full "
                    "throttle; end its heading with (us) or (%), or give --pulse-max-us"
                )
            return [share and min(max(share, 0), SCALE) for share in shares]
        return []
