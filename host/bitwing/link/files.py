"""Files on a board. Every step is safe to repeat, since the link may repeat it."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Sequence

from bitwing.link.repl import CHUNK_BYTES, Repl

# It prints as it goes, so that a slow board is not taken for a silent one.
_HASH = """\
import hashlib, os
result = {}
def visit(path):
 try:
  folder = os.stat(path)[0] & 0x4000
 except OSError:
  return
 if folder:
  for name in os.listdir(path):
   visit(path + '/' + name)
  return
 digest = hashlib.sha256()
 try:
  with open(path, 'rb') as file:
   while True:
    data = file.read(512)
    if not data: break
    digest.update(data)
 except OSError:
  digest.update(b'unreadable')
 result[path] = B.hexlify(digest.digest()[:8]).decode()
 print(end='.')
for path in paths:
 visit(path)
"""

_OPEN = """\
import os
if 'file' in G: file.close()
for end in range(1, len(path)):
 if path[end] == '/':
  try: os.mkdir(path[:end])
  except OSError: pass
file = open(path, 'wb')
fat = os.statvfs(path)[0] <= 512
"""

# On FAT, a power cut loses for good the space of whatever was written since the last flush.
_FLUSH = "\nif fat: file.flush()"
# A pyboard holds its last writes in RAM until told to sync.
_SYNC = "\nif hasattr(os, 'sync'): os.sync()"
_IF_THERE = "import os\ntry:\n os.stat(path)\nexcept OSError:\n pass\nelse:\n {}" + _SYNC


def file_hash(content: bytes) -> str:
    """As `hashes` gives it for the same bytes on a board."""
    return hashlib.sha256(content).hexdigest()[:16]


def hashes(repl: Repl, paths: Sequence[str]) -> dict[str, str]:
    """Of each file at or under these paths."""
    found: dict[str, str] = repl.run(_HASH, paths=list(paths))
    return found


def write_file(repl: Repl, path: str, content: bytes) -> None:
    """Makes or replaces it, and any folders above it."""
    repl.run(_OPEN, path=path)
    for at in range(0, len(content), CHUNK_BYTES):
        chunk = b64encode(content[at : at + CHUNK_BYTES])
        repl.run(f"file.tell()=={at} and file.write(B.a2b_base64({chunk!r}))" + _FLUSH)
    repl.run("file.close()" + _SYNC)


def read_file(repl: Repl, path: str) -> bytes:
    """All of its bytes."""
    repl.run("stream = open(path, 'rb')", path=path)
    content = bytearray()
    while chunk := b64decode(
        repl.run(f"stream.seek({len(content)})\nresult=B.b2a_base64(stream.read({CHUNK_BYTES}))")
    ):
        content += chunk
    repl.run("stream.close()")
    return bytes(content)


def remove_file(repl: Repl, path: str) -> None:
    """Removes it, if it is there."""
    repl.run(_IF_THERE.format("os.remove(path)"), path=path)


def set_aside(repl: Repl, path: str) -> None:
    """Rename it, to a name that nothing else has."""
    taken = "os.listdir(path.rpartition('/')[0] or '.')"
    rename = f"new = path + '.shadowed'\n while new.split('/')[-1] in {taken}: new += '_'"
    rename += "\n os.rename(path, new)"
    repl.run(_IF_THERE.format(rename), path=path)
