"""MicroPython puts a call's frame on the heap if it has over 11 words (py/objfun.c).

It frees that again, and does without it if the heap is locked, so no other test can see it. But
on a Pico's full heap, the search for room takes 300 us.
"""

import ast
import re

from bitwing.deploy.package import board_sources, compile_module
from mpy_file import frame_words

MOST_WORDS = 11
# These run before a flight or after it. `_run` is called once for a whole one.
NOT_IN_FLIGHT = {
    *("__init__", "_channel", "_texts", "_grow", "run", "_run"),
    *("find", "summary", "pieces", "chunk", "save"),
    # This one is called with the heap locked.
    "_transfer",
}


def large_frames(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            words = frame_words(compile_module("one", ast.unparse(node), "armv6m"))
            if words > MOST_WORDS:
                yield node.name, words


def test_the_measure_is_micropythons():
    eleven, twelve = (f"def f({', '.join('abcdefghijk'[:n])}): return a" for n in (10, 11))
    assert (list(large_frames(eleven)), list(large_frames(twelve))) == ([], [("f", 12)])


def test_no_call_in_flight_has_its_frame_on_the_heap():
    found = [
        (module, name, words)
        for module, source in board_sources().items()
        if re.search(r"/(drivers/\w+|loop|chores|passes|recorder|ring)$", module)
        for name, words in large_frames(source)
        if name not in NOT_IN_FLIGHT
    ]
    assert found == []
