"""A log's heading: all that replay needs of the tick that flew. docs/formats.md has the form."""

import json
import lzma
import struct
from typing import TYPE_CHECKING, Any

from bitwing.errors import InputError
from bitwing_core.control import layout as at
from bitwing_core.control.inputs import Timer
from bitwing_core.fixed.state import Slot

if TYPE_CHECKING:
    from bitwing.vehicles.flyable import Aircraft

MAGIC = b"bitwing log\n"
VERSION = 2
# The magic, the version, and the length of the compressed description.
START = struct.Struct(f"<{len(MAGIC)}sII")
# A field's words per unit lie between this and its reciprocal.
MAX_SCALE = 1e80


def packed(description: dict[str, Any]) -> bytes:
    """The heading that holds this description."""
    text = json.dumps(description, separators=(",", ":")).encode()
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 1 << 18, "pb": 0}]
    compressed = lzma.compress(text, check=lzma.CHECK_CRC32, filters=filters)
    return START.pack(MAGIC, VERSION, len(compressed)) + compressed


def described(aircraft: "Aircraft") -> dict[str, Any]:
    """Its fields, its settings, what its file expects and its tick's program, as plain data."""
    tick, battery = aircraft.tick, aircraft.vehicle.airframe.battery
    return {
        "airframe": aircraft.baked.name,
        "vehicle": aircraft.vehicle.kind,
        "tick": tick.name,
        "outputs": aircraft.vehicle.output_count,
        "full_battery_v": battery and float(battery.model.full_v),
        "seal": tick.seal,
        "state": list(map(_field, tick.state)),
        "timer": list(map(_field, at.slots_of(Timer))),
        "sensors": [list(map(_field, at.slots_of(kind))) for kind in tick.sensors],
        "settings": {type(each).__name__: _plain(each) for each in tick.settings},
        # With no names, since a pyboard's flash has hardly a block to spare.
        "expected": aircraft.vehicle.expected(),
        "program": tick.data,
    }


def _field(slot: Slot) -> list[object]:
    """Refuses one that replay would, before any flight depends on it."""
    if not slot.name.isidentifier():
        raise InputError(f"a log cannot call `{slot.field}` {slot.name!r}; name it like rate_rad_s")
    if not 1 / MAX_SCALE < slot.words_per_unit < MAX_SCALE:
        raise InputError(
            f"a log cannot hold `{slot.field}` at {slot.words_per_unit:g} words per unit; "
            f"the range is {1 / MAX_SCALE:g} to {MAX_SCALE:g}"
        )
    return [slot.name, slot.place, slot.words_per_unit, *slot.format.words]


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return list(map(_plain, value)) if isinstance(value, tuple) else value
