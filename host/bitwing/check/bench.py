"""A board on the bench: its flight loop runs and cannot arm, and the host reads what it senses."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from importlib.resources import files
from threading import Thread
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import ValidationError

from bitwing.compiler.strip import strip
from bitwing.deploy.install import library
from bitwing.deploy.package import SETUP_PATH, WIRING_PATH, compile_module
from bitwing.deploy.setup import Setup
from bitwing.errors import BoardError, CheckError
from bitwing.link.board import Board
from bitwing.link.files import hashes, read_file
from bitwing.link.frames import FrameLink
from bitwing.output import Floats
from bitwing_core import wire
from bitwing_core.control import layout as at

Answer = TypeVar("Answer")

_HAS_LOOP = (
    "import sys\nresult = bool(getattr(sys.modules.get('bitwing_board.loop'), 'current', 0))"
)
_WIRE = "from bitwing_board.wiring import flight_loop\nflight_loop()"
# The test needs some of the ring's RAM, which it may have only if no flight would be lost.
_MAKE_ROOM = """\
from bitwing_board import recorder
result = not recorder.unsaved()
if result: recorder.current.ring.pages[recorder.LEAST_PAGES:] = []
"""
_BEGIN = """\
import ground_test
from bitwing_board import loop
if not hasattr(loop.current.outputs, 'serve'):
 ground_test.GroundTest(loop.current, arm_off, motors)
test = loop.current.outputs
"""
# Meanwhile the gyro is calibrated.
_TIMED_S = 1.0


class Timing(NamedTuple):
    passes: int
    overruns: int
    median_pass_us: int
    worst_pass_us: int


class Reading(NamedTuple):
    """Over `seconds`. `latest` and `mean` are indexed by the places in a block.

    `faults` say what is wrong with each sensor whose driver knows.
    """

    seconds: float
    latest: Floats
    mean: Floats
    refusals: int
    faults: list[str]

    def has(self, fresh_bit: int) -> bool:
        """Whether this sensor gave a sample."""
        return bool(int(self.latest[at.FRESH]) & fresh_bit)

    @property
    def gyro(self) -> Floats:
        return self.mean[at.GYRO : at.GYRO + 3]

    @property
    def accel(self) -> Floats:
        return self.mean[at.ACCEL : at.ACCEL + 3]

    @property
    def compass(self) -> Floats:
        """The latest counts. All are zero if it gives none."""
        return self.latest[at.COMPASS : at.COMPASS + 3]

    @property
    def channels(self) -> Floats:
        return self.latest[at.CHANNELS : at.BATTERY]


def joined(readings: Sequence[Reading]) -> Reading:
    """One reading over the time of all these."""
    seconds = [each.seconds for each in readings]
    latest = readings[-1].latest.copy()
    latest[at.FRESH] = np.bitwise_or.reduce([int(each.latest[at.FRESH]) for each in readings])
    mean = np.average([each.mean for each in readings], axis=0, weights=seconds)
    return readings[-1]._replace(seconds=sum(seconds), latest=latest, mean=mean)


def installed_setup(board: Board) -> Setup:
    """What the board was flashed with."""
    path = f"{library(board)}/{SETUP_PATH}"
    if not hashes(board.repl, [path]):
        raise CheckError(f"{board.name} holds no aircraft that has a tick. Flash one first.")
    try:
        return Setup.model_validate_json(read_file(board.repl, path))
    except ValidationError:
        raise CheckError(f"{path} on {board.name} is damaged. Flash it again.") from None


class Bench:
    """It takes over the loop that main.py made or, if there is none, makes that of `[board]`."""

    def __init__(self, board: Board, setup: Setup) -> None:
        self.setup = setup
        repl = board.repl
        if not repl.run(_HAS_LOOP):
            if not hashes(repl, [f"{library(board)}/{WIRING_PATH}"]):
                raise BoardError(
                    f"{board.name} is not running a flight loop, and has no [board] to make one "
                    "from. Reset it, so that its main.py runs, and check again."
                )
            repl.run(_WIRE, 5)
        if not repl.run(_MAKE_ROOM):
            raise BoardError(
                f"{board.name} holds a flight log in RAM that is not saved. Download it first, "
                "with bitwing logs."
            )
        source = strip((files("bitwing_board") / "bench" / "ground_test.py").read_text("utf-8"))
        repl.import_from_ram("ground_test", compile_module("test", source, board.architecture))
        ends = setup.channel_low_counts, setup.channel_high_counts
        arm_off = round(ends[setup.channels["arm"].reversed])
        repl.run(_BEGIN, arm_off=arm_off, motors=len(setup.motors))
        count = round(_TIMED_S * setup.rate_hz)
        self.timing = Timing(*repl.run(f"result = test.time_passes({count})", 10 * _TIMED_S))
        repl.transport.start("test.serve()")
        self._link = FrameLink(repl.transport)
        self._time_us = 0
        self._ask()

    def close(self) -> None:
        self._link.ask(wire.QUIT)

    def readings(self, seconds: float, pulses_us: Sequence[int] = ()) -> Iterator[Reading]:
        """From now on, for so long by the board's clock. Meanwhile its motors get these pulses."""
        self._ask(pulses_us)
        while seconds > 0:
            reading = self._ask(pulses_us)
            seconds -= reading.seconds
            yield reading
        if pulses_us:
            self._ask()

    def reading(self, seconds: float, pulses_us: Sequence[int] = ()) -> Reading:
        """The same, as one."""
        return joined(list(self.readings(seconds, pulses_us)))

    def during(
        self, action: Callable[[], Answer], pulses_us: Sequence[int] = ()
    ) -> tuple[Answer, Reading]:
        """Reads while a person acts. The pulses go on until the next request, or for 0.3 s."""
        answer, readings = self.readings_during(action, pulses_us)
        return answer, joined(readings)

    def readings_during(
        self, action: Callable[[], Answer], pulses_us: Sequence[int] = ()
    ) -> tuple[Answer, list[Reading]]:
        """The same, with each reading apart."""
        answer = Future[Answer]()

        def act() -> None:
            try:
                answer.set_result(action())
            except Exception as error:
                answer.set_exception(error)

        self._ask(pulses_us)
        # A daemon, so that Ctrl-C need not wait for the person.
        Thread(target=act, daemon=True).start()
        readings = []
        while not answer.done():
            readings.append(self._ask(pulses_us))
        return answer.result(), [*readings, self._ask(pulses_us)]

    def _ask(self, pulses_us: Sequence[int] = ()) -> Reading:
        reply = self._link.ask(wire.RUN, json.dumps(list(pulses_us)).encode())
        inputs, sums, count, refusals, faults = json.loads(reply)
        latest, mean = np.zeros((2, at.CONSTANTS))
        latest[at.INPUTS :] = inputs
        mean[at.GYRO : at.PITOT + 1] = np.divide(sums, max(count, 1))
        before_us = self._time_us
        self._time_us = int(latest[at.TIME])
        seconds = (self._time_us - before_us & at.TIME_MASK) / 1e6
        said = [f"the {name} {fault}" for name, fault in faults if fault]
        return Reading(seconds, latest, mean, refusals, said)
