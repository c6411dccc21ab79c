"""Orders a program's statements so that viper's few registers hold what is needed next."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from bitwing.compiler.program import Let, Statement, Store, Variable, branches, walk
from bitwing.compiler.schedule import Nested, is_compound, parts, reads, spoils

# Their operands are not worked out into registers, or may not be worked out at all.
_NOT_SPLIT = ("choice", "//", "%", "table")


def split_spills(body: list[Statement], nested: Nested) -> set[Variable]:
    """Where viper would spill one operand to work out the other, gives the first a statement.

    It returns those values. Each is worth a statement only if it gets a register.
    """
    split = set()

    def before(statement: Statement) -> Iterator[Let]:
        if isinstance(statement, Let) and statement.operation in _NOT_SPLIT:
            return
        inner = [nested[each] for each in statement.operands if is_compound(each, nested)]
        if len(inner) == 1:
            yield from before(inner[0])
        elif len(inner) == 2 == len(statement.operands) and isinstance(statement, Let):
            # A register can be the right operand for nothing.
            first = inner[1] if statement.operation in ("-", "<<", ">>") else max(inner, key=size)
            split.add(first.target)
            del nested[first.target]
            yield from before(first)
            yield first

    def size(let: Let) -> int:
        return len(list(parts(let, nested)))

    def rewrite(statements: list[Statement]) -> None:
        statements[:] = [made for each in statements for made in (*before(each), each)]
        for branch in branches(statements):
            rewrite(branch)

    rewrite(body)
    return split


def rejoin(body: list[Statement], nested: Nested, unwanted: set[Variable]) -> None:
    """Nests each of these values again, if the very next statement uses it."""
    for statement, following in pairwise(body):
        match statement:
            case Let(target) if target in unwanted and target in reads(following, nested):
                nested[target] = statement
    body[:] = [each for each in body if not (isinstance(each, Let) and each.target in nested)]
    for branch in branches(body):
        rejoin(branch, nested, unwanted)


def sink(body: list[Statement], nested: Nested, in_registers: set[Variable]) -> None:
    """Moves each value to just before its first use, and into a branch if only that uses it.

    One that is made from a parameter in a register stays, so that the register is soon free.
    """
    uses = _uses(body, nested)
    pending = [body]
    while pending:
        statements = pending.pop()
        placed: list[_Placed] = []
        for statement in reversed(statements):
            new = _Placed(statement, nested)
            if in_registers.isdisjoint(new.uses):
                _place(new, placed, uses)
            else:
                placed.insert(0, new)
        statements[:] = [each.statement for each in placed]
        pending += branches(statements)


def _uses(body: list[Statement], nested: Nested) -> Counter[Variable]:
    return Counter(value for each in walk(body) for value in reads(each, nested))


class _Placed:
    """A statement, with what it and its branches read and store."""

    def __init__(self, statement: Statement, nested: Nested) -> None:
        self.statement = statement
        self.sides = [(side, _uses(side, nested)) for side in branches([statement])]
        self.uses = sum((uses for _, uses in self.sides), Counter(reads(statement, nested)))
        self.stores = [each for each in walk([statement]) if isinstance(each, Store)]
        self.loads = [each for each in parts(statement, nested) if each.operation == "load"]

    def must_follow(self, value: Variable, loads: list[Let]) -> bool:
        """Whether it uses the value, or may change a word that the value is made from."""
        spoiled = (spoils(store, load) for load in loads for store in self.stores)
        return value in self.uses or any(spoiled)


def _place(new: _Placed, later: list[_Placed], uses: Counter[Variable]) -> None:
    """Puts a statement among those that come after it."""
    let = new.statement
    # A copy may be one of several that set its target.
    if isinstance(let, Let) and let.operation != "copy":
        for at, following in enumerate(later):
            if not following.must_follow(let.target, new.loads):
                continue
            for side, side_uses in following.sides:
                if side_uses[let.target] == uses[let.target]:
                    side.insert(0, let)
                    side_uses.update(new.uses)
                    following.uses.update(new.uses)
                    return
            later.insert(at, new)
            return
    later.insert(0, new)
