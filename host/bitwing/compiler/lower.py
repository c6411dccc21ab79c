"""Turns an integer kernel into a program."""

import inspect
from functools import cache

from bitwing.compiler.frame import Frame, results_of
from bitwing.compiler.paths import Path, Refusal, word
from bitwing.compiler.program import Let, Program, Return, Statement, Value, Variable, unset_reads
from bitwing.compiler.source import Function, base_type, is_pointer, place_of


def lower(kernel: Function, /, **fixed: object) -> Program:
    """The kernel as a program, or a `KernelError` with the line that viper would get wrong.

    A parameter that is `fixed` to a value here is a constant, and not one of the program's.
    """
    body: list[Statement] = []
    path = Path(body)
    frame = Frame(kernel, path.cursor)
    node = frame.node
    with frame.blame(node):
        names = {}
        for name in (each.arg for each in node.args.args if each.arg not in fixed):
            if not is_pointer(kernel, name) and base_type(kernel, name) is not int:
                raise Refusal(f"annotate `{name}` as int or Words")
            names[name] = Variable(is_pointer(kernel, name))
        path.names = {**names, **fixed}
        if node.args.defaults or len(path.names) != len(inspect.signature(kernel).parameters):
            raise Refusal("viper takes only plain positional parameters, with no defaults")
        results = results_of(frame.run(node.body, path))
        if any(value is not None for _, value in results):
            for end, value in results:
                if not isinstance(value, Value):
                    raise Refusal("a kernel returns one int on every path, or nothing on any")
                end.body.append(Return((word(value),), path.cursor.lines))
    program = Program(kernel.__name__, place_of(kernel), list(names.values()), body)
    # After a long run of exits, only a flag tells that these have been set.
    body[:0] = [Let(each, "copy", (0,)) for each in unset_reads(program) if not each.pointer]
    return program


@cache
def lowered(kernel: Function) -> Program:
    """The same, made once. No pass changes the program that it is given."""
    return lower(kernel)
