"""A tick's integer program as C: the limit of what any compiler of it could reach."""

from array import array
from collections.abc import Iterator, Sequence

from bitwing.compiler.expand import expanded
from bitwing.compiler.program import If, Let, Program, Statement, Store, Value, targets, walk
from bitwing.compiler.real.tick import Tick
from bitwing.errors import BoardError
from bitwing.profiles import Emulator
from bitwing.virtual.bare import BareCore
from bitwing_core.control.layout import INPUTS

# C's division rounds towards zero, and Python's down.
_FLOORED = """
static inline int quotient(int a, int b) { return a / b - (a % b && (a ^ b) < 0); }
static inline int remainder(int a, int b) { return a - quotient(a, b) * b; }
"""
_FORMS = {
    "copy": "{}",
    "neg": "-{}",
    "wrap": "(unsigned){} * {}",
    "outside": "(unsigned){0} - {1} > (unsigned){2} - {1}",
    "//": "quotient({}, {})",
    "%": "remainder({}, {})",
    "load": "{}[{}]",
    "view": "{} + {}",
}


def c_source(tick: Program) -> str:
    """A function named `run`, which takes the block."""
    program = expanded(tick)
    made = dict.fromkeys(each for statement in walk(program.body) for each in targets(statement))
    names: dict[Value, str] = {program.parameters[0]: "block"}
    names |= {variable: f"v{n}" for n, variable in enumerate(made)}

    def lines(body: list[Statement]) -> Iterator[str]:
        for statement in body:
            operands = [names.get(each) or f"((int){each})" for each in statement.operands]
            match statement:
                case If(_, then, otherwise):
                    yield f"if ({operands[0]}) {{"
                    yield from (*lines(then), "} else {", *lines(otherwise), "}")
                case Store():
                    yield "{}[{}] = {};".format(*operands)
                case Let(target, "table"):
                    yield f"{{ static int words[] = {{{', '.join(operands)}}};"
                    yield f"{names[target]} = words; }}"
                case Let(target, operation):
                    form = _FORMS.get(operation, f"{{}} {operation} {{}}")
                    yield f"{names[target]} = {form.format(*operands)};"

    declarations = (f"int {'*' if each.pointer else ''}{names[each]};" for each in made)
    return "\n".join([_FLOORED, "void run(int *block) {", *declarations, *lines(program.body), "}"])


def instructions_in_c(
    emulator: Emulator, tick: Tick, start: "array[int]", inputs: Sequence[bytes]
) -> float:
    """The mean count for a tick, compiled with -O2. It must give the desktop's bits."""
    core = BareCore(emulator, c_source(tick.program))
    block = start[:]
    total = 0
    for each in inputs:
        words = array("i", each)
        block[INPUTS : INPUTS + len(words)] = words
        result, count = core.run(bytes(block))
        tick.run(block)
        if result != bytes(block):
            raise BoardError(f"as C, {tick.name} differs from the desktop on the {emulator.core}")
        total += count
    return total / len(inputs)
