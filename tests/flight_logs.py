"""Records logs, and takes them apart and puts them together with correct checksums."""

import csv
import io
import json
import lzma
import struct
from binascii import crc32
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import load_kernels
from bitwing.deploy import heading
from bitwing.hil.flight import Flight
from bitwing.hil.scenario import load_scenario
from bitwing.logs import replay
from bitwing.logs.flights import Flights
from bitwing.logs.flown import Flown
from bitwing.logs.review import Request, Review, catalogue
from bitwing.logs.scanner import Page, scan
from bitwing.logs.writer import LogWriter
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.control.recording import CHECKSUM, COUNT_BITS, EXTENT, FLAGS, MAGIC_WORD, sealed
from support import ROOT

OWN_TICK = ROOT / "examples" / "own_tick.py"
# The value of LONG_BYTES that chooses each.
ENGINES = {"cpython": 1 << 60, "native": 0}


def aircraft_of(airframe, kernel=None):
    return bake_aircraft(load_airframe(str(airframe)), [load_kernels(kernel)] if kernel else [])


@cache
def recorded(airframe="quad", scenario="hover", ticks=300, kernel=None):
    """The log, and the block after each tick."""
    aircraft = aircraft_of(airframe, kernel)
    blocks = np.vstack(
        [each.blocks for each in Flight(aircraft, load_scenario(scenario), 0).fly(ticks)]
    )
    return log_of(aircraft, blocks), blocks.astype(int)


def logged(flown):
    """The log of one of tests/flights.py's flights."""
    return log_of(flown.flight.aircraft, flown.blocks)


def log_of(aircraft, blocks):
    writer = LogWriter(file := io.BytesIO(), aircraft)
    writer.add(blocks)
    writer.close()
    return file.getvalue()


def fed(aircraft, inputs):
    """A log of ticks on these changes of input, and the block after each."""
    block, blocks = aircraft.new_block(), []
    for changes in inputs:
        for place, word in changes.items():
            block[place] = word
        aircraft.tick.run(block)
        blocks.append(block.tolist())
    return log_of(aircraft, np.array(blocks, np.int32)), np.array(blocks)


def summary_of(data, **request):
    review = Review(Request(**request), None)
    replay.Log(io.BytesIO(data), "the log").replay(reader=review.add)
    return review.finish()


def signals_of(data, *names):
    """The times of a log of one flight, and these signals."""
    stretches = []

    def add(ticks):
        stretches.append([ticks.time_s, *(ticks[name] for name in names)])

    reader = SimpleNamespace(add=add, finish=lambda is_closed: None)
    flights = Flights(catalogue, lambda *_: reader)
    replay.Log(io.BytesIO(data), "the log").replay(reader=flights.add)
    flights.finish()
    return np.hstack(stretches)


def replayed(data, sink=None):
    return replay.Log(io.BytesIO(data), "the log").replay(sink)


def traced(data, engine):
    """The findings, and the block's words after each tick."""
    rows = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "LONG_BYTES", ENGINES[engine])
        return replayed(data, lambda ticks: rows.extend(ticks.recorded.tolist())), rows


def rows_of(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def taken_apart(data):
    """The heading of a whole log of one flight, and the words of each page."""
    contents = []

    def take(page, content):
        contents.append(bytes(content))
        return True

    for found in scan(io.BytesIO(data), "the log", take):
        assert isinstance(found, Page | Flown)
    pages = [np.frombuffer(each, "<i4").tolist() for each in contents]
    return data[: data.index(contents[0])], pages


def description_in(data):
    return json.loads(lzma.LZMADecompressor().decompress(data[heading.START.size :]))


def seal_of(data):
    return replay.Log(io.BytesIO(data), "the log").flown.seal


def resealed(words, seal, ticks=None):
    """A page of either version, with the length and the checksum that its words need."""
    words = list(words)
    checksum = seal
    for word in words[FLAGS:]:
        checksum = sealed(checksum, word)
    if words[0] == MAGIC_WORD:
        words[EXTENT] = len(words) << COUNT_BITS | (words[EXTENT] % 256 if ticks is None else ticks)
        checksum ^= words[EXTENT]
    words[CHECKSUM] = checksum
    return np.array(words, "<i4").tobytes()


def joined(start, pages):
    seal = seal_of(start)
    return start + b"".join(resealed(page, seal) for page in pages)


def version_1_parts(start):
    """The JSON header and the words of a heading of version 1."""
    (length,) = struct.unpack_from("<I", start, 20)
    return json.loads(start[28 : 28 + length]), np.frombuffer(
        start[28 + length : -4], "<i4"
    ).tolist()


def version_1_heading(header, words):
    text, blocks = json.dumps(header).encode(), np.array(words, "<i4").tobytes()
    start = heading.MAGIC + struct.pack("<I4sII", 1, b"BWA1", len(text), crc32(text))
    return start + text + blocks + struct.pack("<I", crc32(blocks))
