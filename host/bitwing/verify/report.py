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
        "proved": {
            name: not each.doubt for name, each in tallies.items() if each.doubt is not None
        },
        "unproved": {name: each.doubt for name, each in tallies.items() if each.doubt},
        "worst_errors": {
            name: max(error.size for error in each.errors.values())
            for name, each in tallies.items()
            if each.errors
        },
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


def _rows(name: str, tally: Tally) -> list[list[str]]:
    """Of several errors, it shows the one nearest to its bound, and the largest that has none."""
    proof = {None: "", "": "proved"}.get(tally.doubt, "tested")
    counts = [name, f"{tally.cases:,}", f"{tally.mismatches:,}", proof]
    if not tally.errors:
        return [counts]
    bounds, output = tally.operation.bounds, tally.operation.outputs[0]
    sizes = {field: error.size for field, error in tally.errors.items()}
    shares = {field: size / bound for field, size in sizes.items() if (bound := bounds[field])}
    unbounded = {field: size for field, size in sizes.items() if field not in shares}
    fields = [max(each, key=each.__getitem__) for each in (shares, unbounded) if each]
    unit = "of full scale" if output.full_scale else "rad" if output.periodic else ""
    return [
        [
            *(counts if field == fields[0] else [""] * len(counts)),
            f"{sizes[field]:.1e}",
            f"{bounds[field]:.1e}" if bounds[field] else "none",
            f"{field}, from floats" if field else unit,
        ]
        for field in fields
    ]


def unproved_lines(facts: dict[str, Any]) -> list[str]:
    """One for each integer kernel that could not be proved."""
    return [f"{name} is tested, not proved: {why}" for name, why in facts["unproved"].items()]


def text(outcome: Outcome, facts: dict[str, Any]) -> str:
    """What `verify` prints: a row for each operation, and then the verdict."""
    headings = ["operation", "cases", "mismatches", "", "worst error", "bound", ""]
    tallies = sorted(outcome.tallies.items(), key=lambda item: not item[1].errors)
    rows = [row for name, tally in tallies for row in _rows(name, tally)]
    lines = [table_text(headings, rows), "", *unproved_lines(facts)]
    for example in facts["examples"]:
        lines.append(f"Mismatch in {example['operation']}")
        lines += [
            f"  {key + ':':9}{example[key]}" for key in ("inputs", "board", "desktop", "repeat")
        ]
    lines += [f"A table changed in the board's RAM: {name}" for name in outcome.altered_tables]
    lines += [line for tally in outcome.tallies.values() for line in tally.too_far]
    if outcome.resends or outcome.restarts:
        lines.append(f"The link needed {outcome.resends} resends and {outcome.restarts} restarts.")
    verdict = "The board agrees with the desktop, bit for bit." if outcome.passed else "FAILED."
    lines.append(f"{facts['cases']:,} cases, {facts['mismatches']:,} mismatches. {verdict}")
    return "\n".join(lines)
