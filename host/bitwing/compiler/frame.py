"""Runs a function's syntax tree symbolically, which inlines, unrolls and folds it."""

import ast
import builtins
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, reduce
from typing import Any

from bitwing.compiler.exits import End, Exits
from bitwing.compiler.paths import Cursor, Path, Refusal, merge, word
from bitwing.compiler.program import Lines, Program, Return, Statement, Value, Variable
from bitwing.compiler.source import (
    Function,
    KernelError,
    Line,
    blamed,
    definition,
    is_ours,
    is_pointer,
    place_of,
)
from bitwing_core.fixed.words import nearer_end, outside, view, wrapping_product

MAX_UNROLL = 256
MAX_STEPS = 200_000

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}


def _abs(value: int) -> int:
    return -value if value < 0 else value


def _min(a: int, b: int) -> int:
    return b if b < a else a


def _max(a: int, b: int) -> int:
    return b if b > a else a


def _int(value: int) -> int:
    return value + 0


# Viper would call these built-ins with boxed arguments.
_INLINED: dict[object, Function] = {abs: _abs, min: _min, max: _max, int: _int}


_PRIMITIVES: dict[object, str] = {
    outside: "outside",
    nearer_end: "nearer",
    wrapping_product: "wrap",
}


# The compiler reads a named tuple's items itself, so it would pass over these.
_TUPLE_METHODS = ("__getitem__", "__iter__", "__len__", "__getattribute__", "__getattr__", "__eq__")


def results_of(ends: list[End]) -> list[tuple[Path, Any]]:
    """Each path that ends here, with the value that it returns."""
    return [(end.path, end.value) for end in ends if not end.skipping]


def _leaves(node: ast.AST) -> bool:
    """Whether a `return` or `break` in this statement skips what follows it."""
    if isinstance(node, ast.If):
        return any(_leaves(child) for child in node.body + node.orelse)
    return isinstance(node, ast.Return | ast.Break)


