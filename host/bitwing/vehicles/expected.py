"""What an airframe's file expects of the aircraft. A log holds it, for `bitwing fit` to test.

The order of each record's fields is part of the log's format.
"""

from typing import Annotated, NamedTuple

from pydantic import Field

from bitwing_core.control.outputs import MAX_OUTPUTS

Number = Annotated[float, Field(gt=-1e7, lt=1e7)]
Positive = Annotated[float, Field(gt=1e-7, lt=1e7)]
Size = Annotated[float, Field(ge=0, lt=1e7)]
Triple = tuple[Number, Number, Number]
Column = Annotated[tuple[Number, ...], Field(min_length=2, max_length=100)]


class Fitted(NamedTuple):
    """The file's own `[fitted]`, which the rest already allows for. Zero is a key left out."""

    mass_ratio: Positive
    thrust_ratio: Positive
    inertia_ratio: tuple[Positive, Positive, Positive]
    drag_ratio: Positive
    centre_shift_m: Triple
    motor_lag_s: Size
    delay_s: Size
    rotor_drag_per_s: Size
    roll_trim: Number
    pitch_trim: Number


class ExpectedRotor(NamedTuple):
    """At the reference thrust: what it lifts, in g, and its torque over that thrust, in metres."""

    lift_g: Positive
    arm_m: Triple


class ExpectedMultirotor(NamedTuple):
    """Thrusts and voltages are as in `DriveSettings`.

    `turning_per_m_s2` gives the angular acceleration from the torque over the reference thrust.
    """

    fitted: Fitted
    rotors: Annotated[tuple[ExpectedRotor, ...], Field(min_length=1, max_length=MAX_OUTPUTS)]
    turning_per_m_s2: tuple[Triple, Triple, Triple]
    min_pulse_us: Size
    span_us: Positive
    idle_volts: Size
    volts_per_speed: Size
    volts_per_thrust: Size
    battery_per_count: Size
    motor_lag_s: Positive
    spin_up_s: Positive
    rotor_drag_per_s: Size
    body_drag_per_m: tuple[Size, Size]


class ExpectedWing(NamedTuple):
    """Speeds, pressures and lifts are ratios to the reference glide's, as in the tick.

    The columns are of trimmed glides, at even steps of lift and a pressure of one. `forwards_g` is
    the force forward, and `parasite_g` the drag that `drag_ratio` multiplies.
    """

    fitted: Fitted
    reference_m_s: Positive
    least_lift: Positive
    stall_lift: Positive
    forwards_g: Column
    drags_g: Column
    elevators: Column
    parasite_g: Size
    elevator_per_rad_s: Number
    elevator_per_thrust_g: Number
    # For each unit of lift, and metre that the centre of mass moves forward.
    elevator_per_m: Number
    lean_per_m: Number
    chord_m: Positive
    has_ailerons: bool
    pitot_zero_counts: Number
    pressure_per_count: Positive


Expected = ExpectedMultirotor | ExpectedWing
