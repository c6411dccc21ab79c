"""Writes the module that makes a Pico's flight loop from `[board]`."""

import re

from bitwing import pinout
from bitwing.airframe.parts import DSHOT_RATES, PARTS
from bitwing.airframe.wiring import (
    VARIOMETER_SIGNALS,
    BoardSection,
    ImuWiring,
    MotorWiring,
    PitotWiring,
    SensorWiring,
    ServoWiring,
)
from bitwing.deploy.wiring_faults import scale_faults, wiring_faults
from bitwing.errors import InputError
from bitwing.vehicles.flyable import Aircraft
from bitwing.vehicles.rounding import whole
from bitwing_core.baked import BakedAirframe

WIRING_MODULE = "bitwing_board/wiring"
DRIVER_FOLDER = "bitwing_board/drivers/"
MAIN = b"from bitwing_board.wiring import flight_loop\nflight_loop().run()\n"
_SPI_HZ = 16_000_000
# A UART keeps its format through a soft reset, so even the usual one is given.
_USUAL_FORMAT = "bits=8, parity=None, stop=1, invert=0"
_SBUS_FORMAT = "bits=8, parity=0, stop=2, invert=UART.INV_RX"


def check_wiring(aircraft: Aircraft, scales: bool = True) -> None:
    """Raises `InputError` with every reason why a Pico cannot fly it as it is wired."""
    faults = wiring_faults(aircraft) + (scale_faults(aircraft.vehicle.airframe) if scales else [])
    if faults:
        raise InputError("\n".join(f"{aircraft.baked.name}: {fault}" for fault in faults))


def has_sound_wiring(baked: Aircraft | BakedAirframe) -> bool:
    """Whether it has a tick and a `[board]`. Raises `InputError` if that wiring cannot fly."""
    if not isinstance(baked, Aircraft) or not baked.vehicle.airframe.board:
        return False
    check_wiring(baked)
    return True


def drivers_in(source: str) -> set[str]:
    """The driver modules that this source imports as it loads, by their paths with no ending."""
    names = re.findall(r"^from bitwing_board\.drivers\.(\w+) import", source, re.MULTILINE)
    return {DRIVER_FOLDER + name for name in names}


def wiring_source(aircraft: Aircraft) -> str:
    """For an aircraft with a `[board]`."""
    return _Wiring(aircraft).source()


