"""The control ticks as a skilled user would write them with floats.

Each is one native function with its constants as literals, its state in a list and no range checks
on its inputs. Only the two stages that both share are calls.
"""

import math
from typing import TYPE_CHECKING, Any

import micropython

from bitwing_core.control.layout import (
    BATTERY,
    CHANNELS,
    FRESH,
    GYRO,
    PITOT,
    PRESSURE,
    PULSES,
    TEMPERATURE,
    TIME,
)

if TYPE_CHECKING:
    from array import array

    K: Any = None

# The last time, the mode, the ages of the radio and the IMU, the suspects and whether it may arm;
# then the accepted counts, the sticks, gravity, the integrals and the vehicle's own filters.
STATE: "list[Any]" = []


@micropython.native
def _sense(io: "array[int]", s: "list[Any]", sqrt: Any = math.sqrt) -> "tuple[float, ...]":
    now, fresh = io[TIME], io[FRESH]
    step = (now - s[0]) & 0x3FFFFFFF
    s[0] = now
    if step > 125000:
        step = 125000
    if fresh & 1:
        s[3], believed, suspect = 0, s[4], 0
        for n in range(6):
            count = io[GYRO + n]
            jump = K.GYRO_JUMP if n < 3 else K.ACCEL_JUMP
            if -jump <= count - s[6 + n] <= jump or believed >> n & 1:
                s[6 + n] = count
            else:
                suspect |= 1 << n
        s[4] = suspect
    else:
        s[3] += step
    mode = s[1]
    if fresh & 2:
        s[2] = 0
        for n in range(3):
            s[12 + n] = (io[CHANNELS + n] - K.CENTRE) * K.PER_COUNT
        s[15] = (io[CHANNELS + 3] - K.LOW) * K.HALF_PER_COUNT
        switch = io[CHANNELS + 4] > K.SWITCH
        mode = 0 if not switch else 1 if s[5] and s[15] < 0.05 else mode
        s[5] = not switch
    else:
        s[2] += step
    s[1] = mode and (0 if s[3] > 200000 else 2 if s[2] > K.RADIO_TIMEOUT else 1)
    x, y, z = s[6], s[7], s[8]
    a, b, c = s[9], s[10], s[11]
    return (
        step * 1e-6,
        K.G0 * x + K.G1 * y + K.G2 * z - K.P_BIAS,
        K.G3 * x + K.G4 * y + K.G5 * z - K.Q_BIAS,
        K.G6 * x + K.G7 * y + K.G8 * z - K.R_BIAS,
        K.A0 * a + K.A1 * b + K.A2 * c - K.X_BIAS,
        K.A3 * a + K.A4 * b + K.A5 * c - K.Y_BIAS,
        K.A6 * a + K.A7 * b + K.A8 * c - K.Z_BIAS,
        sqrt(K.THINNESS * (io[TEMPERATURE] + 27315) / io[PRESSURE]),
    )


@micropython.native
def _attitude(
    s: "list[Any]", dt: float, p: float, q: float, r: float, mx: float, my: float, mz: float
) -> "tuple[float, ...]":
    x, y, z = s[16], s[17], s[18]
    if 0.6 < mx * mx + my * my + mz * mz < 1.5:
        p += K.TILT_GAIN * (my * z - mz * y)
        q += K.TILT_GAIN * (mz * x - mx * z)
        r += K.TILT_GAIN * (mx * y - my * x)
    p *= dt
    q *= dt
    r *= dt
    a, b, c = y * r - z * q, z * p - x * r, x * q - y * p
    keep = 1.5 - 0.5 * (x * x + y * y + z * z)
    x = s[16] = x * keep + a + 0.5 * (b * r - c * q)
    y = s[17] = y * keep + b + 0.5 * (c * p - a * r)
    z = s[18] = z * keep + c + 0.5 * (a * q - b * p)
    lost = 1.0 - z
    if lost > 0.36:
        lost = 0.36
    return x, y, z, 1.0 + lost + lost * lost * (1.0 + 1.5 * lost)


