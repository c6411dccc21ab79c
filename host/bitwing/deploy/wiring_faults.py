"""Why a Pico cannot fly an aircraft as it is wired. Each fault says what to change."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from bitwing import pinout
from bitwing.airframe.parts import COMPASS_COUNTS_PER_UT, DSHOT_RATES
from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.airframe.wiring import BoardSection
from bitwing.compiler.tick_module import tick_module
from bitwing.vehicles.flyable import Aircraft
from bitwing.vehicles.rounding import whole
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control.layout import PERIOD
from bitwing_core.devices.ibus import CHANNEL_COUNT
from bitwing_core.devices.imu import SAMPLE_BYTES
from bitwing_core.devices.transfers import I2C_BYTE_US, I2C_OVERHEAD_US
from bitwing_core.ring import needed_baud

# The most that each adds to a pass on `virtual:pico`, in us. The sensors' are in `parts`.
# Telemetry and the log's stream are not here, since they wait for a pass that has room.
_LOOP_US = 390
_ROTOR_US = 12
_PWM_OUTPUT_US = 12
_DSHOT_OUTPUT_US = 8
_BATTERY_US = 30
# A wing's tick is longer, and its beeper does not wait.
_WING_US = 50
_WING_BEEPER_US = 150
# A tick that navigates is longer too.
_NAVIGATION_US = 120
# PIO's state machines.
_MACHINES = 8
# A speed controller or a servo must see the pulse end.
_LEAST_PULSE_GAP_US = 30
# A file may trim a part's scale by this much.
_SCALE_TRIM = Fraction(1, 5)
_TRIMMED = "gyro_counts_per_deg_s", "accel_counts_per_g", "pitot_counts_per_pa"
_USUAL_BAUDS = 115_200, 230_400, 460_800, 921_600, 1_500_000, 2_000_000, 3_000_000


def wiring_faults(aircraft: Aircraft) -> list[str]:
    """Those of its pins, parts and rates. The aircraft must have a `[board]`."""
    board = aircraft.vehicle.airframe.board
    assert board
    return [
        *_pin_faults(board),
        *_part_faults(board, aircraft),
        *_rate_faults(board, aircraft),
    ]


def _pin_faults(board: BoardSection) -> list[str]:
    """Pins that are not there, cannot do their job, or have two."""
    faults = list(_unable_pins(board))
    return faults or [
        *_shared_pins(board),
        *_shared_buses(board),
        *_shared_uarts(board),
        *_shared_slices(board),
    ]


def _listed(pins: list[int] | tuple[int, ...]) -> str:
    return ", ".join(map(str, pins))


def _unable_pins(board: BoardSection) -> Iterator[str]:
    units: dict[str, int] = {}
    for (table, key), pin in board.pins.items():
        function, named = pinout.FUNCTIONS.get(key), f"[board.{table}] {key} is GP{pin}"
        if table == "log" and board.gps:
            function = None  # PIO sends it.
        if pin not in pinout.PINS:
            yield f"{named}, which is not on a Pico's edge; use 0 to 22, or 26 to 28"
        elif table == "battery" and pin not in pinout.ADC_PINS:
            yield f"{named}, which has no ADC; use {_listed(pinout.ADC_PINS)}"
        elif function and pin not in (able := function.pins(units.get(table))):
            unit = f"{function.name}{units.get(table, '')}"
            yield f"{named}, which is no {key} of {unit}; use {_listed(able)}"
        elif function:
            units[table] = function.unit_of(pin)


def _shared_pins(board: BoardSection) -> Iterator[str]:
    for ((table, key), pin), ((other, other_key), same) in combinations(board.pins.items(), 2):
        if pin == same and not (key == other_key and key in ("sda", "scl")):
            yield f"GP{pin} is both [board.{table}] {key} and [board.{other}] {other_key}"


def _shared_buses(board: BoardSection) -> Iterator[str]:
    on_i2c = [
        (name, each, each.sda) for name, each in board.sensors.items() if each.sda is not None
    ]
    for (name, one, sda), (other_name, other, other_sda) in combinations(on_i2c, 2):
        both, unit = f"[board.{name}] and [board.{other_name}]", pinout.i2c_of(sda)
        if unit == pinout.i2c_of(other_sda) and (sda, one.scl) != (other_sda, other.scl):
            yield f"{both} are on I2C{unit}, so they need the same sda and scl"
        elif sda == other_sda and one.address == other.address:
            yield f"{both} are on one bus, and both at address {one.address:#x}"


def _shared_uarts(board: BoardSection) -> Iterator[str]:
    """A GPS takes the one that the receiver leaves, and the log then takes a state machine."""
    gps, log, motors = board.gps, board.log, board.motors
    if board.receiver:
        unit = pinout.uart_of(board.receiver.rx)
        rx, tx = (_listed(pinout.FUNCTIONS[key].pins(1 - unit)) for key in ("rx", "tx"))
        both = f"are both on UART{unit}"
        if gps and pinout.uart_of(gps.rx) == unit:
            yield f"[board.receiver] and [board.gps] {both}; put the GPS on rx {rx} and tx {tx}"
        elif log and not gps and pinout.uart_of(log.tx) == unit:
            yield f"[board.receiver] and [board.log] {both}; log on tx {tx}"
    if gps and log and motors and motors.part in DSHOT_RATES and len(motors.pins) >= _MACHINES:
        yield (
            "beside a GPS, [board.log] needs one of PIO's state machines, and DShot has them all; "
            'remove the log, or set [board.motors] part to "pwm"'
        )


def _pwm_rates_hz(board: BoardSection) -> dict[int, int]:
    rates: dict[int, int] = {}
    if board.motors and board.motors.part == "pwm":
        rates |= dict.fromkeys(board.motors.pins, board.motors.rate_hz)
    if board.servos:
        rates |= dict.fromkeys(board.servos.pins, board.servos.rate_hz)
    if board.beeper and board.beeper.tone_hz:
        rates[board.beeper.pin] = board.beeper.tone_hz
    return rates


def _shared_slices(board: BoardSection) -> Iterator[str]:
    wing_beeper = board.beeper.pin if board.beeper and board.servos else None
    for (pin, hz), (other, other_hz) in combinations(_pwm_rates_hz(board).items(), 2):
        number = pinout.pwm_slice_of(pin)
        if number != pinout.pwm_slice_of(other):
            continue
        if pin % 2 == other % 2:
            yield f"GP{pin} and GP{other} are one output of PWM slice {number}; move one of them"
        elif hz != other_hz:
            yield (
                f"GP{pin} at {hz} Hz and GP{other} at {other_hz} Hz share PWM slice {number}, "
                "which has one rate; move one of them"
            )
        elif wing_beeper in (pin, other):
            yield (
                f"GP{pin} and GP{other} share PWM slice {number}, whose rate a wing's beeper "
                "changes with its pitch; move one of them"
            )


def _part_faults(board: BoardSection, aircraft: Aircraft) -> Iterator[str]:
    control = aircraft.vehicle.airframe.control
    for table in ("imu", "receiver"):
        if not getattr(board, table):
            yield f"[board] needs [board.{table}]"
    yield from _navigation_faults(board, aircraft.vehicle.airframe)
    yield from count_faults(board, aircraft.vehicle)
    yield from _pulse_faults(board, aircraft.vehicle)
    has_key = board.beeper and "variometer" in board.beeper.model_fields_set
    if has_key and not aircraft.vehicle.servo_outputs:
        yield "[board.beeper] variometer is for a wing; leave the key out"
    is_ibus = board.receiver and board.receiver.part == "ibus"
    if is_ibus and max(control.radio.numbers) > CHANNEL_COUNT:
        yield f"[control.radio] uses a channel beyond the {CHANNEL_COUNT} of iBus"


def _navigation_faults(board: BoardSection, airframe: Airframe) -> Iterator[str]:
    if not airframe.control.navigation:
        return
    remedy = "wire one, or set [control] navigation = false"
    if not board.gps:
        yield f"to navigate, it needs [board.gps]; {remedy}"
    for table in ("compass", "barometer"):
        if airframe.is_multirotor and not getattr(board, table):
            yield f"to navigate, a multirotor needs [board.{table}]; {remedy}"


def count_faults(board: BoardSection, vehicle: Vehicle) -> Iterator[str]:
    """Where the pins of the servos or the motors are not one for each that the tick drives."""
    for table, outputs in (("servos", vehicle.servo_outputs), ("motors", vehicle.motor_outputs)):
        wiring = getattr(board, table)
        if wiring and not outputs:
            yield f"the tick of a {vehicle.kind} drives no {table}; remove [board.{table}]"
        elif outputs and not (wiring and len(wiring.pins) == len(outputs)):
            pins = "1 pin" if len(outputs) == 1 else f"{len(outputs)} pins"
            yield f"[board.{table}] needs {pins}, one for each of the tick's {table}"


def _pulse_faults(board: BoardSection, vehicle: Vehicle) -> Iterator[str]:
    pulsed: list[tuple[str, int, int]] = []
    if board.servos and vehicle.servo_outputs:
        pulsed.append(("servos", board.servos.rate_hz, vehicle.longest_pulse_us))
    if board.motors and board.motors.part == "pwm":
        most_us = whole(vehicle.airframe.control.max_pulse_us)
        pulsed.append(("motors", board.motors.rate_hz, most_us))
    for table, rate_hz, longest_us in pulsed:
        if (longest_us + _LEAST_PULSE_GAP_US) * rate_hz > 10**6:
            yield f"[board.{table}] rate_hz leaves no room for a pulse of {longest_us} us; lower it"


def scale_faults(airframe: Airframe) -> list[str]:
    """Where `[control.sensors]` contradicts the range that a part's driver sets."""
    board, sensors = airframe.board, airframe.control.sensors
    scales = board.scales if board else {}
    given = {key: getattr(sensors, key) for key in _TRIMMED if key in scales}
    if board and board.compass:
        # Iron near it may stretch one axis by more than this, but not all three.
        scales["compass_counts_per_ut"] = Fraction(COMPASS_COUNTS_PER_UT)
        given["compass_counts_per_ut"] = sorted(sensors.compass_counts_per_ut)[1]
    return [
        f"[control.sensors] {key} is {value:.4g}, but the part in [board] gives "
        f"{float(scales[key]):.4g}; leave the key out"
        for key, value in given.items()
        if abs(fraction(value) / scales[key] - 1) > _SCALE_TRIM
    ]


