"""A glider's airspeed, angle of attack, stall margin and total-energy variometer.

A speed or a dynamic pressure without a unit is a ratio to that of the best glide.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.atmosphere import Atmosphere
from bitwing_core.control.attitude import Gravity
from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.imu import GRAVITY_M_S2, Imu
from bitwing_core.control.inputs import FRESH_PITOT, BarometerSample, PitotSample, Timer
from bitwing_core.control.outputs import DISARMED, NO_AIRSPEED, Outputs
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse, sqrt
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import Table, lookup
from bitwing_core.fixed.vector import Vector

SEA_LEVEL_KG_M3 = 1.225
PITOT_TIMEOUT_US = 200_000
# Below the least, it is not flying.
LEAST_PRESSURE, MOST_PRESSURE = 0.15, 15
MAX_FLIGHT_RATE_RAD_S = 4
MAX_SPEED_CHANGE = 0.5
MAX_ENERGY_CHANGE_PA = 256
SPEED_BANDWIDTH_RAD_S = 2
LIFT_BANDWIDTH_RAD_S = 30
VARIOMETER_BANDWIDTH_RAD_S = 2
# The step to which the control laws work a ratio, an angle, a rate or a deflection.
STEP = 3e-4


class PitotSettings(NamedTuple):
    """The reference is the best glide at sea level."""

    zero_counts: int
    pa_per_count: float
    reference_m_s: float

    @property
    def reference_pa(self) -> float:
        return SEA_LEVEL_KG_M3 * self.reference_m_s**2 / 2

    def dynamic_pressure_pa(self, sample: PitotSample) -> float:
        return max(sample.pitot_counts - self.zero_counts, 0) * self.pa_per_count


class WingSettings(NamedTuple):
    """`lifts` are the lift coefficients at even steps from the least angle to the stall."""

    reference_lift: float
    deg_per_lift: float
    least_angle_deg: float
    stall_angle_deg: float
    lifts: tuple[float, ...]


class Airspeed(State):
    airspeed_m_s: Annotated[float, Real(0, 600, step=3e-4, within=0.2)]
    slow_speed_ratio: Annotated[float, Real(0, 8, step=1e-6)] = 1
    pitot_age_us: Age = NEVER_US


class Flow(NamedTuple):
    """While it is not flying, `speed_over_g_s` and `surge_g` are zero."""

    is_flying: bool
    pressure: float
    per_pressure: float
    indicated_speed: float
    per_speed: float
    g_over_speed_per_s: float
    speed_over_g_s: float
    surge_g: float
    rates_rad_s: Vector


class Wing(State):
    lift_coefficient: Annotated[float, Real(-4, 4, step=1e-6)]
    angle_of_attack_deg: Annotated[float, Real(-180, 180, step=2e-3, within=0.2)]
    stall_margin_deg: Annotated[float, Real(0, 360, step=2e-3)]


class Variometer(State):
    """The energy is zero until the barometer's first reading."""

    slow_energy_pa: Annotated[float, Real(-140_000, 270_000, step=1e-3)]
    variometer_m_s: Annotated[float, Real(-200, 200, step=1e-5, within=0.05)]


