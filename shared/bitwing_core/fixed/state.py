"""A record of what a kernel or a stage remembers from call to call."""

import sys
from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, get_origin, get_type_hints

from bitwing_core.fixed.formats import (
    BadDeclaration,
    Columns,
    Format,
    Shape,
    flattened,
    leaves,
    rebuilt,
    saturated,
    shape_of,
)


class Field(NamedTuple):
    """One of a `State`'s: its words' formats, its first value, and its names in logs."""

    shape: Shape
    start: Any
    columns: Columns


class State:
    """A record that lasts between calls. Subclass it, and annotate each field with its range.

    A field starts at zero, or its default.
    On floats, as on the board, a value that is stored beyond its field's range saturates.
    """

    __fields__: ClassVar[dict[str, Field]] = {}
    __words__: ClassVar[tuple["Slot", ...]] = ()

    def __init_subclass__(cls) -> None:
        scope = sys._getframe(1).f_globals
        hints = get_type_hints(cls, localns=dict(scope), include_extras=True)
        cls.__fields__ = {}
        for name, hint in hints.items():
            if get_origin(hint) is not ClassVar:
                try:
                    cls.__fields__[name] = _field(name, hint, getattr(cls, name, None), scope)
                except (BadDeclaration, TypeError) as error:
                    raise BadDeclaration(f"`{name}` of {cls.__name__}: {error}") from None
        cls.__words__ = _words(cls.__fields__)

    def __init__(self, **values: object) -> None:
        for name, field in self.__fields__.items():
            setattr(self, name, field.start)
        for name, value in values.items():
            setattr(self, name, value)

    # Hidden from mypy, which would take it as leave to set any attribute to anything.
    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            if isinstance(getattr(type(self), name, None), property):
                object.__setattr__(self, name, value)
                return
            if name not in self.__fields__:
                raise AttributeError(f"{type(self).__name__} has no field `{name}`")
            vars(self)[name] = saturated(self.__fields__[name].shape, value)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"


def _field(name: str, hint: Any, default: object, scope: dict[str, Any]) -> Field:
    shape = shape_of(hint, scope)
    start = rebuilt(shape, repeat(0)) if default is None else default
    for (_, each), number in zip(leaves(shape, name), flattened(shape, start), strict=True):
        if not hasattr(number, "__float__"):
            raise BadDeclaration("its default must be a plain number, or a tuple of them")
        if not each.low <= number <= each.high:
            raise BadDeclaration(
                f"it would start at {number:g}; "
                f"give it a default from {each.low:g} to {each.high:g}"
            )
    named = Columns(tuple(column for column, _ in leaves(shape, name)))
    notes = getattr(hint, "__metadata__", ())
    return Field(shape, start, next((each for each in notes if isinstance(each, Columns)), named))


class Slot(NamedTuple):
    """One word of a record in a block. `name` and `words_per_unit` are as logs show it."""

    name: str
    field: str
    place: int
    format: Format
    words_per_unit: float


def slots(kind: type[State], start: int) -> tuple[Slot, ...]:
    """The words of a record that begins at this place."""
    return tuple(slot._replace(place=start + slot.place) for slot in kind.__words__)


def _words(fields: dict[str, Field]) -> tuple["Slot", ...]:
    found: list[Slot] = []
    for name, (shape, _, columns) in fields.items():
        for column, (_, each) in zip(columns.names, leaves(shape, name), strict=True):
            per_unit = columns.words_per_unit or 2.0**each.bits
            found.append(Slot(column, name, len(found), each, per_unit))
    return tuple(found)


def numbers_of(record: State) -> list[Any]:
    """What it holds, in the order of its words."""
    fields = record.__fields__.items()
    return [
        each for name, field in fields for each in flattened(field.shape, getattr(record, name))
    ]


def words_of(record: State) -> list[int]:
    """The record as a block holds it."""
    pairs = zip(record.__words__, numbers_of(record), strict=True)
    return [slot.format.word(number) for slot, number in pairs]


def record_at(kind: type[State], block: Sequence[int], start: int) -> State:
    """The record that a block holds from this place on, in floats."""
    numbers = (slot.format.value(block[start + slot.place]) for slot in kind.__words__)
    record = kind()
    for name, field in kind.__fields__.items():
        setattr(record, name, rebuilt(field.shape, numbers))
    return record


def is_state(hint: object) -> bool:
    """Whether an annotation names a kind of State."""
    return isinstance(hint, type) and issubclass(hint, State)
