"""From the demands to the pulses. Conventional, elevon and V-tail differ only in their shares."""

from typing import NamedTuple

from bitwing_core.control.glider.records import Motor, Surfaces
from bitwing_core.control.outputs import Outputs
from bitwing_core.fixed.functions import clamp
from bitwing_core.fixed.vector import dot


class Servo(NamedTuple):
    """`shares` are of the roll, pitch, yaw and flap demands. A negative travel reverses it."""

    shares: tuple[int, int, int, int]
    centre_us: int
    travel_us: int


class Servos(NamedTuple):
    """The motors' pulses follow the servos'."""

    servos: tuple[Servo, ...]
    motor_count: int
    min_pulse_us: int
    max_pulse_us: int


def mix_servos(surfaces: Surfaces, motor: Motor, outputs: Outputs, settings: Servos) -> None:
    """Sets the pulses, in microseconds."""
    demands = (*surfaces.demand, surfaces.flap)
    servos_us = [
        centre_us + clamp(dot(shares, demands), -1, 1) * travel_us
        for shares, centre_us, travel_us in settings.servos
    ]
    span_us = settings.max_pulse_us - settings.min_pulse_us
    motor_us = settings.min_pulse_us + motor.throttle * span_us
    outputs.set_pulses(servos_us + [motor_us] * settings.motor_count)
