"""Runs a .mpy file's xtensawin machine code under qemu, with no MicroPython around it.

An object is the word that viper would convert it to: an int is itself, and a buffer its address.
"""

import copy
import resource
import select
import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from mpy_file import BYTES, FUN_TABLE, read_mpy

QEMU, ASSEMBLER, LINKER = "qemu-xtensa", "xtensa-lx106-elf-as", "xtensa-lx106-elf-ld"
# This core has register windows, and multiplies and divides, as an ESP32's does.
CPU = "dc233c"

# A call is one message, which comes back with its result and its arrays changed. The heading has
# its size, the function's number, the number of arguments, the object returned, and that object's
# value if it is an int. The arguments follow, and then the arrays, each between two guards.
_HEADING = struct.Struct("<5i")
_MESSAGE, _MESSAGE_BYTES = 0x600000, 1 << 16
_GUARD = b"\xa5\x5a\xc3\x3c" * 16
_NONE, _INT = 6, 10

# The first entries of mp_fun_table, from py/nativeglue.h. Any other exits with its own number.
_FUN_TABLE_SIZE, _ARG_CHECK = 50, 44
_SUPPLIED = {0: "NONE", 3: "from_object", 4: "to_object", 46: "floor_divide", 47: "modulo"}

_RUNNER = r"""
    .equ READ, 12; .equ WRITE, 13; .equ EXIT, 118
    .equ SIZE, 0; .equ FUNCTION, 4; .equ COUNT, 8; .equ RETURNED, 12; .equ VALUE, 16
    .equ ARGUMENTS, 20

    # The lx106 has no register windows and no division, so its assembler lacks these.
    .macro registers op2, op1, r, s, t
    .byte \t << 4, \r << 4 | \s, \op2 << 4 | \op1
    .endm
    .macro quotient r, s, t; registers 13, 2, \r, \s, \t; .endm
    .macro remainder r, s, t; registers 15, 2, \r, \s, \t; .endm
    .macro call_window_8 s; registers 0, 0, 0, \s, 14; .endm
    .macro return_window; registers 0, 0, 0, 0, 9; .endm
    .macro routine name
    .balign 4
\name: .byte 0x36, 0x41, 0x00  # entry a1, 32
    .endm

    # A pipe may move part of a message, so this goes on until a7, the count, reaches its size.
    .macro transfer call, descriptor
    movi a7, 0
    movi a4, ARGUMENTS
1:  movi a2, \call
    movi a6, \descriptor
    movi a5, message
    add a3, a5, a7
    syscall
    movi a6, 0
    blti a2, 1, exit
    add a7, a7, a2
    l32i a4, a5, SIZE
    sub a4, a4, a7
    bnez a4, 1b
    .endm

    .text
    .literal_position
    .global _start
_start:
    transfer READ, 0
    l32i a2, a5, FUNCTION
    movi a3, functions
    addx4 a2, a2, a3
    l32i a2, a2, 0
    movi a10, function_object
    l32i a11, a5, COUNT
    movi a12, 0
    addi a13, a5, ARGUMENTS
    call_window_8 2
    s32i a10, a5, RETURNED
    transfer WRITE, 1
    j _start
exit:
    movi a2, EXIT
    syscall

    routine from_object
    return_window

    routine to_object
    movi a3, message
    s32i a2, a3, VALUE
    movi a2, INT
    return_window

    # These two follow py/smallint.c, so they wrap where it does.
    routine floor_divide
    xor a4, a2, a3
    bgez a4, 1f
    sub a2, a2, a3
    addi a2, a2, 1
    bgez a3, 1f
    addi a2, a2, -2
1:  quotient 2, 2, 3
    return_window

    routine modulo
    remainder 2, 2, 3
    beqz a2, 1f
    xor a4, a2, a3
    bgez a4, 1f
    add a2, a2, a3
1:  return_window

    # The front of mp_obj_fun_bc_t, and mp_module_context_t.
    .balign 4
function_object: .word 0, context
context: .word 0, 0, 0, constants
"""


class XtensaFault(Exception):
    """The code crashed, hung, wrote outside its arrays or asked for more of MicroPython."""


class Mismatch(AssertionError):
    """The code and the desktop differ."""


def _data(label, data):
    return f".balign 4\n{label}: .byte {', '.join(map(str, data + bytes(1)))}"


def _table(label, words):
    return f".balign 4\n{label}: .word {', '.join(words)}"


def _assembly(module):
    """The runner with the module's code and constants, none of which can be written to."""
    lines = [f".equ NONE, {_NONE}; .equ INT, {_INT}", _RUNNER]
    entries = [_SUPPLIED.get(n, f"missing_{n}") for n in range(_FUN_TABLE_SIZE)]
    for n, entry in enumerate(entries):
        if n not in _SUPPLIED:
            lines.append(f"routine {entry}; movi a6, {n}; j exit")
    constants = []
    for n, (kind, data) in enumerate(module.constants):
        constants.append({FUN_TABLE: "fun_table", BYTES: f"bytes_{n}"}.get(kind, "0"))
        if kind == BYTES:
            lines.append(_data(constants[-1], data))
    functions = {f"code_{n}": code for n, code in enumerate(module.functions.values())}
    lines += [_data(label, code) for label, code in functions.items()]
    lines += [
        _table("fun_table", entries),
        _table("constants", constants),
        _table("functions", functions),
        f".bss\nmessage: .space {_MESSAGE_BYTES}\n",
    ]
    return "\n".join(lines)


