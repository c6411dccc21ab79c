import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitwing import PI, LiftDragSurface, Rotor, hover_induced_velocity_m_s, ideal_hover_power_w
from bitwing_core.exact import errors
from support import WING, alice_rows, real

ROTOR = {"diameter_m": "0.254", "thrust_coefficient": "0.11", "torque_coefficient": "0.008"}
m = mpmath.mpf


def test_a_rotor_follows_its_formulas():
    rotor, diameter, density = Rotor(**ROTOR), m("0.254"), m("1.225")
    thrust = m("0.11") * density * 120**2 * diameter**4
    area = mpmath.pi * diameter**2 / 4
    velocity = mpmath.sqrt(5 / (2 * density * area))
    for ours, expected in [
        (rotor.thrust_n("1.225", 120), thrust),
        (rotor.shaft_torque_nm("1.225", 120), m("0.008") * density * 120**2 * diameter**5),
        (rotor.speed_for_thrust(5, "1.225"), 120 * mpmath.sqrt(5 / thrust)),
        (rotor.disk_area_m2, area),
        (hover_induced_velocity_m_s(5, "1.225", rotor.disk_area_m2), velocity),
        (ideal_hover_power_w(5, "1.225", rotor.disk_area_m2), 5 * velocity),
    ]:
        assert abs(real(ours) / expected - 1) < 1e-15


def wing_formula(angle):
    induced = 1 / (mpmath.pi * m("0.9") * 8)
    slope, stall, transition = m("6.2") / (1 + m("6.2") * induced), m("0.25"), m("0.1")
    angle = mpmath.arg(mpmath.expj(angle + m("0.04")))

    def attached(x):
        return mpmath.mpc(slope * x, m("0.02") + induced * (slope * x) ** 2)

    def plate(x):
        return mpmath.mpc(mpmath.sin(2 * x), m("0.02") + 2 * mpmath.sin(x) ** 2)

    t = (abs(angle) - stall) / transition
    blend = (1 - t) * attached(stall) + t * plate(stall + transition)
    both = attached(abs(angle)) if t <= 0 else blend if t < 1 else plate(abs(angle))
    return mpmath.sign(angle) * both.real, both.imag


@given(st.one_of(st.floats(-0.45, 0.45), st.floats(-20, 20)))
def test_a_wing_follows_its_formulas_at_any_angle(angle):
    ours = LiftDragSurface(**WING).coefficients(angle)
    lift, drag = wing_formula(m(angle))
    assert abs(real(ours.lift) - lift) < 1e-16
    assert abs(real(ours.drag) - drag) < 1e-16


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"area_m2": 0}, errors.NonPositiveArea),
        ({"aspect_ratio": 0}, errors.NonPositiveAspectRatio),
        ({"oswald_efficiency": 0}, errors.OswaldEfficiencyOutOfRange),
        ({"oswald_efficiency": "1.01"}, errors.OswaldEfficiencyOutOfRange),
        ({"section_lift_slope_per_rad": 0}, errors.NonPositiveLiftSlope),
        ({"stall_angle_rad": 0}, errors.StallAngleOutOfRange),
        ({"stall_angle_rad": PI / 2}, errors.StallAngleOutOfRange),
        ({"stall_transition_rad": 0}, errors.StallTransitionOutOfRange),
        ({"stall_transition_rad": "1.33"}, errors.StallTransitionOutOfRange),
        ({"zero_lift_drag_coefficient": "-0.01"}, errors.NegativeZeroLiftDrag),
        ({"stall_angle_rad": "0.05", "stall_transition_rad": "0.5"}, errors.NoLiftLossAtStall),
        ({"chord_axis": (0, 0, 0)}, errors.DegenerateAxes),
        ({"lift_axis": (-3, 0, "1e-7")}, errors.DegenerateAxes),
    ],
)
def test_each_invalid_wing_has_its_own_error(change, error):
    with pytest.raises(error):
        LiftDragSurface(**WING | change)


@pytest.mark.parametrize(
    ("use", "error"),
    [
        (lambda _: Rotor(0, 1, 1), errors.NonPositiveDiameter),
        (lambda _: Rotor(1, -1, 1), errors.NegativeThrustCoefficient),
        (lambda _: Rotor(1, 1, -1), errors.NegativeTorqueCoefficient),
        (lambda _: Rotor(1, 1, 1, thrust_axis=(0, 0, 0)), errors.DegenerateAxis),
        (lambda rotor: rotor.thrust_n(1, -1), errors.NegativeRotationSpeed),
        (lambda rotor: rotor.shaft_torque_nm(-1, 1), errors.NegativeAirDensity),
        (lambda rotor: rotor.speed_for_thrust(-1, 1), errors.NegativeThrust),
        (lambda rotor: rotor.speed_for_thrust(1, 0), errors.UnreachableThrust),
        (lambda _: Rotor(1, 0, 0).speed_for_thrust(1, 1), errors.UnreachableThrust),
        (lambda _: ideal_hover_power_w(-1, 1, 1), errors.NegativeThrust),
        (lambda _: ideal_hover_power_w(1, -1, 1), errors.NegativeAirDensity),
        (lambda _: ideal_hover_power_w(1, 1, 0), errors.NonPositiveDiskArea),
        (lambda _: hover_induced_velocity_m_s(1, 0, 1), errors.HoverInVacuum),
    ],
)
def test_each_invalid_rotor_input_has_its_own_error(use, error):
    with pytest.raises(error):
        use(Rotor(**ROTOR))


def test_rotors_match_alice_physics_bit_for_bit():
    for row in alice_rows("rotor"):
        rotor = Rotor(row["diameter_m"], row["thrust_coefficient"], row["torque_coefficient"])
        density, speed, target = row["density"], row["rev_per_s"], row["target_thrust_n"]
        hover = (target, density, rotor.disk_area_m2)
        assert rotor.thrust_n(density, speed) == row["out_thrust_n"]
        assert rotor.shaft_torque_nm(density, speed) == row["out_shaft_torque_nm"]
        assert rotor.disk_area_m2 == row["out_disk_area_m2"]
        assert rotor.speed_for_thrust(target, density) == row["out_speed_for_target"]
        assert hover_induced_velocity_m_s(*hover) == row["out_hover_velocity_for_target"]
        assert ideal_hover_power_w(*hover) == row["out_hover_power_for_target"]


def test_wings_match_alice_physics():
    for row in alice_rows("wing"):
        wing = LiftDragSurface(*list(row.values())[:8])
        ours = wing.coefficients(row["probe_angle"])
        assert wing.lift_slope_per_rad == row["out_lift_slope"]
        assert abs(ours.lift - row["out_probe_cl"]) < 2**-44
        assert abs(ours.drag - row["out_probe_cd"]) < 2**-44
