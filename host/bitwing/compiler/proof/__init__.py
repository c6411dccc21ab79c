"""Proves that an integer program cannot overflow, shift badly, divide by zero or leave its arrays.

It reads only the finished program, and shares no logic with the pass that chose the scales.
"""

from bitwing.compiler.proof.invariant import prove, prove_reachable
from bitwing.compiler.proof.prover import Unproved

__all__ = ["Unproved", "prove", "prove_reachable"]
