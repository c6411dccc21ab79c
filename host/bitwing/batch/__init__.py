"""NumPy arrays in and out of any kernel, with the board's own bits."""

from typing import Any

from bitwing.batch.reals import RealResults, run_reals
from bitwing.batch.words import Results, run_words, to_words
from bitwing.compiler.source import Function
from bitwing_core.fixed.signature import signature_of

__all__ = ["RealResults", "Results", "run", "to_words"]


def run(kernel: Function, *given: Any, **named: Any) -> Any:
    """Calls the kernel on each set of inputs in turn. They broadcast together.

    A kernel in real numbers takes its own arguments in SI, and gives `RealResults`.
    An integer kernel takes a block and then words, and gives `Results`.
    """
    return (run_reals if signature_of(kernel) else run_words)(kernel, *given, **named)
