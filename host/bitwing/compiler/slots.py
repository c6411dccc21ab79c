"""Gives each variable a viper local. The first two are registers, and go to the busiest."""

from collections import Counter, defaultdict
from itertools import count

from bitwing.compiler.program import If, Let, Program, Statement, Variable, walk
from bitwing.compiler.schedule import Nested, is_compound, parts, reads

REGISTERS = 2
# In statements. Without it, a brief value that saves little would displace one that saves much.
_LEAST_SPAN = 4


class _Lifetimes:
    """Which variables are needed at the same time, for how long, and how often."""

    def __init__(self, program: Program, nested: Nested) -> None:
        self.nested = nested
        self.clashes: defaultdict[Variable, set[Variable]] = defaultdict(set)
        # The instructions that a register would save.
        self.saved: Counter[Variable] = Counter()
        self.span: Counter[Variable] = Counter()
        self.trace(program.body, set())
        for parameter in program.parameters:
            self.define(parameter, set(program.parameters))

    def define(self, variable: Variable, live: set[Variable]) -> None:
        self.saved[variable] += 1
        for other in live - {variable}:
            self.clashes[variable].add(other)
            self.clashes[other].add(variable)

    def trace(self, body: list[Statement], after: set[Variable]) -> set[Variable]:
        live = set(after)
        for statement in reversed(body):
            if isinstance(statement, If):
                live = self.trace(statement.then, live) | self.trace(statement.otherwise, live)
            elif isinstance(statement, Let):
                # A copy and its source hold the same value, so they may share a slot.
                self.define(
                    statement.target,
                    live - {statement.operands[0]} if statement.operation == "copy" else live,
                )
                live.discard(statement.target)
            for each in {statement, *parts(statement, self.nested)}:
                self.note_savings(each)
            live.update(reads(statement, self.nested))
            self.span.update(live)
        return live

    def note_savings(self, statement: Statement) -> None:
        """Beside an operand that is not a constant, a local in memory also costs a spill."""
        variables = [each for each in statement.operands if isinstance(each, Variable)]
        if not isinstance(statement, Let) or len(variables) != 2:
            saving = 1
        else:
            saving = 2 if any(is_compound(each, self.nested) for each in variables) else 3
        self.saved.update(dict.fromkeys(variables, saving))


def allocate(program: Program, nested: Nested) -> dict[Variable, int]:
    """Slots from zero. Parameter n arrives in slot n and stays there."""
    lifetimes = _Lifetimes(program, nested)
    parameters = program.parameters
    lets = [statement for statement in walk(program.body) if isinstance(statement, Let)]
    groups = {variable: [variable] for variable in (*parameters, *(let.target for let in lets))}

    def clashes(group: list[Variable]) -> set[Variable]:
        return set().union(*(lifetimes.clashes[variable] for variable in group))

    # A copy within one slot costs nothing.
    for let in lets:
        source = let.operands[0]
        if let.operation == "copy" and isinstance(source, Variable) and source in groups:
            kept, other = groups[source], groups[let.target]
            if kept is not other and clashes(kept).isdisjoint(other):
                kept += other
                groups.update(dict.fromkeys(other, kept))

    def worth(group: list[Variable]) -> float:
        saved = sum(lifetimes.saved[variable] for variable in group)
        return saved / (_LEAST_SPAN + sum(lifetimes.span[variable] for variable in group))

    slots = {member: slot for slot, first in enumerate(parameters) for member in groups[first]}
    for group in sorted(groups.values(), key=worth, reverse=True):
        if group[0] not in slots:
            taken = {slots.get(other) for other in clashes(group)}
            slots.update(dict.fromkeys(group, next(n for n in count() if n not in taken)))
    return slots
