"""The machine code for the ESP32 and ESP32-S3, run under qemu against the desktop."""

import itertools
import random
import struct
from array import array
from collections import defaultdict
from functools import cache
from types import SimpleNamespace

import pytest

from bitwing.airframe.reader import BUNDLED
from bitwing.compiler.checked import checked
from bitwing.compiler.source import is_kernel
from bitwing.compiler.tick_module import tick_module
from bitwing.deploy.package import code_files, compile_module, tick_file
from bitwing.verify.made_up_flight import made_up_flight
from bitwing.verify.plan import seeded_jobs, subjects
from bitwing_core import flight
from bitwing_core.baked import new_block
from bitwing_core.control import layout as at
from bitwing_core.control import recording
from bitwing_core.flight import heat
from bitwing_core.ring import Ring
from flights import MULTIROTORS, baked
from mpy_file import read_mpy
from xtensa import Mismatch, Xtensa, XtensaFault

KERNELS = {
    name: path
    for module, path in ((flight, "bitwing_core/flight.mpy"), (heat, "bitwing_core/heat.mpy"))
    for name in module.__all__
    if is_kernel(getattr(module, name))
}
RECORDERS = ("begin_page", "checkpoint", "record")
# `sub a11, a11, a12` and `add a11, a11, a12`.
SUBTRACT, ADD = b"\xc0\xbb\xc0", b"\xc0\xbb\x80"

SAMPLES = """
@micropython.viper
def divide(results: ptr32, a: int, b: int):
    results[0] = a // b
    results[1] = a % b

@micropython.viper
def move(source: ptr32, target: ptr32, total: ptr32, place: int) -> int:
    target[place] = source[0]
    total[0] += source[0]
    return total[0]

@micropython.viper
def spin():
    while True:
        pass

@micropython.viper
def allocate():
    return []
"""


@cache
def compiled_samples():
    return compile_module("samples", SAMPLES, "xtensawin")


@pytest.fixture
def samples():
    with Xtensa(compiled_samples()) as xtensa:
        yield xtensa


def kernel_file(name):
    return code_files("xtensawin")[KERNELS[name]]


@cache
def flight_subjects():
    return subjects(BUNDLED, ["flight"])


def compare_kernel(mpy, name, total):
    """On its share of `total` cases, for each part of each bundled airframe. Returns each answer."""
    answers = []
    with Xtensa(mpy) as xtensa:
        for job in seeded_jobs(flight_subjects(), total, seed=0):
            operation = job.subject.operation
            if operation.name == name:
                kernel = xtensa.compared(name, checked(operation.kernel))
                for case in job.cases:
                    block = operation.part.block[:] if operation.part else new_block()
                    answers.append((kernel(block, *case), *block[: flight.HEADER_WORDS]))
    return answers


def compare_flight(mpy, aircraft, ticks):
    """A made-up flight, recorded as a board does. Returns its ring, and its outputs by mode."""
    desktop, block, outputs = tick_module(aircraft.tick), aircraft.new_block(), defaultdict(list)
    with Xtensa(mpy) as xtensa:
        assert set(xtensa.names) == {"tick", *RECORDERS}
        tick = xtensa.compared("tick", aircraft.tick.run)
        recorders = {name: xtensa.compared(name, getattr(desktop, name)) for name in RECORDERS}
        ring = Ring(SimpleNamespace(ARRAY_WORDS=desktop.ARRAY_WORDS, **recorders), block, 2)
        ring.open()
        for case in made_up_flight(aircraft.vehicle, ticks, random.Random(0)):
            block[at.INPUTS : at.CONSTANTS] = array("i", case[: at.INPUT_WORDS])
            tick(block)
            ring.add()
            outputs[block[at.MODE]].append(block[: at.INPUTS])
        ring.close()
    return ring, outputs


def altered(mpy, name, old, new):
    """With the first `old` in one function's machine code replaced."""
    code = read_mpy(mpy).functions[name]
    assert old in code
    return mpy.replace(code, code.replace(old, new, 1))


