"""A receiver's line with the timing of a real one. It runs on CPython and on MicroPython."""

import struct

BYTE_US = 120
LOW, MIDDLE, HIGH = 172, 992, 1811


def frame(
    roll=MIDDLE, pitch=MIDDLE, throttle=LOW, yaw=MIDDLE, arm=LOW, rest=MIDDLE, end=0, flags=0
):
    channels = [roll, pitch, throttle, yaw, arm] + [rest] * 11
    bits = sum(value << 11 * n for n, value in enumerate(channels))
    return b"\x0f" + bits.to_bytes(22, "little") + bytes([flags, end])


class Uart:
    """Burst n starts at `start_us + n * period_us`, and a byte of None in it is lost.

    Like a Pico's, it gives bytes no times, and drops the newest when its buffer is full.
    """

    def __init__(self, bursts, period_us, start_us=0, room=288, byte_us=BYTE_US):
        self._byte_us = byte_us
        self._bursts, self._period_us, self._start_us = bursts, period_us, start_us
        self._room, self._held, self._burst, self._byte = room, [], 0, 0

    def advance(self, now_us):
        while self._burst < len(self._bursts):
            burst = self._bursts[self._burst]
            if self._byte == len(burst):
                self._burst, self._byte = self._burst + 1, 0
                continue
            arrives_us = (
                self._start_us + self._burst * self._period_us + (self._byte + 1) * self._byte_us
            )
            if arrives_us > now_us:
                return
            if arrives_us > 0 and burst[self._byte] is not None and len(self._held) < self._room:
                self._held.append(burst[self._byte])
            self._byte += 1

    def any(self):
        return len(self._held)

    def readinto(self, buffer, count):
        assert count <= len(self._held), "a real UART would wait here"
        struct.pack_into(f"{count}B", buffer, 0, *self._held[:count])
        del self._held[:count]
        return count


def listen(driver, uart, block, places, times_us, clock_start_us=0):
    """The time and the five channels of each poll that was fresh."""
    time_at, fresh_at, channels_at = places
    heard = []
    for now_us in times_us:
        uart.advance(now_us)
        block[time_at], block[fresh_at] = (clock_start_us + now_us) % (1 << 30), 0
        driver.read(block)
        if block[fresh_at]:
            heard.append((now_us, list(block[channels_at : channels_at + 5])))
    return heard
