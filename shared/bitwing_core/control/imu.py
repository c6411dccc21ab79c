"""From the IMU's counts to rates and specific force, in body axes."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.inputs import FRESH_IMU, ImuSample, Timer
from bitwing_core.control.outputs import DISARMED, SPIKE, Outputs
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, dot
from bitwing_core.fixed.words import Between, Size

# More than the least sensitive gyro that an airframe file allows can read.
MAX_RATE_RAD_S = 160
MAX_FORCE_G = 16
GRAVITY_M_S2 = 9.80665
# Still means, for this long, no rate far from its mean, no change in the specific force, and no
# mean beyond a cheap gyro's bias.
STILL_US = 1_000_000
STILL_RATE_RAD_S = 0.05
STILL_FORCE_G = 0.06
MAX_BIAS_RAD_S = 0.4
# The accelerometer cannot tell a turn about the vertical from a bias, so less of that is believed.
MAX_UPRIGHT_BIAS_RAD_S = 0.1
# Once so many samples in a row have differed, one that repeats the last is not new.
NOISY_SAMPLES = 16
MEAN_BANDWIDTH_RAD_S = 4
_CHANNELS = tuple(f"{kind}_{axis}" for kind in ("gyro", "accel") for axis in "xyz")
_EVERY_CHANNEL = (1 << len(_CHANNELS)) - 1


def by_axis(pattern: str) -> Columns:
    """A vector's names in logs, as in `roll_rate_rad_s`."""
    return Columns(tuple(pattern.format(axis) for axis in ("roll", "pitch", "yaw")))


class Sensor(NamedTuple):
    """The rows of `matrix` turn counts into body axes. No real jump is beyond `jump_counts`."""

    bias_counts: tuple[int, int, int]
    matrix: tuple[Vector, Vector, Vector]
    jump_counts: int

    def calibrated(self, counts: Sequence[int]) -> Vector:
        """In rad/s or g."""
        centred = [count - bias for count, bias in zip(counts, self.bias_counts, strict=True)]
        return Vector(*[dot(row, centred) for row in self.matrix])


class ImuSettings(NamedTuple):
    """The bias, scale and mounting of each half of the IMU."""

    gyro: Sensor
    accel: Sensor


class Imu(State):
    """The rates, in rad/s, and the specific force, in g, in body axes and with no spikes."""

    rate_rad_s: Annotated[
        Vector,
        Real(-MAX_RATE_RAD_S, MAX_RATE_RAD_S, step=2e-5, within=0.01),
        by_axis("{}_rate_rad_s"),
    ]
    specific_force_g: Annotated[
        Vector,
        Real(-MAX_FORCE_G, MAX_FORCE_G, step=3e-4, within=0.005),
        Columns(tuple(f"specific_force_{axis}_g" for axis in "xyz")),
    ]
    imu_age_us: Age = NEVER_US
    accepted_counts: Annotated[
        tuple[int, ...],
        Between(-32768, 32767),
        Size(len(_CHANNELS)),
        Columns(tuple(f"accepted_{channel}_counts" for channel in _CHANNELS)),
    ]
    # A bit for each channel whose last sample jumped. The first sample of all is believed.
    suspect_channels: Annotated[int, Between(0, _EVERY_CHANNEL)] = _EVERY_CHANNEL
    differing_samples: Annotated[int, Between(0, NOISY_SAMPLES)]


class GyroBias(State):
    """The gyro's bias, in rad/s, and the stillness in which it is learnt."""

    calibrated: bool
    still_us: Annotated[int, Between(0, STILL_US)]
    mean_rad_s: Annotated[
        Vector, Real(-MAX_RATE_RAD_S, MAX_RATE_RAD_S, step=3e-7), by_axis("mean_{}_rate_rad_s")
    ]
    bias_rad_s: Annotated[
        Vector, Real(-MAX_BIAS_RAD_S, MAX_BIAS_RAD_S, step=1e-8), by_axis("{}_bias_rad_s")
    ]
    # As it was when the stillness began.
    still_force_g: Annotated[Vector, Real(-2, 2, step=3e-4)]

    @property
    def is_still(self) -> bool:
        """Whether it has been disarmed and at rest for a second."""
        return self.still_us == STILL_US


