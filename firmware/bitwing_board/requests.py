"""What the board does for each request. Everything stays in RAM, and no pin is touched."""

import io
import json
import struct
import sys
from binascii import crc32
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_core import wire
from bitwing_core.baked import BakedAirframe, new_block, read_image
from bitwing_core.control.layout import CONSTANTS, CONTROL_BLOCK, INPUTS, STATE
from bitwing_core.control.recording import CHECKSUM
from bitwing_core.fixed.words import HEADER_WORDS, KIND, STATUS

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

# A call with *arguments uses the heap, so the call is written out for each number of them.
_LOCKED_CALL = """
def call(kernel, block, arguments):
    [{0}] = arguments
    lock()
    try:
        return kernel(block, {0})
    except MemoryError:
        pass
    finally:
        unlock()
    raise MemoryError("the heap is locked")
"""


def _flight_case(
    kernel: object, block: "array[int]", inputs: int, results: int, start: "array[int] | None"
) -> "Callable[[bytes], bytes]":
    """Unless it is told to carry on, each case begins from `start`, or with its results zero."""
    scope: dict[str, Any] = {"lock": micropython.heap_lock, "unlock": micropython.heap_unlock}
    exec(_LOCKED_CALL.format(",".join(f"a{n}" for n in range(inputs))), scope)
    call = scope["call"]
    layout = f"<{inputs}i"
    written = memoryview(block)[: STATUS + 1 + results]
    blank = start or new_block(len(written))
    blank[KIND] = block[KIND]
    written[:] = blank

    def run(case: bytes) -> bytes:
        if case[4 * inputs :] != wire.CARRY_ON:
            written[:] = blank
        returned = call(kernel, block, struct.unpack_from(layout, case))
        return struct.pack("<i", returned or 0) + bytes(written[STATUS:])

    return run


def _tick_case(code: Any, baked: "array[int]") -> "Callable[[bytes], bytes]":
    """The state carries on from case to case. The answer is all of it, and the log's checksum."""
    from bitwing_core.ring import Ring

    block = baked[:]
    ring = Ring(code, block, 1)
    words = memoryview(block)
    ring.open()
    tick = code.tick

    def run(case: bytes) -> bytes:
        io.BytesIO(case).readinto(words[INPUTS:CONSTANTS])
        micropython.heap_lock()
        try:
            tick(block)
            ring.add()
        finally:
            micropython.heap_unlock()
        checksum = ring.pages[0][CHECKSUM : CHECKSUM + 1]
        return bytes(words[STATUS:INPUTS]) + bytes(words[STATE:]) + bytes(checksum)

    return run


def _exact_case(name: str, part: Any) -> "Callable[[bytes], bytes]":
    # Imported here, so that the flight tier can be checked on a board with little RAM.
    import bitwing_board.exact  # noqa: F401
    from bitwing_core.exact.calls import answer, exact_model

    model = part and exact_model(part)
    return lambda case: answer(name, model, case)


class Requests:
    """What the desktop has uploaded and selected, and the answer to each kind of frame."""

    def __init__(self) -> None:
        self._upload = io.BytesIO()
        self._airframe = BakedAirframe("", [])
        self._case: Callable[[bytes], bytes] = bytes

    def handle(self, kind: int, payload: bytes) -> bytes:
        """The reply's payload for a request of this kind."""
        if kind == wire.RUN:
            return self._run(payload)
        if kind == wire.HELLO:
            return struct.pack("<HB", wire.PROTOCOL, struct.calcsize("P") * 8)
        if kind == wire.CHECKSUM:
            blocks = [memoryview(part.block)[HEADER_WORDS:] for part in self._airframe.parts]
            return b"".join(struct.pack("<I", crc32(block)) for block in blocks)
        if kind == wire.UPLOAD:
            self._upload.write(payload)
        elif kind == wire.LOAD:
            self._airframe = read_image(self._take_upload())
        elif kind == wire.SELECT:
            self._select(*json.load(self._take_upload()))
        elif kind != wire.QUIT:
            raise ValueError(f"unknown request {kind}")
        return b""

    def _take_upload(self) -> io.BytesIO:
        upload = self._upload
        self._upload = io.BytesIO()
        upload.seek(0)
        return upload

    def _select(self, module: str, name: str, part_name: str, inputs: int, results: int) -> None:
        """Choose what RUN calls: a kernel in `module` or, if that is empty, an exact operation."""
        part = self._airframe[part_name] if part_name else None
        if not module:
            self._case = _exact_case(name, part)
            return
        if module not in sys.modules:
            __import__(module)
        code = sys.modules[module]
        if part and part.block[KIND] == CONTROL_BLOCK:
            self._case = _tick_case(code, part.block)
            return
        # A kernel in real numbers has one of these, which knows how its state starts.
        interface: Any = getattr(code, name + "_si", None)
        start = interface.new_block() if hasattr(interface, "new_block") else None
        block = part.block if part else new_block(max(HEADER_WORDS, STATUS + 1 + results))
        self._case = _flight_case(
            getattr(code, name), start[:] if start else block, inputs, results, start
        )

    def _run(self, payload: bytes) -> bytes:
        """A count and that many cases of equal size give as many answers, each after its length."""
        count = payload[0]
        answers = bytearray()
        size = (len(payload) - 1) // count
        for index in range(count):
            answer = self._case(payload[1 + index * size : 1 + (index + 1) * size])
            answers.extend(struct.pack("<H", len(answer)))
            answers.extend(answer)
        return bytes(answers)
