"""Reads a word from the block again at each use, so that a long state needs few locals."""

from dataclasses import replace

from bitwing.compiler.program import If, Let, Program, Statement, Store, Value, Variable, walk


def reloading(program: Program) -> Program:
    """Of a program that has been expanded. What is left unused is for `prune` to drop."""
    return replace(program, body=_Homes(program.parameters[0]).rewrite(program.body))


class _Homes:
    """Which place of the block holds each value, or else which local has taken it over."""

    def __init__(self, block: Variable) -> None:
        self.block = block
        self.places: dict[Value, int] = {}
        self.saved: dict[Value, Variable] = {}
        self.made: list[Statement] = []

    def rewrite(self, body: list[Statement]) -> list[Statement]:
        for statement in body:
            operands = tuple(map(self.current, statement.operands))
            self.save([each for each in walk([statement]) if isinstance(each, Store)])
            if isinstance(statement, If):
                sides = self.within(statement.then), self.within(statement.otherwise)
                self.made.append(If(operands, *sides))
                continue
            self.made.append(replace(statement, operands=operands))
            match statement:
                case Store((self.block, int(place), Variable() as value)):
                    self.places[value] = place
                case Let(target, "load", (self.block, int(place))):
                    self.places[target] = place
        return self.made

    def within(self, branch: list[Statement]) -> list[Statement]:
        inner = _Homes(self.block)
        inner.places, inner.saved = dict(self.places), dict(self.saved)
        return inner.rewrite(branch)

    def current(self, value: Value) -> Value:
        return (
            self.load(self.places[value]) if value in self.places else self.saved.get(value, value)
        )

    def load(self, place: int) -> Variable:
        self.made.append(Let(word := Variable(), "load", (self.block, place)))
        return word

    def save(self, stores: list[Store]) -> None:
        """Takes out of the block each value that these may overwrite."""
        fixed = {each.operands[1] for each in stores}
        is_known = all(each.operands[0] is self.block for each in stores)
        is_known = is_known and all(isinstance(index, int) for index in fixed)
        for value, place in list(self.places.items()) if stores else ():
            if place in fixed or not is_known:
                self.saved[value] = self.load(place)
                del self.places[value]
