"""The tables of the battery, the rotors and their motors."""

from typing import NamedTuple

from bitwing.airframe.battery import usual_resistance_ohm
from bitwing.airframe.draft.lines import GUESS, guessed, remarked, supplied
from bitwing.models.sized_propeller import (
    PropellerSize,
    blades_inertia_kg_m2,
    estimated_sweep,
    fastest_rev_per_s,
)
from bitwing.readers.labels import BatteryLabel, MotorLabel
from bitwing_core.exact.fix128 import Fix128

# Of a cylindrical cell of 1 Ah.
_LI_ION_OHM_AH = Fix128("0.06")


class Power(NamedTuple):
    """What drives an aircraft. Every rotor is the same."""

    propeller: PropellerSize
    motor: MotorLabel
    battery: BatteryLabel


def battery_table(battery: BatteryLabel) -> list[str]:
    """The lines of `[battery]` for a shop's label, with each guess marked."""
    cells = Fix128(battery.cells)
    capacity_ah = Fix128(battery.capacity_mah) / 1000
    lines = ["[battery]", f"cells = {battery.cells}", f"capacity_mah = {battery.capacity_mah:f}"]
    if battery.c_rating:
        lines.append(f"c_rating = {battery.c_rating:f}")
    if battery.chemistry == "lihv":
        lines.append(remarked("full_cell_v = 4.35", "LiHV"))
    if battery.chemistry == "li-ion":
        return [
            *lines,
            guessed("empty_cell_v", Fix128(3), "usual for Li-ion"),
            guessed("resistance_ohm", cells * _LI_ION_OHM_AH / capacity_ah, "usual for Li-ion"),
        ]
    resistance_ohm = usual_resistance_ohm(cells, capacity_ah)
    return [*lines, supplied("resistance_ohm", resistance_ohm, "the cells and the capacity")]


def rotor_tables(name: str, power: Power, mounts: list[str]) -> list[str]:
    """`mounts` are the lines of that key."""
    propeller = power.propeller
    (stator, kv) = power.motor
    diameter_m = Fix128(propeller.diameter_m)
    sweep = estimated_sweep(propeller)
    inertia = stator.bell_inertia_kg_m2 + blades_inertia_kg_m2(diameter_m, propeller.blades)
    loaded_ohm = stator.loaded_resistance_ohm(Fix128(kv))
    size = f'propeller = "{propeller.name}"'
    return [
        f"[rotor.{name}]",
        remarked(size, f"{GUESS} in part: check its pitch and its blades")
        if propeller.notes
        else size,
        supplied("thrust_coefficient", Fix128(sweep.thrust_coefficient[0]), "the size"),
        supplied("torque_coefficient", Fix128(sweep.torque_coefficient[0]), "the size"),
        supplied("max_speed_rpm", fastest_rev_per_s(diameter_m) * 60, "the speed of its tips"),
        *mounts,
        "",
        f"[rotor.{name}.motor]",
        remarked(f'size = "{stator.name}"', "of the stator"),
        f"kv_rpm_per_v = {kv}",
        supplied("resistance_ohm", loaded_ohm, "the size and Kv, under load"),
        supplied("no_load_current_a", stator.no_load_current_a(Fix128(kv)), "the size and Kv"),
        supplied("inertia_g_cm2", inertia * 10**7, "the sizes of the bell and the propeller"),
    ]
