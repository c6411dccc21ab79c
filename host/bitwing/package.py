"""Builds the files that go on a board."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from pathlib import Path

import mpy_cross

from bitwing.compiler.strip import strip
from bitwing.compiler.viper import viper_module
from bitwing.errors import InputError
from bitwing_board import AIRFRAME_FILE
from bitwing_core import flight
from bitwing_core.flight import heat

PACKAGES = ("bitwing_core", "bitwing_board")
ARCHITECTURES = ("armv6m", "armv7m", "xtensawin", "rv32imc")
AIRFRAME_PATH = f"bitwing_board/{AIRFRAME_FILE}"
# The flight tier becomes one viper module, and benchmarks go to RAM when they are run.
_NOT_COPIED = ("bitwing_core/flight/", "bitwing_board/bench/")


def compile_module(name: str, source: str, architecture: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source_file, compiled = Path(folder, "module.py"), Path(folder, "module.mpy")
        source_file.write_text(source, encoding="utf-8")
        arguments = [f"-march={architecture}", "-s", f"{name}.py", "-o", compiled, source_file]
        compiler = mpy_cross.run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        complaint = compiler.communicate()[0].decode().strip()
        if compiler.returncode or complaint:
            raise InputError(f"mpy-cross cannot compile {name} for {architecture}: {complaint}")
        return compiled.read_bytes()


@cache
def board_sources() -> dict[str, str]:
    """Each module's source as the board gets it, by its path without the ending."""
    sources = {"bitwing_core/flight": viper_module(flight), "bitwing_core/heat": viper_module(heat)}
    for package in PACKAGES:
        folder = Path(str(files(package)))
        for path in sorted(folder.rglob("*.py")):
            name = f"{package}/{path.relative_to(folder).with_suffix('').as_posix()}"
            if not name.startswith(_NOT_COPIED):
                sources[name] = strip(path.read_text(encoding="utf-8"))
    return sources


@cache
def code_files(architecture: str) -> dict[str, bytes]:
    sources = board_sources()
    with ThreadPoolExecutor() as pool:
        compiled = pool.map(lambda name: compile_module(name, sources[name], architecture), sources)
        return {f"{name}.mpy": code for name, code in zip(sources, compiled, strict=True)}
