"""Compiles a kernel in real numbers. On the board it takes a block, and a word an input."""

import ast
from array import array
from binascii import crc32
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from bitwing.compiler.paths import Path, Refusal
from bitwing.compiler.program import Program, Return, Variable
from bitwing.compiler.real.algebra import RealPath, is_real, number
from bitwing.compiler.real.build import format_row, in_a_row, listing, proved, scaled
from bitwing.compiler.real.frame import RealFrame
from bitwing.compiler.real.records import Record, declared_span, each_fitted
from bitwing.compiler.source import Function, place_of
from bitwing_core.baked import new_block
from bitwing_core.fixed.formats import (
    BadDeclaration,
    Format,
    Group,
    Real,
    Shape,
    leaves,
    real_format,
    rebuilt,
)
from bitwing_core.fixed.signature import Signature, signature_of
from bitwing_core.fixed.state import Slot, slots, words_of
from bitwing_core.fixed.words import HEADER_WORDS, KIND, SMALL_MAX, STATUS, WRONG_BLOCK

RETURNED = "returned"
# A tuple of results goes in the block's header.
FIRST_RESULT = STATUS + 1
MAX_RESULTS = HEADER_WORDS - FIRST_RESULT
MAX_INPUTS = 24


@dataclass(eq=False)
class RealKernel:
    """`starts` has the place of each State. A single result's place is zero: it is returned."""

    source: Function
    signature: Signature
    program: Program
    formulas: Program
    block: "array[int]"
    starts: dict[str, int]
    inputs: list[Slot]
    results: list[Slot]
    state: list[Slot]
    listing: str


@cache
def compile_kernel(kernel: Function) -> RealKernel:
    """Proved safe for any words, or a `KernelError` with the line, the range and the remedy."""
    signature = signature_of(kernel)
    assert signature
    source, place = vars(kernel)["__wrapped__"], place_of(kernel)
    kinds = list(signature.states.values())
    starts = dict(zip(signature.states, in_a_row(kinds, HEADER_WORDS, place), strict=True))
    inputs = [
        _slot(leaf, name, 0, format)
        for name, shape in signature.inputs.items()
        for leaf, format in leaves(shape, name)
    ]
    parameters = [Variable(pointer=True), *(Variable() for _ in inputs)]
    path = RealPath([])
    frame = RealFrame(source, path.cursor)
    with frame.blame(frame.node):
        if len(inputs) > MAX_INPUTS:
            raise Refusal(f"a kernel takes up to {MAX_INPUTS} numbers")
        taken = (
            path.formula("take", (word,), declared_span(slot.format), slot.format)
            for word, slot in zip(parameters[1:], inputs, strict=True)
        )
        names = {name: rebuilt(shape, taken) for name, shape in signature.inputs.items()}
        names |= {
            name: Record(kind, parameters[0], starts[name])
            for name, kind in signature.states.items()
        }
        value = frame.result(names, path)
    returns = [node for node in ast.walk(frame.node) if isinstance(node, ast.Return)]
    with frame.blame(returns[0] if len(returns) == 1 else frame.node):
        shape = _closed(signature.result, value, path)
        results = _give(value, shape, parameters[0], path) if shape else []
    formulas, program, formats = scaled(kernel.__name__, place, parameters, path)

    state = _state_slots(signature, starts)
    block = new_block()
    for kind in kinds:
        block.extend(words_of(kind()))
    if state:
        block[KIND] = _kind_of(state)
        program = _refusing_other_blocks(program, block[KIND])
    proved(program, len(block), state)
    rows = [format_row("input", slot.name, slot.format) for slot in inputs]
    rows += [format_row(f"word {slot.place}", slot.name, slot.format) for slot in state]
    rows += [*formats, *(format_row("result", slot.name, slot.format) for slot in results)]
    signature = signature._replace(result=shape)
    return RealKernel(
        kernel, signature, program, formulas, block, starts, inputs, results, state, listing(rows)
    )


def _slot(name: str, field: str, place: int, format: Format) -> Slot:
    return Slot(name, field, place, format, 2.0**format.bits)


def _state_slots(signature: Signature, starts: dict[str, int]) -> list[Slot]:
    """A field whose name is taken is known by its parameter's too, as in `second_height_m`."""
    found: list[Slot] = []
    for name, kind in signature.states.items():
        taken = {RETURNED, *(slot.field for slot in found)}
        for slot in slots(kind, starts[name]):
            prefix = f"{name}_" if slot.field in taken else ""
            found.append(slot._replace(name=prefix + slot.name, field=prefix + slot.field))
    return found


def _closed(shape: Shape | None, value: Any, path: RealPath) -> Shape | None:
    """The result's shape, with the ranges that its declaration left open."""
    if shape is None or value is None:
        if shape is not value:
            raise Refusal(
                "annotate what it returns, as in `-> float`, and return that on every path"
            )
        return None
    if isinstance(shape, Group):
        if not isinstance(value, tuple) or len(value) != len(shape.items):
            raise Refusal(f"it must return a tuple of {len(shape.items)}")
        pairs = zip(shape.items.items(), value, strict=True)
        items: Any = {key: _closed(item, each, path) for (key, item), each in pairs}
        return shape._replace(items=items)
    if not shape.is_open:
        return shape
    low, high = span = path.span(number(value))
    if shape.kind is int and not is_real(value) and span.size > SMALL_MAX:
        raise Refusal(f"it may return {span}; beyond +-2^30 that uses the heap, so clamp it")
    try:
        return (
            real_format(Real(low, high if high > low else low + (abs(low) or 1)))
            if shape.kind is float
            else Format(int, low, high)
        )
    except BadDeclaration as error:
        raise Refusal(error) from None


def _give(value: Any, shape: Shape, block: Variable, path: RealPath) -> list[Slot]:
    numbers = list(each_fitted(path, value, shape, RETURNED))
    if len(numbers) > MAX_RESULTS:
        raise Refusal(f"a kernel returns up to {MAX_RESULTS} numbers; keep the rest in a State")
    results = []
    for place, ((name, format), each) in enumerate(
        zip(leaves(shape, RETURNED), numbers, strict=True), FIRST_RESULT
    ):
        if isinstance(shape, Format):
            path.body.append(Return((each,), path.cursor.lines))
            return [_slot(name, RETURNED, 0, format)]
        path.store(block, place, each)
        results.append(_slot(name, RETURNED, place, format))
    return results


def _kind_of(state: list[Slot]) -> int:
    """The same for kernels that can share a block, and unlike any baked part's."""
    layout = [(slot.name, slot.format.bits, *slot.format.words) for slot in state]
    return crc32(repr(layout).encode()) % 0xFF00 + 0x100


def _refusing_other_blocks(program: Program, kind: int) -> Program:
    """Viper checks no index, so in a shorter block it would write past the end."""
    block, path = program.parameters[0], Path([])
    wrong, right = path.fork(path.compute("!=", path.let("load", block, KIND), kind))
    wrong.store(block, STATUS, wrong.compute("|", wrong.let("load", block, STATUS), WRONG_BLOCK))
    if program.result_count:
        wrong.body.append(Return((0,)))
    right.body += program.body
    return replace(program, body=path.body)
