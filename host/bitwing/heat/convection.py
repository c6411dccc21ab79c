"""Film coefficients, in W/(m^2 K), of a body in air or water."""

from typing import NamedTuple

from bitwing.models.curves import blend
from bitwing.models.protocol import clamp
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import FRESH_WATER, Fluid
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

AIR_HEAT_J_KG_K = 1005
_AIR_PRANDTL = Fix128("0.71")
_WATER_PRANDTL = Fix128("8.1")
_AIR_PRANDTL_ROOT = _AIR_PRANDTL ** (ONE / 3)
_WATER_PRANDTL_ROOT = _WATER_PRANDTL ** (ONE / 3)
_WATER_W_M_K = Fix128("0.589")
_WATER_EXPANSION_PER_K = Fix128("1.5e-4")
_LAMINAR = Fix128("0.664")
_TURBULENT = Fix128("0.037")
_TURBULENT_POWER = Fix128("0.8")
_TRANSITION_REYNOLDS = 500_000
_LAMINAR_START = 871
_BUOYANT = Fix128("0.43")
_SUTTON_GRAVES = Fix128("1.7415e-4")
# The flat plate's law gives way to the hypersonic one between these Mach numbers.
_BLEND_FROM, _BLEND_TO = 2, 5


class Film(NamedTuple):
    """In still fluid the coefficient is `base` plus `gain` times the difference to the 1/4."""

    forced: Fix128
    base: Fix128
    gain: Fix128

    def still(self, difference_k: Fix128) -> Fix128:
        if self.gain == ZERO:
            return self.base
        return self.base + self.gain * abs(difference_k).sqrt().sqrt()


def _film(
    fluid: Fluid,
    speed_m_s: Fix128,
    length_m: Fix128,
    conductivity: Fix128,
    prandtl_root: Fix128,
    expansion_per_k: Fix128,
) -> Film:
    """A flat plate's mean Nusselt number in a flow, and Yuge's for a sphere in still fluid."""
    per_speed = fluid.density_kg_m3 * length_m / fluid.viscosity_pa_s
    unit = conductivity / length_m
    reynolds = per_speed * speed_m_s
    nusselt = _LAMINAR * reynolds.sqrt()
    if reynolds > _TRANSITION_REYNOLDS:
        nusselt = _TURBULENT * reynolds**_TURBULENT_POWER - _LAMINAR_START
    prandtl = prandtl_root * prandtl_root * prandtl_root
    # The square root of the Rayleigh number for one kelvin.
    rayleigh_root = (
        STANDARD_GRAVITY_M_S2 * expansion_per_k * length_m * prandtl
    ).sqrt() * per_speed
    return Film(unit * nusselt * prandtl_root, unit * 2, unit * _BUOYANT * rayleigh_root.sqrt())


def air_film(air: Fluid, speed_m_s: Fix128, length_m: Fix128) -> Film:
    """Film coefficients in W/(m^2 K), for a body of this length from rest to hypersonic speed."""
    # Conduction fades as the mean free path nears the body's size, and in a vacuum is gone.
    paths = air.density_kg_m3 * air.speed_of_sound_m_s * length_m / air.viscosity_pa_s
    conductivity = air.viscosity_pa_s * AIR_HEAT_J_KG_K / _AIR_PRANDTL * (paths / (paths + 15))
    slow = _film(air, speed_m_s, length_m, conductivity, _AIR_PRANDTL_ROOT, ONE / air.temperature_k)
    share = clamp(
        (speed_m_s / air.speed_of_sound_m_s - _BLEND_FROM) / (_BLEND_TO - _BLEND_FROM), ZERO, ONE
    )
    # Sutton and Graves's flux at a nose, k sqrt(rho / r) V^3, over the rise V^2 / (2 cp).
    fast = (
        _SUTTON_GRAVES * (air.density_kg_m3 * 2 / length_m).sqrt() * speed_m_s * 2 * AIR_HEAT_J_KG_K
    )
    return Film(blend(slow.forced, fast, share), slow.base, slow.gain)


def water_film(speed_m_s: Fix128, length_m: Fix128) -> Film:
    """Film coefficients in W/(m^2 K), for a body of this length in fresh water."""
    return _film(
        FRESH_WATER, speed_m_s, length_m, _WATER_W_M_K, _WATER_PRANDTL_ROOT, _WATER_EXPANSION_PER_K
    )


def shock_temperature_k(air: Fluid, speed_m_s: Fix128) -> Fix128:
    """Of an ideal gas brought to rest, which a shock on the way does not change."""
    mach = speed_m_s / air.speed_of_sound_m_s
    return air.temperature_k * (ONE + mach * mach / 5)


def cone_share(mach: Fix128) -> Fix128:
    """What is left of the film coefficient behind a normal shock, where sqrt(rho) V has fallen."""
    return ((mach * mach + 5) / (mach * mach * 6)).sqrt()
