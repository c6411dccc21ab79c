"""What `hil` needs of a simulated aircraft, whatever its kind.

A rig is a NamedTuple whose methods run in the flight's inner loop, on CPython or under Numba.
"""

from array import array
from typing import NamedTuple, Protocol

from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Fluid
from bitwing.physics.slope import Slope
from bitwing.physics.vector import Vector
from bitwing_core.exact.fix128 import ONE, Fix128

# How a sensor is. A frozen one repeats its last reading, and calls it new.
# A blocked pitot answers as usual, but has no air from ahead.
DEAD, WORKING, FROZEN, BLOCKED = range(4)


class Start(NamedTuple):
    """Where and how a flight starts. `height_m` is None on the ground.

    `kind` is a scenario's `start`, and `throttle` is where its stick is in the air.
    """

    kind: str
    throw_s: Fix128
    throttle: Fix128
    slope: Slope
    friction: Fix128
    height_m: Fix128 | None
    charge: Fix128
    vibration_g: Fix128
    seed: int


class Truth(NamedTuple):
    """The simulated aircraft at one moment. `velocity_m_s` is through the air, in body axes."""

    motion: Motion
    fluid: Fluid
    velocity_m_s: Vector


class Health(NamedTuple):
    """Of the sensors that only some vehicles have."""

    battery: int
    pitot: int


class Disturbance(NamedTuple):
    """What an aircraft does to its own IMU and barometer."""

    rate_rad_s: Vector
    force_g: Vector
    pressure_pa: Fix128


class Rig(Protocol):
    """A simulated aircraft's actuators, its own sensors, and its contact with the ground."""

    @property
    def standing_m(self) -> Fix128:
        """The height of its centre of mass when it stands on the ground."""

    def clearance_m(self, body: Motion) -> Fix128:
        """Zero or less while it touches the ground."""

    def actuate(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        """Commands the simulation. `failed` has a bit for each motor that no longer works."""

    def disturb(self, truth: Truth) -> Disturbance:
        """Called once a tick."""

    def sense(self, truth: Truth, noise: Fix128, health: Health, block: "array[int]") -> None:
        """Sets the counts of its own sensors. `noise` has a deviation of one."""

    def observe(self, truth: Truth) -> Fix128:
        """A true value that its kind's signals need."""


def counts(value: Fix128, low: int, high: int) -> int:
    """What a converter with this range reads."""
    return int((min(max(value, Fix128(low)), Fix128(high)) + (ONE >> 1)).floor())
