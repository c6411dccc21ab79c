"""A wing's flight modes, and what each asks of the control laws."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Age, Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.records import STEP, Launch, Motor, Polar, Setpoint, Surfaces
from bitwing_core.control.glider.supervision import Choice, SupervisorSettings
from bitwing_core.control.height import Height, Metres, Rising
from bitwing_core.control.inputs import RadioSample
from bitwing_core.control.modes import AIRBORNE, ANGLE, BY_HAND, CIRCLE, CRUISE, LAUNCH, chosen
from bitwing_core.control.outputs import ARMED, FAILSAFE, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.control.radio import LOW_THROTTLE, Radio, RadioSettings
from bitwing_core.control.supervisor import Events
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import lookup

# With no radio, it circles at this part of its greatest bank.
FAILSAFE_ROLL = 0.4
# The sines of the pitch that full stick adds in angle mode, and of the most that a speed asks for.
STICK_PITCH, MOST_DIVE, MOST_CLIMB = 0.42, 0.5, 0.42
# A launch climbs at this sine, and with speed to spare more steeply, up to the next.
SHALLOW_LAUNCH, STEEP_LAUNCH, LAUNCH_SPEED = 0.2, 0.87, 1.3
# It lasts at least the first and at most the second. Under power it ends at this height.
LEAST_LAUNCH_US, MOST_LAUNCH_US, LAUNCH_HEIGHT_M = 1_000_000, 15_000_000, 15
# The pitch stick is centred within the first, and beyond the second it ends a launch.
DEAD_BAND, TAKE_OVER = 0.08, 0.3
HEIGHT_GAIN_PER_S = 0.4
FLAP_PER_S = 1


class GuidanceSettings(NamedTuple):
    """`flaps` are those of the switch's three positions, and `most_flap` is a demand."""

    max_bank_sine: float
    max_climb_m_s: float
    max_descent_m_s: float
    flaps: tuple[float, float, float]
    most_flap: float


class Hold(State):
    """`held_height_m` is also where a launch began."""

    holds_height: bool
    held_height_m: Metres
    wanted_climb_m_s: Annotated[float, Real(-10, 10, step=1e-3)]
    launch_us: Age


def _follow_launch(
    launch: Launch,
    hold: Hold,
    is_armed: bool,
    pitch: float,
    height: Height,
    flow: Flow,
    motor: Motor,
    clock: Clock,
) -> None:
    """It ends once the spare speed is spent or, under power, at a safe height."""
    hold.launch_us = 0 if launch.is_thrown else clock.aged(hold.launch_us)
    if launch.is_thrown:
        hold.held_height_m = height.height_m
        launch.is_climbing_out = True
    is_high = height.height_m - hold.held_height_m > LAUNCH_HEIGHT_M
    is_spent = is_high if motor.throttle else flow.indicated_speed < LAUNCH_SPEED
    is_over = hold.launch_us > (LEAST_LAUNCH_US if is_spent else MOST_LAUNCH_US)
    if is_over or not is_armed or abs(pitch) > TAKE_OVER:
        launch.is_climbing_out = False


def hold_height(hold: Hold, pitch: float, height: Height, settings: GuidanceSettings) -> None:
    """The stick sets the climb. Centred, it holds the height at which it was let go."""
    if not hold.holds_height or abs(pitch) > DEAD_BAND:
        hold.held_height_m = height.height_m
    error_m = coarse(clamp(hold.held_height_m - height.height_m, -30, 30), 0.002)
    climb_m_s = error_m * HEIGHT_GAIN_PER_S
    if abs(pitch) > DEAD_BAND:
        climb_m_s = -pitch * (settings.max_climb_m_s if pitch < 0 else settings.max_descent_m_s)
    hold.wanted_climb_m_s = clamp(climb_m_s, -settings.max_descent_m_s, settings.max_climb_m_s)


def _move_flaps(surfaces: Surfaces, share: float, clock: Clock, settings: GuidanceSettings) -> None:
    most = FLAP_PER_S * clock.step_s
    surfaces.flap = clamp(
        surfaces.flap + clamp(share * settings.most_flap - surfaces.flap, -most, most), 0, 1
    )


def guide(
    setpoint: Setpoint,
    hold: Hold,
    launch: Launch,
    surfaces: Surfaces,
    choice: Choice,
    radio: Radio,
    sample: RadioSample,
    events: Events,
    flight: Flight,
    height: Height,
    rising: Rising,
    flow: Flow,
    motor: Motor,
    clock: Clock,
    outputs: Outputs,
    polar: Polar,
    channels: RadioSettings,
    vehicle: SupervisorSettings,
    settings: GuidanceSettings,
) -> None:
    """Disarmed, or with no IMU, the surfaces follow the sticks. With no radio, it circles."""
    roll, pitch, yaw = radio.roll_stick, radio.pitch_stick, radio.yaw_stick
    if events.radio_lost:
        roll = pitch = yaw = 0
    is_flown = outputs.mode in (ARMED, FAILSAFE) and not events.imu_lost
    _follow_launch(launch, hold, is_flown and flight.aloft, pitch, height, flow, motor, clock)
    mode = CIRCLE if outputs.mode == FAILSAFE else choice.mode
    if not is_flown:
        mode = BY_HAND
    elif launch.is_climbing_out:
        mode = LAUNCH
    setpoint.flight_mode = mode
    setpoint.by_hand = not is_flown
    setpoint.direct_aileron = roll
    setpoint.direct_elevator = -pitch
    setpoint.direct_rudder = yaw
    setpoint.wanted_bank_sine = (FAILSAFE_ROLL if mode == CIRCLE else roll) * settings.max_bank_sine

    is_powered = choice.throttle > 0
    holds = is_powered and mode == CRUISE and rising.has_barometer and flight.phase == AIRBORNE
    speed, least, most = 1 + pitch / 2, -MOST_DIVE, MOST_CLIMB
    if holds:
        hold_height(hold, pitch, height, settings)
        speed = max(choice.throttle + 0.5, 1)
    elif mode == ANGLE:
        # Only the least safe speed lowers the nose from there.
        speed = 0
        most = lookup(polar.pitches.table, 1) - coarse(pitch * STICK_PITCH, STEP)
    elif mode == LAUNCH:
        spare = max(flow.indicated_speed - LAUNCH_SPEED, 0)
        speed = 1
        most = min(SHALLOW_LAUNCH + spare, STEEP_LAUNCH)
        least = 0 if is_powered else -SHALLOW_LAUNCH
    hold.holds_height = holds
    setpoint.wanted_speed_ratio = speed
    setpoint.least_pitch_sine = least
    setpoint.most_pitch_sine = clamp(most, -1, 1)

    if settings.most_flap:
        share = chosen(sample.mode_channel, channels.mode, settings.flaps)
        if not vehicle.has_motor and radio.throttle_stick >= LOW_THROTTLE:
            share = max(share, radio.throttle_stick)
        _move_flaps(surfaces, 0 if events.radio_lost or mode == LAUNCH else share, clock, settings)
