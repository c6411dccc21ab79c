"""A finite wing's lift and drag coefficients at any angle: attached, stalling or a flat plate."""

from typing import NamedTuple

from bitwing_core.exact import errors
from bitwing_core.exact.fix128 import HALF_PI, ONE, PI, TWO_PI, ZERO, Fix128


class Coefficients(NamedTuple):
    """Of lift and drag, on the surface's area."""

    lift: Fix128
    drag: Fix128


class Polar(NamedTuple):
    """Constants derived once. The stall angles count from the zero-lift angle."""

    lift_slope_per_rad: Fix128
    induced_drag_factor: Fix128
    zero_lift_angle_rad: Fix128
    zero_lift_drag: Fix128
    stall_angle_rad: Fix128
    stall_transition_rad: Fix128
    at_stall: Coefficients
    at_separation: Coefficients

    def coefficients(self, angle_of_attack_rad: Fix128) -> Coefficients:
        """Of lift and drag, at any angle round the circle."""
        angle = wrap_angle(angle_of_attack_rad - self.zero_lift_angle_rad)
        past_stall = abs(angle) - self.stall_angle_rad
        if past_stall <= ZERO:
            lift = self.lift_slope_per_rad * angle
            return _attached(lift, self.induced_drag_factor, self.zero_lift_drag)
        if past_stall >= self.stall_transition_rad:
            return _flat_plate(angle, self.zero_lift_drag)
        separated = past_stall / self.stall_transition_rad
        attached = ONE - separated
        lift = attached * self.at_stall.lift + separated * self.at_separation.lift
        drag = attached * self.at_stall.drag + separated * self.at_separation.drag
        return Coefficients(-lift if angle < ZERO else lift, drag)

    def working_range_rad(self) -> tuple[Fix128, Fix128]:
        """The angles of attack of no lift and of most lift."""
        return self.zero_lift_angle_rad, self.zero_lift_angle_rad + self.stall_angle_rad

    def corners_rad(self) -> list[Fix128]:
        """The angles of attack at which the curves bend sharply."""
        stall, separation = self.stall_angle_rad, self.stall_angle_rad + self.stall_transition_rad
        return [
            self.zero_lift_angle_rad + angle for angle in (-separation, -stall, stall, separation)
        ]


def finite_wing_polar(
    aspect_ratio: Fix128,
    oswald_efficiency: Fix128,
    section_lift_slope_per_rad: Fix128,
    zero_lift_angle_rad: Fix128,
    stall_angle_rad: Fix128,
    stall_transition_rad: Fix128,
    zero_lift_drag: Fix128,
) -> Polar:
    """A section's lift slope reduced for this aspect ratio, with induced drag and a stall."""
    if aspect_ratio <= ZERO:
        raise errors.NonPositiveAspectRatio("aspect_ratio must be above zero")
    if not ZERO < oswald_efficiency <= ONE:
        raise errors.OswaldEfficiencyOutOfRange("oswald_efficiency must be above 0 and at most 1")
    if section_lift_slope_per_rad <= ZERO:
        raise errors.NonPositiveLiftSlope("section_lift_slope_per_rad must be above zero")
    if not ZERO < stall_angle_rad < HALF_PI:
        raise errors.StallAngleOutOfRange("the stall angle must lie between 0 and 90 degrees")
    if not ZERO < stall_transition_rad < HALF_PI - stall_angle_rad:
        raise errors.StallTransitionOutOfRange(
            "the stall transition must be above zero, and with the stall angle below 90 degrees"
        )
    if zero_lift_drag < ZERO:
        raise errors.NegativeZeroLiftDrag("zero_lift_drag_coefficient must be zero or more")

    # Prandtl's lifting line.
    span_factor = PI * oswald_efficiency * aspect_ratio
    slope = section_lift_slope_per_rad / (ONE + section_lift_slope_per_rad / span_factor)
    induced = ONE / span_factor
    at_stall = _attached(slope * stall_angle_rad, induced, zero_lift_drag)
    at_separation = _flat_plate(stall_angle_rad + stall_transition_rad, zero_lift_drag)
    if at_separation.lift >= at_stall.lift:
        raise errors.NoLiftLossAtStall(
            "lift would not fall at the stall: raise the stall angle or narrow the transition"
        )
    return Polar(
        slope,
        induced,
        zero_lift_angle_rad,
        zero_lift_drag,
        stall_angle_rad,
        stall_transition_rad,
        at_stall,
        at_separation,
    )


def _attached(lift: Fix128, induced_drag_factor: Fix128, zero_lift_drag: Fix128) -> Coefficients:
    return Coefficients(lift, zero_lift_drag + induced_drag_factor * lift * lift)


def _flat_plate(angle_rad: Fix128, zero_lift_drag: Fix128) -> Coefficients:
    sine, cosine = angle_rad.sin_cos()
    lift, drag = sine * cosine, sine * sine
    return Coefficients(lift + lift, zero_lift_drag + drag + drag)


def wrap_angle(angle_rad: Fix128) -> Fix128:
    """The same direction in [-pi, pi)."""
    if -PI <= angle_rad < PI:
        return angle_rad
    return angle_rad - ((angle_rad + PI) / TWO_PI).floor() * TWO_PI
