"""Builds a virtual board's MicroPython firmware with Zig's C compiler, once."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from bitwing.cache import cached, digest
from bitwing.console import progress
from bitwing.errors import BoardError
from bitwing.profiles import PROFILE_FOLDER, Emulator, VirtualProfile
from bitwing.virtual.source import FOLDERS, SOURCE_VARIABLE, VERSION, micropython_source

PORT = PROFILE_FOLDER / "virtual"
# About as many lines as make prints, one per file. It only scales the progress bar.
BUILD_STEPS = 250


def firmware(board: VirtualProfile) -> Path:
    """The board's ELF file."""
    for package in ("unicorn", "ziglang", "elftools", "capstone"):
        if find_spec(package) is None:
            raise BoardError(
                f"virtual boards need {package}. In bitwing's folder, run: pip install '.[virtual]'"
            )
    settings = repr((VERSION, os.environ.get(SOURCE_VARIABLE), board.emulator))
    port = [path.read_bytes() for path in sorted(PORT.iterdir()) if path.is_file()]
    name = f"firmware-{digest([settings.encode(), *port])}.elf"
    return cached(name, lambda scratch: _build(board, scratch))


def _build(board: VirtualProfile, scratch: Path) -> Path:
    if shutil.which("make") is None:
        raise BoardError(
            "building a virtual board needs GNU make. Install it with `sudo apt install make` "
            "or, on macOS, `xcode-select --install`."
        )
    # make cannot handle spaces in paths, so everything it reads is linked in beside the port.
    source = micropython_source().absolute()
    for top in {folder.partition("/")[0] for folder in FOLDERS}:
        (scratch / top).symlink_to(source / top)
    (scratch / "zig").symlink_to(str(files("ziglang")))
    port = shutil.copytree(PORT, scratch / "ports" / "virtual")

    emulator = board.emulator
    assert isinstance(emulator, Emulator)
    variables = {
        "ZIG": "../../zig",
        "PYTHON": shlex.quote(sys.executable),
        "BOARD": board.name.replace(":", "_").upper(),
        "MCU": emulator.core,
        "HEAP_BYTES": emulator.heap_kib * 1024,
        "FILESYSTEM": emulator.filesystem,
        "CLANG_TARGET": emulator.clang_target,
        "LINK_TARGET": emulator.link_target,
        "HEADERS": emulator.headers,
    }
    command = ["make", "-f", "port.mk", f"-j{os.cpu_count() or 1}"]
    command += [f"{name}={value}" for name, value in variables.items()]
    environment = os.environ | {
        "MAKEFLAGS": "",
        "ZIG_GLOBAL_CACHE_DIR": str(scratch / "zig-cache"),
        "GIT_CEILING_DIRECTORIES": str(scratch),
    }
    output = []
    with (
        progress(f"Building {board.name} (first use only)", BUILD_STEPS) as advance,
        subprocess.Popen(
            command,
            cwd=port,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as make,
    ):
        for line in make.stdout or ():
            output.append(line)
            advance(1)
    if make.returncode:
        raise BoardError(
            f"building {board.name} from {source} failed; it needs MicroPython {VERSION}, "
            f"make, sed and a POSIX shell. The build ended with:\n{''.join(output[-20:])}"
        )
    return port / "build" / "firmware.elf"
