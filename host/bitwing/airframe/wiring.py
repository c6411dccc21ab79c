"""`[board]`: the parts that are wired to a Pico or a Pico 2, and their pins, by GP number."""

from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, StrictBool, model_validator

from bitwing.airframe import parts
from bitwing.airframe.fields import Section, one_of, within
from bitwing.airframe.scaling import fraction
from bitwing_core.control.outputs import MAX_OUTPUTS
from bitwing_core.exact.fix128 import Fix128

if TYPE_CHECKING:
    from bitwing.airframe.schema import Airframe

_PIN = Field(strict=True, ge=0, le=29)
Pin = Annotated[int, _PIN]
OptionalPin = Annotated[int | None, _PIN]
Pins = Annotated[list[Pin], Field(min_length=1, max_length=MAX_OUTPUTS)]
PulseRate = Annotated[int, Field(strict=True, ge=50, le=490)]
_MOST_BAUD = 3_000_000
_I2C_KEYS = ("sda", "scl")
_SPI_KEYS = ("sck", "mosi", "miso", "cs")
_PIN_KEYS = *_I2C_KEYS, *_SPI_KEYS, "rx", "tx", "pin"
# The tick's signal for each choice of a beeper's variometer.
VARIOMETER_SIGNALS = {"total_energy": "variometer_m_s", "netto": "netto_m_s", "off": ""}
# None of these shares a PWM slice with the example's servos or its beeper.
_WING_MOTOR_PINS = 18, 19, 20, 21, 8, 9


class SensorWiring(Section):
    """A sensor on I2C. With no `address`, it is at its part's usual one."""

    part: str
    sda: OptionalPin = None
    scl: OptionalPin = None
    address: Annotated[int, Field(strict=True, ge=0x08, le=0x77)] = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        usual = parts.PARTS[self.part].address
        needed = _I2C_KEYS if usual else _SPI_KEYS
        foreign = set(_SPI_KEYS) if usual else {*_I2C_KEYS, "address"}
        if not self.model_fields_set.issuperset(needed) or self.model_fields_set & foreign:
            raise ValueError(
                f"needs the pins {', '.join(needed)}, and no others: "
                f"the {self.part} is on {'I2C' if usual else 'SPI'}"
            )
        self.__dict__["address"] = self.address or usual
        return self


class ImuWiring(SensorWiring):
    """An IMU, on I2C or on these four pins of SPI."""

    part: Annotated[str, one_of(*parts.IMUS)]
    sck: OptionalPin = None
    mosi: OptionalPin = None
    miso: OptionalPin = None
    cs: OptionalPin = None


class BarometerWiring(SensorWiring):
    part: Annotated[str, one_of(*parts.BAROMETERS)]


class PitotWiring(SensorWiring):
    """Its counts are taken to fall with airspeed, as with the usual tubing, unless `reversed`."""

    part: Annotated[str, one_of(*parts.PITOTS)]
    reversed: StrictBool = False


class CompassWiring(SensorWiring):
    part: Annotated[str, one_of(*parts.COMPASSES)]


class GpsWiring(Section):
    """The pins are the board's own: it listens on `rx`, and sets the GPS up on `tx`."""

    part: Annotated[str, one_of(*parts.GPSES)]
    rx: Pin
    tx: Pin


class ReceiverWiring(Section):
    """The pins are the board's own: it listens on `rx`, and sends CRSF's telemetry on `tx`."""

    part: Annotated[str, one_of(*parts.RECEIVERS)]
    rx: Pin
    tx: OptionalPin = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.tx is not None and self.part != "crsf":
            raise ValueError(f"has a tx, but only crsf takes telemetry, and not {self.part}")
        return self


class MotorWiring(Section):
    """The pins are in the order of the mounts. DShot sends a frame in every tick."""

    part: Annotated[str, one_of("pwm", *parts.DSHOT_RATES)]
    pins: Pins
    rate_hz: PulseRate = 400

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "rate_hz" in self.model_fields_set and self.part != "pwm":
            raise ValueError(f"has a rate_hz, which only pwm takes, and not {self.part}")
        return self


class ServoWiring(Section):
    """The pins are in the order of the surfaces that move."""

    pins: Pins
    rate_hz: PulseRate = 50


class BatteryWiring(Section):
    """`divider` is the battery's voltage over the pin's."""

    pin: Pin
    divider: Annotated[Fix128, within("1", "100")] = Fix128(11)


