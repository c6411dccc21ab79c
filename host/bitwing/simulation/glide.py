"""Steady, straight glides of an airframe."""

from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.airframe.surfaces import CONTROLS
from bitwing.models.protocol import ForceModel, Load
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import STANDARD_GRAVITY_M_S2, Motion
from bitwing.physics.medium import Fluid, Medium
from bitwing.physics.quaternion import LEVEL
from bitwing.physics.search import find_peak, find_root
from bitwing.physics.vector import ORIGIN, Vector, cross
from bitwing.simulation.integrator import Slot, total_load
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128, atan2

# Loads go as the square of the speed, so any speed serves to find them.
_TRIAL_M_S = 16


class Glide(NamedTuple):
    angle_of_attack_rad: Fix128
    elevator: Fix128
    speed_m_s: Fix128
    descent_rad: Fix128

    @property
    def sink_m_s(self) -> Fix128:
        return self.speed_m_s * self.descent_rad.sin_cos()[0]


def mixer(airframe: Airframe) -> dict[str, tuple[int, ...]]:
    """Which way each surface deflects for a demand to roll right, pitch up and yaw right."""
    mix = {}
    for name, (section, surface) in airframe.surfaces.items():
        moment = cross(surface.model.position_m, surface.model.lift_axis)
        signs = ((part > 0) - (part < 0) for part in moment)
        mix[name] = tuple(
            share * sign for share, sign in zip(CONTROLS[section.control], signs, strict=True)
        )
    return mix


class Glider:
    """With an elevator, each glide is trimmed by it. Without, the pitching moment is ignored."""

    def __init__(self, airframe: Airframe, air: Fluid) -> None:
        self.weight_n = airframe.mass_properties.mass_kg * STANDARD_GRAVITY_M_S2
        self._medium = Medium(air, ORIGIN)
        self.pitch_mix = {name: mix[1] for name, mix in mixer(airframe).items()}
        surfaces = [surface for _, surface in airframe.surfaces.values()]
        models: list[ForceModel] = [
            *(s.model for s in surfaces),
            *(d.placed(airframe.centre_m) for d in airframe.drag.values()),
        ]
        self._slots = tuple(Slot(model, FixArray(), FixArray([0]), FixArray()) for model in models)

        self.wing = max(surfaces, key=lambda s: s.area_m2 * -s.model.lift_axis.z)
        chord, lift = self.wing.model.chord_axis, self.wing.model.lift_axis
        if lift.z > -ONE / 2:
            raise NoTrim("no surface lifts upwards")

        def body_angle(own_rad: Fix128) -> Fix128:
            sine, cosine = own_rad.sin_cos()
            # The body's flow lies in its x-z plane, and meets the wing at the wing's own angle.
            return atan2(cosine * lift.x + sine * chord.x, -cosine * lift.z - sine * chord.z)

        self.zero_lift_rad, self.stall_rad = map(body_angle, self.wing.polar.working_range_rad())

    def _load(self, angle_rad: Fix128, elevator: Fix128) -> Load:
        sine, cosine = angle_rad.sin_cos()
        for slot, share in zip(self._slots, self.pitch_mix.values(), strict=False):
            slot.commands[0] = elevator * share
        body = Motion(ORIGIN, Vector(cosine * _TRIAL_M_S, ZERO, sine * _TRIAL_M_S), LEVEL, ORIGIN)
        return total_load(self._slots, body, self._medium, ZERO)

    def at(self, angle_rad: Fix128) -> Glide:
        elevator = ZERO
        if any(self.pitch_mix.values()):
            found = find_root(lambda trim: self._load(angle_rad, trim).torque_nm.y, -ONE, ONE)
            nose_heavy = self._load(angle_rad, ZERO).torque_nm.y < 0
            elevator = (ONE if nose_heavy else -ONE) if found is None else found
        forward, _, down = self._load(angle_rad, elevator).force_n
        size = (forward * forward + down * down).sqrt()
        if size == 0:
            return Glide(angle_rad, elevator, Fix128(10**6), atan2(1, 0))
        speed = (self.weight_n / size).sqrt() * _TRIAL_M_S
        return Glide(angle_rad, elevator, speed, angle_rad - atan2(forward, -down))

    def best(self) -> Glide:
        return self.at(
            find_peak(lambda angle: -self.at(angle).descent_rad, self.zero_lift_rad, self.stall_rad)
        )

    def least_sink(self) -> Glide:
        return self.at(
            find_peak(lambda angle: -self.at(angle).sink_m_s, self.zero_lift_rad, self.stall_rad)
        )

    def trimmed(self) -> Glide:
        """The best glide or, with no elevator, the one in which it balances by itself."""
        if any(self.pitch_mix.values()):
            return self.best()
        if self._load(self.stall_rad, ZERO).torque_nm.y == 0:
            return self.best()
        angle = find_root(
            lambda a: self._load(a, ZERO).torque_nm.y, self.zero_lift_rad, self.stall_rad
        )
        if angle is None:
            raise NoTrim(
                "it balances at no angle of attack; move the centre of mass or add an elevator"
            )
        return self.at(angle)
