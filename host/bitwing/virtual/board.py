"""Starts and stops a virtual board."""

import json
import os
import subprocess
import sys
import tempfile
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bitwing.errors import InputError
from bitwing.profiles import VirtualProfile
from bitwing.userfiles import replacing
from bitwing.virtual.firmware import firmware


@contextmanager
def virtual_board(board: VirtualProfile, flash: Path | None = None, **faults: int) -> Iterator[str]:
    """Power the board and yield its serial port. Its flash is blank, or the file `flash`.

    The faults are `receive_bytes`, a buffer that drops its excess as an ESP32's does, and
    `cut_at_write`, the flash write or erase halfway through which the power fails.
    """
    with powered(board, flash, **faults) as (port, _):
        yield port


@contextmanager
def powered(
    board: VirtualProfile, flash: Path | None, **faults: int
) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """The same, with the emulator's process."""
    elf, flash_bytes = firmware(board), board.emulator.flash_kib * 1024
    if flash and flash.exists() and flash.stat().st_size != flash_bytes:
        raise InputError(f"{flash} is not the flash of a {board.name}; name another file")
    with ExitStack() as stack:
        flash = flash or Path(stack.enter_context(tempfile.TemporaryDirectory()), "flash.bin")
        if not flash.exists():
            with replacing(flash) as file:
                file.write(b"\xff" * flash_bytes)
        board_end, host_end = os.openpty()
        # Holding the host's end open keeps the port alive from one client to the next.
        stack.callback(os.close, host_end)
        tty.setraw(host_end)
        settings = {
            "core": board.emulator.core,
            "firmware": str(elf),
            "serial": board_end,
            "flash": str(flash),
            **faults,
        }
        command = [sys.executable, "-P", "-m", "bitwing.virtual.emulator", json.dumps(settings)]
        with open(board_end, "rb", buffering=0):
            emulator = subprocess.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[board_end], start_new_session=True
            )
        stack.enter_context(emulator)
        stack.callback(emulator.kill)
        yield os.ttyname(host_end), emulator
