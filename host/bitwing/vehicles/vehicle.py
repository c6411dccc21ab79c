"""What each kind of vehicle must know about itself."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar

from bitwing.airframe.schema import Airframe
from bitwing.compiler.source import Function
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium
from bitwing.physics.vector import Vector
from bitwing.simulation.simulation import Simulation
from bitwing.vehicles.rounding import whole
from bitwing.vehicles.sensor_settings import sensor_records
from bitwing_core.exact.fix128 import Fix128

Setting = TypeVar("Setting")
# Takes the signals that any vehicle has, and the tick's own by name. Gives this kind's signals.
Judging = Callable[[Mapping[str, float], Callable[[str], float]], dict[str, float]]


class Truth(Protocol):
    """The simulated aircraft at this moment. `velocity_m_s` is through the air, in body axes."""

    simulation: Simulation
    motion: Motion
    medium: Medium
    velocity_m_s: Vector

    def noise(self, deviation: Fix128) -> Fix128:
        """One draw for each tick, for the sensor that only this kind has."""


def counts(value: Fix128, low: int = -32768, high: int = 32767) -> int:
    """What a converter with this range reads."""
    return min(max(whole(value), low), high)


class Vehicle(ABC):
    """An airframe, taken as this kind. All but `claims` and `lack` need one that lacks nothing."""

    kind: ClassVar[str]
    stages: ClassVar[Sequence[Function]]
    default_scenario: ClassVar[str]
    # The scenario signals that only this kind has.
    signals: ClassVar[Sequence[str]] = ()
    # The heading and the signal of the panel that `hil --plot` gives it.
    panel: ClassVar[tuple[str, str]]
    # Where the throttle is in steady flight.
    cruise_throttle: ClassVar[Fix128]

    def __init__(self, airframe: Airframe) -> None:
        self.airframe = airframe

    @abstractmethod
    def claims(self) -> bool:
        """Whether the airframe is meant as this kind, whatever it may lack."""

    @abstractmethod
    def lack(self) -> str | None:
        """Why this kind's tick cannot fly it, or None."""

    def undriven(self) -> list[str]:
        """The file's tables for moving parts that the tick has no output for."""
        wheels = [f"[wheel.{name}]" for name in self.airframe.wheel]
        return wheels + [f"[plate.{name}]" for name in self.airframe.plate]

    @property
    @abstractmethod
    def tick_name(self) -> str: ...

    @property
    @abstractmethod
    def output_count(self) -> int: ...

    @abstractmethod
    def bake(self) -> list[Any]:
        """Its own stages' settings, and the States that start from other than their defaults."""

    @cached_property
    def records(self) -> list[Any]:
        """The same for all its stages. Raises `NoTrim` for an aircraft that cannot fly."""
        return sensor_records(self.airframe) + self.bake()

    def setting(self, kind: type[Setting]) -> Setting:
        """The record of this type."""
        return next(each for each in self.records if isinstance(each, kind))

    @abstractmethod
    def readings(self, flying: bool) -> dict[int, int]:
        """Likely counts of its own sensors, by their places in the block."""

    @property
    @abstractmethod
    def gentle_rate_rad_s(self) -> float:
        """A rate of turn at which its accelerometer still shows gravity."""

    @abstractmethod
    def trim(self, simulation: Simulation, charge: Fix128) -> None:
        """Finishes a trimmed simulation, for a battery with this part of its charge."""

    @abstractmethod
    def sense(self, truth: Truth, block: "array[int]") -> None:
        """Sets the counts of its own sensors."""

    @abstractmethod
    def actuate(self, truth: Truth, pulses_us: Sequence[int]) -> None:
        """Commands the simulation as its speed controllers or servos would."""

    @abstractmethod
    def judging(self, truth: Truth) -> Judging:
        """For one flight. It is called after each tick, and gives `throttle` as well."""
