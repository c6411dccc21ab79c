"""DShot speed controllers, on the state machines of a Pico's or a Pico 2's PIO.

A frame goes out only when the loop writes one, so the motors stop if the loop does.
"""

# `asm_pio` defines the names of the instructions.
# ruff: noqa: F821
# mypy: disable-error-code="name-defined,call-overload"

from typing import TYPE_CHECKING, Any

from machine import Pin
from rp2 import PIO, StateMachine, asm_pio

from bitwing_core.baked import new_block
from bitwing_core.devices.dshot import (
    DSHOT_WORDS,
    LEAST_US,
    MOTORS,
    MOTORS_A_CALL,
    STEPS,
    STEPS_PER_US,
    dshot_frames,
)

if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

# The four transmit queues of each PIO. A write to a full one is dropped, and does not wait.
_QUEUES: "Any" = 0x50200010, 0x50300010
_CYCLES_A_BIT = 8


@asm_pio(out_init=PIO.OUT_LOW, set_init=PIO.OUT_LOW, out_shiftdir=PIO.SHIFT_LEFT)  # type: ignore[untyped-decorator]
def _frames() -> None:
    """A bit is high for three cycles, its own value for three, and low for two."""
    pull()
    out(null, 16)
    label("bit")
    set(pins, 1).delay(2)
    out(pins, 1).delay(2)
    set(pins, 0)
    jmp(not_osre, "bit")
    # The pause between frames.
    nop().delay(31)


class DShot:
    """DShot speed controllers on a Pico's pins, at 150, 300 or 600 kilobits a second.

    The pulses from `least_us` to `most_us` span its throttle, and the least stops it.
    """

    def __init__(self, pins: "Sequence[int]", kilobits: int, least_us: int, most_us: int) -> None:
        self.count = len(pins)
        self._own = own = new_block(DSHOT_WORDS)
        own[LEAST_US] = least_us
        own[STEPS_PER_US] = (STEPS << 16) // (most_us - least_us)
        own[MOTORS] = self.count
        hz = 1000 * kilobits * _CYCLES_A_BIT
        for n, number in enumerate(pins):
            pin = Pin(number)
            StateMachine(n, _frames, freq=hz, set_base=pin, out_base=pin).active(1)

    def write(self, block: "array[int]") -> None:
        dshot_frames(block, self._own, _QUEUES[0], 0)
        if self.count > MOTORS_A_CALL:
            dshot_frames(block, self._own, _QUEUES[1], MOTORS_A_CALL)
