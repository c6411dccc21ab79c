"""A serial line with a real one's speed and faults, put between a virtual board and its host."""

import os
import random
import select
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

_BITS_PER_BYTE = 10
_BURST_BYTES = 16


@dataclass
class Line:
    """`error_rate` is the share of bytes that are dropped, doubled or get a bit flipped."""

    baud: int = 0
    error_rate: float = 0
    seed: int = 0
    errors: int = 0
    # The bytes carried to the board, and from it.
    carried: list[int] = field(default_factory=lambda: [0, 0])

    def damage(self, data: bytes, chooser: random.Random) -> bytes:
        result = bytearray()
        for byte in data:
            if chooser.random() < self.error_rate:
                self.errors += 1
                result += bytes(
                    chooser.choice([[], [byte, byte], [byte ^ 1 << chooser.randrange(8)]])
                )
            else:
                result.append(byte)
        return bytes(result)

    def carry(self, direction: int, source: int, target: int, stop: threading.Event) -> None:
        chooser, free_at = random.Random(f"{self.seed} {direction}"), 0.0
        while not stop.is_set():
            idle = not select.select([source], [], [], 0)[0]
            if idle and not select.select([source], [], [], 0.05)[0]:
                continue
            with suppress(OSError):
                data = os.read(source, _BURST_BYTES if self.baud else 1024)
                if self.baud:
                    free_at = (time.monotonic() if idle else free_at) + len(
                        data
                    ) * _BITS_PER_BYTE / self.baud
                    time.sleep(max(free_at - time.monotonic(), 0))
                self.carried[direction] += len(data)
                os.write(target, self.damage(data, chooser) if self.error_rate else data)


@contextmanager
def through(line: Line, board_port: str) -> Iterator[str]:
    """Yields the port at the host's end of the line."""
    with ExitStack() as stack:
        board = os.open(board_port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        near, far = os.openpty()
        for descriptor in (board, near, far):
            stack.callback(os.close, descriptor)
        tty.setraw(far)
        os.set_blocking(near, False)
        stop = threading.Event()
        for direction, ends in enumerate(((near, board), (board, near))):
            thread = threading.Thread(target=line.carry, args=(direction, *ends, stop), daemon=True)
            thread.start()
            stack.callback(thread.join)
        stack.callback(stop.set)
        yield os.ttyname(far)
