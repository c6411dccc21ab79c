"""Makes a Pico's flash with files already on it, which is far quicker than sending them."""

from collections.abc import Mapping
from posixpath import dirname

from littlefs import LittleFS

from bitwing.profiles import VIRTUAL_PICO, profile
from bitwing.virtual.pico.firmware import FIRMWARE_BYTES

_BLOCK_BYTES = 4096


def flash_holding(files: Mapping[str, bytes]) -> bytes:
    """All of the flash, with these files by their paths. The firmware's part is blank."""
    filesystem_bytes = profile(VIRTUAL_PICO).emulator.flash_kib * 1024 - FIRMWARE_BYTES
    # As MicroPython's ports/rp2/modules/_boot.py and extmod/vfs_lfsx.c make it.
    filesystem = LittleFS(
        block_size=_BLOCK_BYTES,
        block_count=filesystem_bytes // _BLOCK_BYTES,
        read_size=32,
        prog_size=256,
        cache_size=1024,
        disk_version=0x2_0001,
    )
    for path, content in files.items():
        filesystem.makedirs(dirname(path), exist_ok=True)
        with filesystem.open(path, "wb") as file:
            file.write(content)
    filesystem.unmount()
    return b"\xff" * FIRMWARE_BYTES + bytes(filesystem.context.buffer)
