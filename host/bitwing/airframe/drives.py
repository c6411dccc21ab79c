"""The tables of an airframe file that describe what turns a rotor: a motor, or a stand's fits."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import model_validator

from bitwing.airframe.fields import Section, data_files, label, needs, within
from bitwing.errors import InputError
from bitwing.heat.motors import Node
from bitwing.models.motor import Motor, motor
from bitwing.models.sized_motor import Stator
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.readers.fitting.stand_fit import DriveFit, Stand, fit_drive, zeroed
from bitwing.readers.fitting.stand_power import PowerFit, fit_power
from bitwing.readers.labels import read_stator
from bitwing.readers.stands import read_stand
from bitwing_core.exact.fix128 import ZERO, Fix128

MOTOR_CONSTANTS = "resistance_ohm", "no_load_current_a", "inertia_kg_m2"
_LEAST_OHM = "0.001"
_MOST_OHM = "100"
_MOST_NO_LOAD_A = "50"

Density = Annotated[Fix128, within("0.3", "1.5")]
Watts = Annotated[Fix128, within("0", "100000")]


class HeatedSection(Section):
    """Something that its losses heat. The resistance is from it to the air, in flight."""

    heat_capacity_j_k: Annotated[Fix128 | None, within("0.01", "1e6")] = None
    thermal_resistance_k_w: Annotated[Fix128 | None, within("0.001", "1000")] = None
    max_temperature_c: Annotated[Fix128 | None, within("0", "500")] = None

    @property
    def node(self) -> Node | None:
        capacity = self.heat_capacity_j_k
        resistance = self.thermal_resistance_k_w
        if capacity is None or resistance is None or self.max_temperature_c is None:
            return None
        return Node(capacity, resistance, self.max_temperature_c + ZERO_CELSIUS_K)

    @model_validator(mode="after")
    def _check_heat(self) -> Self:
        if self.node is None and self.model_fields_set & set(HeatedSection.model_fields):
            raise ValueError(f"needs all or none of {', '.join(HeatedSection.model_fields)}")
        return self


class MotorSection(HeatedSection):
    """`size` supplies the constants that are left out."""

    size: Annotated[Stator | None, label(read_stator, digits=4)] = None
    kv_rpm_per_v: Annotated[Fix128, within("1", "100000")]
    resistance_ohm: Annotated[Fix128, within(_LEAST_OHM, _MOST_OHM)] = ZERO
    no_load_current_a: Annotated[Fix128, within("0", _MOST_NO_LOAD_A)] = ZERO
    inertia_kg_m2: Annotated[Fix128, within("1e-10", "100")] = ZERO
    # The maker's limit, or the speed controller's. Only `show` uses it.
    max_current_a: Annotated[Fix128 | None, within("0.01", "2000")] = None

    @property
    def model(self) -> Motor:
        return motor(
            self.kv_rpm_per_v, self.resistance_ohm, self.no_load_current_a, self.inertia_kg_m2
        )

    def carry(self, propeller_kg_m2: Fix128) -> None:
        """Make an inertia that is left out that of its bell and this propeller."""
        if self.size:
            self.supply(inertia_kg_m2=self.size.bell_inertia_kg_m2 + propeller_kg_m2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size is None:
            if missing := self.left_out(*MOTOR_CONSTANTS):
                raise ValueError(f'{needs(missing[0])}, or a size such as "2207" to estimate it')
            return self
        self.supply(
            resistance_ohm=self.size.loaded_resistance_ohm(self.kv_rpm_per_v),
            no_load_current_a=self.size.no_load_current_a(self.kv_rpm_per_v),
        )
        is_usual = Fix128(_LEAST_OHM) <= self.resistance_ohm <= _MOST_OHM
        if not is_usual or self.no_load_current_a > _MOST_NO_LOAD_A:
            raise ValueError(
                f"is like no motor that is sold: a {self.size.name} of {self.kv_rpm_per_v:g} Kv; "
                "check size and kv_rpm_per_v, or give resistance_ohm and no_load_current_a"
            )
        return self


class PowerSection(Section):
    """A thrust stand's fit of electrical power. `density_kg_m3` is of the air at the stand."""

    idle_w: Watts = ZERO
    watts_per_n: Watts = ZERO
    watts_per_n_root_n: Watts = ZERO
    watts_per_n2: Watts = ZERO
    max_thrust_n: Annotated[Fix128, within("0.001", "100000")] = ZERO
    density_kg_m3: Density = Fix128("1.225")

    def power_w(self, thrust_n: Fix128, density_kg_m3: Fix128) -> Fix128:
        """In thinner air the same thrust takes the same torque, at a greater speed."""
        fit = PowerFit(*(getattr(self, key) for key in PowerFit._fields))
        faster = (self.density_kg_m3 / density_kg_m3).sqrt()
        return fit._replace(
            watts_per_n=fit.watts_per_n * faster,
            watts_per_n_root_n=fit.watts_per_n_root_n * faster,
        ).power_w(thrust_n)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.watts_per_n + self.watts_per_n_root_n + self.watts_per_n2:
            raise ValueError("needs the numbers that `bitwing stand` prints")
        return self


class StandSection(Section):
    """A thrust stand's fit, or the log to fit. `density_kg_m3` is of the air at the stand."""

    idle_v: Annotated[Fix128, within("0", "100")] = ZERO
    volts_per_root_n: Annotated[Fix128, within("0", "1000")] = ZERO
    volts_per_n: Annotated[Fix128, within("0", "1000")] = ZERO
    density_kg_m3: Density = Fix128("1.225")
    file: Annotated[tuple[Path, ...], data_files(1)] = ()
    pulse_min_us: Annotated[Fix128, within("0", "1499")] = Fix128(1000)
    pulse_max_us: Annotated[Fix128, within("1", "20000")] = Fix128(2000)

    @cached_property
    def _stand(self) -> Stand:
        pulses_us = int(self.pulse_min_us), int(self.pulse_max_us)
        if pulses_us[0] >= pulses_us[1]:
            raise ValueError("needs pulse_max_us above pulse_min_us")
        return zeroed(read_stand(self.file[0], pulse_range_us=pulses_us))

    @cached_property
    def power(self) -> PowerSection | None:
        """From its file's current, if that gives a good fit."""
        with suppress(InputError):
            if self.file:
                fit = fit_power(self._stand).fit._asdict()
                return PowerSection.model_construct(density_kg_m3=self.density_kg_m3, **fit)
        return None

    @cached_property
    def fit(self) -> DriveFit:
        if self.file:
            return fit_drive(self._stand)
        return DriveFit(self.idle_v, self.volts_per_root_n, self.volts_per_n)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file and self.model_fields_set & set(DriveFit._fields):
            raise ValueError("has both a file and a fit's numbers; keep one")
        if not self.fit.volts_per_root_n + self.fit.volts_per_n:
            raise ValueError("needs a file, or the numbers that `bitwing stand` prints")
        return self
