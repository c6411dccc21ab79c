"""What can be told from a function's text: its own lists, its `continue`s, and what to write."""

import ast
from functools import cache

_REMEDIES: dict[type[ast.AST], str] = {
    ast.Assert: "declare the range, or clamp the value",
    ast.Raise: "return a bool, or set one in a State",
    ast.Try: "test the value with `if`",
    ast.Match: "write `if` and `elif`",
    ast.Global: "keep what changes in a State",
    ast.Continue: "put the rest of the loop under an `if`",
    ast.FunctionDef: "define it at the top level of the file",
    ast.Lambda: "define it with `def` at the top level of the file",
    ast.NamedExpr: "give it a line of its own",
    ast.Set: "write a tuple",
    ast.Dict: "define it at the top level of the file, or use a NamedTuple",
    ast.Import: "import at the top of the file",
    ast.ImportFrom: "import at the top of the file",
}
# None of these keeps or gives back the list that it is given.
_READERS = {"len", "sum", "min", "max", "any", "all", "list", "tuple", "dot", "cross", "length"}


def refusal_of(node: ast.AST) -> str | None:
    """Why a kernel cannot have this statement or expression, if its kind alone rules it out."""
    remedy = _REMEDIES.get(type(node))
    return remedy and f"kernels cannot use `{ast.unparse(node).splitlines()[0]}`; {remedy}"


def without_continue(body: list[ast.stmt]) -> list[ast.stmt]:
    """A loop's body, with what follows each `if ...: continue` moved to that test's `else`."""
    for n, statement in enumerate(body):
        match statement:
            case ast.If(test, [*then, ast.Continue()], otherwise):
                rest = without_continue([*otherwise, *body[n + 1 :]])
                return [*body[:n], ast.copy_location(ast.If(test, then, rest), statement)]
    return body


@cache
def is_own_list(function: ast.FunctionDef, name: str) -> bool:
    """Whether the name holds only lists that nothing else can reach, and so may change in place."""
    uses = _uses_of_local(function, name)
    return bool(uses) and all(_shares_nothing(*use) for use in uses)


@cache
def is_surely_tuple(function: ast.FunctionDef, name: str) -> bool:
    """Whether the name is only ever given tuples, which `+=` does not change in place."""
    uses = _uses_of_local(function, name)
    stores = [parent for use, parent in uses if isinstance(use.ctx, ast.Store)]
    return bool(stores) and all(map(_gives_tuple, stores))


def _uses_of_local(function: ast.FunctionDef, name: str) -> list[tuple[ast.Name, ast.AST]]:
    """Each with the node that holds it. There are none for a parameter or a global."""
    uses = [
        (node, parent)
        for parent in ast.walk(function)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Name) and node.id == name
    ]
    is_parameter = any(getattr(node, "arg", "") == name for node in ast.walk(function.args))
    is_set = any(isinstance(use.ctx, ast.Store) for use, _ in uses)
    return uses if is_set and not is_parameter else []


def _gives_tuple(statement: ast.AST) -> bool:
    match statement:
        case ast.Assign(_, value) | ast.AnnAssign(_, _, value):
            return isinstance(value, ast.Tuple)
    return isinstance(statement, ast.AugAssign)


def _shares_nothing(use: ast.Name, parent: ast.AST) -> bool:
    match parent:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
            if target is use:
                return _is_new_list(value)
            return isinstance(target, ast.Attribute | ast.Tuple)
        case ast.Call(ast.Name(callee)):
            return callee in _READERS
        case ast.For(_, _, body):
            # A change to it within the loop would be seen by the loop.
            inside = (node for statement in body for node in ast.walk(statement))
            return use is parent.iter and all(getattr(node, "id", "") != use.id for node in inside)
    readers = ast.Subscript | ast.Attribute | ast.AugAssign | ast.BinOp | ast.comprehension
    return isinstance(parent, readers | ast.Starred | ast.Compare | ast.Return)


def _is_new_list(node: ast.expr | None) -> bool:
    match node:
        case ast.BinOp(left, _, right):
            return _is_new_list(left) or _is_new_list(right)
        case ast.List() | ast.ListComp() | ast.Call(ast.Name("list")):
            return True
    return False
