"""The `bitwing` process, which stops at once on Ctrl-C, and quietly when its output is lost."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

INTERRUPTED = 128 + signal.SIGINT
# New objects between searches for cycles. At Python's 700, those are a fifth of compiling a tick.
COLLECTION_THRESHOLD = 30_000


def _interrupt_again(unraisable: Any) -> None:
    """Python drops an exception that a finaliser or a callback raises, even Ctrl-C's."""
    if isinstance(unraisable.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(unraisable)


def as_process(command: Callable[[], int]) -> int:
    """Runs the command, and returns its exit status."""
    gc.set_threshold(COLLECTION_THRESHOLD)
    sys.unraisablehook = _interrupt_again
    # So that `kill` and `timeout` also release the port and remove partial files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = command()
    except KeyboardInterrupt:
        status = INTERRUPTED
    try:
        sys.stdout.flush()
    except OSError:
        os._exit(status or 2)  # Python would try again on its way out, and print a traceback.
    if status == INTERRUPTED:
        os._exit(status)  # Numba may still be compiling, and would crash an orderly exit.
    return status
