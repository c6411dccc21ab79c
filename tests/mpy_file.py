"""Reads the viper functions of a .mpy file. The format is that of py/persistentcode.c."""

import io
from itertools import pairwise
from typing import NamedTuple

VERSION, SUB_VERSION = 6, 3
ARCHITECTURES = {4: "armv6m", 5: "armv7m", 10: "xtensawin", 11: "rv32imc"}
# The kinds of constant. Those below STR have no data.
FUN_TABLE, STR, BYTES, TUPLE = 0, 5, 6, 10
_BYTECODE, _VIPER = 0, 2
# The flags of viper code that has relocations or data of its own, as a module in C has.
_LINKED = 0x70
# From py/bc0.h.
_STORE_NAME, _MAKE_FUNCTION = 0x16, 0x32
_WITH_NUMBER, _JUMPS, _EXTRA_BYTE_MASK = range(0x10, 0x40), range(0x40, 0x50), 0x9E


class Constant(NamedTuple):
    kind: int
    data: bytes = b""


class Module(NamedTuple):
    """`functions` has the machine code of each viper function at the top level, by its name.

    A name that MicroPython has built in, such as `read`, is not in the file: its number stands in.
    """

    architecture: str | None
    constants: list[Constant]
    functions: dict[str | int, bytes]


class _Code(NamedTuple):
    kind: int
    data: bytes
    children: list["_Code"]


class _Reader(io.BytesIO):
    def take(self, size):
        data = self.read(size)
        if len(data) < size:
            raise ValueError("the .mpy file is cut short")
        return data

    def byte(self):
        return self.take(1)[0]

    def septets(self):
        """The top bit of each byte says that another follows."""
        while (byte := self.byte()) & 0x80:
            yield byte & 0x7F
        yield byte

    def number(self):
        value = 0
        for septet in self.septets():
            value = value << 7 | septet
        return value

    def terminated(self, size):
        return self.take(size + 1)[:-1]

    def name(self):
        size, built_in = divmod(self.number(), 2)
        return size if built_in else self.terminated(size).decode()

    def constant(self):
        kind = self.byte()
        if kind < STR:
            return Constant(kind)
        size = self.number()
        if kind == TUPLE:
            for _ in range(size):
                self.constant()
            return Constant(kind)
        return Constant(kind, self.terminated(size) if kind in (STR, BYTES) else self.take(size))

    def code(self):
        heading = self.number()
        kind, has_children, data = heading & 3, heading & 4, self.take(heading >> 3)
        if kind != _BYTECODE and (kind != _VIPER or self.number() & _LINKED):
            raise ValueError("the .mpy file has machine code that is not plain viper")
        count = self.number() if has_children else 0
        return _Code(kind, data, [self.code() for _ in range(count)])


def _instructions(bytecode):
    """Each one's opcode and, if it has one, its number. The prelude is that of py/bc.h."""
    reader = _Reader(bytecode)
    reader.number()  # The signature.
    reader.take(sum((septet >> 1) << 6 * n for n, septet in enumerate(reader.septets())))
    while reader.tell() < len(bytecode):
        opcode = reader.byte()
        yield opcode, reader.number() if opcode in _WITH_NUMBER else None
        if opcode in _JUMPS and reader.byte() & 0x80:
            reader.byte()
        if not opcode & _EXTRA_BYTE_MASK:
            reader.byte()


def _parts(mpy):
    reader = _Reader(mpy)
    magic, version, features, _ = reader.take(4)
    architecture, sub_version = divmod(features, 4)
    if (magic, version) != (ord("M"), VERSION) or (architecture and sub_version != SUB_VERSION):
        raise ValueError(f"it is not a .mpy file of version {VERSION}.{SUB_VERSION}")
    name_count, constant_count = reader.number(), reader.number()
    names = [reader.name() for _ in range(name_count)]
    constants = [reader.constant() for _ in range(constant_count)]
    return architecture, names, constants, reader.code()


def frame_words(mpy):
    """The size of a call's frame, for the module's first function. The signature is py/bc.h's."""
    first, *later = _Reader(_parts(mpy)[-1].children[0].data).septets()
    state, handlers = first >> 3, first >> 2 & 1
    for n, septet in enumerate(later):
        state |= (septet & 0x30) << 2 * n
        handlers |= (septet & 2) << n
    return state + 1 + 3 * handlers


def read_mpy(mpy):
    architecture, names, constants, top = _parts(mpy)
    functions = {
        names[name]: top.children[child].data
        for (first, child), (second, name) in pairwise(_instructions(top.data))
        if (first, second) == (_MAKE_FUNCTION, _STORE_NAME) and top.children[child].kind == _VIPER
    }
    return Module(ARCHITECTURES.get(architecture), constants, functions)
