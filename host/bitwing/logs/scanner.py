"""Finds the headings and the pages in a log, however damaged, in constant memory."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from bitwing.deploy import heading
from bitwing.errors import InputError
from bitwing.logs import version_1, version_2
from bitwing.logs.flown import BadHeading, Flown
from bitwing_core.control import recording as at

CHUNK_BYTES = 1 << 21
MAX_HEADING_BYTES = 1 << 18
MAX_PAGE_WORDS = 1 << 14
# A false start is a page or a heading that is read and found to be damaged. They can overlap, so
# their bytes are limited to an allowance, plus a multiple of those passed.
_FALSE_START_ALLOWANCE = 1 << 22
_FALSE_START_RATIO = 16
_FALSE_HEADING_BYTES = 1 << 15
_READERS = {1: version_1.read_heading, 2: version_2.read_heading}
_VERSIONS = {version_1.MAGIC_WORD: 1, at.MAGIC_WORD: 2}
_MAGICS = tuple(struct.pack("<i", word) for word in _VERSIONS)
_ANY_MAGIC = re.compile(b"|".join(map(re.escape, (*_MAGICS, heading.MAGIC))))
_PAGE_START = struct.Struct("<5i")


class Page(NamedTuple):
    """The running checksum of its words from FLAGS on must come to `checksum`."""

    version: int
    ticks: int
    flags: int
    first_tick: int
    words: int
    checksum: int


def holds_pages(file: BinaryIO) -> bool:
    """Whether a page starts early in the file, as none does in text. It reads from the file."""
    start = file.read(CHUNK_BYTES)
    return any(magic in start for magic in _MAGICS)


def _page(data: bytes, position: int) -> Page | None:
    magic, checksum, extent, flags, first_tick = _PAGE_START.unpack_from(data, position)
    if _VERSIONS[magic] == 1:
        words = at.CHECKPOINT + version_1.STATE_WORDS + extent * version_1.RECORD_WORDS
        page = Page(1, extent, flags, first_tick, words, checksum)
        return page if 0 <= extent <= version_1.PAGE_TICKS else None
    ticks = extent & at.COUNT_MASK
    words = extent >> at.COUNT_BITS
    fits = at.CHECKPOINT + ticks < words <= MAX_PAGE_WORDS
    return Page(2, ticks, flags, first_tick, words, checksum ^ extent) if fits else None


def _heading(data: bytes, position: int, name: str) -> tuple[Flown, int] | None:
    start = position + len(heading.MAGIC)
    version = int.from_bytes(data[start : start + 4], "little")
    if version not in _READERS:
        return None
    try:
        return _READERS[version](data[position : position + MAX_HEADING_BYTES])
    except BadHeading as error:
        raise InputError(f"{name} has a heading that cannot be used: {error}") from None


def later_version(start: bytes) -> int | None:
    """Of a log that begins with these bytes, if it is one that this release does not know."""
    version = int.from_bytes(start[len(heading.MAGIC) : heading.START.size - 4], "little")
    is_later = start.startswith(heading.MAGIC) and heading.VERSION < version < 256
    return version if is_later else None


def scan(
    file: BinaryIO,
    name: str,
    is_whole: Callable[[Page, memoryview], bool],
    advance: Callable[[int], None] | None = None,
) -> Iterator[Flown | Page | int]:
    """Each heading, each page that `is_whole` accepts, and each count of other bytes.

    `advance` is told how many more bytes have been read.
    """
    data = b""
    ended = False
    position = passed = false_start_bytes = 0
    while True:
        if not ended and len(data) - position < MAX_HEADING_BYTES:
            more = file.read(CHUNK_BYTES)
            if advance:
                advance(len(more))
            passed += position
            data = data[position:] + more
            position = 0
            ended = not more
            window = memoryview(data)
            continue
        if position == len(data):
            return
        if data.startswith(_MAGICS, position) and len(data) - position >= _PAGE_START.size:
            page = _page(data, position)
            if page and (end := position + 4 * page.words) <= len(data):
                if is_whole(page, window[position:end]):
                    yield page
                    position = end
                    continue
                false_start_bytes += end - position
        elif data.startswith(heading.MAGIC, position):
            if found := _heading(data, position, name):
                yield found[0]
                position += found[1]
                continue
            false_start_bytes += _FALSE_HEADING_BYTES
        if false_start_bytes > _FALSE_START_ALLOWANCE + _FALSE_START_RATIO * (passed + position):
            raise InputError(
                f"{name} has too many broken pages or headings before byte {passed + position:,}"
            )
        match = _ANY_MAGIC.search(data, position + 1)
        following = match.start() if match else len(data) - (0 if ended else len(heading.MAGIC))
        yield following - position
        position = following
