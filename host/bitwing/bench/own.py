"""Benchmark rows for the user's own kernels."""

import ast
from collections.abc import Iterator, Sequence
from types import ModuleType

from bitwing.airframe.reader import BUNDLED
from bitwing.bench.rows import Row
from bitwing.compiler.real.floats import float_module
from bitwing.compiler.real.records import declared_span
from bitwing.compiler.source import definition
from bitwing.verify.operation import FlightOperation
from bitwing.verify.own_kernels import own_subjects
from bitwing.verify.real import RealOperation
from bitwing_core.baked import BakedAirframe

BASELINE_SUFFIX = "_baseline"


def own_rows(modules: Sequence[ModuleType]) -> Iterator[Row]:
    """An integer kernel's baseline is the function beside it whose name ends in BASELINE_SUFFIX."""
    for _, airframe, operation in own_subjects(BUNDLED, modules):
        assert isinstance(operation, FlightOperation)
        operation.hold_extremes()  # The board calls it over and over on one block.
        if isinstance(operation, RealOperation):
            yield _real_row(airframe, operation)
            continue
        scope = operation.kernel.__globals__
        source = ""
        if baseline := scope.get(operation.name + BASELINE_SUFFIX):
            node = definition(baseline)
            node.name, node.decorator_list = operation.name, [ast.Name("micropython.native")]
            source = f"import math\n{ast.unparse(node)}"
        constants = {name: value for name, value in scope.items() if type(value) in (int, float)}
        ranges: list[tuple[float, float]] = [(each.low, each.high) for each in operation.inputs]
        yield Row(operation.name, airframe, operation, ranges, constants, source)


def _real_row(airframe: BakedAirframe, operation: RealOperation) -> Row:
    kernel = operation.compiled
    kept = [slot for slot in kernel.state + kernel.results if slot.place]
    source = float_module(kernel.formulas, operation.name, kernel.block, kept)
    ranges: list[tuple[float, float]] = [declared_span(slot.format) for slot in kernel.inputs]
    return Row(operation.name, airframe, operation, ranges, {}, source)
