"""Radio receivers that speak SBUS, iBus or CRSF."""

import random
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from bitwing.virtual.devices.crsf import Telemetry, crsf_frame
from bitwing.virtual.devices.serial import Format


class Receiver(ABC):
    """`channels` are in its own counts, from `low` to `high`, with channel 1 first.

    `has_signal` is whether it hears the transmitter. Its line loses `lost_share` of the bytes.
    """

    format: Format
    period_ns: int
    low, centre, high = 172, 992, 1811

    def __init__(self, seed: int = 0) -> None:
        self.channels = [self.centre] * 16
        self.is_present = self.has_signal = True
        self.lost_share = 0.0
        self._random = random.Random(f"receiver {seed}")
        self._sent = 0

    def frames(self, until_ns: int) -> Iterator[tuple[int, list[int | None]]]:
        while (start_ns := self._sent * self.period_ns) < until_ns:
            self._sent += 1
            if self.is_present and (frame := self.frame()):
                yield start_ns, [None if self._is_lost() else byte for byte in frame]

    def _is_lost(self) -> bool:
        return self._random.random() < self.lost_share

    @abstractmethod
    def frame(self) -> bytes:
        """What it would send now."""


def _eleven_bits(channels: Sequence[int]) -> bytes:
    packed = sum(min(max(counts, 0), 2047) << 11 * n for n, counts in enumerate(channels))
    return packed.to_bytes(22, "little")


class Sbus(Receiver):
    """With no signal, it sets the flags for a lost frame and for failsafe."""

    format = Format(100_000, "E", 2, inverted=True)
    period_ns = 14_000_000

    def frame(self) -> bytes:
        flags = 0 if self.has_signal else 0x0C
        return bytes([0x0F, *_eleven_bits(self.channels), flags, 0])


class Ibus(Receiver):
    """With no signal it goes on sending its last channels, but for a throttle of 900 us."""

    format = Format(115_200)
    period_ns = 7_000_000
    low, centre, high = 1000, 1500, 2000
    # Counted from zero.
    throttle_channel = 2
    _held: Sequence[int] = (centre,) * 14

    def frame(self) -> bytes:
        if self.has_signal:
            self._held = self.channels[:14]
        channels = list(self._held)
        if not self.has_signal:
            channels[self.throttle_channel] = 900
        body = struct.pack("<BB14H", 0x20, 0x40, *channels)
        return body + struct.pack("<H", 0xFFFF - sum(body))


class Crsf(Receiver):
    """ExpressLRS at 250 Hz, whose channels stop with the signal. `telemetry` hears the board."""

    format = Format(420_000)
    period_ns = 4_000_000
    _CHANNELS, _LINK = 0x16, 0x14
    _FRAMES_PER_LINK_FRAME = 25

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self.telemetry = Telemetry(self.format)

    def frame(self) -> bytes:
        frame = crsf_frame(self._CHANNELS, _eleven_bits(self.channels)) if self.has_signal else b""
        if self._sent % self._FRAMES_PER_LINK_FRAME == self._FRAMES_PER_LINK_FRAME - 1:
            quality = 100 * self.has_signal
            frame += crsf_frame(self._LINK, bytes([60, 60, quality, 9, 0, 7, 3, 62, quality, 8]))
        return frame
