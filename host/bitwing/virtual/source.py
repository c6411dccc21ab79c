"""Fetches MicroPython's source, from which the virtual boards are built."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bitwing.cache import cached
from bitwing.console import messages
from bitwing.errors import BoardError

VERSION = "1.25.0"
SOURCE_VARIABLE = "BITWING_MICROPYTHON"
RELEASE_URL = (
    "https://github.com/micropython/micropython/releases/download"
    f"/v{VERSION}/micropython-{VERSION}.tar.xz"
)
RELEASE_SHA256 = "9fe99ad5808e66bb40d374f5cad187c32c7d1c49cf47f72b38fd453c28c2aebe"
APT_HELPER = Path("/usr/lib/apt/apt-helper")
REMEDY = (
    f"Download and unpack {RELEASE_URL}, then set {SOURCE_VARIABLE} to the folder that holds py/."
)


class DebianArchive(NamedTuple):
    """A file of Debian's pool, and the folder of MicroPython's tree that it fills."""

    path: str
    sha256: str
    folder: str = ""


class Tree(NamedTuple):
    """The `folders` that a build reads. The release holds them all; Debian splits them up."""

    name: str
    folders: tuple[str, ...]
    archives: tuple[DebianArchive, ...]


MICROPYTHON = DebianArchive(
    f"pool/main/m/micropython/micropython_{VERSION}+ds.orig.tar.xz",
    "7b25be99a502f070b2de81dafc08da7051d992325d6e67daa9045a918fffdbea",
)
FOLDERS = (
    *("py", "extmod", "shared", "drivers"),
    *(
        f"lib/{name}"
        for name in ["crypto-algorithms", "libm", "littlefs", "oofatfs", "re1.5", "uzlib"]
    ),
)
CORE = Tree("micropython", FOLDERS, (MICROPYTHON,))


def micropython_source(tree: Tree = CORE) -> Path:
    """The folder that holds py/: the user's, or a download that is kept."""
    named = os.environ.get(SOURCE_VARIABLE)
    if not named:
        return cached(f"{tree.name}-{VERSION}", lambda scratch: _download(tree, scratch))
    for folder in tree.folders:
        if not Path(named, folder).is_dir():
            raise BoardError(f"{SOURCE_VARIABLE} is {named}, which has no {folder}/. {REMEDY}")
    return Path(named)


def _download(tree: Tree, scratch: Path) -> Path:
    messages.print(f"Fetching MicroPython {VERSION}...")
    top = scratch / "source"
    files = {scratch / Path(archive.path).name: archive for archive in tree.archives}
    if all(_fetch_from_debian(archive, file) for file, archive in files.items()):
        for file, archive in files.items():
            _unpack(file, top, archive.folder, tree.folders)
    else:
        _fetch_release(scratch / "release.tar.xz")
        _unpack(scratch / "release.tar.xz", top, "", tree.folders)
    return top


def _unpack(file: Path, top: Path, folder: str, wanted: Sequence[str]) -> None:
    """Puts what is in the archive's one folder into `top`/`folder`, if it is in those `wanted`."""
    prefixes = tuple(f"{name}/" for name in wanted)
    with tarfile.open(file) as tar:
        for item in tar:
            name = Path(folder, item.name.partition("/")[2]).as_posix()
            if item.isfile() and name.startswith(prefixes):
                tar.extract(item.replace(name=name), top, filter="data")


def _debian_mirrors() -> Iterator[str]:
    """Debian's copies are small. The mirror is the system's own."""
    if APT_HELPER.exists():
        command = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
        mirrors = subprocess.run(command, capture_output=True, text=True).stdout.split()
        for mirror in dict.fromkeys(mirrors):
            if "debian" in mirror and "security" not in mirror:
                yield mirror


def _fetch_from_debian(archive: DebianArchive, file: Path) -> bool:
    """apt's downloader knows the system's proxies and mirror lists, and needs no root."""
    for mirror in _debian_mirrors():
        url, checksum = mirror + archive.path, f"SHA256:{archive.sha256}"
        command = [str(APT_HELPER), "download-file", url, str(file), checksum]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return True
    return False


def _fetch_release(archive: Path) -> None:
    try:
        with urllib.request.urlopen(RELEASE_URL, timeout=30) as reply, archive.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except OSError as error:
        raise BoardError(f"cannot fetch MicroPython's source: {error}. {REMEDY}") from error
    if hashlib.sha256(archive.read_bytes()).hexdigest() != RELEASE_SHA256:
        raise BoardError(f"the download of MicroPython's source has the wrong hash. {REMEDY}")
