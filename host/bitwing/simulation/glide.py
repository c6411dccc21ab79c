"""Steady, straight glides of an airframe, and whether it can hold one."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.airframe.surfaces import CONTROLS
from bitwing.models.protocol import Load, clamp
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import STANDARD_GRAVITY_M_S2, Motion
from bitwing.physics.medium import Fluid, Medium
from bitwing.physics.quaternion import LEVEL
from bitwing.physics.search import find_peak, find_root
from bitwing.physics.vector import ORIGIN, Vector
from bitwing.simulation.balance import Balance
from bitwing.simulation.integrator import Slot, total_load
from bitwing.simulation.parts import aerodynamic_models
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128, atan2

# Loads go as the square of the speed, so any speed serves to find them.
_TRIAL_M_S = Fix128(16)
_CENTRED = (ZERO,) * 4
# Shares of the way from no lift to the stall. A fit aircraft trims somewhere between them.
_FAST_SHARE = Fix128("0.3")
_SLOW_SHARE = Fix128("0.8")
# With no elevator it has only one glide, which may be any but a dive.
_DIVING_SHARE = Fix128("0.1")
_SPEED_STEPS = 16
_SIDESLIP_RAD = Fix128("0.02")


class Glide(NamedTuple):
    """The angle of attack is the body's. `elevator` is the demand to pitch up, from -1 to 1."""

    angle_of_attack_rad: Fix128
    elevator: Fix128
    speed_m_s: Fix128
    descent_rad: Fix128

    @property
    def sink_m_s(self) -> Fix128:
        """Downwards, in still air."""
        return self.speed_m_s * self.descent_rad.sin_cos()[0]

    @property
    def ratio(self) -> Fix128:
        """The distance flown for each metre of height lost. With no drag, it is a million."""
        sine, cosine = self.descent_rad.sin_cos()
        return cosine / max(sine, ONE / 10**6)


def mixer(airframe: Airframe) -> dict[str, tuple[int, ...]]:
    """Which way each surface deflects to roll right, pitch up, yaw right and lower the flaps."""
    mix = {}
    for name, (section, surface) in airframe.surfaces.items():
        effects = (*surface.control_arm_m, -surface.model.lift_axis.z)
        signs = (1 if part > 0 else -1 if part < 0 else 0 for part in effects)
        mix[name] = tuple(
            share * sign for share, sign in zip(CONTROLS[section.control], signs, strict=True)
        )
    return mix


def through_air(angle_rad: Fix128, speed_m_s: Fix128) -> Vector:
    """The velocity in body axes, in m/s, at this angle of attack and with no sideslip."""
    sine, cosine = angle_rad.sin_cos()
    return Vector(cosine * speed_m_s, ZERO, sine * speed_m_s)


