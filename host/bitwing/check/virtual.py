"""The bench test on `virtual:pico`: simulated hands move the true aircraft and its sticks."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.check.hands import POSES
from bitwing.check.imu import rotation
from bitwing.deploy.setup import Motor, Setup, setup_of
from bitwing.deploy.wired_pico import Parts, wired_pico
from bitwing.deploy.wiring import check_wiring
from bitwing.errors import BoardError, InputError
from bitwing.link.board import Board, open_board
from bitwing.output import Floats
from bitwing.profiles import VIRTUAL_PICO
from bitwing.userfiles import AnyPath
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.virtual.devices.speed_controllers import STOPPED_US
from bitwing.virtual.pico.chip import Pico
from bitwing.virtual.pico.port import served

DEFAULT_AIRFRAME = "five-inch"
_TURN_DEG_S = 360
_TUMBLE_DEG_S = 540
_CELL_V = 4.0
# North, east and down, as in central Europe.
_EARTHS_FIELD_UT = 21, 0, 43
# These turn it from each pose to the next, and the last brings it back to level. In degrees.
_TO_NEXT_SIDE = (90, 0, 0), (90, 0, 0), (0, 90, 0), (0, 0, 90), (0, 0, 90), (0, -90, 0)
_RESTING_LOW = "throttle", "arm", "mode"


class VirtualHands:
    """`true` is how the aircraft was really built."""

    def __init__(self, pico: Pico, parts: Parts, true: Setup, battery_v: float) -> None:
        self._pico = pico
        self._parts = parts
        self._true = true
        self._battery_v = battery_v
        self._to_chip = rotation(true.mounting_deg).T
        self._to_compass = rotation(true.compass_mounting_deg).T
        self.hold("level")
        self._feel(np.array(_EARTHS_FIELD_UT))
        self.move(None)
        if parts.battery:
            parts.battery.voltage_v = battery_v

    def hold(self, pose: str) -> None:
        self._weigh(np.array(POSES[pose]))
        self._turn(np.zeros(3))

    def turn_round(self) -> None:
        self._rotate(np.eye(3), np.array([0, 0, 360]), _TURN_DEG_S)

    def turn_every_way(self) -> None:
        attitude = np.eye(3)
        for turn_deg in _TO_NEXT_SIDE:
            attitude = self._rotate(attitude, 360 * attitude[2])
            attitude = self._rotate(attitude, np.array(turn_deg))
        self.hold("level")

    def move(self, channel: str | None) -> None:
        low, high = self._true.channel_low_counts, self._true.channel_high_counts
        for name, each in self._true.channels.items():
            stick = 1 if name == channel else -1 if name in _RESTING_LOW else 0
            if each.reversed:
                stick = -stick
            counts = (low + high + stick * (high - low)) / 2
            if each.number and self._parts.receiver:
                self._parts.receiver.channels[each.number - 1] = round(counts + each.trim_counts)

    def battery_v(self) -> float | None:
        return self._battery_v

    def connect_battery(self, connected: bool) -> None:
        if connected:
            self._wait(0.1)
            for motor in self._parts.motors:
                motor.brown_out()
        if self._parts.battery:
            self._parts.battery.voltage_v = self._battery_v * connected
        self._wait(0.3)

    def watch_motors(self) -> None:
        # A speed controller arms once it has had a stream of zero throttle.
        self._wait(0.4)
        for motor in self._parts.motors:
            motor.mean_pulse_us()

    def turned(self, motors: Sequence[Motor]) -> tuple[int, str] | None:
        pulses_us = [motor.mean_pulse_us() for motor in self._parts.motors]
        if not pulses_us or max(pulses_us) < STOPPED_US + 1:
            return None
        true = self._true.motors[int(np.argmax(pulses_us))]
        places = [each.position_m for each in motors]
        nearest = np.linalg.norm(np.subtract(places, true.position_m), axis=1).argmin()
        return int(nearest), true.spin

    def _rotate(
        self, attitude: Floats, turn_deg: Floats, rate_deg_s: float = _TUMBLE_DEG_S
    ) -> Floats:
        """About the body's axes. An attitude's matrix turns those into north, east and down."""
        angle_deg = float(np.linalg.norm(turn_deg))
        started_s = self._pico.now_s
        across = np.cross(np.eye(3), turn_deg / angle_deg)
        self._turn(turn_deg / angle_deg * rate_deg_s)
        turned_deg = 0.0
        while turned_deg < angle_deg:
            self._wait(0.001)
            turned_deg = (self._pico.now_s - started_s) * rate_deg_s
            angle = math.radians(min(turned_deg, angle_deg))
            now: Floats = attitude @ (
                np.eye(3) + math.sin(angle) * across + (1 - math.cos(angle)) * across @ across
            )
            self._weigh(-now[2])
            self._feel(now.T @ _EARTHS_FIELD_UT)
        self._turn(np.zeros(3))
        return now

    def _weigh(self, force_g: Floats) -> None:
        if imu := self._parts.imu:
            bias_g = np.divide(self._true.accel_bias_counts, self._true.accel_counts_per_g)
            imu.force_g = (self._to_chip @ force_g + bias_g).tolist()

    def _feel(self, field_ut: Floats) -> None:
        """The true aircraft's own iron shifts and stretches it."""
        if compass := self._parts.compass:
            counts = self._to_compass @ field_ut * self._true.compass_counts_per_ut
            counts += self._true.compass_bias_counts
            compass.field_ut = (counts / compass.WIDE_COUNTS_PER_UT).tolist()

    def _turn(self, rate_deg_s: Floats) -> None:
        if imu := self._parts.imu:
            bias = np.divide(self._true.gyro_bias_counts, self._true.gyro_counts_per_deg_s)
            imu.rate_deg_s = (self._to_chip @ rate_deg_s + bias).tolist()

    def _wait(self, seconds: float) -> None:
        """By the chip's clock."""
        until_s = self._pico.now_s + seconds
        while self._pico.now_s < until_s:
            if self._pico.process.poll() is not None:
                raise BoardError(f"{VIRTUAL_PICO} stopped")
            time.sleep(0.001)


@contextmanager
def on_virtual_bench(
    board: str, airframe: AnyPath | None, truth: AnyPath | None
) -> Iterator[tuple[Board, VirtualHands]]:
    """The board is flashed with `airframe`, right or wrong, and its parts are those of `truth`."""
    if board != VIRTUAL_PICO:
        raise InputError(f"{board} has no pins to check; use {VIRTUAL_PICO}, or a real board")
    filed = load_airframe(str(airframe or DEFAULT_AIRFRAME))
    built = load_airframe(str(truth)) if truth else filed
    filed = wired(filed, like=built)
    built = wired(built, like=filed)
    parts = Parts(built)
    battery_v = _CELL_V * float(built.battery.cells if built.battery else 2)
    aircraft = bake_aircraft(filed)
    # Wrong scales are for the test to find.
    check_wiring(aircraft, scales=False)
    with wired_pico(aircraft, parts) as pico:
        hands = VirtualHands(pico, parts, setup_of(built), battery_v)
        with served(pico) as port, open_board(port, reset=False, is_kept=False) as opened:
            yield opened, hands
