"""What each kind of vehicle must know about itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from bitwing.airframe.radio import Modes
from bitwing.airframe.schema import Airframe
from bitwing.compiler.source import Function
from bitwing.errors import InputError
from bitwing.output import Floats
from bitwing.physics.atmosphere import Atmosphere
from bitwing.simulation.figure import Figure
from bitwing.simulation.simulation import Simulation
from bitwing.vehicles.expected import Expected
from bitwing.vehicles.navigation_settings import navigation_records
from bitwing.vehicles.rig import Rig, Start
from bitwing.vehicles.sensor_settings import sensor_records
from bitwing_core.control.modes import AIRBORNE
from bitwing_core.control.outputs import ARMED
from bitwing_core.exact.fix128 import Fix128

# A motor's vibration changes the specific force by several g.
SHAKEN_JUMP_G = 10
_OPTIONAL_SENSORS = "barometer", "battery", "pitot", "gps", "compass"
Setting = TypeVar("Setting")
# Takes a stretch of the true signals, and the tick's own by name. Gives this kind's signals.
Judging = Callable[[Mapping[str, Floats], Callable[[str], Floats]], dict[str, Floats]]


class Vehicle(ABC):
    """An airframe, taken as this kind. All but `claims` and `lack` need one that lacks nothing."""

    kind: ClassVar[str]
    # The kinds whose scenarios it can fly.
    follows: ClassVar[Sequence[str]]
    # Its tick's stages: without navigation, and with it.
    plain_stages: ClassVar[Sequence[Function]]
    navigating_stages: ClassVar[Sequence[Function]]
    default_scenario: ClassVar[str]
    # The scenario signals that only this kind has.
    signals: ClassVar[Sequence[str]] = ()
    # The heading and the signal of the panel that `hil --plot` gives it.
    panel: ClassVar[tuple[str, str]]
    # The modes that its pilot may choose, in their usual positions on the switch.
    modes: ClassVar[Modes]
    # How its flights can start.
    starts: ClassVar[Sequence[str]]
    # The keys of a scenario that only this kind can follow.
    scenario_keys: ClassVar[Sequence[str]] = ()
    # The words of its tick's fields that say that it is flying.
    in_flight: ClassVar[Mapping[str, int]] = {"mode": ARMED, "phase": AIRBORNE, "aloft": True}
    # Where the throttle is in steady flight.
    cruise_throttle: ClassVar[Fix128]
    # From one sample to the next, its specific force never changes by this much, in g.
    jump_g: ClassVar[int] = 3

    def __init__(self, airframe: Airframe) -> None:
        self.airframe = airframe

    @abstractmethod
    def claims(self) -> bool:
        """Whether the airframe is meant as this kind, whatever it may lack."""

    @abstractmethod
    def lack(self) -> str | None:
        """Why this kind's tick cannot fly it, or None."""

    @property
    def navigates(self) -> bool:
        """Whether its tick reads a GPS."""
        return self.airframe.control.navigation

    @property
    def stages(self) -> Sequence[Function]:
        """Those of its stock tick, in order."""
        return self.navigating_stages if self.navigates else self.plain_stages

    def require_navigation(self, need: str) -> None:
        """Raises `InputError` if it does not navigate. `need` says what asks for that."""
        if not self.navigates:
            raise InputError(f"{need}, so {self.airframe.name} needs [control] navigation = true")

    @property
    def absent_sensors(self) -> list[str]:
        """Those that its `[board]` leaves out. With no `[board]`, it may have any."""
        board = self.airframe.board
        return [name for name in _OPTIONAL_SENSORS if board and not getattr(board, name)]

    def undriven(self) -> list[str]:
        """The file's tables for moving parts that the tick has no output for."""
        wheels = [f"[wheel.{name}]" for name in self.airframe.wheel]
        return wheels + [f"[plate.{name}]" for name in self.airframe.plate]

    @property
    @abstractmethod
    def tick_name(self) -> str:
        """Such as `quad_tick`."""

    @property
    def servo_outputs(self) -> range:
        """Which of the tick's outputs, from zero, are servos. They come first."""
        return range(0)

    @property
    def motor_outputs(self) -> range:
        """Which are motors: one for each mount, after the servos."""
        count = sum(len(rotor.mounts) for rotor in self.airframe.rotor.values())
        return range(len(self.servo_outputs), len(self.servo_outputs) + count)

    @property
    def output_count(self) -> int:
        """Of servos and motors together."""
        return self.motor_outputs.stop

    @property
    @abstractmethod
    def longest_pulse_us(self) -> int:
        """That its tick can give to any output."""

    @abstractmethod
    def bake(self) -> list[Any]:
        """Its own stages' settings, and the States that start from other than their defaults."""

    @cached_property
    def records(self) -> list[Any]:
        """The same for all its stages. Raises `NoTrim` for an aircraft that cannot fly."""
        navigating = navigation_records(self.airframe) if self.navigates else []
        return sensor_records(self.airframe, self.jump_g) + navigating + self.bake()

    def setting(self, kind: type[Setting]) -> Setting:
        """The record of this type."""
        return next(each for each in self.records if isinstance(each, kind))

    @abstractmethod
    def expected(self) -> Expected:
        """What its file says of the things that a flight can show."""

    @abstractmethod
    def readings(self, flying: bool) -> dict[int, int]:
        """Likely counts of its own sensors, by their places in the block."""

    @property
    @abstractmethod
    def gentle_rate_rad_s(self) -> float:
        """A rate of turn at which its accelerometer still shows gravity."""

    def tuning(self) -> list[Figure]:
        """Its gains and filters, under their keys in `[control]`."""
        return []

    def measures(self) -> dict[str, float]:
        """Those of its figures in which a scenario may state a bound."""
        control = self.airframe.control
        return {
            "max_tilt_deg": math.degrees(control.max_tilt_rad),
            "radio_timeout_s": float(control.radio_timeout_s),
        }

    @abstractmethod
    def rigged(
        self, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
    ) -> tuple[Simulation, Rig]:
        """Its simulation, stepped at `rate_hz`. It bakes nothing, so any aircraft can be flown."""

    @abstractmethod
    def judging(self) -> Judging:
        """For one flight. It is given each stretch in turn, and gives `throttle` as well."""
