"""What `flash` leaves on a board for `bitwing check`: how the file says that it is built."""

import math
from typing import Any

from pydantic import BaseModel

from bitwing.airframe.parts import COMPASS_COUNTS_PER_UT
from bitwing.airframe.radio import CHANNEL_NAMES
from bitwing.airframe.schema import Airframe
from bitwing.physics.vector import Vector

Triple = tuple[float, float, float]
# A motor within this share of its distance from an axis is on it.
_ON_AXIS = 0.15


class Channel(BaseModel):
    number: int
    reversed: bool
    trim_counts: float


class Motor(BaseModel):
    """`place` is in words, such as "front right". `spin` is as `seen_from` its thrust's side."""

    position_m: Triple
    place: str
    spin: str
    seen_from: str = "above"


class Setup(BaseModel):
    """The keys of `[control.sensors]` have their own names. With no `[board]`, no part is known."""

    name: str
    rate_hz: float
    mounting_deg: Triple
    gyro_counts_per_deg_s: float
    gyro_bias_counts: Triple
    accel_counts_per_g: float
    accel_bias_counts: Triple
    battery_counts_per_v: float
    pitot_counts_per_pa: float
    pitot_zero_counts: float
    compass_mounting_deg: Triple
    compass_bias_counts: Triple
    compass_counts_per_ut: Triple
    compass_part_counts_per_ut: float
    has_gps: bool
    channel_low_counts: float
    channel_high_counts: float
    channels: dict[str, Channel]
    min_pulse_us: int
    max_pulse_us: int
    motors: list[Motor]
    motor_part: str
    motor_pins: list[int]


def setup_of(airframe: Airframe) -> Setup:
    """For an airframe that has a tick."""
    control, sensors, radio = airframe.control, airframe.control.sensors, airframe.control.radio
    scales: dict[str, Any] = {
        key: _floats(value) if isinstance(value, Vector) else float(value) for key, value in sensors
    }
    for key in ("mounting", "compass_mounting"):
        scales[f"{key}_deg"] = [round(math.degrees(each), 6) for each in scales.pop(f"{key}_rad")]
    channels = zip(CHANNEL_NAMES, radio.channels, radio.numbers, strict=True)
    rotors = [each.model for kind in airframe.rotors.values() for each in kind]
    mounts = [mount for section in airframe.rotor.values() for mount in section.mounts]
    board = airframe.board
    wiring = board and board.motors
    return Setup(
        name=airframe.name,
        rate_hz=float(control.rate_hz),
        channels={
            name: Channel(
                number=number, reversed=each.reversed, trim_counts=float(each.trim_counts)
            )
            for name, each, number in channels
        },
        min_pulse_us=int(control.min_pulse_us),
        max_pulse_us=int(control.max_pulse_us),
        motors=[
            Motor(
                position_m=_floats(rotor.position_m),
                place=_place(rotor.position_m),
                spin=mount.spin,
                seen_from=_side(mount.thrust_axis),
            )
            for rotor, mount in zip(rotors, mounts, strict=True)
        ],
        motor_part=wiring.part if wiring else "",
        motor_pins=wiring.pins if wiring else [],
        compass_part_counts_per_ut=COMPASS_COUNTS_PER_UT if board and board.compass else 0,
        has_gps=bool(board.gps) if board else control.navigation,
        **scales,
    )


def _floats(vector: Vector) -> Triple:
    return float(vector.x), float(vector.y), float(vector.z)


def _side(thrust_axis: Vector) -> str:
    """The side of the aircraft that it points to most nearly."""
    forward, right, down = _floats(thrust_axis)
    sides = {"above": -down, "below": down, "the front": forward, "behind": -forward}
    sides |= {"the right": right, "the left": -right}
    return max(sides, key=sides.__getitem__)


def _place(position_m: Vector) -> str:
    forward, right, _ = _floats(position_m)
    least = _ON_AXIS * math.hypot(forward, right)
    sides = (forward, "front", "rear"), (right, "right", "left")
    words = [plus if value > 0 else minus for value, plus, minus in sides if abs(value) > least]
    return f"{' '.join(words) or 'middle'} ({1000 * forward:.0f}, {1000 * right:.0f} mm)"
