"""Fetches MicroPython's source, from which the virtual boards are built."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path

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
DEBIAN_PATH = f"pool/main/m/micropython/micropython_{VERSION}+ds.orig.tar.xz"
DEBIAN_SHA256 = "7b25be99a502f070b2de81dafc08da7051d992325d6e67daa9045a918fffdbea"
APT_HELPER = Path("/usr/lib/apt/apt-helper")

# All that the build reads.
FOLDERS = (
    *("py", "extmod", "shared", "drivers"),
    *(
        f"lib/{name}"
        for name in ["crypto-algorithms", "libm", "littlefs", "oofatfs", "re1.5", "uzlib"]
    ),
)
REMEDY = (
    f"Download and unpack {RELEASE_URL}, then set {SOURCE_VARIABLE} to the folder that holds py/."
)


def micropython_source() -> Path:
    named = os.environ.get(SOURCE_VARIABLE)
    if not named:
        return cached(f"micropython-{VERSION}", _download)
    for folder in FOLDERS:
        if not Path(named, folder).is_dir():
            raise BoardError(f"{SOURCE_VARIABLE} is {named}, which has no {folder}/. {REMEDY}")
    return Path(named)


def _download(scratch: Path) -> Path:
    messages.print(f"Fetching MicroPython {VERSION}...")
    archive = scratch / "source.tar.xz"
    if not any(_fetch_with_apt(url, archive) for url in _debian_urls()):
        _fetch_release(archive)
    top = f"micropython-{VERSION}"
    wanted = tuple(f"{top}/{folder}/" for folder in FOLDERS)
    with tarfile.open(archive) as tar:
        tar.extractall(
            scratch, (item for item in tar if item.name.startswith(wanted)), filter="data"
        )
    return scratch / top


def _debian_urls() -> Iterator[str]:
    """Debian's copy is only 6 MB. The mirror is the system's own."""
    if APT_HELPER.exists():
        command = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
        mirrors = subprocess.run(command, capture_output=True, text=True).stdout.split()
        for mirror in dict.fromkeys(mirrors):
            if "debian" in mirror and "security" not in mirror:
                yield mirror + DEBIAN_PATH


def _fetch_with_apt(url: str, archive: Path) -> bool:
    """apt's downloader knows the system's proxies and mirror lists, and needs no root."""
    command = [str(APT_HELPER), "download-file", url, str(archive), f"SHA256:{DEBIAN_SHA256}"]
    return subprocess.run(command, capture_output=True).returncode == 0


def _fetch_release(archive: Path) -> None:
    try:
        with urllib.request.urlopen(RELEASE_URL, timeout=30) as reply, archive.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except OSError as error:
        raise BoardError(f"cannot fetch MicroPython's source: {error}. {REMEDY}") from error
    if hashlib.sha256(archive.read_bytes()).hexdigest() != RELEASE_SHA256:
        raise BoardError(f"the download of MicroPython's source has the wrong hash. {REMEDY}")
