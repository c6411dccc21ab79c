"""Which words of its block a kernel reads and writes."""

from collections import defaultdict

from bitwing.compiler.expand import expanded
from bitwing.compiler.program import Let, Program, Statement, Store, fixed_place, walk
from bitwing_core.fixed.words import STATUS


def keeps_state(program: Program) -> bool:
    """Whether a call may read what an earlier one wrote. Setting a flag does not count."""
    statements = list(walk(expanded(program).body))
    users: defaultdict[object, list[Statement]] = defaultdict(list)
    for statement in statements:
        for operand in statement.operands:
            users[operand].append(statement)

    def place(statement: Statement) -> int | None:
        return fixed_place(*statement.operands[:2])

    def sets_flag(user: Statement) -> bool:
        if not isinstance(user, Let) or user.operation != "|":
            return False
        return all(isinstance(each, Store) and place(each) == STATUS for each in users[user.target])

    written = {place(each) for each in statements if isinstance(each, Store)}
    loads = [each for each in statements if isinstance(each, Let) and each.operation == "load"]
    read = {
        place(load)
        for load in loads
        if place(load) != STATUS or not all(map(sets_flag, users[load.target]))
    }
    return bool(written and read and (written & read or None in written | read))
