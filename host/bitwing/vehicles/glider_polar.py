"""The glides of a wing's exact model, as the curves that its tick looks up."""

from collections.abc import Sequence
from typing import NamedTuple

from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.models.curves import interpolate
from bitwing.physics.arrays import FixArray
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN
from bitwing.simulation.glide import Glide, Glider, through_air
from bitwing.units import PI
from bitwing.vehicles.glider_mixing import most_flap
from bitwing.vehicles.rounding import require, rounded, short
from bitwing_core.control.glider.air_data import LEAST_VANE_LIFT
from bitwing_core.control.glider.records import Curve, Polar
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# Shares of the way from no lift to the stall: the most for the reference glide, and in any flight.
REFERENCE_SHARE, PROTECTED_SHARE = Fix128("0.6"), Fix128("0.78")
_GLIDES, _CELLS = 32, 16
_SLOWEST, _FASTEST = Fix128("0.7"), Fix128("1.5")
# A curve that went further would be too coarse near the stall.
_LEAST_LEAN = Fix128("-1.2")
_WING_KEYS = "the wing's aspect_ratio, incidence_deg and aerofoil"


class Point(NamedTuple):
    """A glide, at a pressure of one. `lean` is the forward part of the force over its `lift`."""

    lift: Fix128
    lean: Fix128
    drag_g: Fix128
    wing_deg: Fix128
    glide: Glide


class Glides:
    """At sea level. Raises `NoTrim` for an aircraft that is unstable or cannot glide."""

    def __init__(self, airframe: Airframe) -> None:
        self.airframe = airframe
        self.model = model = Glider(airframe, SEA_LEVEL_AIR)
        if fault := model.fault():
            raise NoTrim(fault)
        self.reference = model.short_of(REFERENCE_SHARE, model.best())
        speed_m_s = self.reference.speed_m_s
        require(speed_m_s, "3.3", "70", "a best glide speed, in m/s,", "mass_kg and each area_m2")
        # An elevon that is raised to trim takes lift away, so a flying wing dives below "no lift".
        shares = (Fix128(n) / _GLIDES for n in range(-_GLIDES // 4, _GLIDES + 1))
        points = [self.point(self.model.angle_rad(share)) for share in shares]
        lifting = next((n for n, each in enumerate(points) if each.lift > 0), 0)
        points = points[max(lifting - 1, 0) :]
        self.points = _rising(points, "lift")
        require(self.points[-1].lift, "1.05", "4", "a lift at the stall, in weights,", _WING_KEYS)
        self.reference_point = self.point_of(self.reference)
        self.protected = self.point(self.model.angle_rad(PROTECTED_SHARE))

    def point(self, angle_rad: Fix128, flap: Fix128 = ZERO) -> Point:
        """The glide at this angle of attack of the body."""
        return self.point_of(self.model.at(angle_rad, flap))

    def point_of(self, glide: Glide) -> Point:
        """This glide, against the reference."""
        angle_rad = glide.angle_of_attack_rad
        force = (self.reference.speed_m_s / glide.speed_m_s) ** 2
        sine, cosine = (angle_rad - glide.descent_rad).sin_cos()
        flow = self.model.wing.model.cross_flow(through_air(angle_rad, ONE), ORIGIN, ONE, ZERO)
        return Point(
            lift=force * cosine,
            lean=sine / max(cosine, ONE / 8),
            drag_g=force * glide.descent_rad.sin_cos()[0],
            wing_deg=Fix128(fraction(flow.angle_of_attack_rad) * 180 / PI),
            glide=glide,
        )

    def at_lift(self, lift: Fix128, values: Sequence[Fix128]) -> Fix128:
        """Between these, of which there is one for each of `points`."""
        return interpolate(FixArray(each.lift for each in self.points), FixArray(values), lift)

    def drag_g(self, speed: Fix128, load_g: Fix128 = ONE) -> Fix128:
        """At this speed, as a ratio to the reference glide's."""
        return self.at_lift(load_g / speed**2, [each.drag_g for each in self.points]) * speed**2

    def sink_m_s(self, speed: Fix128, load_g: Fix128 = ONE) -> Fix128:
        """In still air, at the same."""
        return self.drag_g(speed, load_g) * speed * self.reference.speed_m_s

    @property
    def rad_per_lift(self) -> Fix128:
        """Between the reference glide and the protected one."""
        reference = self.reference_point
        rise_rad = self.protected.glide.angle_of_attack_rad - reference.glide.angle_of_attack_rad
        return rise_rad / (self.protected.lift - reference.lift)

    def per_flap(self) -> tuple[Fix128, Fix128]:
        """What a unit of flap changes at the same lift: the elevator, and the angle in degrees."""
        flap = most_flap(self.airframe)
        if not flap:
            return ZERO, ZERO
        lowered = self.point(self.model.angle_rad(ONE / 4), flap)
        elevator = self.at_lift(lowered.lift, [each.glide.elevator for each in self.points])
        wing_deg = self.at_lift(lowered.lift, [each.wing_deg for each in self.points])
        return (lowered.glide.elevator - elevator) / flap, (lowered.wing_deg - wing_deg) / flap

    def polar(self) -> Polar:
        """The tick's record."""
        points = self.points
        lifts = [each.lift for each in points]
        vane = _rising([each for each in points if each.lift > 0], "lean")
        leans, leaning_lifts = [each.lean for each in vane], [each.lift for each in vane]
        least_lean = self.at_lift(Fix128(str(LEAST_VANE_LIFT)), [each.lean for each in points])
        least_lean = max(least_lean, _LEAST_LEAN)
        if len(vane) < 2 or least_lean >= leans[-1]:
            raise NoTrim(f"its drag grows faster than its lift; check {_WING_KEYS}")
        by_speed = sorted(
            (each.glide.speed_m_s / self.reference.speed_m_s, _pitch_sine(each.glide))
            for each in points
        )
        speeds, pitches = zip(*by_speed, strict=True)
        return Polar(
            reference_m_s=short(self.reference.speed_m_s),
            stall_lift=rounded(lifts[-1]),
            protected_lift=rounded(self.protected.lift),
            angles_deg=_curve(lifts, [each.wing_deg for each in points], lifts[0], lifts[-1]),
            drags_g=_curve(lifts, [each.drag_g for each in points], lifts[0], lifts[-1]),
            lifts=_curve(leans, leaning_lifts, least_lean, leans[-1], 4 * _CELLS),
            pitches=_curve(speeds, pitches, _SLOWEST, _FASTEST, _CELLS // 2),
            deg_per_flap=rounded(self.per_flap()[1], 8),
            no_lift_rad=rounded(self.reference.angle_of_attack_rad - self.rad_per_lift),
            rad_per_lift=rounded(self.rad_per_lift),
        )


def _pitch_sine(glide: Glide) -> Fix128:
    return (glide.angle_of_attack_rad - glide.descent_rad).sin_cos()[0]


def _rising(points: Sequence[Point], field: str) -> list[Point]:
    """Those in which this field is above that of all before them."""
    kept = [points[0]]
    for each in points[1:]:
        if getattr(each, field) > getattr(kept[-1], field):
            kept.append(each)
    return kept


def _curve(
    xs: Sequence[Fix128], ys: Sequence[Fix128], first: Fix128, last: Fix128, cells: int = _CELLS
) -> Curve:
    knots, values = FixArray(xs), FixArray(ys)
    even = (first + (last - first) * n / cells for n in range(cells + 1))
    return Curve(
        rounded(first, 14),
        rounded(last, 14),
        tuple(rounded(interpolate(knots, values, x), 14) for x in even),
    )
