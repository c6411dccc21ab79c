"""Reads and writes files that the user named, so that none is lost.

Within `one_command`, no output may be a file that the command reads, or another of its outputs.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

from bitwing.errors import InputError

LOG_SUFFIX = ".bwlog"
# Tried in order. A detector that goes by statistics misreads short files of valid UTF-8.
AnyPath = str | Path
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")


class _Files(NamedTuple):
    inputs: list[Path]
    outputs: list[Path]


_command: ContextVar[_Files | None] = ContextVar("command", default=None)


def optional_path(path: AnyPath | None) -> Path | None:
    """As a `Path`, unless it is None."""
    return None if path is None else Path(path)


@contextmanager
def one_command() -> Iterator[None]:
    """Within it, no output may replace an input or another output."""
    token = _command.set(_Files([], []))
    try:
        yield
    finally:
        _command.reset(token)


def _files() -> _Files:
    return _command.get() or _Files([], [])


def _is_device(path: Path) -> bool:
    """Such as /dev/null or a pipe. It holds nothing to lose, and cannot be replaced."""
    return path.exists() and not path.is_file()


def _is_same(one: Path, other: Path) -> bool:
    """Through links, and on a disk that ignores letter case."""
    try:
        return one.samefile(other) and one.is_file()
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _refuse_if_input(output: Path, inputs: list[Path]) -> None:
    for path in inputs:
        if _is_same(output, path):
            raise InputError(f"writing {output} would replace the input {path}; name another file")


def _imported() -> list[Path]:
    """A file of kernels reads other files by importing them."""
    names = [getattr(each, "__dict__", {}).get("__file__") for each in list(sys.modules.values())]
    return [Path(name) for name in names if name]


def note_input(path: Path) -> None:
    """Keeps the command's outputs off this file."""
    _files().inputs.append(path)
    for output in _files().outputs:
        _refuse_if_input(output, [path])


def note_outputs(*paths: Path | None) -> None:
    """Refuses an output that would lose a file, before the work that fills it."""
    for path in filter(None, paths):
        if any(_is_same(path, other) for other in _files().outputs):
            raise InputError(f"two outputs would both be written to {path}; give each its own file")
        _refuse_if_input(path, _files().inputs)
        _files().outputs.append(path)


def open_input(path: Path) -> BinaryIO:
    """Opens it to read, and keeps any output from replacing it. Raises `InputError`."""
    note_input(path)
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, from UTF-8, UTF-16 or Windows-1252, with every line ending as a newline."""
    from bs4 import UnicodeDammit  # Imported here, since it is slow to load.

    with open_input(path) as file:
        data = file.read(max_megabytes * 10**6 + 1)
    if len(data) > max_megabytes * 10**6:
        raise InputError(f"{path} is larger than the limit of {max_megabytes} MB")
    if not data:
        raise InputError(f"{path} is empty")
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _check_replaceable(path: Path, is_log: bool) -> None:
    if not path.is_file():
        return
    _refuse_if_input(path, _files().inputs)
    if path.suffix == ".py":
        _refuse_if_input(path, _imported())
    if path.suffix.lower() == LOG_SUFFIX and not is_log:
        raise InputError(f"writing {path} would replace a flight log; name another file")
    if not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")


@contextmanager
def replacing(path: Path, make_folders: bool = False, is_log: bool = False) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is whole and on the disk."""
    try:
        if _is_device(path):
            with path.open("wb") as file:
                yield file
            return
        _check_replaceable(path, is_log)
        target = Path(os.path.realpath(path))
        partial = target.with_name(f"{target.name[:100]}.{os.getpid()}.partial")
        if make_folders:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _check_replaceable(path, is_log)
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
