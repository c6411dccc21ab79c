"""`[fitted]`: how a flight showed the aircraft to differ from the rest of its file."""

from typing import TYPE_CHECKING, Annotated, Any

from bitwing.airframe.changed import SAME_INERTIA, Changes, changed, with_fields
from bitwing.airframe.fields import Section, each_within, within
from bitwing.airframe.rotors import RotorSection
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN, Vector
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128
from bitwing_core.exact.rotor import rotor_force_n

if TYPE_CHECKING:
    from bitwing.airframe.schema import Airframe

Ratio = Annotated[Fix128, within("0.1", "10")]
# More would drive a servo far past the end of its travel.
Trim = Annotated[Fix128, within("-0.25", "0.25")]
_MULTIROTOR_KEYS = {"motor_lag_s", "delay_s", "rotor_drag_per_s"}
_WING_KEYS = {"roll_trim", "pitch_trim"}


class FittedSection(Section):
    """As `bitwing fit` prints it. A trim is the demand, from -1 to 1, that is neutral."""

    mass_ratio: Ratio = ONE
    thrust_ratio: Ratio = ONE
    inertia_ratio: Annotated[Vector, each_within("0.1", "10")] = SAME_INERTIA
    drag_ratio: Ratio = ONE
    centre_shift_m: Annotated[Vector, each_within("-1", "1")] = ORIGIN
    motor_lag_s: Annotated[Fix128 | None, within("0.002", "0.5")] = None
    delay_s: Annotated[Fix128, within("0", "0.2")] = ZERO
    rotor_drag_per_s: Annotated[Fix128 | None, within("0", "2")] = None
    roll_trim: Trim = ZERO
    pitch_trim: Trim = ZERO

    def applied(self, airframe: "Airframe") -> "Airframe":
        """A copy of the aircraft that differs in these ways."""
        if not airframe.mass:
            raise ValueError("[fitted] needs a table like [mass.body]")
        foreign = _WING_KEYS if airframe.is_multirotor else _MULTIROTOR_KEYS
        if stated := foreign & self.model_fields_set:
            owner = "a wing" if airframe.is_multirotor else "a multirotor"
            raise ValueError(f"[fitted] has {min(stated)}, which is for {owner}")
        aircraft = changed(airframe, Changes(*(getattr(self, key) for key in Changes._fields)))
        weight_n = aircraft.mass_properties.mass_kg * STANDARD_GRAVITY_M_S2
        thrust_n = weight_n / max(sum(each.lifting_count for each in aircraft.rotor.values()), 1)
        rotors = {name: self._rotor(each, thrust_n) for name, each in aircraft.rotor.items()}
        return with_fields(aircraft, {"rotor": rotors})

    def _rotor(self, rotor: RotorSection, thrust_n: Fix128) -> RotorSection:
        """A motor's lag goes as its inertia."""
        values: dict[str, Any] = {}
        if self.rotor_drag_per_s is not None:
            values["rotor_drag_per_s"] = self.rotor_drag_per_s
        if self.motor_lag_s and rotor.motor:
            size = rotor.thrust_coefficient, rotor.diameter_m
            rev_per_s = (thrust_n / rotor_force_n(*size, SEA_LEVEL_AIR.density_kg_m3, ONE)).sqrt()
            ratio = self.motor_lag_s * sum(settling_per_s(rotor, thrust_n, rev_per_s), ZERO)
            inertia = {"inertia_kg_m2": rotor.motor.inertia_kg_m2 * ratio}
            values["motor"] = with_fields(rotor.motor, inertia)
        return rotor.model_copy(update=values)


def settling_per_s(
    rotor: RotorSection, thrust_n: Fix128, rev_per_s: Fix128
) -> tuple[Fix128, Fix128]:
    """How fast a rotor's motor, and the air, settle its speed. Its lag is one over their sum."""
    assert rotor.motor
    motor = rotor.motor.model
    air_nm_s = 2 * thrust_n * rotor.torque_per_thrust_m / (TWO_PI * rev_per_s)
    return 1 / motor.time_constant_s(), air_nm_s * motor.inverse_inertia
