"""Turns a scenario's events into the orders that the flight's loop follows."""

from bitwing.errors import InputError
from bitwing.hil.loop import HELD_TICKS
from bitwing.hil.scenario import Event, Scenario
from bitwing.vehicles.kinds import KINDS
from bitwing.vehicles.rig import DEAD
from bitwing.vehicles.rounding import whole
from bitwing.vehicles.sensor_settings import channel_counts, radio_settings
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control.clock import Timing
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

ARM_TICK, _TAKE_OFF_TICK = 21, 23
# A moment's extra throttle, since the middle of the stick does not take off in every mode.
_TAKE_OFF_SHARE = Fix128("1.2")


def orders_by_tick(scenario: Scenario, baked: Vehicle, true: Vehicle) -> dict[int, list[int]]:
    """Each holds from its tick on, and they are in order. The radio is the true aircraft's.

    A sensor that is not wired is dead, whatever the scenario says.
    """
    absent = dict.fromkeys((true if true.airframe.board else baked).absent_sensors, DEAD)
    radio = radio_settings(true.airframe)
    positions = baked.airframe.control.switch(baked.modes)
    pilot = Event.model_construct(at_s=ZERO, arm=False, mode=positions[0])
    failed = 0
    orders = {}
    for tick, changes in _changes(scenario, baked):
        pilot = pilot.model_copy(update=changes | absent)
        if pilot.mode not in baked.modes.plain and pilot.mode in baked.modes.navigating:
            baked.require_navigation(f"the scenario asks for {pilot.mode} mode")
        if pilot.mode not in positions:
            raise InputError(
                f"the scenario asks for {pilot.mode} mode, and the switch in "
                f"[control.radio.mode] has only {', '.join(positions)}"
            )
        if pilot.motor_fails > len(baked.motor_outputs):
            raise InputError(
                f"the scenario fails motor {pilot.motor_fails}, "
                f"and {baked.airframe.name} has {len(baked.motor_outputs)}"
            )
        failed |= (1 << pilot.motor_fails) >> 1
        sticks = [
            float(each) for each in (pilot.roll, pilot.pitch, pilot.yaw, 2 * pilot.throttle - 1)
        ]
        switches = [
            1 if pilot.arm else -1,
            2 * positions.index(pilot.mode) / (len(positions) - 1) - 1,
        ]
        sensors = [pilot.radio, pilot.imu, pilot.barometer, pilot.battery, pilot.pitot]
        sensors += [pilot.gps, pilot.compass]
        errors = [*pilot.gps_jump_m, pilot.compass_turn_rad * 360 / TWO_PI]
        whole_errors = [whole(each) for each in errors]
        orders[tick] = [*channel_counts(radio, sticks + switches), *sensors, *whole_errors, failed]
    return orders


def first_throttle(scenario: Scenario, vehicle: Vehicle) -> Fix128:
    """The stick, from 0 to 1, before time zero. A wing's is that of its first moment, if stated."""
    if scenario.start != "air" or not vehicle.motor_outputs:
        return ZERO
    stated = [e.throttle for e in scenario.event if not e.at_s and "throttle" in e.model_fields_set]
    if stated and vehicle.servo_outputs:
        return stated[-1]
    return KINDS[scenario.vehicle].cruise_throttle


def _changes(scenario: Scenario, vehicle: Vehicle) -> list[tuple[int, dict[str, object]]]:
    changes: list[tuple[int, dict[str, object]]] = [(0, {}), (ARM_TICK, {"arm": True})]
    if throttle := first_throttle(scenario, vehicle):
        changes.append((_TAKE_OFF_TICK, {"throttle": min(throttle * _TAKE_OFF_SHARE, ONE)}))
        changes.append((_TAKE_OFF_TICK + 1, {"throttle": throttle}))
    for event in sorted(scenario.event, key=lambda each: each.at_s):
        keys = {key: getattr(event, key) for key in event.model_fields_set}
        if scenario.vehicle != vehicle.kind and not vehicle.motor_outputs:
            # It is meant for a motor, and would lower a glider's flaps.
            keys.pop("throttle", None)
        changes.append((tick_of(event, vehicle), keys))
    return changes


def tick_of(event: Event, vehicle: Vehicle) -> int:
    """The first at or after its time."""
    return HELD_TICKS - (-round(float(event.at_s) * 1e6) // vehicle.setting(Timing).period_us)


def disarming_counts(true: Vehicle) -> list[int]:
    """The channels with the sticks centred, the throttle closed and the switches off."""
    return channel_counts(radio_settings(true.airframe), [0, 0, 0, -1, -1, -1])
