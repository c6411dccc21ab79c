"""From a declared range to the words that hold it: `Annotated[float, Real(-60, 60, step=1e-6)]`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

from bitwing_core.fixed.words import SMALL_MAX, Between, Size

# With no step, a number is held as finely as a 32-bit float holds the largest in its range.
DEFAULT_BITS = 24
# With no step, it is also held this many times finer than its `within`.
_STEPS_WITHIN = 16
MAX_ITEMS = 1000


class Real(NamedTuple):
    """A range, ends included, in the quantity's own unit.

    `step` is the coarsest resolution that will do.
    `within` is the most by which `verify` lets it differ from the same source run on floats.
    """

    low: float
    high: float
    step: float | None = None
    within: float | None = None


class Columns(NamedTuple):
    """What logs call a field's words. For counts, `words_per_unit` turns them into that unit."""

    names: tuple[str, ...]
    words_per_unit: float = 0


class BadDeclaration(ValueError):
    """A type or a range cannot be held in words."""


class Format(NamedTuple):
    """One word, which is a float, an int or a bool times 2^bits."""

    kind: type
    low: float
    high: float
    bits: int = 0
    within: float | None = None

    @property
    def is_open(self) -> bool:
        """Whether it is a result whose range is left to the compiler."""
        return math.isinf(self.high)

    @property
    def words(self) -> Between:
        """The words of its two ends."""
        return Between(self.word(self.low), self.word(self.high))

    def word(self, value: float) -> int:
        """The nearest, with halves going up."""
        return math.floor(math.ldexp(value, self.bits) + 0.5)

    def value(self, word: int) -> Any:
        """The number that a word stands for."""
        return math.ldexp(word, -self.bits) if self.kind is float else self.kind(word)

    def held(self, value: float) -> Any:
        """The value, saturated to the range."""
        return bool(value) if self.kind is bool else self.kind(min(max(value, self.low), self.high))


class Group(NamedTuple):
    """A vector, a named tuple or a plain tuple."""

    kind: type[tuple[Any, ...]]
    items: "dict[str, Shape]"


Shape = Format | Group


def real_format(declared: Real) -> Format:
    """The coarsest that keeps the step."""
    low, high, step, within = declared
    if not all(hasattr(each, "__float__") for each in (low, high, step or 0, within or 0)):
        raise BadDeclaration("Real takes numbers, as in Real(-10, 10, step=0.01)")
    if not -math.inf < low < high < math.inf:
        raise BadDeclaration(f"Real({low}, {high}) needs a finite low end below its high end")
    if not all(each is None or 0 < each < math.inf for each in (step, within)):
        raise BadDeclaration("`step` and `within` must be above zero")
    size = max(-low, high)
    finest = 30 - math.frexp(size * (1 + 2**-29))[1]
    if step is None:
        wanted = min(size / 2**DEFAULT_BITS, (within or math.inf) / _STEPS_WITHIN)
        return Format(float, low, high, min(bits_for(wanted), finest), within)
    if bits_for(step) > finest:
        raise BadDeclaration(
            f"{low:g} to {high:g} in steps of {step:g} needs more than a word's 30 bits; "
            f"narrow the range, or make the step {2.0**-finest:.3g} or more"
        )
    return Format(float, low, high, bits_for(step), within)


def bits_for(step: float) -> int:
    """The fewest fraction bits whose last is worth no more than `step`."""
    return 1 - math.frexp(step)[1]


def shape_of(
    hint: Any, scope: Mapping[str, Any], notes: Sequence[object] = (), is_result: bool = False
) -> Shape:
    """A note on a tuple goes for its items. `scope` gives the names in quoted annotations."""
    if get_origin(hint) is Annotated:
        return shape_of(hint.__origin__, scope, (*hint.__metadata__, *notes), is_result)
    if hint is bool:
        return Format(bool, 0, 1)
    if hint in (int, float):
        return _number_format(hint, notes, is_result)
    if hasattr(hint, "_fields"):
        kind, hints = hint, get_type_hints(hint, localns=dict(scope), include_extras=True)
    elif get_origin(hint) is tuple:
        kind, hints = tuple, {str(n): each for n, each in enumerate(_items(hint, notes), 1)}
    else:
        name = getattr(hint, "__name__", hint)
        raise BadDeclaration(
            f"it must be a float, an int, a bool, a Vector or a tuple[...] of them, not {name}; "
            "what a kernel remembers goes in one subclass of State"
        )
    return Group(kind, {key: shape_of(hints[key], scope, notes, is_result) for key in hints})


def _number_format(kind: type, notes: Sequence[object], is_result: bool) -> Format:
    declared = next((note for note in notes if isinstance(note, Real | Between)), None)
    if declared is None and is_result:
        return Format(kind, -math.inf, math.inf)
    if kind is float and isinstance(declared, Real):
        return real_format(declared)
    if kind is int and isinstance(declared, Between):
        if not -SMALL_MAX <= declared.low <= declared.high <= SMALL_MAX:
            raise BadDeclaration("an int's range must lie within +-2^30, with its low end first")
        return Format(int, *declared)
    example = "float, Real(-10, 10)" if kind is float else "int, Between(0, 100)"
    raise BadDeclaration(f"give it a range, as in Annotated[{example}]")


def _items(hint: Any, notes: Sequence[object]) -> Sequence[Any]:
    items = get_args(hint)
    if items[-1:] != (...,):
        return items
    count = next((note.words for note in notes if isinstance(note, Size)), 0)
    if not 0 < count <= MAX_ITEMS:
        raise BadDeclaration(
            f"give it a length of up to {MAX_ITEMS}, "
            "as in Annotated[tuple[float, ...], Real(-1, 1), Size(8)]"
        )
    return items[:1] * count


def leaves(shape: Shape, name: str) -> Iterator[tuple[str, Format]]:
    """Each of its words, named as in `down_x` or `history_1`."""
    if isinstance(shape, Format):
        yield name, shape
    else:
        for key, item in shape.items.items():
            yield from leaves(item, f"{name}_{key}")


def flattened(shape: Shape, value: Any) -> list[Any]:
    """The value's numbers, in the order of `leaves`. Raises `TypeError` if its shape differs."""
    if isinstance(shape, Format):
        if isinstance(value, tuple | list):
            raise TypeError(f"it is one number, and not {len(value)}")
        return [value]
    if not hasattr(value, "__len__") or len(value) != len(shape.items):
        raise TypeError(f"it is a tuple of {len(shape.items)}")
    pairs = zip(shape.items.values(), value, strict=True)
    return [number for item, part in pairs for number in flattened(item, part)]


def rebuilt(shape: Shape, numbers: Iterator[Any]) -> Any:
    """The inverse of `flattened`."""
    if isinstance(shape, Format):
        return next(numbers)
    return tuple.__new__(shape.kind, [rebuilt(item, numbers) for item in shape.items.values()])


def saturated(shape: Shape, value: Any) -> Any:
    """The value, with each of its numbers held to its range."""
    pairs = zip(leaves(shape, ""), flattened(shape, value), strict=True)
    return rebuilt(shape, (each.held(number) for (_, each), number in pairs))
