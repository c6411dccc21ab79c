"""What `bitwing replay` prints."""

from dataclasses import asdict
from typing import Any

from bitwing.console import table_text
from bitwing.logs.changes import Changes, Variant
from bitwing.logs.replay import Findings, Gap, Log


def replay_facts(log: Log, findings: Findings, variant: Variant | None) -> dict[str, Any]:
    """The keys of `--json`. Changed code passes only if it gives what the log's own did."""
    changes = findings.changes
    confirmed = bool(log.tick)
    if variant and not variant.settings:
        confirmed = not (changes.changed_ticks if log.tick else changes.differing_ticks)
    passed = confirmed and bool(findings.ticks) and not findings.mismatches
    return {
        **{key: value for key, value in asdict(findings).items() if key != "changes"},
        "changed_ticks": changes.changed_ticks,
        "first_changed_tick": changes.first_changed_tick,
        "largest_change_us": changes.largest_change_us,
        "differing_ticks": changes.differing_ticks,
        "first_differing_tick": changes.first_differing_tick,
        "changed_signals": changes.signals(log.control.kind),
        "airframe": log.airframe.name,
        "same_code": bool(log.tick) and (not variant or variant.tick is log.tick),
        "passed": passed,
    }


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


def _changes_text(log: Log, changes: Changes, variant: Variant) -> list[str]:
    rows = [
        [name, f"{each['first_tick']:,}", f"{each['largest']:.6g}", f"{each['largest_tick']:,}"]
        for name, each in changes.signals(log.control.kind).items()
    ]
    table = table_text(["signal", "first changes at tick", "largest change", "at tick"], rows)
    if not changes.differing_ticks and not rows:
        return [f"With {variant.name}, every tick gives what was recorded."]
    if not log.tick:
        effect = (
            f"{changes.differing_ticks:,} ticks differ from the record, first at tick "
            f"{changes.first_differing_tick or 0:,}. At the checkpoints, which alone hold whole "
            f"results, the pulses change by up to {changes.largest_change_us} us"
        )
    elif changes.changed_ticks:
        effect = (
            f"the outputs change in {changes.changed_ticks:,} ticks, first at tick "
            f"{changes.first_changed_tick:,}. The pulses change by up to "
            f"{changes.largest_change_us} us"
        )
    else:
        effect = "the outputs do not change"
    summary = f"With {variant.name}, {effect}. The inputs are still those of the log."
    return ["", table, "", summary] if rows else [summary]


def replay_text(log: Log, findings: Findings, variant: Variant | None) -> str:
    """Gaps and mismatches of the recorded flight, and then what the variant changes."""
    lines = [f"Gap: {_gap_text(gap)}." for gap in findings.gap_list]
    if findings.damaged_bytes:
        lines.append(f"{findings.damaged_bytes:,} bytes are damaged.")
    if findings.mismatches:
        lines.append(f"The first tick that differs is {findings.first_mismatch:,}.")
    name = f"{log.airframe.name}, as recorded" if variant else log.airframe.name
    if log.tick:
        counts = f"{findings.ticks:,} ticks, {findings.mismatches:,} mismatches"
    else:
        counts = f"{findings.ticks:,} ticks of inputs"
    lines.append(f"{name}: {counts}, {findings.gaps:,} gaps.")
    if variant:
        lines += _changes_text(log, findings.changes, variant)
    elif not log.tick:
        lines.append(
            "The log is from other code, so no tick is confirmed. Give its tick with --kernel, "
            "or use the release of bitwing that flew it."
        )
    return "\n".join(lines)
