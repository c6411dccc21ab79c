"""The figures that `bitwing show` prints."""

from bitwing.airframe.schema import Airframe
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.physics.medium import Fluid
from bitwing.physics.search import find_root
from bitwing.simulation.figure import Figure, Sheet
from bitwing.simulation.full_throttle import full_throttle_figures
from bitwing.simulation.hover import Hover, at_thrusts, mounted, throttle
from bitwing.simulation.vehicle import steady_hover, weight_n
from bitwing.simulation.wing_figures import wing_sheet
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128
from bitwing_core.exact.rotor import ideal_hover_power_w


def sheet(airframe: Airframe, air: Fluid) -> Sheet:
    """Its mass and the air's density, and then how it hovers or flies."""
    common = [
        Figure("mass_kg", "mass", airframe.mass_properties.mass_kg, "kg"),
        Figure("density_kg_m3", "air density", air.density_kg_m3, "kg/m^3"),
    ]
    own = Sheet([])
    if airframe.is_multirotor:
        found = _hovering(airframe, air)
        own = Sheet(found, _hover_notes(airframe, found))
    elif airframe.surface:
        own = wing_sheet(airframe, air)
    return own._replace(figures=common + own.figures)


def _hover_notes(airframe: Airframe, found: list[Figure]) -> list[str]:
    notes = [
        f"[rotor.{name}] has no motor and no measured power, so its current and endurance are "
        "for a usual efficiency."
        for name, section in airframe.rotor.items()
        if not (section.motor or section.power)
    ]
    hover_rpm = next(figure.value for figure in found if figure.key == "hover_rpm")
    if hover_rpm > max(section.max_speed_rev_per_s * 60 for section in airframe.rotor.values()):
        notes.append("It hovers above max_speed_rpm, which the tick and the kernels never pass.")
    return notes


def _hovering(airframe: Airframe, air: Fluid) -> list[Figure]:
    density = air.density_kg_m3
    point = steady_hover(airframe, density)
    assert airframe.battery
    battery = airframe.battery.model
    share = throttle(battery, point, ONE)
    assert share is not None
    areas = [rotor.disk_area_m2 for placed in airframe.rotors.values() for rotor in placed]
    ideal = sum(
        (ideal_hover_power_w(t, density, a) for t, a in zip(point.thrusts_n, areas, strict=True)),
        ZERO,
    )
    shaft = sum(
        (q * n for q, n in zip(point.torques_nm, point.speeds_rev_per_s, strict=True)), ZERO
    )
    supply_v = battery.voltage_at_power(ONE, point.power_w)
    endurance_s = battery.endurance_s(point.power_w, point.needed_v)
    return [
        Figure("hover_rpm", "hover speed", max(point.speeds_rev_per_s) * 60, "rpm"),
        Figure("hover_throttle", "hover throttle, battery full", share, ""),
        Figure("ideal_power_w", "ideal power", ideal, "W"),
        Figure("shaft_power_w", "shaft power", shaft * TWO_PI, "W"),
        Figure("hover_power_w", "electrical power", point.power_w, "W"),
        Figure("endurance_min", "endurance, with no reserve", endurance_s / 60, "min"),
        Figure("hover_current_a", "battery current in a hover", point.power_w / supply_v, "A"),
        *full_throttle_figures(airframe, density),
        *_heating(airframe, air, point),
    ]


def _heating(airframe: Airframe, air: Fluid, point: Hover) -> list[Figure]:
    """With thrust shared as in a hover, until the first motor reaches its limit."""
    assert airframe.battery
    battery = airframe.battery.model
    windings = [section.winding for section, _ in mounted(airframe)]
    if not any(windings):
        return []

    def steady_k(held: Hover) -> list[tuple[Fix128, Fix128]]:
        """Each motor's temperature and its limit."""
        states = zip(windings, held.voltages_v, held.speeds_rev_per_s, strict=True)
        return [
            (w.node.steady_k(air.temperature_k, w.motor.loss_w(volts, n * TWO_PI)), w.node.max_k)
            for w, volts, n in states
            if w
        ]

    def margins(weights: Fix128) -> tuple[Fix128, Fix128]:
        held = at_thrusts(airframe, [t * weights for t in point.thrusts_n], air.density_kg_m3)
        spare_v = battery.voltage_at_power(ONE, held.power_w) - held.needed_v
        peak_w = battery.full_v * battery.full_v - held.power_w * battery.resistance_ohm * 4
        return min(limit - now for now, limit in steady_k(held)), min(spare_v, peak_w)

    least = ONE >> 10
    most = next(Fix128(2**n) for n in range(40) if min(margins(Fix128(2**n))) < 0)
    weights = find_root(lambda weights: min(margins(weights)), least, most) or ZERO
    heat, supply = margins(weights or least)
    label = f"continuous thrust, limited by {'motor heat' if heat < supply else 'the battery'}"
    hottest_c = max(steady_k(point))[0] - ZERO_CELSIUS_K
    return [
        Figure("hover_motor_temperature_c", "steady motor temperature", hottest_c, "deg C"),
        Figure("continuous_thrust_n", label, weights * weight_n(airframe), "N"),
        Figure("continuous_thrust_to_weight", "continuous thrust to weight", weights, ""),
    ]
