"""A CRSF receiver, such as ExpressLRS: 420,000 baud, 8N1. It must cut its frames on failsafe."""

from typing import Any

from bitwing_board.drivers.framed import FramedReceiver
from bitwing_core.devices.crsf import CRSF_WORDS, crsf_frames, fill_crc_table


class CRSF(FramedReceiver):
    """A CRSF receiver, on a UART at 420,000 baud. With no `channels`, it follows the file's."""

    def __init__(self, uart: Any, channels: "tuple[int, ...]" = ()) -> None:
        super().__init__(uart, channels, CRSF_WORDS, crsf_frames)
        fill_crc_table(self._own)
