"""A kernel in real numbers. Its cases run on the board, on the desktop's integers and on floats."""

import random
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from bitwing.compiler.plain import plain
from bitwing.compiler.real.kernel import RealKernel, compile_kernel
from bitwing.compiler.source import Function, KernelError
from bitwing.verify.operation import UNUSED, Case, Quantity
from bitwing.verify.stateful import AFRESH, StatefulOperation
from bitwing_core.fixed.formats import flattened, rebuilt
from bitwing_core.fixed.state import Slot, numbers_of
from bitwing_core.fixed.words import STATUS


@dataclass
class RealOperation(StatefulOperation):
    compiled: RealKernel = field(kw_only=True)
    doubt = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._block, self._blank = self.compiled.block[:], self.compiled.block
        self._restart_floats()

    def _reference(self) -> Function:
        return plain(self.compiled.program)

    def _restart_floats(self) -> None:
        self._states = {name: kind() for name, kind in self.compiled.signature.states.items()}

    def begin(self) -> None:
        super().begin()
        self._restart_floats()

    def encode(self, case: Case) -> bytes:
        return super().encode(case if self.compiled.state else case + AFRESH)

    def answer(self, case: Case) -> bytes:
        return super().answer(case if self.compiled.state else case + AFRESH)

    def sequence(self, count: int, chooser: random.Random) -> Iterator[Case] | None:
        return super().sequence(count, chooser) if self.compiled.state else None

    @property
    def bounds(self) -> dict[str, float | None]:
        return {slot.name: slot.format.within for slot in self._judged}

    @property
    def _judged(self) -> list[Slot]:
        """Its results, and each field that has a `within`. With neither, all its fields."""
        bounded = [slot for slot in self.compiled.state if slot.format.within]
        return self.compiled.results + bounded or self.compiled.state

    def errors(self, case: Case, answer: bytes) -> dict[str, float]:
        if len(case) > len(self.inputs):
            self._restart_floats()
        # The returned word stands where the block has its kind, and so at a single result's place.
        words = self._answer.unpack(answer)
        floats = self._on_floats(case)
        return {
            slot.name: float(abs(slot.format.value(words[slot.place]) - floats[slot.name]))
            for slot in self._judged
        }

    def _on_floats(self, case: Case) -> dict[str, Any]:
        compiled, signature = self.compiled, self.compiled.signature
        given = map(_value_of, compiled.inputs, case)
        inputs = {name: rebuilt(shape, given) for name, shape in signature.inputs.items()}
        try:
            result = self.kernel(**self._states, **inputs)
        except Exception as error:
            raise KernelError(self._failure_on_floats(error)) from None
        numbers = [each for state in self._states.values() for each in numbers_of(state)]
        numbers += flattened(signature.result, result) if signature.result else []
        slots = compiled.state + compiled.results
        return {slot.name: number for slot, number in zip(slots, numbers, strict=True)}

    def _failure_on_floats(self, error: Exception) -> str:
        file, _, first = self.compiled.program.place.rpartition(":")
        frames = traceback.extract_tb(error.__traceback__)
        line = [first, *(frame.lineno for frame in frames if frame.filename == file)][-1]
        return f"{file}:{line}: it must also run on floats, and there: {error}"


def _value_of(slot: Slot, word: int) -> Any:
    low, high = slot.format.words
    return slot.format.value(min(max(word, low), high))


def quantities(slots: Sequence[Slot], places: Sequence[int]) -> list[Quantity]:
    """For each of these places in a block, the quantity that it holds."""
    named = {slot.place: _quantity(slot) for slot in slots}
    return [named.get(place, Quantity(UNUSED, Fraction(1))) for place in places]


def _quantity(slot: Slot) -> Quantity:
    return Quantity(slot.name, Fraction(slot.words_per_unit), *slot.format.words)


def real_operation(name: str, kernel: Function, module: str) -> RealOperation:
    """`module` is the name under which the board has it."""
    compiled = compile_kernel(kernel)
    places = [0, *range(STATUS + 1, len(compiled.block))]
    outputs = tuple(quantities(compiled.results + compiled.state, places))
    inputs = tuple(map(_quantity, compiled.inputs))
    return RealOperation(name, None, inputs, outputs, kernel, module=module, compiled=compiled)
