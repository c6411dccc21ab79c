"""Writes one topic of doubles in PX4's ULog format, which PlotJuggler and pyulog read."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bitwing.errors import InputError
from bitwing.output import Floats
from bitwing.userfiles import replacing

TOPIC = "bitwing_tick"
_MOST_MESSAGE_BYTES = 65_000
_FILE_HEADER = b"ULog\x01\x12\x35\x01" + bytes(8)


def _message(kind: bytes, body: bytes) -> bytes:
    return struct.pack("<H", len(body)) + kind + body


def _information(key: str, text: str) -> bytes:
    typed = f"char[{len(text.encode())}] {key}".encode()
    return _message(b"I", bytes([len(typed)]) + typed + text.encode())


def _field_name(name: str, names: Sequence[str]) -> str:
    """ULog keeps these names for itself."""
    if name == "timestamp" or name.startswith("_padding"):
        name = f"tick_{name}"
        while name in names:
            name += "_"
    return name


@contextmanager
def ulog_writer(
    path: Path | None, airframe: str, names: Sequence[str]
) -> Iterator[Callable[[Any, Floats], None]]:
    """Yields the function that appends rows, given their times in microseconds."""
    if path is None:
        yield lambda times, rows: None
        return
    layout = np.dtype(
        [
            ("size", "<u2"),
            ("kind", "S1"),
            ("id", "<u2"),
            ("time", "<u8"),
            ("values", "<f8", len(names)),
        ]
    )
    fields = "".join(f"double {_field_name(name, names)};" for name in names)
    if len(fields.encode()) > _MOST_MESSAGE_BYTES:
        raise InputError(
            f"{path}: the log's {len(names):,} signals are too many for ULog; use --csv"
        )
    with replacing(path) as file:
        file.write(_FILE_HEADER + _message(b"B", bytes(40)))
        file.write(
            _information("sys_name", "bitwing") + _information("airframe", str(airframe)[:64])
        )
        file.write(_message(b"F", f"{TOPIC}:uint64_t timestamp;{fields}".encode()))
        file.write(_message(b"A", bytes(3) + TOPIC.encode()))

        def write(times: Any, rows: Floats) -> None:
            messages = np.empty(len(rows), layout)
            messages["size"] = layout.itemsize - 3
            messages["kind"] = b"D"
            messages["id"] = 0
            messages["time"] = times
            messages["values"] = rows
            file.write(messages.view(np.uint8).data)

        yield write
