"""Blade-element momentum theory, with induced flow and Prandtl's tip loss.

Flow and thrust count along the axis, and torque in the sense of turning. A turbine thus has
positive thrust and torque, and a propeller, which blows along the axis, negative ones.

The induced velocity is at right angles to the flow that a blade meets. So a station has one
unknown, the angle through which that flow is turned, and its root lies within a quarter turn at
any inflow, none included.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.blade_polar import blade_polar
from bitwing.models.curves import blend, bracket, check_points
from bitwing.models.surface import Curves
from bitwing.physics.arrays import FixArray
from bitwing.physics.search import close_in
from bitwing_core.exact.errors import InvalidModel, NoConvergence
from bitwing_core.exact.fix128 import HALF_PI, ONE, PI, TWO_PI, ZERO, Fix128, atan2
from bitwing_core.exact.rotor import check_density

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

BETZ_LIMIT = Fix128(16) / 27
MAX_STATIONS = 200
# The side to which the polar's positive lift points: against the axis, or along it.
ROLES = {"propeller": 1, "turbine": -1}
# A station. AREA is that of all the blades, and SOLIDITY its share of the annulus.
_RADIUS, _AREA, _SOLIDITY, _TWIST, _TIP_GAP, _POLAR, _STATION_SIZE = range(7)
_SINGLE_STATION = Fix128("0.7")
_STRIDES = 16
_STRIDE_RAD = (HALF_PI - Fix128("0.001")) / _STRIDES
_WAKE_ONSET = Fix128("0.6")


class BladeNode(NamedTuple):
    """Radius and chord are shares of the tip's radius. `polar` counts from zero."""

    radius: Fix128
    chord: Fix128
    twist_rad: Fix128
    polar: int = 0


class _Annulus(NamedTuple):
    """Speeds are shares of the undisturbed flow's."""

    polar: Curves
    camber: int
    chord_rad: Fix128
    inflow_rad: Fix128
    axial: Fix128
    tangential: Fix128
    solidity: Fix128
    tip_gap: Fix128

    def at(self, turn_rad: Fix128) -> tuple[Fix128, Fix128, Fix128, Fix128]:
        """The sine and cosine of the turn, and the coefficients as a propeller sees them."""
        sine, cosine = turn_rad.sin_cos()
        attack = (self.chord_rad - self.inflow_rad - turn_rad) * self.camber
        lift, drag = self.polar.coefficients(attack)
        return sine, cosine, lift * self.camber, drag

    def residual(self, at: Fix128) -> Fix128:
        """The blades' lift, less the momentum that the annulus gains."""
        sine, cosine, lift, _ = self.at(at)
        slope = self.axial * cosine + self.tangential * sine
        momentum = _mass_flow(self.axial, slope * cosine) * sine * 4
        return self.solidity * lift * cosine * cosine - momentum * _tip_loss(self.tip_gap, slope)

    def turn_rad(self) -> Fix128:
        """Stall can give several roots. This is the one with the least induced flow."""
        low = ZERO
        kept = self.residual(ZERO)
        if kept == ZERO:
            return ZERO
        for _ in range(_STRIDES):
            high = low + _STRIDE_RAD if kept > ZERO else low - _STRIDE_RAD
            last = self.residual(high)
            if last == ZERO or (last < ZERO) != (kept < ZERO):
                return close_in(self, low, kept, high, last)
            low = high
            kept = last
        raise NoConvergence("no induced flow balances a blade's lift; check its polar and area")


def _mass_flow(far: Fix128, at_disk: Fix128) -> Fix128:
    """The speed that carries momentum through the disk.

    Momentum theory fails once the disk takes 40% of the wind. Buhl's curve goes on from there, and
    past a standstill at the disk it blends into the hover of a rotor that blows upwind.
    """
    wind = abs(far)
    through = -at_disk if far < ZERO else at_disk
    if through >= wind * _WAKE_ONSET:
        return through
    if through <= ZERO:
        return (through * through + (wind * wind >> 2)).sqrt()
    lost = (wind - through) / wind
    return wind * (8 - lost * 4 + lost * lost * 14) / (lost * 36)


def _tip_loss(tip_gap: Fix128, slope: Fix128) -> Fix128:
    if tip_gap == ZERO or abs(slope) * 44 <= tip_gap:
        return ONE
    return (-tip_gap / abs(slope)).exp().acos() / HALF_PI


