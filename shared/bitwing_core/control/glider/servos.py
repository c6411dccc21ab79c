"""From the demands to the servos' pulses. Conventional, elevon and V-tail differ only in shares."""

from typing import NamedTuple

from bitwing_core.control.glider.laws import Surfaces
from bitwing_core.control.outputs import Outputs
from bitwing_core.fixed.functions import clamp
from bitwing_core.fixed.vector import dot

MAX_SERVOS = 6


class Servo(NamedTuple):
    """`shares` are of the roll, pitch and yaw demands. A negative travel reverses it."""

    shares: tuple[int, int, int]
    centre_us: int
    travel_us: int


class Servos(NamedTuple):
    servos: tuple[Servo, ...]


def mix_servos(surfaces: Surfaces, outputs: Outputs, settings: Servos) -> None:
    """Sets the pulses, in microseconds."""
    outputs.set_pulses(
        [
            centre_us + clamp(dot(shares, surfaces.demand), -1, 1) * travel_us
            for shares, centre_us, travel_us in settings.servos
        ]
    )