@micropython.native
def quad_tick(
    io: "array[int]", s: "list[Any]" = STATE, sqrt: Any = math.sqrt, u: "list[float]" = [0.0] * 4
) -> None:
    dt, p, q, r, fx, fy, fz, thinness = _sense(io, s)
    x, y, z, tilt = _attitude(s, dt, p, q, r, -fx, -fy, -fz)
    supply = s[24] = s[24] + (io[BATTERY] * K.BATTERY_GAIN - s[24]) * 20.0 * dt
    throttle = s[15]
    if s[1] == 2:
        forward = right = turn = 0.0
        throttle = throttle if throttle < 0.475 else 0.475
    else:
        forward, right, turn = s[13] * K.MAX_TILT, s[12] * K.MAX_TILT, s[14] * K.MAX_YAW_RATE
    if not s[1] or throttle < 0.05:
        for n in range(4):
            io[PULSES + n] = K.MIN_PULSE
        s[19] = s[20] = s[21] = 0.0
        return
    up = sqrt(1.0 - forward * forward - right * right)
    roll_push = K.ROLL_GAIN * (K.ANGLE_GAIN * (right * z - up * y) + x * turn - p)
    pitch_push = K.PITCH_GAIN * (K.ANGLE_GAIN * (up * x - forward * z) + y * turn - q)
    yaw_push = K.YAW_GAIN * (K.ANGLE_GAIN * (forward * y - right * x) + z * turn - r)
    share = 100.0 * dt if dt < 0.01 else 1.0
    p -= s[22]
    q -= s[23]
    s[22] += p * share
    s[23] += q * share
    roll, pitch = roll_push - K.ROLL_DAMPING * p + s[19], pitch_push - K.PITCH_DAMPING * q + s[20]
    yaw, collective = yaw_push + s[21], throttle * tilt * K.TWICE_WEIGHT

    reach, speed_volts = s[25], K.SPEED_VOLTS * thinness
    spare = supply - K.IDLE_VOLTS - reach * (speed_volts + reach * K.THRUST_VOLTS)
    speed_spare = K.TOP_SPEED - reach * thinness
    reach = s[25] = reach + 0.25 * (spare if spare < speed_spare else speed_spare)
    most, low, high, rotors = reach * reach, 9.0, -9.0, K.ROTORS
    for n in range(4):
        lift_share, roll_share, pitch_share, _ = rotors[n]
        thrust = u[n] = collective * lift_share + roll * roll_share + pitch * pitch_share
        if thrust < low:
            low = thrust
        if thrust > high:
            high = thrust
    gain = K.INTEGRAL_GAIN * dt
    if high - low > most - K.IDLE:
        squeeze = (most - K.IDLE) / (high - low)
        for n in range(4):
            u[n] = (u[n] - low) * squeeze + K.IDLE
    else:
        s[19] += gain * roll_push
        s[20] += gain * pitch_push
        if low < K.IDLE or high > most:
            shift = K.IDLE - low if low < K.IDLE else most - high
            for n in range(4):
                u[n] += shift
    asked = yaw
    for n in range(4):
        thrust = u[n] + yaw * rotors[n][3]
        if not K.IDLE <= thrust <= most:
            yaw = ((K.IDLE if thrust < K.IDLE else most) - u[n]) / rotors[n][3]
    if yaw is asked:
        s[21] += gain * yaw_push
    per_volt, power = K.PULSE_SPAN / supply, 0.0
    for n in range(4):
        thrust = u[n] + yaw * rotors[n][3]
        root = sqrt(thrust)
        power += thrust * root
        io[PULSES + n] = K.MIN_PULSE + int(
            (K.IDLE_VOLTS + root * speed_volts + thrust * K.THRUST_VOLTS) * per_volt
        )
    s[26] = power * thinness * K.POWER_GAIN


@micropython.native
def glider_tick(io: "array[int]", s: "list[Any]" = STATE, sqrt: Any = math.sqrt) -> None:
    dt, p, q, r, fx, fy, fz, thinness = _sense(io, s)
    pascals = (io[PITOT] - K.PITOT_ZERO) * K.PITOT_GAIN
    pressure = pascals * K.PER_PRESSURE
    if pressure < 0.15:
        pressure = 0.15
    indicated, per_pressure, slow = sqrt(pressure), 1.0 / pressure, dt + dt
    speed = indicated * thinness
    change, lag = speed - s[22], speed * K.SPEED_OVER_G
    s[22] += change * slow
    x, y, z, tilt = _attitude(
        s, dt, p, q, r, change * K.TWICE_SPEED_OVER_G - fx, r * lag - fy, -q * lag - fz
    )
    measured = s[23] = s[23] - (fz * per_pressure * K.REFERENCE_LIFT + s[23]) * 30.0 * dt
    # Below the stall, the float formula inverts in closed form.
    s[26] = K.STALL_MARGIN - measured * K.PER_SLOPE
    behind = pascals - io[PRESSURE] * 0.0625 - s[24]
    s[24] += behind * slow
    s[25] += (behind * thinness * thinness * 0.166485 - s[25]) * slow

    roll, pitch, yaw = (0.4, 0.0, 0.0) if s[1] == 2 else (s[12], s[13], s[14])
    if s[1]:
        wanted, least = 1.0 + 0.5 * pitch, K.HALF_LEAST_SPEED * (1.0 + tilt)
        lead = indicated - (wanted if wanted > least else least)
        if -0.125 < lead < 0.125:
            s[21] += lead * K.SPEED_INTEGRAL_GAIN * dt
        else:
            lead = 0.25 if lead > 0.25 else -0.25 if lead < -0.25 else lead
        load = tilt + 1.5 * (K.TRIM_PITCH + lead * K.PITCH_PER_SPEED + s[21] + x) * lag
        most = pressure * K.PROTECTED_LOAD
        load = most if load > most else 0.0 if load < 0.0 else load
        lift, turning = load * per_pressure * K.REFERENCE_LIFT, K.G_OVER_SPEED / speed
        missing = lift - measured
        pitch = K.ELEVATOR_AT_NO_LIFT + lift * K.ELEVATOR_PER_LIFT + s[20]
        pitch += (
            missing * K.LIFT_GAIN + ((load - z) * turning - q) * K.PITCH_RATE_GAIN
        ) * per_pressure
        if -1.0 < pitch < 1.0 and (missing < 0.0 or load is not most):
            s[20] += missing * K.LIFT_INTEGRAL_GAIN * dt
        sine = roll * K.MAX_BANK
        wanted = 2.0 * (sine * z - sqrt(1.0 - sine * sine) * y)
        wanted = 1.0 if wanted > 1.0 else -1.0 if wanted < -1.0 else wanted
        error = wanted - p
        roll = wanted * K.AILERON_PER_RATE / speed + error * K.ROLL_RATE_GAIN * per_pressure + s[19]
        if -1.0 < roll < 1.0:
            s[19] += error * K.AILERON_PER_RATE * dt
        yaw += (y * turning - r) * K.YAW_RATE_GAIN * per_pressure
    else:
        pitch = K.TRIM_ELEVATOR - pitch
    n = PULSES
    for roll_share, pitch_share, yaw_share, centre in K.SERVOS:
        pulse = int(roll * roll_share + pitch * pitch_share + yaw * yaw_share)
        io[n] = centre + (500 if pulse > 500 else -500 if pulse < -500 else pulse)
        n += 1
