"""Puts our files on a board, and checks that those on it are ours."""

import hashlib
import shlex
from base64 import b64encode
from collections.abc import Mapping

from bitwing.errors import CheckError
from bitwing.link.board import Board
from bitwing.link.repl import CHUNK_BYTES
from bitwing.package import AIRFRAME_PATH, PACKAGES, code_files

# Hashes whatever an import of our packages could reach. It runs none of it.
_SURVEY = """\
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
 with open(path, 'rb') as file:
  while True:
   data = file.read(512)
   if not data: break
   digest.update(data)
 result[path] = B.hexlify(digest.digest()[:8]).decode()
for path in paths:
 for ending in ('', '.py', '.mpy'):
  visit(path + ending)
"""

_OPEN = """\
import os
for end in range(1, len(path)):
 if path[end] == '/':
  try: os.mkdir(path[:end])
  except OSError: pass
file = open(path, 'wb')
"""


def library(board: Board) -> str:
    """The folder that packages go in: /lib on most boards, /flash/lib on a pyboard or Teensy."""
    return next((path for path in board.search_path if path.endswith("/lib")), "/lib")


def file_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def survey(board: Board) -> dict[str, str]:
    """The hash of each file in our packages, by its path on the board."""
    path = board.search_path
    searched = path[: path.index(library(board))] if library(board) in path else []
    folders = [folder and f"{folder.rstrip('/')}/" for folder in (*searched, library(board))]
    paths = [folder + name for folder in folders if folder != ".frozen/" for name in PACKAGES]
    found: dict[str, str] = board.repl.run(_SURVEY, patience_s=10, paths=paths)
    return found


def write_file(board: Board, path: str, content: bytes) -> None:
    board.repl.run(_OPEN, path=path)
    for at in range(0, len(content), CHUNK_BYTES):
        chunk = b64encode(content[at : at + CHUNK_BYTES])
        board.repl.run(f"file.tell()=={at} and file.write(B.a2b_base64({chunk!r}))")
    board.repl.run("file.close()")


def install(board: Board, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_file(board, f"{library(board)}/{name}", content)


def ensure_code(board: Board) -> None:
    """Check that the board holds this release's code, after installing it on a board of ours."""
    files = code_files(board.architecture)
    if board.is_ours:
        install(board, files)
    expected = {f"{library(board)}/{name}": file_hash(content) for name, content in files.items()}
    found = survey(board)
    found.pop(f"{library(board)}/{AIRFRAME_PATH}", None)
    if found == expected:
        return
    remedy = f"Run: bitwing flash AIRFRAME --board {shlex.quote(board.name)}"
    if not found:
        raise CheckError(f"bitwing is not installed on {board.name}. {remedy}")
    differing = sorted(path for path in found | expected if found.get(path) != expected.get(path))
    more = f" and {len(differing) - 3} more" if len(differing) > 3 else ""
    raise CheckError(
        f"the code on {board.name} differs from this bitwing's: "
        f"{', '.join(differing[:3])}{more}. {remedy}"
    )
