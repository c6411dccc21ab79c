"""A rotor by itself, at one flow and speed after another."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.jit import Engine, runner
from bitwing.models.elements import DiskLaw
from bitwing_core.exact.fix128 import Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

# CPython takes about as long over this many points as Numba takes to compile.
_WORTH_COMPILING = 200


class OperatingPoint(NamedTuple):
    """All three are positive for a turbine, and negative for a propeller."""

    thrust_n: Fix128
    torque_nm: Fix128
    power_w: Fix128


def _solve(
    law: DiskLaw, flow: Fix128, speed: Fix128, density: Fix128, pitch: Fix128
) -> tuple[Fix128, Fix128]:
    return law.thrust_and_torque(flow, speed, density, pitch)


class WindTunnel:
    """Holds a rotor at any speed in a steady flow along its axis.

    Both engines give the same bits. "auto" compiles once the points add up.
    """

    def __init__(self, law: DiskLaw, engine: Engine = "auto") -> None:
        self.law = law
        self._runner = runner(_solve, engine)
        self._points = 0

    def point(
        self,
        flow_m_s: "Number",
        speed_rad_s: "Number",
        density: "Number" = "1.225",
        pitch_rad: "Number" = 0,
    ) -> OperatingPoint:
        """Its thrust in N, torque in N m and power in W. `density` is in kg/m^3."""
        arguments = (self.law, *map(Fix128, (flow_m_s, speed_rad_s, density, pitch_rad)))
        self._points += 1
        thrust, torque = self._runner(arguments, self._points > _WORTH_COMPILING)[0](*arguments)
        return OperatingPoint(thrust, torque, torque * speed_rad_s)