def worst_pass_us(board: BoardSection) -> int:
    """With every sensor due, a new page of the log, and an I2C IMU's time on the wire."""
    total_us = _LOOP_US + sum(part.worst_us for part in board.input_parts)
    if board.gps:
        total_us += _NAVIGATION_US
    if board.imu and board.imu.sda is not None:
        total_us += I2C_OVERHEAD_US + SAMPLE_BYTES * I2C_BYTE_US
    if board.servos:
        total_us += _WING_US + (_WING_BEEPER_US if board.beeper else 0)
    is_dshot = board.motors and board.motors.part in DSHOT_RATES
    output_us = _ROTOR_US + (_DSHOT_OUTPUT_US if is_dshot else _PWM_OUTPUT_US)
    return total_us + len(board.output_pins) * output_us + (_BATTERY_US if board.battery else 0)


def _rate_faults(board: BoardSection, aircraft: Aircraft) -> Iterator[str]:
    period_us, pass_us = aircraft.new_block()[PERIOD], worst_pass_us(board)
    if pass_us > period_us:
        yield (
            f"with these parts, a pass can take {pass_us:,} us, and [control] rate_hz leaves "
            f"{period_us:,}; set it to {10**6 // pass_us // 10 * 10} or less"
        )
    code = tick_module(aircraft.tick)
    least = needed_baud(code.PAGE_WORDS, code.LEAST_TICKS, period_us)
    if board.log and board.log.baud < least:
        usual = min((baud for baud in _USUAL_BAUDS if baud >= least), default=least)
        yield f"[board.log] baud is {board.log.baud}, and must be {least} or more; use {usual}"
