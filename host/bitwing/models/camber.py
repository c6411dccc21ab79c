"""What camber, built in or from a deflected control, adds to a surface's polar."""

from typing import NamedTuple

from bitwing_core.exact.fix128 import ONE, PI, ZERO, Fix128, atan2
from bitwing_core.exact.polar import Coefficients


class Moment(NamedTuple):
    """A pitching-moment coefficient, nose up, as a straight line in the lift coefficient."""

    at_no_lift: Fix128 = ZERO
    per_lift: Fix128 = ZERO


class Flap(NamedTuple):
    """A hinged control's effects, for each radian that it is lowered."""

    effectiveness: Fix128
    moment_per_rad: Fix128


def thin_aerofoil_flap(chord_share: Fix128) -> Flap:
    """By Glauert's theory, with the moment about the quarter chord."""
    cosine = chord_share * 2 - ONE
    sine = (ONE - cosine * cosine).sqrt()
    return Flap(ONE - (atan2(sine, cosine) - sine) / PI, sine * (cosine - ONE) / 2)


class Camber(NamedTuple):
    """Of the control's effectiveness, `stall_delay` lifts without bringing the stall nearer.

    That part gives `lift_per_rad` instead, whose induced drag is `induced_drag_factor` CL^2.
    """

    chord_m: Fix128 = ZERO
    moment: Moment = Moment()
    moment_per_rad: Fix128 = ZERO
    stall_delay: Fix128 = ZERO
    lift_per_rad: Fix128 = ZERO
    induced_drag_factor: Fix128 = ZERO
    drag_per_square_rad: Fix128 = ZERO

    def flapped(self, plain: Coefficients, deflection_rad: Fix128) -> Coefficients:
        """The polar's coefficients, with the control's own lift and drag."""
        added = self.lift_per_rad * deflection_rad
        lift = plain.lift + added
        induced = self.induced_drag_factor * added * (plain.lift + lift)
        profile = self.drag_per_square_rad * deflection_rad * deflection_rad
        return Coefficients(lift, plain.drag + induced + profile)

    def moment_coefficient(self, polar_lift: Fix128, deflection_rad: Fix128) -> Fix128:
        """Nose up, given the lift coefficient before `flapped`."""
        own = self.moment.at_no_lift + self.moment.per_lift * polar_lift
        return own + self.moment_per_rad * deflection_rad


NO_CAMBER = Camber()