class Frame:
    """One call of one function."""

    def __init__(self, function: Function, cursor: Cursor, budget: Iterator[int] | None = None):
        self.function = function
        self.cursor = cursor
        self.budget = budget or iter(range(MAX_STEPS))
        self.node = _syntax(function)
        self.callers: Lines = cursor.lines

    @contextmanager
    def blame(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        """Makes this the line of what is emitted, and of any refusal."""
        before = self.cursor.lines
        if self.function not in _INLINED.values():
            self.cursor.lines = (*self.callers, Line(self.function, node.lineno))
        try:
            yield
        except Refusal as refusal:
            raise KernelError(f"{blamed(self.cursor.lines)}: {refusal}") from None
        except RecursionError:
            reason = "its branches or expressions nest too deeply; split them up"
            raise KernelError(f"{self.cursor.lines[0]}: {reason}") from None
        finally:
            self.cursor.lines = before

    def result(self, names: dict[str, Any], path: Path) -> Any:
        """What the function returns, given its arguments by name."""
        return merge(results_of(self.run(self.node.body, replace(path, names=names))))

    def run(self, statements: list[ast.stmt], path: Path) -> list[End]:
        exits = Exits(path)
        for node in statements:
            with self.blame(node):
                exits.add([end for each in exits.running() for end in self.step(node, each)])
        return exits.ends()

    def spend(self) -> None:
        if next(self.budget, None) is None:
            raise Refusal(f"the kernel unrolls to more than {MAX_STEPS} statements")

    def step(self, node: ast.stmt, path: Path) -> list[End]:
        self.spend()
        if isinstance(node, ast.Return):
            return [End(path, left=True, value=node.value and self.value(node.value, path))]
        if isinstance(node, ast.Break):
            return [End(path, left=True)]
        if isinstance(node, ast.If) and _leaves(node):
            return self.branch(node, path)
        self.execute(node, path)
        return [End(path)]

    def branch(self, node: ast.If, path: Path) -> list[End]:
        test = path.truth(self.value(node.test, path))
        if isinstance(test, int):
            return self.run(node.body if test else node.orelse, path)
        then, otherwise = path.fork(test)
        return self.run(node.body, then) + self.run(node.orelse, otherwise)

    def execute(self, node: ast.stmt, path: Path) -> None:
        match node:
            case ast.Assign(targets, value):
                result = self.value(value, path)
                for target in targets:
                    self.assign(target, result, path)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value, path), path)
            case ast.AugAssign(ast.Attribute(owner, name), operator, value):
                field = ast.Attribute(ast.Constant(self.value(owner, path)), name)
                self.assign(field, self.value(ast.BinOp(field, operator, value), path), path)
            case ast.AugAssign(ast.Subscript(words, index), operator, value):
                place = self.place_in(words, index, path)
                result = self.operate(
                    operator, path.let("load", *place), self.value(value, path), path
                )
                path.store(*place, word(result))
            case ast.AugAssign(target, operator, value):
                self.assign(target, self.value(ast.BinOp(target, operator, value), path), path)
            case ast.If():
                path.join([end.path for end in self.branch(node, path)])
            case ast.For(target, items, body, []):
                ends = self.run(self.unroll(target, items, body, path), path)
                path.join([each for each, _ in results_of(ends)])
            case ast.Expr(ast.Call() as call):
                self.value(call, path)
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.While():
                raise Refusal("viper loops cannot be interrupted; use `for` over a fixed range")
            case _:
                raise Refusal(f"kernels cannot use `{ast.unparse(node).splitlines()[0]}`")

    def unroll(
        self, target: ast.expr, items: ast.expr, body: list[ast.stmt], path: Path
    ) -> list[ast.stmt]:
        values = self.loop_items(items, path)
        if any(isinstance(node, ast.Return) for line in body for node in ast.walk(line)):
            raise Refusal("leave a loop with `break`, not `return`")
        starts = (
            ast.Assign([target], ast.Constant(value), lineno=items.lineno) for value in values
        )
        return [statement for start in starts for statement in (start, *body)]

    def loop_items(self, items: ast.expr, path: Path) -> tuple[Any, ...] | range:
        values = self.sequence(self.value(items, path))
        if len(values[: MAX_UNROLL + 1]) > MAX_UNROLL and not is_ours(self.function):
            raise Refusal(f"a loop runs over at most {MAX_UNROLL} items")
        return values

    def sequence(self, value: Any) -> tuple[Any, ...] | range:
        if not isinstance(value, tuple | range):
            raise Refusal("a loop runs over a fixed range or a tuple")
        return value

    def assign(self, target: ast.expr, value: Any, path: Path) -> None:
        match target:
            case ast.Name(name):
                path.names[name] = value
            case ast.Subscript(words, index):
                path.store(*self.place_in(words, index, path), word(value))
            case ast.Tuple(targets) if isinstance(value, tuple) and len(value) == len(targets):
                for item_target, item in zip(targets, value, strict=True):
                    self.assign(item_target, item, path)
            case _:
                raise Refusal(f"cannot assign this value to `{ast.unparse(target)}`")

    def place_in(self, words: ast.expr, index: ast.expr, path: Path) -> tuple[Variable, Value]:
        return _element(self.value(words, path), self.value(index, path))

    def operate(self, operator: ast.AST, left: Any, right: Any, path: Path) -> Any:
        if type(operator) not in _SYMBOLS:
            raise Refusal(f"viper has no integer form of the operator {type(operator).__name__}")
        return path.compute(_SYMBOLS[type(operator)], left, right)

    def value(self, node: ast.expr, path: Path) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                return self.look_up(name, path)
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner, path), name, path)
            case ast.Tuple(items):
                return self.spread(items, path)
            case ast.Subscript(container, index):
                return self.item(self.value(container, path), index, path)
            case ast.BinOp(left, operator, right):
                return self.operate(operator, self.value(left, path), self.value(right, path), path)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(constant))):
                return -constant
            case ast.UnaryOp(ast.USub(), operand):
                return path.compute("neg", self.value(operand, path))
            case ast.UnaryOp(ast.UAdd(), operand):
                return word(self.value(operand, path))
            case ast.UnaryOp(ast.Invert(), operand):
                return path.compute("^", self.value(operand, path), -1)
            case ast.UnaryOp(ast.Not(), operand):
                return path.compute("==", path.truth(self.value(operand, path)), 0)
            case ast.Compare(left, [operator, *operators], [right, *others]):
                first, second = self.value(left, path), self.value(right, path)
                holds = self.operate(operator, first, second, path)
                if not operators:
                    return holds
                rest = ast.Compare(ast.Constant(second), operators, others)
                return self.choose(holds, rest, ast.Constant(0), path)
            case ast.BoolOp(operator, [left, *others]):
                known = self.value(left, path)
                more = ast.BoolOp(operator, others) if len(others) > 1 else others[0]
                if isinstance(operator, ast.And):
                    return self.choose(path.truth(known), more, ast.Constant(0), path)
                return self.choose(path.truth(known), ast.Constant(known), more, path)
            case ast.IfExp(test, then, otherwise):
                return self.choose(path.truth(self.value(test, path)), then, otherwise, path)
            case ast.Call(callee, arguments, keywords):
                return self.call(
                    self.value(callee, path),
                    list(self.spread(arguments, path)),
                    {str(keyword.arg): self.value(keyword.value, path) for keyword in keywords},
                    path,
                )
        raise Refusal(f"kernels cannot use `{ast.unparse(node)}`")

    def spread(self, items: list[ast.expr], path: Path) -> tuple[Any, ...]:
        values: list[Any] = []
        for item in items:
            if not isinstance(item, ast.Starred):
                values.append(self.value(item, path))
            elif isinstance(inner := self.value(item.value, path), tuple):
                values.extend(inner)
            else:
                raise Refusal("only a tuple can be spread with `*`")
        return tuple(values)

    def look_up(self, name: str, path: Path) -> Any:
        code = self.function.__code__
        local = name in path.names or name in code.co_varnames or name in code.co_cellvars
        for scope in (path.names,) if local else (self.function.__globals__, vars(builtins)):
            if name in scope:
                return scope[name]
        raise Refusal(f"`{name}` is not set on every path to here")

    def attribute(self, holder: Any, name: str, path: Path) -> Any:
        """A property is inlined: run as it stands, it would take variables for their values."""
        member = inspect.getattr_static(type(holder), name, None)
        if isinstance(member, property) and member.fget and isinstance(holder, tuple):
            return self.call(member.fget, [holder], {}, path)
        if isinstance(holder, Variable) or not hasattr(holder, name):
            raise Refusal(f"kernels cannot use `.{name}` of this value")
        return getattr(holder, name)

    def item(self, container: Any, index: ast.expr, path: Path) -> Any:
        if not isinstance(container, tuple):
            return path.let("load", *_element(container, self.value(index, path)))
        try:
            if isinstance(index, ast.Slice):
                ends = (index.lower, index.upper, index.step)
                bounds: list[Any] = [end and self.value(end, path) for end in ends]
                return container[slice(*bounds)]
            return container[self.value(index, path)]
        except (TypeError, IndexError):
            raise Refusal("a tuple's index must be a constant within its length") from None

    def choose(self, test: Value, then: ast.expr, otherwise: ast.expr, path: Path) -> Any:
        if isinstance(test, int):
            return self.value(then if test else otherwise, path)
        sides = zip(path.fork(test), (then, otherwise), strict=True)
        return merge([(side, self.value(node, side)) for side, node in sides])

    def call(
        self, callee: Callable[..., Any], given: list[Any], named: dict[str, Any], path: Path
    ) -> Any:
        if inspect.ismethod(callee) and isinstance(callee.__self__, tuple):
            return self.call(callee.__func__, [callee.__self__, *given], named, path)
        if isinstance(callee, Program):
            return _unpacked(path.call(callee, *given))
        if not callable(callee) or isinstance(callee, tuple):
            raise Refusal("this is not a function")
        if callee in (min, max) and len(given) != 2:
            items = given[0] if len(given) == 1 else tuple(given)
            if not isinstance(items, tuple) or not items:
                raise Refusal(f"{callee.__name__} takes two or more ints, or a tuple of them")
            return reduce(lambda a, b: self.call(callee, [a, b], named, path), items)
        if hasattr(callee, "_fields") and not _is_plain_tuple(callee):
            raise Refusal("a named tuple may have methods and properties, but no special methods")
        callee = _INLINED.get(callee, callee)
        try:
            if callee in (range, len) or hasattr(callee, "_fields"):
                return callee(*given, **named)
            if not inspect.isfunction(callee):
                raise Refusal(f"kernels cannot call {getattr(callee, '__name__', 'this')}")
            arguments = _signature(callee).bind(*given, **named)
        except (OverflowError, TypeError, ValueError) as error:
            reason = "it needs constants" if callee in (range, len) else error
            raise Refusal(f"cannot call {callee.__name__.lstrip('_')}: {reason}") from None
        arguments.apply_defaults()
        if callee is view:
            return path.let("view", *_element(*arguments.args))
        if callee in _PRIMITIVES:
            return path.compute(_PRIMITIVES[callee], *arguments.args)
        if hasattr(callee, "stated") and not all(type(each) is int for each in arguments.args):
            program = helper_program(callee)
            kinds = zip(program.parameters, arguments.args, strict=True)
            operands = [_words(each) if kind.pointer else word(each) for kind, each in kinds]
            return _unpacked(path.call(program, *operands))
        if any(line.function is callee for line in self.cursor.lines):
            raise Refusal("helpers are inlined, so they cannot be recursive")
        return type(self)(callee, self.cursor, self.budget).result(dict(arguments.arguments), path)


