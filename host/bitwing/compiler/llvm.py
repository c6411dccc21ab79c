"""Compiles an LLVM module for this processor."""

import ctypes
from typing import Any

from llvmlite import binding, ir

WORD, SIZE = ir.IntType(32), ir.IntType(64)
# The builder's method for each of a program's operations.
ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}
ARITHMETIC |= {"wrap": "mul", "<<": "shl", ">>": "ashr"}
# LLVM's time to optimise grows as the square of each of these. Beyond them it takes seconds.
_MOST_INSTRUCTIONS, _MOST_STORES_IN_A_BLOCK = 20_000, 400


def _is_slow_to_optimise(source: Any) -> bool:
    blocks = [block.instructions for function in source.functions for block in function.blocks]
    stores = max(sum(each.opname == "store" for each in block) for block in blocks)
    return sum(map(len, blocks)) > _MOST_INSTRUCTIONS or stores > _MOST_STORES_IN_A_BLOCK


def entry_point(source: Any, name: str, optimise: bool) -> Any:
    """The module's function of this name, which takes words, sizes and addresses."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    hurried = optimise and _is_slow_to_optimise(source)
    machine = binding.Target.from_default_triple().create_target_machine(
        binding.get_host_cpu_name(),
        binding.get_host_cpu_features().flatten(),
        opt=0 if hurried else 2,
        jit=True,
    )
    module = binding.parse_assembly(str(source))
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    if optimise and not hurried:
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(1))
        passes.getModulePassManager().run(module, passes)
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    plain = {WORD: ctypes.c_int32, SIZE: ctypes.c_int64}
    types = (plain.get(each.type, ctypes.c_void_p) for each in source.get_global(name).args)
    function = ctypes.CFUNCTYPE(ctypes.c_int32, *types)(engine.get_function_address(name))
    function.__dict__["engine"] = engine  # The code lives as long as its engine.
    return function
