"""Runs a kernel in real numbers on arrays of SI values."""

import inspect
import math
from array import array
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitwing.batch.words import Words, flat, in_lanes, preset
from bitwing.compiler.in_turn import run_in_turn
from bitwing.compiler.real.kernel import RealKernel, compile_kernel
from bitwing.compiler.source import Function
from bitwing_core.fixed.formats import Format, Shape, rebuilt
from bitwing_core.fixed.state import Slot, State, words_of
from bitwing_core.fixed.words import STATUS


class RealResults(NamedTuple):
    """Arrays in SI, with an item for each call. A vector is a vector of such arrays.

    `state` has each field after each call, by name. `status` has the flags that each call set.
    """

    returned: Any
    state: dict[str, Any]
    status: Words


def run_reals(kernel: Function, /, *given: Any, **named: Any) -> RealResults:
    """A State that is left out starts from its defaults. One that is given is not changed."""
    compiled = compile_kernel(kernel)
    arguments = _arguments(compiled, given, named)
    block = compiled.block[:]
    for name, start in compiled.starts.items():
        words = words_of(arguments[name])
        block[start : start + len(words)] = array("i", words)
    shapes = compiled.signature.inputs.items()
    parts = [each for name, shape in shapes for each in _parts(shape, arguments[name], name)]
    inputs, shape = flat(list(map(_words, compiled.inputs, parts)))

    wanted = [*compiled.results, *compiled.state]
    places = (STATUS, *(slot.place for slot in wanted))
    out = preset(block, 0 if compiled.state else math.prod(shape))
    if out.size and in_lanes(compiled.program, True, block, out, inputs):
        rows = [out[place] for place in places]
    else:
        out = np.zeros((len(places), math.prod(shape)), np.int32)
        run_in_turn(compiled.program, block, inputs, places, out, None)
        rows = list(out)
    status, *found = (row.reshape(shape) for row in rows)
    values = map(_values, wanted, found)
    result = compiled.signature.result
    return RealResults(result and rebuilt(result, values), _state(compiled, values), status)


@cache
def _parameters(source: Function) -> tuple[str, ...]:
    return tuple(inspect.signature(source).parameters)


def _arguments(
    compiled: RealKernel, given: tuple[Any, ...], named: dict[str, Any]
) -> dict[str, Any]:
    states = compiled.signature.states
    parameters = _parameters(compiled.source)
    has_states = any(isinstance(each, State) for each in given)
    names = [name for name in parameters if has_states or name not in states]
    arguments = dict(zip(names, given, strict=False)) | named
    is_whole = arguments.keys() | states.keys() == set(parameters)
    if len(arguments) != len(given) + len(named) or not is_whole:
        raise TypeError(f"{compiled.source.__name__} takes: {', '.join(parameters)}")
    for name, kind in states.items():
        if type(arguments.setdefault(name, kind())) is not kind:
            raise TypeError(f"{name} must be a {kind.__name__}")
    return arguments


def _parts(shape: Shape, value: Any, name: str) -> Iterator[Any]:
    """A vector is a tuple of its components, or an array with them along its last axis."""
    if isinstance(shape, Format):
        yield value
        return
    items = value if isinstance(value, tuple) else np.moveaxis(np.atleast_1d(value), -1, 0)
    if len(items) != len(shape.items):
        raise ValueError(f"{name} must have {len(shape.items)} components, not {len(items)}")
    for item, each in zip(shape.items.values(), items, strict=True):
        yield from _parts(item, each, name)


def _words(slot: Slot, values: Any) -> Words:
    """A value beyond its range becomes a word just beyond it, which the kernel flags."""
    scaled = np.multiply(values, slot.words_per_unit, out=np.empty(np.shape(values)))
    least, most = scaled.min(initial=math.inf), scaled.max(initial=-math.inf)
    if math.isnan(least):
        raise ValueError(f"a value of {slot.name} is not a number")
    if slot.format.kind is bool:
        scaled[scaled != 0] = 1
    if slot.format.kind is int and (scaled != np.floor(scaled)).any():
        raise ValueError(f"{slot.name} is an int, and a value of it is not whole")
    low, high = slot.format.words
    scaled += 0.5
    if least < low or most > high:
        scaled.clip(low - 1, high + 1, out=scaled)
    words: Words = np.floor(scaled, out=scaled).astype(np.int32)
    return words


def _values(slot: Slot, words: Words) -> NDArray[Any]:
    kind = slot.format.kind
    return words * 2.0**-slot.format.bits if kind is float else words.astype(kind)


def _state(compiled: RealKernel, values: Iterator[Any]) -> dict[str, Any]:
    kinds = compiled.signature.states.values()
    shapes = (field.shape for kind in kinds for field in kind.__fields__.values())
    names = dict.fromkeys(slot.field for slot in compiled.state)
    return {name: rebuilt(shape, values) for name, shape in zip(names, shapes, strict=True)}
