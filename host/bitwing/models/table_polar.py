"""A measured aerofoil as a finite wing's lift and drag over the whole circle."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.curves import blend, bracket, check_points
from bitwing.physics.arrays import FixArray
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import HALF_PI, ONE, PI, TWO_PI, ZERO, Fix128
from bitwing_core.exact.polar import Coefficients, wrap_angle
from bitwing_core.flight.polar import CELLS, MAX_SPLITS

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

DEGREE = PI / 180
# A knot is dropped if the line through its neighbours passes this near.
LIFT_TOLERANCE = Fix128("0.002")
DRAG_TOLERANCE = Fix128("0.0002")
# Two knots to each cell of the baked table.
_GRID = [PI * step / CELLS for step in range(1, CELLS + 1)]
# Trailing edge first, an aerofoil gives about this share of its lift.
_REVERSED_LIFT = Fix128("0.7")
_HIGHEST_STALL_RAD = DEGREE * 25


class Point(NamedTuple):
    angle_rad: Fix128
    lift: Fix128
    drag: Fix128


class SectionData(NamedTuple):
    """An aerofoil's points, by rising angle, and if they are known its quarter-chord moments."""

    points: Sequence[Point]
    reynolds: Fix128 | None = None
    moments: Sequence[Fix128] = ()

    def peak(self) -> Point:
        """The point of most lift, short of the second rise that a stalled plate has."""
        early = [point for point in self.points if abs(point.angle_rad) <= _HIGHEST_STALL_RAD]
        return max(early or self.points, key=lambda point: point.lift)


class TablePolar(NamedTuple):
    """Build one with `table_polar`. Straight lines between knots, from -pi to pi."""

    angles_rad: FixArray
    lift: FixArray
    drag: FixArray
    stall_rad: Fix128

    def coefficients(self, angle_of_attack_rad: Fix128) -> Coefficients:
        low, high, share = bracket(self.angles_rad, wrap_angle(angle_of_attack_rad))
        lift = blend(self.lift[low], self.lift[high], share)
        return Coefficients(lift, blend(self.drag[low], self.drag[high], share))

    def working_range_rad(self) -> tuple[Fix128, Fix128]:
        """The angles of attack of no lift and of most lift."""
        knots = [k for k in zip(self.angles_rad, self.lift, strict=True) if k[0] <= self.stall_rad]
        for (high, above), (low, below) in pairwise(reversed(knots)):
            if below <= 0 < above:
                return blend(low, high, below / (below - above)), self.stall_rad
        return ZERO, self.stall_rad

    def corners_rad(self) -> list[Fix128]:
        return list(self.angles_rad)


def nearest_sections(
    sections: Sequence[SectionData], reynolds: "Number | None"
) -> tuple[int, int, Fix128]:
    """The sections on either side of a Reynolds number, and the share between by logarithm."""
    known = [section.reynolds for section in sections if section.reynolds]
    if len(sections) == 1 and (reynolds is None or not known):
        return 0, 0, ZERO
    if len(known) < len(sections) or not known:
        raise InvalidTable("each of several polars needs its own Reynolds number")
    check_points(known)
    span = " to ".join(dict.fromkeys(f"{end:,.0f}" for end in (known[0], known[-1])))
    if reynolds is None:
        raise InvalidTable(f"the polars are at Reynolds numbers of {span}; choose with reynolds")
    if not known[0] / 2 <= Fix128(reynolds) <= known[-1] * 2:
        raise InvalidTable(
            f"a Reynolds number of {Fix128(reynolds):,.0f} is more than a factor of two from the "
            f"polars' {span}; add a polar nearer to it"
        )
    low, high, share = bracket(FixArray(each.log() for each in known), Fix128(reynolds).log())
    return low, high if share else low, share


