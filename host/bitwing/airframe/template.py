"""`bitwing new`: a copy of a bundled airframe, to start from."""

import json
import os
from pathlib import Path

from bitwing.airframe.reader import BUNDLED, BUNDLED_FOLDER
from bitwing.errors import InputError
from bitwing.report import Report
from bitwing.userfiles import replacing


def new_airframe(file: Path, like: str) -> Report:
    """Writes it under the file's own name. It never replaces a file."""
    if like not in BUNDLED:
        raise InputError(f"--like is {like!r}; it must be {' or '.join(BUNDLED)}")
    name = json.dumps("".join(filter(str.isprintable, file.stem))[:64] or like, ensure_ascii=False)
    text = (BUNDLED_FOLDER / f"{like}.toml").read_text("utf-8")
    if os.path.lexists(file):
        raise InputError(f"cannot write {file}: it exists; name another file")
    with replacing(file) as written:
        written.write(text.replace(f'name = "{like}"', f"name = {name}").encode())
    return Report({"file": str(file)}, f"Wrote {file}. Edit it, then check it with `bitwing show`.")
