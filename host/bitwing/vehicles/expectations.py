"""Works out what an airframe's file expects, in numbers that are alike on any machine."""

from collections.abc import Iterable
from typing import Any

from bitwing.airframe.changed import Changes, changed
from bitwing.airframe.fitted import FittedSection
from bitwing.airframe.schema import Airframe
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import Vector, scale
from bitwing.simulation.glide import Glider
from bitwing.simulation.vehicle import weight_n
from bitwing.vehicles.expected import ExpectedMultirotor, ExpectedRotor, ExpectedWing, Fitted
from bitwing.vehicles.glider_mixing import ROLL, has_control
from bitwing.vehicles.glider_polar import Glides
from bitwing.vehicles.multirotor_gains import Tuning
from bitwing_core.control.battery import BatterySettings
from bitwing_core.control.glider.pitot import PitotSettings
from bitwing_core.control.glider.records import Trim
from bitwing_core.control.multirotor.drive import DriveSettings
from bitwing_core.control.multirotor.motion import MotionSettings
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_NUDGE_CHORDS = ONE / 64
_LEAST_LIFT, _CELLS = ONE / 8, 8


def _plain(value: Fix128 | float | Iterable[Any] | None) -> Any:
    """To four figures, which keeps a log's heading short."""
    if isinstance(value, Iterable):
        return tuple(map(_plain, value))
    return float(f"{float(value or 0):.4g}")


def _fitted(airframe: Airframe) -> Fitted:
    table = airframe.fitted or FittedSection()
    return Fitted(*_plain(getattr(table, key) for key in Fitted._fields))


def expected_multirotor(
    airframe: Airframe,
    thrust_n: Fix128,
    tuning: Tuning,
    drive: DriveSettings,
    battery: BatterySettings,
    motion: MotionSettings,
) -> ExpectedMultirotor:
    """`thrust_n` is the reference thrust."""
    (section,) = airframe.rotor.values()
    (rotors,) = airframe.rotors.values()
    loads = [each.model.on_body(ONE, section.torque_per_thrust_m) for each in rotors]
    thrust_g = thrust_n / weight_n(airframe)
    inverse_inertia = airframe.mass_properties.inverse_inertia
    return ExpectedMultirotor(
        fitted=_fitted(airframe),
        rotors=tuple(
            ExpectedRotor(*_plain((-force.z * thrust_g, torque))) for force, torque in loads
        ),
        turning_per_m_s2=_plain(scale(row, thrust_n) for row in inverse_inertia),
        min_pulse_us=drive.min_pulse_us,
        span_us=drive.max_pulse_us - drive.min_pulse_us,
        idle_volts=drive.idle_volts,
        volts_per_speed=drive.volts_per_speed,
        volts_per_thrust=drive.volts_per_thrust,
        battery_per_count=battery.ratio_per_count,
        motor_lag_s=_plain(tuning.motor_lag_s),
        spin_up_s=_plain(tuning.spin_up_s),
        rotor_drag_per_s=_plain(section.rotor_drag_per_s),
        body_drag_per_m=motion.body_drag_per_m,
    )


def expected_wing(glides: Glides, trim: Trim, pitot: PitotSettings) -> ExpectedWing:
    """Its columns run from a steep dive to the stall."""
    airframe, points, weight = glides.airframe, glides.points, glides.model.weight_n
    areas_m2 = [each.drag_area_m2.x for each in airframe.drag.values()]
    areas_m2 += [
        each.area_m2 * each.zero_lift_drag_coefficient for each in airframe.surface.values()
    ]
    pressure_pa = SEA_LEVEL_AIR.density_kg_m3 * glides.reference.speed_m_s**2 / 2
    nudge_m = _NUDGE_CHORDS * glides.model.chord_m
    ahead = _off_the_curves(glides, nudge_m)
    behind = _off_the_curves(glides, -nudge_m)
    least = max(_LEAST_LIFT, points[0].lift)
    most = points[-1].lift

    def column(values: list[Fix128]) -> tuple[float, ...]:
        lifts = (least + (most - least) * n / _CELLS for n in range(_CELLS + 1))
        return tuple(_plain(glides.at_lift(lift, values)) for lift in lifts)

    return ExpectedWing(
        fitted=_fitted(airframe),
        reference_m_s=_plain(glides.reference.speed_m_s),
        least_lift=_plain(least),
        stall_lift=_plain(most),
        forwards_g=column([each.lean * each.lift for each in points]),
        drags_g=column([each.drag_g for each in points]),
        elevators=column([each.glide.elevator for each in points]),
        parasite_g=_plain(sum(areas_m2, ZERO) * pressure_pa / weight),
        elevator_per_rad_s=trim.per_rad_s,
        elevator_per_thrust_g=trim.per_thrust_g,
        elevator_per_m=_plain((ahead[0] - behind[0]) / (2 * nudge_m)),
        lean_per_m=_plain((ahead[1] - behind[1]) / (2 * nudge_m)),
        chord_m=_plain(glides.model.chord_m),
        has_ailerons=has_control(airframe, ROLL),
        pitot_zero_counts=pitot.zero_counts,
        pressure_per_count=pitot.pressure_per_count,
    )


def _off_the_curves(glides: Glides, forward_m: Fix128) -> tuple[Fix128, Fix128]:
    """What such a shift of the centre of mass adds to the elevator and the lean, at one lift."""
    moved = changed(glides.airframe, Changes(centre_shift_m=Vector(forward_m, ZERO, ZERO)))
    point = glides.point_of(Glider(moved, SEA_LEVEL_AIR).at(glides.reference.angle_of_attack_rad))
    elevator = glides.at_lift(point.lift, [each.glide.elevator for each in glides.points])
    lean = glides.at_lift(point.lift, [each.lean for each in glides.points])
    return point.glide.elevator - elevator, point.lean - lean
