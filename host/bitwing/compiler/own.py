"""Loads a file of the user's own kernels."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from bitwing.compiler.modules import program_of
from bitwing.compiler.source import Function, KernelError, is_kernel
from bitwing.userfiles import read_text
from bitwing_core.fixed.formats import BadDeclaration

OWN_PACKAGE = "bitwing_board.own"
OWN_TICK = "tick"
_A_TICK = f"a list of stages, as in `{OWN_TICK} = [*multirotor.STAGES, my_stage]`"
NO_OWN_TICK = f"to stand in for the control tick, a file needs {_A_TICK}"


class Stages(NamedTuple):
    """A tick's source. `place` is what an error about the whole of it names."""

    name: str
    place: str
    stages: tuple[Function, ...]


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
    # A dataclass looks its module up while it is being made.
    sys.modules.setdefault(path.stem, module)
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise KernelError(f"{path}:{line}: {_explained(error)}") from None
    finally:
        sys.path.remove(str(path.parent))
        if sys.modules.get(path.stem) is module:
            del sys.modules[path.stem]
    if not own_tick([module]) and not own_kernels(module):
        raise KernelError(f"{path} defines no function marked with @kernel, and no `{OWN_TICK}`")
    for kernel in own_kernels(module).values():
        program_of(kernel)
    return module


def _explained(error: Exception) -> str:
    if isinstance(error, BadDeclaration):
        return str(error)
    if isinstance(error, ImportError) and (error.name or "").startswith("bitwing_core.control"):
        return f"{error.msg.partition(' (')[0]}. A tick is {_A_TICK}; see the changelog"
    return f"{type(error).__name__}: {error}"


def own_module_name(module: ModuleType) -> str:
    """The name by which the board imports a file of the user's kernels."""
    return f"{OWN_PACKAGE}.{module.__name__}"


def own_tick(modules: Sequence[ModuleType]) -> Stages | None:
    """The tick that one of these files defines."""
    found = [module for module in modules if hasattr(module, OWN_TICK)]
    if len(found) > 1:
        raise KernelError(f"only one of the files of kernels may define `{OWN_TICK}`")
    if not found:
        return None
    stages, place = getattr(found[0], OWN_TICK), str(found[0].__file__)
    if not isinstance(stages, list | tuple) or not all(map(inspect.isfunction, stages)):
        raise KernelError(f"{place}: a tick is {_A_TICK}; see the changelog")
    return Stages(own_module_name(found[0]), place, tuple(stages))


def own_kernels(module: ModuleType) -> dict[str, Function]:
    """Those that the file defines, not those that it imports to call."""
    values = vars(module).items()
    return {
        name: value
        for name, value in values
        if is_kernel(value) and inspect.unwrap(value).__globals__ is vars(module)
    }
