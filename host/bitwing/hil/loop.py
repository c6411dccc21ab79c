"""The inner loop of a flight: fly on the last pulses, sense, and tick.

It gives the same bits on CPython and under Numba, so a run on the desktop repeats on a board.
"""

from array import array
from collections.abc import Callable
from typing import NamedTuple

from bitwing.hil.navigation_sensors import SAMPLES_PER_FIX, Compass, Gps
from bitwing.hil.sensors import BAROMETER_PERIOD_US, OWN_DRAW, Barometer, Imu, noise
from bitwing.physics.arrays import FixArray, fill
from bitwing.physics.body import GRAVITY, STANDARD_GRAVITY_M_S2, Motion
from bitwing.physics.delay import Delay
from bitwing.physics.medium import velocity_through
from bitwing.physics.quaternion import to_body
from bitwing.physics.slope import Slope
from bitwing.physics.vector import Vector, add, dot, length, scale, subtract
from bitwing.simulation import integrator
from bitwing.simulation.integrator import System, read_motion, read_vector, write_vector
from bitwing.vehicles.rig import DEAD, WORKING, Health, Rig, Truth
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ZERO, Fix128

# The first ticks are far apart, with the aircraft held still while it calibrates and arms.
HELD_TICKS, HELD_STEP_US = 25, 80_000
# The clock wraps three seconds into every flight.
_START_US = at.TIME_MASK - 5_000_000
_RADIO_FRAME_US = 14_000
_CHANNEL_COUNT = at.BATTERY - at.CHANNELS
_PER_G = 1 / STANDARD_GRAVITY_M_S2
# The orders are the channels' counts, and then these.
RADIO, IMU, BAROMETER, BATTERY, PITOT, GPS, COMPASS = range(_CHANNEL_COUNT, _CHANNEL_COUNT + 7)
# In whole metres and degrees, and with a bit for each motor.
JUMP_NORTH, JUMP_EAST, COMPASS_TURN, FAILED_OUTPUTS, ORDER_WORDS = range(COMPASS + 1, COMPASS + 6)
# A row of truth is the body's part of the simulation's state, and then these.
EXTRA_TRUTHS = "airspeed_m_s", "density_kg_m3", "height_m", "contacts", "touchdown_m_s", "observed"
TRUTH_WIDTH = integrator.MODELS + len(EXTRA_TRUTHS)
# The places in `Loop.memory`. _CONTACTS counts the steps in which it has touched the ground,
# and _SAMPLES those of the GPS and the compass.
_DENSITY, _CONTACTS, _TOUCHDOWN, _SAMPLES, MEMORY_SIZE = range(5)


class Loop(NamedTuple):
    """`outputs` delays the pulses, and `inertial` the rate and the specific force."""

    system: System
    steps_per_tick: int
    slope: Slope
    rig: Rig
    imu: Imu
    barometer: Barometer
    navigates: bool
    gps: Gps
    compass: Compass
    outputs: Delay
    inertial: Delay
    pulses_us: FixArray
    memory: FixArray
    orders: "array[int]"
    block: "array[int]"


class NativeTick(NamedTuple):
    """Machine code, and the address of its block. With no address, the caller runs the tick."""

    repeat: Callable[[int, int, int], int]
    address: int


def advance(
    loop: Loop, tick: NativeTick, first: int, count: int, blocks: "array[int]", truths: FixArray
) -> None:
    """Runs these ticks. It leaves a row of `blocks` and one of `truths` for each."""
    block, width = loop.block, len(loop.block)
    for row in range(count):
        number = first + row
        flown = max(number - HELD_TICKS, 0) * loop.steps_per_tick
        if flown:
            for step in range(flown - loop.steps_per_tick, flown):
                _fly(loop, step)
        else:
            _feel(loop, 0)
        truth = _look(loop, truths.part(row * TRUTH_WIDTH, TRUTH_WIDTH))
        _sense(loop, number, flown, truth)
        if tick.address:
            tick.repeat(tick.address, width, 1)
        for place in range(width):
            blocks[row * width + place] = block[place]


def _fly(loop: Loop, step: int) -> None:
    """One step of the simulation."""
    sent = loop.outputs.row(step)
    for n in range(len(sent)):
        sent[n] = Fix128(loop.block[at.PULSES + n])
        loop.pulses_us[n] = loop.outputs.delayed(step, n)
    loop.rig.actuate(loop.pulses_us, loop.orders[FAILED_OUTPUTS], loop.memory[_DENSITY])
    approach_m_s = -dot(read_vector(loop.system.state, integrator.VELOCITY), loop.slope.normal)
    integrator.run(loop.system, 1, 0, sent.part(0, 0))
    if loop.rig.clearance_m(read_motion(loop.system.state)) <= ZERO:
        loop.memory[_CONTACTS] += 1
        loop.memory[_TOUCHDOWN] = max(loop.memory[_TOUCHDOWN], approach_m_s)
    _feel(loop, step + 1)


