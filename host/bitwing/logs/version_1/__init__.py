"""Reads a heading of version 1, which holds a baked airframe and only a hash of its tick.

frozen.json.xz has what such a log leaves unsaid: its signals, the form of its records, and the
programs of the four ticks that bitwing had. Logs that were flown depend on it, so it never changes.
"""

import json
import lzma
import struct
from array import array
from binascii import crc32
from functools import cache, lru_cache
from importlib.resources import files
from operator import index
from typing import Any

from bitwing.compiler.encoding import decoded
from bitwing.compiler.lower import lower
from bitwing.compiler.program import Program
from bitwing.logs.flown import MAX_TEXT_LENGTH, Flag, Flown, Kept, Signal
from bitwing_core.fixed.words import ANY_WORD, Words

MAGIC_WORD = int.from_bytes(b"\xb7BW\x1a", "little")
STATE_WORDS = 61
RECORD_WORDS = 9
PAGE_TICKS = 64
# After the log's magic and version: the baked airframe's magic, and its header's length and CRC.
_START = struct.Struct("<16x4sII")
_IMAGE_MAGIC = b"BWA1"
# Places in its block.
_INPUTS = 62
_OUTPUT_COUNT = 80
_HASH = 82
_MAX_OUTPUTS = 8
# The constants of a stock tick that stand for later settings: a place, and its words per unit.
_TIMING = {"period_us": (79, 1)}
_CONSTANTS = {
    "multirotor": {
        "Timing": _TIMING,
        "GuidanceSettings": {"max_tilt_sine": (165, 4096), "max_yaw_rate_rad_s": (166, 4096)},
        "Gains": {"angle_per_s": (167, 4096)},
    },
    "glider": {
        "Timing": _TIMING,
        "GuidanceSettings": {"max_bank_sine": (126, 4096)},
        "PitotSettings": {"reference_m_s": (119, 4096)},
    },
}


@cache
def _frozen() -> Any:
    return json.loads(lzma.decompress((files(__name__) / "frozen.json.xz").read_bytes()))


@cache
def _program(name: str) -> Program:
    return decoded(_frozen()["programs"][name], name, trusted=True)


@cache
def _restorer() -> Program:
    return lower(_restore, unpack=_program("unpack"))


def _restore(block: Words, page: Words, cursor: Words, unpack: Any) -> Any:
    cursor[0] += RECORD_WORDS
    return unpack(block, page, cursor[0] - RECORD_WORDS)


def read_heading(data: bytes) -> tuple[Flown, int] | None:
    """The heading that the data begins with, and its length. None if it is cut off or damaged."""
    if len(data) < _START.size:
        return None
    magic, length, checksum = _START.unpack_from(data)
    header = data[_START.size : _START.size + length]
    if magic != _IMAGE_MAGIC or crc32(header) != checksum:
        return None
    try:
        airframe, parts = json.loads(header)
        tick, vehicle = parts[-1][:2]
        sizes = [4 * index(words) for _, _, _, _, words in parts]
        start = _START.size + length
        end = start + sum(sizes)
        if min(sizes) < 0 or data[end : end + 4] != struct.pack("<I", crc32(data[start:end])):
            return None
        flown = _flown(str(airframe), vehicle, str(tick), data[end - sizes[-1] : end])
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return None
    return (flown, end + 4) if flown else None


@lru_cache(maxsize=8)
def _flown(airframe: str, vehicle: str, tick: str, words: bytes) -> Flown | None:
    block = array("i", words)
    if vehicle not in ("multirotor", "glider") or len(block) < _HASH + 2:
        return None
    frozen = _frozen()
    digest = block[_HASH : _HASH + 2].tolist()
    name = next((name for name, known in frozen["hashes"].items() if known == digest), None)
    signals = [Signal(*each[:3]) for each in frozen["signals"] if each[3] in ("", vehicle)]
    return Flown(
        version=1,
        airframe=airframe[:MAX_TEXT_LENGTH],
        vehicle=vehicle,
        tick_name=f"bitwing_core.control.{name}" if name else tick,
        outputs=min(max(block[_OUTPUT_COUNT], 0), _MAX_OUTPUTS),
        block=block,
        state=tuple(each for each in signals if each.place < _INPUTS),
        inputs=tuple(each for each in signals if each.place >= _INPUTS),
        kept=tuple(Kept(place, *ANY_WORD) for place in range(1, 1 + STATE_WORDS)),
        seal=MAGIC_WORD,
        restore=_restorer(),
        program=_program(name) if name else None,
        flags=tuple(Flag(*each) for each in frozen["flags"]),
        constants=_constants(block, vehicle) if name else None,
    )


def _constants(block: "array[int]", vehicle: str) -> dict[str, dict[str, float]]:
    return {
        record: {
            name: block[place] / scale
            for name, (place, scale) in fields.items()
            if place < len(block)
        }
        for record, fields in _CONSTANTS[vehicle].items()
    }
