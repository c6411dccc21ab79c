"""The most instructions that a tick can take on a Cortex-M0+, whatever its inputs."""

import re

import capstone
import pytest

from airframe_files import saved
from bitwing.compiler.viper import viper_function
from bitwing.deploy.package import compile_module
from bitwing.link.board import open_board
from flights import MULTIROTORS, baked
from navigating import navigating
from wings import BUSIEST, WINGS

MOST_INSTRUCTIONS, MOST_NAVIGATING = 12_000, 22_000
PUSH = re.compile(rb"[\xf0-\xff]\xb5")


def longest_path(source):
    """Through a viper function that has no loop, with each call as one instruction."""
    code = compile_module("one", source, "armv6m")
    code = code[PUSH.search(code).start() :]
    reader = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
    longest, most = {0: 0}, 0
    while longest:
        at = min(longest)
        count = longest.pop(at) + 1
        ((_, size, name, operand),) = reader.disasm_lite(code[at : at + 4], at, 1)
        following = [at + size]
        if name == "pop" and "pc" in operand:
            following, most = [], max(most, count)
        elif name.startswith("b") and operand.startswith("#"):
            target = int(operand[1:], 0)
            assert target > at
            following = [target] if name in ("b", "bl") else [target, *following]
        for place in following:
            longest[place] = max(longest.get(place, 0), count)
    return most


_VIPER = "@micropython.viper\ndef {}(block: ptr32):\n    block[2] = block[0] {} block[1]\n"
_TIMED = """
from time import ticks_cpu
@micropython.native
def counted(function, block):
    start = ticks_cpu()
    if function:
        function(block)
    return ticks_cpu() - start
"""
_COUNT = """
from array import array
from costs import add, counted, divide
def most(function, pairs):
    return max(counted(function, array("i", [a, b, 0])) for a, b in pairs)
short = [(room << 16, room + more) for room in range(1, 23_593, 397) for more in (1, 99, room)]
long = [(1 << 30, divisor) for divisor in range(32, 400, 3)]
result = [most(None, short), most(add, short), most(divide, short), most(divide, long)]
"""


@pytest.fixture(scope="module")
def costs():
    """The instructions that MicroPython spends on a call, and on quotients of 16 and 25 bits."""
    adding = _VIPER.format("add", "+")
    source = adding + _VIPER.format("divide", "//") + _TIMED
    with open_board("virtual:m0") as board:
        board.repl.import_from_ram("costs", compile_module("costs", source, "armv6m"))
        nothing, add, short, long = board.repl.run(_COUNT, 20, counted=True)
    return add - nothing - longest_path(adding), short - add, long - add


@pytest.mark.parametrize("name", MULTIROTORS)
def test_no_path_through_a_tick_is_too_long(name, costs):
    source, (call, division, _) = viper_function(baked(name).tick.program, "tick"), costs
    # The only division is of the room for thrust by a spread that is greater.
    assert len(re.findall(r"//", source)) == len(re.findall(r" << 16\) // ", source)) == 1
    most = call + longest_path(source) + division
    print(f"{name}: {most:,} instructions")
    assert 5000 < most <= MOST_INSTRUCTIONS


@pytest.mark.parametrize("name", ["glider", *WINGS, "busiest"])
def test_nor_is_any_through_a_wings(tmp_path, name, costs):
    aircraft = baked(saved(tmp_path, BUSIEST) if name == "busiest" else name)
    source, (call, *_) = viper_function(aircraft.tick.program, "tick"), costs
    assert "//" not in source
    most = call + longest_path(source)
    print(f"{name}: {most:,} instructions")
    assert 5000 < most <= MOST_INSTRUCTIONS


@pytest.mark.parametrize("name", ["quad", "octo", "dlg", "busiest"])
def test_nor_with_navigation(tmp_path, name, costs):
    on = {"control.navigation": True}
    aircraft = baked(saved(tmp_path, BUSIEST, on) if name == "busiest" else navigating(name))
    source, (call, short, long) = viper_function(aircraft.tick.program, "tick"), costs
    # A multirotor's own, and 2^30 over a distance of at least 32 steps.
    own = len(re.findall(r" << 16\) // ", source))
    assert source.count("//") == own + source.count("(int(268435456) << 2) // ") == own + 1
    most = call + longest_path(source) + own * short + long
    print(f"{name}: {most:,} instructions")
    assert MOST_INSTRUCTIONS < most <= MOST_NAVIGATING
