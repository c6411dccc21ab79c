"""A control tick on the desktop's integers, with no simulator."""

from array import array

from bitwing.airframe.reader import BUNDLED_FOLDER, load_airframe
from bitwing.compiler.own import Stages
from bitwing.compiler.real.tick import compile_tick
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.control import layout as at
from bitwing_core.refusals import refusal_names
from flights import baked
from support import Signals

LOW, MIDDLE, HIGH = 172, 992, 1811
CHANNELS = "roll", "pitch", "yaw", "throttle", "arm", "mode"


def edited(tmp_path, name, *changes, more=""):
    text = (BUNDLED_FOLDER / f"{name}.toml").read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    if "[control]\n" in more:
        text = text.partition("[control]\n")[0]
    (tmp_path / "edited.toml").write_text(text + more)
    return load_airframe(tmp_path / "edited.toml")


class Bench:
    """An aircraft held level, whose inputs a test sets by hand."""

    def __init__(self, airframe):
        self.aircraft = baked(airframe) if isinstance(airframe, str) else bake_aircraft(airframe)
        self.block, self.tick = self.aircraft.new_block(), self.aircraft.tick.run
        self.signals = Signals(self.aircraft.tick, self.block)
        self.block[at.ACCEL + 2], self.block[at.BATTERY], self.block[at.PITOT] = 2048, 28_900, 1900
        self.block[at.CHANNELS : at.CHANNELS + 5] = array("i", [MIDDLE] * 3 + [LOW] * 2)

    def run(self, seconds, step_us=20_000, fresh=7, **channels):
        for name, value in channels.items():
            self.block[at.CHANNELS + CHANNELS.index(name)] = value
        for _ in range(round(seconds * 1e6 / step_us)):
            self.block[at.TIME] = (self.block[at.TIME] + step_us) & at.TIME_MASK
            self.block[at.FRESH] = fresh
            self.tick(self.block)
        return self.block[at.MODE]

    def only(self, *stages):
        """From here on, a tick is these stages alone, and its state starts from its defaults."""
        tick = compile_tick(Stages("some", "some", stages), tuple(self.aircraft.tick.settings))
        self.block, self.tick = tick.new_block(), tick.run
        self.block[at.OUTPUT_COUNT] = self.aircraft.vehicle.output_count
        self.signals = Signals(tick, self.block)
        return self

    def set(self, pattern, *values):
        for axis, value in zip(("roll", "pitch", "yaw"), values, strict=True):
            self.signals[pattern.format(axis)] = value

    def airborne(self):
        self.run(2)
        self.run(0.1, arm=HIGH)
        assert self.run(0.1, throttle=MIDDLE) == at.ARMED
        return self

    @property
    def pulses(self):
        return list(self.block[at.PULSES : at.PULSES + self.block[at.OUTPUT_COUNT]])

    @property
    def refusals(self):
        return refusal_names(int(self.signals["refusals"]))
