"""What `bitwing replay` prints, and the settings that it can try instead of the log's."""

from collections.abc import Sequence
from types import ModuleType

from bitwing.errors import InputError
from bitwing.logs.replay import Findings, Gap, Log
from bitwing_core.baked import Part


def other_settings(log: Log, airframe: str, modules: Sequence[ModuleType]) -> Part:
    # Imported here, since a plain replay needs none of the models.
    from bitwing.airframe.reader import load_airframe
    from bitwing.control.bake import bake_flyable

    if log.tick is None:
        raise InputError("the log is from other code, so it cannot be run with other settings")
    baked, tick = bake_flyable(load_airframe(airframe), modules)
    if tick is not log.tick or baked.control().kind != log.control.kind:
        raise InputError(
            f"{baked.name} needs another tick than the one that flew {log.airframe.name}"
        )
    return baked.control()


def _gap_text(gap: Gap) -> str:
    if gap.start is None:
        return (
            "the log holds no whole page"
            if gap.end is None
            else f"the flight began before tick {gap.end:,}"
        )
    if gap.end is None:
        return f"the flight goes on after tick {gap.start - 1:,}"
    return f"ticks {gap.start:,} to {gap.end - 1:,} are missing"


def replay_text(log: Log, findings: Findings, other: str | None) -> str:
    lines = [f"Gap: {_gap_text(gap)}." for gap in findings.gap_list]
    if findings.damaged_bytes:
        lines.append(f"{findings.damaged_bytes:,} bytes are damaged.")
    if findings.mismatches:
        lines.append(f"The first tick that differs is {findings.first_mismatch:,}.")
    if other:
        lines.append(
            f"With {other}, the pulses change in {findings.changed_ticks:,} ticks, "
            f"by up to {findings.largest_change_us} us. The inputs are still those of the log."
        )
    counts = f"{log.airframe.name}: {findings.ticks:,} ticks, {findings.mismatches:,} mismatches"
    counts += f", {findings.gaps:,} gaps."
    if log.tick is None:
        counts = (
            f"{log.airframe.name}: {findings.ticks:,} ticks of inputs, {findings.gaps:,} gaps.\n"
            "The log is from other code, so no tick is confirmed. Give its tick with --kernel, "
            "or use the release of bitwing that flew it."
        )
    return "\n".join([*lines, counts])
