"""Runs kernels over many cases: flattened, with the loops that call them, under Numba."""

import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from bitwing.cache import cached, digest
from bitwing.compiler.flat import flat_function
from bitwing.compiler.source import Function, is_ours
from bitwing.compiler.strip import strip
from bitwing.numba_cache import compile_cached, numba_folder

_DECORATOR = "@numba.njit(cache=True, boundscheck=True, _nrt=False, forceinline={inline})\n"
_dispatchers: dict[str, Any] = {}


def bulk_source(
    loop: Function | str, kernels: Mapping[str, Function], trust_ours: bool = True
) -> list[str]:
    """`loop` calls each kernel by its key. Its integer constants are written out.

    With `trust_ours`, bitwing's own kernels go without guards, and so are quicker.
    """
    if not isinstance(loop, str):
        constants = {name: value for name, value in loop.__globals__.items() if type(value) is int}
        loop = strip(inspect.getsource(loop), constants)
    flat = [
        flat_function(kernel, name, guarded=not (trust_ours and is_ours(kernel)))
        for name, kernel in kernels.items()
    ]
    return [*flat, loop]


def interpreted(functions: list[str], **others: Function) -> ModuleType:
    """The functions on CPython, with `others` in the place of any of their names."""
    module = ModuleType("bulk")
    exec("\n\n".join(functions), vars(module))
    vars(module).update(others)
    return module


def compiled(functions: list[str], arguments: tuple[Any, ...]) -> Any:
    """The last of the functions, ready for arguments of these types."""
    *kernels, loop = functions
    decorated = [_DECORATOR.format(inline=True) + text for text in kernels]
    source = "\n\n".join(["import numba", *decorated, _DECORATOR.format(inline=False) + loop])
    name = f"bitwing_bulk_{digest([source.encode()])}"

    def write(scratch: Path) -> Path:
        (scratch / "bulk.py").write_text(source, encoding="utf-8")
        return scratch / "bulk.py"

    def make() -> Any:
        # Numba caches only a function that has a file, and a module that it can import.
        module = sys.modules[name] = ModuleType(name)
        exec(compile(source, cached(f"{name}.py", write), "exec"), vars(module))
        return list(vars(module).values())[-1]

    if name not in _dispatchers:
        _dispatchers[name] = compile_cached(numba_folder(name), make, arguments)
    return _dispatchers[name]
