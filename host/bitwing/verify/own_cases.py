"""The user's own cases, from `--inputs FILE.csv` or `--case NAME=VALUE,...`."""

import difflib
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from bitwing.console import messages
from bitwing.errors import InputError
from bitwing.tables import Row, Table, number_reader, plain_name, read_table
from bitwing.units import exact_number, spellings
from bitwing.userfiles import read_text
from bitwing.verify.operation import Case, Quantity
from bitwing.verify.plan import Job, Subject, select
from bitwing_core.flight import TURN

MAX_MEGABYTES = 50
_FILTERS = ("operation", "part")


def _known_headings(chosen: list[Subject]) -> dict[str, tuple[str, Fraction]]:
    names = {quantity.name for subject in chosen for quantity in subject.operation.inputs}
    return {
        plain_name(heading): (name, unit)
        for name in sorted(names)
        for heading, unit in spellings(name).items()
    }


def jobs_from_file(chosen: list[Subject], path: Path) -> list[Job]:
    known = _known_headings(chosen)
    text = read_text(path, MAX_MEGABYTES)
    table = read_table(str(path), text, lambda heading: heading in known or heading in _FILTERS)
    if table is None:
        names = ", ".join(dict.fromkeys(name for name, _ in known.values()))
        raise InputError(f"{path} has no row of headings; name the columns from: {names}")
    if not table.rows:
        raise InputError(f"{path} has headings but no cases")
    return _jobs(chosen, table)


def jobs_from_text(chosen: list[Subject], text: str) -> list[Job]:
    pairs = [item.partition("=") for item in text.split(",")]
    cells = [value.strip() for _, _, value in pairs]
    return _jobs(
        chosen, Table("--case", [plain_name(name) for name, _, _ in pairs], [Row(1, cells)])
    )


def _columns(
    table: Table, known: dict[str, tuple[str, Fraction]]
) -> dict[str, tuple[int, Fraction]]:
    columns: dict[str, tuple[int, Fraction]] = {}
    for column, heading in enumerate(table.headings):
        if heading in known:
            name, unit = known[heading]
            if name in columns:
                raise InputError(f"{table.source} has two columns for {name}")
            columns[name] = (column, unit)
        elif heading and heading not in _FILTERS:
            if guesses := difflib.get_close_matches(heading, [*known, *_FILTERS], n=1, cutoff=0.7):
                raise InputError(
                    f"{table.source}: no input is called {heading}; is it {guesses[0]}?"
                )
            messages.print(f"{table.source}: ignoring the column {heading}")
    return columns


def _jobs(chosen: list[Subject], table: Table) -> list[Job]:
    """Each row runs every operation whose inputs it holds, unless it names one."""
    columns = _columns(table, _known_headings(chosen))
    read = number_reader(table, [column for column, _ in columns.values()])
    matches: dict[tuple[object, ...], list[Subject]] = {}
    cases: defaultdict[int, list[Case]] = defaultdict(list)
    for row in table.rows:
        cells = dict(zip(table.headings, row.cells, strict=False))
        given = frozenset(name for name, (column, _) in columns.items() if row.cells[column])
        key = (plain_name(cells.get("operation", "")), cells.get("part") or None, given)
        try:
            if key not in matches:
                matches[key] = _runnable(
                    select(chosen, [key[0]] if key[0] else [], key[1]), given, bool(key[0])
                )
            for subject in matches[key]:
                bits = subject.operation.word_bits
                case = [
                    _word(q, bits, row, *columns[q.name], read) for q in subject.operation.inputs
                ]
                cases[id(subject)].append(tuple(case))
        except (InputError, ValueError) as error:
            place = f"{table.source}, line {row.line}: "
            raise InputError(place + str(error).removeprefix(place)) from None
    return [Job(s, cases[id(s)], len(cases[id(s)])) for s in chosen if id(s) in cases]


def _runnable(candidates: list[Subject], given: frozenset[str], named: bool) -> list[Subject]:
    needs = [{quantity.name for quantity in subject.operation.inputs} for subject in candidates]
    runnable = [
        s for s, need in zip(candidates, needs, strict=True) if need <= given and (need or named)
    ]
    unused = given.difference(*(need for need in needs if need <= given))
    if runnable and (named or not unused):
        return runnable
    missing = min((need - given for need in needs if named or need & unused), key=len, default=None)
    raise InputError(f"{', '.join(sorted(missing or ['an input']))} is missing")


def _word(
    quantity: Quantity,
    bits: int,
    row: Row,
    column: int,
    unit: Fraction,
    read: Callable[[Row, int], Decimal],
) -> int:
    """Hexadecimal is the word itself, and a decimal is in the column's unit."""
    cell, half = row.cells[column], 1 << (bits - 1)
    if cell.lower().startswith("0x"):
        word = int(cell, 16)
        if word >= 2 * half:
            raise ValueError(f"{quantity.name} {cell} has more than {bits} bits")
        return (word ^ half) - half
    try:
        word = round(exact_number(read(row, column)) * unit * quantity.words_per_unit)
    except ValueError as error:
        raise ValueError(f"{quantity.name} {error}") from None
    if -half <= word < half:
        return word
    if quantity.periodic:
        return word % TURN
    most = float(half / quantity.words_per_unit / unit)
    raise ValueError(f"{quantity.name} {cell} does not fit its word, which holds +-{most:.6g}")