class BeeperWiring(Section):
    """A passive beeper needs `tone_hz`. An active one sounds while its pin is high.

    `variometer` is the climb that it sounds on a wing.
    """

    pin: Pin
    tone_hz: Annotated[int, Field(strict=True, ge=100, le=10_000)] = 0
    variometer: Annotated[str, one_of(*VARIOMETER_SIGNALS)] = "total_energy"


class LogWiring(Section):
    """A serial logger."""

    tx: Pin
    baud: Annotated[int, Field(strict=True, ge=9600, le=_MOST_BAUD)]


class BoardSection(Section):
    """`[board]`: a table for each part that is wired, and None for each that is not."""

    imu: ImuWiring | None = None
    barometer: BarometerWiring | None = None
    pitot: PitotWiring | None = None
    compass: CompassWiring | None = None
    gps: GpsWiring | None = None
    receiver: ReceiverWiring | None = None
    motors: MotorWiring | None = None
    servos: ServoWiring | None = None
    battery: BatteryWiring | None = None
    beeper: BeeperWiring | None = None
    log: LogWiring | None = None

    @property
    def sensors(self) -> dict[str, SensorWiring]:
        """Those that it has on a bus, by their keys, in the order in which the loop reads them."""
        return {key: each for key, each in self if isinstance(each, SensorWiring)}

    @property
    def input_parts(self) -> list[parts.Part]:
        """Those that the loop reads, but for the battery."""
        wirings = *self.sensors.values(), self.gps, self.receiver
        return [parts.PARTS[each.part] for each in wirings if each]

    @property
    def pins(self) -> dict[tuple[str, str], int]:
        """Each that it uses, by its table and its key."""
        found: dict[tuple[str, str], int] = {}
        for table, section in self:
            for key, value in section or ():
                if key == "pins":
                    found |= {(table, f"pin {n}"): pin for n, pin in enumerate(value, 1)}
                elif key in _PIN_KEYS and value is not None:
                    found[table, key] = value
        return found

    @property
    def output_pins(self) -> list[int]:
        """In the order of the tick's outputs."""
        return [pin for each in (self.servos, self.motors) if each for pin in each.pins]

    @property
    def scales(self) -> dict[str, Fraction]:
        """The keys of `[control.sensors]` that follow from its parts."""
        scales = {key: value for part in self.input_parts for key, value in part.scales.items()}
        per_v = self.battery and parts.ADC_COUNTS_PER_V / fraction(self.battery.divider)
        return scales | {"battery_counts_per_v": per_v or Fraction(0)}


def wired(
    airframe: "Airframe", like: "Airframe | None" = None, by_hand: bool = False
) -> "Airframe":
    """For a virtual Pico: one with no `[board]` gets that of `like`, or the manual's example.

    A main.py that is written `by_hand` finds a wing's receiver as the example has it, on SBUS.
    """
    if airframe.board:
        return airframe
    return airframe.with_board((like and like.board) or _example(airframe, by_hand))


def _example(airframe: "Airframe", by_hand: bool) -> BoardSection:
    # A log that has the GPS and the compass is longer.
    baud_a_250_hz = 460_800 if airframe.control.navigation else 230_400
    baud = min(baud_a_250_hz * -(-int(airframe.control.rate_hz) // 250), _MOST_BAUD)
    table: dict[str, object] = {
        "imu": {"part": "mpu6050", "sda": 2, "scl": 3},
        "receiver": {"part": "sbus", "rx": 5},
        "battery": {"pin": 26},
        "log": {"tx": 0, "baud": baud},
    }
    motors = min(sum(map(len, airframe.rotors.values())), MAX_OUTPUTS)
    if airframe.is_multirotor:
        table["motors"] = {"part": "pwm", "pins": list(range(10, 10 + motors))}
    else:
        moving = sum(section.control != "none" for section, _ in airframe.surfaces.values())
        table["servos"] = {"pins": list(range(10, 10 + min(max(moving, 1), MAX_OUTPUTS)))}
        table["pitot"] = {"part": "ms4525do", "sda": 2, "scl": 3}
        if not by_hand:
            table["receiver"] = {"part": "crsf", "rx": 5, "tx": 4}
        table["beeper"] = {"pin": 22, "tone_hz": 2700}
        if motors:
            table["motors"] = {"part": "pwm", "pins": list(_WING_MOTOR_PINS[:motors])}
    if airframe.control.navigation or not airframe.is_multirotor:
        table["barometer"] = {"part": "bmp280", "sda": 2, "scl": 3}
    if airframe.control.navigation:
        table["gps"] = {"part": "ublox", "rx": 1, "tx": 28}
        table["compass"] = {"part": "qmc5883l", "sda": 2, "scl": 3}
    return BoardSection.model_validate(table)