class _Wiring:
    def __init__(self, aircraft: Aircraft) -> None:
        airframe = aircraft.vehicle.airframe
        assert airframe.board
        self._board: BoardSection = airframe.board
        self._control = airframe.control
        self._imports = {"from machine import ADC, PWM, SPI, UART, Pin"}
        self._lines: list[str] = []

    def source(self) -> str:
        # A UART takes two pins, whether it uses them or not, so those come first.
        log = self._log()
        sensors = [*self._gps(), *self._receiver(), *self._battery()]
        outputs = self._outputs()
        sensors[:0] = map(self._sensor, self._board.sensors.values())
        watchdog = self._driver("watchdog", "Watchdog")
        self._imports.add("from bitwing_board.loop import FlightLoop")
        self._lines += [
            f"sensors = [{', '.join(sensors)}]",
            "sensors += more_sensors(buses) if more_sensors else ()",
            f"loop = FlightLoop(sensors, {outputs}, {watchdog}(){log})",
            *(f"loop.add_reporter({each})" for each in self._reporters()),
            "return loop",
        ]
        body = "".join(f"    {line}\n" for line in ["buses = {}", *self._lines])
        # Or each import's garbage would leave holes in the heap, too small for the ring's pages.
        imports = "".join(f"{line}\ncollect()\n" for line in sorted(self._imports))
        return f"from gc import collect\n{imports}\ndef flight_loop(more_sensors=None):\n{body}"

    def _driver(self, module: str, name: str) -> str:
        self._imports.add(f"from bitwing_board.drivers.{module} import {name}")
        return name

    def _uart(self, name: str, baud: int, options: str, **pins: int | None) -> None:
        """One that lacks a pin is lent a spare one, which is let go at once."""
        given = {key: pin for key, pin in pins.items() if pin is not None}
        number = pinout.uart_of(min(given.values()))
        taken = set(self._board.pins.values())
        lent = {
            key: min(pinout.FUNCTIONS[key].pins(number), key=taken.__contains__)
            for key in pins.keys() - given.keys()
        }
        wires = ", ".join(f"{key}=Pin({pin})" for key, pin in sorted((given | lent).items()))
        self._lines.append(f"{name} = UART({number}, {baud}, {wires}, {options})")
        self._lines += [f"Pin({pin}, Pin.IN)" for pin in lent.values()]

    def _log(self) -> str:
        log = self._board.log
        if not log:
            return ""
        if self._board.gps:
            # This comes last, when no UART will borrow its pin.
            return f", {self._driver('pio_log', 'PioLog')}({log.tx}, {log.baud}), {log.baud}"
        self._uart("log", log.baud, _USUAL_FORMAT, tx=log.tx, rx=None)
        return f", {self._driver('pico_uart', 'PicoLog')}({pinout.uart_of(log.tx)}), {log.baud}"

    def _gps(self) -> list[str]:
        gps = self._board.gps
        if not gps:
            return []
        part = PARTS[gps.part]
        self._uart("gps", part.baud, _USUAL_FORMAT, tx=gps.tx, rx=gps.rx)
        port = f"{self._driver('pico_port', 'PicoPort')}({pinout.uart_of(gps.rx)}, {part.baud})"
        return [f"{self._driver(gps.part, part.driver)}({port})"]

    def _receiver(self) -> list[str]:
        receiver = self._board.receiver
        if not receiver:
            return []
        part = PARTS[receiver.part]
        options = _SBUS_FORMAT if receiver.part == "sbus" else _USUAL_FORMAT
        self._uart("radio", part.baud, options, tx=receiver.tx, rx=receiver.rx)
        listener = f"{self._driver('pico_uart', 'PicoListener')}({pinout.uart_of(receiver.rx)})"
        return [f"{self._driver(receiver.part, part.driver)}({listener})"]

    def _battery(self) -> list[str]:
        battery = self._board.battery
        if not battery:
            return []
        return [f"{self._driver('pins', 'BatteryDivider')}(ADC(Pin({battery.pin})))"]

    def _outputs(self) -> str:
        servos, motors, control = self._board.servos, self._board.motors, self._control
        if not motors or motors.part not in DSHOT_RATES:
            return self._pulsed(servos, motors)
        pulses_us = f"{whole(control.min_pulse_us)}, {whole(control.max_pulse_us)}"
        arguments = f"{motors.pins}, {DSHOT_RATES[motors.part]}, {pulses_us}"
        if servos:
            driver = self._driver("wing_outputs", "ServosAndDShot")
            return f"{driver}({self._pulsed(servos)}, {arguments})"
        return f"{self._driver('dshot', 'DShot')}({arguments})"

    def _pulsed(self, *outputs: ServoWiring | MotorWiring | None) -> str:
        channels = ", ".join(
            f"PWM(Pin({pin}), freq={each.rate_hz}, duty_ns=0)"
            for each in outputs
            if each
            for pin in each.pins
        )
        return f"{self._driver('pins', 'PulseOutputs')}([{channels}])"

    def _sensor(self, sensor: SensorWiring) -> str:
        driver = self._driver(sensor.part, PARTS[sensor.part].driver)
        if isinstance(sensor, ImuWiring) and sensor.sck is not None:
            wires = f"sck=Pin({sensor.sck}), mosi=Pin({sensor.mosi}), miso=Pin({sensor.miso})"
            number = pinout.spi_of(sensor.sck)
            self._lines.append(f"SPI({number}, {_SPI_HZ}, {wires})")
            device = f"{self._driver('pico_spi', 'PicoSpiDevice')}({number}, {sensor.cs})"
            return f"{driver}({device}, {whole(self._control.rate_hz)})"
        assert sensor.sda is not None
        number = pinout.i2c_of(sensor.sda)
        bus = f"{self._driver('pico_i2c', 'PicoI2c')}({number}, {sensor.sda}, {sensor.scl})"
        if (line := f"buses[{number}] = {bus}") not in self._lines:
            self._lines.append(line)
        options = f", {sensor.reversed}" if isinstance(sensor, PitotWiring) else ""
        return f"{driver}(buses[{number}], {sensor.address}{options})"

    def _reporters(self) -> list[str]:
        board, reporters = self._board, []
        if board.receiver and board.receiver.tx is not None:
            counts_per_v = whole(self._control.sensors.battery_counts_per_v)
            arguments = f"radio, loop, {counts_per_v}"
            telemetry = self._reporter("telemetry", "Telemetry", arguments)
            if board.gps:
                telemetry = f"{self._driver('gps_telemetry', 'with_gps')}({telemetry})"
            reporters.append(telemetry)
        if beeper := board.beeper:
            output = f"Pin({beeper.pin}, Pin.OUT, value=0)"
            if beeper.tone_hz:
                output = f"PWM(Pin({beeper.pin}), freq={beeper.tone_hz}, duty_u16=0)"
            climb = f", {VARIOMETER_SIGNALS[beeper.variometer]!r}" if board.servos else ""
            reporters.append(self._reporter("beeper", "Beeper", f"{output}, loop{climb}"))
        return reporters

    def _reporter(self, module: str, name: str, arguments: str) -> str:
        """A wing's has a module of its own, which a multirotor does not load."""
        if not self._board.servos:
            return f"{self._driver(module, name)}({arguments})"
        driver = self._driver(f"wing_{module}", f"Wing{name}")
        return f"{driver}({arguments}, has_pitot={bool(self._board.pitot)})"
