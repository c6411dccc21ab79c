"""Writes a log's pages: a checkpoint of the state, and then each tick's inputs and a check.

The checksum is kept up as the page grows, so a page is whole after every tick.
docs/formats.md has the form, which logs that have been flown depend on.
"""

from typing import NamedTuple

from bitwing_core.control.screening import Reading
from bitwing_core.fixed.words import Words, view, wrapping_product

# EXTENT is the number of records, plus the page's length in words shifted by COUNT_BITS.
MAGIC, CHECKSUM, EXTENT, FLAGS, FIRST_TICK, CHECKPOINT = range(6)
MAGIC_WORD = int.from_bytes(b"\xb7BW\x02", "little")
COUNT_BITS = 8
COUNT_MASK = (1 << COUNT_BITS) - 1
# The bits of FLAGS.
OPENS, CLOSES = 1, 2
PAGE_TICKS = 128
CHECK_BITS = 16
_HASH_FACTOR = 0x2C1B3C6D
_LEAST_RECORD_SPACE = 616
# A page has room for records this many times as long as its checkpoint, if they can fill it.
_RECORDS_PER_CHECKPOINT = 7


def _words_for(bits: int) -> int:
    return -(-bits // 32)


def words_in(readings: tuple[Reading, ...]) -> int:
    """How many words these take in a record."""
    return _words_for(sum(reading.bits for reading in readings))


class PageForm(NamedTuple):
    """What one tick's pages hold. `kept` are the places of its outputs and its state."""

    seal: int
    kept: tuple[int, ...]
    timer: tuple[Reading, ...]
    sensors: tuple[tuple[Reading, ...], ...]
    # The longest record, and the longest page.
    record_words: int
    page_words: int
    # After the page comes each sensor's last record, which is no part of the log.
    array_words: int


def page_form(
    seal: int,
    kept: tuple[int, ...],
    timer: tuple[Reading, ...],
    sensors: tuple[tuple[Reading, ...], ...],
) -> PageForm:
    """With its sizes worked out."""
    head = _words_for(sum(reading.bits for reading in timer) + len(sensors) + CHECK_BITS)
    samples = sum(map(words_in, sensors))
    space = max(_LEAST_RECORD_SPACE, _RECORDS_PER_CHECKPOINT * len(kept))
    page = CHECKPOINT + len(kept) + min(space, PAGE_TICKS * (head + samples))
    return PageForm(seal, kept, timer, sensors, head + samples, page, page + samples)


def _absorbed(digest: int, word: int) -> int:
    """One step of a hash. A change in any one word always changes the result."""
    return wrapping_product(digest ^ word, _HASH_FACTOR)


def sealed(checksum: int, word: int) -> int:
    """The shift carries high bits back down, which a product alone never does."""
    mixed = _absorbed(checksum, word)
    return mixed ^ (mixed >> 16 & 0xFFFF)


def state_check(block: Words, kept: tuple[int, ...]) -> int:
    """Sixteen bits, signed, that depend on every output and state word."""
    digest = 1
    for place in kept:
        digest = _absorbed(digest, block[place])
    return digest >> CHECK_BITS


def _packed(fields: tuple[tuple[int, int], ...]) -> tuple[int, ...]:
    """Each value in so many bits, from the first word's lowest on. No value may be negative."""
    words: tuple[int, ...] = ()
    word = used = 0
    for value, bits in fields:
        word |= wrapping_product(value, -1 << 31 if used == 31 else 1 << used)
        used += bits
        if used >= 32:
            words = (*words, word)
            used -= 32
            word = value >> (bits - used) if used else 0
    return (*words, word) if used else words


def _fields(block: Words, readings: tuple[Reading, ...]) -> tuple[tuple[int, int], ...]:
    """The tick has screened its inputs, so only a signed one has bits to lose."""
    fields: tuple[tuple[int, int], ...] = ()
    for place, least, bits in readings:
        fields = (*fields, (block[place] & ((1 << bits) - 1) if least else block[place], bits))
    return fields


def _checkpoint_extent(form: PageForm) -> int:
    return (CHECKPOINT + len(form.kept)) << COUNT_BITS


def begin_page(page: Words, tick: int, flags: int, form: PageForm) -> None:
    """For the tick with this number. `keep` must follow, for each word of the checkpoint."""
    extent = _checkpoint_extent(form)
    page[MAGIC], page[EXTENT], page[FLAGS], page[FIRST_TICK] = MAGIC_WORD, extent, flags, tick
    page[CHECKSUM] = sealed(sealed(form.seal, flags), tick) ^ extent
    last = view(page, form.page_words)
    for n in range(form.array_words - form.page_words):
        last[n] = 0


def keep(block: Words, page: Words, n: int, form: PageForm) -> None:
    """Adds the nth word of the state that the page's first tick will begin from."""
    place = n + form.kept[0]
    for later in range(1, len(form.kept)):
        skipped = form.kept[later] - form.kept[later - 1] - 1
        if skipped and n >= later:
            place += skipped
    page[CHECKPOINT + n] = word = block[place]
    extent = _checkpoint_extent(form)
    page[CHECKSUM] = sealed(page[CHECKSUM] ^ extent, word) ^ extent


def record(block: Words, page: Words, form: PageForm) -> int:
    """Adds the last tick, with each sensor that has changed. Returns whether the page is full."""
    extent = page[EXTENT]
    if _is_full(extent, form):
        return True
    samples: tuple[tuple[int, ...], ...] = ()
    last = view(page, form.page_words)
    changed = start = 0
    for sensor in range(len(form.sensors)):
        words = _packed(_fields(block, form.sensors[sensor]))
        difference = 0
        for n in range(len(words)):
            difference |= words[n] ^ last[start + n]
        if difference:
            changed |= 1 << sensor
        samples = (*samples, words)
        start += len(words)

    check = state_check(block, form.kept) & 0xFFFF
    head = _packed((*_fields(block, form.timer), (changed, len(form.sensors)), (check, CHECK_BITS)))
    checksum, end = _append(page, page[CHECKSUM] ^ extent, extent >> COUNT_BITS, head)
    start = 0
    for sensor in range(len(samples)):
        if changed & (1 << sensor):
            checksum, end = _append(page, checksum, end, samples[sensor])
            for n in range(len(samples[sensor])):
                last[start + n] = samples[sensor][n]
        start += len(samples[sensor])
    page[EXTENT] = extent = end << COUNT_BITS | (extent & COUNT_MASK) + 1
    page[CHECKSUM] = checksum ^ extent
    return _is_full(extent, form)


def _append(page: Words, checksum: int, end: int, words: tuple[int, ...]) -> tuple[int, int]:
    target = view(page, end)
    for n in range(len(words)):
        target[n] = words[n]
        checksum = sealed(checksum, words[n])
    return checksum, end + len(words)


def _is_full(extent: int, form: PageForm) -> int:
    no_room = extent >> COUNT_BITS > form.page_words - form.record_words
    return no_room or extent & COUNT_MASK == PAGE_TICKS
