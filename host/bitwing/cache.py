"""Built files kept between runs, each named by a hash of what it was made from.

A seal beside each entry holds a hash of its contents, so a damaged one is made again.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from bitwing.errors import BoardError


def digest(parts: Iterable[bytes]) -> str:
    """16 hex digits of SHA-256. Moving a boundary between parts changes them."""
    hashes = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(hashes).hexdigest()[:16]


def cache_folder() -> Path:
    """BITWING_CACHE, or else the user's usual folder for caches."""
    return Path(os.environ.get("BITWING_CACHE") or user_cache_path("bitwing")).absolute()


def _contents(entry: Path) -> bytes:
    paths = (path for path in [entry, *sorted(entry.rglob("*"))] if path.is_file())
    return digest(path.read_bytes() for path in paths if path.suffix != ".pyc").encode()


def _seal(entry: Path) -> Path:
    return Path(f"{entry}.seal")


def is_whole(entry: Path) -> bool:
    """Whether the entry is there, as it was made."""
    try:
        return entry.exists() and _seal(entry).read_bytes() == _contents(entry)
    except OSError:
        return False


@contextmanager
def changing(entry: Path) -> Iterator[None]:
    """Locks an entry that is to be made or added to, removes it if damaged, and then seals it."""
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{entry}.lock"):
            if not is_whole(entry):
                shutil.rmtree(entry, ignore_errors=True)
                entry.unlink(missing_ok=True)
            yield
            if not is_whole(entry):
                _seal(entry).write_bytes(_contents(entry))
    except OSError as error:
        raise BoardError(
            f"cannot build {entry}: {error}. BITWING_CACHE can name another folder."
        ) from error


def cached(name: str, make: Callable[[Path], Path]) -> Path:
    """The cache entry `name`. If it is missing or damaged, `make` builds it in a scratch folder."""
    entry = cache_folder() / name
    if not is_whole(entry):
        with changing(entry), tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
            if not entry.exists():
                make(Path(scratch)).replace(entry)
    return entry
