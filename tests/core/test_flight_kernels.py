"""The kernels on the desktop, with overflow checks, against closed forms and the exact tier."""

import math
import random

import pytest

from bitwing import Fix128, LiftDragSurface, Rotor
from bitwing.airframe.bake.polar import bake_polar
from bitwing.airframe.bake.rotor import bake_rotor
from bitwing.compiler.checked import checked
from bitwing_core import flight
from bitwing_core.baked import new_block
from bitwing_core.flight.rotor import MAX_SPEED, MAX_THRUST
from bitwing_core.scales import ANGLE_DEG, ANGLE_RAD, DENSITY_KG_M3, RATIO, Scale
from support import WING

SAMPLES = 3000
WORD_ENDS = [-(2**31), -(2**30), -1, 0, 1, 2**30, 2**31 - 1]


def words(seed, bits=32):
    chooser = random.Random(seed)
    return [
        chooser.randrange(-1 << bits - 1, 1 << bits - 1) >> chooser.randrange(bits)
        for _ in range(SAMPLES)
    ]


def test_sine_and_cosine_are_close_and_never_above_one():
    block = new_block()
    for angle in [*words(1), *WORD_ENDS, *range(0, flight.TURN, 1 << 16), *range(-9999, 9999, 7)]:
        checked(flight.sin_cos)(block, angle)
        for field, function in ((flight.SINE, math.sin), (flight.COSINE, math.cos)):
            assert abs(RATIO.si(block[field]) - function(ANGLE_RAD.si(angle))) < 2**-18
            assert abs(RATIO.si(block[field])) <= 1


def test_atan2_is_close_for_any_vector():
    block = new_block()
    for y, x in [
        *zip(words(2), words(3), strict=True),
        *((y, x) for y in WORD_ENDS for x in WORD_ENDS),
    ]:
        if x or y:
            assert abs(ANGLE_RAD.si(checked(flight.atan2)(block, y, x)) - math.atan2(y, x)) < 2**-18
    assert block[flight.STATUS] == 0


def test_a_square_root_is_within_one_unit():
    for value in map(abs, words(4, 31)):
        assert abs(checked(flight.sqrt)(new_block(), value) - math.sqrt(value * 2**16)) < 1


def test_a_length_is_close_however_short():
    for vector in zip(words(5, 30), words(6, 30), words(7, 30), strict=True):
        expected = math.hypot(*vector)
        assert (
            abs(checked(flight.length)(new_block(), *vector) - expected) <= 0.5 + expected * 2**-21
        )


