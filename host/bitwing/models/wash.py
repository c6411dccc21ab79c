"""What a multirotor's rotors do besides their thrust: rotor drag, and ground effect."""

from typing import NamedTuple

from bitwing.models.protocol import Load, Rates, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.slope import Slope
from bitwing.physics.vector import ORIGIN, Vector
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# On the ground, the pressure under the frame rises by this share of the disks' loading.
_PRESSURE_SHARE = Fix128("0.1")
# That fades away by this height, in rotor radii.
_PRESSURE_RADII = 8


class Wash(NamedTuple):
    """Its command is the rotors' mean speed, as a share of their speed in a hover.

    `drag_n_s_m` and `loading_pa` are those of a hover, and `hub_m` is the middle of the rotors.
    """

    drag_n_s_m: Fix128
    weight_n: Fix128
    loading_pa: Fix128
    radius_m: Fix128
    hub_m: Vector
    slope: Slope

    def initial_commands(self) -> dict[str, Fix128]:
        return {"speed_share": ZERO}

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        """Drag goes as the rotors' speed. The extra thrust is Cheeseman and Bennett's."""
        share = commands[0]
        air = point_velocity(
            velocity_through(body, medium), body.angular_velocity_rad_s, self.hub_m
        )
        drag = -self.drag_n_s_m * share
        height_m = max(self.slope.height_m(body.position_m), self.radius_m >> 1)
        nearness = (self.radius_m >> 2) / height_m
        gain = ONE / (ONE - nearness * nearness) - ONE
        force = Vector(drag * air.x, drag * air.y, -self.weight_n * share * share * gain)
        return load_at(self.hub_m, force, ORIGIN), ()

    def pressure_pa(self, body: Motion, share: Fix128) -> Fix128:
        """What the downwash adds to a barometer's reading."""
        height_m = self.slope.height_m(body.position_m)
        nearness = max(ONE - height_m / (self.radius_m * _PRESSURE_RADII), ZERO) * share
        return self.loading_pa * _PRESSURE_SHARE * nearness * nearness
