"""Benchmark rows for the user's own kernels."""

import ast
from collections.abc import Iterator, Sequence
from types import ModuleType

from bitwing.airframe.reader import BUNDLED
from bitwing.bench.rows import Row
from bitwing.compiler.source import definition
from bitwing.verify.operation import FlightOperation
from bitwing.verify.own_kernels import own_subjects

BASELINE_SUFFIX = "_baseline"


def own_rows(modules: Sequence[ModuleType]) -> Iterator[Row]:
    """A kernel's baseline is the function beside it whose name ends in BASELINE_SUFFIX."""
    for _, airframe, operation in own_subjects(BUNDLED, modules):
        assert isinstance(operation, FlightOperation)
        operation.hold_extremes()  # The board calls it over and over on one block.
        scope = operation.kernel.__globals__
        source = ""
        if baseline := scope.get(operation.name + BASELINE_SUFFIX):
            node = definition(baseline)
            node.name, node.decorator_list = operation.name, [ast.Name("micropython.native")]
            source = f"import math\n{ast.unparse(node)}"
        constants = {name: value for name, value in scope.items() if type(value) in (int, float)}
        ranges: list[tuple[float, float]] = [(each.low, each.high) for each in operation.inputs]
        yield Row(operation.name, airframe, operation, ranges, constants, source)