def table_polar(
    sections: Sequence[SectionData],
    reynolds: "Number | None" = None,
    aspect_ratio: "Number | None" = None,
    oswald_efficiency: "Number" = 1,
    thin: bool = True,
    max_drag_coefficient: "Number | None" = None,
) -> TablePolar:
    """With no aspect ratio, the aerofoil itself. `thin` keeps only knots that can be baked."""
    span = None if aspect_ratio is None else Fix128(aspect_ratio)
    if (span is not None and span <= 0) or not 0 < Fix128(oswald_efficiency) <= 1:
        raise InvalidTable("aspect_ratio must be above 0, and oswald_efficiency in (0, 1]")
    induced = 1 / (PI * span * oswald_efficiency) if span else ZERO
    # Viterna and Corrigan's drag at 90 degrees.
    most_drag = Fix128("1.11") + Fix128("0.018") * min(span or Fix128(50), Fix128(50))
    if max_drag_coefficient is not None:
        most_drag = Fix128(max_drag_coefficient)
    low, high, share = nearest_sections(sections, reynolds)
    a, b = (_whole(sections[at], induced, most_drag) for at in (low, high))
    points = [
        Point(angle, *map(blend, a.coefficients(angle), b.coefficients(angle), (share, share)))
        for angle in sorted({*a.angles_rad, *b.angles_rad})
    ]
    stall_rad = blend(a.stall_rad, b.stall_rad, share)
    return _from_points(_thinned(points, stall_rad) if thin else points, stall_rad)


def _from_points(points: Sequence[Point], stall_rad: Fix128) -> TablePolar:
    angles, lift, drag = (FixArray(column) for column in zip(*points, strict=True))
    return TablePolar(angles, lift, drag, stall_rad)


def _whole(section: SectionData, induced: Fix128, most_drag: Fix128) -> TablePolar:
    check_points([point.angle_rad for point in section.points])
    points = _on_wing(_reflected(list(section.points)), induced)
    if len(points) < 3 or points[0].angle_rad > -DEGREE / 2 or points[-1].angle_rad < DEGREE / 2:
        raise InvalidTable(
            "a polar needs more angles to be extended to the full circle; "
            "run it from below zero to past the stall"
        )
    least_drag = min(point.drag for point in points)
    upper = _extension(points, most_drag, least_drag)
    lower = _flipped(_extension(_flipped(points), most_drag, least_drag))
    inner = [point for point in points if abs(point.angle_rad) < PI - DEGREE / 100]
    whole = [*lower, *inner, *upper]
    # The two ends are one direction.
    first, last = (lower or points)[0], (upper or points)[-1]
    end = Point(PI, (first.lift + last.lift) >> 1, (first.drag + last.drag) >> 1)
    whole = [end._replace(angle_rad=-PI), *(p for p in whole if abs(p.angle_rad) < PI), end]
    peak = section.peak()
    return _from_points(whole, peak.angle_rad + peak.lift * induced)


def _flipped(points: Sequence[Point]) -> list[Point]:
    return [Point(-angle, -lift, drag) for angle, lift, drag in reversed(points)]


def _reflected(points: list[Point]) -> list[Point]:
    """Data that stop short of the negative stall go on as the positive side does, upside down."""
    first = points[0]
    if first.angle_rad < DEGREE * -6:
        return points
    pivot = max(first.angle_rad, ZERO) * 2
    beyond = [point for point in points if pivot - point.angle_rad < first.angle_rad - DEGREE / 20]
    lift, drag = _from_points(points, ZERO).coefficients(pivot - first.angle_rad)
    return [
        Point(
            pivot - p.angle_rad, first.lift + lift - p.lift, first.drag + max(p.drag - drag, ZERO)
        )
        for p in reversed(beyond)
    ] + points


