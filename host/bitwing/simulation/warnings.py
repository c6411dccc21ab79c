"""What an experienced builder would say of an aircraft. The limits are rules of thumb."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from bitwing.airframe.battery import BatterySection
from bitwing.airframe.control import FILTERED_HZ
from bitwing.airframe.rotors import RotorSection
from bitwing.airframe.schema import Airframe
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.physics.medium import Fluid
from bitwing.physics.vector import dot, length, subtract, unit
from bitwing.simulation.figure import Sheet
from bitwing.simulation.full_throttle import FullThrottle, Straining, full_throttle
from bitwing_core.exact.fix128 import PI, Fix128

Figures = Mapping[str, Fix128]

# The second is for a thrust that rests on a motor's size, and so may be a quarter too high.
_LEAST_WEIGHTS = Fix128("1.6")
_LEAST_ESTIMATED_WEIGHTS = Fix128(2)
_HOVER_THROTTLES = Fix128("0.15"), Fix128("0.75")
_LEAST_ENDURANCE_MIN = 3
# Hardly a pack gives more than this, whatever its label says.
_MOST_C = 130
_LEAST_CELL_V = 3
_MOST_TIP_MACH = Fix128("0.78")
_LEAST_EFFICIENCY = Fix128("0.5")
_USUAL_LIMIT_K = 120 + ZERO_CELSIUS_K
# How long full throttle must be safe for: a multirotor's punch, and an aeroplane's climb.
_PUNCH_S = 4
_CLIMB_S = 20
_LEAST_STATIC_MARGIN = Fix128("0.05")
_MOST_TRIM = Fix128("0.6")
# A model up to this mass is thrown, at about this speed.
_THROWN_KG = 5
_THROW_M_S = 12
_LEAST_CLIMB_M_S = Fix128("1.5")


def builders_warnings(airframe: Airframe, air: Fluid, sheet: Sheet) -> list[str]:
    """A sentence or two for each thing that would make it fly badly or come to harm."""
    figures = {figure.key: figure.value for figure in sheet.figures}
    warnings = list(_hovering(airframe, figures) if airframe.is_multirotor else _gliding(figures))
    if figures.get("endurance_min", _LEAST_ENDURANCE_MIN) < _LEAST_ENDURANCE_MIN:
        warnings.append(
            f"The battery lasts only {figures['endurance_min']:.1f} min, with no reserve. "
            "Fit a larger one, or save weight."
        )
    if airframe.battery and "max_current_a" in figures:
        full = full_throttle(airframe, air.density_kg_m3)
        warnings += _battery(airframe.battery, full)
        needed_s = _PUNCH_S if airframe.is_multirotor else _CLIMB_S
        for name, rotor in full.rotors.items():
            section = airframe.rotor[name]
            found = *_motor(section, rotor, air, needed_s), *_tips(section, rotor, air)
            warnings += [f"[rotor.{name}] {warning}" for warning in found]
    if figures.get("continuous_thrust_to_weight", 1) < 1:
        warnings.append(
            f"A hover takes the motors to {figures['hover_motor_temperature_c']:.0f} deg C, past "
            "their max_temperature_c. Fit larger motors, or save weight."
        )
    if overlap := overlap_of(airframe):
        warnings.append(f"{overlap.capitalize()}.")
    return warnings


def overlap_of(airframe: Airframe) -> str | None:
    """Says so if two propellers would strike. Those a twentieth of a diameter out of plane pass."""
    discs = [(each.diameter_m, mount) for each in airframe.rotor.values() for mount in each.mounts]
    for (diameter_m, mount), (other_m, other) in combinations(discs, 2):
        apart = subtract(other.position_m, mount.position_m)
        reach_m = (diameter_m + other_m) / 2
        is_level = abs(dot(apart, unit(mount.thrust_axis))) < reach_m / 20
        if is_level and length(apart) < reach_m:
            return (
                f"the propellers overlap: their centres are {length(apart) * 1000:.0f} mm apart, "
                f"and need {reach_m * 1000:.0f} mm"
            )
    return None


def _hovering(airframe: Airframe, figures: Figures) -> Iterator[str]:
    weights = figures["thrust_to_weight"]
    throttle = figures["hover_throttle"]
    is_estimated = any(each.has_estimated_drive for each in airframe.rotor.values())
    least = _LEAST_ESTIMATED_WEIGHTS if is_estimated else _LEAST_WEIGHTS
    if weights < least:
        yield (
            f"Its thrust is only {weights:.2f} times its weight, which leaves little to steer or "
            "to stop a descent with. Save weight, or use more cells or larger propellers."
        )
    if throttle > _HOVER_THROTTLES[1]:
        yield (
            f"It hovers at {throttle:.0%} throttle on a full battery, and will run out of throttle "
            "as that empties. Use more cells, more Kv or larger propellers."
        )
    if throttle < _HOVER_THROTTLES[0]:
        yield (
            f"It hovers at only {throttle:.0%} throttle, so its motors run near idle and its "
            "height will be hard to hold. Check the mass, or use fewer cells or less Kv."
        )
    rev_per_s = figures["hover_rpm"] / 60
    if airframe.control.aliases(rev_per_s):
        yield (
            f"Its rotors turn {rev_per_s:.0f} times a second, near the loop's rate_hz, "
            f"so their vibration will upset its height. Raise that to {FILTERED_HZ:g}."
        )


def _gliding(figures: Figures) -> Iterator[str]:
    if "stall_speed_m_s" not in figures:
        return
    margin = figures["static_margin"]
    stall_m_s = figures["stall_speed_m_s"]
    elevator = figures.get("trim_elevator")
    # With no elevator it may be a bare wing, whose margin means nothing.
    if elevator is not None and margin < _LEAST_STATIC_MARGIN:
        yield (
            f"Its static margin is only {margin:.1%} of the chord, so it will be twitchy in pitch. "
            "Move the centre of mass forward."
        )
    if elevator is not None and abs(elevator) > _MOST_TRIM:
        yield (
            f"Its trim takes {abs(elevator):.0%} of the elevator's travel. "
            "Check the centre of mass, and each incidence_deg."
        )
    if figures["mass_kg"] <= _THROWN_KG and stall_m_s > _THROW_M_S:
        yield (
            f"Its wing loading is high: it stalls at {stall_m_s:.1f} m/s, which is faster than a "
            "throw. Check the wing's area, or save weight."
        )
    if figures.get("best_climb_m_s", _LEAST_CLIMB_M_S) < _LEAST_CLIMB_M_S:
        yield (
            f"It climbs at only {figures['best_climb_m_s']:.1f} m/s, which leaves too little "
            "thrust for a launch. Use more cells, more Kv or a larger propeller."
        )


def _battery(battery: BatterySection, full: FullThrottle) -> Iterator[str]:
    rate_c = full.current_a / battery.capacity_ah
    cell_v = full.supply_v / battery.cells
    if rate_c > (battery.c_rating or _MOST_C):
        limit = f"its c_rating of {battery.c_rating:g}" if battery.c_rating else "most packs give"
        yield (
            f"Full throttle draws {full.current_a:.0f} A from the battery. That is {rate_c:.0f}C, "
            f"more than {limit}."
        )
    if cell_v < min(Fix128(_LEAST_CELL_V), battery.empty_cell_v):
        yield (
            f"Full throttle sags a full battery to {cell_v:.2f} V a cell, which harms it and may "
            "reset the board. Fit a larger one."
        )


def _motor(section: RotorSection, rotor: Straining, air: Fluid, needed_s: int) -> Iterator[str]:
    motor = section.motor
    load = rotor.load
    if motor is None or not rotor.power_w:
        return
    remedy = "Use a smaller propeller, fewer cells or less Kv."
    loss_w = motor.model.loss_w(rotor.motor_v, load.speed_rad_s)
    efficiency = 1 - loss_w / motor.model.steady_power_w(load.torque_nm, load.speed_rad_s)
    capacity_j_k = motor.heat_capacity_j_k or (motor.size and motor.size.heat_capacity_j_k)
    rise_k = (motor.node.max_k if motor.node else _USUAL_LIMIT_K) - air.temperature_k
    stays_cool = motor.node and loss_w * motor.node.resistance_k_w <= rise_k
    if motor.max_current_a and rotor.current_a > motor.max_current_a:
        yield (
            f"draws {rotor.current_a:.3g} A at full throttle, more than its max_current_a of "
            f"{motor.max_current_a:g}. {remedy}"
        )
    if capacity_j_k and not stays_cool and loss_w * needed_s > capacity_j_k * rise_k:
        yield (
            f"loses {loss_w:.0f} W in each motor at full throttle, and would overheat in about "
            f"{max(capacity_j_k * rise_k / loss_w, Fix128(0)):.2g} s. {remedy}"
        )
    elif efficiency < _LEAST_EFFICIENCY:
        yield f"is overloaded: at full throttle its motor is {efficiency:.0%} efficient. {remedy}"


def _tips(section: RotorSection, rotor: Straining, air: Fluid) -> Iterator[str]:
    mach = PI * section.diameter_m * rotor.load.rev_per_s / air.speed_of_sound_m_s
    if mach > _MOST_TIP_MACH:
        yield (
            f"has tips that reach Mach {mach:.2f} at full throttle, where a propeller wastes power "
            "and may burst. Use fewer cells or less Kv, or lower max_speed_rpm."
        )
