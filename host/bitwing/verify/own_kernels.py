"""Operations for the user's own kernels, from the ranges that their parameters declare."""

import inspect
from collections.abc import Iterator, Sequence
from fractions import Fraction
from types import ModuleType

from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.compiler.effects import keeps_state
from bitwing.compiler.lower import lowered
from bitwing.compiler.own import own_kernels, own_module_name
from bitwing.compiler.real.kernel import MAX_INPUTS
from bitwing.compiler.source import (
    WORD_MAX,
    WORD_MIN,
    Function,
    KernelError,
    declared_range,
    is_pointer,
    notes,
    place_of,
)
from bitwing.kernels import Size
from bitwing.verify.operation import FlightOperation, Quantity
from bitwing.verify.plan import Subject
from bitwing.verify.real import real_operation
from bitwing.verify.stateful import OwnOperation, StatefulOperation
from bitwing_core.baked import BakedAirframe
from bitwing_core.fixed.signature import signature_of
from bitwing_core.flight import HEADER_WORDS, STATUS

MAX_WORDS = 60


def _operations(
    module: ModuleType, name: str, kernel: Function, airframe: BakedAirframe
) -> Iterator[FlightOperation]:
    if signature_of(kernel):
        yield real_operation(name, kernel, own_module_name(module))
        return
    place = place_of(kernel)
    pointers = [is_pointer(kernel, each) for each in inspect.signature(kernel).parameters]
    if pointers[:1] != [True] or any(pointers[1:]) or len(pointers) > MAX_INPUTS + 1:
        raise KernelError(f"{place}: a kernel takes a block of Words, then up to {MAX_INPUTS} ints")
    first, *parameters = inspect.signature(kernel).parameters
    about_block, inputs = notes(kernel, first), []
    for parameter in parameters:
        ends = declared_range(kernel, parameter)
        if ends is None or not WORD_MIN <= ends.low <= ends.high <= WORD_MAX:
            raise KernelError(
                f"{place}: give `{parameter}` a range within 32 bits, "
                "as in Annotated[int, Between(0, 1000)]"
            )
        inputs.append(Quantity(parameter, Fraction(1), *ends))
    words = next((note.words for note in about_block if isinstance(note, Size)), HEADER_WORDS)
    if not HEADER_WORDS <= words <= MAX_WORDS:
        raise KernelError(f"{place}: a block's Size is from {HEADER_WORDS} to {MAX_WORDS} words")
    names = ["returned", *(f"{first}[{index}]" for index in range(STATUS + 1, words))]
    outputs = tuple(Quantity(output, Fraction(1)) for output in names)
    kinds = [note for note in about_block if isinstance(note, str)]
    kind = StatefulOperation if keeps_state(lowered(kernel)) else OwnOperation
    for part in [part for part in airframe.parts if part.kind in kinds] if kinds else [None]:
        yield kind(
            name, part, tuple(inputs), outputs, kernel, module=own_module_name(module), total=False
        )


def own_subjects(labels: Sequence[str], modules: Sequence[ModuleType]) -> list[Subject]:
    """The user's kernels, each with every part of these airframes that it takes."""
    found: list[Subject] = []
    kernels = [(module, *item) for module in modules for item in own_kernels(module).items()]
    for index, label in enumerate(labels if kernels else ()):
        airframe = bake(load_airframe(label))
        operations = [each for kernel in kernels for each in _operations(*kernel, airframe)]
        found += [Subject(label, airframe, each) for each in operations if each.part or index == 0]
    for _, name, _ in kernels:
        if not any(subject.operation.name == name for subject in found):
            raise KernelError(f"the airframe has no part of the kind that {name} takes")
    return found
