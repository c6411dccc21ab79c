"""Runs a program on CPython, a statement a line. It shares no pass with the viper back end.

Its ints do not wrap, so an overflow on the board shows as a mismatch. The source that it writes
holds only its own names and decimal numbers, whatever the program came from.
"""

from array import array
from collections.abc import Callable, Iterator
from typing import Any

from bitwing.compiler.program import Call, If, Let, Program, Return, Statement, Store, Value

_BINARY = ("+", "-", "*", "//", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=")
_MASK = (1 << 32) - 1


def _wrapped(form: str) -> str:
    return f"(({form}) + {1 << 31} & {_MASK}) - {1 << 31}"


_FORMS = {
    **{symbol: f"{{}} {symbol} {{}}" for symbol in _BINARY},
    "copy": "{}",
    "neg": "-{}",
    "wrap": _wrapped("{} * {}"),
    "outside": "not {1} <= {0} <= {2}",
    "nearer": "{1} if {0} < {1} else {2}",
    "load": "{}[{}]",
    "store": "{}[{}] = {}",
    "view": "memoryview({})[{}:]",
}
# A negative index becomes one that is too large.
_WRAPPING_FORMS = {
    **_FORMS,
    **{operation: _wrapped(_FORMS[operation]) for operation in ("+", "-", "*", "neg")},
    "<<": _wrapped("{} << ({} & 31)"),
    ">>": "{} >> ({} & 31)",
    "//": "{0} // divisor({0}, {1})",
    "%": "{0} % divisor({0}, {1})",
    "outside": f"{{0}} - {{1}} & {_MASK} > {{2}} - {{1}} & {_MASK}",
    "load": f"{{}}[{{}} & {_MASK}]",
    "store": f"{{}}[{{}} & {_MASK}] = {{}}",
    "view": "view({}, {})",
}


def _divisor(numerator: int, denominator: int) -> int:
    if numerator == -1 << 31 and denominator == -1:
        raise OverflowError
    return denominator


def _view(words: "array[int]", start: int) -> memoryview:
    if start < 0:
        raise IndexError
    return memoryview(words)[start:]


def plain(program: Program) -> Callable[..., Any]:
    """The program as a function of arrays of words, and ints."""
    return _function(program, _FORMS)


def _function(program: Program, forms: dict[str, str]) -> Callable[..., Any]:
    names: dict[object, str] = {}
    scope: dict[str, Any] = {"divisor": _divisor, "view": _view}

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
                yield forms["store"].format(*operands)
            case Call(results, called):
                if called not in names:
                    names[called] = given(_function(called, forms))
                call = f"{names[called]}({', '.join(operands)})"
                yield f"{', '.join(map(text, results))} = {call}" if results else call
            case Let(target, "table", words):
                yield f"{text(target)} = {given(array('i', words))}"  # type: ignore[type-var]
            case Let(target, operation):
                yield f"{text(target)} = {forms[operation].format(*operands)}"

    def block(body: list[Statement]) -> list[str]:
        return [f" {line}" for statement in body for line in lines(statement)] or [" pass"]

    heading = f"def run({', '.join(map(text, program.parameters))}):"
    exec("\n".join([heading, *block(program.body)]), scope)
    run: Callable[..., Any] = scope["run"]
    return run


class PlainLoop:
    """As `NativeLoop`, which is far quicker but takes time to compile."""

    _forms = _FORMS

    def __init__(self, program: Program) -> None:
        self._run = _function(program, self._forms)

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


class WrappingLoop(PlainLoop):
    """For a program that is not proved. Its words wrap, so it gives just what `NativeLoop` does."""

    _forms = _WRAPPING_FORMS
