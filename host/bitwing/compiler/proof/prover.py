"""Follows every path through one call of a program, with an interval in the place of each word."""

from collections.abc import Sequence
from typing import Any

from bitwing.compiler.program import Call, If, Let, Lines, Program, Return, Statement, Store, Value
from bitwing.compiler.proof.intervals import (
    LEAST,
    MOST,
    Fault,
    Interval,
    hull,
    result,
    text,
    within,
)
from bitwing.compiler.proof.knowledge import Address, Array, Knowledge, Place, Word
from bitwing.compiler.source import blamed
from bitwing_core.fixed.words import SMALL_MAX

# A lookup's range is split into at most this many cases.
_MOST_CASES = 20_000


class Unproved(Exception):
    """The program may be at fault. The message gives the line, and says how."""


class Prover:
    """After `run`, `left` has each word of an array that a call may have changed, as it left it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.left: dict[Place, Interval] = {}
        self.stored_at: dict[Place, Lines] = {}
        self.results: list[Interval] = []
        self._lookups: dict[tuple[object, ...], list[Interval]] = {}

    def run(self, arguments: Sequence[Word | Address]) -> None:
        """Raises `Unproved` at the first statement that may be at fault."""
        known = Knowledge()
        known.new.update(zip(self.program.parameters, arguments, strict=True))
        if self._follow(self.program.body, known):
            self._end(known)

    def unproved(self, lines: Lines, reason: object) -> Unproved:
        return Unproved(f"{blamed(lines) if lines else self.program.place}: {reason}")

    def _follow(self, body: list[Statement], known: Knowledge) -> bool:
        """Whether any path goes on past these statements."""
        for statement in body:
            try:
                operands = [_value(each, known) for each in statement.operands]
                if not self._step(statement, operands, known):
                    return False
            except Fault as fault:
                raise self.unproved(getattr(statement, "lines", ()), fault) from None
        return True

    def _step(self, statement: Statement, operands: list[Any], known: Knowledge) -> bool:
        match statement:
            case Let(target, operation):
                known.new[target] = _computed(operation, operands, known)
            case If(_, then, otherwise):
                return self._branch(operands[0], then, otherwise, known)
            case Store():
                self._store(statement, operands, known)
            case Call(results, helper):
                intervals = self._call(helper, operands, known)
                known.new.update(zip(results, map(Word, intervals), strict=True))
            case Return():
                self._return(list(map(known.interval, operands)))
                self._end(known)
                return False
        return True

    def _branch(
        self, test: Word, then: list[Statement], otherwise: list[Statement], known: Knowledge
    ) -> bool:
        low, high = known.interval(test)
        not_zero = low + (low == 0), high - (high == 0)
        onward = []
        for body, interval in ((then, not_zero), (otherwise, (0, 0))):
            side = known.branch()
            if side.assume(test, interval) and self._follow(body, side):
                onward.append(side)
        if onward:
            known.join(onward)
        return bool(onward)

    def _store(self, store: Store, operands: list[Any], known: Knowledge) -> None:
        words, index, value = operands
        if not words.array.writable:
            raise Fault("a table cannot be changed")
        places = _places(words, known.interval(index))
        for place in places:
            either = hull(known.interval(known.word_at(place)), known.interval(value))
            known.new[place] = value if len(places) == 1 else Word(either)
            self.stored_at[place] = store.lines

    def _return(self, results: list[Interval]) -> None:
        if not self.program.stated and not within(results[0], (-SMALL_MAX - 1, SMALL_MAX)):
            raise Fault(f"it may return {text(results[0])}; beyond +-2^30 that uses the heap")
        self.results = list(map(hull, results, self.results or results))

    def _end(self, known: Knowledge) -> None:
        for place in self.stored_at:
            interval = known.interval(known.word_at(place))
            self.left[place] = hull(interval, self.left.get(place, interval))

    def _call(self, helper: Program, operands: list[Any], known: Knowledge) -> list[Interval]:
        if not helper.stated:
            raise Fault(f"{helper.name} states no range")
        takes, gives = helper.stated
        given = [known.interval(each) for each in operands if isinstance(each, Word)]
        for interval, allowed in zip(given, takes, strict=True):
            if not within(interval, allowed):
                raise Fault(
                    f"{helper.name} may be given {text(interval)}; it takes {text(allowed)}"
                )
        if gives:
            return list(gives)
        array, start = operands[0]
        places = (Place(array, at) for at in range(len(array.words)))
        table = tuple(known.interval(known.word_at(place)) for place in places)
        key = helper, table, start, given[0]
        if key not in self._lookups:
            self._lookups[key] = _by_cases(*key)
        return self._lookups[key]


def _by_cases(
    lookup: Program, table: Sequence[Interval], start: Interval, argument: Interval
) -> list[Interval]:
    """A lookup's results in this table. Its argument's range is halved until each part holds."""
    address = Address(Array(list(map(Word, table)), writable=False), start)
    prover, pending = Prover(lookup), [argument]
    for _ in range(_MOST_CASES):
        if not pending:
            return prover.results
        low, high = pending.pop()
        try:
            prover.run([address, Word((low, high))])
        except Unproved:
            if low == high:
                break
            middle = (low + high) // 2
            pending += [(low, middle), (middle + 1, high)]
    raise Fault("a lookup is safe only in a table that bitwing baked, and that nothing changes")


def _value(value: Value, known: Knowledge) -> Word | Address:
    if isinstance(value, int):
        if not LEAST <= value <= MOST:
            raise Fault(f"{value} does not fit in 32 bits")
        return Word((value, value))
    found: Word | Address | None = known.get(value)
    if found is None:
        raise Fault("a value may be read before it is set")
    return found


def _computed(operation: str, operands: list[Any], known: Knowledge) -> Word | Address:
    if operation == "copy":
        copied: Word | Address = operands[0]
        return copied
    if operation == "table":
        return Address(Array(operands, writable=False), (0, 0))
    if operation == "view":
        return Address(operands[0].array, _offset(operands[0], known.interval(operands[1])))
    if operation == "load":
        words = list(map(known.word_at, _places(operands[0], known.interval(operands[1]))))
        return words[0] if len(words) == 1 else Word(hull(*map(known.interval, words)))
    intervals = list(map(known.interval, operands))
    return Word(result(operation, intervals, operands[0] is operands[-1]), operation, operands)


def _offset(words: Address, index: Interval) -> Interval:
    if index[0] < 0:
        raise Fault(f"an index may be {text(index)}, and viper does not count from the end")
    offset = words.start[0] + index[0], words.start[1] + index[1]
    if offset[1] > len(words.array.words):
        raise _beyond(words, offset)
    return offset


def _places(words: Address, index: Interval) -> list[Place]:
    first, last = _offset(words, index)
    if last == len(words.array.words):
        raise _beyond(words, (first, last))
    return [Place(words.array, at) for at in range(first, last + 1)]


def _beyond(words: Address, offset: Interval) -> Fault:
    return Fault(f"an index may be {text(offset)}, and there are {len(words.array.words)} words")
