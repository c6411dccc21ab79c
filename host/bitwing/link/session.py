"""A conversation with the board's server, which carries on if the board restarts."""

import json
import struct
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from bitwing.errors import BoardError, CheckError
from bitwing.link.frames import FrameLink, Request
from bitwing.link.repl import BoardRestarted, Repl
from bitwing.link.transport import Garbled
from bitwing_core import wire

# Three frames of this size fit in the window, so both directions are busy while the board works.
PAYLOAD_BYTES = 72
MAX_RESTARTS = 3
_START = "import bitwing_board.server as server\nserver.serve()"


class Selection(NamedTuple):
    """What the board runs for each case: a kernel, or with no module, an exact operation.

    `part` is a part's name or its place in the airframe, or empty for none.
    """

    module: str
    name: str
    part: str | int
    inputs: int
    results: int


def _uploads(data: bytes, kind: int) -> list[Request]:
    chunks = [data[at : at + PAYLOAD_BYTES] for at in range(0, len(data), PAYLOAD_BYTES)]
    return [*((wire.UPLOAD, chunk) for chunk in chunks), (kind, b"")]


def _batches(cases: Iterable[bytes]) -> Iterator[Request]:
    batch: list[bytes] = []
    for case in cases:
        batch.append(case)
        if (len(batch) + 1) * max(len(case), 8) > PAYLOAD_BYTES:
            yield wire.RUN, bytes([len(batch)]) + b"".join(batch)
            batch = []
    if batch:
        yield wire.RUN, bytes([len(batch)]) + b"".join(batch)


class Session:
    def __init__(self, repl: Repl) -> None:
        self._repl = repl
        self._link: FrameLink | None = None
        # What a restarted server must be told again, by the kind of its last request.
        self._setup: dict[int, list[Request]] = {}
        self._modules: Mapping[str, bytes] = {}
        self.resends = self.restarts = 0

    def load(self, image: bytes, modules: Mapping[str, bytes] | None = None) -> None:
        """Put a baked airframe in the board's RAM, and compiled modules by their import names."""
        self.close()
        self._modules = modules or {}
        self._setup.clear()
        self._set_up(image, wire.LOAD)

    def select(self, selection: Selection) -> None:
        # MicroPython's json does not join the two escapes of a character beyond U+FFFF.
        self._set_up(json.dumps(selection, ensure_ascii=False).encode(), wire.SELECT)

    def run(self, cases: Iterable[bytes]) -> Iterator[bytes]:
        """The board's answer to each case of the selected operation."""
        for reply in self._exchange(_batches(cases)):
            at = 0
            while at < len(reply):
                (length,) = struct.unpack_from("<H", reply, at)
                yield reply[at + 2 : at + 2 + length]
                at += 2 + length

    def table_checksums(self) -> list[int]:
        """The CRC-32 of each loaded part's constants, as they are in the board's RAM now."""
        (reply,) = self._exchange([(wire.CHECKSUM, b"")])
        return [checksum for (checksum,) in struct.iter_unpack("<I", reply)]

    def close(self) -> None:
        """Stop the server and return to the raw REPL."""
        if self._link:
            self.resends += self._link.resends
            self._link = None
            self._repl.interrupt()

    def _set_up(self, data: bytes, kind: int) -> None:
        # The upload is repeated whole after a restart, so it is part of the set-up from the start.
        self._setup[kind] = _uploads(data, kind)
        try:
            if self._link:
                list(self._link.exchange(self._setup[kind]))
                return
        except BoardRestarted:
            self._recover()
        list(self._exchange([]))

    def _recover(self) -> None:
        self.restarts += 1
        self.close()

    def _connect(self) -> FrameLink:
        if self._link is None:
            # Earlier work leaves the heap in pieces too small for the larger kernels and tables.
            self._repl.interrupt(soft_reset=True)
            for name, compiled in self._modules.items():
                self._repl.import_from_ram(name, compiled)
            self._repl.run("import bitwing_board.server", patience_s=2)
            with suppress(Garbled):  # The handshake will fail, and that is tried again.
                self._repl.transport.start(_START)
            self._link = FrameLink(self._repl.transport)
            _check_greeting(self._link.ask(wire.HELLO))
            for requests in self._setup.values():
                list(self._link.exchange(requests))
        return self._link

    def _exchange(self, requests: Iterable[Request]) -> Iterator[bytes]:
        remaining = iter(requests)
        unanswered: deque[Request] = deque()

        def outgoing() -> Iterator[Request]:
            yield from list(unanswered)
            for request in remaining:
                unanswered.append(request)
                yield request

        failures = 0
        while True:
            try:
                for reply in self._connect().exchange(outgoing()):
                    unanswered.popleft()
                    failures = 0
                    yield reply
                return
            except BoardRestarted as error:
                failures += 1
                if failures > MAX_RESTARTS:
                    raise BoardError(str(error)) from None
                self._recover()


def _check_greeting(greeting: bytes) -> None:
    protocol, word_bits = struct.unpack_from("<HB", greeting)
    if protocol != wire.PROTOCOL:
        raise CheckError(
            f"the board speaks protocol {protocol}, and this bitwing {wire.PROTOCOL}. "
            "Install this release on the board."
        )
    if word_bits != 32:
        raise CheckError(f"the board has {word_bits}-bit words. Use a 32-bit microcontroller.")