@pytest.mark.parametrize("total", [40_000, pytest.param(1_000_000, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_gives_the_desktops_bits(name, total):
    answers = compare_kernel(kernel_file(name), name, total)
    assert len(answers) > 500
    assert len(set(answers)) > len(answers) / 4


def test_no_kernel_of_the_boards_modules_is_left_out():
    for path in set(KERNELS.values()):
        on_board = read_mpy(code_files("xtensawin")[path]).functions
        assert set(on_board) == {name for name in KERNELS if KERNELS[name] == path}


@pytest.mark.parametrize("ticks", [3_000, pytest.param(50_000, marks=pytest.mark.soak)])
@pytest.mark.parametrize("airframe", [*MULTIROTORS, "glider"])
def test_a_tick_and_its_recording_give_the_desktops_bits(airframe, ticks):
    aircraft = baked(airframe)
    ring, outputs = compare_flight(tick_file(aircraft.tick, "xtensawin"), aircraft, ticks)
    assert {at.DISARMED, at.ARMED, at.FAILSAFE} <= outputs.keys()
    assert len(outputs[at.ARMED]) > ticks / 4
    for place in range(at.PULSES, at.PULSES + aircraft.vehicle.output_count):
        assert len({each[place] for each in outputs[at.ARMED]}) > 100
    assert ring.begun > ticks / recording.PAGE_TICKS


def test_an_altered_instruction_shows_in_a_result():
    mpy = altered(kernel_file("air_density"), "air_density", SUBTRACT, ADD)
    with pytest.raises(Mismatch, match="air_density returned"):
        compare_kernel(mpy, "air_density", 0)


def test_an_altered_constant_shows_in_a_page():
    aircraft = baked("quad")
    magic, other = (struct.pack("<i", recording.MAGIC_WORD ^ bit) for bit in (0, 1))
    mpy = altered(tick_file(aircraft.tick, "xtensawin"), "begin_page", magic, other)
    difference = {recording.MAGIC: (recording.MAGIC_WORD ^ 1, recording.MAGIC_WORD)}
    with pytest.raises(Mismatch) as caught:
        compare_flight(mpy, aircraft, 1)
    assert str(difference) in str(caught.value)


def test_an_altered_instruction_shows_in_a_ticks_block():
    aircraft = baked("quad")
    mpy = altered(tick_file(aircraft.tick, "xtensawin"), "tick", SUBTRACT, ADD)
    with pytest.raises(Mismatch, match="tick returned"):
        compare_flight(mpy, aircraft, 1_000)


def test_the_runner_divides_as_python_does(samples):
    results = array("i", [0, 0])
    numbers = [sign * size for sign in (1, -1) for size in (1, 2, 3, 6, 7, 1000, (1 << 30) - 1)]
    for a, b in itertools.product([0, *numbers], numbers):
        assert samples.call("divide", results, a, b) is None
        assert tuple(results) == divmod(a, b)


def test_arrays_carry_their_state_from_call_to_call(samples):
    target, total = new_block(10_000), array("i", [0])
    calls = [(array("i", [5]), target, total, 0), (array("i", [-7]), target, total, 9_999)]
    assert samples.calls("move", calls) == [5, -2]
    assert (target[0], target[-1], total[0]) == (5, -7, -2)


def test_an_array_that_is_given_twice_is_one_array(samples):
    words = array("i", [3, 0])
    assert samples.call("move", words, words, words, 1) == 6
    assert list(words) == [6, 3]


@pytest.mark.parametrize(
    ("place", "complaint"), [(-1, "wrote outside"), (2, "wrote outside"), (1 << 20, "SIGSEGV")]
)
def test_a_stray_write_is_a_fault(samples, place, complaint):
    with pytest.raises(XtensaFault, match=complaint):
        samples.call("move", array("i", [1]), new_block(2), new_block(1), place)


@pytest.mark.parametrize(
    ("name", "complaint"), [("allocate", "mp_fun_table"), ("divide", "number of arguments")]
)
def test_a_call_into_micropython_is_a_fault(samples, name, complaint):
    with pytest.raises(XtensaFault, match=complaint):
        samples.call(name)


def test_a_hang_is_a_fault():
    with (
        Xtensa(compiled_samples(), timeout_s=0.1) as xtensa,
        pytest.raises(XtensaFault, match="did not return"),
    ):
        xtensa.call("spin")
