"""Wings of each layout, and how a true one differs from its file."""

import pytest

from airframe_files import bundled, edited

WINGS = "dlg", "two-metre", "flying-wing"
EVERY_WING = pytest.mark.parametrize("name", WINGS)
DLG, TWO_METRE, FLYING_WING = map(bundled, WINGS)

# The corners of what the tick must allow for.
TAIL_HEAVY = {"mass_ratio": 1.15, "centre_aft_chords": 0.03, "delay_ms": 12}
NOSE_HEAVY = {"mass_ratio": 0.85, "centre_aft_chords": -0.03, "delay_ms": 12}
OFF_BALANCE = pytest.mark.parametrize("truth", [TAIL_HEAVY, NOSE_HEAVY], ids=["aft", "forward"])

_V_TAIL = {
    "surface.fin": None,
    "surface.tail.control": "ruddervator",
    "surface.tail.mirrored": True,
    "surface.tail.dihedral_deg": 40,
}
_MOTOR = {"rotor": FLYING_WING["rotor"], "battery": FLYING_WING["battery"]}
_GLIDERS = {
    "rudder": TWO_METRE,
    "ailerons": edited(DLG, {"surface.wing.control": "aileron"}),
    "flaperons": DLG,
    "v-tail": edited(
        DLG, _V_TAIL | {"surface.tail.area_dm2": 4, "surface.tail.position_mm": [-600, 70, -60]}
    ),
    "v-tail alone": edited(
        TWO_METRE,
        _V_TAIL | {"surface.tail.area_dm2": 8, "surface.tail.position_mm": [-700, 100, -80]},
    ),
    "elevons": edited(FLYING_WING, {"rotor": None, "battery": None}),
}
# A motor and its battery also make the lightest heavier.
_HEAVIER = {"mass.body.mass_g": 750, "mass.body.inertia_kg_m2": [0.05, 0.03, 0.078]}
LAYOUTS = _GLIDERS | {
    f"{name} and motor": edited(table, _MOTOR | _HEAVIER) for name, table in _GLIDERS.items()
}
# The most that a tick may have to do: every feature, eight outputs and an IMU that lies askew.
BUSIEST = edited(
    LAYOUTS["flaperons and motor"],
    {
        "surface.tail.mirrored": True,
        "surface.tail.control": "elevon",
        "surface.tail.position_mm": [-590, 80, 0],
        "surface.fin.mirrored": True,
        "rotor.pusher.mounts": [
            {"position_mm": [50, side, -30], "spin": spin, "thrust_axis": [1, 0, 0]}
            for side, spin in ((150, "cw"), (-150, "ccw"))
        ],
        "control.sensors.mounting_deg": [170, 10, 40],
        "control.radio.mode.flaps": [0, 0.3, 0.6],
    },
)
