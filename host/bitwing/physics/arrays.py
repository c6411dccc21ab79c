"""An array of `Fix128` that CPython and compiled code both read and write in place."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from bitwing_core.exact.fix128 import Fix128, from_raw

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

ITEM_BYTES = 16


class FixArray:
    """A fixed number of `Fix128`s in one buffer, which CPython and Numba's code share."""

    __slots__ = ("memory",)

    def __init__(self, values: "Iterable[Number]" = ()) -> None:
        raws = (Fix128(value).raw.to_bytes(ITEM_BYTES, "little", signed=True) for value in values)
        self.memory = memoryview(bytearray().join(raws))

    @staticmethod
    def zeros(length: int) -> "FixArray":
        array = FixArray()
        array.memory = memoryview(bytearray(length * ITEM_BYTES))
        return array

    def __len__(self) -> int:
        return len(self.memory) // ITEM_BYTES

    def _bytes(self, start: int, length: int) -> memoryview:
        if start < 0 or length < 0 or (start + length) * ITEM_BYTES > len(self.memory):
            raise IndexError("FixArray index out of range")
        return self.memory[start * ITEM_BYTES : (start + length) * ITEM_BYTES]

    def __getitem__(self, index: int) -> Fix128:
        return from_raw(int.from_bytes(self._bytes(index, 1), "little", signed=True))

    def __setitem__(self, index: int, value: "Number") -> None:
        self._bytes(index, 1)[:] = Fix128(value).raw.to_bytes(ITEM_BYTES, "little", signed=True)

    def __iter__(self) -> Iterator[Fix128]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"FixArray({[str(value) for value in self]})"

    def part(self, start: int, length: int) -> "FixArray":
        """A window on the same memory."""
        window = FixArray()
        window.memory = self._bytes(start, length)
        return window


def fill(target: FixArray, values: "FixArray | tuple[Fix128, ...]") -> None:
    """Copies the values in. Raises `IndexError` unless there is one for each place."""
    if len(values) != len(target):
        raise IndexError("a model must return one rate for each number in its state")
    for index in range(len(values)):
        target[index] = values[index]


class Named:
    """Numbers in an array, by name."""

    def __init__(self, values: "Mapping[str, Number]") -> None:
        self.index = {name: at for at, name in enumerate(values)}
        self.numbers = FixArray(values.values())

    def __getitem__(self, name: str) -> Fix128:
        return self.numbers[self.index[name]]

    def __setitem__(self, name: str, value: "Number") -> None:
        self.numbers[self.index[name]] = value
