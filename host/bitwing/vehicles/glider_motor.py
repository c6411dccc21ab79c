"""What an aeroplane's tick expects of its motor, about level flight at the reference speed."""

from typing import Any, NamedTuple

from bitwing.physics.mass import transform
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.search import find_root
from bitwing.simulation.cruise import steady_thrust
from bitwing.vehicles.battery_settings import battery_records
from bitwing.vehicles.glider_polar import Glides
from bitwing.vehicles.rounding import gain, rounded
from bitwing_core.control.battery import BatterySettings
from bitwing_core.control.gauge import GaugeSettings
from bitwing_core.control.glider.motor import MotorSettings
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_FASTER = Fix128("1.25")
# A climb leaves this share of the spare thrust for the height's loop, and is no steeper than this.
_CLIMBING_SHARE, _STEEPEST = Fix128("0.7"), Fix128("0.3")
_MOST_THROTTLE_PER_G = 20


class Power(NamedTuple):
    """`pitch_per_thrust_g` is an angular acceleration, in rad/s^2 for each g."""

    records: list[Any]
    best_climb_m_s: Fix128
    pitch_per_thrust_g: Fix128


def power_of(glides: Glides) -> Power:
    """Raises `NoTrim` if it has a motor that cannot hold its height."""
    airframe, reference = glides.airframe, glides.reference
    if not airframe.rotor:
        idle = [MotorSettings(0, 0, 0, 0), BatterySettings(0), GaugeSettings(0, 0, 0, 0)]
        return Power(idle, ZERO, ZERO)

    drag_g = glides.drag_g

    def thrust_g(throttle: Fix128, speed: Fix128) -> Fix128:
        found = steady_thrust(airframe, SEA_LEVEL_AIR, throttle, speed * reference.speed_m_s)
        return found.load.force_n.x / glides.model.weight_n

    def level_throttle(speed: Fix128) -> Fix128 | None:
        return find_root(lambda throttle: thrust_g(throttle, speed) - drag_g(speed), ZERO, ONE)

    level, full_g = level_throttle(ONE), thrust_g(ONE, ONE)
    if level is None or level == ONE:
        raise NoTrim(
            f"it cannot hold its height: at {reference.speed_m_s:.3g} m/s its motor gives "
            f"{full_g:.2g} of its weight, and its drag is {drag_g(ONE):.2g}; "
            "check the rotor, its thrust_axis, its motor and the battery"
        )
    # Thrust curves upwards, so the slope is taken where the height is held.
    climbing = (level + min(2 * level, ONE)) / 2
    throttle_per_g = (climbing - level) / max(thrust_g(climbing, ONE) - drag_g(ONE), ONE / 1000)
    settings = MotorSettings(
        level_throttle=rounded(level),
        level_thrust_g=gain(drag_g(ONE), 1),
        throttle_per_g=gain(max(throttle_per_g, ONE / 16), _MOST_THROTTLE_PER_G),
        throttle_per_speed=gain(((level_throttle(_FASTER) or ONE) - level) / (_FASTER - 1), 2),
    )
    full = steady_thrust(airframe, SEA_LEVEL_AIR, ONE, reference.speed_m_s)
    turning = transform(airframe.mass_properties.inverse_inertia, full.load.torque_nm)
    slope = min((full_g - drag_g(ONE)) * _CLIMBING_SHARE, _STEEPEST)
    return Power(
        [settings, *battery_records(airframe, full.current_a)],
        slope * reference.speed_m_s,
        turning.y / full_g,
    )
