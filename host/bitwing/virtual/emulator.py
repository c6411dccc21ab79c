"""The emulator process: runs a firmware file on a Unicorn core until its parent lets go."""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import capstone
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const
from unicorn.unicorn import Uc

from bitwing.virtual.peripherals import Clock, Flash, SerialPort

PAGE = 4096
_DATA_ONLY = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE


class Core(NamedTuple):
    unicorn_kind: tuple[int, int]
    model: int
    capstone_kind: tuple[int, int]
    arguments: tuple[int, ...]
    stack_pointer: int
    return_address: int
    program_counter: int
    code_address_tag: int
    supervisor_call: int
    has_it_blocks: bool = False


def _cortex(model: int) -> Core:
    return Core(
        unicorn_kind=(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB),
        model=model,
        capstone_kind=(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS),
        arguments=tuple(range(arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R3 + 1)),
        stack_pointer=arm_const.UC_ARM_REG_SP,
        return_address=arm_const.UC_ARM_REG_LR,
        program_counter=arm_const.UC_ARM_REG_PC,
        code_address_tag=1,
        supervisor_call=2,
    )


CORES = {
    "Cortex-M0+": _cortex(arm_const.UC_CPU_ARM_CORTEX_M0),
    "Cortex-M4F": _cortex(arm_const.UC_CPU_ARM_CORTEX_M4)._replace(has_it_blocks=True),
    "RV32IMC": Core(
        unicorn_kind=(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32),
        model=riscv_const.UC_CPU_RISCV32_SIFIVE_E31,
        capstone_kind=(capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC),
        arguments=tuple(range(riscv_const.UC_RISCV_REG_A0, riscv_const.UC_RISCV_REG_A3 + 1)),
        stack_pointer=riscv_const.UC_RISCV_REG_SP,
        return_address=riscv_const.UC_RISCV_REG_RA,
        program_counter=riscv_const.UC_RISCV_REG_PC,
        code_address_tag=0,
        supervisor_call=8,
    ),
}


class InstructionCounter:
    """Serves `time.ticks_cpu`. Counting is slow, so one call starts it and the next ends it."""

    def __init__(self, kind: Core) -> None:
        self._disassembler = capstone.Cs(*kind.capstone_kind)
        self._hook: int | None = None
        self._lengths: dict[int, int] = {}
        self.total = 0

    def toggle(self, core: Uc, *_: int) -> int:
        if self._hook is None:
            # Native code is loaded into the heap, where the same address later holds other code.
            self._lengths.clear()
            self._hook = core.hook_add(unicorn.UC_HOOK_BLOCK, self._count)
        else:
            core.hook_del(self._hook)
            self._hook = None
        core.emu_stop()
        return self.total

    def _count(self, core: Uc, address: int, size: int, _: object) -> None:
        try:
            self.total += self._lengths[address]
        except KeyError:
            code = bytes(core.mem_read(address, size))
            self._lengths[address] = sum(1 for _ in self._disassembler.disasm_lite(code, address))
            self.total += self._lengths[address]


class Reset(Exception):
    """The firmware asked for a hard reset."""


def _reset(core: Uc, *_: int) -> int:
    raise Reset


def _watch_only_code(core: Uc) -> None:
    """Makes a page executable only once code is fetched from it.

    Unicorn checks each store to an executable page for changed code, which is most of its time.
    """
    code_pages: set[int] = set()

    def look_up(core: Uc, page: int, access: int, entry: Any, _: object) -> bool:
        if access == unicorn.UC_MEM_FETCH:
            code_pages.add(page)
        entry.paddr = page
        entry.perms = unicorn.UC_PROT_ALL if page in code_pages else _DATA_ONLY
        return True

    core.ctl_set_tlb_mode(unicorn.UC_TLB_VIRTUAL)
    core.hook_add(unicorn.UC_HOOK_TLB_FILL, look_up)


def loaded_core(kind: Core, firmware: Path) -> tuple[Uc, int]:
    """A core with an ELF file in its memory and its stack set, and the address to start from."""
    core = Uc(*kind.unicorn_kind)
    core.ctl_set_cpu_model(kind.model)
    with firmware.open("rb") as file:
        elf = ELFFile(file)
        segments = list(elf.iter_segments("PT_LOAD"))
        regions: dict[int, int] = {}
        for segment in segments:
            base = segment["p_vaddr"] & 0xF0000000
            regions[base] = max(regions.get(base, 0), segment["p_vaddr"] + segment["p_memsz"])
        for base, end in regions.items():
            core.mem_map(base, -(-(end - base) // PAGE) * PAGE)
        for segment in segments:
            core.mem_write(segment["p_vaddr"], segment.data())
        (symbols,) = elf.iter_sections("SHT_SYMTAB")
        for stack_top in symbols.get_symbol_by_name("board_stack_top") or ():
            core.reg_write(kind.stack_pointer, stack_top["st_value"])
        return core, elf["e_entry"]


def _run(kind: Core, firmware: Path, serial: SerialPort, flash: Flash) -> None:
    core, entry = loaded_core(kind, firmware)
    core.reg_write(kind.program_counter, entry)
    flash.map_into(core)
    # Unicorn 2.1.4 leaves an IT block open if it looks a page up within one.
    if not kind.has_it_blocks:
        _watch_only_code(core)
    services: tuple[Callable[[Uc, int, int, int], int], ...] = (
        serial.receive,
        serial.send,
        Clock().read,
        InstructionCounter(kind).toggle,
        flash.write,
        flash.erase,
        flash.size,
        _reset,
    )

    def trap(core: Uc, cause: int, _: object) -> None:
        if cause != kind.supervisor_call:
            raise unicorn.UcError(unicorn.UC_ERR_EXCEPTION)
        service, *arguments = (core.reg_read(register) for register in kind.arguments)
        core.reg_write(kind.arguments[0], services[service](core, *arguments) & 0xFFFFFFFF)

    core.hook_add(unicorn.UC_HOOK_INTR, trap)
    try:
        while True:
            core.emu_start(core.reg_read(kind.program_counter) | kind.code_address_tag, 0)
            # The counter stopped the core: code translated before has the wrong hooks.
            core.ctl_flush_tb()
    except unicorn.UcError as error:
        sys.exit(f"the virtual board crashed at {core.reg_read(kind.program_counter):#x}: {error}")


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main(
    core: str,
    firmware: str,
    serial: int,
    flash: str,
    receive_bytes: int = 0,
    cut_at_write: int = 0,
) -> None:
    """Runs the firmware through every reset. `serial` is a file descriptor, and `flash` a file."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    peripherals = SerialPort(serial, receive_bytes), Flash(Path(flash), cut_at_write)
    while True:
        try:
            _run(CORES[core], Path(firmware), *peripherals)
        except Reset:
            continue


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
