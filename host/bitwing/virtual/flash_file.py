"""The file that holds a virtual board's flash."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bitwing.errors import InputError
from bitwing.profiles import VirtualProfile
from bitwing.userfiles import replacing


@contextmanager
def flash_file(board: VirtualProfile, named: Path | None) -> Iterator[Path]:
    """The one that is named, or a temporary one. A new file is blank."""
    flash_bytes = board.emulator.flash_kib * 1024
    if named and named.exists() and named.stat().st_size != flash_bytes:
        raise InputError(f"{named} is not the flash of a {board.name}; name another file")
    with TemporaryDirectory() as folder:
        flash = named or Path(folder, "flash.bin")
        if not flash.exists():
            with replacing(flash) as file:
                file.write(b"\xff" * flash_bytes)
        yield flash
