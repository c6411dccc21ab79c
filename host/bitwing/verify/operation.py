"""An operation that both sides can run: its quantities, its bytes on the wire, and its result."""

import random
import struct
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from bitwing.compiler.checked import checked
from bitwing.compiler.source import Function
from bitwing.link.session import Selection
from bitwing_core import flight
from bitwing_core.baked import Part, new_block
from bitwing_core.exact import calls
from bitwing_core.exact.fix128 import Fix128, from_raw
from bitwing_core.exact.integers import to_bytes
from bitwing_core.fixed.words import KIND

Case = tuple[int, ...]
UNUSED = ""
EXACT_SCALE = Fraction(1 << 64)


class Quantity(NamedTuple):
    """`low` and `high` bound the envelope, in words. Errors count against `full_scale`."""

    name: str
    words_per_unit: Fraction
    low: int = 0
    high: int = 0
    edges: tuple[int, ...] = ()
    full_scale: int | None = None
    periodic: bool = False

    def exact(self, word: int) -> Fix128:
        scale = self.words_per_unit
        return from_raw((word * scale.denominator << 64) // scale.numerator)

    def error(self, word: int, expected: Fix128) -> float:
        """In SI units, or as a part of full scale."""
        error = abs(self.exact(word).raw - expected.raw) / 2**64
        if self.periodic:
            error = min(error, abs(error - flight.TURN / float(self.words_per_unit)))
        return error * float(self.words_per_unit) / self.full_scale if self.full_scale else error


@dataclass
class Operation:
    name: str
    part: Part | None
    inputs: tuple[Quantity, ...]
    outputs: tuple[Quantity, ...]

    word_bits = 32
    # Whether it takes any word at all, as ours do, or only those in its envelope.
    total: bool = field(default=True, kw_only=True)

    def selection(self) -> Selection:
        raise NotImplementedError

    def encode(self, case: Case) -> bytes:
        return b"".join(to_bytes(word, self.word_bits // 8) for word in case)

    def answer(self, case: Case) -> bytes:
        """What the board must answer."""
        raise NotImplementedError

    def error(self, case: Case, answer: bytes) -> float | None:
        """The distance from the exact tier, where that applies."""
        return None

    @property
    def bounds(self) -> dict[str, float | None]:
        """For each name that `errors` gives, the most that passes, if there is such a bound."""
        return {}

    def errors(self, case: Case, answer: bytes) -> dict[str, float]:
        """From the exact tier or from floats. It is given each case of a sequence, in order."""
        error = self.error(case, answer)
        return {} if error is None else {"": error}

    @property
    def doubt(self) -> str | None:
        """Empty if it is proved, or else the line that could not be. None if no proof is tried."""
        return None

    def describe(self, answer: bytes) -> str:
        raise NotImplementedError

    def differences(self, board: bytes, desktop: bytes) -> tuple[str, str]:
        return self.describe(board), self.describe(desktop)

    def restart(self) -> None:
        """For an operation whose state carries on from case to case: go back to the start."""

    def begin(self) -> None:
        """The same, for `errors` too."""
        self.restart()

    def sequence(self, count: int, chooser: random.Random) -> Iterator[Case] | None:
        """For the same: cases in an order that matters."""
        return None

    @property
    def is_sequence(self) -> bool:
        return self.sequence(0, random.Random(0)) is not None

    def hold_extremes(self) -> None:
        """For the same: raise `KernelFault` if a held input makes the state run away."""

    def hex(self, word: int) -> str:
        return f"0x{word % (1 << self.word_bits):0{self.word_bits // 4}x}"

    def show(self, quantities: Sequence[Quantity], words: Sequence[int]) -> str:
        return ", ".join(
            f"{quantity.name} = {self.hex(word)} ({float(word / quantity.words_per_unit):.10g})"
            for quantity, word in zip(quantities, words, strict=False)
            if quantity.name != UNUSED
        )


@dataclass
class ExactOperation(Operation):
    word_bits = 128

    @cached_property
    def _model(self) -> object:
        return self.part and calls.exact_model(self.part)

    def selection(self) -> Selection:
        return Selection(
            "", self.name.removeprefix("exact_"), self.part.name if self.part else "", 0, 0
        )

    def answer(self, case: Case) -> bytes:
        return calls.answer(self.name.removeprefix("exact_"), self._model, self.encode(case))

    def describe(self, answer: bytes) -> str:
        if answer.startswith(calls.ERROR):
            return answer[1:].decode(errors="replace")
        return self.show(self.outputs, calls.unpack(answer[1:]))


@dataclass
class FlightOperation(Operation):
    """The kernel returns its first output or, if not `returns`, leaves them all after STATUS."""

    kernel: Function
    reference: Callable[..., Sequence[Fix128]] | None = None
    bound: float = 0
    returns: bool = True
    module: str = flight.__name__
    _block: "array[int]" = field(init=False)

    def __post_init__(self) -> None:
        self._written = len(self.outputs) - self.returns
        plain = new_block(max(flight.HEADER_WORDS, flight.STATUS + 1 + self._written))
        self._block = array("i", self.part.block) if self.part else plain
        self._blank = new_block(flight.STATUS + 1 + self._written)
        self._blank[KIND] = self._block[KIND]
        self._run = self._reference()
        self._inputs = struct.Struct(f"<{len(self.inputs)}i")
        self._answer = struct.Struct(f"<{2 + self._written}i")

    def _reference(self) -> Function:
        return checked(self.kernel)

    @property
    def bounds(self) -> dict[str, float | None]:
        return {"": self.bound} if self.reference else {}

    def selection(self) -> Selection:
        part = self.part.name if self.part else ""
        return Selection(self.module, self.name, part, len(self.inputs), self._written)

    def encode(self, case: Case) -> bytes:
        return self._inputs.pack(*case)

    def restart(self) -> None:
        self._block[: len(self._blank)] = self._blank

    def answer(self, case: Case) -> bytes:
        self.restart()
        return self._call(case)

    def _call(self, inputs: Case) -> bytes:
        returned = self._run(self._block, *inputs)
        return self._answer.pack(returned or 0, *self._block[flight.STATUS : len(self._blank)])

    def _results(self, answer: bytes) -> tuple[int, list[int]]:
        returned, status, *written = self._answer.unpack(answer)
        return status, [returned] * self.returns + written

    def error(self, case: Case, answer: bytes) -> float | None:
        status, words = self._results(answer)
        if status or self.reference is None:
            return None
        expected = self.reference(*map(Quantity.exact, self.inputs, case))
        return max(map(Quantity.error, self.outputs, words, expected))

    def describe(self, answer: bytes) -> str:
        status, words = self._results(answer)
        return f"{self.show(self.outputs, words)}, status = {status:#x}"
