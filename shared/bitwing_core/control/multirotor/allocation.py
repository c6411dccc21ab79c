"""From the demands to each rotor's thrust, as a part of the reference thrust."""

from collections.abc import Sequence
from typing import NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.multirotor.laws import RateLoop
from bitwing_core.control.multirotor.setpoint import (
    IDLE_THRUST,
    MAX_THRUST,
    THRUST_STEP,
    Lift,
    Setpoint,
)
from bitwing_core.control.outputs import TILT_SATURATED, YAW_SATURATED, Outputs
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.vector import dot

# A rotor with less of the yaw than this limits it as if it had this much.
_LEAST_YAW_SHARE = 1 / 32
# Slower than any rotor spins down.
_FORGETTING_RAD_S = 5


class Shares(NamedTuple):
    """One rotor's thrust for a unit of each demand."""

    collective: float
    roll: float
    pitch: float
    yaw: float


class Mixer(NamedTuple):
    """Each rotor's shares of the demands, in the order of the outputs."""

    rotors: tuple[Shares, ...]


class Available(NamedTuple):
    """The most that a rotor can give now."""

    thrust: float


class Thrusts(NamedTuple):
    """Of each rotor, as a part of the reference thrust."""

    rotors: Sequence[float]


def _most_yaw(thrusts: Sequence[float], shares: Sequence[float], most: float) -> float:
    """The greatest demand that, with these shares, takes no rotor below idle or above `most`."""
    limits = [
        (most - thrust if share > 0 else thrust - IDLE_THRUST) / max(abs(share), _LEAST_YAW_SHARE)
        for thrust, share in zip(thrusts, shares, strict=True)
        if share
    ]
    return min(coarse(limits, THRUST_STEP))


def allocate(
    setpoint: Setpoint,
    loop: RateLoop,
    available: Available,
    lift: Lift,
    outputs: Outputs,
    clock: Clock,
    mixer: Mixer,
) -> Thrusts:
    """When the rotors cannot do it all, yaw gives way first, then the collective, and tilt last."""
    roll, pitch, yaw = loop.demand
    most = available.thrust
    demands = setpoint.collective, roll, pitch
    thrusts = [coarse(dot(shares[:3], demands), THRUST_STEP) for shares in mixer.rotors]
    lowest, spread = min(thrusts), max(thrusts) - min(thrusts)
    room = coarse(most - IDLE_THRUST, THRUST_STEP)
    if spread > room:
        outputs.status |= TILT_SATURATED
        squeeze = coarse(min(room / spread, 1), THRUST_STEP)
        thrusts = [IDLE_THRUST + coarse((each - lowest) * squeeze, THRUST_STEP) for each in thrusts]
    elif not IDLE_THRUST <= lowest <= most - spread:
        shift = clamp(lowest, IDLE_THRUST, most - spread) - lowest
        thrusts = [each + shift for each in thrusts]
    thrusts = coarse(thrusts, THRUST_STEP)
    lift.given_thrust = sum(thrusts) * (1 / sum(shares.collective for shares in mixer.rotors))
    fading = coarse(lift.recent_thrust, THRUST_STEP) * clock.lag(_FORGETTING_RAD_S)
    lift.recent_thrust = max(lift.given_thrust, lift.recent_thrust - fading)

    yaw_shares = [shares.yaw for shares in mixer.rotors]
    if yaw < 0:
        allowed = max(yaw, -_most_yaw(thrusts, [-share for share in yaw_shares], most))
    else:
        allowed = min(yaw, _most_yaw(thrusts, yaw_shares, most))
    if allowed != yaw:
        outputs.status |= YAW_SATURATED
    turning = [
        coarse(thrust + allowed * share, THRUST_STEP)
        for thrust, share in zip(thrusts, yaw_shares, strict=True)
    ]
    return Thrusts(coarse([clamp(each, 0, MAX_THRUST) for each in turning], THRUST_STEP))
