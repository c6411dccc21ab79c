"""The clock by which the board behind a port keeps time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Clock = Callable[[], float]

_BY_PORT: dict[str, Clock] = {}


def clock_of(port: str) -> Clock:
    """In seconds. It is the wall clock, unless this process emulates the board more slowly."""
    return _BY_PORT.get(port, time.monotonic)


@contextmanager
def keeping_time(port: str, clock: Clock) -> Iterator[None]:
    """Meanwhile, `clock_of` gives this clock for the port."""
    _BY_PORT[port] = clock
    try:
        yield
    finally:
        del _BY_PORT[port]
