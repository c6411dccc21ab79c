"""The tables of an airframe file that describe rotors and what drives them."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PrivateAttr, model_validator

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
from bitwing.models.battery import Battery, battery
from bitwing.models.curves import blend
from bitwing.models.drive import Drive, SpeedController
from bitwing.models.lumped import propeller_sweep
from bitwing.models.motor import Motor, motor
from bitwing.models.propeller import PropellerTable, Sweep, propeller_table
from bitwing.models.protocol import clamp
from bitwing.models.rotor import SPINS, Rotor
from bitwing.models.sweeps import joined_sweeps
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.physics.vector import ORIGIN, Vector, subtract, unit, vector
from bitwing.readers.fitting.stand_fit import DriveFit, fit_drive
from bitwing.readers.propellers import read_propeller
from bitwing.readers.stands import read_stand
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128
from bitwing_core.exact.rotor import rotor_force_n

MAX_MOUNTS = 16
COEFFICIENTS = ("thrust_coefficient", "torque_coefficient")
_DATA_KEYS = ("sweep", "propeller_files", "blades")
# Each round of the search for the hover's speed gains about a digit.
_HOVER_ROUNDS = 12
_THINNEST_KG_M3 = Fix128("0.3")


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
    # At rest. Below the first a multirotor warns, and below the second it lands.
    low_cell_v: Annotated[Fix128 | None, within("0", "5")] = None
    land_cell_v: Annotated[Fix128 | None, within("0", "5")] = None

    @property
    def reserves(self) -> tuple[Fix128, Fix128]:
        """Those two, as parts of the full voltage. They default to 30% and 12% of the charge."""
        empty = self.empty_cell_v / self.full_cell_v
        # A supply whose voltage hardly falls is not always low.
        low = min(blend(empty, ONE, Fix128("0.3")), Fix128("0.95"))
        land = min(blend(empty, ONE, Fix128("0.12")), Fix128("0.92"))
        if self.land_cell_v is not None:
            land = self.land_cell_v / self.full_cell_v
        if self.low_cell_v is not None:
            return self.low_cell_v / self.full_cell_v, land
        return max(low, land), land

    @cached_property
    def model(self) -> Battery:
        full, empty = self.cells * self.full_cell_v, self.cells * self.empty_cell_v
        return battery(self.capacity_ah, full, empty, self.resistance_ohm)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cells != self.cells.floor() or self.empty_cell_v > self.full_cell_v:
            raise ValueError("needs a whole number of cells, and empty_cell_v at most full_cell_v")
        if not self.reserves[1] <= self.reserves[0] < 1:
            raise ValueError("needs land_cell_v at most low_cell_v, and that below full_cell_v")
        return self


class MountSection(Section):
    position_m: Position = ORIGIN
    spin: Annotated[str, one_of(*SPINS)]
    thrust_axis: Annotated[Vector, each_within("-1000", "1000")] = vector((0, 0, -1))

    @property
    def lift_share(self) -> Fix128:
        """The share of its thrust that points up."""
        return -unit(self.thrust_axis).z


class SweepSection(Section):
    speed_rev_per_s: Annotated[Fix128, within("0", "5000")] = ZERO
    advance_ratio: Annotated[tuple[Fix128, ...], each_within("0", "10", None)]
    thrust_coefficient: Annotated[tuple[Fix128, ...], each_within("-2", "2", None)]
    torque_coefficient: Annotated[tuple[Fix128, ...], each_within("-1", "1", None)]

    def model(self, thrust: Fix128 | None, torque: Fix128 | None) -> Sweep:
        """A sweep that starts above zero is joined to the rotor's own still-air coefficients."""
        ratios, *curves = self.advance_ratio, self.thrust_coefficient, self.torque_coefficient
        well_formed = 1 < len(ratios) == len(curves[0]) == len(curves[1]) and ratios[0] < ratios[1]
        if well_formed and ratios[0] > 0 and (thrust, torque) != (None, None):
            curves = [
                (self._in_still_air(curve, stated), *curve)
                for curve, stated in zip(curves, (thrust, torque), strict=True)
            ]
            ratios = (ZERO, *ratios)
        return Sweep(ratios, curves[0], curves[1], self.speed_rev_per_s)

    def _in_still_air(self, curve: tuple[Fix128, ...], stated: Fix128 | None) -> Fix128:
        """As near to `stated` as lies between holding the first value and going straight back."""
        if stated is None:
            return curve[0]
        first, second = self.advance_ratio[:2]
        straight = blend(curve[0], curve[1], first / (first - second))
        return clamp(stated, min(curve[0], straight), max(curve[0], straight))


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

    Its data (sweeps, files or blades) supply the diameter and the still-air coefficients, where
    those are left out. Where a coefficient is given, the data are scaled to it.
    """

    diameter_m: Annotated[Fix128, within("0.01", "10")] = ZERO
    thrust_coefficient: Annotated[Fix128, within("0.001", "2")] = ZERO
    torque_coefficient: Annotated[Fix128, within("0", "1")] = ZERO
    max_speed_rev_per_s: Annotated[Fix128, within("1", "5000")]
    # The aircraft's deceleration in a hover, in m/s^2, for each m/s of air across its rotors.
    rotor_drag_per_s: Annotated[Fix128, within("0", "2")] = Fix128("0.35")
    mounts: list[MountSection] = Field(default_factory=list, max_length=MAX_MOUNTS)
    sweep: list[SweepSection] = Field(default_factory=list, max_length=64)
    propeller_files: Annotated[tuple[Path, ...], data_files()] = ()
    blades: BladesSection | None = None
    motor: MotorSection | None = None
    stand: StandSection | None = None
    # The speed at which `table` has the still-air coefficients.
    _reference_rev_per_s: Fix128 = PrivateAttr(ZERO)

    @property
    def parameters(self) -> list[Fix128]:
        return [self.diameter_m, self.thrust_coefficient, self.torque_coefficient]

    @property
    def lifting_count(self) -> int:
        """How many point within 60 degrees of up. With no mounts there is one, and it does."""
        return sum(mount.lift_share > ONE / 2 for mount in self.mounts) if self.mounts else 1

    @property
    def data_key(self) -> str | None:
        """The key that gives its coefficients against advance ratio."""
        return next((key for key in _DATA_KEYS if getattr(self, key)), None)

    @property
    def data_coefficients(self) -> tuple[Fix128, Fix128]:
        """Thrust's and torque's in still air, before the data are scaled."""
        if self._data is None:
            return self.thrust_coefficient, self.torque_coefficient
        return self._data.coefficients_at(ZERO, self._reference_rev_per_s)

    @property
    def table(self) -> PropellerTable | None:
        """Its data, scaled to its still-air coefficients."""
        if self._data is None:
            return None
        return self._data.scaled_to(
            self.thrust_coefficient, self.torque_coefficient, self._reference_rev_per_s
        )

    @cached_property
    def _data(self) -> PropellerTable | None:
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
        stated = [getattr(self, k) if k in self.model_fields_set else None for k in COEFFICIENTS]
        in_order = sorted(self.sweep, key=lambda each: each.speed_rev_per_s)
        sweeps = [each.model(*stated) for each in in_order]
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
        """What turns thrust into throttle: the stand's fit or, without one, the motor."""
        if self.stand is None:
            return self._motor_drive
        fit = self.stand.fit
        unit_n = self._unit_thrust_n(self.stand.density_kg_m3)
        return Drive(fit.idle_v, fit.volts_per_root_n * unit_n.sqrt(), fit.volts_per_n)

    @property
    def _motor_drive(self) -> Drive | None:
        if self.motor is None:
            return None
        voltage = self.motor.model.steady_voltage
        idle, arm_m = voltage(ZERO, ZERO), self.torque_per_thrust_m
        return Drive(idle, voltage(ZERO, TWO_PI) - idle, voltage(arm_m, ZERO) - idle)

    @property
    def speed_controller(self) -> SpeedController:
        """For a rotor with a motor."""
        assert self.drive
        assert self._motor_drive
        unit_thrust = self._unit_thrust_n(ONE)
        return SpeedController(self.stand is not None, self.drive, self._motor_drive, unit_thrust)

    def placed(self, centre_m: Vector) -> list[Rotor]:
        """One for each mount or, if there are none, one at the centre of mass."""
        size = self.diameter_m, self.thrust_coefficient, self.torque_coefficient
        table = self.table
        return [
            Rotor(*size, mount.thrust_axis, subtract(mount.position_m, centre_m), mount.spin, table)
            for mount in self.mounts
        ] or [Rotor(*size, table=table)]

    def refer_to_hover(self, thrust_n: Fix128, density_kg_m3: Fix128) -> None:
        """Make the still-air coefficients those of its data at the speed that gives this thrust."""
        for _ in range(_HOVER_ROUNDS if self._data else 0):
            wanted = thrust_n.sqrt() / self._unit_thrust_n(density_kg_m3).sqrt()
            self._refer_to(min(wanted, self.max_speed_rev_per_s))

    def _unit_thrust_n(self, density_kg_m3: Fix128) -> Fix128:
        """In still air, at one revolution a second."""
        return rotor_force_n(self.thrust_coefficient, self.diameter_m, density_kg_m3, ONE)

    def _refer_to(self, rev_per_s: Fix128) -> None:
        self._reference_rev_per_s = rev_per_s
        self._supply(**dict(zip(COEFFICIENTS, self.data_coefficients, strict=True)))
        if self._unit_thrust_n(_THINNEST_KG_M3) <= 0:
            raise ValueError(f"gives no thrust in still air; check its {self.data_key}")

    def _supply(self, **values: Fix128) -> None:
        """Fill the fields that the file left out."""
        self.__dict__.update({k: v for k, v in values.items() if k not in self.model_fields_set})

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(bool(getattr(self, key)) for key in _DATA_KEYS) > 1:
            raise ValueError("has more than one of sweep, propeller_files and blades; keep one")
        missing = [] if self._data else [k for k in COEFFICIENTS if k not in self.model_fields_set]
        if not self.diameter_m:
            raise ValueError(needs("diameter_m"))
        if missing:
            raise ValueError(needs(missing[0]))
        self._refer_to(self.max_speed_rev_per_s >> 1)
        self.placed(ORIGIN)
        return self
