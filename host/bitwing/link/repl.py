"""Runs code on a board's raw REPL, with a checksum each way, so that line noise cannot alter it."""

import ast
from base64 import b64encode
from binascii import crc32
from typing import Any

from bitwing.errors import BoardError
from bitwing.link.transport import BOOT_S, Garbled, SlowBoot, Transport
from bitwing_core.wire import ARMED_NOTICE

# A board that has answered nothing for this long is given up.
SILENCE_S = 2.4
# At first it may be booting, and deaf. It has longer if it is quiet than if it keeps printing.
FIRST_SILENCE_S = 8.5
CHATTER_S = 6
ATTEMPTS = 10
CHUNK_BYTES = 768
_PROMPT_S = 0.3
_QUOTED_BYTES = 100

_RUNNER = b"""\
def R(t,c):
 s=B.a2b_base64(t)
 assert B.crc32(s)==c
 try:
  G['result']=None
  exec(s,G)
  r=repr((1,G['result']))
 except Exception as e:
  r=repr((0,type(e).__name__+': '+str(e)))
 print('\\n%s %d'%(r,B.crc32(r.encode(),c)))
G=globals()
"""
# Noise could change the runner into one that still runs, so it has a checksum too.
_RUN = f"""\
import binascii as B
R={_RUNNER!r}
assert B.crc32(R)=={crc32(_RUNNER)}
exec(R)
"""

# Collecting first puts the pieces low in the heap, and so leaves the rest of it whole.
_MAKE_ROOM = """\
import gc
upload = None
gc.collect()
upload = [bytearray(size) for size in sizes]
"""

# A filesystem of one file, from which a compiled module can be imported without touching flash.
# It frees each piece once it is read, since a pyboard has no room for a tick twice over.
# Collecting then keeps the constants that it has read so far low in the heap.
_IMPORT_FROM_RAM = """\
import gc, io, os, sys
class Uploaded(io.IOBase):
 at = 0
 def ioctl(self, *_): return 0
 def readinto(self, buffer):
  count = 0
  while upload and count < len(buffer):
   piece = upload[0][self.at:self.at + len(buffer) - count]
   buffer[count:count + len(piece)] = piece
   count += len(piece)
   self.at += len(piece)
   if self.at == len(upload[0]):
    self.at = 0
    del upload[0]
    gc.collect()
  return count
class Ram:
 def mount(self, *_): pass
 def umount(self): pass
 def stat(self, path):
  if not path.endswith('/' + name + '.mpy'): raise OSError(2)
  return (0x8000,) + (0,) * 9
 def open(self, *_): return Uploaded()
try:
 from vfs import mount, umount
except ImportError:
 from os import mount, umount
mount(Ram(), '/bitwing_ram')
sys.path.insert(0, '/bitwing_ram')
try:
 sys.modules[alias] = __import__(name)
finally:
 sys.path.pop(0)
 umount('/bitwing_ram')
del upload
"""


class BoardException(BoardError):
    """Code raised an exception on the board."""


def raised_text(port: str, cause: str) -> str:
    """The message of a `BoardException`."""
    text = f"the board on {port} raised {cause}"
    if cause.startswith("MemoryError"):
        return f"{text}. It has too little RAM for this; give it less state, or smaller kernels."
    return text


class BoardSilent(BoardError):
    """No MicroPython prompt answers."""


class BoardRestarted(BoardException):
    """The board lost its variables part of the way through a job."""


class Repl:
    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self._ready = False

    def interrupt(self, soft_reset: bool = False, give_up_s: float = SILENCE_S) -> None:
        """Get to the raw REPL, whatever the board is doing. It may still be booting."""
        transport = self.transport
        started = transport.clock()
        has_booted_slowly = False
        while True:
            try:
                transport.enter_raw_repl(False, _PROMPT_S)
                if soft_reset:
                    self._ready = False
                    transport.enter_raw_repl(True, SILENCE_S / 2)
                return
            except SlowBoot:
                # Noise may have damaged the prompt, so it has a second chance.
                if has_booted_slowly:
                    raise BoardError(
                        f"boot.py on {transport.port} has not ended after {BOOT_S} s. "
                        "Move its long work to main.py."
                    ) from None
                has_booted_slowly = True
                started = transport.clock()
            except Garbled:
                if ARMED_NOTICE in transport.heard:
                    raise BoardError(
                        f"the board on {transport.port} is armed. Land and disarm it first."
                    ) from None
                waited_s = transport.clock() - started
                is_printing = transport.silent_for_s < _PROMPT_S
                if waited_s > give_up_s or (is_printing and waited_s > CHATTER_S):
                    raise self._no_prompt(waited_s) from None

    def _no_prompt(self, waited_s: float) -> BoardSilent:
        port = self.transport.port
        if self.transport.silent_for_s > waited_s - _PROMPT_S:
            cause = f"the board on {port} is silent: no MicroPython prompt answers"
        else:
            heard = self.transport.heard[-_QUOTED_BYTES:].decode(errors="replace")
            cause = f"no MicroPython prompt answers Ctrl-C on {port}, which last sent {heard!r}"
        return BoardSilent(f"{cause}. Check the port, and reset the board.")

    def run(self, code: str, patience_s: float = 1.8, **variables: object) -> Any:
        """Run code that is safe to repeat, and return the literal that it leaves in `result`."""
        source = "".join(f"{name}={value!r}\n" for name, value in variables.items()) + code
        checksum = crc32(source.encode())
        command = f"R({b64encode(source.encode())!r},{checksum})"
        for _ in range(ATTEMPTS):
            try:
                self.transport.start(command if self._ready else _RUN + command)
                succeeded, result = _read_answer(*self.transport.follow(patience_s), checksum)
            except Garbled as error:
                cause, self._ready = error, False
                self.interrupt()
                continue
            self._ready = True
            if not succeeded:
                kind = BoardRestarted if result.startswith("NameError") else BoardException
                raise kind(raised_text(self.transport.port, result))
            return result
        raise BoardError(f"link fault on {self.transport.port}: {cause}")

    def upload(self, data: bytes) -> None:
        """Put `data` in the board's variable `upload`, as a list of bytearrays."""
        chunks = [data[at : at + CHUNK_BYTES] for at in range(0, len(data), CHUNK_BYTES)]
        self.run(_MAKE_ROOM, sizes=list(map(len, chunks)))
        for n, chunk in enumerate(chunks):
            # Collecting keeps whatever outlives a command at the heap's start, and the rest whole.
            self.run(f"upload[{n}][:]=B.a2b_base64({b64encode(chunk)!r})\ngc.collect()")

    def import_from_ram(self, name: str, compiled: bytes) -> None:
        self.upload(compiled)
        # Or what the import makes would lie scattered among the upload's garbage.
        self.run("gc.collect()")
        self.run(_IMPORT_FROM_RAM, name=name.replace(".", "_"), alias=name)


def _read_answer(output: bytes, traceback: bytes, checksum: int) -> Any:
    text, _, claimed = output.rstrip().rpartition(b"\n")[2].rpartition(b" ")
    if claimed != str(crc32(text, checksum)).encode():
        last_line = traceback.strip().rpartition(b"\n")[2].decode(errors="replace")
        raise Garbled(last_line or "damaged answers")
    try:
        return ast.literal_eval(text.decode())
    except (ValueError, SyntaxError):
        raise BoardException(
            f"the board's result is not a literal: {text[4:-1].decode()}"
        ) from None
