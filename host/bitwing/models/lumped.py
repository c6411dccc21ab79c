"""Cheap stand-ins for blade elements, and their fits. Signs are as in `blades`."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.blades import BETZ_LIMIT, Blades, wind_power_w
from bitwing.models.motor import PER_TWO_PI
from bitwing.models.propeller import PropellerTable, Sweep, constant_table, propeller_table
from bitwing.physics.search import find_peak, find_root
from bitwing_core.exact.errors import InvalidModel, NoConvergence
from bitwing_core.exact.fix128 import ONE, PI, TWO_PI, ZERO, Fix128
from bitwing_core.exact.rotor import rotor_force_n

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

_SWEEP_POINTS = 16
# The tip-speed ratios at which a fit first looks.
_RATIOS = [Fix128("1.4") ** power for power in range(-4, 13)]


class LumpedTurbine(NamedTuple):
    """Build one with `lumped_turbine`. Cp is a parabola on each side of its peak."""

    radius_m: Fix128
    power_coefficient: Fix128
    tip_speed_ratio: Fix128
    thrust_coefficient: Fix128
    runaway_ratio: Fix128

    def thrust_and_torque(
        self, flow_m_s: Fix128, speed_rad_s: Fix128, density: Fix128, pitch_rad: Fix128
    ) -> tuple[Fix128, Fix128]:
        """Written in speeds rather than their ratio, so that it holds at rest and in a calm."""
        tip = speed_rad_s * self.radius_m
        best = abs(flow_m_s) * self.tip_speed_ratio
        pressure = wind_power_w(self.radius_m, ONE, density)
        thrust = pressure * self.thrust_coefficient * flow_m_s * abs(flow_m_s)
        # Wind from behind turns it backwards.
        tip = -tip if flow_m_s < ZERO else tip
        if tip <= best:
            drive = (best + best - tip) / self.tip_speed_ratio / self.tip_speed_ratio
        else:
            past = (tip - best) / (self.runaway_ratio - self.tip_speed_ratio)
            drive = (flow_m_s * flow_m_s - past * past) / tip
        return thrust, pressure * self.power_coefficient * self.radius_m * flow_m_s * drive


def lumped_turbine(
    radius_m: "Number",
    power_coefficient: "Number",
    tip_speed_ratio: "Number",
    thrust_coefficient: "Number",
    runaway_ratio: "Number | None" = None,
) -> LumpedTurbine:
    """The greatest Cp, the tip-speed ratio at which it lies, and that at which Cp is nothing."""
    power = Fix128(power_coefficient)
    peak = Fix128(tip_speed_ratio)
    runaway = peak * 2 if runaway_ratio is None else Fix128(runaway_ratio)
    if not 0 < power <= BETZ_LIMIT:
        raise InvalidModel("power_coefficient must be above zero and within the Betz limit, 16/27")
    if not 0 < peak < runaway or Fix128(radius_m) <= 0 or Fix128(thrust_coefficient) < 0:
        raise InvalidModel("a turbine needs a radius, thrust, and 0 < tip_speed_ratio < runaway")
    return LumpedTurbine(Fix128(radius_m), power, peak, Fix128(thrust_coefficient), runaway)


class LumpedPropeller(NamedTuple):
    """Thrust kt rho n^2 D^4 and torque kq rho n^2 D^5, both against the turning."""

    radius_m: Fix128
    table: PropellerTable

    def thrust_and_torque(
        self, flow_m_s: Fix128, speed_rad_s: Fix128, density: Fix128, pitch_rad: Fix128
    ) -> tuple[Fix128, Fix128]:
        way = -1 if speed_rad_s < ZERO else 1
        diameter = self.radius_m * 2
        rev_per_s = abs(speed_rad_s) * PER_TWO_PI
        thrust, torque = self.table.coefficients_at(flow_m_s * way / diameter, rev_per_s)
        unit_n = rotor_force_n(ONE, diameter, density, rev_per_s) * -way
        return thrust * unit_n, torque * unit_n * diameter


def lumped_propeller(
    radius_m: "Number", thrust_coefficient: "Number", torque_coefficient: "Number"
) -> LumpedPropeller:
    """One whose thrust is CT rho n^2 D^4 and torque CQ rho n^2 D^5, at any inflow."""
    thrust, torque = Fix128(thrust_coefficient), Fix128(torque_coefficient)
    if Fix128(radius_m) <= 0 or min(thrust, torque) < 0:
        raise InvalidModel("a propeller needs a radius, and coefficients of zero or more")
    return LumpedPropeller(Fix128(radius_m), constant_table(thrust, torque))


def propeller_coefficients(
    blades: Blades, advance_ratio: "Number", pitch_rad: "Number" = 0
) -> tuple[Fix128, Fix128]:
    """kt and kq, both positive for a propeller that pulls."""
    diameter = blades.radius_m * 2
    rev_per_s = 1 / (diameter * diameter)
    flow = rev_per_s * diameter * advance_ratio
    thrust, torque = blades.thrust_and_torque(flow, rev_per_s * TWO_PI, ONE, Fix128(pitch_rad))
    return -thrust, -torque / diameter


def propeller_sweep(blades: Blades, pitch_rad: "Number" = 0) -> Sweep:
    """From still air to just past the advance ratio of no thrust."""
    if propeller_coefficients(blades, 0, pitch_rad)[0] <= 0:
        raise InvalidModel("these blades give no thrust in still air; raise their pitch")
    trials = (Fix128("0.3") * Fix128("1.3") ** power for power in range(14))
    reach = next((j for j in trials if propeller_coefficients(blades, j, pitch_rad)[0] < 0), None)
    if reach is None:
        raise NoConvergence("these blades pull at every advance ratio; lower their pitch")
    ratios = [reach * at / _SWEEP_POINTS for at in range(_SWEEP_POINTS + 1)]
    pairs = [propeller_coefficients(blades, ratio, pitch_rad) for ratio in ratios]
    return Sweep(ratios, [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def turbine_coefficients(
    blades: Blades, tip_speed_ratio: "Number", pitch_rad: "Number" = 0
) -> tuple[Fix128, Fix128]:
    """Cp and Ct."""
    flow = 1 / blades.radius_m
    speed = flow * tip_speed_ratio / blades.radius_m
    thrust, torque = blades.thrust_and_torque(flow, speed, ONE, Fix128(pitch_rad))
    return torque * speed / flow * 2 / PI, thrust * 2 / PI


def fit_lumped(blades: Blades, pitch_rad: "Number" = 0) -> LumpedTurbine | LumpedPropeller:
    """A few coefficients for these blades at one pitch. A propeller's still fall with inflow."""
    if blades.camber > 0:
        return LumpedPropeller(
            blades.radius_m, propeller_table([propeller_sweep(blades, pitch_rad)])
        )

    def power(ratio: Fix128) -> Fix128:
        return turbine_coefficients(blades, ratio, pitch_rad)[0]

    powers = [power(ratio) for ratio in _RATIOS]
    best = powers.index(max(powers))
    beyond = [at for at in range(best, len(powers)) if powers[at] < 0]
    if powers[best] <= 0 or not beyond:
        raise NoConvergence("these blades have no peak of power to fit; check their pitch and drag")
    peak = find_peak(power, _RATIOS[best - 1] if best else ZERO, _RATIOS[best + 1])
    runaway = find_root(power, _RATIOS[beyond[0] - 1], _RATIOS[beyond[0]])
    most, thrust = turbine_coefficients(blades, peak, pitch_rad)
    return lumped_turbine(blades.radius_m, min(most, BETZ_LIMIT), peak, thrust, runaway)
