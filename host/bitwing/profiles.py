"""What bitwing knows about each kind of board, read from the TOML files in boards/."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError

PROFILE_FOLDER = Path(str(files("bitwing_profiles")))
DEFAULT_BOARD = "virtual:m0"
DESKTOP = "desktop"
VIRTUAL_PREFIX = "virtual:"
DOWNLOADS = "https://micropython.org/download/"


class Emulator(NamedTuple):
    core: str
    heap_kib: int
    flash_kib: int
    filesystem: str
    clang_target: str
    link_target: str
    headers: str


class VirtualProfile(NamedTuple):
    name: str
    description: str
    architecture: str
    emulator: Emulator


class RealProfile(NamedTuple):
    """`processor` ends the firmware's `sys.implementation._machine`."""

    name: str
    description: str
    architecture: str
    processor: str
    usb: list[str]
    firmware: str
    steps: str


def _all() -> list[VirtualProfile | RealProfile]:
    found: list[VirtualProfile | RealProfile] = []
    for path in sorted(PROFILE_FOLDER.glob("*.toml")):
        keys = tomllib.loads(path.read_text(encoding="utf-8"))
        emulator = keys.pop("emulator", None)
        found.append(
            VirtualProfile(**keys, emulator=Emulator(**emulator))
            if emulator
            else RealProfile(**keys)
        )
    return found


def virtual_profiles() -> dict[str, VirtualProfile]:
    return {each.name: each for each in _all() if isinstance(each, VirtualProfile)}


def profile(name: str) -> VirtualProfile:
    known = virtual_profiles()
    if name not in known:
        raise InputError(f"there is no board {name!r}; choose from {', '.join(known)}")
    return known[name]


def candidates(machine: str = "", usb: str = "") -> list[RealProfile]:
    """The boards that this could be. USB numbers are shared, so the firmware counts first."""
    real = [each for each in _all() if isinstance(each, RealProfile)]
    machine = machine.replace("ESP32-", "ESP32")
    named = [each for each in real if machine.endswith(each.processor)]
    return named or [each for each in real if usb in each.usb]


def firmware_steps(boards: Sequence[RealProfile]) -> str:
    """How to put MicroPython on the board."""
    opening = "bitwing needs MicroPython 1.23 to 1.29 (1.24 on RISC-V) with the native emitter."
    steps = [f"{b.description}: download {DOWNLOADS}{b.firmware}/\n{b.steps}" for b in boards]
    return "\n\n".join(
        [opening, *(steps or [f"Your board's page at {DOWNLOADS} gives the steps."])]
    )
