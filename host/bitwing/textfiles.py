"""Reads a text file that the user named."""

from pathlib import Path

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
