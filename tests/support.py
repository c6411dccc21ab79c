"""Helpers that tests share."""

import csv
import importlib.util
import shutil
import textwrap
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import mpmath
import pytest

from bitwing import Fix128
from bitwing.airframe.reader import load_airframe
from bitwing.deploy.install import install, installed_image
from bitwing.deploy.package import package_files
from bitwing.link.board import open_board
from bitwing.link.files import write_file
from bitwing.profiles import profile
from bitwing.vehicles.flyable import bake_for_board
from bitwing.virtual.board import virtual_board

mpmath.mp.prec = 300

ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests" / "stored"
DATA = ROOT.parent / "shared" / "data"
BOARDS = ["virtual:m0", "virtual:m4f", "virtual:rv32"]
ULP = mpmath.mpf(2) ** -64

WING = {
    "area_m2": "0.5",
    "aspect_ratio": 8,
    "oswald_efficiency": "0.9",
    "section_lift_slope_per_rad": "6.2",
    "zero_lift_angle_rad": "-0.04",
    "stall_angle_rad": "0.25",
    "stall_transition_rad": "0.1",
    "zero_lift_drag_coefficient": "0.02",
}


def real(value):
    return value.raw * ULP


def reference_file(name):
    if not (DATA / name).exists():
        pytest.skip(f"the reference data {name} is not beside the project")
    return DATA / name


def alice_rows(name):
    with reference_file(f"alice-physics/{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 100
    return [{key: Fix128.from_raw(int(cell)) for key, cell in row.items()} for row in rows]


class Signals:
    """A tick's block, read and written by the names and in the units that logs have."""

    def __init__(self, tick, block):
        self._slots, self._block = tick.signals, block

    def __getitem__(self, name):
        return self._block[self._slots[name].place] / self._slots[name].words_per_unit

    def __setitem__(self, name, value):
        self._block[self._slots[name].place] = round(value * self._slots[name].words_per_unit)


def module_from(folder, source, name="own_kernels"):
    path = folder / f"{name}.py"
    path.write_text(textwrap.dedent(source))
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def installed_port(name="virtual:m0", airframe="quad", files=None, flash=None, **faults):
    """The serial port of a virtual board that holds bitwing and `files`. To bitwing it is real."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        if flash is None and name == "virtual:m0":
            flash = Path(shutil.copy(installed_image(name), folder))
        port = stack.enter_context(virtual_board(profile(name), flash, **faults))
        with open_board(port) as board:
            install(
                board,
                package_files(board.architecture, bake_for_board(load_airframe(airframe))),
            )
            for path, content in (files or {}).items():
                write_file(
                    board.repl,
                    path,
                    textwrap.dedent(content).encode() if isinstance(content, str) else content,
                )
        yield port
