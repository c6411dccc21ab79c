"""Runs plain functions over `Fix128` under Numba, which is imported only when it is needed."""

from collections.abc import Callable
from typing import Any, Literal

from bitwing.jit.reach import Reach
from bitwing.numba_cache import numba_folder

Engine = Literal["auto", "python", "numba"]
Function = Callable[..., Any]


def runner(
    function: Function, engine: Engine
) -> Callable[[tuple[Any, ...], bool], tuple[Function, bool]]:
    """Gives `function` or its compiled form, and which, for sample arguments and the job's size."""
    compiled: Function | None = None
    reach: Reach | None = None

    def choose(arguments: tuple[Any, ...], long: bool) -> tuple[Function, bool]:
        nonlocal compiled, reach
        if engine != "python" and compiled is None:
            reach = reach or Reach(function, arguments)
            folder = numba_folder(reach.fingerprint)
            if engine == "numba" or long or any(folder.rglob("*.nbc")):
                from bitwing.jit.compiler import compile_function

                compiled = compile_function(function, arguments, reach, folder)
        return compiled or function, compiled is not None

    return choose