def read_airspeed(
    state: Airspeed,
    sample: PitotSample,
    timer: Timer,
    imu: Imu,
    air: Atmosphere,
    clock: Clock,
    outputs: Outputs,
    pitot: PitotSettings,
) -> Flow:
    """Sets the true airspeed, in m/s. Armed and without a pitot, it assumes the best glide's."""
    state.pitot_age_us = 0 if timer.fresh & FRESH_PITOT else clock.aged(state.pitot_age_us)
    measured = coarse(pitot.dynamic_pressure_pa(sample) / pitot.reference_pa, STEP)
    if state.pitot_age_us > PITOT_TIMEOUT_US:
        outputs.status |= NO_AIRSPEED
        measured = 0 if outputs.mode == DISARMED else 1
    pressure = clamp(measured, LEAST_PRESSURE, MOST_PRESSURE)
    indicated = coarse(sqrt(pressure), 2 * STEP)
    speed = coarse(indicated * air.true_speed_ratio, STEP)
    change = coarse(speed - state.slow_speed_ratio, STEP / 2)
    state.slow_speed_ratio += change * clock.lag(SPEED_BANDWIDTH_RAD_S)

    reference_s = pitot.reference_m_s / GRAVITY_M_S2
    is_flying = measured >= LEAST_PRESSURE
    speed_over_g_s = surge_g = 0.0
    if is_flying:
        speed_over_g_s = min(coarse(speed * reference_s, STEP), 12)
        change = clamp(change, -MAX_SPEED_CHANGE, MAX_SPEED_CHANGE)
        surge_g = coarse(change * SPEED_BANDWIDTH_RAD_S * reference_s, STEP)
    state.airspeed_m_s = coarse(speed * pitot.reference_m_s, 0.005) if is_flying else 0
    per_speed = coarse(1 / speed, STEP)
    return Flow(
        is_flying=is_flying,
        pressure=pressure,
        per_pressure=coarse(1 / pressure, STEP),
        indicated_speed=indicated,
        per_speed=per_speed,
        g_over_speed_per_s=coarse(per_speed / reference_s, STEP),
        speed_over_g_s=speed_over_g_s,
        surge_g=surge_g,
        rates_rad_s=coarse(imu.rate_rad_s, STEP).clamped(MAX_FLIGHT_RATE_RAD_S),
    )


def feel_gravity_in_flight(imu: Imu, flow: Flow) -> Gravity:
    """In g. In a steady turn, the accelerometer alone would show level flight."""
    _, pitch_rate, yaw_rate = flow.rates_rad_s
    own_g = Vector(flow.surge_g, yaw_rate * flow.speed_over_g_s, -pitch_rate * flow.speed_over_g_s)
    return Gravity(coarse(own_g - imu.specific_force_g, STEP))


def estimate_angle_of_attack(
    wing: Wing, imu: Imu, flow: Flow, clock: Clock, settings: WingSettings
) -> None:
    """The load factor gives the lift coefficient, and the angle, in degrees, steps to match it."""
    load = coarse(-imu.specific_force_g.z * flow.per_pressure, STEP)
    lift = clamp(coarse(load * settings.reference_lift, STEP), -4, 4)
    wing.lift_coefficient += coarse(lift - wing.lift_coefficient, STEP) * clock.lag(
        LIFT_BANDWIDTH_RAD_S
    )

    least, stall, lifts = settings.least_angle_deg, settings.stall_angle_deg, settings.lifts
    angles = [least + (stall - least) * n / (len(lifts) - 1) for n in range(len(lifts))]
    missing = wing.lift_coefficient - lookup(Table(angles, lifts), wing.angle_of_attack_deg)
    angle = wing.angle_of_attack_deg + coarse(missing, STEP) * (settings.deg_per_lift / 2)
    wing.angle_of_attack_deg = clamp(angle, least, stall)
    wing.stall_margin_deg = max(stall - wing.angle_of_attack_deg, 0)


def update_variometer(
    state: Variometer,
    barometer: BarometerSample,
    sample: PitotSample,
    air: Atmosphere,
    clock: Clock,
    pitot: PitotSettings,
) -> None:
    """In m/s. Height and speed together are worth (dynamic - static pressure) / (density g)."""
    if barometer.pressure_pa:
        energy_pa = coarse(pitot.dynamic_pressure_pa(sample), 1 / 16) - barometer.pressure_pa
        if state.slow_energy_pa == 0:
            state.slow_energy_pa = energy_pa
        lag = clock.lag(VARIOMETER_BANDWIDTH_RAD_S)
        behind_pa = energy_pa - state.slow_energy_pa
        state.slow_energy_pa += behind_pa * lag
        m_per_pa = coarse(air.true_speed_ratio**2, 2e-4) / (SEA_LEVEL_KG_M3 * GRAVITY_M_S2)
        m_s_per_pa = coarse(m_per_pa * VARIOMETER_BANDWIDTH_RAD_S, 4e-5)
        behind_pa = clamp(behind_pa, -MAX_ENERGY_CHANGE_PA, MAX_ENERGY_CHANGE_PA)
        climb_m_s = coarse(behind_pa * m_s_per_pa, 0.002)
        state.variometer_m_s += coarse(climb_m_s - state.variometer_m_s, 0.002) * lag
