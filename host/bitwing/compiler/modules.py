"""Writes a module of kernels for the board."""

import inspect
from collections.abc import Mapping, Sequence
from types import ModuleType

from bitwing.compiler.lower import lowered
from bitwing.compiler.program import Program
from bitwing.compiler.real.kernel import RealKernel, compile_kernel
from bitwing.compiler.source import Function, is_kernel
from bitwing.compiler.viper import viper_function, viper_repeat
from bitwing_core.fixed.signature import signature_of
from bitwing_core.fixed.state import Slot


def program_of(kernel: Function) -> Program:
    """Of a kernel of either kind."""
    return compile_kernel(kernel).program if signature_of(kernel) else lowered(kernel)


def integer_viper(kernel: Function, name: str) -> str:
    """The source of one integer kernel for the board."""
    if hasattr(kernel, "repeats"):
        return viper_repeat(lowered(inspect.unwrap(kernel)), name, kernel.repeats)
    return viper_function(lowered(kernel), name)


def viper_module(module: ModuleType, kernels: Mapping[str, Function] | None = None) -> str:
    """Source for the board: the module's public integers, and its public kernels or these."""
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    values = {name: getattr(module, name) for name in names}
    constants = [f"{name} = {value}" for name, value in values.items() if type(value) is int]
    if kernels is None:
        kernels = {name: value for name, value in values.items() if is_kernel(value)}
    if any(map(signature_of, kernels.values())):
        constants.insert(0, "from bitwing_board.own import Interface as _Interface")
    functions = [
        _with_interface(compile_kernel(kernel), name)
        if signature_of(kernel)
        else integer_viper(kernel, name)
        for name, kernel in kernels.items()
    ]
    return "\n\n\n".join(["\n".join(constants), *functions]).lstrip() + "\n"


def _with_interface(kernel: RealKernel, name: str) -> str:
    arguments = (
        name,
        tuple(kernel.block),
        tuple(kernel.signature.inputs),
        _by_field(kernel.inputs),
        _by_field(kernel.state + kernel.results),
    )
    interface = f"{name}_si = _Interface({', '.join(map(str, arguments))})"
    return f"{kernel.listing}{viper_function(kernel.program, name)}\n\n\n{interface}"


def _by_field(slots: Sequence[Slot]) -> dict[str, tuple[object, ...]]:
    fields: dict[str, tuple[object, ...]] = {}
    for slot in slots:
        bits = slot.format.bits if slot.format.kind is float else None
        fields[slot.field] = (*fields.get(slot.field, ()), (slot.place, bits, *slot.format.words))
    return fields
