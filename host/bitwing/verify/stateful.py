"""A user's integer kernel. If it keeps a state in its block, its cases are sequences of calls."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bitwing.compiler.checked import KernelFault
from bitwing.compiler.lower import lowered
from bitwing.compiler.proof import Unproved, prove_reachable
from bitwing.verify.cases import separate_cases, separate_edges
from bitwing.verify.holding import hold_kernel
from bitwing.verify.operation import Case, FlightOperation
from bitwing_core import wire
from bitwing_core.fixed.words import ANY_WORD, HEADER_WORDS, KIND

# A case that ends with this extra word starts a sequence, from a blank block.
AFRESH = (1,)
MAX_CORNERS = 32
_LONGEST_HOLD = 1024
_AFRESH_SHARE = 0.2


@dataclass
class OwnOperation(FlightOperation):
    """One that takes only the inputs that it declares, and on which a proof is tried."""

    @cached_property
    def doubt(self) -> str:
        block = self._block[:]
        block[: len(self._blank)] = self._blank
        # The caller may have set any word that the kernel only reads, but for a part's constants.
        baked = range(HEADER_WORDS, len(block)) if self.part else ()
        unwritten = [
            (word, word) if at in baked or at == KIND else ANY_WORD for at, word in enumerate(block)
        ]
        inputs = [(quantity.low, quantity.high) for quantity in self.inputs]
        try:
            prove_reachable(lowered(self.kernel), block, unwritten, inputs)
        except Unproved as error:
            return str(error)
        return ""


@dataclass
class StatefulOperation(OwnOperation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.restart()

    def restart(self) -> None:
        super().restart()
        self._calls = 0

    def encode(self, case: Case) -> bytes:
        inputs = case[: len(self.inputs)]
        return super().encode(inputs) + (wire.CARRY_ON if inputs == case else wire.START_AFRESH)

    def answer(self, case: Case) -> bytes:
        inputs = case[: len(self.inputs)]
        if inputs != case:
            self.restart()
        self._calls += 1
        try:
            return self._call(inputs)
        except KernelFault as fault:
            raise fault.during(f"at call {self._calls:,} of a sequence") from None

    def _corners(self) -> list[Case]:
        """Each input at one end of its range: every such case, or a sample that has each end."""
        ends = [(quantity.low, quantity.high) for quantity in self.inputs]
        if 2 ** len(ends) <= MAX_CORNERS:
            return list(itertools.product(*ends))
        chooser = random.Random(0)
        mixed = [tuple(map(chooser.choice, ends)) for _ in range(MAX_CORNERS - 2)]
        return [*zip(*ends, strict=True), *mixed]

    def hold_extremes(self) -> None:
        self.restart()
        for corner in self._corners() if self.doubt else ():
            try:
                hold_kernel(self.kernel, self._block, corner)
            except KernelFault as fault:
                raise fault.during("with these inputs held from the first call") from None

    def sequence(self, count: int, chooser: random.Random) -> Iterator[Case] | None:
        """The edges in turn, and then stretches of held, swinging and random inputs."""
        edges = separate_edges(self)
        return itertools.islice(itertools.chain(edges, self._stretches(chooser)), count)

    def _stretches(self, chooser: random.Random) -> Iterator[Case]:
        corners = self._corners()
        while True:
            length = round(_LONGEST_HOLD ** chooser.random())
            first, second = chooser.choices([*corners, *separate_cases(self, 2, chooser)], k=2)
            swing = chooser.randint(1, length)
            held = [first] * length
            swinging = [second if n // swing % 2 else first for n in range(length)]
            cases = chooser.choice([held, swinging, list(separate_cases(self, length, chooser))])
            yield cases[0] + (AFRESH if chooser.random() < _AFRESH_SHARE else ())
            yield from cases[1:]
