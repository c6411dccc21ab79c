"""Which of a wing's surfaces move, and the pulses of their servos."""

from bitwing.airframe.fitted import FittedSection
from bitwing.airframe.schema import Airframe
from bitwing.simulation.glide import mixer
from bitwing.vehicles.rounding import whole
from bitwing_core.control.glider.servos import Servo
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

ROLL, PITCH, YAW, FLAP = range(4)


def moving_surfaces(airframe: Airframe) -> dict[str, tuple[int, ...]]:
    """In the order of the outputs, with their shares of the demands."""
    return {name: mix for name, mix in mixer(airframe).items() if any(mix)}


def has_control(airframe: Airframe, axis: int) -> bool:
    """Whether a surface answers this demand."""
    return any(mix[axis] for mix in mixer(airframe).values())


def aileron_shift_rad(airframe: Airframe) -> Fix128:
    """How much nearer to its stall a full demand for roll brings a surface."""
    mixes = mixer(airframe)
    models = (each.model for name, (_, each) in airframe.surfaces.items() if mixes[name][ROLL])
    return max(
        (each.control_effectiveness - each.camber.stall_delay) * each.max_deflection_rad
        for each in models
    )


def most_flap(airframe: Airframe) -> Fix128:
    """The greatest demand for flap. A flaperon keeps half of its travel for roll."""
    flaps = [mix for mix in mixer(airframe).values() if mix[FLAP]]
    if not flaps:
        return ZERO
    return ONE / 2 if any(mix[ROLL] for mix in flaps) else ONE


def servos_of(airframe: Airframe) -> tuple[Servo, ...]:
    """Each moving surface's mix, centre and travel. With no ailerons, the rudder rolls it."""
    moving = moving_surfaces(airframe)
    control = airframe.control
    centres = control.servo_centre_us or (Fix128(1500),) * len(moving)
    travels = control.servo_travel_us or (Fix128(500),) * len(moving)
    if not len(centres) == len(travels) == len(moving):
        raise NoTrim(
            f"servo_centre_us and servo_travel_us need one number each for {', '.join(moving)}"
        )
    rolling = ROLL if has_control(airframe, ROLL) else YAW
    fitted = airframe.fitted or FittedSection()
    servos = []
    for (name, mix), centre, travel in zip(moving.items(), centres, travels, strict=True):
        shares = mix[rolling], mix[PITCH], mix[YAW], mix[FLAP]
        centre += travel * (shares[ROLL] * fitted.roll_trim + shares[PITCH] * fitted.pitch_trim)
        if abs(travel) > centre:
            raise NoTrim(
                f"the servo of {name} would need a pulse below zero; "
                "its servo_travel_us must be no more than its servo_centre_us"
            )
        servos.append(Servo(shares, whole(centre), whole(travel)))
    return tuple(servos)
