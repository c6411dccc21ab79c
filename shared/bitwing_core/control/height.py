"""Estimates the height and the climb, from the accelerometer and the barometer."""

from typing import Annotated, NamedTuple

from bitwing_core.control.atmosphere import METRES_PER_PA, Atmosphere
from bitwing_core.control.attitude import ROUGHLY, Attitude
from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.imu import GRAVITY_M_S2, MAX_FORCE_G, GyroBias, Imu
from bitwing_core.control.inputs import BarometerSample, Pressure
from bitwing_core.control.modes import AIRBORNE, STOPPED
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import dot

# A working barometer's noise never repeats a reading for this long.
BAROMETER_TIMEOUT_US = 500_000
# An older reading corrects nothing. In a climb, one that had stopped would be learnt as a bias.
STALE_US = 100_000
# From one reading to the next, no aircraft changes its pressure by more.
MAX_PRESSURE_STEP_PA = 100
# The filter has three poles here.
BANDWIDTH_RAD_S = 0.8
# With no barometer, the climb fades at this rate, and on the ground at this.
BLIND_FADE_PER_S, GROUND_FADE_PER_S = 0.025, 2
_BIAS_BANDWIDTH_RAD_S, _SINK_BANDWIDTH_RAD_S, _FORCE_BANDWIDTH_RAD_S = 4, 3, 30
# A racer dives at over 80 m/s. With no barometer, what the estimate misses of that is lost.
MAX_CLIMB_M_S = 120
_STEP = 1e-3

Smoothed = Annotated[float, Real(-MAX_FORCE_G, MAX_FORCE_G, step=1e-4)]
Climb = Annotated[float, Real(-MAX_CLIMB_M_S, MAX_CLIMB_M_S, step=2e-6)]
Metres = Annotated[float, Real(-5000, 10_000, step=2e-5)]


class Height(State):
    """From where it armed. The specific force up is `support_g`, and along the thrust `load_g`."""

    height_m: Metres
    climb_m_s: Climb
    up_bias_g: Annotated[float, Real(-0.2, 0.2, step=1e-8)]
    support_g: Smoothed
    load_g: Smoothed


class Barometer(State):
    """Only its changes count, so one that fails and comes back makes no jump.

    `barometer_gap_m` is its height above the estimate, and `barometer_climb_m_s` its own climb.
    """

    last_pressure_pa: Pressure
    barometer_age_us: Age = NEVER_US
    barometer_gap_m: Annotated[float, Real(-20, 20, step=1e-6)]
    barometer_climb_m_s: Annotated[float, Real(-60, 60, step=1e-4)]


class Rising(NamedTuple):
    """The acceleration is upwards, and unfiltered. `risen_m` is the barometer's, in this tick."""

    acceleration_g: float
    risen_m: float
    has_barometer: bool


def _read_barometer(
    barometer: Barometer, sample: BarometerSample, air: Atmosphere, clock: Clock
) -> float:
    """How far it has risen since the last tick, in metres."""
    fall_pa = barometer.last_pressure_pa - sample.pressure_pa
    barometer.last_pressure_pa = sample.pressure_pa
    barometer.barometer_age_us = age_us = clock.aged(barometer.barometer_age_us)
    if not fall_pa or not -MAX_PRESSURE_STEP_PA <= fall_pa <= MAX_PRESSURE_STEP_PA:
        return 0
    barometer.barometer_age_us = 0
    if age_us >= BAROMETER_TIMEOUT_US:
        # The estimate has gone on without it, and holds this change already.
        return 0
    return fall_pa * coarse(coarse(air.true_speed_ratio**2, 2e-4) * METRES_PER_PA, 2e-5)


def estimate_height(
    height: Height,
    barometer: Barometer,
    sample: BarometerSample,
    air: Atmosphere,
    attitude: Attitude,
    imu: Imu,
    gyro: GyroBias,
    flight: Flight,
    clock: Clock,
) -> Rising:
    """A third-order filter, in metres and m/s. With no barometer it follows the IMU alone."""
    support_g = coarse(-dot(imu.specific_force_g, coarse(attitude.down, ROUGHLY)), _STEP / 4)
    lag = clock.lag(_FORCE_BANDWIDTH_RAD_S)
    height.support_g += coarse(support_g - height.support_g, 2 * _STEP) * lag
    height.load_g -= coarse(imu.specific_force_g.z + height.load_g, 2 * _STEP) * lag
    acceleration_g = coarse(support_g - 1 - height.up_bias_g, _STEP / 4)

    risen_m = _read_barometer(barometer, sample, air, clock)
    behind_m = risen_m - coarse(barometer.barometer_climb_m_s, 4 * _STEP) * clock.step_s
    barometer.barometer_climb_m_s += coarse(behind_m, _STEP / 40) * _SINK_BANDWIDTH_RAD_S
    has_barometer = barometer.barometer_age_us < BAROMETER_TIMEOUT_US

    climb = coarse(height.climb_m_s, 2 * _STEP)
    gap_m = coarse(barometer.barometer_gap_m, _STEP)
    drift_g_s = 0.0
    if flight.phase != AIRBORNE:
        pull_m_s2, rise_m_s = -GROUND_FADE_PER_S * climb, 0.0
        if gyro.is_still:
            drift_g_s = _BIAS_BANDWIDTH_RAD_S * clamp(acceleration_g, -0.2, 0.2)
    elif barometer.barometer_age_us < STALE_US:
        pull_m_s2 = 3 * BANDWIDTH_RAD_S**2 * gap_m
        rise_m_s = climb + 3 * BANDWIDTH_RAD_S * gap_m
        drift_g_s = -(BANDWIDTH_RAD_S**3) / GRAVITY_M_S2 * gap_m
    else:
        pull_m_s2, rise_m_s = -BLIND_FADE_PER_S * climb, climb
    gained_m = coarse(rise_m_s, 2 * _STEP) * clock.step_s
    height.height_m = 0 if flight.phase == STOPPED else height.height_m + gained_m
    height.climb_m_s += coarse(GRAVITY_M_S2 * acceleration_g + pull_m_s2, 2 * _STEP) * clock.step_s
    height.up_bias_g += coarse(drift_g_s, _STEP / 20) * clock.step_s
    is_aided = has_barometer and flight.phase == AIRBORNE
    barometer.barometer_gap_m = barometer.barometer_gap_m + risen_m - gained_m if is_aided else 0
    return Rising(acceleration_g, risen_m, has_barometer)
