"""What bitwing knows about each kind of board, read from the TOML files in boards/."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError

PROFILE_FOLDER = Path(str(files("bitwing_profiles")))
VIRTUAL_PREFIX = "virtual:"


class Emulator(NamedTuple):
    core: str
    heap_kib: int
    flash_kib: int
    filesystem: str
    clang_target: str
    link_target: str
    headers: str


class Profile(NamedTuple):
    name: str
    description: str
    architecture: str
    emulator: Emulator


def profiles() -> dict[str, Profile]:
    found = {}
    for path in sorted(PROFILE_FOLDER.glob("*.toml")):
        keys = tomllib.loads(path.read_text(encoding="utf-8"))
        keys["emulator"] = Emulator(**keys["emulator"])
        found[keys["name"]] = Profile(**keys)
    return found


def profile(name: str) -> Profile:
    known = profiles()
    if name not in known:
        raise InputError(f"there is no board {name!r}; choose from {', '.join(known)}")
    return known[name]
