"""Reads a heading of version 2. It is untrusted, so its tick is proved before it is run."""

import lzma
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from bitwing.compiler.encoding import Malformed, decoded
from bitwing.compiler.lower import lower
from bitwing.compiler.program import Program
from bitwing.compiler.proof import Unproved, prove
from bitwing.compiler.real.tick import MAX_NAME_LENGTH
from bitwing.deploy.heading import MAX_SCALE, START
from bitwing.logs.flown import MAX_SETTING, MAX_TEXT_LENGTH, BadHeading, Flown, Kept, Signal
from bitwing_core.baked import new_block
from bitwing_core.control.recording import CHECK_BITS
from bitwing_core.control.screening import Reading
from bitwing_core.fixed.words import ANY_WORD, SMALL_MAX, Between, Words, view

MAX_TEXT_BYTES = 1 << 21
MAX_WORDS = 1200
_MAX_SENSORS = 24
_MAX_READINGS = 32
_DECOMPRESSOR_BYTES = 1 << 24


def _identifier(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("it is no name")
    return name


_Word = Annotated[int, Field(ge=-SMALL_MAX, le=SMALL_MAX)]
_Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_identifier)]


class _Field(NamedTuple):
    name: _Name
    place: Annotated[int, Field(ge=1, lt=MAX_WORDS)]
    words_per_unit: Annotated[float, Field(gt=1 / MAX_SCALE, lt=MAX_SCALE)]
    low: _Word
    high: _Word


_Readings = Annotated[tuple[_Field, ...], Field(min_length=1, max_length=_MAX_READINGS)]


class _Description(BaseModel):
    airframe: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
    vehicle: _Name
    tick: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
    outputs: Annotated[int, Field(ge=0, le=MAX_WORDS)]
    seal: _Word
    state: Annotated[tuple[_Field, ...], Field(min_length=1, max_length=MAX_WORDS)]
    timer: _Readings
    sensors: Annotated[tuple[_Readings, ...], Field(max_length=_MAX_SENSORS)]
    settings: dict[str, Any]
    expected: object = None
    program: dict[str, Any]
    full_battery_v: Annotated[float, Field(gt=0, lt=MAX_SETTING)] | None = None
    zero_us: _Word | None = None


def read_heading(data: bytes) -> tuple[Flown, int] | None:
    """The heading that the data begins with, and its length. None if it is cut off or damaged."""
    if len(data) < START.size:
        return None
    end = START.size + START.unpack_from(data)[2]
    flown = _flown(data[START.size : end]) if end <= len(data) else None
    return (flown, end) if flown else None


@lru_cache(maxsize=8)
def _flown(compressed: bytes) -> Flown | None:
    decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ, _DECOMPRESSOR_BYTES)
    try:
        text = decompressor.decompress(compressed, MAX_TEXT_BYTES + 1)
    except lzma.LZMAError:
        return None
    if len(text) > MAX_TEXT_BYTES:
        raise BadHeading(f"its description is over {MAX_TEXT_BYTES:,} bytes")
    if not decompressor.eof or decompressor.unused_data:
        return None
    try:
        return _checked(_Description.model_validate_json(text))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its description"
        raise BadHeading(f"{where}: {first['msg']}") from None
    except Malformed as error:
        raise BadHeading(f"its tick is refused, since {error}") from None
    except Unproved as error:
        raise BadHeading(
            f"its tick cannot be proved safe{str(error).removeprefix('tick')}"
        ) from None


def _checked(said: _Description) -> Flown:
    inputs = [*said.timer, *(each for sensor in said.sensors for each in sensor)]
    fields = [*said.state, *inputs]
    if min(len({each.name for each in fields}), len({each.place for each in fields})) < len(fields):
        raise BadHeading("two of its fields have one name or one place")
    if any(each.low > each.high for each in said.state) or any(
        each.low >= each.high for each in inputs
    ):
        raise BadHeading("one of its fields has an empty range")
    if any((each.high - each.low) >> 30 for each in inputs) or said.timer[0].name != "time_us":
        raise BadHeading("its first input is not time_us, or one has over 30 bits")
    program = decoded(said.program, "tick")
    ranges = [ANY_WORD] * (1 + max(each.place for each in fields))
    for each in said.state:
        ranges[each.place] = Between(each.low, each.high)
    prove(program, ranges)
    return Flown(
        version=2,
        airframe=said.airframe,
        vehicle=said.vehicle,
        tick_name=said.tick,
        outputs=said.outputs,
        block=new_block(len(ranges)),
        state=tuple(Signal(*each[:3]) for each in said.state),
        inputs=tuple(Signal(*each[:3]) for each in inputs),
        kept=tuple(Kept(each.place, each.low, each.high) for each in said.state),
        seal=said.seal,
        restore=_restorer(_readings(said.timer), tuple(map(_readings, said.sensors))),
        program=program,
        settings=said.settings,
        expected=said.expected,
        full_battery_v=said.full_battery_v,
        zero_us=said.zero_us,
    )


def _readings(fields: tuple[_Field, ...]) -> tuple[Reading, ...]:
    return tuple(
        Reading(each.place, each.low, (each.high - each.low).bit_length()) for each in fields
    )


@lru_cache(maxsize=8)
def _restorer(timer: tuple[Reading, ...], sensors: tuple[tuple[Reading, ...], ...]) -> Program:
    return lower(_restore, timer=timer, sensors=sensors)


def _bits_at(words: Words, start: int, bits: int) -> int:
    word, skipped = start >> 5, start & 31
    here = min(bits, 32 - skipped)
    value = words[word] >> skipped & ((1 << here) - 1)
    if here < bits:
        value |= (words[word + 1] & ((1 << (bits - here)) - 1)) << here
    return value


def _unpack(block: Words, words: Words, readings: tuple[Reading, ...]) -> int:
    """Returns how many bits they took."""
    start = 0
    for place, least, bits in readings:
        block[place] = (_bits_at(words, start, bits) - least & ((1 << bits) - 1)) + least
        start += bits
    return start


def _restore(
    block: Words,
    page: Words,
    cursor: Words,
    timer: tuple[Reading, ...],
    sensors: tuple[tuple[Reading, ...], ...],
) -> int:
    head = view(page, cursor[0])
    used = _unpack(block, head, timer)
    cursor[0] += used + len(sensors) + CHECK_BITS + 31 >> 5
    for n in range(len(sensors)):
        if _bits_at(head, used + n, 1):
            cursor[0] += _unpack(block, view(page, cursor[0]), sensors[n]) + 31 >> 5
    return (_bits_at(head, used + len(sensors), CHECK_BITS) ^ 0x8000) - 0x8000
