"""Ctrl-C, and a cache that something damaged."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from importlib.metadata import version

import pytest

from bitwing.bench.on_board import time_cases
from bitwing.cache import cache_folder, cached
from bitwing.link.board import open_board
from bitwing.numba_cache import compile_cached
from support import ROOT


def start(*arguments, cache, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "bitwing", *map(str, arguments)],
        env=os.environ | {"BITWING_CACHE": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def test_the_version_is_the_packages(bitwing):
    assert bitwing("--version")[:2] == (0, f"bitwing {version('bitwing')}\n")


@pytest.mark.parametrize(("number", "delay_s"), [(signal.SIGINT, 2), (signal.SIGTERM, 0.5)])
def test_a_first_compile_stops_unfinished_and_replaces_no_file(tmp_path, number, delay_s):
    (folder := tmp_path / "work").mkdir()
    (old := folder / "old.csv").write_text("old")
    with start("simulate", "quad", "--engine", "numba", "--csv", old, cache=tmp_path) as process:
        next(line for line in process.stderr if "Compiling" in line)
        time.sleep(delay_s)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("", 130)
    assert ([*folder.iterdir()], old.read_text()) == ([old], "old")
    assert [*tmp_path.rglob("*.nbc")] == []


def test_a_compiler_that_holds_off_ctrl_c_does_not_hold_up_its_caller(tmp_path):
    finish, finished = threading.Event(), threading.Event()

    def deaf_compiler():
        try:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            finish.wait(20)
        except KeyboardInterrupt:
            pass
        finished.set()

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        compile_cached(tmp_path / "code", deaf_compiler, ())
    signal.signal(signal.SIGINT, usual)
    assert not finished.is_set()
    finish.set()


SWALLOWED = """
import signal, sys, time
from bitwing.cli.process import as_process
signal.signal(signal.SIGINT, signal.default_int_handler)
class Finaliser:
    def __del__(self):
        raise KeyboardInterrupt
def command():
    Finaliser()
    for _ in range(500):
        time.sleep(0.01)
    return 0
sys.exit(as_process(command))
"""


def test_ctrl_c_in_a_finaliser_is_not_lost():
    result = subprocess.run([sys.executable, "-c", SWALLOWED], capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")


LOOP = """
@micropython.native
def loop(function, block, cases):
    for case in cases:
        function()
"""
# It is native, as the timed functions are, and asks for Ctrl-C during the timed run.
COUNTING = """
import micropython
calls, block = 0, None
@micropython.native
def function():
    global calls
    calls += 1
    if calls > 200:
        for _ in range(20_000):
            pass
    if calls == 201:
        print("now")
"""


def test_ctrl_c_stops_a_benchmark_within_a_few_calls_and_the_next_counts_right(monkeypatch):
    with open_board("virtual:m0") as board:
        repl, follow = board.repl, board.repl.transport.follow
        repl.run("block = None\nfunction = lambda: 0")
        before = time_cases(board, [0] * 100, LOOP)

        def interrupt_when_asked(patience_s):
            if patience_s < 10:
                return follow(patience_s)
            while b"w" not in repl.transport.read():
                pass
            raise KeyboardInterrupt

        repl.run(COUNTING)
        with monkeypatch.context() as patch:
            patch.setattr(repl.transport, "follow", interrupt_when_asked)
            with pytest.raises(KeyboardInterrupt):
                time_cases(board, [0] * 100, LOOP)
        repl.interrupt(give_up_s=60)
        assert 200 < repl.run("result = calls") < 250
        repl.run("function = lambda: 0")
        assert time_cases(board, [0] * 100, LOOP) == pytest.approx(before, rel=0.1)


@pytest.mark.parametrize("damage", ["truncated", "changed", "missing", "no seal"])
@pytest.mark.parametrize("inner", ["", "folder/file"])
def test_a_damaged_entry_is_made_again_and_a_whole_one_is_not(tmp_path, monkeypatch, damage, inner):
    monkeypatch.setenv("BITWING_CACHE", str(tmp_path))
    made = []

    def make(scratch):
        made.append(path := scratch / "entry" / inner)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("whole")
        return scratch / "entry"

    cached("entry", make)
    file = cached("entry", make) / inner
    {
        "truncated": lambda: file.write_text("wh"),
        "changed": lambda: file.write_text("whale"),
        "missing": file.unlink,
        "no seal": (tmp_path / "entry.seal").unlink,
    }[damage]()
    assert ((cached("entry", make) / inner).read_text(), len(made)) == ("whole", 2)


def truncate(paths):
    files = [path for path in paths if path.is_file() and path.suffix not in (".seal", ".lock")]
    for path in files:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return {path.suffix for path in files}


@pytest.mark.slow
def test_verify_rebuilds_truncated_code_and_flash(bitwing, tmp_path):
    command = "verify", "quad", "--operation", "sqrt", "--cases", 1
    assert bitwing(*command).status == 0
    for path in cache_folder().glob("firmware-*.elf*"):
        shutil.copy(path, tmp_path)
    for _ in range(2):
        with start(*command, cache=tmp_path) as process:
            assert "0 mismatches" in process.communicate()[0]
        assert truncate([*tmp_path.glob("code-*"), *tmp_path.glob("flash-*")]) == {".zip", ""}


def test_a_model_recompiles_what_numba_kept_if_it_is_truncated(tmp_path):
    (tmp_path / "count.py").write_text(
        "from bitwing import Fix128\nfrom bitwing.jit import runner\n"
        "def square(x):\n    return x * x\n"
        "print(runner(square, 'numba')((Fix128(3),), False)[0](Fix128(3)))"
    )
    environment = os.environ | {"BITWING_CACHE": str(tmp_path / "cache")}
    for _ in range(2):
        printed = subprocess.check_output(
            [sys.executable, tmp_path / "count.py"], env=environment, cwd=ROOT
        )
        assert printed.strip() == b"9"
        assert truncate([*(tmp_path / "cache").rglob("*")]) == {".nbi", ".nbc"}
