"""Compiles with Numba into the cache, in a way that Ctrl-C can stop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from bitwing.cache import cache_folder, changing, is_whole
from bitwing.console import waiting

_one_at_a_time = threading.Lock()


def numba_folder(key: str) -> Path:
    """Numba's own cache misses edits in other files, so each version of the code has a folder."""
    return cache_folder() / "numba" / key


def compile_cached(folder: Path, make: Callable[[], Any], arguments: tuple[Any, ...]) -> Any:
    """The dispatcher that `make` gives with `cache=True`, compiled for arguments like these."""

    def work() -> Any:
        import numba

        with _one_at_a_time, changing(folder):
            usual = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(folder)
            try:
                dispatcher = make()
            finally:
                numba.config.CACHE_DIR = usual
            dispatcher.compile(tuple(map(numba.typeof, arguments)))
            return dispatcher

    with waiting("Compiling with Numba (first use only)", show=not is_whole(folder)):
        return _in_another_thread(work)


def _in_another_thread(work: Callable[[], Any]) -> Any:
    """LLVM holds off Ctrl-C for seconds, and its callbacks swallow it, so this thread waits."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.1)  # On Windows, a wait without an end ignores Ctrl-C too.
    return outcome.result()
