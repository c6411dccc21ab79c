"""Exact wide quotients and square roots for Numba, whose LLVM would divide one bit at a time.

A float only proposes each step, always a little short. The remainder is kept exactly, so the result
does not depend on how the float was rounded.
"""

import math
import operator
from typing import Any

from numba.extending import overload, register_jitable

from bitwing.jit.wide import Wide, estimate, unsigned256, whole_part, wide128

_SHORT = 1 - 2.0**-49


@register_jitable(error_model="numpy")
def quotient(remainder: Any, divisor: Any) -> Any:
    """Of two positive 256-bit numbers, rounded down. It must be below 2^128."""
    inverse, total = _SHORT / estimate(divisor), unsigned256(0)
    while remainder >= divisor:
        step = whole_part(max(estimate(remainder) * inverse, 1.0))
        total += step
        remainder -= step * divisor
    return total


@register_jitable(error_model="numpy")
def square_root(remainder: Any) -> Any:
    """Of an unsigned 256-bit integer, rounded down."""
    rough, root = math.sqrt(estimate(remainder)), unsigned256(0)
    while remainder > root + root:
        step = whole_part(max(estimate(remainder) * _SHORT / (rough + estimate(root)), 1.0))
        remainder -= step * unsigned256(wide128(root + root + step))
        root += step
    return wide128(root)


@overload(operator.floordiv, strict=False)
def _floor_divide(a: Any, b: Any) -> Any:
    def divide(a: Any, b: Any) -> Any:
        """By a positive divisor, which is all that the exact tier needs."""
        if a < 0:
            return -wide128(quotient(unsigned256(b - a - 1), unsigned256(b)))
        return wide128(quotient(unsigned256(a), unsigned256(b)))

    return divide if isinstance(a, Wide) and isinstance(b, Wide) else None
