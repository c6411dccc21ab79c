"""A kernel with its helpers inlined and its loops unrolled: one operation a statement."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bitwing.compiler.source import Line
from bitwing_core.fixed.words import Stated

# The kernel's line, and then that of each helper on the way to a statement.
Lines = tuple[Line, ...]


@dataclass(eq=False)
class Variable:
    """A word, or the address of words. Once it has been read, it does not change.

    Until its scale is chosen, a `real` one stands for a real number.
    """

    pointer: bool = False
    made_by: tuple[object, ...] = ()
    real: bool = False


Value = int | Variable


@dataclass(eq=False)
class Let:
    """`operation` is a Python operator, or one of these:

    neg, copy           of its operand
    outside, nearer     of a value and two ends, as in `bitwing_core.fixed.words`
    wrap                the low word of a product
    load, view          of some words and an index
    table               the address of its operands, which are constants
    choice              of a test and two flags; only back ends make it, in `conditions`
    """

    target: Variable
    operation: str
    operands: tuple[Value, ...]
    lines: Lines = ()


@dataclass(eq=False)
class Call:
    """Runs another program, and takes what it returns."""

    targets: tuple[Variable, ...]
    program: "Program"
    operands: tuple[Value, ...]
    lines: Lines = ()


@dataclass(eq=False)
class Store:
    """The operands are the words, the index and the value."""

    operands: tuple[Value, ...]
    lines: Lines = ()


@dataclass(eq=False)
class Return:
    operands: tuple[Value, ...]
    lines: Lines = ()


@dataclass(eq=False)
class If:
    operands: tuple[Value, ...]
    then: "list[Statement]" = field(default_factory=list)
    otherwise: "list[Statement]" = field(default_factory=list)


Statement = Let | Call | Store | Return | If


@dataclass(eq=False)
class Program:
    """`stated` is for a hand-scaled helper, whose ranges the prover takes on trust."""

    name: str
    place: str
    parameters: list[Variable]
    body: list[Statement]
    stated: Stated | None = None

    @property
    def result_count(self) -> int:
        """How many words it returns."""
        returns = (each for each in walk(self.body) if isinstance(each, Return))
        return next((len(each.operands) for each in returns), 0)


def walk(body: list[Statement]) -> Iterator[Statement]:
    """Every statement in the order of the source, those within branches too."""
    for statement in body:
        yield statement
        if isinstance(statement, If):
            yield from walk(statement.then)
            yield from walk(statement.otherwise)


def branches(body: list[Statement]) -> list[list[Statement]]:
    """Both sides of each of these statements that is a test."""
    return [side for each in body if isinstance(each, If) for side in (each.then, each.otherwise)]


def targets(statement: Statement) -> tuple[Variable, ...]:
    """The variables that it sets."""
    if isinstance(statement, Let):
        return (statement.target,)
    return statement.targets if isinstance(statement, Call) else ()


def depth(body: list[Statement]) -> int:
    """Of its most deeply nested branch."""
    return max((1 + depth(branch) for branch in branches(body)), default=0)


def unset_reads(program: Program) -> list[Variable]:
    """The variables that some way through the branches reads before it has set them."""
    unset: list[Variable] = []
    known = set(program.parameters)

    def trace(body: list[Statement]) -> set[Variable] | None:
        """What the statements set, or None if they return."""
        added: set[Variable] = set()
        returns = False
        for statement in body:
            read = (each for each in statement.operands if isinstance(each, Variable))
            unset.extend(each for each in read if each not in known)
            new = set(targets(statement))
            if isinstance(statement, If):
                sides = [trace(statement.then), trace(statement.otherwise)]
                onward = [side for side in sides if side is not None]
                new = set.intersection(*onward) if onward else set()
                returns = returns or not onward
            returns = returns or isinstance(statement, Return)
            added |= new - known
            known.update(new)
        known.difference_update(added)
        return None if returns else added

    trace(program.body)
    return list(dict.fromkeys(unset))


def fixed_place(words: Value, index: Value) -> int | None:
    """The word's place in the array that the kernel was given, or None if that is computed."""
    if not isinstance(index, int) or not isinstance(words, Variable):
        return None
    match words.made_by:
        case ("view", Variable() as whole, int(start)):
            return fixed_place(whole, start + index)
        case ():
            return index
    return None
