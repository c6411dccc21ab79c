"""Runs one C function on an emulated core, with no MicroPython, and counts its instructions."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bitwing.cache import cache_folder
from bitwing.errors import BoardError
from bitwing.profiles import Emulator
from bitwing.virtual.emulator import CORES, InstructionCounter, loaded_core

# Memory that the linker does not use: a place to return to, the argument, and then the stack.
_RETURN, _DATA, _END = 0x2000_0000, 0x2000_1000, 0x2004_0000


class BareCore:
    """The source defines `run`, which takes an address."""

    def __init__(self, emulator: Emulator, source: str) -> None:
        self._kind = CORES[emulator.core]
        with TemporaryDirectory() as folder:
            self._core, self._entry = loaded_core(
                self._kind, _built(emulator, source, Path(folder))
            )
        self._core.mem_map(_RETURN, _END - _RETURN)
        self._counter = InstructionCounter(self._kind)
        self._counter.toggle(self._core)

    def run(self, data: bytes) -> tuple[bytes, int]:
        """What the function makes of these bytes, and the instructions that it takes."""
        core, kind = self._core, self._kind
        core.mem_write(_DATA, data)
        core.reg_write(kind.arguments[0], _DATA)
        core.reg_write(kind.stack_pointer, _END)
        core.reg_write(kind.return_address, _RETURN | kind.code_address_tag)
        before = self._counter.total
        core.emu_start(self._entry | kind.code_address_tag, _RETURN)
        return bytes(core.mem_read(_DATA, len(data))), self._counter.total - before


def _built(emulator: Emulator, source: str, folder: Path) -> Path:
    (folder / "run.c").write_text(source)
    options = [*emulator.link_target.split(), "-O2", "-w", "-Wl,-e,run", "-o", "run.elf", "run.c"]
    built = subprocess.run(
        [sys.executable, "-m", "ziglang", "cc", *options],
        cwd=folder,
        env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(cache_folder() / "zig")},
        capture_output=True,
        text=True,
    )
    if built.returncode:
        raise BoardError(f"Zig cannot compile C for the {emulator.core}: {built.stderr}")
    return folder / "run.elf"