class Blades(NamedTuple):
    """Build one with `single_station` or `many_stations`."""

    radius_m: Fix128
    stations: FixArray
    polars: tuple[Curves, ...]
    camber: int
    induction: bool

    def thrust_and_torque(
        self, flow_m_s: Fix128, speed_rad_s: Fix128, density: Fix128, pitch_rad: Fix128
    ) -> tuple[Fix128, Fix128]:
        """In N and N m, summed over the stations. `density` is in kg/m^3."""
        check_density(density)
        thrust, torque = ZERO, ZERO
        for at in range(0, len(self.stations), _STATION_SIZE):
            station = self.stations.part(at, _STATION_SIZE)
            push, drive = self._station(station, flow_m_s, speed_rad_s, pitch_rad)
            thrust += push
            torque += drive * station[_RADIUS]
        if not self.induction:
            # With no induced flow to slow the wind, nothing else would keep to the limit.
            most = BETZ_LIMIT * wind_power_w(self.radius_m, flow_m_s, ONE)
            if torque * speed_rad_s > most:
                torque = most / speed_rad_s
        return thrust * density, torque * density

    def _station(
        self, station: FixArray, flow_m_s: Fix128, speed_rad_s: Fix128, pitch_rad: Fix128
    ) -> tuple[Fix128, Fix128]:
        """The forces along the axis and along the motion, in a fluid of unit density."""
        across = speed_rad_s * station[_RADIUS]
        square = flow_m_s * flow_m_s + across * across
        if square == ZERO:
            return ZERO, ZERO
        inflow_rad = atan2(flow_m_s, across)
        axial, tangential = inflow_rad.sin_cos()
        annulus = _Annulus(
            self.polars[int(station[_POLAR])],
            self.camber,
            station[_TWIST] + pitch_rad,
            inflow_rad,
            axial,
            tangential,
            station[_SOLIDITY],
            station[_TIP_GAP],
        )
        sine, cosine, lift, drag = annulus.at(annulus.turn_rad() if self.induction else ZERO)
        rise, run = axial * cosine + tangential * sine, tangential * cosine - axial * sine
        force = square * cosine * cosine * station[_AREA] >> 1
        return force * (drag * rise - lift * run), -force * (lift * rise + drag * run)


def wind_power_w(radius_m: Fix128, flow_m_s: Fix128, density: Fix128) -> Fix128:
    """The kinetic power of the free stream through a disk. `density` is in kg/m^3."""
    return density * PI * radius_m * radius_m * flow_m_s * flow_m_s * abs(flow_m_s) >> 1


def _blades(
    radius_m: "Number",
    count: int,
    stations: Sequence[tuple[Fix128, Fix128, Fix128, Fix128, int]],
    polars: Sequence[Curves],
    role: str,
    induction: bool,
    tip_loss: bool,
) -> Blades:
    """A station is its radius, a blade's area and the annulus's at unit size, twist and polar."""
    tip = Fix128(radius_m)
    if count < 1 or role not in ROLES:
        raise InvalidModel("a rotor needs a blade or more, and the role 'propeller' or 'turbine'")
    numbers: list[Number] = []
    for radius, area, annulus, twist, polar in stations:
        if area <= 0 or not 0 <= polar < len(polars):
            raise InvalidModel(f"each station needs an area, and one of the {len(polars)} polars")
        gap = (1 - radius) * count / (radius * 2) * tip_loss
        numbers += [
            radius * tip,
            area * count * tip * tip,
            area * count / annulus,
            twist,
            gap,
            polar,
        ]
    return Blades(tip, FixArray(numbers), tuple(polars), ROLES[role], induction)


def _radius(radius_m: "Number") -> Fix128:
    if Fix128(radius_m) <= 0:
        raise InvalidModel("radius_m must be above zero")
    return Fix128(radius_m)


def single_station(
    radius_m: "Number",
    count: int,
    area_m2: "Number",
    polar: Curves | None = None,
    role: str = "turbine",
    induction: bool = True,
    tip_loss: bool = True,
) -> Blades:
    """Blades whose whole `area_m2`, each, acts at 0.7 of the radius, against the whole disk."""
    tip = _radius(radius_m)
    station = _SINGLE_STATION, Fix128(area_m2) / tip / tip, PI, ZERO, 0
    return _blades(tip, count, [station], [polar or blade_polar()], role, induction, tip_loss)


def many_stations(
    radius_m: "Number",
    count: int,
    nodes: Sequence[BladeNode],
    polars: Sequence[Curves],
    role: str = "propeller",
    induction: bool = True,
    tip_loss: bool = True,
    stations: int = 20,
) -> Blades:
    """Blades of any chord and twist along their radius.

    Annuli of equal width, from the first node to the last. One polar serves every node.
    """
    radii = [Fix128(node.radius) for node in nodes]
    check_points(radii)
    if not 0 <= radii[0] < radii[-1] <= 1 or not 1 <= stations <= MAX_STATIONS:
        raise InvalidModel(f"a blade needs radii from 0 to 1, and 1 to {MAX_STATIONS} stations")
    width = (radii[-1] - radii[0]) / stations
    knots = FixArray(radii)
    rows = []
    for at in range(stations):
        radius = radii[0] + width * (2 * at + 1) / 2
        low, high, share = bracket(knots, radius)
        chord, twist = (blend(Fix128(nodes[low][k]), Fix128(nodes[high][k]), share) for k in (1, 2))
        polar = nodes[high if share > ONE / 2 else low].polar if len(polars) > 1 else 0
        rows.append((radius, chord * width, TWO_PI * radius * width, twist, polar))
    return _blades(_radius(radius_m), count, rows, polars, role, induction, tip_loss)
