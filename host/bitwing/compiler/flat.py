"""Writes a kernel as one flat Python function, which Numba compiles quickly."""

from bitwing.compiler.expand import expanded
from bitwing.compiler.lower import lower
from bitwing.compiler.program import If, Let, Return, Statement, Store, Value, Variable
from bitwing.compiler.schedule import nest, prune
from bitwing.compiler.source import WORD_MAX, WORD_MIN, Function, KernelError

_FORMS = {
    "copy": "{}",
    "neg": "(0 - {})",
    "wrap": f"(({{}} * {{}} + {1 << 31} & {(1 << 32) - 1}) - {1 << 31})",
    "outside": "int(not {1} <= {0} <= {2})",
    **{symbol: f"int({{}} {symbol} {{}})" for symbol in ("<", "<=", ">", ">=", "==", "!=")},
}
# What is not zero where a board would differ, from the result {0} and the operands.
_OVERFLOW = f"{{0}} + {-WORD_MIN} >> 32"
_BAD_COUNT = "{2} >> 5"
_NEGATIVE_INDEX = "{2} >> 31"
_FAULTS = {
    **dict.fromkeys(("+", "-", "*", "neg"), _OVERFLOW),
    "<<": f"{_OVERFLOW} | {_BAD_COUNT}",
    ">>": _BAD_COUNT,
    "//": f"{_OVERFLOW} | int({{1}} ^ {{2}} < 0) & int(abs({{1}} - {{2}}) - 1 > {WORD_MAX})",
    "outside": "int({2} > {3})",
    "load": _NEGATIVE_INDEX,
    "view": _NEGATIVE_INDEX,
}
# Python parses 200 nested brackets, and an operation may take several.
_MAX_DEPTH = 50
_RAISE = "if fault: raise OverflowError"


def flat_function(kernel: Function, name: str, guarded: bool) -> str:
    """A view becomes an offset into the array that it came from.

    If `guarded`, it raises where a board would differ. It does not say why: `checked` does.
    """
    program = expanded(lower(kernel))
    body = prune(program.body, set())
    nested = {} if guarded else nest(body, _MAX_DEPTH)
    names = {parameter: f"v{n}" for n, parameter in enumerate(program.parameters)}
    arrays = {parameter: names[parameter] for parameter in program.parameters if parameter.pointer}

    def array(words: Value) -> str:
        assert isinstance(words, Variable)
        return array(nested[words].operands[0]) if words in nested else arrays[words]

    def text(value: Value) -> str:
        if isinstance(value, int):
            return f"({value})"
        if value in nested:
            return expression(nested[value])
        return "0" if value.pointer and value in program.parameters else names[value]

    def element(words: Value, index: Value) -> str:
        return f"{array(words)}[{text(words)} + {text(index)}]"

    def expression(let: Let) -> str:
        if let.operation == "load":
            return element(*let.operands)
        symbol = "+" if let.operation == "view" else let.operation
        form = _FORMS.get(symbol, f"({{}} {symbol} {{}})")
        if guarded and symbol in ("<<", ">>"):
            form = f"({{}} {symbol} ({{}} & 31))"
        return form.format(*map(text, let.operands))

    def guard(operation: str, result: str, operands: tuple[Value, ...]) -> list[str]:
        """A fault is noted without a branch, which would make Numba far slower to compile."""
        if not guarded or operation not in _FAULTS:
            return []
        if _FAULTS[operation] in (_BAD_COUNT, _NEGATIVE_INDEX) and isinstance(operands[1], int):
            return []
        return [f"fault |= {_FAULTS[operation].format(result, *map(text, operands))}"]

    def lines(statement: Statement) -> list[str]:
        first = statement.operands[0]
        match statement:
            case If(_, then, otherwise):
                return [f"if {text(first)}:", *block(then), "else:", *block(otherwise)]
            case Return():
                return [_RAISE, f"return {text(first)}"]
            case Store((words, index, value)):
                return [
                    *guard("load", "", statement.operands),
                    f"{element(words, index)} = {text(value)}",
                ]
        assert isinstance(statement, Let)
        target = statement.target
        if target.pointer and arrays.setdefault(target, array(first)) != array(first):
            raise KernelError(
                f"{program.place}: a name may not hold one array on one path and another on another"
            )
        result = names.setdefault(target, f"v{len(names)}")
        check = guard(statement.operation, result, statement.operands)
        return [f"{result} = {expression(statement)}", *check]

    def block(statements: list[Statement]) -> list[str]:
        return [f"    {line}" for each in statements for line in lines(each)] or ["    pass"]

    heading = f"def {name}({', '.join(names.values())}):"
    return "\n".join([heading, "    fault = 0", *block(body), f"    {_RAISE}", "    return 0"])
