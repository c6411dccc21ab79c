"""Finds all the code and constants that a call can reach, and hashes them."""

import inspect
import sys
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from bitwing.cache import digest
from bitwing.physics.arrays import FixArray
from bitwing_core.exact.fix128 import Fix128

FIX128_METHODS = ("floor", "sin_cos", "asin", "acos", "exp", "log", "__pow__")


def _is_plain_python(owner: object) -> bool:
    """Numba brings its own forms of NumPy and of the standard library."""
    name = owner.__name__ if isinstance(owner, ModuleType) else getattr(owner, "__module__", "")
    return (name or "").partition(".")[0] not in (*sys.stdlib_module_names, "numpy", "numba")


class Reach:
    """Users' models are covered too, since the walk starts from the arguments' own classes."""

    def __init__(self, function: Any, arguments: tuple[Any, ...]) -> None:
        self.functions: dict[FunctionType, None] = {}
        self.classes: dict[type, None] = {}
        self.names: set[str] = set()
        self._facts = [version("numba"), sys.version]
        self._facts += [
            path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))
        ]
        self._shape(arguments)
        for root in (function, *(getattr(Fix128, name) for name in FIX128_METHODS)):
            self._value(root, ())
        known = 0
        while known != len(self.functions):
            known = len(self.functions)
            for method in self.methods().values():
                for found in method:
                    self._value(found, ())
        self.fingerprint = digest(fact.encode() for fact in self._facts)

    def methods(self) -> dict[str, list[FunctionType]]:
        """The methods of the named tuples that some reached function mentions, by name."""
        found: dict[str, list[FunctionType]] = {}
        for kind in self.classes:
            for name in sorted(self.names.intersection(dir(kind))):
                if inspect.isfunction(method := getattr(kind, name)):
                    found.setdefault(name, []).append(method)
        return found

    def _shape(self, value: object) -> None:
        """An argument's type decides the code; its value does not."""
        self._facts.append(f"{type(value).__module__}.{type(value).__qualname__}")
        if isinstance(value, tuple):
            self._value(type(value), ())
            self._facts.append(str(len(value)))
            for item in value:
                self._shape(item)

    def _value(self, value: Any, attributes: tuple[str, ...]) -> None:
        if isinstance(value, FunctionType):
            if value not in self.functions and _is_plain_python(value):
                self.functions[value] = None
                # Numba imports the module by name when it loads the code.
                self._facts.append(value.__module__)
                self._value(value.__defaults__, ())
                self._value(tuple(cell.cell_contents for cell in value.__closure__ or ()), ())
                self._code(value.__code__, value.__globals__)
        elif isinstance(value, ModuleType):
            for name in attributes if _is_plain_python(value) else ():
                if name in vars(value):
                    self._value(vars(value)[name], tuple(a for a in attributes if a != name))
        elif isinstance(value, type):
            self._facts.append(f"{value.__qualname__} {getattr(value, '_fields', '')}")
            if hasattr(value, "_fields"):
                self.classes[value] = None
        elif isinstance(value, tuple):
            self._value(type(value), ())
            for item in value:
                self._value(item, ())
        elif hasattr(value, "tobytes"):
            self._facts.append(value.tobytes().hex())
        elif isinstance(value, int | float | str | Fix128 | FixArray):
            self._facts.append(repr(value))

    def _code(self, code: CodeType, scope: dict[str, Any]) -> None:
        self._facts += [code.co_code.hex(), repr(code.co_names)]
        self.names.update(code.co_names)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self._code(constant, scope)
            else:
                self._facts.append(repr(constant))
        for name in code.co_names:
            if name in scope:
                self._value(scope[name], code.co_names)
