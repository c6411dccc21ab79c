"""Compiles an LLVM module for this processor."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import binding, ir

from bitwing.cache import cached, digest
from bitwing.errors import BoardError

WORD, SIZE = ir.IntType(32), ir.IntType(64)
# The builder's method for each of a program's operations.
ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}
ARITHMETIC |= {"wrap": "mul", "<<": "shl", ">>": "ashr"}
# LLVM's time to optimise grows as the square of each of these. Beyond them it takes seconds.
_MOST_INSTRUCTIONS = 20_000
_MOST_STORES_IN_A_BLOCK = 400
# A module of fewer instructions compiles too quickly to be worth a file in the cache.
_LEAST_TO_KEEP = 1000


def _size(source: Any) -> tuple[int, int]:
    """Its instructions, and the most stores in one block."""
    blocks = [block.instructions for function in source.functions for block in function.blocks]
    stores = (sum(each.opname == "store" for each in block) for block in blocks)
    return sum(map(len, blocks)), max(stores)


@cache
def _processor() -> tuple[str, str]:
    """Its name and its features."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def _machine(level: int) -> Any:
    name, features = _processor()
    target = binding.Target.from_default_triple()
    return target.create_target_machine(name, features, opt=level, jit=True)


def _object_code(text: str, level: int, has_passes: bool) -> bytes:
    machine = _machine(level)
    module = binding.parse_assembly(text)
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    if has_passes:
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(1))
        passes.getModulePassManager().run(module, passes)
    code: bytes = machine.emit_object(module)
    return code


def _kept_object_code(text: str, level: int, has_passes: bool) -> bytes:
    """From the cache, unless that cannot be used."""

    def make(scratch: Path) -> Path:
        (scratch / "code").write_bytes(_object_code(text, level, has_passes))
        return scratch / "code"

    tools = binding.llvm_version_info, binding.get_default_triple(), _processor(), level, has_passes
    name = digest([text.encode(), repr(tools).encode()])
    try:
        return cached(f"machine-code/{name}.o", make).read_bytes()
    except (BoardError, OSError):
        return _object_code(text, level, has_passes)


class MachineCode:
    """A compiled module. LLVM's passes are run on it only if `optimise`."""

    def __init__(self, source: Any, optimise: bool) -> None:
        instructions, stores = _size(source)
        is_hurried = optimise and (
            instructions > _MOST_INSTRUCTIONS or stores > _MOST_STORES_IN_A_BLOCK
        )
        compiled = _kept_object_code if instructions >= _LEAST_TO_KEEP else _object_code
        code = compiled(str(source), 0 if is_hurried else 2, optimise and not is_hurried)
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine(0))
        self._engine.add_object_file(binding.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def function(self, name: str, prototype: Any) -> Any:
        """As a C function with this ctypes prototype."""
        function = prototype(self._engine.get_function_address(name))
        function.__dict__["code"] = self  # The code lives as long as its engine.
        return function


def prototype_of(function: Any) -> Any:
    """For ctypes, of an LLVM function that takes words, sizes and addresses, and gives a word."""
    plain = {WORD: ctypes.c_int32, SIZE: ctypes.c_int64}
    types = (plain.get(each.type, ctypes.c_void_p) for each in function.args)
    return ctypes.CFUNCTYPE(ctypes.c_int32, *types)
