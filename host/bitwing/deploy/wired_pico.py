"""A virtual Pico with an aircraft installed on it, and an airframe's parts on its pins."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from bitwing.airframe.parts import DSHOT_RATES
from bitwing.airframe.schema import Airframe
from bitwing.airframe.wiring import BoardSection, MotorWiring, SensorWiring
from bitwing.deploy.package import code_files, package_files
from bitwing.deploy.wiring import MAIN
from bitwing.profiles import VIRTUAL_PICO, profile
from bitwing.vehicles.flyable import Aircraft
from bitwing.virtual.devices.barometers import Barometer, Bmp280, Dps310
from bitwing.virtual.devices.battery import Divider
from bitwing.virtual.devices.compass import Qmc5883l, Qmc5883p
from bitwing.virtual.devices.gps import Ublox
from bitwing.virtual.devices.imus import Icm42688, Imu, Mpu6050
from bitwing.virtual.devices.loads import Beeper, Servo
from bitwing.virtual.devices.pitot import Ms4525do
from bitwing.virtual.devices.receivers import Crsf, Ibus, Receiver, Sbus
from bitwing.virtual.devices.sensor import I2cSensor, Sensor, SpiSensor
from bitwing.virtual.devices.serial import Logger
from bitwing.virtual.devices.speed_controllers import (
    DshotController,
    PwmController,
    SpeedController,
)
from bitwing.virtual.pico.chip import Pico, powered_pico
from bitwing.virtual.pico.filesystem import flash_holding
from bitwing.virtual.pico.harness import Harness, I2cPlace, SpiPlace
from bitwing_core.devices.sticks import THROTTLE_CHANNEL

_IMUS: dict[str, type[Imu]] = {"mpu6050": Mpu6050, "icm42688": Icm42688}
_BAROMETERS: dict[str, type[Barometer]] = {"bmp280": Bmp280, "dps310": Dps310}
_RECEIVERS: dict[str, type[Receiver]] = {"crsf": Crsf, "sbus": Sbus, "ibus": Ibus}


class Parts:
    """A model of each part in the airframe's `[board]`, or None. Any can be replaced before use.

    The motors and servos are in the order of their pins there.
    """

    def __init__(self, airframe: Airframe, seed: int = 0) -> None:
        assert airframe.board
        self.wiring: BoardSection = airframe.board
        board, zero_counts = self.wiring, float(airframe.control.sensors.pitot_zero_counts)
        self.imu = _IMUS[board.imu.part](seed) if board.imu else None
        self.barometer = _BAROMETERS[board.barometer.part](seed) if board.barometer else None
        self.pitot = Ms4525do(seed, board.pitot.reversed, zero_counts) if board.pitot else None
        self.compass = Qmc5883l(seed) if board.compass else None
        self.gps = Ublox(seed) if board.gps else None
        self.receiver = _RECEIVERS[board.receiver.part](seed) if board.receiver else None
        self.battery = Divider(float(board.battery.divider), seed) if board.battery else None
        self.beeper = Beeper(is_active=not board.beeper.tone_hz) if board.beeper else None
        self.logger = Logger(board.log.baud) if board.log else None
        self.motors = _speed_controllers(board.motors, airframe) if board.motors else []
        self.servos = [Servo() for _ in board.servos.pins] if board.servos else []
        throttle_number = airframe.control.radio.numbers[THROTTLE_CHANNEL]
        if isinstance(self.receiver, Ibus) and throttle_number:
            self.receiver.throttle_channel = throttle_number - 1

    def harness(self) -> Harness:
        """With each of them on its pins."""
        board, harness = self.wiring, Harness()
        for key, wiring in board.sensors.items():
            _wire_sensor(harness, wiring, getattr(self, key))
        harness.loads.update(zip(board.output_pins, [*self.servos, *self.motors], strict=True))
        if board.receiver and self.receiver:
            harness.senders[board.receiver.rx] = self.receiver
            if board.receiver.tx is not None and isinstance(self.receiver, Crsf):
                harness.listeners[board.receiver.tx] = self.receiver.telemetry
        if board.gps and self.gps:
            harness.senders[board.gps.rx] = harness.listeners[board.gps.tx] = self.gps
        if board.battery and self.battery:
            harness.dividers[board.battery.pin] = self.battery
        if board.beeper and self.beeper:
            harness.loads[board.beeper.pin] = self.beeper
        if board.log and self.logger:
            harness.listeners[board.log.tx] = self.logger
        return harness


def _speed_controllers(motors: MotorWiring, airframe: Airframe) -> list[SpeedController]:
    if motors.part in DSHOT_RATES:
        return [DshotController(DSHOT_RATES[motors.part]) for _ in motors.pins]
    range_us = float(airframe.control.min_pulse_us), float(airframe.control.max_pulse_us)
    return [PwmController(*range_us) for _ in motors.pins]


def _wire_sensor(harness: Harness, wiring: SensorWiring, sensor: Sensor | None) -> None:
    if isinstance(sensor, SpiSensor):
        harness.spi[SpiPlace(*(getattr(wiring, key) for key in SpiPlace._fields))] = sensor
    elif isinstance(sensor, I2cSensor):
        place = I2cPlace(*(getattr(wiring, key) for key in I2cPlace._fields))
        is_look_alike = isinstance(sensor, Qmc5883p)
        harness.i2c[place._replace(address=Qmc5883p.ADDRESS) if is_look_alike else place] = sensor


@contextmanager
def wired_pico(
    aircraft: Aircraft, parts: Parts, modules: Sequence[ModuleType] = (), main: bytes = MAIN
) -> Iterator[Pico]:
    """Yields a virtual Pico that has the aircraft installed and these parts on its pins.

    Just powered, with the wiring of the aircraft's `[board]`, which it does not check.

    Any other `main` than that wiring's own has every driver to choose from.
    """
    architecture = profile(VIRTUAL_PICO).architecture
    files = package_files(architecture, aircraft, modules, wired=True)
    if main != MAIN:
        files = code_files(architecture) | files
    library = {f"/lib/{name}": content for name, content in files.items()}
    with TemporaryDirectory() as folder:
        flash = Path(folder, "flash")
        flash.write_bytes(flash_holding(library | {"/main.py": main}))
        with powered_pico(parts.harness(), flash) as pico:
            yield pico
