"""The tables of an airframe file that describe rotors and what drives them."""

from functools import cached_property
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from bitwing.airframe.fields import Section, each_within, one_of, within
from bitwing.models.battery import Battery, battery
from bitwing.models.motor import Motor, motor
from bitwing.models.propeller import PropellerTable, Sweep, propeller_table
from bitwing.models.rotor import SPINS, Rotor
from bitwing.physics.vector import ORIGIN, Vector, subtract, vector
from bitwing_core.exact.fix128 import TWO_PI, ZERO, Fix128

MAX_MOUNTS = 16
Position = Annotated[Vector, each_within("-20", "20")]


class Drive(NamedTuple):
    """The voltage (throttle times the battery's) that holds a speed and a thrust in still air."""

    idle_v: Fix128
    volts_per_rev_per_s: Fix128
    volts_per_n: Fix128


class MotorSection(Section):
    kv_rpm_per_v: Annotated[Fix128, within("1", "100000")]
    resistance_ohm: Annotated[Fix128, within("0.001", "100")]
    no_load_current_a: Annotated[Fix128, within("0", "50")]
    inertia_kg_m2: Annotated[Fix128, within("1e-10", "100")]

    @property
    def model(self) -> Motor:
        return motor(
            self.kv_rpm_per_v, self.resistance_ohm, self.no_load_current_a, self.inertia_kg_m2
        )


class BatterySection(Section):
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


class RotorSection(Section):
    """One kind of rotor, and each place where one is mounted."""

    diameter_m: Annotated[Fix128, within("0.01", "10")]
    thrust_coefficient: Annotated[Fix128, within("0.001", "2")]
    torque_coefficient: Annotated[Fix128, within("0", "1")]
    max_speed_rev_per_s: Annotated[Fix128, within("1", "5000")]
    mounts: list[MountSection] = Field(default_factory=list, max_length=MAX_MOUNTS)
    sweep: list[SweepSection] = Field(default_factory=list, max_length=64)
    motor: MotorSection | None = None

    @property
    def parameters(self) -> list[Fix128]:
        return [self.diameter_m, self.thrust_coefficient, self.torque_coefficient]

    @cached_property
    def table(self) -> PropellerTable | None:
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
    def drive(self) -> Drive | None:
        """What the control tick uses to turn thrust into throttle."""
        if self.motor is None:
            return None
        voltage = self.motor.model.steady_voltage
        idle, arm_m = (
            voltage(ZERO, ZERO),
            self.diameter_m * self.torque_coefficient / self.thrust_coefficient,
        )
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

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.placed(ORIGIN)
        return self
