"""Runs a program on CPython, a statement a line. It shares no pass with the viper back end.

Its ints do not wrap, so an overflow on the board shows as a mismatch. The source that it writes
holds only its own names and decimal numbers, whatever the program came from.
"""

from array import array
from collections.abc import Callable, Iterator
from typing import Any

from bitwing.compiler.program import Call, If, Let, Program, Return, Statement, Store, Value

_BINARY = ("+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=")
_FORMS = {
    **{symbol: f"{{}} {symbol} {{}}" for symbol in _BINARY},
    "copy": "{}",
    "neg": "-{}",
    "wrap": f"({{}} * {{}} + {1 << 31} & {(1 << 32) - 1}) - {1 << 31}",
    "outside": "not {1} <= {0} <= {2}",
    "nearer": "{1} if {0} < {1} else {2}",
    "load": "{}[{}]",
    "view": "memoryview({})[{}:]",
}


def plain(program: Program) -> Callable[..., Any]:
    """The program as a function of arrays of words, and ints."""
    names: dict[object, str] = {}
    scope: dict[str, Any] = {}

    def text(value: Value) -> str:
        return (
            f"({value:d})" if isinstance(value, int) else names.setdefault(value, f"v{len(names)}")
        )

    def given(value: object) -> str:
        name = f"given_{len(scope)}"
        scope[name] = value
        return name

    def lines(statement: Statement) -> Iterator[str]:
        operands = list(map(text, statement.operands))
        match statement:
            case If(_, then, otherwise):
                yield from (f"if {operands[0]}:", *block(then), "else:", *block(otherwise))
            case Return():
                yield f"return {', '.join(operands)}"
            case Store():
                yield "{}[{}] = {}".format(*operands)
            case Call(results, called):
                if called not in names:
                    names[called] = given(plain(called))
                call = f"{names[called]}({', '.join(operands)})"
                yield f"{', '.join(map(text, results))} = {call}" if results else call
            case Let(target, "table", words):
                yield f"{text(target)} = {given(array('i', words))}"  # type: ignore[type-var]
            case Let(target, operation):
                yield f"{text(target)} = {_FORMS[operation].format(*operands)}"

    def block(body: list[Statement]) -> list[str]:
        return [f" {line}" for statement in body for line in lines(statement)] or [" pass"]

    heading = f"def run({', '.join(map(text, program.parameters))}):"
    exec("\n".join([heading, *block(program.body)]), scope)
    run: Callable[..., Any] = scope["run"]
    return run


class PlainLoop:
    """As `NativeLoop`, which is far quicker but takes time to compile."""

    def __init__(self, program: Program) -> None:
        self._run = plain(program)

    def on(self, *arrays: "array[int]") -> Callable[[int], int]:
        """A function that makes so many calls on these arrays, and counts those without a fault."""

        def repeat(count: int) -> int:
            for n in range(count):
                try:
                    self._run(*arrays, n)
                except (ArithmeticError, IndexError, ValueError):
                    return n
            return count

        return repeat
