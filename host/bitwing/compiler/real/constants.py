"""Runs Python's own functions and operators on constants, where that is sure to end soon."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Variable
from bitwing.compiler.real.algebra import number
from bitwing.compiler.real.records import Record
from bitwing.compiler.real.sequences import MOST_ITEMS, TOO_LONG, Once, items_of
from bitwing_core.fixed.table import Table

_PURE = (pow, divmod, sorted, Table)
# The time that these take grows with the value of an int, and not with its length.
_POWERS = (pow, operator.pow)
_COUNTS = (math.factorial, math.comb, math.perm)
_MOST_COUNT = 1000


def is_constant(value: object) -> bool:
    """Whether the compiler knows it, and all that it holds."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    return not isinstance(value, Variable | Record)


def is_pure(function: Any) -> bool:
    """Whether it only works a value out of its arguments."""
    is_scalar_type = isinstance(function, type) and issubclass(function, np.number)
    of_math = getattr(function, "__module__", "") == math.__name__
    return of_math or is_scalar_type or isinstance(function, np.ufunc) or function in _PURE


def refusing(function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    """Calls it, and makes a refusal of what it raises."""
    try:
        return function(*given, **named)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise Refusal(str(error).rpartition("() ")[2]) from None


def folded(function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    """Its result, with any list as a tuple."""
    given = tuple(items_of(each) if isinstance(each, range | Once) else each for each in given)
    counts = [abs(each) for each in (*given, *named.values()) if isinstance(each, int)]
    grows = function in _COUNTS or (function in _POWERS and len(counts) > 1 and counts[0] > 1)
    if grows and max(counts[function in _POWERS :], default=0) > _MOST_COUNT:
        raise Refusal("this constant is too large for any word to hold")
    lengths = [len(each) for each in given if isinstance(each, tuple | str)]
    if function is operator.mul and lengths and math.prod(lengths + counts) > MOST_ITEMS:
        raise Refusal(TOO_LONG)
    result = refusing(function, *given, **named)
    if isinstance(result, int):
        number(result)
    if isinstance(result, tuple | str) and len(result) > MOST_ITEMS:
        raise Refusal(TOO_LONG)
    if isinstance(result, Iterator):
        return Once(refusing(tuple, result))
    return tuple(result) if isinstance(result, list) else result
