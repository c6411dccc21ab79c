"""A FlySky iBus receiver: 115,200 baud, 8N1. Its failsafe must set the throttle below 950 us."""

from typing import Any

from bitwing_board.drivers.framed import FramedReceiver
from bitwing_core.devices.framing import FRAMING_WORDS
from bitwing_core.devices.ibus import ibus_frames


class IBus(FramedReceiver):
    """An iBus receiver, on a UART at 115,200 baud. With no `channels`, it follows the file's."""

    def __init__(self, uart: Any, channels: "tuple[int, ...]" = ()) -> None:
        super().__init__(uart, channels, FRAMING_WORDS, ibus_frames)
