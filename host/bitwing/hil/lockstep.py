"""Runs a flight's ticks on a board, with the desktop checking every word of each."""

from array import array
from typing import Any

from bitwing.airframe.bake import image_of
from bitwing.deploy.install import tick_for_ram
from bitwing.errors import BoardError
from bitwing.link.board import Board
from bitwing.link.session import Session
from bitwing.vehicles.flyable import Aircraft
from bitwing.verify.ticks import set_state, tick_operation
from bitwing_core.control import layout as at


class Lockstep:
    """The aircraft flies on the board's pulses, and a log holds the board's words."""

    def __init__(self, board: Board, aircraft: Aircraft) -> None:
        self._name = board.name
        self._desktop = tick_operation(aircraft)
        self._session = Session(board.repl)
        self._session.load(image_of(aircraft.baked), tick_for_ram(board, aircraft.tick))
        self._session.select(self._desktop.selection())
        self._restarts = self._session.restarts
        self._ticks = self.mismatches = 0
        self.first_mismatch: dict[str, Any] | None = None

    def tick(self, block: "array[int]") -> None:
        """Runs one tick on the board and on the desktop, and counts any difference."""
        desktop = self._desktop
        case = tuple(block[at.INPUTS : at.CONSTANTS])
        expected = desktop.answer(case)
        (answer,) = self._session.run([desktop.encode(case)])
        if self._session.restarts != self._restarts:
            raise BoardError(f"{self._name} restarted in flight, at tick {self._ticks}")
        if answer != expected:
            self.mismatches += 1
            theirs, ours = desktop.differences(answer, expected)
            mismatch = {"tick": self._ticks, "board": theirs, "desktop": ours}
            self.first_mismatch = self.first_mismatch or mismatch
        block[:] = desktop.block  # For its inputs, as the tick screened them.
        set_state(block, answer)
        self._ticks += 1

    def close(self) -> None:
        """Ends the session with the board."""
        self._session.close()
