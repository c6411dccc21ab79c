"""Extends the proof of one call to any number of them, through the state that each leaves."""

from collections.abc import Sequence

from bitwing.compiler.program import Program, walk
from bitwing.compiler.proof.intervals import LEAST, MOST, Interval, hull, text, within
from bitwing.compiler.proof.knowledge import Address, Array, Word
from bitwing.compiler.proof.prover import Prover, Unproved

_POWERS = {sign * (1 << bits) for bits in range(31) for sign in (1, -1)} | {LEAST, 0, MOST}
# A state's range is first widened to the program's own constants, and later only to powers of two.
_CAREFUL_ROUNDS, _MOST_ROUNDS = 64, 400


def _one_call(program: Program, block: Sequence[Interval], inputs: Sequence[Interval]) -> Prover:
    prover = Prover(program)
    prover.run([Address(Array(list(map(Word, block))), (0, 0)), *map(Word, inputs)])
    return prover


def prove(program: Program, block: Sequence[Interval], inputs: Sequence[Interval] = ()) -> None:
    """Shows that a call on words within these ranges is safe, and leaves the block within them.

    So any number of calls is safe. Raises `Unproved` if it cannot show that.
    """
    prover = _one_call(program, block, inputs)
    for place, left in prover.left.items():
        if not within(left, block[place.at]):
            reason = f"word {place.at} may become {text(left)}; it must be {text(block[place.at])}"
            raise prover.unproved(prover.stored_at[place], reason)


def prove_reachable(
    program: Program,
    start: Sequence[int],
    unwritten: Sequence[Interval],
    inputs: Sequence[Interval],
) -> None:
    """The same for a block with no declared ranges, by finding some that no call can leave.

    A word that the program writes begins as in `start`. Any other lies within `unwritten`.
    """
    block = [(word, word) for word in start]
    written = _settle(program, block, inputs)
    block = [block[at] if at in written else each for at, each in enumerate(unwritten)]
    # The wider ranges may open the way to more stores, and their words too begin as in `start`.
    while late := _settle(program, block, inputs) - written:
        written |= late
        for at in late:
            block[at] = hull(block[at], (start[at], start[at]))


def _settle(program: Program, block: list[Interval], inputs: Sequence[Interval]) -> set[int]:
    """Widens the block's ranges until no call leaves them. Returns the places written."""
    constants = {each for statement in walk(program.body) for each in statement.operands}
    marks = _POWERS | {each for each in constants if isinstance(each, int)}
    for rounds in range(_MOST_ROUNDS):
        left = _one_call(program, block, inputs).left
        grown = {place.at: now for place, now in left.items() if not within(now, block[place.at])}
        if not grown:
            return {place.at for place in left}
        for at, now in grown.items():
            block[at] = _widened(block[at], now, marks if rounds < _CAREFUL_ROUNDS else _POWERS)
    raise Unproved(f"{program.place}: no range was found that its state stays in")


def _widened(before: Interval, now: Interval, marks: set[int]) -> Interval:
    low, high = before
    if now[0] < low:
        low = max(mark for mark in marks if mark <= now[0])
    if now[1] > high:
        high = min(mark for mark in marks if mark >= now[1])
    return low, high
