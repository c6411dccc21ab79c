"""Writes a module of kernels for the board."""

from collections.abc import Mapping
from types import ModuleType

from bitwing.compiler.lower import lowered
from bitwing.compiler.source import Function, is_kernel
from bitwing.compiler.viper import viper_function


def viper_module(module: ModuleType, kernels: Mapping[str, Function] | None = None) -> str:
    """Source for the board: the module's public integers, and its public kernels or these."""
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    values = {name: getattr(module, name) for name in names}
    constants = [f"{name} = {value}" for name, value in values.items() if type(value) is int]
    if kernels is None:
        kernels = {name: value for name, value in values.items() if is_kernel(value)}
    functions = [viper_function(lowered(kernel), name) for name, kernel in kernels.items()]
    return "\n\n\n".join(["\n".join(constants), *functions]).lstrip() + "\n"
