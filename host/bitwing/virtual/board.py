"""Starts and stops a virtual board."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bitwing.errors import InputError
from bitwing.profiles import Chip, VirtualProfile
from bitwing.virtual.firmware import firmware
from bitwing.virtual.flash_file import flash_file
from bitwing.virtual.pico.chip import powered_pico
from bitwing.virtual.pico.port import served
from bitwing.virtual.terminal import terminal

Powered = tuple[str, subprocess.Popen[bytes]]


@contextmanager
def virtual_board(board: VirtualProfile, flash: Path | None = None, **faults: int) -> Iterator[str]:
    """Power the board and yield its serial port. Its flash is blank, or the file `flash`.

    The faults are `receive_bytes`, a buffer that drops its excess as an ESP32's does, and
    `cut_at_write`, the flash write or erase halfway through which the power fails.
    """
    with powered(board, flash, **faults) as (port, _):
        yield port


@contextmanager
def powered(board: VirtualProfile, flash: Path | None, **faults: int) -> Iterator[Powered]:
    """The same, with the emulator's process."""
    power = _whole_chip if isinstance(board.emulator, Chip) else _core
    with ExitStack() as stack:
        yield power(stack, board, flash, faults)


def _whole_chip(
    stack: ExitStack, board: VirtualProfile, flash: Path | None, faults: dict[str, int]
) -> Powered:
    if faults.get("receive_bytes"):
        raise InputError(f"{board.name} is on USB, which drops no bytes")
    pico = stack.enter_context(powered_pico(None, flash, faults.get("cut_at_write", 0)))
    return stack.enter_context(served(pico)), pico.process


def _core(
    stack: ExitStack, board: VirtualProfile, flash: Path | None, faults: dict[str, int]
) -> Powered:
    elf = firmware(board)
    flash = stack.enter_context(flash_file(board, flash))
    board_end, port = stack.enter_context(terminal())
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
    return port, emulator
