"""Reads and writes files that the user named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bitwing.errors import InputError


def read_text(path: Path, max_megabytes: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_megabytes * 10**6 + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it with that encoding") from error
    if len(text) > max_megabytes * 10**6:
        raise InputError(f"{path} is larger than the limit of {max_megabytes} MB")
    return text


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
