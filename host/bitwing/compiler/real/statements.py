"""The notation's statements: what sets a name, an item or a field, and its loops and tests."""

import ast
import inspect
from typing import Any

from bitwing.compiler.exits import End
from bitwing.compiler.frame import Frame
from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Variable
from bitwing.compiler.real.constants import refusing
from bitwing.compiler.real.records import Record
from bitwing.compiler.real.sequences import ONLY_ONCE, Once, items_of, total_items
from bitwing.compiler.real.syntax import is_own_list, is_surely_tuple, refusal_of, without_continue

_ITEMS_A_STATEMENT = 64
_NO_CHANGE = (
    "only a list that this function makes, and gives no second name, can change in place; "
    "make the whole anew, as in `state.recent = (x, *state.recent[:-1])`"
)


class StatementFrame(Frame):
    """Its paths are `RealPath`s. A list is a tuple here: a change gives its one name a new one."""

    def execute(self, node: ast.stmt, path: Any) -> None:
        if reason := refusal_of(node):
            raise Refusal(reason)
        match node:
            case ast.AnnAssign(value=None):
                return
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name) as owner, "append"), [item])) if (
                isinstance(self.value(owner, path), tuple)
            ):
                path.names[name] = items_of((*self.own_list(owner, path), self.value(item, path)))
                return
            case ast.AugAssign(ast.Subscript() as target, operator, value):
                self.assign(target, self.value(ast.BinOp(target, operator, value), path), path)
                return
            case ast.AugAssign(ast.Name(name) as target):
                held = self.value(target, path)
                is_plain = hasattr(held, "__len__") and not hasattr(held, "_fields")
                is_safe = is_own_list(self.node, name) or is_surely_tuple(self.node, name)
                if is_plain and not is_safe:
                    raise Refusal(f"this may change a shared list; write `{name} = {name} + ...`")
        super().execute(node, path)

    def own_list(self, node: ast.expr, path: Any) -> list[Any]:
        if not isinstance(node, ast.Name) or not is_own_list(self.node, node.id):
            raise Refusal(_NO_CHANGE)
        return list(items_of(self.value(node, path)))

    def unroll(
        self, target: ast.expr, items: ast.expr, body: list[ast.stmt], path: Any
    ) -> list[ast.stmt]:
        return super().unroll(target, items, without_continue(body), path)

    def spread(self, items: list[ast.expr], path: Any) -> tuple[Any, ...]:
        values: list[Any] = []
        for item in items:
            if isinstance(item, ast.Starred):
                values.extend(items_of(self.value(item.value, path)))
            else:
                values.append(self.value(item, path))
        return self.counted(tuple(values))

    def counted(self, items: tuple[Any, ...]) -> tuple[Any, ...]:
        """A long tuple takes long to handle, so it counts as several statements."""
        for _ in range(total_items(items) // _ITEMS_A_STATEMENT):
            self.spend()
        return items

    def branch(self, node: ast.If, path: Any) -> list[End]:
        match node:
            case ast.If(ast.BoolOp(ast.And(), [first, *others]), body, []):
                # One test within another is quicker than working out their joint truth.
                rest = ast.BoolOp(ast.And(), others) if len(others) > 1 else others[0]
                node = ast.If(first, [ast.copy_location(ast.If(rest, body, []), node)], [])
        return super().branch(node, path)

    def assign(self, target: ast.expr, value: Any, path: Any) -> None:
        match target:
            case ast.Attribute(owner, name):
                self.set_field(self.value(owner, path), name, value, path)
            case ast.Subscript(ast.Name(name) as owner, index):
                items, at = self.own_list(owner, path), self.value(index, path)
                if isinstance(at, Variable):
                    raise Refusal("an item is set at a constant index; loop over them, with `if`")
                refusing(items.__setitem__, at, value)
                path.names[name] = self.counted(tuple(items))
            case ast.Subscript():
                raise Refusal(_NO_CHANGE)
            case ast.Tuple(targets) | ast.List(targets):
                self.unpack(targets, items_of(value), path)
            case ast.Name(name):
                if isinstance(value, Once):
                    raise Refusal(ONLY_ONCE)
                path.names[name] = value
                self.note_name(name, value, path)

    def unpack(self, targets: list[ast.expr], items: tuple[Any, ...], path: Any) -> None:
        for n, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                end = n + len(items) - len(targets) + 1
                targets = [*targets[:n], target.value, *targets[n + 1 :]]
                items = (*items[:n], items[n:end], *items[end:])
        if len(items) != len(targets):
            raise Refusal(f"there are {len(items)} values for {len(targets)} names")
        for target, item in zip(targets, items, strict=True):
            self.assign(target, item, path)

    def set_field(self, record: Any, name: str, value: Any, path: Any) -> None:
        if not isinstance(record, Record):
            raise Refusal("only the fields of a State can be set; make a Vector or a tuple anew")
        member = inspect.getattr_static(record.kind, name, None)
        if isinstance(member, property) and member.fset:
            self.call(member.fset, [record, value], {}, path)
        else:
            record.store(name, value, path)

    def note_name(self, name: str, value: Any, path: Any) -> None:
        if isinstance(value, tuple):
            for n, item in enumerate(value):
                self.note_name(f"{name}[{n}]", item, path)
        elif isinstance(value, Variable) and not self.cursor.lines[-1].is_notation:
            path.named.setdefault(value, (self.cursor.lines[-1], name))
