"""The changed code or settings that `replay --kernel` and `--airframe` ask to try on a log."""

from collections.abc import Sequence
from types import ModuleType

from bitwing.compiler.own import NO_OWN_TICK, OWN_TICK
from bitwing.compiler.source import Function, is_kernel
from bitwing.errors import InputError
from bitwing.logs.changes import Variant
from bitwing.logs.replay import Log
from bitwing_core.control.layout import OUTPUT_COUNT


def tick_of(module: ModuleType) -> Function | None:
    """The tick that a file of kernels defines or imports."""
    tick = getattr(module, OWN_TICK, None)
    return tick if is_kernel(tick) else None


def choose_variant(log: Log, airframe: str | None, modules: Sequence[ModuleType]) -> Variant | None:
    """None if the files hold only the code that flew, and there are no other settings."""
    ticks = {str(module.__file__): tick for module in modules if (tick := tick_of(module))}
    if modules and not ticks:
        raise InputError(NO_OWN_TICK)
    changed = [Variant(name, tick, None) for name, tick in ticks.items() if not log.flew(tick)]
    if len(changed) > 1:
        raise InputError("more than one file has a tick that is not the log's; give one at a time")
    variant = changed[0] if changed else None
    return _with_settings(log, airframe, variant) if airframe else variant


def _with_settings(log: Log, airframe: str, code: Variant | None) -> Variant:
    # Imported here, since a plain replay needs none of the models.
    from bitwing.airframe.reader import load_airframe
    from bitwing.vehicles.bake import bake_flyable, no_tick

    tick = code.tick if code else log.tick
    if tick is None:
        raise InputError("the log is from other code; give a tick with --kernel to try settings")
    loaded = load_airframe(airframe)
    baked, stock_tick = bake_flyable(loaded)
    if stock_tick is None:
        raise no_tick(loaded)
    settings = baked.control()
    same_outputs = settings.block[OUTPUT_COUNT] == log.control.block[OUTPUT_COUNT]
    if settings.kind != log.control.kind or not (same_outputs or settings.kind == "glider"):
        raise InputError(
            f"{baked.name} needs another tick than the one that flew {log.airframe.name}"
        )
    return Variant(f"{code.name} and {airframe}" if code else airframe, tick, settings)
