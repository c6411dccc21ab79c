"""The programs that the virtual Pico needs, and how to install one that is missing."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import BoardError
from bitwing.profiles import UF2_VARIABLE

_QUOTED_LINES = 20


class Tools(NamedTuple):
    purpose: str
    programs: tuple[str, ...]
    remedy: str

    def missing(self) -> list[str]:
        return [program for program in self.programs if shutil.which(program) is None]

    def require(self) -> None:
        if missing := self.missing():
            raise BoardError(f"{self.purpose} needs {' and '.join(missing)}. {self.remedy}")


_INSTALL_NODE = "Run `sudo apt install nodejs npm` or, on macOS, `brew install node`."
NODE = Tools("virtual:pico", ("node",), _INSTALL_NODE)
NPM = Tools("fetching the emulator of virtual:pico", ("npm",), _INSTALL_NODE)
COMPILER = Tools(
    "building the firmware of virtual:pico",
    ("arm-none-eabi-gcc", "cmake", "make"),
    "Run `sudo apt install make cmake gcc-arm-none-eabi libnewlib-arm-none-eabi "
    "libstdc++-arm-none-eabi-newlib` or, on macOS, `brew install cmake gcc-arm-embedded`. "
    f"Or set {UF2_VARIABLE} to MicroPython's .uf2 file for the Pico.",
)


def run_tool(
    job: str, command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None
) -> None:
    """Runs a command in `folder`. If it fails, the error names the `job` and quotes the output."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        ending = "\n".join(done.stdout.splitlines()[-_QUOTED_LINES:])
        raise BoardError(f"{job} failed. It ended with:\n{ending}")
