"""The steps that a kernel and a tick share, from their real numbers to their proved words."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bitwing.compiler.encoding import MAX_DEPTH
from bitwing.compiler.program import Program, Variable, depth, unset_reads, walk
from bitwing.compiler.proof import Unproved, prove
from bitwing.compiler.real.algebra import Formula, RealPath
from bitwing.compiler.real.fixed import is_constant
from bitwing.compiler.real.scale import Scaler
from bitwing.compiler.real.spans import Span
from bitwing.compiler.schedule import prune
from bitwing.compiler.source import KernelError
from bitwing.console import table_text
from bitwing_core.fixed.formats import Format
from bitwing_core.fixed.state import Slot, State
from bitwing_core.fixed.words import ANY_WORD, Between

MAX_STATE_WORDS = 1000


class Scaled(NamedTuple):
    """`formulas` still has real numbers. `formats` has a row for each value that has a name."""

    formulas: Program
    words: Program
    formats: list[list[str]]


def scaled(name: str, place: str, parameters: list[Variable], path: RealPath) -> Scaled:
    """Of all that the path has emitted."""
    formulas = Program(name, place, parameters, prune(path.body, set()))
    if depth(formulas.body) > MAX_DEPTH - 4:
        raise KernelError(f"{place}: its branches nest too deeply; split them up")
    # After a long run of exits, only a flag tells that these have been set.
    for variable in unset_reads(formulas):
        formulas.body.insert(0, Formula(variable, "copy", (path.spans[variable].low,)))
    scaler = Scaler(formulas)
    used = {each for statement in walk(formulas.body) for each in statement.operands}
    formats = [
        _row(
            f"{Path(line.function.__code__.co_filename).name}:{line.number}",
            label,
            path.spans[variable],
            scaler.scales[variable].bits if variable.real else None,
        )
        for variable, (line, label) in path.named.items()
        if variable in used
        and variable in scaler.scales
        and not is_constant(scaler.scales[variable])
    ]
    return Scaled(formulas, scaler.words, formats)


def proved(program: Program, length: int, declared: Sequence[Slot]) -> None:
    """Raises `KernelError` unless it is safe on any input, and its state stays as declared."""
    block: list[Between] = [ANY_WORD] * length
    for slot in declared:
        block[slot.place] = slot.format.words
    try:
        prove(program, block, [ANY_WORD] * (len(program.parameters) - 1))
    except Unproved as error:
        raise KernelError(f"{error}. It cannot be proved safe; clamp what goes into it") from None


def in_a_row(kinds: Sequence[type[State]], start: int, place: str) -> Iterator[int]:
    """Where each of these records begins."""
    end = start
    for kind in kinds:
        yield end
        end += len(kind.__words__)
        if end - start > MAX_STATE_WORDS:
            raise KernelError(f"{place}: its state has more than {MAX_STATE_WORDS:,} numbers")


def format_row(where: str, name: str, format: Format) -> list[str]:
    """For an input, a result or a field."""
    return _row(
        where, name, Span(format.low, format.high), format.bits if format.kind is float else None
    )


def _row(where: str, name: str, span: Span, bits: int | None) -> list[str]:
    return [
        where,
        name,
        str(span),
        *(["int"] if bits is None else [f"Q{bits}", f"{2.0**-bits:.2g}"]),
    ]


def listing(rows: list[list[str]]) -> str:
    """The formats, as comments. In Qn, a word is its value times 2^n."""
    table = table_text(["where", "value", "range", "format", "step"], rows)
    return "".join(f"# {line}\n" for line in table.splitlines())