class Glider:
    """An airframe's steady glides in this air, with its balance and its stability.

    With an elevator, each glide is trimmed by it. Without, the pitching moment is ignored.

    `zero_lift_rad` and `stall_rad` are the body's angles of attack, with the controls centred.
    """

    def __init__(self, airframe: Airframe, air: Fluid) -> None:
        self.weight_n = airframe.mass_properties.mass_kg * STANDARD_GRAVITY_M_S2
        self._medium = Medium(air, ORIGIN)
        self._mix = mixer(airframe)
        self.has_elevator = any(mix[1] for mix in self._mix.values())
        self._slots = {
            name: Slot(model, FixArray(), FixArray([0]), FixArray())
            for name, model in aerodynamic_models(airframe).items()
        }

        section, self.wing = max(
            airframe.surfaces.values(), key=lambda s: s[1].area_m2 * -s[1].model.lift_axis.z
        )
        self.chord_m = section.chord_m
        chord, lift = self.wing.model.chord_axis, self.wing.model.lift_axis
        if lift.z > -ONE / 2:
            raise NoTrim("no surface lifts upwards")

        def body_angle(own_rad: Fix128) -> Fix128:
            sine, cosine = own_rad.sin_cos()
            # The body's flow lies in its x-z plane, and meets the wing at the wing's own angle.
            return atan2(cosine * lift.x + sine * chord.x, -cosine * lift.z - sine * chord.z)

        self.zero_lift_rad, self.stall_rad = map(body_angle, self.wing.polar.working_range_rad())

    def deflections(self, demands: Sequence[Fix128]) -> dict[str, Fix128]:
        """The command of each surface's model, for demands of roll, pitch, yaw and flap."""
        return {
            f"surface.{name}": sum(
                (demand * share for demand, share in zip(demands, mix, strict=True) if share), ZERO
            )
            for name, mix in self._mix.items()
        }

    def load(self, velocity_m_s: Vector, rate_rad_s: Vector, demands: Sequence[Fix128]) -> Load:
        """The force and torque of all surfaces and drag parts. Demands: roll, pitch, yaw, flap."""
        for name, deflection in self.deflections(demands).items():
            self._slots[name].commands[0] = deflection
        body = Motion(ORIGIN, velocity_m_s, LEVEL, rate_rad_s)
        return total_load(tuple(self._slots.values()), body, self._medium, ZERO)

    def _trial(self, angle_rad: Fix128, elevator: Fix128 = ZERO) -> Load:
        return self.load(through_air(angle_rad, _TRIAL_M_S), ORIGIN, (ZERO, elevator, ZERO, ZERO))

    def at(self, angle_rad: Fix128, flap: Fix128 = ZERO) -> Glide:
        """The glide at this angle of attack. An elevator that cannot hold it is at its stop."""
        velocity = through_air(angle_rad, _TRIAL_M_S)

        def load(elevator: Fix128) -> Load:
            return self.load(velocity, ORIGIN, (ZERO, elevator, ZERO, flap))

        elevator: Fix128 | None = ZERO
        if self.has_elevator:
            elevator = find_root(lambda trim: load(trim).torque_nm.y, -ONE, ONE)
        if elevator is None:
            elevator = ONE if load(ZERO).torque_nm.y < 0 else -ONE
        forward, _, down = load(elevator).force_n
        size = (forward * forward + down * down).sqrt()
        if size == 0:
            return Glide(angle_rad, elevator, Fix128(10**6), atan2(1, 0))
        speed = (self.weight_n / size).sqrt() * _TRIAL_M_S
        return Glide(angle_rad, elevator, speed, angle_rad - atan2(forward, -down))

    def best(self) -> Glide:
        """The flattest glide that the elevator can hold."""
        return self._held(self._flattest)

    def angle_rad(self, share: Fix128) -> Fix128:
        """The body's angle of attack at this share of the way from no lift to the stall."""
        return self.zero_lift_rad + (self.stall_rad - self.zero_lift_rad) * share

    def short_of(self, share: Fix128, glide: Glide) -> Glide:
        """This glide or, if it is past this share of the way to the stall, the one there."""
        most_rad = self.angle_rad(share)
        return glide if glide.angle_of_attack_rad <= most_rad else self.at(most_rad)

    def least_sink(self) -> Glide:
        """The glide of least sink that the elevator can hold."""
        return self.best_by(lambda glide: -glide.sink_m_s)

    def best_by(self, merit: Callable[[Glide], Fix128]) -> Glide:
        """The glide of most merit that the elevator can hold."""
        return self._held(self._peak(merit))

    def at_speed(self, speed_m_s: Fix128) -> Glide | None:
        """The glide at this airspeed, or None if there is none.

        None if it is below the stall, beyond the elevator's reach or faster than a dive.
        """
        reach = self.trim_range_rad if self.has_elevator else None
        least, most = reach or (self.zero_lift_rad, self.stall_rad)
        step = (most - least) / _SPEED_STEPS
        # From the slow end, since past the steepest dive the speed falls again.
        for n in range(_SPEED_STEPS):
            slow = most - step * n
            angle = find_root(
                lambda each: speed_m_s / self.at(each).speed_m_s - 1, slow - step, slow
            )
            if angle is not None:
                return self.at(angle)
        return None

    def slowest(self) -> Glide:
        """The glide at the stall or, if the elevator runs out before that, at its stop."""
        return self._held(self.at(self.stall_rad))

    def trimmed(self) -> Glide:
        """The flattest glide or, with no elevator, the one in which it balances by itself."""
        if self.has_elevator or self._is_bare_wing:
            return self._flattest
        angle = self._balance_rad(ZERO)
        if angle is None:
            raise NoTrim(
                "it balances at no angle of attack; move the centre of mass or add an elevator"
            )
        return self.at(angle)

    @cached_property
    def trim_range_rad(self) -> tuple[Fix128, Fix128] | None:
        """The least and greatest angles of attack that a stable aircraft holds, up to the stall."""
        least: Fix128 | None = self.zero_lift_rad
        most: Fix128 | None = self.stall_rad
        if self._trial(self.zero_lift_rad, -ONE).torque_nm.y > 0:
            least = self._balance_rad(-ONE)
        if self._trial(self.stall_rad, ONE).torque_nm.y < 0:
            most = self._balance_rad(ONE)
        return None if least is None or most is None or least > most else (least, most)

    @cached_property
    def static_margin(self) -> Fix128:
        """How far the neutral point is behind the centre of mass, in chords, at the best glide."""
        step = (self.stall_rad - self.zero_lift_rad) / 16
        below, above = (self._trial(self._cruising_rad + each) for each in (-step, step))
        if above.force_n.z == below.force_n.z:
            return ZERO
        arm_m = (above.torque_nm.y - below.torque_nm.y) / (above.force_n.z - below.force_n.z)
        return arm_m / self.chord_m

    def fault(self) -> str | None:
        """Why it is unstable or cannot trim, with the remedy. None if it is fit to fly."""
        if self._is_bare_wing:
            return None
        balance = Balance(self.static_margin, self.chord_m)
        if self.static_margin <= 0:
            return balance.unstable_in_pitch()
        if not self._trims():
            return balance.cannot_trim(self._shift_to_trim_m(), self.has_elevator)
        return balance.unstable_in_yaw() if self._weathercock() < -ONE / 1000 else None

    @cached_property
    def _flattest(self) -> Glide:
        return self._peak(lambda glide: -glide.descent_rad)

    def _peak(self, merit: Callable[[Glide], Fix128]) -> Glide:
        ends = self.zero_lift_rad, self.stall_rad
        return self.at(find_peak(lambda angle: merit(self.at(angle)), *ends))

    def _held(self, glide: Glide) -> Glide:
        """This glide, or the nearest that is within the elevator's reach."""
        if abs(glide.elevator) < ONE or self.trim_range_rad is None:
            return glide
        return self.at(clamp(glide.angle_of_attack_rad, *self.trim_range_rad))

    def _balance_rad(self, elevator: Fix128) -> Fix128 | None:
        return find_root(
            lambda angle: self._trial(angle, elevator).torque_nm.y,
            self.zero_lift_rad,
            self.stall_rad,
        )

    @property
    def _is_bare_wing(self) -> bool:
        """A wing on the centre of mass with no elevator is a study of a polar, not an aircraft."""
        return not self.has_elevator and self._trial(self.stall_rad).torque_nm.y == 0

    @property
    def _cruising_rad(self) -> Fix128:
        """The best glide's angle of attack, kept clear of the stall and of no lift."""
        angle = self._flattest.angle_of_attack_rad
        return clamp(angle, self.angle_rad(_FAST_SHARE), self.angle_rad(_SLOW_SHARE))

    def _trims(self) -> bool:
        """Judged by lift, not by angle: an elevon can hold any angle by cancelling the lift."""
        if self.trim_range_rad is None:
            return False
        most_n = self._trial(self.stall_rad).force_n.z
        fastest, slowest = (
            self._trial(angle, self.at(angle).elevator).force_n.z / most_n
            for angle in self.trim_range_rad
        )
        if not self.has_elevator:
            return slowest >= _DIVING_SHARE
        return slowest >= _FAST_SHARE and fastest <= _SLOW_SHARE

    def _shift_to_trim_m(self) -> Fix128:
        """How far forward the centre of mass must go to balance, with the elevator centred."""
        force, torque = self._trial(self.angle_rad(ONE / 2))
        return torque.y / -force.z if force.z else ZERO

    def _weathercock(self) -> Fix128:
        """The yaw into a sideslip, about the path's own vertical, in lift times chords a radian."""
        level = through_air(self._cruising_rad, _TRIAL_M_S)
        slips = (level._replace(y=_TRIAL_M_S * each) for each in (-_SIDESLIP_RAD, _SIDESLIP_RAD))
        left, right = (self.load(slip, ORIGIN, _CENTRED) for slip in slips)
        roll, yaw = (right.torque_nm[axis] - left.torque_nm[axis] for axis in (0, 2))
        into_slip = (yaw * level.x - roll * level.z) / _TRIAL_M_S / (_SIDESLIP_RAD * 2)
        return into_slip / abs(right.force_n.z) / self.chord_m if right.force_n.z else ZERO
