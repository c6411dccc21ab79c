"""The benchmark rows for whole ticks: a stretch of flight, and the float baseline's constants."""

from array import array
from typing import Any, NamedTuple

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.source import Function
from bitwing.hil.flight import Flight
from bitwing.hil.scenario import load_scenario
from bitwing.vehicles.bake import bake_flyable
from bitwing_core.baked import BakedAirframe
from bitwing_core.control import air_data, allocation, glider, multirotor
from bitwing_core.control import layout as at

TICK_ROWS = {"quad_tick": ("quad", "hover", 480), "glider_tick": ("glider", "turn", 110)}
TICKS = 100


class Stretch(NamedTuple):
    """The airframe's control block holds the state before the first of the inputs."""

    airframe: BakedAirframe
    tick: Function
    inputs: list[bytes]
    pulses: list[list[int]]


def stretch(name: str, seed: int) -> Stretch:
    """The stick moves part of the way through it."""
    label, scenario, start = TICK_ROWS[name]
    airframe = load_airframe(label)
    baked, tick = bake_flyable(airframe)
    assert tick
    flight = Flight(airframe, baked.control(), load_scenario(scenario), seed)
    blocks = [array("i", moment.block) for moment in flight.fly(start + TICKS + 1, tick)][start:]
    baked.control().block = blocks[0]
    pulses = [list(block[at.PULSES :][: block[at.OUTPUT_COUNT]]) for block in blocks[1:]]
    return Stretch(
        baked, tick, [bytes(block[at.INPUTS : at.CONSTANTS]) for block in blocks[1:]], pulses
    )


def baseline_constants(block: "array[int]", kind: str) -> tuple[dict[str, object], list[Any]]:
    """The baked words as floats, by their names in the baseline, and its state at this moment."""
    half_span = at.ONE * at.ONE / block[at.CHANNEL_GAIN] / 2
    centre = block[at.CHANNEL_CENTRE] / 2
    constants: dict[str, Any] = {
        "CENTRE": centre,
        "LOW": round(centre - half_span),
        "SWITCH": round(centre + half_span / 2),
        "PER_COUNT": 1 / half_span,
        "HALF_PER_COUNT": 0.5 / half_span,
        "RADIO_TIMEOUT": block[at.RADIO_TIMEOUT],
        "TILT_GAIN": block[at.TILT_GAIN] / at.ONE,
        "THINNESS": 16 * 101325 / 28815,
    }
    for sensor, letter, axes, bits in (
        (at.GYRO_SENSOR, "G", "PQR", 16),
        (at.ACCEL_SENSOR, "A", "XYZ", 12),
    ):
        matrix = [
            word / 2 ** (bits + block[sensor + at.SENSOR_SHIFT])
            for word in block[sensor + at.SENSOR_MATRIX :][:9]
        ]
        constants |= {f"{letter}{n}": entry for n, entry in enumerate(matrix)}
        constants["GYRO_JUMP" if letter == "G" else "ACCEL_JUMP"] = block[sensor + at.SENSOR_JUMP]
        for n, axis in enumerate(axes):
            learnt = block[at.BIAS + n] / 2**16 * (letter == "G")
            constants[f"{axis}_BIAS"] = learnt + sum(
                matrix[3 * n + k] * block[sensor + k] for k in range(3)
            )

    def real(start: int, bits: int, count: int = 1) -> list[float]:
        return [word / 2**bits for word in block[start : start + count]]

    state: list[Any] = [
        block[at.LAST_TIME],
        block[at.MODE],
        block[at.RADIO_AGE],
        0,
        0,
        False,
        *block[at.HELD :][:6],
    ]
    state += real(at.STICKS, 12, 4) + real(at.DOWN, 28, 3) + real(at.INTEGRAL, 26, 3)
    own, filters = (_glider if kind == "glider" else _multirotor)(block, real)
    return {f"K.{name}": value for name, value in (constants | own).items()}, state + filters + [
        0.0
    ]


