"""`bitwing new`: a copy of a bundled airframe, to start from."""

import json
import os
from pathlib import Path

from bitwing.airframe.reader import BUNDLED, BUNDLED_FOLDER
from bitwing.errors import InputError
from bitwing.report import Report
from bitwing.userfiles import replacing


def bundled_text(like: str) -> str:
    """The file of the bundled airframe that `--like` names."""
    if like not in BUNDLED:
        raise InputError(f"--like is {like!r}; it must be {' or '.join(BUNDLED)}")
    return (BUNDLED_FOLDER / f"{like}.toml").read_text("utf-8")


def name_line(file: Path, otherwise: str) -> str:
    """The TOML that names an airframe after its file."""
    name = "".join(filter(str.isprintable, file.stem))[:64] or otherwise
    return f"name = {json.dumps(name, ensure_ascii=False)}"


def write_new(file: Path, text: str) -> None:
    """It never replaces a file."""
    if os.path.lexists(file):
        raise InputError(f"cannot write {file}: it exists; name another file")
    with replacing(file) as written:
        written.write(text.encode())


def new_airframe(file: Path, like: str) -> Report:
    """Writes it under the file's own name."""
    write_new(file, bundled_text(like).replace(f'name = "{like}"', name_line(file, like)))
    return Report({"file": str(file)}, f"Wrote {file}. Edit it, then check it with `bitwing show`.")
