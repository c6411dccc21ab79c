"""Runs the notation symbolically: real numbers, vectors, comprehensions and records."""

import ast
import inspect
import operator as operators
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Program, Variable
from bitwing.compiler.real.calls import CALLS, power
from bitwing.compiler.real.constants import folded, is_constant, is_pure, refusing
from bitwing.compiler.real.records import Record, each_fitted
from bitwing.compiler.real.sequences import Once, entry, items_of
from bitwing.compiler.real.statements import StatementFrame
from bitwing.compiler.real.syntax import refusal_of
from bitwing_core.fixed.formats import Shape, rebuilt
from bitwing_core.fixed.signature import Signature, signature_of
from bitwing_core.fixed.table import Table, lookup
from bitwing_core.fixed.vector import Vector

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


def _method(value: object, name: str) -> Any:
    """The operator's method, if the value is a tuple whose class has written its own."""
    method = getattr(type(value), f"__{name}__", None)
    return method if isinstance(value, tuple) and inspect.isfunction(method) else None


class RealFrame(StatementFrame):
    """Adds the notation's expressions and calls to its statements."""

    def value(self, node: ast.expr, path: Any) -> Any:
        if reason := refusal_of(node):
            raise Refusal(reason)
        match node:
            case ast.List(items):
                return self.spread(items, path)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                names = path.names
                path.names = dict(names)
                made = self.counted(tuple(self.comprehend(item, loops, path)))
                path.names = names
                return made if isinstance(node, ast.ListComp) else Once(made)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                value = self.value(operand, path)
                if isinstance(sign, ast.UAdd):
                    return value
                if method := _method(value, "neg"):
                    return self.call(method, [value], {}, path)
                return -value if isinstance(value, float) else path.compute("neg", value)
        return super().value(node, path)

    def comprehend(
        self, item: ast.expr, loops: list[ast.comprehension], path: Any
    ) -> Iterator[Any]:
        if not loops:
            yield self.value(item, path)
            return
        first, *others = loops
        for value in self.loop_items(first.iter, path):
            self.spend()
            self.assign(first.target, value, path)
            tests = [path.truth(self.value(test, path)) for test in first.ifs]
            if not is_constant(tuple(tests)):
                raise Refusal("a comprehension's `if` must be constant; write `a if test else 0`")
            if all(tests):
                yield from self.comprehend(item, others, path)

    def sequence(self, value: Any) -> tuple[Any, ...] | range:
        return items_of(value)

    def look_up(self, name: str, path: Any) -> Any:
        value = super().look_up(name, path)
        return tuple(value) if isinstance(value, list) else value

    def operate(self, operator: ast.AST, left: Any, right: Any, path: Any) -> Any:
        name = _METHODS.get(type(operator), "")
        if isinstance(left, Vector) and isinstance(right, tuple) and name in ("mul", "truediv"):
            raise Refusal("a number multiplies or divides a Vector; for two, use dot or cross")
        if isinstance(operator, ast.MatMult):
            raise Refusal("kernels cannot use `@`; write [dot(row, vector) for row in matrix]")
        if method := _method(left, name):
            return self.call(method, [left, right], {}, path)
        if method := _method(right, f"r{name}"):
            return self.call(method, [right, left], {}, path)
        if isinstance(operator, ast.In | ast.NotIn):
            found = CALLS[any](path, [path.compute("==", left, each) for each in items_of(right)])
            return found if isinstance(operator, ast.In) else path.compute("==", found, 0)
        if name.startswith("is_") and Variable in (type(left), type(right)):
            if left is not None and right is not None:
                raise Refusal("`is` does not compare numbers; write `==`")
            return name == "is_not"
        joins = name in ("add", "mul") and Variable not in (type(left), type(right))
        if joins or name.startswith("is_") or (name and is_constant((left, right))):
            return folded(getattr(operators, name), left, right)
        if name == "pow":
            return power(path, left, right)
        if name == "truediv":
            return path.compute("/", left, right)
        return super().operate(operator, left, right, path)

    def attribute(self, holder: Any, name: str, path: Any) -> Any:
        if not isinstance(holder, Record):
            return super().attribute(holder, name, path)
        if name in holder.kind.__fields__:
            return holder.load(name, path)
        if not hasattr(holder.kind, name):
            raise holder.lack_of(name)
        member = inspect.getattr_static(holder.kind, name)
        if isinstance(member, property):
            return self.call(member.fget, [holder], {}, path)
        return member.__get__(holder) if inspect.isfunction(member) else getattr(holder.kind, name)

    def item(self, container: Any, index: ast.expr, path: Any) -> Any:
        if isinstance(container, dict):
            return refusing(_by_key, container, self.value(index, path))
        if isinstance(index, ast.Tuple) and hasattr(container, "ndim"):
            return reduce(lambda row, each: self.item(row, each, path), _axes(index), container)
        items = items_of(container)
        if isinstance(index, ast.Slice):
            return super().item(items, index, path)
        at = self.value(index, path)
        if isinstance(at, Variable):
            return entry(path, items, at)
        return super().item(items, ast.Constant(at), path)

    def call(self, callee: Any, given: list[Any], named: dict[str, Any], path: Any) -> Any:
        if inspect.ismethod(callee) and callee.__name__ == "_replace":
            return refusing(callee, *given, **named)
        if inspect.ismethod(callee):
            return self.call(callee.__func__, [callee.__self__, *given], named, path)
        if callee is sum:
            return refusing(self.total, path, *given, **named)
        if callee is lookup and given and not isinstance(given[0], Table):
            raise Refusal("lookup takes a Table and then x, as in lookup(Table(xs, ys), x)")
        is_known = callable(callee) and callee in CALLS
        if (is_known or is_pure(callee)) and is_constant((*given, *named.values())):
            return folded(callee, *given, **named)
        if is_known:
            return refusing(CALLS[callee], path, *given, **named)
        if is_pure(callee) or getattr(callee, "__module__", "") == "numpy":
            raise Refusal(_only_for_constants(callee))
        if signature := signature_of(callee):
            return self.call_kernel(callee.__wrapped__, signature, given, named, path)
        if callee is len:
            return folded(len, *given)
        is_inlined = inspect.isfunction(callee) or isinstance(callee, Program)
        if callable(callee) and not (is_inlined or callee is range or hasattr(callee, "_fields")):
            name = getattr(callee, "__name__", "this")
            raise Refusal(f"kernels cannot call {name}; do that outside, and pass the value in")
        return super().call(callee, given, named, path)

    def total(self, path: Any, items: Any, /, start: Any = 0) -> Any:
        """Of numbers or of vectors."""
        return reduce(partial(self.operate, ast.Add(), path=path), items_of(items), start)

    def call_kernel(
        self, source: Any, signature: Signature, given: list[Any], named: dict[str, Any], path: Any
    ) -> Any:
        """As on floats, its inputs and its result are held to their ranges."""

        def held(value: Any, shape: Shape, name: str) -> Any:
            return rebuilt(shape, each_fitted(path, value, shape, name))

        arguments = refusing(inspect.signature(source).bind, *given, **named).arguments
        for name, kind in signature.states.items():
            if not issubclass(getattr(arguments[name], "kind", object), kind):
                raise Refusal(f"`{name}` of {source.__name__} must be a {kind.__name__}")
        for name, shape in signature.inputs.items():
            arguments[name] = held(arguments[name], shape, name)
        result = super().call(source, [], dict(arguments), path)
        return signature.result and held(result, signature.result, "returned")


def _only_for_constants(function: Any) -> str:
    name = function.__name__
    if function is Table:
        return "a Table's points must be constants"
    if function is sorted:
        return "sorted takes only constants; use min and max"
    if getattr(function, "__module__", "numpy") == "numpy":
        return f"kernels cannot call NumPy's {name} here; use `math`, or `bitwing.kernels`"
    return f"{name} takes only constants; put its values in a Table"


def _axes(index: ast.Tuple) -> list[ast.expr]:
    if any(isinstance(each, ast.Slice) for each in index.elts):
        raise Refusal("an array is sliced on one axis at a time; write [row[0] for row in matrix]")
    return index.elts


def _by_key(constants: dict[Any, Any], key: object) -> Any:
    if key not in constants:
        raise ValueError("a dict's key must be a constant that it has")
    return constants[key]
