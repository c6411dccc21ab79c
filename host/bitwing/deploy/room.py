"""How much flash a board has, and what has taken it."""

from collections.abc import Iterable
from typing import NamedTuple

from bitwing.deploy.package import PACKAGES
from bitwing.link.repl import Repl

_SIZES = "import os\nresult = os.statvfs(path)[1:4]"
# The blocks of the files at and under each path. A folder counts as one.
_BLOCKS = """\
import os
def blocks(path):
 try:
  stat = os.stat(path)
 except OSError:
  return 0
 if not stat[0] & 0x4000:
  return -(-stat[6] // block)
 return 1 + sum([blocks(path.rstrip('/') + '/' + name) for name in os.listdir(path)])
result = [blocks(path) for path in paths]
"""
# Folders and a filesystem's own records may take this share more than is counted.
_UNCOUNTED_SHARE = 0.05


class Flash(NamedTuple):
    """The filesystem that holds a board's library."""

    block_bytes: int
    blocks: int
    free_blocks: int

    @property
    def total_bytes(self) -> int:
        return self.blocks * self.block_bytes

    @property
    def free_bytes(self) -> int:
        return self.free_blocks * self.block_bytes

    def bytes_for(self, contents: Iterable[bytes]) -> int:
        """What these files would take, in whole blocks."""
        return sum(-(-len(each) // self.block_bytes) for each in contents) * self.block_bytes


def _root(home: str) -> str:
    return home.removesuffix("/lib") or "/"


def flash_of(repl: Repl, home: str) -> Flash:
    """As it is now, for a library in the folder `home`."""
    return Flash(*repl.run(_SIZES, path=_root(home)))


def why_full(repl: Repl, home: str) -> str:
    """What takes the room that bitwing needs, and how to get it back."""
    flash = flash_of(repl, home)
    paths = [_root(home), *(f"{home}/{name}" for name in PACKAGES)]
    counted, *ours = repl.run(_BLOCKS, paths=paths, block=flash.block_bytes)
    lost = flash.blocks - flash.free_blocks - counted
    if lost > _UNCOUNTED_SHARE * flash.blocks:
        return (
            f"{kib(lost * flash.block_bytes)} of it belong to no file, as after a power cut on "
            "FAT. Copy your files off, reformat it, and flash again."
        )
    return (
        f"Files that are not bitwing's code take {kib((counted - sum(ours)) * flash.block_bytes)}. "
        "Download and delete logs or others; flash again."
    )


def kib(size_bytes: int) -> str:
    """For a message."""
    return f"{size_bytes / 1024:.0f} KiB"