def _on_wing(points: list[Point], induced: Fix128) -> list[Point]:
    """Prandtl's lifting line: the same lift at a higher angle, and with induced drag."""
    angles = [point.angle_rad + point.lift * induced for point in points]
    middle = min(range(len(points)), key=lambda at: abs(points[at].angle_rad))
    # A sharp stall would fold the curve back on itself, so each step keeps half its width.
    for way, end in ((1, len(points)), (-1, -1)):
        for at in range(middle + way, end, way):
            least = angles[at - way] + (points[at].angle_rad - points[at - way].angle_rad) / 2
            angles[at] = max(angles[at], least) if way > 0 else min(angles[at], least)
    return [
        Point(angle, lift, drag + induced * lift * lift)
        for angle, (_, lift, drag) in zip(angles, points, strict=True)
    ]


def _extension(points: Sequence[Point], most_drag: Fix128, least_drag: Fix128) -> list[Point]:
    """Viterna's curves from the last point up to 90 degrees, and their mirror image to 180."""
    # The curves cannot be matched to a point near 90 degrees.
    anchors = [point for point in points if ZERO < point.angle_rad <= DEGREE * 60]
    anchor = anchors[-1] if anchors else Point(DEGREE * 45, most_drag / 2, most_drag / 2)
    sine, cosine = anchor.angle_rad.sin_cos()
    lift_term = (anchor.lift - most_drag * sine * cosine) * sine / (cosine * cosine)
    drag_term = (anchor.drag - most_drag * sine * sine) / cosine

    def at(angle: Fix128) -> Point:
        front = min(angle, PI - angle)
        if front < anchor.angle_rad:
            share = front / anchor.angle_rad
            lift, drag = anchor.lift * share, blend(least_drag, anchor.drag, share * share)
        else:
            sine, cosine = front.sin_cos()
            lift = most_drag * sine * cosine + lift_term * cosine * cosine / sine
            drag = most_drag * sine * sine + drag_term * cosine
        return Point(angle, lift * (-_REVERSED_LIFT if angle > HALF_PI else ONE), drag)

    return [at(angle) for angle in _GRID if angle > points[-1].angle_rad + DEGREE / 2]


def _thinned(points: list[Point], stall_rad: Fix128) -> list[Point]:
    """Add the worst-fitting knot until all fit, or until its cell of the baked table is full."""
    raws = [(angle.raw, lift.raw, drag.raw) for angle, lift, drag in points]
    cells = [angle * CELLS // TWO_PI.raw for angle, _, _ in raws]
    peak = min(range(len(points)), key=lambda at: abs(raws[at][0] - stall_rad.raw))
    kept = {0, peak, len(points) - 1}
    used: Counter[int] = Counter()
    queue: list[tuple[int, int, int, int]] = []

    def has_room(at: int) -> bool:
        # Baking may add the angle of no lift, and the peak is already in.
        return used[cells[at]] < MAX_SPLITS - 2

    def misfit(at: int, low: int, high: int) -> int:
        (x, lift, drag) = raws[at]
        (x0, lift0, drag0) = raws[low]
        (x1, lift1, drag1) = raws[high]
        lift_error = abs(lift - lift0 - (lift1 - lift0) * (x - x0) // (x1 - x0))
        drag_error = abs(drag - drag0 - (drag1 - drag0) * (x - x0) // (x1 - x0))
        allowed = DRAG_TOLERANCE.raw + abs(drag) // 200
        return max(lift_error, drag_error * LIFT_TOLERANCE.raw // allowed)

    def examine(low: int, high: int) -> None:
        free = filter(has_room, range(low + 1, high))
        error, at = max(((misfit(at, low, high), at) for at in free), default=(0, 0))
        if error > LIFT_TOLERANCE.raw:
            heapq.heappush(queue, (-error, at, low, high))

    for low, high in pairwise(sorted(kept)):
        examine(low, high)
    while queue:
        _, at, low, high = heapq.heappop(queue)
        if has_room(at):
            kept.add(at)
            used[cells[at]] += 1
            examine(low, at)
            low = at
        examine(low, high)
    return [points[at] for at in sorted(kept)]
