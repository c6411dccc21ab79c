"""Reads and writes files that the user named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bitwing.errors import InputError

# Tried in order. A detector that goes by statistics misreads short files of valid UTF-8.
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, from UTF-8, UTF-16 or Windows-1252, with every line ending as a newline."""
    from bs4 import UnicodeDammit  # Imported here, since it is slow to load.

    try:
        with path.open("rb") as file:
            data = file.read(max_megabytes * 10**6 + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_megabytes * 10**6:
        raise InputError(f"{path} is larger than the limit of {max_megabytes} MB")
    if not data:
        raise InputError(f"{path} is empty")
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path, make_folders: bool = False) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` if all goes well."""
    special = path.exists() and not path.is_file()
    target = path if special else path.resolve()
    partial = target if special else target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        if make_folders:
            path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
        if not special:
            partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if not special:
            with suppress(OSError):
                partial.unlink()