def is_frozen(imu: Imu, sample: ImuSample) -> bool:
    """Whether an IMU that has shown noise now repeats itself."""
    counts = sample.gyro_counts + sample.accel_counts
    differs = any(new != last for new, last in zip(counts, imu.accepted_counts, strict=True))
    if imu.differing_samples == NOISY_SAMPLES:
        return not differs
    imu.differing_samples = imu.differing_samples + 1 if differs else 0
    return False


def reject_spikes(imu: Imu, sample: ImuSample, outputs: Outputs, settings: ImuSettings) -> None:
    """A jump is believed only when the next sample repeats it. Clean samples are not delayed."""
    jumps = [settings.gyro.jump_counts] * 3 + [settings.accel.jump_counts] * 3
    counts = sample.gyro_counts + sample.accel_counts
    accepted: tuple[int, ...] = ()
    suspect = 0
    for n, (count, last, jump) in enumerate(zip(counts, imu.accepted_counts, jumps, strict=True)):
        if abs(count - last) > jump and not imu.suspect_channels & (1 << n):
            suspect |= 1 << n
            count = last
        accepted += (count,)
    imu.accepted_counts = accepted
    imu.suspect_channels = suspect
    if suspect:
        outputs.status |= SPIKE


def learn_bias(gyro: GyroBias, rate_rad_s: Vector, force_g: Vector, clock: Clock) -> None:
    """The first estimate is the mean. From there it drifts slowly, which averages the noise."""
    deviation = rate_rad_s - gyro.mean_rad_s
    lag = clock.lag(MEAN_BANDWIDTH_RAD_S)
    gyro.mean_rad_s += deviation * lag
    restless = any(abs(each) > STILL_RATE_RAD_S for each in deviation)
    moved = any(abs(each) > STILL_FORCE_G for each in force_g - gyro.still_force_g)
    upright_rad_s = dot(coarse(gyro.mean_rad_s.clamped(1), 1e-3), coarse(gyro.still_force_g, 4e-3))
    turning = any(abs(each) > MAX_BIAS_RAD_S for each in gyro.mean_rad_s)
    if restless or moved or turning or abs(upright_rad_s) > MAX_UPRIGHT_BIAS_RAD_S:
        gyro.still_us = 0
        gyro.still_force_g = force_g.clamped(2)
    else:
        gyro.still_us = min(gyro.still_us + clock.step_us, STILL_US)
    if gyro.is_still:
        error = coarse(gyro.mean_rad_s - gyro.bias_rad_s, 2e-5)
        gyro.bias_rad_s += error * (lag / 4 if gyro.calibrated else 1)
        gyro.calibrated = True


def read_imu(
    imu: Imu,
    gyro: GyroBias,
    sample: ImuSample,
    timer: Timer,
    clock: Clock,
    outputs: Outputs,
    settings: ImuSettings,
) -> None:
    """Sets the rates, in rad/s, and the specific force, in g. Disarmed, it learns the bias."""
    is_new = bool(timer.fresh & FRESH_IMU) and not is_frozen(imu, sample)
    if is_new:
        imu.imu_age_us = 0
        reject_spikes(imu, sample, outputs, settings)
    else:
        imu.imu_age_us = clock.aged(imu.imu_age_us)
    rate_rad_s = coarse(settings.gyro.calibrated(imu.accepted_counts[:3]), 2e-5)
    imu.specific_force_g = coarse(settings.accel.calibrated(imu.accepted_counts[3:]), 3e-4)
    if outputs.mode != DISARMED:
        gyro.still_us = 0
    elif is_new:
        learn_bias(gyro, rate_rad_s, imu.specific_force_g, clock)
    imu.rate_rad_s = rate_rad_s - gyro.bias_rad_s
