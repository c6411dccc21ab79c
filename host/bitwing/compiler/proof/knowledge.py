"""What is known, at one point of a program, of its variables and of the words in its arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from bitwing.compiler.proof.intervals import Fault, Interval, causes, hull

# A test tells of this many values at most.
_MOST_DEDUCTIONS = 64
# A limit on the deductions of one call, without which a hostile program could take minutes.
_MOST_EFFORT = 500_000
_LAYERS_PER_EFFORT = 8


@dataclass(eq=False, slots=True)
class Word:
    """One value, however many variables and places hold it. `interval` holds wherever it exists."""

    interval: Interval
    operation: str = ""
    operands: Sequence["Word"] = ()


@dataclass(eq=False)
class Array:
    """`words` are what it holds at the start."""

    words: list[Word]
    writable: bool = True


class Address(NamedTuple):
    array: Array
    start: Interval


class Place(NamedTuple):
    array: Array
    at: int


@dataclass
class _Effort:
    spent: int = 0


class Knowledge:
    """A branch adds a layer. A variable or a place maps to a word, and that to its interval."""

    def __init__(self, outer: "Knowledge | None" = None) -> None:
        self.new: dict[Hashable, Any] = {}
        self._layers: list[dict[Hashable, Any]] = [self.new, *(outer._layers if outer else ())]
        self._effort: _Effort = outer._effort if outer else _Effort()

    def branch(self) -> "Knowledge":
        return Knowledge(self)

    def _spend(self) -> None:
        self._effort.spent += 1 + len(self._layers) // _LAYERS_PER_EFFORT
        if self._effort.spent > _MOST_EFFORT:
            raise Fault("it has too many tests, of too many values, to prove")

    def get(self, key: Hashable, default: Any = None) -> Any:
        for layer in self._layers:
            if key in layer:
                return layer[key]
        return default

    def interval(self, word: Word) -> Interval:
        low, high = word.interval
        interval: Interval = word.interval if low == high else self.get(word, word.interval)
        return interval

    def word_at(self, place: Place) -> Word:
        first = place.array.words[place.at]
        word: Word = self.get(place, first) if place.array.writable else first
        return word

    def assume(self, word: Word, interval: Interval) -> bool:
        """Takes the word to lie within the interval. Returns whether it can."""
        pending = [(word, interval)]
        for _ in range(_MOST_DEDUCTIONS):
            if not pending:
                break
            word, (low, high) = pending.pop()
            before = self.interval(word)
            now = max(low, before[0]), min(high, before[1])
            if now[0] > now[1]:
                return False
            if now != before:
                self._spend()
                self.new[word] = now
                found = causes(word.operation, now, list(map(self.interval, word.operands)))
                if found is None:
                    return False
                pending += zip(word.operands, found, strict=False)
        return True

    def join(self, sides: list["Knowledge"]) -> None:
        """Learns what holds after whichever of these branches was taken."""
        if len(sides) == 1:
            self.new.update(sides[0].new)
            return
        first, second = sides
        joined: dict[Hashable, Any] = {}
        for key in first.new.keys() | second.new.keys():
            if isinstance(key, Word):
                self._spend()
                joined[key] = hull(first.interval(key), second.interval(key))
                continue
            a, b = (
                side.word_at(key) if isinstance(key, Place) else side.get(key) for side in sides
            )
            if a is b:
                joined[key] = a
            elif isinstance(a, Word) and isinstance(b, Word):
                joined[key] = Word(hull(first.interval(a), second.interval(b)))
            elif isinstance(a, Address) and isinstance(b, Address):
                if a.array is not b.array:
                    raise Fault("a name may hold one array on one path, and another on another")
                joined[key] = Address(a.array, hull(a.start, b.start))
        self.new.update(joined)
