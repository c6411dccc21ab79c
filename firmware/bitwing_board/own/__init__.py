"""Your own kernels are installed here, with this converter between their words and SI.

It works in floats, which use the heap: convert while setting up or displaying, not in the loop.
"""

import math
from array import array
from typing import TYPE_CHECKING, Any

from bitwing_core.fixed.words import KIND, SMALL_MAX

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    # A word's place, its fraction bits (None for an int), and its least and greatest value.
    Slot = tuple[int, int | None, int, int]

_NOT_ITS_BLOCK = "this is not the kernel's block: make one with new_block()"


def _word(slot: "Slot", value: float) -> int:
    """The nearest, with halves going up as on the desktop. The kernel flags one beyond range."""
    scaled = value if slot[1] is None else value * 2.0 ** slot[1]
    if abs(scaled) >= SMALL_MAX:
        return SMALL_MAX if scaled > 0 else -SMALL_MAX
    # In 32-bit floats, adding a half would itself round.
    whole = math.floor(scaled)
    return whole + 1 if scaled - whole >= 0.5 else whole


def _si(slot: "Slot", word: int) -> float:
    return word if slot[1] is None else word * 2.0 ** -slot[1]


def _named(slots: "dict[str, Sequence[Slot]]", name: str) -> "Sequence[Slot]":
    if name not in slots:
        raise ValueError(f"there is no {name}, only: " + ", ".join(sorted(slots)))
    return slots[name]


def _one_or_all(values: "list[Any]") -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _pairs(name: str, slots: "Sequence[Slot]", value: Any) -> "zip[tuple[Slot, float]]":
    values = value if isinstance(value, (tuple, list)) else [value]
    if len(values) != len(slots):
        raise TypeError(f"{name} takes {len(slots)} numbers")
    if any(map(math.isnan, values)):
        raise ValueError(f"a value of {name} is not a number")
    return zip(slots, values)  # noqa: B905 (MicroPython's has no `strict`)


class Interface:
    """On the board, a kernel NAME has one of these beside it, as NAME_si."""

    def __init__(
        self,
        kernel: "Callable[..., int]",
        start: "Sequence[int]",
        names: "Sequence[str]",
        inputs: "dict[str, Sequence[Slot]]",
        fields: "dict[str, Sequence[Slot]]",
    ) -> None:
        self._kernel = kernel
        self._start = start
        self._names = names
        self._inputs = inputs
        self._fields = fields

    def new_block(self) -> "array[int]":
        """A block with the kernel's state as it starts."""
        return array("i", self._start)

    def _check(self, block: "array[int]") -> None:
        """The kernel itself can tell a block's kind, but not its length."""
        kind = self._start[KIND]
        if not isinstance(block, array) or len(block) < len(self._start):
            raise ValueError(_NOT_ITS_BLOCK)
        if kind and block[KIND] != kind:
            raise ValueError(_NOT_ITS_BLOCK)

    def _slots(self, block: "array[int]", name: str) -> "Sequence[Slot]":
        self._check(block)
        slots = _named(self._fields, name)
        if not slots[0][0]:
            raise ValueError("a single result is returned, and is not in the block: use si(word)")
        return slots

    def word(self, name: str, value: Any) -> Any:
        """The word for an input's value, or the words for a vector's."""
        return _one_or_all(
            [_word(*pair) for pair in _pairs(name, _named(self._inputs, name), value)]
        )

    def si(self, word: int) -> float:
        """The value of the word that the kernel returned."""
        slot = _named(self._fields, "returned")[0]
        if slot[0]:
            raise ValueError('the results are in the block: use read(block, "returned")')
        return _si(slot, word)

    def read(self, block: "array[int]", name: str) -> Any:
        """The value of a field. A vector that the kernel returns is the field "returned"."""
        return _one_or_all([_si(slot, block[slot[0]]) for slot in self._slots(block, name)])

    def write(self, block: "array[int]", **values: Any) -> None:
        """Sets fields. A value beyond its field's range saturates."""
        for name, value in values.items():
            for slot, number in _pairs(name, self._slots(block, name), value):
                block[slot[0]] = min(max(_word(slot, number), slot[2]), slot[3])

    def __call__(self, block: "array[int]", *given: Any, **named: Any) -> Any:
        """Calls the kernel on SI values, and gives its result in SI."""
        self._check(block)
        values = dict(zip(self._names, given), **named)  # noqa: B905
        if len(given) + len(named) != len(self._names) or sorted(values) != sorted(self._names):
            raise TypeError("it takes a block, and then: " + ", ".join(self._names))
        pairs = [
            pair for name in self._names for pair in _pairs(name, self._inputs[name], values[name])
        ]
        returned = self._kernel(block, *[_word(*pair) for pair in pairs])
        if "returned" not in self._fields:
            return None
        return self.read(block, "returned") if self._fields["returned"][0][0] else self.si(returned)
