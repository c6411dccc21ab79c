"""The user's own cases, from `--inputs FILE.csv` or `--case NAME=VALUE,...`."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

from bitwing.cells import Row, number_reader, plain_name
from bitwing.console import messages
from bitwing.errors import InputError
from bitwing.notes import tell
from bitwing.tables import read_table
from bitwing.units import exact_number, spellings
from bitwing.userfiles import read_text
from bitwing.verify.operation import Case, Quantity
from bitwing.verify.plan import Job, Subject, select
from bitwing_core.flight import TURN

MAX_MEGABYTES = 50
# An operation with more cases reads them again as it runs, so that they take no memory.
MAX_HELD_CASES = 2000
_REMEMBERED_ROWS = 4096
_FILTERS = ("operation", "part")


def _known_headings(chosen: list[Subject]) -> dict[str, tuple[str, Fraction]]:
    names = {quantity.name for subject in chosen for quantity in subject.operation.inputs}
    return {
        plain_name(heading): (name, unit)
        for name in sorted(names)
        for heading, unit in spellings(name).items()
    }


def jobs_from_file(chosen: list[Subject], path: Path) -> list[Job]:
    """The cases in a table, for those of the chosen operations that they suit."""
    known = _known_headings(chosen)
    wanted = {*known, *_FILTERS}
    text = read_text(path, MAX_MEGABYTES)
    table = read_table(str(path), text, lambda title: plain_name(title) in wanted)
    if table is None:
        names = ", ".join(dict.fromkeys(name for name, _ in known.values()))
        raise InputError(f"{path} has no row of headings; name the columns from: {names}")
    jobs = _Cases(chosen, str(path), table.headings, table).jobs()
    if not jobs:
        raise InputError(f"{path} has headings but no cases")
    tell(path, table.notes())
    return jobs


def jobs_from_text(chosen: list[Subject], text: str) -> list[Job]:
    """The one case in `NAME=VALUE,...`."""
    pairs = [item.partition("=") for item in text.split(",")]
    headings = [plain_name(name) for name, _, _ in pairs]
    cells = [value.strip() for _, _, value in pairs]
    return _Cases(chosen, "--case", headings, [Row(1, cells)]).jobs()


def _columns(
    source: str, headings: list[str], known: dict[str, tuple[str, Fraction]]
) -> dict[str, tuple[int, Fraction]]:
    columns: dict[str, tuple[int, Fraction]] = {}
    for column, heading in enumerate(headings):
        if heading in known:
            name, unit = known[heading]
            if name in columns:
                raise InputError(f"{source} has two columns for {name}")
            columns[name] = (column, unit)
        elif heading and heading not in _FILTERS:
            if guesses := difflib.get_close_matches(heading, [*known, *_FILTERS], n=1, cutoff=0.7):
                raise InputError(f"{source}: no input is called {heading}; is it {guesses[0]}?")
            messages.print(f"{source}: ignoring the column {heading}")
    return columns


class _Cases:
    """Each row runs every operation whose inputs it holds, unless it names one.

    `rows` must allow several passes. Operations go by their places in `chosen`.
    """

    def __init__(
        self, chosen: list[Subject], source: str, headings: list[str], rows: Iterable[Row]
    ) -> None:
        self.chosen = chosen
        self.source = source
        self.headings = headings
        self.rows = rows
        self.columns = _columns(source, headings, _known_headings(chosen))
        numeric = [column for column, _ in self.columns.values()]
        self.read = number_reader(source, headings, rows, numeric)
        self._matches = lru_cache(_REMEMBERED_ROWS)(self._match)
        self._cases = lru_cache(_REMEMBERED_ROWS)(self._cases_in)

    def jobs(self) -> list[Job]:
        """Checks every row, before any runs."""
        counts: Counter[int] = Counter()
        held: defaultdict[int, list[Case]] = defaultdict(list)
        for row in self.rows:
            try:
                cases = self._cases(tuple(row.cells))
            except (InputError, ValueError) as error:
                reason = str(error).removeprefix(f"{self.source}, line 0: ")
                raise InputError(f"{self.source}, line {row.line}: {reason}") from None
            for at, case in cases.items():
                counts[at] += 1
                if counts[at] <= MAX_HELD_CASES:
                    held[at].append(case)
        jobs = []
        for at, count in sorted(counts.items()):
            again = _Rereading(self, at)
            jobs.append(Job(self.chosen[at], held[at] if count <= MAX_HELD_CASES else again, count))
        return jobs

    def of_operation(self, at: int) -> Iterator[Case]:
        """One pass over the rows."""
        for row in self.rows:
            if at in self._operations(row.cells):
                yield self._case(at, row)

    def _cases_in(self, cells: tuple[str, ...]) -> dict[int, Case]:
        row = Row(0, list(cells))
        return {at: self._case(at, row) for at in self._operations(row.cells)}

    def _operations(self, cells: list[str]) -> list[int]:
        named = dict(zip(self.headings, cells, strict=False))
        given = frozenset(name for name, (column, _) in self.columns.items() if cells[column])
        return self._matches(named.get("operation", ""), named.get("part") or None, given)

    def _match(self, operation: str, part: str | None, given: frozenset[str]) -> list[int]:
        names = [plain_name(operation)] if plain_name(operation) else []
        runnable = _runnable(select(self.chosen, names, part), given, bool(names))
        return [at for at, each in enumerate(self.chosen) if any(each is s for s in runnable)]

    def _case(self, at: int, row: Row) -> Case:
        operation = self.chosen[at].operation
        return tuple(self._word(each, operation.word_bits, row) for each in operation.inputs)

    def _word(self, quantity: Quantity, bits: int, row: Row) -> int:
        """Hexadecimal is the word itself, and a decimal is in the column's unit."""
        column, unit = self.columns[quantity.name]
        cell = row.cells[column]
        half = 1 << (bits - 1)
        if cell.lower().startswith("0x"):
            word = int(cell, 16)
            if word >= 2 * half:
                raise ValueError(f"{quantity.name} {cell} has more than {bits} bits")
            return (word ^ half) - half
        try:
            word = round(exact_number(self.read(row, column)) * unit * quantity.words_per_unit)
        except ValueError as error:
            raise ValueError(f"{quantity.name} {error}") from None
        if -half <= word < half:
            return word
        if quantity.periodic:
            return word % TURN
        most = float(half / quantity.words_per_unit / unit)
        raise ValueError(f"{quantity.name} {cell} does not fit its word, which holds +-{most:.6g}")


class _Rereading:
    """An operation's cases, read anew at each pass."""

    def __init__(self, cases: _Cases, at: int) -> None:
        self.cases = cases
        self.at = at

    def __iter__(self) -> Iterator[Case]:
        return self.cases.of_operation(self.at)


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
