"""The Node process that emulates the chip. It runs only when told to, so every run repeats."""

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from bitwing.errors import BoardError
from bitwing.virtual.pico.downloads import boot_rom, emulator_folder

_SCRIPT = Path(__file__).with_name("js") / "main.js"
_QUOTED_BYTES = 1500

# The name of a method of js/board.js, and then its arguments.
Call = tuple[object, ...]
# By the names of events and questions. A question's answer is bytes, or None.
Handlers = Mapping[str, Callable[..., bytes | None]]


class Bridge:
    def __init__(self, process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self.process = process
        self._requests, self._replies, self._errors = process.stdin, process.stdout, errors

    def run(self, until_ns: int, calls: Sequence[Call], handlers: Handlers) -> None:
        """Makes the calls, and runs the chip until this long after it was first powered."""
        self.send({"calls": calls, "until": until_ns})
        while True:
            message = self._receive()
            for name, *values in message["events"]:
                handlers[name](*values)
            if "question" not in message:
                return
            name, *values = message["question"]
            answer = handlers[name](*values)
            self.send(None if answer is None else answer.hex())

    def send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # The missing reply reports it.
            self._requests.write(json.dumps(message).encode() + b"\n")
            self._requests.flush()

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()

    def _receive(self) -> Any:
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            self._errors.seek(0)
            cause = self._errors.read(_QUOTED_BYTES).decode(errors="replace")
            raise BoardError(f"the emulator of virtual:pico stopped. {cause}".rstrip())
        return json.loads(line)


@contextmanager
def bridge(flash: Path, wires: Mapping[str, object], cut_at_write: int) -> Iterator[Bridge]:
    """A chip that boots from the file `flash`, and writes its changes there."""
    files = {"emulator": emulator_folder(), "rom": boot_rom(), "flash": flash}
    setup = {name: str(path) for name, path in files.items()}
    with (
        TemporaryFile() as errors,
        subprocess.Popen(
            ["node", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        ) as process,
    ):
        started = Bridge(process, errors)
        try:
            started.send({**setup, "wires": wires, "cut_at_write": cut_at_write})
            yield started
        finally:
            process.kill()
            started.close()
