"""Loads a file of the user's own kernels."""

import linecache
import sys
import traceback
from pathlib import Path
from types import ModuleType

from bitwing.compiler.effects import refuse_stray_stores
from bitwing.compiler.lower import lower
from bitwing.compiler.source import Function, KernelError, is_kernel
from bitwing.userfiles import read_text

OWN_TICK = "tick"
NO_OWN_TICK = f"to stand in for the control tick, a kernel must be named `{OWN_TICK}`"


def load_kernels(path: Path) -> ModuleType:
    """Runs the file, as an import would, and refuses a kernel that a board would get wrong.

    It can import the files beside it.
    """
    source = read_text(path, max_megabytes=1)
    if not (path.stem.isidentifier() and path.stem.isascii() and path.suffix == ".py"):
        raise KernelError(f"{path}: a board imports this file, so name it like my_law.py")
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    linecache.checkcache(str(path))
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise KernelError(f"{path}:{line}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(path.parent))
    if not own_kernels(module):
        raise KernelError(f"{path} defines no function marked with @kernel")
    for name, kernel in own_kernels(module).items():
        program = lower(kernel)
        if name == OWN_TICK:
            refuse_stray_stores(program)
    return module


def own_kernels(module: ModuleType) -> dict[str, Function]:
    """Those that the file defines, not those that it imports to call."""
    values = vars(module).items()
    return {
        name: value
        for name, value in values
        if is_kernel(value) and value.__globals__ is vars(module)
    }