def _feel(loop: Loop, step: int) -> None:
    body = read_motion(loop.system.state)
    force = subtract(read_vector(loop.system.rates, integrator.VELOCITY), GRAVITY)
    row = loop.inertial.row(step)
    write_vector(row, 0, body.angular_velocity_rad_s)
    write_vector(row, 3, to_body(body.orientation, scale(force, _PER_G)))


def _felt(loop: Loop, step: int, first: int) -> Vector:
    line = loop.inertial
    return Vector(
        line.delayed(step, first), line.delayed(step, first + 1), line.delayed(step, first + 2)
    )


def _look(loop: Loop, row: FixArray) -> Truth:
    state = loop.system.state
    body = read_motion(state)
    medium = loop.system.environment.medium_at(body.position_m, state[integrator.TIME])
    truth = Truth(body, medium.fluid, velocity_through(body, medium))
    loop.memory[_DENSITY] = medium.fluid.density_kg_m3
    extras = (
        length(truth.velocity_m_s),
        medium.fluid.density_kg_m3,
        max(loop.slope.height_m(body.position_m) - loop.rig.standing_m, ZERO),
        loop.memory[_CONTACTS],
        loop.memory[_TOUCHDOWN],
        loop.rig.observe(truth),
    )
    fill(row.part(0, integrator.MODELS), state.part(0, integrator.MODELS))
    fill(row.part(integrator.MODELS, len(extras)), extras)
    return truth


def _clock_us(ticks: int, period_us: int) -> int:
    """After so many ticks."""
    held = min(ticks, HELD_TICKS)
    return _START_US + held * HELD_STEP_US + (ticks - held) * period_us


def _sense(loop: Loop, number: int, step: int, truth: Truth) -> None:
    block, orders = loop.block, loop.orders
    before = _clock_us(number, block[at.PERIOD])
    now = _clock_us(number + 1, block[at.PERIOD])
    block[at.TIME] = now & at.TIME_MASK
    block[at.FRESH] = 0
    if orders[RADIO] and now // _RADIO_FRAME_US > before // _RADIO_FRAME_US:
        block[at.FRESH] |= at.FRESH_RADIO
        for n in range(_CHANNEL_COUNT):
            block[at.CHANNELS + n] = orders[n]

    rate = _felt(loop, step, 0)
    force = _felt(loop, step, 3)
    downwash_pa = ZERO
    if step:
        shaken = loop.rig.disturb(truth)
        rate = add(rate, shaken.rate_rad_s)
        force = add(force, shaken.force_g)
        downwash_pa = shaken.pressure_pa
    if orders[IMU] == WORKING:
        loop.imu.read(number, loop.system.state[integrator.TIME], rate, force, block)
    if orders[IMU] != DEAD:
        block[at.FRESH] |= at.FRESH_IMU

    is_sampled = now // BAROMETER_PERIOD_US > before // BAROMETER_PERIOD_US
    if orders[BAROMETER] == DEAD:
        block[at.PRESSURE] = 0
    elif orders[BAROMETER] == WORKING and is_sampled:
        loop.barometer.read(number, truth.fluid, downwash_pa, block)
    if loop.navigates and is_sampled:
        _sense_place(loop, step, truth.motion)
    health = Health(orders[BATTERY], orders[PITOT])
    loop.rig.sense(truth, noise(loop.imu.seed, number, OWN_DRAW), health, block)


def _sense_place(loop: Loop, step: int, body: Motion) -> None:
    """The GPS and the compass. While the aircraft is held, each sample is a fix."""
    block = loop.block
    orders = loop.orders
    sample = int(loop.memory[_SAMPLES])
    loop.memory[_SAMPLES] += 1
    loop.gps.track(sample, body)
    if orders[GPS] == DEAD:
        block[at.SATELLITES] = 0
    elif sample % SAMPLES_PER_FIX == 0 or not step:
        block[at.FRESH] |= at.FRESH_GPS
        if orders[GPS] == WORKING:
            jump_m = Vector(Fix128(orders[JUMP_NORTH]), Fix128(orders[JUMP_EAST]), ZERO)
            loop.gps.read(sample, step > 0, jump_m, body, block)
    if orders[COMPASS] == WORKING:
        loop.compass.read(sample, orders[COMPASS_TURN], body, block)
    elif orders[COMPASS] == DEAD:
        for axis in range(3):
            block[at.COMPASS + axis] = 0
