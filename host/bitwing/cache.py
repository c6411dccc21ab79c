"""Built files kept between runs, each named by a hash of what it was made from."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from bitwing.errors import BoardError


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[
        :16
    ]


def cache_folder() -> Path:
    return Path(os.environ.get("BITWING_CACHE") or user_cache_path("bitwing")).absolute()


def cached(name: str, make: Callable[[Path], Path]) -> Path:
    """The cache entry `name`. If it is missing, `make` builds it in a scratch folder."""
    folder = cache_folder()
    entry = folder / name
    if not entry.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{entry}.lock"), tempfile.TemporaryDirectory(dir=folder) as scratch:
                if not entry.exists():
                    make(Path(scratch)).replace(entry)
        except OSError as error:
            raise BoardError(
                f"cannot build {entry}: {error}. BITWING_CACHE can name another folder."
            ) from error
    return entry
