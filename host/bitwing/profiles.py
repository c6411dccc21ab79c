"""What bitwing knows about each kind of board, read from the TOML files in boards/."""

import hashlib
import os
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
VIRTUAL_PICO = "virtual:pico"
UF2_VARIABLE = "BITWING_PICO_UF2"
DOWNLOADS = "https://micropython.org/download/"


class Emulator(NamedTuple):
    core: str
    heap_kib: int
    flash_kib: int
    filesystem: str
    clang_target: str
    link_target: str
    headers: str


class Chip(NamedTuple):
    """A chip that is emulated whole. `uf2_sha256` is empty unless the firmware is the user's."""

    core: str
    flash_kib: int
    uf2_sha256: str = ""


class VirtualProfile(NamedTuple):
    name: str
    description: str
    architecture: str
    emulator: Emulator | Chip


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
        if emulator := keys.pop("emulator", None):
            found.append(VirtualProfile(**keys, emulator=Emulator(**emulator)))
        elif chip := keys.pop("chip", None):
            found.append(VirtualProfile(**keys, emulator=Chip(**chip)))
        else:
            found.append(RealProfile(**keys))
    return found


def virtual_profiles() -> dict[str, VirtualProfile]:
    """Each emulated board, by the name that `--board` takes."""
    return {each.name: each for each in _all() if isinstance(each, VirtualProfile)}


def profile(name: str) -> VirtualProfile:
    """The virtual board of this name. Raises `InputError`, which lists those that exist."""
    known = virtual_profiles()
    if name not in known:
        raise InputError(f"there is no board {name!r}; choose from {', '.join(known)}")
    chosen = known[name]
    if isinstance(chosen.emulator, Chip) and (uf2 := named_uf2()) is not None:
        chip = chosen.emulator._replace(uf2_sha256=hashlib.sha256(uf2).hexdigest())
        return chosen._replace(emulator=chip)
    return chosen


def named_uf2() -> bytes | None:
    """The contents of the firmware file that the user has named for the virtual Pico, if any."""
    named = os.environ.get(UF2_VARIABLE)
    try:
        return Path(named).read_bytes() if named else None
    except OSError as error:
        raise InputError(
            f"cannot read {named}, which {UF2_VARIABLE} names: {error.strerror}"
        ) from None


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
