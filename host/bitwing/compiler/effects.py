"""Which words of its block a kernel reads and writes."""

from collections import defaultdict

from bitwing.compiler.expand import expanded
from bitwing.compiler.program import Let, Program, Statement, Store, fixed_place, walk
from bitwing.compiler.source import KernelError
from bitwing_core.control import layout as at
from bitwing_core.control.sensors import screen_inputs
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


def tick_may_not_write(place: int) -> str:
    """Why, for a place that is not part of the state."""
    names = {signal.place: signal.name for signal in at.SIGNALS}
    what = f"the input {names[place]}" if place in names else "a constant"
    return (
        f"word {place} is {what}, which a tick may not change. "
        f"Keep your state in the {at.INPUTS - at.SPARE} words at SPARE"
    )


def refuse_stray_stores(tick: Program) -> None:
    """A log holds the inputs as the tick left them, and the constants as they were baked."""
    if [parameter.pointer for parameter in tick.parameters] != [True]:
        raise KernelError(f"{tick.place}: a tick takes only its block, as Words")
    for store in walk(tick.body):
        if not isinstance(store, Store) or any(f is screen_inputs for f, _ in store.lines):
            continue
        place = fixed_place(*store.operands[:2])
        if place is not None and not STATUS <= place < at.INPUTS:
            innermost, *callers = reversed(store.lines)
            called = "".join(f"\n  called from {line}" for line in callers)
            raise KernelError(f"{innermost}: {tick_may_not_write(place)}{called}")
