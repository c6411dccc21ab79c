"""The pseudo-terminal that is a virtual board's serial port."""

import os
import tty
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def terminal() -> Iterator[tuple[int, str]]:
    """Yields the descriptor of the board's end, which the caller closes, and the port's name."""
    board_end, host_end = os.openpty()
    # Holding the host's end open keeps the port alive from one client to the next.
    with open(host_end, "rb", buffering=0):
        tty.setraw(host_end)
        yield board_end, os.ttyname(host_end)
