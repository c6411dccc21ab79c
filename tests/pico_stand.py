"""An aircraft on a virtual Pico, whose parts a test works by hand. Its heap is locked."""

from contextlib import contextmanager

from airframe_files import bundled, edited
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.deploy.wired_pico import Parts, wired_pico
from bitwing.hil.pins.board_block import BoardBlock
from bitwing.hil.pins.readout import read_out
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.control import layout as at
from support import Signals

CHANNELS = "roll", "pitch", "throttle", "yaw", "arm", "mode"
GPS = {"part": "ublox", "rx": 1, "tx": 28}
COMPASS = {"part": "qmc5883l", "sda": 20, "scl": 21}
# It returns low and lands fast, since an emulated second is slow.
NAVIGATING_QUAD = edited(
    bundled("five-inch"),
    {
        "control": {"rate_hz": 500, "landing_m_s": 1.2, "navigator": {"return_height_m": 2}},
        "control.radio.mode.channel": 6,
        "board.gps": GPS,
        "board.compass": COMPASS,
    },
)
NAVIGATING_WING = edited(
    bundled("flying-wing"),
    {
        "control.rate_hz": 500,
        "board": NAVIGATING_QUAD["board"],
        "board.pitot": {"part": "ms4525do", "sda": 20, "scl": 21},
        "board.servos.pins": [10, 11],
        "board.motors.pins": [12],
        "board.beeper": {"pin": 22, "tone_hz": 2700},
    },
)
LOCKED = b"""
import micropython
from bitwing_board.wiring import flight_loop
loop = flight_loop()
save = loop.recorder.save
def save_with_the_heap():
    micropython.heap_unlock()
    save()
loop.recorder.save = save_with_the_heap
micropython.heap_lock()
loop.run()
"""


class Stand:
    """An aircraft that stands level and calibrated, with its sticks at rest."""

    def __init__(self, pico, parts, aircraft):
        self.pico, self.parts, self._aircraft = pico, parts, aircraft
        self._block = BoardBlock(pico, aircraft.new_block())
        self.sticks(throttle=0, arm=0, mode=0)
        if parts.battery:
            battery = aircraft.vehicle.airframe.battery
            parts.battery.voltage_v = 4 * float(battery.cells) if battery else 16
        self.calibrate()

    def calibrate(self):
        until_s = self.pico.now_s + 4
        while not self["calibrated"]:
            assert self.pico.now_s < until_s, self.pico.console
            self.run(0.05)

    def __getitem__(self, name):
        return Signals(self._aircraft.tick, self.block)[name]

    @property
    def block(self):
        return self._block.latest()

    def run(self, seconds):
        self.pico.run(seconds)
        assert not self.pico.console, self.pico.console.decode()

    def sticks(self, **shares):
        receiver = self.parts.receiver
        for name, share in shares.items():
            counts = receiver.low + share * (receiver.high - receiver.low)
            receiver.channels[CHANNELS.index(name)] = round(counts)

    def take_off(self):
        self.sticks(arm=1)
        self.run(0.08)
        self.sticks(throttle=0.5)
        self.run(0.08)
        assert self["mode"] == at.ARMED

    def timing(self):
        self.sticks(arm=0, throttle=0)
        self.run(0.08)
        return read_out(self.pico, b"any").timing


@contextmanager
def standing(name, main=LOCKED, **replaced):
    aircraft = bake_aircraft(wired(load_airframe(name)))
    parts = Parts(aircraft.vehicle.airframe)
    vars(parts).update(replaced)
    with wired_pico(aircraft, parts, main=main) as pico:
        yield Stand(pico, parts, aircraft)
