"""The tables of an airframe file that describe rotors and their mounts."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PrivateAttr, model_validator

from bitwing.airframe.blades import BladesSection
from bitwing.airframe.drives import MotorSection, PowerSection, StandSection
from bitwing.airframe.fields import (
    Position,
    Section,
    data_files,
    each_within,
    label,
    needs,
    one_of,
    within,
)
from bitwing.heat.motors import Winding
from bitwing.models.curves import blend
from bitwing.models.drive import Drive, ShaftLoad, SpeedController
from bitwing.models.lumped import propeller_sweep
from bitwing.models.propeller import PropellerTable, Sweep, propeller_table
from bitwing.models.protocol import clamp
from bitwing.models.rotor import SPINS, Rotor
from bitwing.models.sized_propeller import (
    PropellerSize,
    blades_inertia_kg_m2,
    estimated_sweep,
    fastest_rev_per_s,
)
from bitwing.models.sweeps import joined_sweeps
from bitwing.physics.vector import ORIGIN, Vector, subtract, unit, vector
from bitwing.readers.propeller_sizes import read_propeller_size
from bitwing.readers.propellers import read_propeller
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128
from bitwing_core.exact.rotor import rotor_force_n

MAX_MOUNTS = 16
COEFFICIENTS = ("thrust_coefficient", "torque_coefficient")
_DATA_KEYS = ("sweep", "propeller_files", "blades")
# Each round of the search for the hover's speed gains about a digit.
_HOVER_ROUNDS = 12
_THINNEST_KG_M3 = Fix128("0.3")
_MOST_REV_PER_S = "5000"
_USUAL_BLADES = 2
_USUAL_EFFICIENCY = Fix128("0.75")


class MountSection(Section):
    """Where one rotor is, and how it turns as seen from the side that its thrust points to."""

    position_m: Position = ORIGIN
    spin: Annotated[str, one_of(*SPINS)]
    thrust_axis: Annotated[Vector, each_within("-1000", "1000")] = vector((0, 0, -1))

    @property
    def lift_share(self) -> Fix128:
        """The share of its thrust that points up."""
        return -unit(self.thrust_axis).z


class SweepSection(Section):
    """A propeller's coefficients against advance ratio, at one speed."""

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


