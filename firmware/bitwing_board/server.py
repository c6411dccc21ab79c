"""Answers the desktop's frames until QUIT or Ctrl-C. It is started from the raw REPL."""

import sys
from typing import TYPE_CHECKING

from bitwing_board.requests import Requests
from bitwing_core import wire

if TYPE_CHECKING:
    from collections.abc import Callable


def _reply(handle: "Callable[[int, bytes], bytes]", frame: wire.Frame) -> bytes:
    try:
        return wire.encode(frame.kind, frame.sequence, handle(frame.kind, frame.payload))
    except Exception as error:
        return wire.encode(wire.FAILED, frame.sequence, f"{type(error).__name__}: {error}".encode())


def serve() -> None:
    """Answers the desktop's frames on the console, until it asks to quit."""
    handle = Requests().handle
    read, write = sys.stdin.buffer.readline, sys.stdout.buffer.write
    # Requests run once and in order. One that comes again gets the reply that was kept for it.
    kept = [b""] * wire.WINDOW_FRAMES
    expected = 0
    while True:
        line = read(wire.WINDOW_BYTES)
        if line == wire.END:
            continue
        frame = wire.decode(line)
        if frame is None or (expected - frame.sequence) & 0xFF > wire.WINDOW_FRAMES:
            write(wire.encode(wire.AGAIN, expected, b""))
            continue
        slot = frame.sequence % wire.WINDOW_FRAMES
        if frame.sequence == expected:
            kept[slot] = _reply(handle, frame)
            expected = (expected + 1) & 0xFF
        write(kept[slot])
        if frame.kind == wire.QUIT:
            return