@pytest.mark.parametrize(
    ("diameter", "thrust_coefficient", "torque_coefficient", "rpm"),
    [
        (0.045, 0.13, 0.02, 60_000),
        (0.8, 0.09, 0.004, 6_000),
        (0.8, 2, 1, 300_000),
        (0.01, 0.001, 0.001, 60),
        (0.3, 0.1, 0.01, 7_680),
    ],
)
def test_rotor_kernels_hold_across_the_envelope(
    diameter, thrust_coefficient, torque_coefficient, rpm
):
    bits, block = bake_rotor(
        Rotor(diameter, thrust_coefficient, torque_coefficient), Fix128(rpm / 60)
    )
    scale = {name: Scale(count) for name, count in bits.items()}

    def formulas(density, speed):
        square_law = density * speed**2 * diameter**4
        thrust = thrust_coefficient * square_law
        velocity = math.sqrt(thrust / (2 * density * math.pi * diameter**2 / 4))
        return (
            thrust,
            torque_coefficient * square_law * diameter,
            speed,
            velocity,
            thrust * velocity,
        )

    chooser, full_scale = random.Random(8), formulas(1.5, rpm / 60)
    for _ in range(500):
        density = DENSITY_KG_M3.word(chooser.uniform(0.3, 1.5))
        thrust = chooser.randrange(block[MAX_THRUST] // 5) >> chooser.choice([0, 0, 8, 20])
        rho = DENSITY_KG_M3.si(density)
        speed = math.sqrt(scale["thrust_n"].si(thrust) / formulas(rho, 1)[0])
        speed_word = scale["speed_rev_per_s"].word(speed)
        ours = [
            scale["thrust_n"].si(checked(flight.thrust)(block, density, speed_word)),
            scale["torque_nm"].si(checked(flight.torque)(block, density, speed_word)),
            scale["speed_rev_per_s"].si(checked(flight.speed_for_thrust)(block, thrust, density)),
            scale["velocity_m_s"].si(checked(flight.hover_velocity)(block, thrust, density)),
            scale["power_w"].si(checked(flight.hover_power)(block, thrust, density)),
        ]
        for value, expected, top in zip(ours, formulas(rho, speed), full_scale, strict=True):
            assert abs(value - expected) < 1e-6 * top
    assert block[flight.STATUS] == 0
    for density in WORD_ENDS:
        assert 0 < checked(flight.hover_power)(block, 2**31 - 1, density) < 2**30


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"stall_transition_rad": "1e-9"},
        {"stall_transition_rad": "1e-4", "zero_lift_angle_rad": "3.1"},
        {"stall_angle_rad": "0.01", "stall_transition_rad": "0.005", "zero_lift_angle_rad": "0.05"},
        {
            "section_lift_slope_per_rad": 20,
            "aspect_ratio": 100,
            "stall_angle_rad": "0.2",
            "stall_transition_rad": "0.001",
        },
        {"aspect_ratio": "0.5", "stall_angle_rad": "0.9", "zero_lift_drag_coefficient": "1.5"},
    ],
)
def test_the_table_keeps_the_corners_and_the_curves(change):
    wing = LiftDragSurface(**WING | change)
    block = bake_polar(wing.polar)
    corners = [ANGLE_RAD.word(float(corner)) for corner in wing.polar.corners_rad()]
    near = [corner + sign * 2**n for corner in corners for sign in (-1, 1) for n in range(22)]
    for angle in [*corners, *near, *range(-flight.TURN // 2, flight.TURN // 2, 400_009)]:
        checked(flight.coefficients)(block, angle)
        expected = wing.coefficients(Fix128(angle) * Fix128("6.28318530717958647692") / flight.TURN)
        assert abs(RATIO.si(block[flight.LIFT]) - expected.lift) < 2.5e-4
        assert abs(RATIO.si(block[flight.DRAG]) - expected.drag) < 2.5e-4


def test_outside_the_envelope_kernels_saturate_and_say_why():
    _, rotor = bake_rotor(Rotor("0.254", "0.11", "0.008"), Fix128(150))
    air, thin, top = DENSITY_KG_M3.word(1.2), DENSITY_KG_M3.word(0.3), rotor[MAX_SPEED]
    for kernel, outside, expected, flag in [
        (flight.thrust, (air, top + 1), flight.thrust(rotor, air, top), flight.SPEED_LIMITED),
        (flight.thrust, (air, -1), 0, flight.SPEED_LIMITED),
        (flight.torque, (0, top), flight.torque(rotor, thin - 1, top), flight.DENSITY_LIMITED),
        (flight.speed_for_thrust, (rotor[MAX_THRUST], thin), top, flight.SPEED_LIMITED),
        (flight.hover_power, (-1, air), 0, flight.THRUST_LIMITED),
        (flight.sqrt, (-1,), 0, flight.INPUT_LIMITED),
        (flight.length, (-(2**31), 0, 0), pytest.approx(2**29, abs=64), flight.INPUT_LIMITED),
        (flight.atan2, (0, 0), 0, flight.NO_DIRECTION),
        (flight.coefficients, (0,), None, flight.WRONG_BLOCK),
    ]:
        rotor[flight.STATUS] = 0
        assert (checked(kernel)(rotor, *outside), rotor[flight.STATUS]) == (expected, flag)


def test_conversions_saturate_and_angles_wrap():
    assert DENSITY_KG_M3.word(1e9) == DENSITY_KG_M3.word(math.inf) == 2**30 - 1
    assert ANGLE_DEG.word(3690) == ANGLE_RAD.word(math.pi / 2) == flight.TURN // 4
