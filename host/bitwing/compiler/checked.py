"""Runs a kernel on CPython as written, with a check wherever 32-bit viper could differ."""

import ast
import builtins
import inspect
import traceback
from functools import cache, partial, wraps
from typing import Any, NoReturn

from bitwing.compiler.source import WORD_MAX, WORD_MIN, Function, definition, place_of
from bitwing.errors import CheckError
from bitwing_core.fixed.words import SMALL_MAX, outside, view, wrapping_product


class KernelFault(CheckError):
    """For these inputs the board would give a wrong result, or use the heap.

    For a wrong result, `__cause__` is the `OverflowError`, `IndexError` or `ZeroDivisionError`.
    """

    def during(self, when: str) -> "KernelFault":
        """The same fault, saying when it came."""
        return KernelFault(f"{self}\n  {when}")


def _overflow(value: int) -> NoReturn:
    raise OverflowError(f"{value} does not fit in 32 bits")


def _count(bits: int) -> int:
    if not 0 <= bits < 32:
        raise OverflowError(f"a shift by {bits} differs between processors")
    return bits


def _index(container: object, index: int) -> int:
    if index < 0 and not isinstance(container, tuple):
        raise IndexError(f"index {index} is negative")
    return index


def _view(words: Any, start: int) -> Any:
    return view(words, _index(words, start))


def _outside(value: int, low: int, high: int) -> bool:
    if low > high:
        raise OverflowError(f"the limits {low} and {high} are the wrong way round")
    return outside(value, low, high)


def _divide(numerator: int, divisor: int) -> int:
    # MicroPython rounds down by moving the numerator away from zero first (py/smallint.c).
    if (numerator < 0) != (divisor < 0) and abs(numerator) + abs(divisor) - 1 > WORD_MAX:
        raise OverflowError(f"viper overflows in {numerator} // {divisor}")
    return numerator // divisor


def _abs(value: int) -> int:
    return abs(value) if value > WORD_MIN else _overflow(-value)


_GUARDED: dict[object, Function] = {
    abs: _abs,
    view: _view,
    outside: _outside,
    wrapping_product: wrapping_product,
}


def _callee(function: Any) -> Any:
    """The checked form of whatever a kernel calls."""
    if inspect.ismethod(function):
        return partial(_callee(function.__func__), function.__self__)
    if function in _GUARDED:
        return _GUARDED[function]
    return _instrumented(function) if inspect.isfunction(function) else function


def _attribute(holder: object, name: str) -> Any:
    member = getattr(type(holder), name, None)
    if isinstance(holder, tuple) and isinstance(member, property):
        return _callee(member.fget)(holder)
    return getattr(holder, name)


_CHECKS = {
    f"_{check.__name__}": check
    for check in (_overflow, _count, _index, _divide, _callee, _attribute)
}
_WITHIN_WORD = f"(__word if {WORD_MIN} <= (__word := 0) <= {WORD_MAX} else __overflow(__word))"
_UNKNOWN = object()


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(check: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_load(check), list(arguments), [])


