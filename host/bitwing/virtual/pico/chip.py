"""A powered virtual Pico with devices on its pins. It runs only within `run`."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bitwing.errors import BoardError
from bitwing.profiles import VIRTUAL_PICO, profile
from bitwing.virtual.flash_file import flash_file
from bitwing.virtual.pico.bridge import Bridge, Call, bridge
from bitwing.virtual.pico.firmware import FIRMWARE_BYTES, pico_firmware
from bitwing.virtual.pico.harness import Harness
from bitwing.virtual.pico.tools import NODE

# Devices are asked for their signals at least this often.
_LONGEST_STEP_NS = 10_000_000
# A device that lost its place in a byte lets go of SDA within this many clocks.
_CLOCKS_TO_FREE_BUS = 9


class Pico:
    """`console` gathers what it prints over USB, and `restarts` counts its resets."""

    def __init__(self, started: Bridge, harness: Harness) -> None:
        self.process = started.process
        self.console = bytearray()
        self.restarts = 0
        # The memory that `watch` names, as it last was.
        self.snapshot = b""
        self._bridge, self._harness = started, harness
        self._now_ns = 0
        self._ram = b""
        self._is_bus_stuck = False
        self._calls: deque[Call] = deque()
        self._handlers = {
            **harness.handlers(),
            "printed": lambda text: self.console.extend(bytes.fromhex(text)),
            "snapshot": self._keep_snapshot,
            "dumped": self._keep_ram,
            "restarted": self._count_restart,
            "crashed": _report_crash,
        }

    @property
    def now_s(self) -> float:
        """How long it has run since it was first powered."""
        return self._now_ns / 1e9

    def run(self, seconds: float) -> None:
        """For this long by its own clock. The same calls always give the same results."""
        end_ns = self._now_ns + round(seconds * 1e9)
        while self._now_ns < end_ns:
            until_ns = min(end_ns, self._now_ns + _LONGEST_STEP_NS)
            calls = [self._calls.popleft() for _ in range(len(self._calls))]
            self._bridge.run(until_ns, [*calls, *self._harness.inputs(until_ns)], self._handlers)
            for load in self._harness.loads.values():
                load.advance(until_ns)
            self._now_ns = until_ns

    def type(self, data: bytes) -> None:
        """Sends this to its USB serial port."""
        self._calls.append(("type", data.hex()))

    def hang(self) -> None:
        """Stops the CPU until a reset. The peripherals run on."""
        self._calls.append(("hang",))

    def brown_out(self) -> None:
        """Resets the chip, as at power-up. The devices keep their state."""
        self._calls.append(("restart",))

    def stick_bus(self, is_stuck: bool) -> None:
        """Holds every I2C bus's SDA low. After the fault, SCL must be clocked to free it."""
        if is_stuck != self._is_bus_stuck:
            self._calls.append(("holdSda", None if is_stuck else _CLOCKS_TO_FREE_BUS))
        self._is_bus_stuck = is_stuck

    def ram(self) -> bytes:
        """All of its SRAM."""
        self._bridge.run(self._now_ns, [("dump",)], self._handlers)
        return self._ram

    def watch(self, span: range, trigger: int) -> None:
        """Until a reset, copies these bytes of SRAM before each store to the word `trigger`."""
        self._calls.append(("watch", span.start, span.stop, trigger))

    def _keep_snapshot(self, text: str) -> None:
        self.snapshot = bytes.fromhex(text)

    def _keep_ram(self, text: str) -> None:
        self._ram = bytes.fromhex(text)

    def _count_restart(self) -> None:
        self.restarts += 1
        self.snapshot = b""


def _report_crash(address: int) -> None:
    raise BoardError(f"the firmware of {VIRTUAL_PICO} crashed at {address:#x}")


@contextmanager
def powered_pico(
    harness: Harness | None = None, flash: Path | None = None, cut_at_write: int = 0
) -> Iterator[Pico]:
    """Yields a virtual Pico, just powered, with the harness's devices on its pins.

    Its filesystem is blank, or that in the file `flash`, which it changes as it runs.
    """
    NODE.require()
    harness, firmware = harness or Harness(), pico_firmware()
    with flash_file(profile(VIRTUAL_PICO), flash) as path:
        with path.open("r+b") as file:
            file.write(firmware.ljust(FIRMWARE_BYTES, b"\xff"))
        with bridge(path, harness.wires(), cut_at_write) as started:
            yield Pico(started, harness)
