"""A table of recorded sensors, with a row for each moment. An empty cell means no new sample."""

import math
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bitwing.cells import MISSING, NumberReader, Row, number_reader, plain_name
from bitwing.errors import InputError
from bitwing.output import Floats
from bitwing.tables import Table, read_table
from bitwing.userfiles import read_text

SUFFIXES = ".csv", ".tsv", ".txt"
MAX_MEGABYTES = 100
_LARGEST = 1e18
_TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
# For each quantity, the units in which its heading may end, and their sizes.
_UNITS: dict[str, Mapping[str, float]] = {
    "time": {"_s": 1, "_ms": 1e-3, "_us": 1e-6},
    **{f"gyro_{axis}": {"_rad_s": 1, "_deg_s": math.pi / 180} for axis in "xyz"},
    **{f"accel_{axis}": {"_m_s2": 1 / 9.80665, "_g": 1} for axis in "xyz"},
    "pressure": {"_pa": 1, "_hpa": 100},
    "temperature": {"_c": 1, "_deg_c": 1},
    **{f"mag_{axis}": {"_ut": 1, "_gauss": 100} for axis in "xyz"},
    "latitude": {"_deg": 1},
    "longitude": {"_deg": 1},
    **{f"gps_{axis}": {"_m_s": 1} for axis in ("north", "east")},
    "airborne": {"": 1},
    **{f"reference_down_{axis}": {"": 1} for axis in "xyz"},
}
_NEEDED = list(_UNITS)[:7]
_FIX = "latitude", "longitude", "gps_north", "gps_east"
_HEADINGS = {name + unit: (name, size) for name in _UNITS for unit, size in _UNITS[name].items()}


class Recording(NamedTuple):
    """In body axes. What a row lacks is not a number.

    A `fix` is a latitude and a longitude, in degrees, and a velocity north and east, in m/s.
    """

    time_s: Floats
    rate_rad_s: Floats
    specific_force_g: Floats
    pressure_pa: Floats
    temperature_c: Floats
    field_ut: Floats
    fix: Floats
    airborne: Floats
    reference_down: Floats
    notes: list[str]


def read_recording(path: Path) -> Recording:
    """Columns that it does not know are left out."""
    source = str(path)
    table = read_table(
        source, read_text(path, MAX_MEGABYTES), lambda cell: plain_name(cell) in _HEADINGS
    )
    columns = _columns(source, table.headings if table else [])
    assert table
    read = number_reader(source, table.headings, table, [at for at, _ in columns.values()])
    numbers = array("d")
    lines = array("i")
    for row in table:
        numbers.extend([_number(table, read, row, at) * size for at, size in columns.values()])
        lines.append(row.line)
    if not lines:
        raise InputError(f"{source} has headings, but no rows")
    found = dict(zip(columns, np.reshape(numbers, (len(lines), -1)).T, strict=True))
    absent = np.full(len(lines), math.nan)
    gyro, accel, field, reference = (
        np.column_stack([found.get(f"{name}_{axis}", absent) for axis in "xyz"])
        for name in ("gyro", "accel", "mag", "reference_down")
    )
    _check_times(source, found["time"], lines)
    pressure, temperature, airborne = (
        found.get(name, absent) for name in ("pressure", "temperature", "airborne")
    )
    fix = np.column_stack([found.get(name, absent) for name in _FIX])
    sensors = gyro, accel, pressure, temperature, field, fix
    return Recording(found["time"], *sensors, airborne, reference, table.notes())


def held(values: Floats, first: float) -> Floats:
    """Each gap keeps the value before it."""
    latest = np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(values))))
    return np.where(latest < 0, first, values[latest])


def _columns(source: str, headings: list[str]) -> dict[str, tuple[int, float]]:
    """Each quantity's place, and the size of its unit."""
    columns: dict[str, tuple[int, float]] = {}
    for at, heading in enumerate(headings):
        if heading in _HEADINGS:
            name, size = _HEADINGS[heading]
            if columns.setdefault(name, (at, size))[0] != at:
                raise InputError(f"{source} has two columns for {name}; keep one")
    for name in _NEEDED:
        if name not in columns:
            wanted = " or ".join(name + unit for unit in _UNITS[name])
            raise InputError(f"{source} is not a recording of sensors: it needs a column {wanted}")
    return columns


def _number(table: Table, read: NumberReader, row: Row, at: int) -> float:
    word = row.cells[at].lower()
    if word in MISSING:
        return math.nan
    if word in _TRUTHS and table.headings[at] == "airborne":
        return _TRUTHS[word]
    value = read(row, at)
    if not value.is_finite() or abs(number := float(value)) > _LARGEST:
        raise InputError(
            f"{table.source}, line {row.line}: {table.headings[at]} is {row.cells[at]!r}, "
            "which no sensor reads"
        )
    return number


def _check_times(source: str, time_s: Floats, lines: "array[int]") -> None:
    faults = (
        (np.isnan(time_s), "has no time"),
        (np.diff(time_s, prepend=time_s[0]) < 0, "goes back in time"),
    )
    for rows, fault in faults:
        if rows.any():
            raise InputError(f"{source}, line {lines[rows.argmax()]}: this row {fault}")
