"""Runs a kernel on CPython as written, with a check wherever 32-bit viper could differ."""

import ast
import copy
import inspect
import traceback
from functools import cache, wraps
from typing import Any, NoReturn

from bitwing.compiler.source import WORD_MAX, WORD_MIN, Function, definition
from bitwing.errors import CheckError
from bitwing_core.flight.words import SMALL_MAX, outside, view, wrapping_product


class KernelFault(CheckError):
    """For these inputs the board would give a wrong result, or use the heap."""


def _overflow(value: int) -> NoReturn:
    raise OverflowError(f"{value} does not fit in 32 bits")


def _count(bits: int) -> int:
    if not 0 <= bits < 32:
        raise OverflowError(f"a shift by {bits} differs between processors")
    return bits


def _index(index: int) -> int:
    if index < 0:
        raise IndexError(f"index {index} is negative")
    return index


def _view(words: Any, start: int) -> Any:
    return view(words, _index(start))


def _outside(value: int, low: int, high: int) -> bool:
    if low > high:
        raise OverflowError(f"the limits {low} and {high} are the wrong way round")
    return outside(value, low, high)


def _divide(numerator: int, divisor: int) -> int:
    # MicroPython rounds down by moving the numerator away from zero first (py/smallint.c).
    if (numerator < 0) != (divisor < 0) and abs(numerator) + abs(divisor) - 1 > WORD_MAX:
        raise OverflowError(f"viper overflows in {numerator} // {divisor}")
    return numerator // divisor


_GUARDED: dict[object, Function] = {
    view: _view,
    outside: _outside,
    wrapping_product: wrapping_product,
}
_CHECKS = {f"_{check.__name__}": check for check in (_overflow, _count, _index, _divide)}
_WITHIN_WORD = f"(__word if {WORD_MIN} <= (__word := 0) <= {WORD_MAX} else __overflow(__word))"


def _call(check: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(check, ast.Load()), list(arguments), [])


class _Instrument(ast.NodeTransformer):
    def __init__(self, function: Function) -> None:
        self.locals = function.__code__.co_varnames
        self.scope = function.__globals__ | _CHECKS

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
        self.generic_visit(node)
        return self.within_word(node, node) if ast.unparse(node.func) == "abs" else node

    def visit_For(self, node: ast.For) -> ast.stmt:
        # The items are constants, and CPython allows no assignment expression among them.
        node.body = [self.visit(statement) for statement in node.body]
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        current = copy.deepcopy(node.target)
        current.ctx = ast.Load()
        value = ast.copy_location(ast.BinOp(current, node.op, node.value), node)
        return self.generic_visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        plain = isinstance(node.slice, ast.Constant | ast.Slice | ast.UnaryOp)
        self.generic_visit(node)
        if not plain and not isinstance(node.slice, ast.Constant):
            node.slice = _call("__index", node.slice)
        return node

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        """Point helpers at their checked forms, and fix constants as the compiler does."""
        first, *attributes = ast.unparse(node).split(".")
        if first in self.locals or first not in self.scope:
            return node
        value = self.scope[first]
        for attribute in attributes:
            value = getattr(value, attribute)
        if type(value) is int:
            return ast.copy_location(ast.Constant(value), node)
        if not inspect.isfunction(value):
            return node
        name = f"__helper_{id(value)}"
        self.scope[name] = _GUARDED.get(value) or _instrumented(value)
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    visit_Attribute = visit_Name


@cache
def _instrumented(function: Function) -> Function:
    node, instrument = definition(function), _Instrument(function)
    node.body = [instrument.visit(statement) for statement in node.body]
    module = ast.fix_missing_locations(ast.Module([node], []))
    exec(compile(module, function.__code__.co_filename, "exec"), instrument.scope)
    rebuilt: Function = instrument.scope[node.name]
    return rebuilt


@cache
def checked(kernel: Function) -> Function:
    """The kernel, raising `KernelFault` with the line and inputs where a board would differ."""
    instrumented = _instrumented(kernel)
    code = kernel.__code__

    @wraps(kernel)
    def run(*arguments: Any) -> Any:
        try:
            result = instrumented(*arguments)
            if not isinstance(result, int) or -SMALL_MAX - 1 <= result <= SMALL_MAX:
                return result
            places = [f"{code.co_filename}:{code.co_firstlineno}"]
            cause = f"returning {result}, outside +-2^30, would use the heap"
        except (ArithmeticError, IndexError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"{f.filename}:{f.lineno}" for f in frames[::-1] if f.filename != __file__]
            cause = str(error)
        inputs = ", ".join(
            f"{name}={value if isinstance(value, int) else '...'}"
            for name, value in zip(code.co_varnames, arguments, strict=False)
        )
        callers = "".join(f"\n  called from {place}" for place in places[1:])
        raise KernelFault(f"{places[0]}: {cause}, in {kernel.__name__}({inputs}){callers}")

    return run