class _Instrument(ast.NodeTransformer):
    def __init__(self, function: Function) -> None:
        self.locals = function.__code__.co_varnames
        self.scope = vars(builtins) | function.__globals__ | _CHECKS

    def fixed(self, node: ast.expr) -> Any:
        """The value of a global name, or of a chain of attributes from one."""
        match node:
            case ast.Name(name) if name not in self.locals:
                return self.scope.get(name, _UNKNOWN)
            case ast.Attribute(owner, name) if (holder := self.fixed(owner)) is not _UNKNOWN:
                return getattr(holder, name, _UNKNOWN)
        return _UNKNOWN

    def within_word(self, node: ast.expr, source: ast.expr) -> ast.expr:
        guard: Any = ast.parse(_WITHIN_WORD, mode="eval").body
        for part in ast.walk(guard):
            ast.copy_location(part, source)
        guard.test.comparators[0].value = node
        return guard  # type: ignore[no-any-return]

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        fixed = node.right.value if isinstance(node.right, ast.Constant) else None
        if isinstance(node.op, ast.LShift | ast.RShift) and fixed not in range(32):
            node.right = _call("__count", node.right)
        if isinstance(node.op, ast.FloorDiv):
            return self.within_word(_call("__divide", node.left, node.right), node)
        grows = isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.LShift)
        return self.within_word(node, node) if grows else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return self.within_word(node, node) if isinstance(node.op, ast.USub) else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = self.fixed(node.func)
        self.generic_visit(node)
        if function is _UNKNOWN:
            node.func = _call("__callee", node.func)
        else:
            node.func = _load(f"__helper_{len(self.scope)}")
            self.scope[node.func.id] = _callee(function)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """The target's array and index are worked out once, as Python does."""
        steps: list[tuple[str, ast.expr]] = []
        target = ast.unparse(node.target)
        if isinstance(node.target, ast.Subscript):
            steps = [("__array", node.target.value), ("__place", node.target.slice)]
            target = "__array[__place]"
        current = ast.parse(target, mode="eval").body
        steps.append((target, ast.BinOp(current, node.op, node.value)))
        statements: list[Any] = [ast.parse(f"{name} = 0").body[0] for name, _ in steps]
        for part in (part for tree in (*statements, current) for part in ast.walk(tree)):
            ast.copy_location(part, node)
        for statement, (_, value) in zip(statements, steps, strict=True):
            statement.value = ast.copy_location(value, node)
        return [self.visit(statement) for statement in statements]

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        match node.slice:
            case ast.Slice():
                return node
            case ast.Constant(int(index)) if index >= 0:
                return node
        node.value = ast.NamedExpr(ast.Name("__indexed", ast.Store()), node.value)
        node.slice = _call("__index", _load("__indexed"), node.slice)
        return node

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        """Fix constants, as the compiler does."""
        value = self.fixed(node)
        if type(value) is int:
            return ast.copy_location(ast.Constant(value), node)
        if value is _UNKNOWN and isinstance(node, ast.Attribute):
            read = _call("__attribute", self.visit(node.value), ast.Constant(node.attr))
            return ast.copy_location(read, node)
        return node

    visit_Attribute = visit_Name


@cache
def _instrumented(function: Function) -> Function:
    node, instrument = definition(function), _Instrument(function)
    body = instrument.visit(ast.Module(node.body, [])).body
    # The heading is not run again, since its names may be those of a class.
    heading: Any = ast.parse(f"def {node.name}{_bare_parameters(function)}: pass")
    heading.body[0].body = body
    code = compile(ast.fix_missing_locations(heading), function.__code__.co_filename, "exec")
    made: dict[str, Any] = {}
    exec(code, instrument.scope, made)
    rebuilt = made[node.name]
    rebuilt.__defaults__ = function.__defaults__
    rebuilt.__kwdefaults__ = function.__kwdefaults__
    return rebuilt  # type: ignore[no-any-return]


def _bare_parameters(function: Function) -> inspect.Signature:
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([inspect.Parameter(each.name, each.kind) for each in parameters])


@cache
def checked(kernel: Function) -> Function:
    """The kernel, raising `KernelFault` with the line and inputs where a board would differ."""
    instrumented = _instrumented(kernel)

    def fault(cause: str, places: list[str], arguments: tuple[Any, ...]) -> KernelFault:
        inputs = ", ".join(
            f"{name}={value if isinstance(value, int) else '...'}"
            for name, value in zip(kernel.__code__.co_varnames, arguments, strict=False)
        )
        callers = "".join(f"\n  called from {place}" for place in places[1:])
        return KernelFault(f"{places[0]}: {cause}, in {kernel.__name__}({inputs}){callers}")

    @wraps(kernel)
    def run(*arguments: Any) -> Any:
        try:
            result = instrumented(*arguments)
        except (ArithmeticError, IndexError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"{f.filename}:{f.lineno}" for f in frames[::-1] if f.filename != __file__]
            raise fault(str(error), places, arguments) from error
        if isinstance(result, int) and not -SMALL_MAX - 1 <= result <= SMALL_MAX:
            cause = f"returning {result}, outside +-2^30, would use the heap"
            raise fault(cause, [place_of(kernel)], arguments)
        return result

    return run
