"""The virtual Pico's firmware: MicroPython's rp2 port, built once, or the user's UF2 file."""

import os
import shutil
import sys
from pathlib import Path

import mpy_cross

from bitwing.cache import cached, digest
from bitwing.console import waiting
from bitwing.profiles import named_uf2
from bitwing.virtual.pico.tools import COMPILER, run_tool
from bitwing.virtual.pico.uf2 import flash_contents
from bitwing.virtual.source import (
    MICROPYTHON,
    SOURCE_VARIABLE,
    VERSION,
    DebianArchive,
    Tree,
    micropython_source,
)

# The Pico's filesystem starts here.
FIRMWARE_BYTES = 640 * 1024

_LIBRARIES = (
    DebianArchive(
        "pool/main/p/pico-sdk/pico-sdk_2.1.1.orig.tar.gz",
        "179c5531e75ac7f82d0679e70b6e8881f871738dc0ef17baf3b4ff4679291c41",
        "lib/pico-sdk",
    ),
    DebianArchive(
        "pool/main/t/tinyusb/tinyusb_0.18.0+dfsg.orig.tar.xz",
        "ab8cf93573e975958cfa2c5d1d93a13f49ab66b005efa0a44b3368f3e25dd36d",
        "lib/tinyusb",
    ),
    DebianArchive(
        "pool/main/m/mbedtls/mbedtls_3.6.6.orig.tar.bz2",
        "8fb65fae8dcae5840f793c0a334860a411f884cc537ea290ce1c52bb64ca007a",
        "lib/mbedtls",
    ),
)
_FOLDERS = (
    *("py", "extmod", "shared", "drivers", "tools", "ports/rp2", "mpy-cross/mpy_cross"),
    *("lib/crypto-algorithms", "lib/libm", "lib/littlefs", "lib/oofatfs", "lib/re1.5", "lib/uzlib"),
    *("lib/mbedtls_errors", "lib/mbedtls/include", "lib/mbedtls/library"),
    *("lib/pico-sdk", "lib/tinyusb/src", "lib/tinyusb/hw"),
)
_TREE = Tree("micropython-rp2", _FOLDERS, (MICROPYTHON, *_LIBRARIES))
# The port's own manifest, but for the drivers that it takes from micropython-lib.
_MANIFEST = 'freeze("$(PORT_DIR)/modules")\ninclude("$(MPY_DIR)/extmod/asyncio")\n'
_OPTIONS = ("-DMICROPY_BOARD=RPI_PICO", "-DPICO_NO_PICOTOOL=1")


def pico_firmware() -> bytes:
    """What the start of the flash holds."""
    if (uf2 := named_uf2()) is not None:
        return flash_contents(uf2, FIRMWARE_BYTES)
    settings = repr((VERSION, os.environ.get(SOURCE_VARIABLE), _MANIFEST, _OPTIONS))
    return cached(f"pico-{digest([settings.encode()])}.bin", _build).read_bytes()


def _build(scratch: Path) -> Path:
    COMPILER.require()
    source, top = micropython_source(_TREE), scratch / "micropython"
    for folder in _FOLDERS:
        shutil.copytree(source / folder, top / folder)
    # The build looks for this file, though the manifest takes nothing from there.
    (top / "lib/micropython-lib").mkdir()
    (top / "lib/micropython-lib/README.md").touch()
    manifest = scratch / "manifest.py"
    manifest.write_text(_MANIFEST)
    environment = os.environ | {
        "MAKEFLAGS": "",
        "MICROPY_MPYCROSS": str(mpy_cross.mpy_cross),
        "GIT_CEILING_DIRECTORIES": str(scratch),
    }
    configure = ["cmake", "-S", "ports/rp2", "-B", "build", *_OPTIONS]
    configure += [f"-DMICROPY_FROZEN_MANIFEST={manifest}", f"-DPython3_EXECUTABLE={sys.executable}"]
    make = ["cmake", "--build", "build", "--parallel", str(os.cpu_count() or 1)]
    with waiting("Building virtual:pico (first use only, about two minutes)"):
        for command in (configure, make):
            run_tool("building virtual:pico", command, top, environment)
    return top / "build/firmware.bin"
