"""A virtual board's serial port, clock and flash: the services of boards/virtual/mphalport.h."""

import ctypes
import mmap
import os
import select
import time
from contextlib import suppress
from pathlib import Path

from unicorn import UC_PROT_READ
from unicorn.unicorn import Uc

RING_BYTES = 511
FLASH_ADDRESS = 0x6000_0000
ERASED = b"\xff"
# A Pico's USB port gives up on a host that has stopped reading after this long.
SEND_TIMEOUT_S = 0.5


class SerialPort:
    """The board's end of a pseudo-terminal."""

    def __init__(self, descriptor: int, lossy_bytes: int) -> None:
        self._lossy_bytes = lossy_bytes
        self._descriptor = descriptor
        self._unheard = False
        os.set_blocking(descriptor, False)

    def receive(self, core: Uc, address: int, room: int, wait_ms: int) -> int:
        if not select.select([self._descriptor] if room else [], [], [], wait_ms / 1000)[0]:
            return 0
        data = os.read(self._descriptor, 1 << 16 if self._lossy_bytes else room)
        if self._lossy_bytes:
            data = data[: max(self._lossy_bytes - (RING_BYTES - room), 0)]
        core.mem_write(address, data)
        return len(data)

    def send(self, core: Uc, address: int, length: int, _: int) -> int:
        data = core.mem_read(address, length)
        while data:
            patience = 0 if self._unheard else SEND_TIMEOUT_S
            self._unheard = not select.select([], [self._descriptor], [], patience)[1]
            if self._unheard:
                break
            with suppress(BlockingIOError):
                del data[: os.write(self._descriptor, data)]
        return length


class Clock:
    def __init__(self) -> None:
        self._start_ns = time.monotonic_ns()

    def read(self, core: Uc, units_per_s: int, *_: int) -> int:
        return (time.monotonic_ns() - self._start_ns) * units_per_s // 10**9


class Flash:
    """Flash memory kept in a file, so that it outlives the emulator."""

    def __init__(self, path: Path, cut_at_write: int) -> None:
        self._writes_left = cut_at_write
        with path.open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), 0)

    def map_into(self, core: Uc) -> None:
        """Lets the core read it as memory, which is far quicker than a call for each read."""
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        core.mem_map_ptr(FLASH_ADDRESS, len(self._memory), UC_PROT_READ, start)

    def write(self, core: Uc, address: int, length: int, offset: int) -> int:
        return self._change(offset, core.mem_read(address, length))

    def erase(self, core: Uc, length: int, offset: int, _: int) -> int:
        return self._change(offset, ERASED * length)

    def _change(self, offset: int, data: bytes) -> int:
        self._writes_left -= 1
        if self._writes_left == 0:
            self._memory[offset : offset + len(data) // 2] = data[: len(data) // 2]
            os._exit(0)
        self._memory[offset : offset + len(data)] = data
        return 0

    def size(self, core: Uc, *_: int) -> int:
        return len(self._memory)
