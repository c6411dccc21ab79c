"""What `bitwing replay` prints."""

from dataclasses import asdict
from typing import Any

from bitwing.console import table_text
from bitwing.logs.changes import Changes
from bitwing.logs.flown import Flown
from bitwing.logs.replay import Findings, Gap
from bitwing.logs.variants import Variant


def replay_facts(flown: Flown, findings: Findings, variant: Variant | None) -> dict[str, Any]:
    """The keys of `--json`. Changed code passes only if it gives what the log's own did."""
    changes = findings.changes
    has_tick = flown.program is not None
    code_changes_outputs = variant and variant.stages and changes.changed_ticks
    passed = (
        has_tick and bool(findings.ticks) and not findings.mismatches and not code_changes_outputs
    )
    return {
        **{key: value for key, value in asdict(findings).items() if key != "changes"},
        "changed_ticks": changes.changed_ticks,
        "first_changed_tick": changes.first_changed_tick,
        "largest_change_us": changes.largest_change_us,
        "differing_ticks": changes.differing_ticks,
        "first_differing_tick": changes.first_differing_tick,
        "changed_signals": changes.signals,
        "airframe": flown.airframe,
        "same_code": has_tick and (not variant or variant.is_same_code),
        "version": flown.version,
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


def _changes_text(flown: Flown, changes: Changes, variant: Variant) -> list[str]:
    rows = [
        [name, f"{each['first_tick']:,}", f"{each['largest']:.6g}", f"{each['largest_tick']:,}"]
        for name, each in changes.signals.items()
    ]
    table = table_text(["signal", "first changes at tick", "largest change", "at tick"], rows)
    if not changes.differing_ticks and not rows:
        return [f"With {variant.name}, every tick gives what was recorded."]
    if flown.program is None:
        effect = (
            f"the pulses change by up to {changes.largest_change_us} us at the checkpoints, "
            "which alone hold the log's results"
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


def replay_text(flown: Flown, findings: Findings, variant: Variant | None) -> str:
    """Gaps and mismatches of the recorded flight, and then what the variant changes."""
    lines = [f"Gap: {_gap_text(gap)}." for gap in findings.gap_list]
    if findings.damaged_bytes:
        lines.append(f"{findings.damaged_bytes:,} bytes are damaged.")
    if findings.mismatches:
        lines.append(f"The first tick that differs is {findings.first_mismatch:,}.")
    name = f"{flown.title}, as recorded" if variant else flown.title
    if flown.program:
        counts = f"{findings.ticks:,} ticks, {findings.mismatches:,} mismatches"
    else:
        counts = f"{findings.ticks:,} ticks of inputs"
    lines.append(f"{name}: {counts}, {findings.gaps:,} gaps.")
    if variant:
        lines += _changes_text(flown, findings.changes, variant)
    elif not flown.program:
        lines.append(
            "The log is of version 1 and from other code, which it does not hold, so no tick is "
            "confirmed. Its inputs and checkpoints export."
        )
    return "\n".join(lines)
