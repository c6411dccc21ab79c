"""All the settings of a wing's tick."""

from typing import Any

from bitwing.airframe.radio import WING_MODES
from bitwing.airframe.schema import Airframe
from bitwing.models.protocol import clamp
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.vehicles.glider_gains import derivatives_of, pitch_gains, roll_gains, trim_of
from bitwing.vehicles.glider_mixing import most_flap
from bitwing.vehicles.glider_motor import power_of
from bitwing.vehicles.glider_polar import Glides
from bitwing.vehicles.glider_route import route_records
from bitwing.vehicles.rounding import gain, require, rounded, short, whole
from bitwing_core.control.glider.guidance import GuidanceSettings
from bitwing_core.control.glider.lift import Airspeed, Elevator
from bitwing_core.control.glider.pitot import PitotSettings
from bitwing_core.control.glider.records import Trim
from bitwing_core.control.glider.servos import Servos
from bitwing_core.control.glider.stall import StallSettings
from bitwing_core.control.glider.supervision import SupervisorSettings
from bitwing_core.control.outputs import Outputs
from bitwing_core.exact.fix128 import ONE, Fix128

# How far behind the file's the centre of mass may truly be, in chords.
_CENTRE_DOUBT = Fix128("0.03")
# How far out its dynamic pressure may be with no pitot.
_SPEED_DOUBT = Fix128("0.25")
# The mean gust that it allows for until it has felt the air.
_LIKELY_GUST_M_S = Fix128("0.3")
# At speed a pitot's noise counts for less, and so it is followed more closely.
_PITOT_RAD_PER_M, _PITOT_BANDWIDTHS_RAD_S = Fix128("1.25"), (Fix128(12), Fix128(25))


def glider_records(glides: Glides, servos: Servos) -> list[Any]:
    """Raises `NoTrim` for one that the tick could not control."""
    airframe = glides.airframe
    control = airframe.control
    found, power = derivatives_of(glides), power_of(glides)
    speed_m_s = glides.reference.speed_m_s
    trim = trim_of(glides, found, power.pitch_per_thrust_g)
    doubt = _doubt(glides, trim)
    rolling = roll_gains(glides, found)
    at_rest = Outputs()
    centres_us = [servo.centre_us for servo in servos.servos]
    at_rest.set_pulses(centres_us + [servos.min_pulse_us] * servos.motor_count)
    low, middle, high = map(rounded, control.radio.mode.flaps)
    return [
        glides.polar(),
        _pitot(airframe, speed_m_s),
        trim,
        pitch_gains(glides, found),
        rolling,
        StallSettings(doubt),
        Elevator(doubt=doubt),
        Airspeed(roughness=rounded(_LIKELY_GUST_M_S / speed_m_s)),
        SupervisorSettings(
            control.radio.mode.numbered(WING_MODES, control.navigation), bool(servos.motor_count)
        ),
        GuidanceSettings(
            max_bank_sine=rounded(control.max_tilt_rad.sin_cos()[0]),
            max_climb_m_s=rounded(min(control.max_climb_m_s, power.best_climb_m_s)),
            max_descent_m_s=rounded(control.max_climb_m_s),
            flaps=(low, middle, high),
            most_flap=rounded(most_flap(airframe)),
        ),
        *power.records,
        *(route_records(glides, rolling) if control.navigation else ()),
        servos,
        at_rest,
    ]


def _doubt(glides: Glides, trim: Trim) -> float:
    """The share of its lift that it holds back while only its elevator measures that.

    With a tail, much of the elevator goes to the rate of pitch, which a load gives only by the
    speed. Under power that may be misjudged in any gust.
    """
    doubt = _CENTRE_DOUBT / glides.model.static_margin
    if glides.airframe.rotor:
        turning = abs(Fix128(trim.per_rad_s)) * STANDARD_GRAVITY_M_S2 / glides.reference.speed_m_s
        doubt += Fix128(rounded(_SPEED_DOUBT * turning / (turning + Fix128(trim.per_lift)), 5))
    return gain(doubt, ONE / 2)


def _pitot(airframe: Airframe, speed_m_s: Fix128) -> PitotSettings:
    sensors = airframe.control.sensors
    counts = SEA_LEVEL_AIR.density_kg_m3 * speed_m_s**2 / 2 * sensors.pitot_counts_per_pa
    require(
        2 * counts + sensors.pitot_zero_counts,
        "-32768",
        "32767",
        "the pitot's reading in a fast glide to be",
        "pitot_counts_per_pa and pitot_zero_counts",
    )
    bandwidth = clamp(speed_m_s * _PITOT_RAD_PER_M, *_PITOT_BANDWIDTHS_RAD_S)
    return PitotSettings(whole(sensors.pitot_zero_counts), short(1 / counts), rounded(bandwidth, 0))
