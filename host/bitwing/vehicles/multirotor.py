"""Four, six or eight rotors of one kind, on a battery."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from bitwing.models.powertrain import Powertrain
from bitwing.models.protocol import clamp
from bitwing.simulation import integrator
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import POWER, powertrain_of
from bitwing.vehicles.multirotor_settings import multirotor_records
from bitwing.vehicles.vehicle import Judging, Truth, Vehicle, counts
from bitwing_core.control import layout as at
from bitwing_core.control import multirotor
from bitwing_core.control.multirotor.battery import BatterySettings
from bitwing_core.control.multirotor.drive import DriveSettings
from bitwing_core.control.outputs import PULSE_NAMES
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_NAMES = {4: "quad", 6: "hexa", 8: "octo"}
_BATTERY_NOISE_SHARE = Fix128("0.002")
_LIKELY_CHARGE = 15 / 16


class Multirotor(Vehicle):
    kind = "multirotor"
    stages = multirotor.STAGES
    default_scenario = "hover"
    panel = "yaw rate, degrees/s", "yaw_rate_deg_s"
    cruise_throttle = ONE / 2
    gentle_rate_rad_s = 0.3

    def claims(self) -> bool:
        return self.airframe.is_multirotor

    def lack(self) -> str | None:
        for name, rotor in self.airframe.rotor.items():
            if not rotor.mounts:
                return f"[rotor.{name}] has no mounts"
            if rotor.lifting_count < len(rotor.mounts):
                return f"[rotor.{name}] has a mount whose thrust_axis does not lift"
            if rotor.drive is None:
                return f"it needs [rotor.{name}.motor] or [rotor.{name}.stand]"
        if len(self.airframe.rotor) > 1 or self.output_count not in _NAMES:
            return "it needs four, six or eight mounts, all of one kind of rotor"
        return None if self.airframe.battery else "it needs a [battery]"

    def undriven(self) -> list[str]:
        surfaces = self.airframe.surface.items()
        moving = [f"[surface.{name}]" for name, each in surfaces if each.control != "none"]
        return super().undriven() + moving

    @property
    def tick_name(self) -> str:
        return f"{_NAMES[self.output_count]}_tick"

    @property
    def output_count(self) -> int:
        return sum(len(rotor.mounts) for rotor in self.airframe.rotor.values())

    def bake(self) -> list[Any]:
        return multirotor_records(self.airframe)

    def readings(self, flying: bool) -> dict[int, int]:
        per_count = self.setting(BatterySettings).ratio_per_count
        return {at.BATTERY: round(_LIKELY_CHARGE / per_count) if per_count else 0}

    def trim(self, simulation: Simulation, charge: Fix128) -> None:
        simulation.state[f"{POWER}.charge"] = charge

    @cached_property
    def _powertrain(self) -> Powertrain:
        return powertrain_of(self.airframe)

    def _supply_v(self, simulation: Simulation) -> Fix128:
        models = simulation.state.numbers.part(integrator.MODELS, 1 + self.output_count)
        return self._powertrain.supply(models, simulation.commands.numbers)[0]

    def sense(self, truth: Truth, block: "array[int]") -> None:
        volts = self._supply_v(truth.simulation) * (1 + truth.noise(_BATTERY_NOISE_SHARE))
        block[at.BATTERY] = counts(
            volts * self.airframe.control.sensors.battery_counts_per_v, 0, 65535
        )

    def actuate(self, truth: Truth, pulses_us: Sequence[int]) -> None:
        """Where there is a stand fit, the speed controllers give the thrust that it says."""
        least, most, *_ = self.setting(DriveSettings)
        shares = [clamp(Fix128(pulse - least) / (most - least), ZERO, ONE) for pulse in pulses_us]
        (rotor,) = self.airframe.rotor.values()
        if rotor.stand and (supply_v := self._supply_v(truth.simulation)) > 0:
            density = truth.medium.fluid.density_kg_m3
            shares = [rotor.motor_voltage_v(each * supply_v, density) / supply_v for each in shares]
        for n, share in enumerate(shares, 1):
            truth.simulation.commands[f"{POWER}.throttle_{n}"] = share

    def judging(self, truth: Truth) -> Judging:
        least, most, *_ = self.setting(DriveSettings)
        names = PULSE_NAMES[: self.output_count]

        def judge(_: Mapping[str, float], tick: Callable[[str], float]) -> dict[str, float]:
            return {"throttle": (max(map(tick, names)) - least) / (most - least)}

        return judge
