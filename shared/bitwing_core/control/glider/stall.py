"""How near a wing is to the stall, by the most cautious measure of its lift."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.lift import LEAST_REACH, MOST_REACH, Elevator, Forces, Lifts
from bitwing_core.control.glider.pitot import Reading
from bitwing_core.control.glider.records import STEP, Launch, Polar, Surfaces
from bitwing_core.control.glider.variometer import Variometer
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import lookup
from bitwing_core.fixed.words import Between

# It warns beyond this share of the stall's lift, and for at least this long.
WARNING_SHARE, WARNING_US = 0.92, 300_000
# A reach that is too small could stall it, so it rises faster than it falls.
RISING_PER_S, FALLING_PER_S, TRUSTING_PER_S = 1, 0.25, 0.3
# With no pitot, only a sink shows that it glides, and is not held in a hand.
GLIDING_M_S = -0.15
LEAST_LEARNT_LIFT = 0.4


class StallSettings(NamedTuple):
    """The share of the lift that a centre of mass a little further back would add."""

    doubt: float


class Wing(State):
    """Without `margin_is_known`, which needs a sound pitot, the margin is zero."""

    angle_of_attack_deg: Annotated[float, Real(-180, 180, step=2e-3, within=0.2)]
    stall_margin_deg: Annotated[float, Real(0, 360, step=2e-3)]
    margin_is_known: bool
    stall_warning: bool
    warning_us: Annotated[int, Between(0, WARNING_US)]


class Lift(NamedTuple):
    """The greater of the vane's and the pitot's or, with neither, the elevator's."""

    measured: float


def estimate_angle_of_attack(
    wing: Wing,
    lifts: Lifts,
    pitot: Reading,
    surfaces: Surfaces,
    flight: Flight,
    launch: Launch,
    clock: Clock,
    polar: Polar,
) -> Lift:
    """Sets the angle and the margin, in degrees, and the warning."""
    measured = lifts.vane
    if pitot.is_believed:
        by_pitot = coarse(lifts.load_g * lifts.per_pressure, STEP)
        measured = max(by_pitot, measured) if lifts.has_vane else by_pitot
    angles = polar.angles_deg
    angle_deg = lookup(angles.table, lifts.cautious(measured))
    wing.angle_of_attack_deg = angle_deg + surfaces.flap * polar.deg_per_flap
    is_flying = flight.aloft and not launch.is_thrown
    wing.margin_is_known = pitot.is_believed and is_flying
    wing.stall_margin_deg = max(angles.values[-1] - angle_deg, 0) if wing.margin_is_known else 0

    is_near = is_flying and max(measured, lifts.elevator) > WARNING_SHARE * polar.stall_lift
    wing.warning_us = WARNING_US if is_near else max(wing.warning_us - clock.step_us, 0)
    wing.stall_warning = wing.warning_us > 0
    return Lift(measured)


def learn_elevator(
    elevator: Elevator,
    forces: Forces,
    lifts: Lifts,
    lift: Lift,
    pitot: Reading,
    variometer: Variometer,
    flight: Flight,
    launch: Launch,
    clock: Clock,
    settings: StallSettings,
) -> None:
    """Learns in a glide, and anew after each launch. The vane alone never lowers it below one."""
    is_gliding = flight.aloft and variometer.variometer_m_s < GLIDING_M_S
    if launch.is_thrown:
        elevator.reach = 1
        elevator.doubt = settings.doubt
    elif is_gliding and lifts.has_vane and forces.trimmed_lift > LEAST_LEARNT_LIFT:
        excess = clamp(lift.measured - lifts.elevator, -0.5, 0.5)
        per_s = RISING_PER_S if excess > 0 else FALLING_PER_S
        if excess > 0 or pitot.is_believed or elevator.reach > 1:
            reach = elevator.reach + coarse(excess * per_s, STEP) * clock.step_s
            elevator.reach = clamp(reach, LEAST_REACH, MOST_REACH)
        elevator.doubt -= coarse(elevator.doubt, STEP / 4) * clock.lag(TRUSTING_PER_S)
