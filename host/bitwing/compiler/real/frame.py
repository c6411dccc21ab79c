"""Runs the notation symbolically: real numbers, vectors, comprehensions and records."""

import ast
import inspect
import math
import operator as operators
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from bitwing.compiler.exits import End
from bitwing.compiler.frame import Frame
from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Variable
from bitwing.compiler.real.calls import CALLS, entry, items_of, power
from bitwing.compiler.real.records import Record, each_fitted
from bitwing_core.fixed.formats import Shape, rebuilt
from bitwing_core.fixed.signature import Signature, signature_of
from bitwing_core.fixed.table import Table

# Each operator that a vector or a constant may have, by its name in `operator`.
_METHODS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Pow: "pow",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Is: "is_",
    ast.IsNot: "is_not",
}
_PURE = (pow, divmod, sorted, Table)


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return not isinstance(value, Variable | Record)


def _method(value: object, name: str) -> Any:
    """The operator's method, if the value is a tuple whose class has written its own."""
    method = getattr(type(value), f"__{name}__", None)
    return method if isinstance(value, tuple) and inspect.isfunction(method) else None


def _natively(function: Callable[..., Any], *given: Any, **named: Any) -> Any:
    try:
        return function(*given, **named)
    except (ArithmeticError, TypeError, ValueError) as error:
        reason = str(error).rpartition("() ")[2]
        raise Refusal(reason) from None