class RotorSection(Section):
    """One kind of rotor, and each place where one is mounted.

    Its data (sweeps, files or blades) supply the diameter and the still-air coefficients, where
    those are left out. Where a coefficient is given, the data are scaled to it.
    `propeller`, a size, supplies an estimate of whatever is still left out.
    """

    propeller: Annotated[PropellerSize | None, label(read_propeller_size)] = None
    diameter_m: Annotated[Fix128, within("0.01", "10")] = ZERO
    thrust_coefficient: Annotated[Fix128, within("0.001", "2")] = ZERO
    torque_coefficient: Annotated[Fix128, within("0", "1")] = ZERO
    max_speed_rev_per_s: Annotated[Fix128, within("1", _MOST_REV_PER_S)] = ZERO
    # The aircraft's deceleration in a hover, in m/s^2, for each m/s of air across its rotors.
    rotor_drag_per_s: Annotated[Fix128, within("0", "2")] = Fix128("0.35")
    mounts: list[MountSection] = Field(default_factory=list, max_length=MAX_MOUNTS)
    sweep: list[SweepSection] = Field(default_factory=list, max_length=64)
    propeller_files: Annotated[tuple[Path, ...], data_files()] = ()
    blades: BladesSection | None = None
    motor: MotorSection | None = None
    stand: StandSection | None = None
    power: PowerSection | None = None
    # The speed at which `table` has the still-air coefficients.
    _reference_rev_per_s: Fix128 = PrivateAttr(ZERO)

    @property
    def parameters(self) -> list[Fix128]:
        """What the exact tier's `Rotor` takes, in its order."""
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
            self.supply(diameter_m=self.blades.diameter_m(self.diameter_m or None))
            blades = self.blades.model(self.diameter_m >> 1, "propeller")
            return propeller_table([propeller_sweep(blades, self.blades.pitch_rad)])
        if self.propeller_files:
            data = read_propeller(self.propeller_files, self.diameter_m or None)
            if not data.reaches_still_air:
                raise ValueError("has only sweeps at high advance ratios; add the static test")
            self.supply(diameter_m=data.diameter_m)
            return propeller_table(
                joined_sweeps(data.sweeps, data.static, self.max_speed_rev_per_s)
            )
        if self.propeller:
            self.supply(diameter_m=Fix128(self.propeller.diameter_m))
            if not self.sweep:
                return propeller_table([estimated_sweep(self.propeller)])
        stated = [getattr(self, k) if k in self.model_fields_set else None for k in COEFFICIENTS]
        in_order = sorted(self.sweep, key=lambda each: each.speed_rev_per_s)
        sweeps = [each.model(*stated) for each in in_order]
        return propeller_table(sweeps) if sweeps else None

    @property
    def torque_per_thrust_m(self) -> Fix128:
        """Newton metres on the shaft for each newton of thrust, in still air."""
        return self.diameter_m * self.torque_coefficient / self.thrust_coefficient

    @property
    def winding(self) -> Winding | None:
        """Its motor's thermal model, or None without the thermal keys."""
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
        idle = voltage(ZERO, ZERO)
        arm_m = self.torque_per_thrust_m
        return Drive(idle, voltage(ZERO, TWO_PI) - idle, voltage(arm_m, ZERO) - idle)

    @property
    def has_estimated_drive(self) -> bool:
        """Whether its throttle rests on a motor's size."""
        return bool(self.motor and self.motor.left_out("resistance_ohm") and not self.stand)

    def power_w(self, load: ShaftLoad, density_kg_m3: Fix128) -> Fix128:
        """From the battery, in still air: as measured, by its motor, or at a usual efficiency."""
        if self.power:
            return self.power.power_w(load.thrust_n, density_kg_m3)
        if self.motor:
            return self.motor.model.steady_power_w(load.torque_nm, load.speed_rad_s)
        return load.torque_nm * load.speed_rad_s / _USUAL_EFFICIENCY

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

    def rev_per_s_at(self, thrust_n: Fix128, density_kg_m3: Fix128) -> Fix128:
        """The speed at which its still-air coefficient gives this thrust."""
        return thrust_n.sqrt() / self._unit_thrust_n(density_kg_m3).sqrt()

    def refer_to_hover(self, thrust_n: Fix128, density_kg_m3: Fix128) -> None:
        """Make the still-air coefficients those of its data at the speed that gives this thrust."""
        for _ in range(_HOVER_ROUNDS if self._data else 0):
            wanted = self.rev_per_s_at(thrust_n, density_kg_m3)
            self._refer_to(min(wanted, self.max_speed_rev_per_s))

    def _unit_thrust_n(self, density_kg_m3: Fix128) -> Fix128:
        """In still air, at one revolution a second."""
        return rotor_force_n(self.thrust_coefficient, self.diameter_m, density_kg_m3, ONE)

    def _refer_to(self, rev_per_s: Fix128) -> None:
        self._reference_rev_per_s = rev_per_s
        self.supply(**dict(zip(COEFFICIENTS, self.data_coefficients, strict=True)))
        if self._unit_thrust_n(_THINNEST_KG_M3) <= 0:
            raise ValueError(f"gives no thrust in still air; check its {self.data_key}")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(bool(getattr(self, key)) for key in _DATA_KEYS) > 1:
            raise ValueError("has more than one of sweep, propeller_files and blades; keep one")
        if self.propeller:
            fastest = fastest_rev_per_s(self.diameter_m or Fix128(self.propeller.diameter_m))
            self.supply(max_speed_rev_per_s=min(fastest, Fix128(_MOST_REV_PER_S)))
        if not self.max_speed_rev_per_s:
            raise ValueError(needs("max_speed_rev_per_s"))
        missing = [] if self._data else self.left_out(*COEFFICIENTS)
        if not self.diameter_m:
            raise ValueError(needs("diameter_m"))
        if missing:
            raise ValueError(needs(missing[0]))
        if self.stand and not (self.motor or self.power):
            self.supply(power=self.stand.power)
        if self.motor:
            blades = self.propeller.blades if self.propeller else _USUAL_BLADES
            self.motor.carry(blades_inertia_kg_m2(self.diameter_m, blades))
        self._refer_to(self.max_speed_rev_per_s >> 1)
        self.placed(ORIGIN)
        return self
