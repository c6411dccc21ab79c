"""What `bitwing verify` prints."""

import shlex
from collections.abc import Sequence
from typing import Any

from bitwing.console import table_text
from bitwing.verify.run import Mismatch, Outcome, Tally
from bitwing.verify.ticks import TickOperation

MISMATCHES_SHOWN = 10


def summary(outcome: Outcome, command: Sequence[str], given: Sequence[str] = ()) -> dict[str, Any]:
    """`command` reaches the same board and code again, and `given` names the user's own cases."""
    tallies = outcome.tallies
    examples = [example for tally in tallies.values() for example in tally.examples]
    return {
        "cases": sum(tally.cases for tally in tallies.values()),
        "mismatches": outcome.mismatches,
        "passed": outcome.passed,
        "operations": {name: tally.cases for name, tally in tallies.items()},
        "worst_errors": {n: t.worst_error for n, t in tallies.items() if t.worst_error is not None},
        "examples": [_example(example, command, given) for example in examples[:MISMATCHES_SHOWN]],
        "altered_tables": outcome.altered_tables,
        "resends": outcome.resends,
        "restarts": outcome.restarts,
    }


def _example(mismatch: Mismatch, command: Sequence[str], given: Sequence[str]) -> dict[str, str]:
    label, _, operation = mismatch.subject
    repeat = ["bitwing", "verify", label, *command, "--operation", operation.name]
    if operation.part and not isinstance(operation, TickOperation):
        repeat += ["--part", operation.part.name]
    if operation.is_sequence:
        repeat += given or ["--cases", str(mismatch.number)]
    elif mismatch.case:
        pairs = zip(operation.inputs, mismatch.case, strict=True)
        repeat += ["--case", ",".join(f"{q.name}={operation.hex(word)}" for q, word in pairs)]
    return {
        "operation": operation.name,
        "inputs": operation.show(operation.inputs, mismatch.case),
        **dict(
            zip(
                ("board", "desktop"),
                operation.differences(mismatch.board, mismatch.desktop),
                strict=True,
            )
        ),
        "repeat": shlex.join(repeat),
    }


def _row(name: str, tally: Tally) -> list[str]:
    counts = [name, f"{tally.cases:,}", f"{tally.mismatches:,}"]
    if tally.worst_error is None:
        return counts
    unit = "of full scale" if tally.output.full_scale else "rad" if tally.output.periodic else ""
    return [*counts, f"{tally.worst_error:.1e}", f"{tally.bound:.1e}", unit]


def text(outcome: Outcome, facts: dict[str, Any]) -> str:
    headings = ["operation", "cases", "mismatches", "worst error", "bound", ""]
    rows = [
        _row(name, tally)
        for name, tally in sorted(outcome.tallies.items(), key=lambda item: item[1].bound is None)
    ]
    lines = [table_text(headings, rows), ""]
    for example in facts["examples"]:
        lines.append(f"Mismatch in {example['operation']}")
        lines += [
            f"  {key + ':':9}{example[key]}" for key in ("inputs", "board", "desktop", "repeat")
        ]
    lines += [f"A table changed in the board's RAM: {name}" for name in outcome.altered_tables]
    lines += [f"{name} is past its error bound" for name, t in outcome.tallies.items() if t.too_far]
    if outcome.resends or outcome.restarts:
        lines.append(f"The link needed {outcome.resends} resends and {outcome.restarts} restarts.")
    verdict = "The board agrees with the desktop, bit for bit." if outcome.passed else "FAILED."
    lines.append(f"{facts['cases']:,} cases, {facts['mismatches']:,} mismatches. {verdict}")
    return "\n".join(lines)
