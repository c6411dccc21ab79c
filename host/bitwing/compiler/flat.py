"""Writes a kernel as one flat Python function, which Numba compiles quickly."""

from bitwing.compiler.lower import lower
from bitwing.compiler.program import If, Let, Return, Statement, Store, Value, Variable
from bitwing.compiler.schedule import nest, prune
from bitwing.compiler.source import Function, KernelError

_FORMS = {
    "copy": "{}",
    "neg": "(-{})",
    "wrap": f"(({{}} * {{}} + {1 << 31} & {(1 << 32) - 1}) - {1 << 31})",
    "outside": "int(not {1} <= {0} <= {2})",
    **{symbol: f"int({{}} {symbol} {{}})" for symbol in ("<", "<=", ">", ">=", "==", "!=")},
}


def flat_function(kernel: Function, name: str) -> str:
    """A view becomes an offset into the array that it came from."""
    program = lower(kernel)
    body = prune(program.body, set())
    nested = nest(body)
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
        return _FORMS.get(symbol, f"({{}} {symbol} {{}})").format(*map(text, let.operands))

    def lines(statement: Statement) -> list[str]:
        first = statement.operands[0]
        match statement:
            case If(_, then, otherwise):
                return [f"if {text(first)}:", *block(then), "else:", *block(otherwise)]
            case Return():
                return [f"return {text(first)}"]
            case Store((words, index, value)):
                return [f"{element(words, index)} = {text(value)}"]
        assert isinstance(statement, Let)
        target = statement.target
        if target.pointer and arrays.setdefault(target, array(first)) != array(first):
            raise KernelError(
                f"{program.place}: a name may not hold one array on one path and another on another"
            )
        return [f"{names.setdefault(target, f'v{len(names)}')} = {expression(statement)}"]

    def block(statements: list[Statement]) -> list[str]:
        return [f"    {line}" for each in statements for line in lines(each)] or ["    pass"]

    return "\n".join([f"def {name}({', '.join(names.values())}):", *block(body)])
