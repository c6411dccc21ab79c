"""The tables of an airframe file that describe rotors and what drives them."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from bitwing.airframe.blades import BladesSection
from bitwing.airframe.fields import (
    Position,
    Section,
    data_files,
    each_within,
    needs,
    one_of,
    within,
)
from bitwing.heat.motors import Node, Winding
from bitwing.measured.stand_fit import DriveFit, fit_drive
from bitwing.models.battery import Battery, battery
from bitwing.models.lumped import propeller_sweep
from bitwing.models.motor import Motor, motor
from bitwing.models.propeller import PropellerTable, Sweep, propeller_table
from bitwing.models.rotor import SPINS, Rotor
from bitwing.models.sweeps import joined_sweeps
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.physics.vector import ORIGIN, Vector, subtract, vector
from bitwing.readers.propellers import read_propeller
from bitwing.readers.stands import read_stand
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128
from bitwing_core.exact.rotor import rotor_force_n

MAX_MOUNTS = 16


class Drive(NamedTuple):
    """The voltage (throttle times the battery's) that holds a speed and a thrust in still air."""

    idle_v: Fix128
    volts_per_rev_per_s: Fix128
    volts_per_n: Fix128


class HeatedSection(Section):
    """Something that its losses heat. The resistance is from it to the air, in flight."""

    heat_capacity_j_k: Annotated[Fix128 | None, within("0.01", "1e6")] = None
    thermal_resistance_k_w: Annotated[Fix128 | None, within("0.001", "1000")] = None
    max_temperature_c: Annotated[Fix128 | None, within("0", "500")] = None

    @property
    def node(self) -> Node | None:
        capacity, resistance = self.heat_capacity_j_k, self.thermal_resistance_k_w
        if capacity is None or resistance is None or self.max_temperature_c is None:
            return None
        return Node(capacity, resistance, self.max_temperature_c + ZERO_CELSIUS_K)

    @model_validator(mode="after")
    def _check_heat(self) -> Self:
        if self.node is None and self.model_fields_set & set(HeatedSection.model_fields):
            raise ValueError(f"needs all or none of {', '.join(HeatedSection.model_fields)}")
        return self


class MotorSection(HeatedSection):
    kv_rpm_per_v: Annotated[Fix128, within("1", "100000")]
    resistance_ohm: Annotated[Fix128, within("0.001", "100")]
    no_load_current_a: Annotated[Fix128, within("0", "50")]
    inertia_kg_m2: Annotated[Fix128, within("1e-10", "100")]

    @property
    def model(self) -> Motor:
        return motor(
            self.kv_rpm_per_v, self.resistance_ohm, self.no_load_current_a, self.inertia_kg_m2
        )


class BatterySection(HeatedSection):
    cells: Annotated[Fix128, within("1", "24")]
    capacity_ah: Annotated[Fix128, within("0.01", "1000")]
    resistance_ohm: Annotated[Fix128, within("0", "10")]
    full_cell_v: Annotated[Fix128, within("1", "5")] = Fix128("4.2")
    empty_cell_v: Annotated[Fix128, within("0.5", "5")] = Fix128("3.4")

    @cached_property
    def model(self) -> Battery:
        full, empty = self.cells * self.full_cell_v, self.cells * self.empty_cell_v
        return battery(self.capacity_ah, full, empty, self.resistance_ohm)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cells != self.cells.floor() or self.empty_cell_v > self.full_cell_v:
            raise ValueError("needs a whole number of cells, and empty_cell_v at most full_cell_v")
        return self


class MountSection(Section):
    position_m: Position = ORIGIN
    spin: Annotated[str, one_of(*SPINS)]
    thrust_axis: Annotated[Vector, each_within("-1000", "1000")] = vector((0, 0, -1))


class SweepSection(Section):
    speed_rev_per_s: Annotated[Fix128, within("0", "5000")] = ZERO
    advance_ratio: Annotated[tuple[Fix128, ...], each_within("0", "10", None)]
    thrust_coefficient: Annotated[tuple[Fix128, ...], each_within("-2", "2", None)]
    torque_coefficient: Annotated[tuple[Fix128, ...], each_within("-1", "1", None)]


class StandSection(Section):
    """A thrust stand's fit, or the log to fit. `density_kg_m3` is of the air at the stand."""

    idle_v: Annotated[Fix128, within("0", "100")] = ZERO
    volts_per_root_n: Annotated[Fix128, within("0", "1000")] = ZERO
    volts_per_n: Annotated[Fix128, within("0", "1000")] = ZERO
    density_kg_m3: Annotated[Fix128, within("0.3", "1.5")] = Fix128("1.225")
    file: Annotated[tuple[Path, ...], data_files(1)] = ()
    pulse_min_us: Annotated[Fix128, within("0", "1499")] = Fix128(1000)
    pulse_max_us: Annotated[Fix128, within("1", "20000")] = Fix128(2000)

    @cached_property
    def fit(self) -> DriveFit:
        if self.file:
            pulses_us = int(self.pulse_min_us), int(self.pulse_max_us)
            if pulses_us[0] >= pulses_us[1]:
                raise ValueError("needs pulse_max_us above pulse_min_us")
            return fit_drive(read_stand(self.file[0], pulse_range_us=pulses_us))
        return DriveFit(self.idle_v, self.volts_per_root_n, self.volts_per_n)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file and self.model_fields_set & set(DriveFit._fields):
            raise ValueError("has both a file and a fit's numbers; keep one")
        if not self.fit.volts_per_root_n + self.fit.volts_per_n:
            raise ValueError("needs a file, or the numbers that `bitwing stand` prints")
        return self


class RotorSection(Section):
    """One kind of rotor, and each place where one is mounted.

    Data files supply the diameter and the still-air coefficients, where those are left out.
    """

    diameter_m: Annotated[Fix128, within("0.01", "10")] = ZERO
    thrust_coefficient: Annotated[Fix128, within("0.001", "2")] = ZERO
    torque_coefficient: Annotated[Fix128, within("0", "1")] = ZERO
    max_speed_rev_per_s: Annotated[Fix128, within("1", "5000")]
    mounts: list[MountSection] = Field(default_factory=list, max_length=MAX_MOUNTS)
    sweep: list[SweepSection] = Field(default_factory=list, max_length=64)
    propeller_files: Annotated[tuple[Path, ...], data_files()] = ()
    blades: BladesSection | None = None
    motor: MotorSection | None = None
    stand: StandSection | None = None

    @property
    def parameters(self) -> list[Fix128]:
        return [self.diameter_m, self.thrust_coefficient, self.torque_coefficient]

    @cached_property
    def table(self) -> PropellerTable | None:
        if self.blades:
            self._supply(diameter_m=self.blades.diameter_m(self.diameter_m or None))
            blades = self.blades.model(self.diameter_m >> 1, "propeller")
            return propeller_table([propeller_sweep(blades, self.blades.pitch_rad)])
        if self.propeller_files:
            data = read_propeller(self.propeller_files, self.diameter_m or None)
            if not data.reaches_still_air:
                raise ValueError("has only sweeps at high advance ratios; add the static test")
            self._supply(diameter_m=data.diameter_m)
            return propeller_table(
                joined_sweeps(data.sweeps, data.static, self.max_speed_rev_per_s)
            )
        sweeps = [
            Sweep(
                each.advance_ratio,
                each.thrust_coefficient,
                each.torque_coefficient,
                each.speed_rev_per_s,
            )
            for each in sorted(self.sweep, key=lambda each: each.speed_rev_per_s)
        ]
        return propeller_table(sweeps) if sweeps else None

    @property
    def torque_per_thrust_m(self) -> Fix128:
        return self.diameter_m * self.torque_coefficient / self.thrust_coefficient

    @property
    def winding(self) -> Winding | None:
        if self.motor is None or self.motor.node is None:
            return None
        return Winding(self.motor.model, self.motor.node, self.torque_per_thrust_m)

    @property
    def drive(self) -> Drive | None:
        """What the control tick uses to turn thrust into throttle."""
        if self.stand:
            fit, density = self.stand.fit, self.stand.density_kg_m3
            unit_n = rotor_force_n(self.thrust_coefficient, self.diameter_m, density, ONE)
            return Drive(fit.idle_v, fit.volts_per_root_n * unit_n.sqrt(), fit.volts_per_n)
        if self.motor is None:
            return None
        voltage = self.motor.model.steady_voltage
        idle, arm_m = voltage(ZERO, ZERO), self.torque_per_thrust_m
        return Drive(idle, voltage(ZERO, TWO_PI) - idle, voltage(arm_m, ZERO) - idle)

    def placed(self, centre_m: Vector) -> list[Rotor]:
        """One for each mount or, if there are none, one at the centre of mass."""
        size = self.diameter_m, self.thrust_coefficient, self.torque_coefficient
        return [
            Rotor(
                *size,
                mount.thrust_axis,
                subtract(mount.position_m, centre_m),
                mount.spin,
                self.table,
            )
            for mount in self.mounts
        ] or [Rotor(*size, table=self.table)]

    def _supply(self, **values: Fix128) -> None:
        """Fill the fields that the file left out."""
        self.__dict__.update({k: v for k, v in values.items() if k not in self.model_fields_set})
        self.model_fields_set.update(values)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.sweep, self.propeller_files, self.blades))) > 1:
            raise ValueError("has more than one of sweep, propeller_files and blades; keep one")
        if self.table:
            # A multirotor hovers near half its top speed.
            thrust, torque = self.table.coefficients_at(ZERO, self.max_speed_rev_per_s >> 1)
            self._supply(thrust_coefficient=thrust, torque_coefficient=torque)
        for name in ("diameter_m", "thrust_coefficient", "torque_coefficient"):
            if name not in self.model_fields_set:
                raise ValueError(needs(name))
        if self.thrust_coefficient <= 0:
            raise ValueError("gives no thrust in still air")
        self.placed(ORIGIN)
        return self
