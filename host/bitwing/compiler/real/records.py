"""The records of a block, as the source sees them: each field is loaded or stored by its name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Variable
from bitwing.compiler.real.algebra import Number, RealPath, is_real, number
from bitwing.compiler.real.spans import Span
from bitwing_core.fixed.formats import Format, Shape, flattened, leaves, rebuilt
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import STATUS


def declared_span(format: Format) -> Span:
    """The range that a field, an input or a result was declared with."""
    kind = float if format.kind is float else int
    return Span(kind(format.low), kind(format.high))


def fitted(path: RealPath, value: Number, format: Format, name: str) -> Number:
    """The value as its field will hold it: saturated to the range, and rounded to the step."""
    value = number(value)
    if format.kind is bool:
        return path.compute("!=", path.truth(value), 0) if _may_not_be_bool(path, value) else value
    if format.kind is int and is_real(value):
        raise Refusal(f"`{name}` is an int, and this is a real number; use round()")
    if format.is_open:
        return value
    span, allowed = path.span(value), declared_span(format)
    if span.high < allowed.low or span.low > allowed.high:
        raise Refusal(
            f"this is always beyond `{name}`'s range: it is {span}, and that {allowed}; "
            "widen the range, or check the units"
        )
    if format.kind is int and allowed.holds(span):
        return value
    held = Span(*(format.held(end) for end in span))
    return path.formula("fit", (value,), held, format)


def _may_not_be_bool(path: RealPath, value: Number) -> bool:
    return is_real(value) or not Span(0, 1).holds(path.span(value))


def each_fitted(path: RealPath, value: Any, shape: Shape, name: str) -> Iterator[Number]:
    """The same for each number of a tuple, as it is asked for: then few are live at once."""
    try:
        numbers = flattened(shape, value)
    except TypeError as error:
        raise Refusal(f"this does not suit `{name}`: {error}") from None
    pairs = zip(leaves(shape, name), numbers, strict=True)
    return (fitted(path, each, format, leaf) for (leaf, format), each in pairs)


@dataclass(eq=False)
class Record:
    """A State whose words begin at `start`. `why_fixed` is given for one that may not change."""

    kind: type[State]
    block: Variable
    start: int
    why_fixed: str = ""

    def _words(self, name: str) -> list[tuple[int, Format]]:
        found = (slot for slot in self.kind.__words__ if slot.field == name)
        return [(self.start + slot.place, slot.format) for slot in found]

    def lack_of(self, name: str) -> Refusal:
        fields = ", ".join(self.kind.__fields__)
        others = f", only {fields}" if fields else ""
        remedy = f"declare it as in `{name}: Annotated[float, Real(-10, 10)]`"
        return Refusal(f"{self.kind.__name__} has no field `{name}`{others}; {remedy}")

    def load(self, name: str, path: RealPath) -> Any:
        """A word that this path has loaded or stored is not loaded again, so its range is kept."""
        numbers = []
        for place, format in self._words(name):
            if _key(place, path) not in path.computed or place == STATUS:
                loaded = path.formula("load", (self.block, place), declared_span(format), format)
                path.computed[_key(place, path)] = loaded
            numbers.append(path.computed[_key(place, path)])
        return rebuilt(self.kind.__fields__[name].shape, iter(numbers))

    def store(self, name: str, value: Any, path: RealPath) -> None:
        if name not in self.kind.__fields__:
            raise self.lack_of(name)
        if self.why_fixed:
            raise Refusal(f"`{name}` is {self.why_fixed}")
        numbers = each_fitted(path, value, self.kind.__fields__[name].shape, name)
        for (place, _), each in zip(self._words(name), numbers, strict=True):
            held = path.computed.get(_key(place, path))
            if isinstance(each, Variable) and held in (each, *_unfitted(each)):
                continue
            path.store(self.block, place, each)
            path.stores[place] += 1
            path.computed[_key(place, path)] = each


def _unfitted(value: Variable) -> tuple[object, ...]:
    return value.made_by[1:] if value.made_by[:1] == ("fit",) else ()


def _key(place: int, path: RealPath) -> tuple[object, ...]:
    """A store on any path makes every path forget the word."""
    return "field", place, path.stores[place]
