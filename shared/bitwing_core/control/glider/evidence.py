"""What shows that a wing has been thrown, is flying, or has come down."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.lift import Forces, Lifts
from bitwing_core.control.glider.pitot import ABSENT, Pitot, Reading
from bitwing_core.control.glider.records import STEP, Launch, Motor, Surfaces
from bitwing_core.control.glider.variometer import Drag, Variometer
from bitwing_core.control.height import Rising
from bitwing_core.control.imu import GRAVITY_M_S2, GyroBias, Imu
from bitwing_core.control.inputs import BarometerSample, Pressure
from bitwing_core.control.outputs import DISARMED, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

# A throw is a push of more than this, beyond the motor's, that gives this much speed.
THROW_G, THROW_M_S = 0.8, 2
# Near the stall, so much of the lift pushes it forward.
MOST_LEAN = 0.2
# Any of these shows flight: a pitot's pressure, a change of height, or a load that lasts.
FLYING_PRESSURE, FLYING_PA, FLYING_LOAD_G = 0.4, 30, 1.1
_LOAD_BANDWIDTH_RAD_S = 1
# The air cannot slow it by more than so many times the polar's drag and this, nor a motor shake it
# sideways by more than this. What does, for so much speed, is the ground.
DRAG_ALLOWANCE, SPARE_DRAG_G, MOST_SIDEWAYS_G, STOPPED_M_S = 2.5, 0.1, 4, 3
# It also has landed if it neither turns nor sinks for this long.
RESTING_RAD_S, RESTING_M_S, RESTING_US = 0.03, 0.2, 3_000_000
# The variometer needs the first to show a sink. A bias that lasts the second was learnt at rest.
SETTLING_US, PROVED_US = 1_000_000, 3_000_000


class Signs(State):
    """`ground_pa` is where it last came down. `stopped_m_s` is speed lost on impact."""

    ground_pa: Pressure
    lasting_load_g: Annotated[float, Real(0, 2, step=1e-5)] = 1
    stopped_m_s: Annotated[float, Real(0, STOPPED_M_S, step=1e-5)]
    resting_us: Annotated[int, Between(0, RESTING_US)]
    calibrated_us: Annotated[int, Between(0, PROVED_US)]


class Evidence(NamedTuple):
    """What this tick shows of a launch, a crash or a landing, for the supervisor."""

    is_flying: bool
    has_struck: bool
    is_resting: bool


def _m_s_per_g(clock: Clock) -> float:
    return coarse(GRAVITY_M_S2 * clock.step_s, 4e-5)


def _feel_throw(
    launch: Launch, forces: Forces, attitude: Attitude, thrust_g: float, clock: Clock
) -> None:
    """Neither a raised nose nor a dive is a push, and nor is lift."""
    push_g = coarse(forces.forward_g + min(attitude.down.x, 0), 4 * STEP)
    gained_m_s = coarse(forces.forward_g + attitude.down.x, 0.01) * _m_s_per_g(clock)
    is_pushed = push_g > THROW_G + thrust_g + MOST_LEAN * max(coarse(forces.upward_g, 0.01) - 1, 0)
    launch.thrown_m_s = clamp(launch.thrown_m_s + gained_m_s, 0, 100) if is_pushed else 0
    launch.is_thrown = launch.thrown_m_s > THROW_M_S


def _has_changed_height(signs: Signs, sample: BarometerSample, flight: Flight) -> bool:
    if flight.aloft or not signs.ground_pa or not sample.pressure_pa:
        signs.ground_pa = sample.pressure_pa
    return abs(sample.pressure_pa - signs.ground_pa) > FLYING_PA


def feel_flight(
    signs: Signs,
    launch: Launch,
    sample: BarometerSample,
    imu: Imu,
    forces: Forces,
    attitude: Attitude,
    lifts: Lifts,
    tube: Pitot,
    pitot: Reading,
    flow: Flow,
    drag: Drag,
    rising: Rising,
    variometer: Variometer,
    surfaces: Surfaces,
    motor: Motor,
    flight: Flight,
    clock: Clock,
) -> Evidence:
    """With neither barometer nor pitot it is taken to be flying, which is the safer mistake."""
    _feel_throw(launch, forces, attitude, motor.thrust_g if flight.aloft else 0, clock)
    load_g = clamp(lifts.load_g, 0, 2)
    lag = clock.lag(_LOAD_BANDWIDTH_RAD_S)
    signs.lasting_load_g += coarse(load_g - signs.lasting_load_g, STEP) * lag
    has_airspeed = pitot.is_sound and pitot.pressure > FLYING_PRESSURE
    has_changed_height = _has_changed_height(signs, sample, flight)
    is_flying = signs.calibrated_us > SETTLING_US and (
        launch.is_thrown
        or has_airspeed
        or has_changed_height
        or signs.lasting_load_g > FLYING_LOAD_G
        or (not sample.pressure_pa and tube.pitot_fault == ABSENT)
    )

    allowed_g = drag.drag_g * coarse(DRAG_ALLOWANCE * (1 + surfaces.flap), 0.01) + SPARE_DRAG_G
    sideways_g = max(abs(imu.specific_force_g.y) - MOST_SIDEWAYS_G, 0)
    if launch.is_thrown or launch.is_climbing_out:
        sideways_g = 0
    excess_g = coarse(sideways_g - forces.forward_g - allowed_g, 0.01)
    stopped_m_s = signs.stopped_m_s + excess_g * _m_s_per_g(clock)
    signs.stopped_m_s = clamp(stopped_m_s, 0, STOPPED_M_S) if flow.is_flying else 0

    is_turning = any(abs(each) > RESTING_RAD_S for each in lifts.rates_rad_s)
    is_level = rising.has_barometer and abs(variometer.variometer_m_s) < RESTING_M_S
    is_resting = is_level and not is_turning and not has_airspeed and not motor.throttle
    signs.resting_us = min(signs.resting_us + clock.step_us, RESTING_US) if is_resting else 0
    return Evidence(is_flying, signs.stopped_m_s == STOPPED_M_S, signs.resting_us == RESTING_US)


def guard_gyro_bias(
    gyro: GyroBias,
    signs: Signs,
    variometer: Variometer,
    flight: Flight,
    clock: Clock,
    outputs: Outputs,
) -> None:
    """A slow, steady turn feels just like a bias, so none is learnt by a wing that flies.

    One that starts up in the air forgets its first, once the variometer shows where it is.
    """
    if not gyro.calibrated:
        return
    is_moving = abs(variometer.variometer_m_s) > RESTING_M_S
    if signs.calibrated_us > SETTLING_US and (flight.aloft or is_moving):
        gyro.still_us = 0
    calibrated_us = signs.calibrated_us + clock.step_us if outputs.mode == DISARMED else PROVED_US
    if is_moving and SETTLING_US < calibrated_us < PROVED_US:
        calibrated_us = SETTLING_US
        gyro.calibrated = False
        gyro.bias_rad_s = Vector(0, 0, 0)
    signs.calibrated_us = min(calibrated_us, PROVED_US)
