"""Removes from ordinary source what MicroPython lacks: typing, and classes of named tuples."""

import ast
from collections.abc import Mapping
from importlib import import_module

from bitwing.compiler.modules import integer_viper
from bitwing.compiler.source import is_kernel

_TYPING_MODULES = ("typing", "collections.abc", "__future__")
# A constant imported from these is written out, so that the module need not take up RAM.
_WRITTEN_OUT = (
    "bitwing_core.fixed.",
    "bitwing_core.flight.",
    "bitwing_core.control.",
    "bitwing_core.wire",
    "bitwing_core.devices.",
)
# And so is a kernel from these, as viper.
_INLINED = "bitwing_core.devices."
_VIPER = "micropython.viper"


def strip(source: str, constants: Mapping[str, object] | None = None) -> str:
    """`source` for the board, with each name in `constants` written out as a literal."""
    tree = _Strip(constants or {}).visit(ast.parse(source))
    for node in ast.walk(tree):
        if getattr(node, "body", None) == [] and not isinstance(node, ast.Module):
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
    return ast.unparse(tree) + "\n"


def _unquoted(annotation: ast.expr | None) -> ast.expr | None:
    if isinstance(annotation, ast.Constant):
        return ast.Name(annotation.value) if isinstance(annotation.value, str) else None
    return annotation


class _Strip(ast.NodeTransformer):
    def __init__(self, constants: Mapping[str, object]) -> None:
        self.constants = dict(constants)

    def visit_Module(self, node: ast.Module) -> ast.AST:
        # A private integer is written out: a global would cost RAM, and a look-up at each use.
        for statement in list(node.body):
            match statement:
                case ast.Assign([ast.Name(name)], ast.Constant(int(value))):
                    if name.startswith("_") and name.isupper():
                        self.constants[name] = value
                        node.body.remove(statement)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.constants:
            return ast.parse(repr(self.constants[node.id]), mode="eval").body
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = ast.unparse(node)
        return (
            self.visit_Name(ast.Name(dotted))
            if dotted in self.constants
            else self.generic_visit(node)
        )

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt] | None:
        if node.module in _TYPING_MODULES:
            return None
        if (node.module or "").startswith(_WRITTEN_OUT):
            module = vars(import_module(node.module or ""))
            fixed = [name for name in node.names if type(module[name.name]) in (int, bytes)]
            self.constants |= {name.asname or name.name: module[name.name] for name in fixed}
            node.names = [name for name in node.names if name not in fixed]
            if (node.module or "").startswith(_INLINED):
                kernels = {name.name: module[name.name] for name in node.names}
                assert all(map(is_kernel, kernels.values())), kernels
                sources = (integer_viper(kernel, name) for name, kernel in kernels.items())
                return ast.parse("\n".join(sources)).body
        return node if node.names else None

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if ast.unparse(node.test) == "TYPE_CHECKING" else self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        if ast.unparse(node.targets[0]) == "__all__":
            return None
        # MicroPython does `a, b = c, d` without the heap, but not with the brackets of `unparse`.
        self.generic_visit(node)
        if isinstance(node.value, ast.Tuple) and len(node.value.elts) > 1:
            node.value = ast.Name(ast.unparse(node.value)[1:-1])
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and ast.Assign([node.target], self.visit(node.value), lineno=node.lineno)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        viper = any(ast.unparse(decorator) == _VIPER for decorator in node.decorator_list)
        node.returns = _unquoted(node.returns) if viper else None
        for parameter in ast.walk(node.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = _unquoted(parameter.annotation) if viper else None
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST | list[ast.stmt]:
        if [ast.unparse(base) for base in node.bases] != ["NamedTuple"]:
            return self.generic_visit(node)
        fields = [ast.unparse(line.target) for line in node.body if isinstance(line, ast.AnnAssign)]
        base = f"namedtuple({node.name!r}, {fields})"
        statements = ast.parse(f"from collections import namedtuple\n{node.name} = {base}").body
        node.bases = [ast.Name(node.name)]
        self.generic_visit(node)
        return [*statements, node] if node.body else statements
