"""Sends requests to the board's server, several at a time, and again if they get damaged."""

from collections import deque
from collections.abc import Iterable, Iterator

from bitwing.link.repl import SILENCE_S, BoardException, BoardRestarted, raised_text
from bitwing.link.transport import Transport
from bitwing_core import wire

REPLY_TIMEOUT_S = 0.4
MAX_RESENDS = 12
# The raw REPL ends a program's output with Ctrl-D, and a board that has reset shows its prompt.
_SERVER_GONE = (b"\x04>", b">>> ")

Request = tuple[int, bytes]


class FrameLink:
    def __init__(self, transport: Transport) -> None:
        self._transport, self._clock = transport, transport.clock
        self._sequence = 0
        self._received = b""
        self.resends = 0

    def ask(self, kind: int, payload: bytes = b"") -> bytes:
        (reply,) = self.exchange([(kind, payload)])
        return reply

    def exchange(self, requests: Iterable[Request]) -> Iterator[bytes]:
        """The payload of each reply, in order."""
        pending: deque[tuple[int, bytes]] = deque()
        for kind, payload in requests:
            frame = wire.encode(kind, self._sequence, payload)
            replies = []
            while pending and (
                len(pending) == wire.WINDOW_FRAMES
                or len(frame) + sum(len(sent) for _, sent in pending) > wire.WINDOW_BYTES
            ):
                replies.append(self._await(pending))
            # The board works on this request while the caller works on the replies.
            self._transport.write(frame)
            pending.append((self._sequence, frame))
            self._sequence = (self._sequence + 1) & 0xFF
            yield from replies
        while pending:
            yield self._await(pending)

    def _await(self, pending: deque[tuple[int, bytes]]) -> bytes:
        started = self._clock()
        heard = False
        for _ in range(MAX_RESENDS):
            reply, noise = self._listen(pending[0][0])
            if reply:
                pending.popleft()
                if reply.kind == wire.FAILED:
                    cause = reply.payload.decode(errors="replace")
                    raise BoardException(raised_text(self._transport.port, cause))
                return reply.payload
            heard = heard or noise
            if not heard and self._clock() - started > SILENCE_S / 2:
                raise BoardRestarted(f"the board on {self._transport.port} stopped answering")
            self.resends += 1
            self._received = b""
            # The first END closes whatever part of a frame the board is still reading.
            self._transport.write(wire.END + b"".join(frame for _, frame in pending))
        raise BoardRestarted(f"link fault on {self._transport.port}: frames keep arriving damaged")

    def _listen(self, sequence: int) -> tuple[wire.Frame | None, bool]:
        """The reply, and whether anything else came. After damage it waits only for quiet."""
        deadline = self._clock() + REPLY_TIMEOUT_S
        damaged = heard = False
        while True:
            line, end, rest = self._received.partition(wire.END)
            if end:
                self._received, heard = rest, True
                frame = wire.decode(line + end)
                if frame and frame.sequence == sequence and frame.kind != wire.AGAIN:
                    return frame, heard
                # A second copy of an earlier reply is harmless.
                repeated = (
                    frame and frame.kind != wire.AGAIN and (sequence - frame.sequence) & 0xFF < 0x80
                )
                damaged = damaged or not repeated
                continue
            data = self._transport.read()
            if not data and line.endswith(_SERVER_GONE):
                raise BoardRestarted(f"the server on {self._transport.port} stopped")
            self._received += data
            late = self._clock() > deadline
            if (not data and (damaged or late)) or self._clock() > deadline + 1:
                return None, heard
