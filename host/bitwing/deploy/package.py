"""Builds the files that go on a board."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from zipfile import ZipFile

import mpy_cross

from bitwing.airframe.bake import image_of
from bitwing.cache import cached, digest
from bitwing.compiler.lower import lowered
from bitwing.compiler.modules import viper_module
from bitwing.compiler.own import own_kernels
from bitwing.compiler.strip import strip
from bitwing.compiler.viper import viper_function
from bitwing.errors import InputError
from bitwing.userfiles import replacing
from bitwing_board import AIRFRAME_FILE
from bitwing_core import flight
from bitwing_core.baked import BakedAirframe
from bitwing_core.control import glider, layout, multirotor, recording
from bitwing_core.fixed.words import KIND
from bitwing_core.flight import heat

PACKAGES = ("bitwing_core", "bitwing_board")
ARCHITECTURES = ("armv6m", "armv7m", "xtensawin", "rv32imc")
OWN_FOLDER = "bitwing_board/own/"
AIRFRAME_PATH = f"bitwing_board/{AIRFRAME_FILE}"
# The flight tier becomes one viper module, and benchmarks go to RAM when they are run.
_NOT_COPIED = (
    "bitwing_core/fixed/",
    "bitwing_core/flight/",
    "bitwing_core/control/",
    "bitwing_board/bench/",
)


# Each of our ticks, by the name of the module in which the board has it as `tick`.
TICKS = {
    f"bitwing_core.control.{tick.__name__}": tick
    for tick in (
        multirotor.quad_tick,
        multirotor.hexa_tick,
        multirotor.octo_tick,
        glider.glider_tick,
    )
}


def compile_module(name: str, source: str, architecture: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source_file, compiled = Path(folder, "module.py"), Path(folder, "module.mpy")
        source_file.write_text(source, encoding="utf-8")
        arguments = [
            f"-march={architecture}",
            "-O3",
            "-s",
            f"{name}.py",
            "-o",
            compiled,
            source_file,
        ]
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
    """Kept between runs, under a hash of everything that they are made from."""
    here = Path(__file__)
    folders = [here.parents[1] / "compiler", *(Path(str(files(name))) for name in PACKAGES)]
    inputs = [here, *(path for folder in folders for path in sorted(folder.rglob("*.py")))]
    key = digest([version("mpy-cross").encode(), *(path.read_bytes() for path in inputs)])

    def make(scratch: Path) -> Path:
        with ZipFile(scratch / "code.zip", "w") as archive:
            for name, code in _compile_code(architecture).items():
                archive.writestr(name, code)
        return scratch / "code.zip"

    with ZipFile(cached(f"code-{architecture}-{key}.zip", make)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _compile_code(architecture: str) -> dict[str, bytes]:
    sources = board_sources() | {
        _path(module): viper_module(module) for module in (layout, recording)
    }
    # MicroPython needs no empty __init__, and on a pyboard each file takes up 512 bytes.
    sources = {name: source for name, source in sources.items() if source.strip()}
    with ThreadPoolExecutor() as pool:
        compiled = pool.map(lambda name: compile_module(name, sources[name], architecture), sources)
        return {f"{name}.mpy": code for name, code in zip(sources, compiled, strict=True)}


def _path(module: ModuleType) -> str:
    return module.__name__.replace(".", "/")


def tick_path(name: str) -> str:
    return name.replace(".", "/") + ".mpy"


@cache
def tick_file(name: str, architecture: str) -> bytes:
    """One of our ticks. A board is given only the one that its airframe needs."""
    return compile_module(name, viper_function(lowered(TICKS[name]), "tick") + "\n", architecture)


def own_module_name(module: ModuleType) -> str:
    """The name by which the board imports a file of the user's kernels."""
    return (OWN_FOLDER + module.__name__).replace("/", ".")


def _own_sources(modules: Sequence[ModuleType]) -> dict[str, str]:
    sources = {
        OWN_FOLDER + each.__name__: viper_module(each, own_kernels(each)) for each in modules
    }
    if len(sources) < len(modules):
        raise InputError("two files of kernels have the same name; rename one")
    return sources


def own_files(architecture: str, modules: Sequence[ModuleType]) -> dict[str, bytes]:
    sources = _own_sources(modules).items()
    return {f"{name}.mpy": compile_module(name, source, architecture) for name, source in sources}


def _our_tick(airframe: BakedAirframe) -> list[str]:
    """The name of its tick, if it has one of ours. A rotor or a surface may have the same name."""
    ticks = (part for part in airframe.parts if part.block[KIND] == layout.CONTROL_BLOCK)
    return [part.name for part in ticks if part.name in TICKS]


def package_files(
    architecture: str, airframe: BakedAirframe, modules: Sequence[ModuleType] = ()
) -> dict[str, bytes]:
    """Everything that `flash` installs, by its path in the board's library."""
    ticks = {tick_path(name): tick_file(name, architecture) for name in _our_tick(airframe)}
    return (
        code_files(architecture)
        | ticks
        | own_files(architecture, modules)
        | {AIRFRAME_PATH: image_of(airframe)}
    )


def generated_viper(airframe: BakedAirframe, modules: Sequence[ModuleType]) -> str:
    """Of the user's kernels or, if there are none, of ours."""
    ticks = {name: viper_function(lowered(TICKS[name]), "tick") for name in _our_tick(airframe)}
    sources = _own_sources(modules) or board_sources() | ticks
    generated = (item for item in sources.items() if "(v0: " in item[1] or modules)
    return "\n\n".join(f"# {name}.py\n{source}" for name, source in generated)


def write_package(folder: Path, contents: Mapping[str, bytes]) -> Path:
    """The files and their manifest for mip, whose path it returns."""
    manifest = {"urls": [[name, name] for name in contents], "version": version("bitwing")}
    # No file is replaced until all are written, so a failure leaves the old package whole.
    with ExitStack() as stack:
        for name, content in {
            "package.json": json.dumps(manifest, indent=1).encode(),
            **contents,
        }.items():
            file = stack.enter_context(replacing(folder / name, make_folders=True))
            file.write(content)
            file.flush()
    return folder / "package.json"
