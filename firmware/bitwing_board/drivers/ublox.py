"""A u-blox M8, M9 or M10 GPS. It is set up while the loop runs, and again if it falls silent.

Its baud is not known. So it is called at each in turn, told to move, and asked if it has.
"""

from typing import TYPE_CHECKING

from bitwing_core.baked import new_block
from bitwing_core.control.layout import SATELLITES
from bitwing_core.devices.ubx import (
    ANSWERED,
    AT,
    CHUNK_BYTES,
    END,
    HEARD,
    SOLVED,
    UBX_WORDS,
    WAIT_US,
    has_stalled,
    ubx_frames,
)
from bitwing_core.devices.ubx_commands import BAUD, CALL, M8_IS_SET, M9_IS_SET, QUESTION, SETTINGS

if TYPE_CHECKING:
    from array import array

    from bitwing_board.protocols import TunedPort

# Bytes that are too slow for it are framing errors, and after 100 it is deaf for up to a second.
# So the fastest come first, and a rest follows the last.
_OTHER_BAUDS = 460_800, 230_400, 57_600, 38_400, 19_200, 9600
_REST_US = 1_000_000
_MOVING_US = 40_000
_ANSWERING_US = 150_000
_LOOK_US = 100_000
# So many looks with no new solution mean that it has reset. Its first may take a second.
_PATIENCE = 4
_FIRST_PATIENCE = 15
# What it is doing.
_RESTING = 0
_CALLING = 1
_ASKING = 2
_SETTING = 3
_RUNNING = 4


class UBlox:
    """A u-blox M8, M9 or M10 GPS. It finds the baud, and sets the module up as the loop runs.

    `fault` says why it gives no solutions, and is empty while it does, with a fix or without.
    """

    def __init__(self, port: "TunedPort") -> None:
        self._port = port
        self._any = port.any
        self._read_into = port.readinto
        self.hush = port.hush
        self._own = new_block(UBX_WORDS)
        self._chunk = new_block(CHUNK_BYTES // 4)
        self._has_stalled = has_stalled
        self._state = _RESTING
        self._message = b""
        self._sent = self._turn = self._patience = 0
        self.fault = "is being set up"

    def read(self, block: "array[int]") -> None:
        """Sets SATELLITES from each new solution, and the other inputs if it is a 3-D fix."""
        own = self._own
        waiting = self._any()
        if self._has_stalled(own, block):
            while waiting:
                waiting -= self._take(waiting)
        elif waiting:
            own[AT] = 0
            own[END] = self._take(waiting)
            ubx_frames(self._chunk, own, block)
        if not own[WAIT_US]:
            if self._message:
                self._send()
            elif self._state == _RUNNING:
                self._watch()
            else:
                self._set_up(block)

    def _take(self, waiting: int) -> int:
        return self._read_into(self._chunk, waiting if waiting < CHUNK_BYTES else CHUNK_BYTES)

    def _say(self, state: int, message: bytes) -> None:
        self._state = state
        self._message = message
        self._sent = 0

    def _send(self) -> None:
        left = len(self._message) - self._sent
        if left:
            self._sent += self._port.write(self._message, self._sent, left)
        elif self._port.txdone():
            self._message = b""
            self._own[WAIT_US] = _ANSWERING_US
            if self._state == _CALLING:
                self._port.tune(BAUD)
                self._own[WAIT_US] = _MOVING_US

    def _watch(self) -> None:
        own = self._own
        self._patience -= 1
        if own[HEARD] & SOLVED:
            self._patience = _PATIENCE
            self.fault = ""
        own[HEARD] = 0
        if self._patience:
            own[WAIT_US] = _LOOK_US
        else:
            self._turn = 0
            self._state = _RESTING
            self.fault = "gives no new solution"

    def _set_up(self, block: "array[int]") -> None:
        """After the last message, and the wait for its answer."""
        state = self._state
        heard = self._own[HEARD]
        if state == _CALLING:
            self._say(_ASKING, QUESTION)
            return
        self._own[HEARD] = 0
        if not heard & SOLVED:
            block[SATELLITES] = 0
        if not heard:
            self._call()
        elif state == _SETTING and (heard & M9_IS_SET or heard & M8_IS_SET == M8_IS_SET):
            self._state = _RUNNING
            self._patience = _FIRST_PATIENCE
        elif state == _ASKING and heard & ANSWERED:
            self._say(_SETTING, SETTINGS)
        else:
            if not heard & ANSWERED:
                self.fault = "is heard, but does not answer: check the wire from tx"
            elif state == _SETTING:
                self.fault = "refuses its settings: it must be an M8, M9 or M10"
            self._say(_ASKING, QUESTION)

    def _call(self) -> None:
        if self._turn < len(_OTHER_BAUDS):
            self._port.tune(_OTHER_BAUDS[self._turn])
            self._turn += 1
            self._say(_CALLING, CALL)
        else:
            self._turn = 0
            self._state = _RESTING
            self._own[WAIT_US] = _REST_US
            self.fault = "does not answer: check its power, and that rx goes to its TX"