def _multirotor(block: "array[int]", real: Any) -> tuple[dict[str, Any], list[float]]:
    rows = range(allocation.ROTORS, allocation.ALLOCATION_END, allocation.ROTOR_WORDS)
    constants = {
        name: real(getattr(allocation, name), 14)[0]
        for name in ("IDLE_VOLTS", "SPEED_VOLTS", "THRUST_VOLTS", "TOP_SPEED")
    }
    constants |= {
        name: real(getattr(multirotor, name), 12)[0]
        for name in ("MAX_YAW_RATE", "ANGLE_GAIN", "INTEGRAL_GAIN")
    }
    gains = real(multirotor.RATE_GAINS, 14, 3) + real(multirotor.DAMPING_GAINS, 14, 2)
    constants |= dict(
        zip(
            ("ROLL_GAIN", "PITCH_GAIN", "YAW_GAIN", "ROLL_DAMPING", "PITCH_DAMPING"),
            gains,
            strict=True,
        )
    )
    constants |= {
        "MAX_TILT": real(multirotor.MAX_TILT_SINE, 12)[0],
        "TWICE_WEIGHT": real(multirotor.WEIGHT, 13)[0],
        "IDLE": real(allocation.IDLE_THRUST, 14)[0],
        "BATTERY_GAIN": real(allocation.BATTERY_GAIN, 34)[0],
        "POWER_GAIN": real(allocation.POWER_GAIN, 17)[0],
        "MIN_PULSE": block[allocation.MIN_PULSE],
        "PULSE_SPAN": float(block[allocation.PULSE_SPAN]),
        "ROTORS": tuple(tuple(real(row, 14, 4)) for row in rows[:4]),
    }
    return constants, real(at.SLOW_RATE, 16, 2) + real(at.SUPPLY, 22) + real(at.REACH, 14)


def _glider(block: "array[int]", real: Any) -> tuple[dict[str, Any], list[float]]:
    fields = {
        name: index
        for name, index in vars(glider).items()
        if type(index) is int and glider.MAX_BANK_SINE <= index < glider.SERVOS
    }
    constants = {name: real(index, 12)[0] for name, index in fields.items()}
    constants |= {
        name: real(getattr(air_data, name), 12)[0]
        for name in ("PITOT_GAIN", "SPEED_OVER_G", "REFERENCE_LIFT")
    }
    servos = [
        block[glider.SERVOS + n * glider.SERVO_WORDS :][:5] for n in range(block[at.OUTPUT_COUNT])
    ]
    constants |= {
        "MAX_BANK": constants["MAX_BANK_SINE"],
        "PITOT_ZERO": block[air_data.PITOT_ZERO],
        "PER_PRESSURE": real(air_data.PER_PRESSURE, 33)[0],
        "TWICE_SPEED_OVER_G": 2 * constants["SPEED_OVER_G"],
        "HALF_LEAST_SPEED": constants["LEAST_SPEED"] / 2,
        "SPEED_INTEGRAL_GAIN": constants["PITCH_PER_SPEED"] / 8,
        "ELEVATOR_AT_NO_LIFT": constants["TRIM_ELEVATOR"]
        - constants["REFERENCE_LIFT"] * constants["ELEVATOR_PER_LIFT"],
        "STALL_MARGIN": (block[air_data.STALL_ANGLE] - block[air_data.LEAST_ANGLE])
        / 1.5
        * 360
        / 2**28,
        "PER_SLOPE": block[air_data.ANGLE_PER_LIFT] * 360 / 2**15,
        "SERVOS": tuple(
            (*(float(share * servo[4]) for share in servo[:3]), servo[3]) for servo in servos
        ),
    }
    return constants, real(at.SLOW_SPEED, 22) + real(at.LIFT, 22) + real(at.ENERGY, 10) + real(
        at.VARIOMETER, 20
    )