_syntax = cache(definition)
_signature = cache(inspect.signature)


@cache
def helper_program(helper: Function) -> Program:
    """A helper with stated ranges, as a program of its own."""
    names = {name: Variable(is_pointer(helper, name)) for name in _signature(helper).parameters}
    body: list[Statement] = []
    path = Path(body)
    result = Frame(helper, path.cursor).result(dict(names), path)
    body.append(Return(result if isinstance(result, tuple) else (result,)))
    stated = vars(helper)["stated"]
    return Program(helper.__name__, place_of(helper), list(names.values()), body, stated)


def _unpacked(results: tuple[Variable, ...]) -> Any:
    """As a Python function would return them. A program that returns nothing gives zero."""
    return results[0] if len(results) == 1 else results or 0


def _is_plain_tuple(kind: Any) -> bool:
    """Whether making and reading one of these runs none of the user's code."""
    made_by = next(base for base in kind.__mro__ if "__new__" in vars(base))
    same = (getattr(kind, name, None) is getattr(tuple, name, None) for name in _TUPLE_METHODS)
    return "_fields" in vars(made_by) and all(same)


def _words(value: object) -> Variable:
    if not (isinstance(value, Variable) and value.pointer):
        raise Refusal("only Words and tuples can be indexed")
    return value


def _element(words: object, index: object) -> tuple[Variable, Value]:
    words = _words(words)
    if isinstance(index, int) and index < 0:
        raise Refusal("viper does not count a negative index from the end")
    return words, word(index)