class RealFrame(Frame):
    """Its paths are `RealPath`s. A list is a tuple here, so nothing can change one."""

    def value(self, node: ast.expr, path: Any) -> Any:
        match node:
            case ast.List(items):
                return self.spread(items, path)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                names = path.names
                path.names = dict(names)
                made = tuple(self.comprehend(item, loops, path))
                path.names = names
                return made
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                value = self.value(operand, path)
                if isinstance(sign, ast.UAdd):
                    return value
                if method := _method(value, "neg"):
                    return self.call(method, [value], {}, path)
                return path.compute("neg", value)
        return super().value(node, path)

    def branch(self, node: ast.If, path: Any) -> list[End]:
        match node:
            case ast.If(ast.BoolOp(ast.And(), [first, *others]), body, []):
                # One test within another is quicker than working out their joint truth.
                rest = ast.BoolOp(ast.And(), others) if len(others) > 1 else others[0]
                node = ast.If(first, [ast.copy_location(ast.If(rest, body, []), node)], [])
        return super().branch(node, path)

    def comprehend(
        self, item: ast.expr, loops: list[ast.comprehension], path: Any
    ) -> Iterator[Any]:
        if not loops:
            yield self.value(item, path)
            return
        first, *others = loops
        for value in self.loop_items(first.iter, path):
            self.spend()
            super().assign(first.target, value, path)
            tests = [path.truth(self.value(test, path)) for test in first.ifs]
            if not _is_constant(tuple(tests)):
                raise Refusal("a comprehension's `if` must be constant; write `a if test else 0`")
            if all(tests):
                yield from self.comprehend(item, others, path)

    def sequence(self, value: Any) -> tuple[Any, ...] | range:
        return value if isinstance(value, range) else items_of(value)

    def place_in(self, words: ast.expr, index: ast.expr, path: Any) -> NoReturn:
        raise Refusal("an item cannot be set; make the whole anew, as with a comprehension")

    def look_up(self, name: str, path: Any) -> Any:
        value = super().look_up(name, path)
        return tuple(value) if isinstance(value, list) else value

    def operate(self, operator: ast.AST, left: Any, right: Any, path: Any) -> Any:
        name = _METHODS.get(type(operator), "")
        if method := _method(left, name):
            return self.call(method, [left, right], {}, path)
        if method := _method(right, f"r{name}"):
            return self.call(method, [right, left], {}, path)
        if isinstance(operator, ast.In | ast.NotIn):
            found = CALLS[any](path, [path.compute("==", left, each) for each in items_of(right)])
            return found if isinstance(operator, ast.In) else path.compute("==", found, 0)
        joins = (
            name in ("add", "mul") and isinstance(left, tuple) and not isinstance(right, Variable)
        )
        if joins or name.startswith("is_") or (name and _is_constant((left, right))):
            return _natively(getattr(operators, name), left, right)
        if name == "pow":
            return power(path, left, right)
        if name == "truediv":
            return path.compute("/", left, right)
        return super().operate(operator, left, right, path)

    def assign(self, target: ast.expr, value: Any, path: Any) -> None:
        match target:
            case ast.Attribute(owner, name) if isinstance(
                record := self.value(owner, path), Record
            ):
                record.store(name, value, path)
            case ast.Attribute():
                raise Refusal("only the fields of a State can be set")
            case _:
                super().assign(target, value, path)
                if isinstance(target, ast.Name):
                    self.note_name(target.id, value, path)

    def note_name(self, name: str, value: Any, path: Any) -> None:
        if isinstance(value, tuple):
            for n, item in enumerate(value):
                self.note_name(f"{name}[{n}]", item, path)
        elif isinstance(value, Variable) and not self.cursor.lines[-1].is_notation:
            path.named.setdefault(value, (self.cursor.lines[-1], name))

    def attribute(self, holder: Any, name: str, path: Any) -> Any:
        if not isinstance(holder, Record):
            return super().attribute(holder, name, path)
        if name in holder.kind.__fields__:
            return holder.load(name, path)
        if not hasattr(holder.kind, name):
            fields = ", ".join(holder.kind.__fields__)
            raise Refusal(f"{holder.kind.__name__} has no field `{name}`, only {fields}")
        member = inspect.getattr_static(holder.kind, name)
        if isinstance(member, property):
            return self.call(member.fget, [holder], {}, path)
        return member.__get__(holder) if inspect.isfunction(member) else getattr(holder.kind, name)

    def item(self, container: Any, index: ast.expr, path: Any) -> Any:
        if isinstance(container, dict):
            return _natively(_by_key, container, self.value(index, path))
        items = items_of(container)
        if isinstance(index, ast.Slice):
            return super().item(items, index, path)
        at = self.value(index, path)
        if isinstance(at, Variable):
            return entry(path, items, at)
        return super().item(items, ast.Constant(at), path)

    def call(self, callee: Any, given: list[Any], named: dict[str, Any], path: Any) -> Any:
        if inspect.ismethod(callee) and isinstance(callee.__self__, Record):
            return self.call(callee.__func__, [callee.__self__, *given], named, path)
        is_known = callable(callee) and callee in CALLS
        is_pure = getattr(callee, "__module__", "") == math.__name__ or callee in _PURE
        if (is_known or is_pure) and _is_constant((*given, *named.values())):
            result = _natively(callee, *given, **named)
            return tuple(result) if isinstance(result, Iterator | list) else result
        if is_known:
            return _natively(CALLS[callee], path, *given, **named)
        if is_pure:
            raise Refusal(f"{callee.__name__} takes only constants; put its values in a Table")
        if signature := signature_of(callee):
            return self.call_kernel(callee.__wrapped__, signature, given, named, path)
        return super().call(callee, given, named, path)

    def call_kernel(
        self, source: Any, signature: Signature, given: list[Any], named: dict[str, Any], path: Any
    ) -> Any:
        """As on floats, its inputs and its result are held to their ranges."""

        def held(value: Any, shape: Shape, name: str) -> Any:
            return rebuilt(shape, iter(each_fitted(path, value, shape, name)))

        arguments = _natively(inspect.signature(source).bind, *given, **named).arguments
        for name, shape in signature.inputs.items():
            arguments[name] = held(arguments[name], shape, name)
        result = super().call(source, [], dict(arguments), path)
        return signature.result and held(result, signature.result, "returned")


def _by_key(constants: dict[Any, Any], key: object) -> Any:
    if key not in constants:
        raise ValueError("a dict's key must be a constant that it has")
    return constants[key]