def _build(module, folder):
    (folder / "runner.s").write_text(_assembly(module))
    for command in (
        [ASSEMBLER, "--text-section-literals", "runner.s", "-o", "runner.o"],
        [LINKER, "-Ttext=0x400000", f"-Tbss={_MESSAGE:#x}", "runner.o", "-o", "runner"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    return folder / "runner"


def _differences(ours, theirs):
    pairs = enumerate(zip(ours, theirs, strict=True))
    return {place: pair for place, pair in pairs if pair[0] != pair[1]}


class Xtensa:
    """A module under qemu, for a `with` statement. It skips the test if the tools are missing."""

    def __init__(self, mpy, timeout_s=30):
        if not all(map(shutil.which, (QEMU, ASSEMBLER, LINKER))):
            pytest.skip("needs `apt-get install qemu-user binutils-xtensa-lx106`")
        module = read_mpy(mpy)
        if module.architecture != "xtensawin":
            raise ValueError("the module has no xtensawin code")
        self.names = list(module.functions)
        self.call_count = 0
        self._timeout_s = timeout_s
        self._folder = tempfile.TemporaryDirectory()
        self._qemu = subprocess.Popen(
            [QEMU, "-cpu", CPU, _build(module, Path(self._folder.name))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder.name,
        )
        resource.prlimit(self._qemu.pid, resource.RLIMIT_CORE, (0, 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._qemu.kill()
        self._qemu.communicate()
        self._folder.cleanup()

    def call(self, name, *arguments):
        """Each argument is an int, or an array that is updated in place. Returns an int or None."""
        arrays = {id(each): each for each in arguments if not isinstance(each, int)}
        start = _HEADING.size + 4 * len(arguments)
        memory, places = bytearray(start) + _GUARD, {}
        for key, each in arrays.items():
            data = bytes(each)
            places[key] = slice(len(memory), len(memory) + len(data))
            memory += data + _GUARD + bytes(-len(data) % 4)
        if len(memory) > _MESSAGE_BYTES:
            raise ValueError(f"a call's arrays must fit in {_MESSAGE_BYTES} bytes")
        words = [
            each if isinstance(each, int) else _MESSAGE + places[id(each)].start
            for each in arguments
        ]
        _HEADING.pack_into(memory, 0, len(memory), self.names.index(name), len(words), 0, 0)
        struct.pack_into(f"<{len(words)}i", memory, _HEADING.size, *words)

        answer = self._exchange(name, memory)
        self.call_count += 1
        for key, place in places.items():
            memoryview(arrays[key]).cast("B")[:] = memory[place] = answer[place]
        if answer[_HEADING.size :] != memory[_HEADING.size :]:
            raise XtensaFault(f"{name} wrote outside its arrays")
        *_, returned, value = _HEADING.unpack_from(answer)
        if returned not in (_NONE, _INT):
            raise XtensaFault(f"{name} returned neither an int nor None")
        return value if returned == _INT else None

    def calls(self, name, argument_lists):
        """In turn, so an array that several share carries its state from each to the next."""
        return [self.call(name, *arguments) for arguments in argument_lists]

    def compared(self, name, on_desktop):
        """`on_desktop`, but it also runs `name`, and raises if the results or any words differ."""

        def both(*arguments):
            copies = copy.deepcopy(arguments)
            expected = on_desktop(*arguments)
            returned = self.call(name, *copies)
            if (returned, copies) != (expected, arguments):
                shown = [
                    ours if isinstance(ours, int) else _differences(ours, theirs)
                    for ours, theirs in zip(copies, arguments, strict=True)
                ]
                raise Mismatch(
                    f"at call {self.call_count}, {name} returned {returned} for the desktop's "
                    f"{expected}. Its arguments, with arrays as {{place: (Xtensa, desktop)}}: {shown}"
                )
            return expected

        return both

    def _exchange(self, name, message):
        self._qemu.stdin.write(message)
        self._qemu.stdin.flush()
        answer = b""
        while len(answer) < len(message):
            if not select.select([self._qemu.stdout], [], [], self._timeout_s)[0]:
                self._qemu.kill()
                raise XtensaFault(f"{name} did not return in {self._timeout_s} s")
            part = self._qemu.stdout.raw.read(len(message) - len(answer))
            if not part:
                raise XtensaFault(f"{name} {self._ending()}")
            answer += part
        return answer

    def _ending(self):
        status = self._qemu.wait()
        if status < 0:
            return f"crashed with {signal.Signals(-status).name}"
        if status == _ARG_CHECK:
            return "takes another number of arguments"
        return f"ended with status {status}: it may need that entry of mp_fun_table"
