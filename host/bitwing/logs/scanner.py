"""Finds the headings and the pages in a log, however damaged, in constant memory."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from bitwing.errors import InputError
from bitwing_core.baked import BakedAirframe, read_image
from bitwing_core.control import recording as at
from bitwing_core.ring import HEADING_MAGIC, VERSION, heading

CHUNK_BYTES = 1 << 21
MAX_HEADING_BYTES = 1 << 18
MAX_STATE_WORDS = 1024
MAX_PAGE_WORDS = at.STATE + MAX_STATE_WORDS + at.PAGE_TICKS * at.RECORD_WORDS
_PAGE_MAGIC = struct.pack("<i", at.MAGIC_WORD)
_EITHER_MAGIC = re.compile(re.escape(_PAGE_MAGIC) + b"|" + re.escape(HEADING_MAGIC))
_PAGE_START = struct.Struct("<5i")


class Page(NamedTuple):
    ticks: int
    flags: int
    first_tick: int
    state_words: int


def _heading(data: bytes, name: str) -> tuple[BakedAirframe, int] | None:
    start = len(heading(b""))
    stream = io.BytesIO(data[start:])
    try:
        baked = read_image(stream)
        baked.control()
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        baked = None
    version = int.from_bytes(data[len(HEADING_MAGIC) : start], "little")
    if VERSION < version < 256 and len(data) >= start and baked is None:
        raise InputError(f"{name} has log format {version}, which needs a later release of bitwing")
    return (baked, start + stream.tell()) if baked and version == VERSION else None


def scan(
    file: BinaryIO, name: str, is_whole: Callable[[memoryview], bool]
) -> Iterator[BakedAirframe | Page | int]:
    """Each heading's airframe, each page that `is_whole` accepts, and each count of other bytes."""
    data, position, ended = b"", 0, False
    while True:
        if not ended and len(data) - position < MAX_HEADING_BYTES:
            more = file.read(CHUNK_BYTES)
            data, position, ended = data[position:] + more, 0, not more
            window = memoryview(data)
            continue
        if position == len(data):
            return
        if data.startswith(_PAGE_MAGIC, position) and len(data) - position >= _PAGE_START.size:
            _, _, count, flags, first_tick = _PAGE_START.unpack_from(data, position)
            state_words = flags >> at.FLAG_BITS
            end = position + 4 * (at.STATE + state_words + count * at.RECORD_WORDS)
            fits = (
                0 <= count <= at.PAGE_TICKS
                and 0 < state_words <= MAX_STATE_WORDS
                and end <= len(data)
            )
            if fits and is_whole(window[position:end]):
                yield Page(count, flags, first_tick, state_words)
                position = end
                continue
        elif data.startswith(HEADING_MAGIC, position) and (
            found := _heading(data[position : position + MAX_HEADING_BYTES], name)
        ):
            yield found[0]
            position += found[1]
            continue
        match = _EITHER_MAGIC.search(data, position + 1)
        following = match.start() if match else len(data) - (0 if ended else len(HEADING_MAGIC))
        yield following - position
        position = following
