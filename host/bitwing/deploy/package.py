"""Builds the files that go on a board."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from zipfile import ZipFile

import mpy_cross

from bitwing.airframe.bake import image_of
from bitwing.cache import cached, digest
from bitwing.compiler.modules import viper_module
from bitwing.compiler.own import OWN_PACKAGE, own_kernels, own_tick
from bitwing.compiler.real.tick import Tick
from bitwing.compiler.strip import strip
from bitwing.compiler.tick_module import tick_module
from bitwing.deploy.heading import described, packed
from bitwing.deploy.setup import setup_of
from bitwing.deploy.wiring import DRIVER_FOLDER, WIRING_MODULE, drivers_in, wiring_source
from bitwing.errors import InputError
from bitwing.link.files import file_hash
from bitwing.userfiles import replacing
from bitwing.vehicles.flyable import Aircraft
from bitwing_board import AIRFRAME_FILE, HEADING_FILE, TICK_MODULE
from bitwing_core import flight
from bitwing_core.baked import BakedAirframe
from bitwing_core.control import layout
from bitwing_core.fixed.signature import signature_of
from bitwing_core.flight import heat

PACKAGES = ("bitwing_core", "bitwing_board")
ARCHITECTURES = ("armv6m", "armv7m", "xtensawin", "rv32imc")
OWN_FOLDER = OWN_PACKAGE.replace(".", "/") + "/"
AIRFRAME_PATH = f"bitwing_board/{AIRFRAME_FILE}"
HEADING_PATH = f"bitwing_board/{HEADING_FILE}"
TICK_PATH = TICK_MODULE.replace(".", "/") + ".mpy"
SETUP_PATH = "bitwing_board/setup.json"
WIRING_PATH = f"{WIRING_MODULE}.mpy"
# These are compiled into viper modules, or go to a board only when they are needed.
_NOT_COPIED = (
    "bitwing_core/fixed/",
    "bitwing_core/flight/",
    "bitwing_core/control/",
    "bitwing_core/devices/",
    "bitwing_board/protocols",
    "bitwing_board/bench/",
    OWN_FOLDER,
)


def compile_module(name: str, source: str, architecture: str) -> bytes:
    """The .mpy file of this source, with its viper as the architecture's machine code."""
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
    sources = board_sources() | {"bitwing_core/control/layout": viper_module(layout)}
    # MicroPython needs no empty __init__, and on a pyboard each file takes up 512 bytes.
    sources = {name: source for name, source in sources.items() if source.strip()}
    with ThreadPoolExecutor() as pool:
        compiled = pool.map(lambda name: compile_module(name, sources[name], architecture), sources)
        return {f"{name}.mpy": code for name, code in zip(sources, compiled, strict=True)}


@lru_cache(maxsize=16)
def tick_file(tick: Tick, architecture: str) -> bytes:
    """The module that holds a tick and records it."""
    return compile_module("tick", tick_module(tick).source, architecture)


def _own_sources(modules: Sequence[ModuleType]) -> dict[str, str]:
    if len({each.__name__ for each in modules}) < len(modules):
        raise InputError("two files of kernels have the same name; rename one")
    found = ((each, own_kernels(each)) for each in modules)
    return {
        OWN_FOLDER + each.__name__: viper_module(each, kernels)
        for each, kernels in found
        if kernels
    }


def own_files(architecture: str, modules: Sequence[ModuleType]) -> dict[str, bytes]:
    """The user's kernels and, for those in real numbers, their converter."""
    sources = _own_sources(modules)
    if any(signature_of(kernel) for each in modules for kernel in own_kernels(each).values()):
        converter = files("bitwing_board") / "own" / "__init__.py"
        sources[f"{OWN_FOLDER}__init__"] = strip(converter.read_text("utf-8"))
    return {f"{name}.mpy": compile_module(name, sources[name], architecture) for name in sources}


def package_files(
    architecture: str,
    baked: Aircraft | BakedAirframe,
    modules: Sequence[ModuleType] = (),
    wired: bool = False,
) -> dict[str, bytes]:
    """Everything that `flash` installs, by its path in the board's library.

    If it is `wired`, that has the aircraft's `[board]`, and only the drivers that this uses.
    """
    code = code_files(architecture) | own_files(architecture, modules)
    if not isinstance(baked, Aircraft):
        return code | {AIRFRAME_PATH: image_of(baked)}
    if wired:
        code = _wired(code, baked, architecture)
    tick = tick_file(baked.tick, architecture)
    return code | {
        TICK_PATH: tick,
        SETUP_PATH: setup_of(baked.vehicle.airframe).model_dump_json().encode(),
        HEADING_PATH: packed(described(baked)),
        # A tick is made for its airframe, so only that can say what its hash should be.
        AIRFRAME_PATH: image_of(baked.baked) + file_hash(tick).encode(),
    }


def _wired(code: Mapping[str, bytes], aircraft: Aircraft, architecture: str) -> dict[str, bytes]:
    source = wiring_source(aircraft)
    used, more = set[str](), drivers_in(source)
    while more:
        used |= more
        more = {each for name in more for each in drivers_in(_board_source(name))} - used
    unused = {name for name in code if name.startswith(DRIVER_FOLDER)}
    unused -= {f"{name}.mpy" for name in used}
    kept = {name: content for name, content in code.items() if name not in unused}
    return kept | {WIRING_PATH: compile_module(WIRING_MODULE, source, architecture)}


def _board_source(name: str) -> str:
    package, _, path = name.partition("/")
    return (files(package) / f"{path}.py").read_text("utf-8")


def generated_viper(baked: Aircraft | BakedAirframe, modules: Sequence[ModuleType]) -> str:
    """Of the user's kernels and tick or, if there are none, of ours."""
    ours = {name: source for name, source in board_sources().items() if "(v0: " in source}
    ours = {name: source for name, source in ours.items() if not name.startswith(DRIVER_FOLDER)}
    sources = _own_sources(modules) if modules else ours
    if isinstance(baked, Aircraft) and (own_tick(modules) or not modules):
        sources[baked.tick.name.replace(".", "/")] = tick_module(baked.tick).source
    return "\n\n".join(f"# {name}.py\n{source}" for name, source in sources.items())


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
