"""Runs kernels over many cases: flattened, with the loops that call them, under Numba."""

import importlib.util
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from bitwing.cache import cached, digest
from bitwing.compiler.flat import flat_function
from bitwing.compiler.source import Function, is_ours
from bitwing.compiler.strip import strip

_DECORATOR = "@numba.njit(cache=True, boundscheck={checked}, _nrt=False, forceinline={inline})\n"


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


def compiled(functions: list[str], bounds_checks: bool = True) -> ModuleType:
    """The source goes to a file named by its hash, so Numba's cache of it cannot go stale."""
    last = len(functions) - 1
    decorated = (
        _DECORATOR.format(checked=bounds_checks, inline=n < last) + text
        for n, text in enumerate(functions)
    )
    source = "\n\n".join(["import numba", *decorated])
    name = f"bitwing_bulk_{digest([source.encode()])}"

    def write(scratch: Path) -> Path:
        (scratch / "bulk.py").write_text(source, encoding="utf-8")
        return scratch / "bulk.py"

    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, cached(f"{name}.py", write))
        assert spec
        assert spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
