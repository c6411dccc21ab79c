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

from bitwing.profiles import Profile
from bitwing.virtual.firmware import firmware


@contextmanager
def virtual_board(board: Profile, flash: Path | None = None) -> Iterator[str]:
    """Power the board and yield its serial port. Its flash is blank, or the file `flash`."""
    elf = firmware(board)
    with ExitStack() as stack:
        flash = flash or Path(stack.enter_context(tempfile.TemporaryDirectory()), "flash.bin")
        board_end, host_end = os.openpty()
        # Holding the host's end open keeps the port alive from one client to the next.
        stack.callback(os.close, host_end)
        tty.setraw(host_end)
        settings = {
            "core": board.emulator.core,
            "firmware": str(elf),
            "serial": board_end,
            "flash": str(flash),
            "flash_bytes": board.emulator.flash_kib * 1024,
        }
        command = [sys.executable, "-P", "-m", "bitwing.virtual.emulator", json.dumps(settings)]
        with open(board_end, "rb", buffering=0):
            emulator = subprocess.Popen(
                command, stdin=subprocess.PIPE, pass_fds=[board_end], start_new_session=True
            )
        stack.enter_context(emulator)
        stack.callback(emulator.kill)
        yield os.ttyname(host_end)
