"""The envelope of the air, and its density from a barometer and a thermometer."""

from bitwing_core.exact.air import GAS_CONSTANT_J_KG_K
from bitwing_core.fixed.roots import inverse_root
from bitwing_core.fixed.words import DENSITY_LIMITED, INPUT_LIMITED, Words, kernel, limit, mul_high

# Density is in Q28 kg/m^3, pressure in Q12 Pa, temperature in Q20 K and velocity in Q22 m/s.
UNIT_DENSITY = 1 << 28
MIN_DENSITY, MAX_DENSITY = UNIT_DENSITY * 3 // 10, UNIT_DENSITY * 3 // 2
MIN_PRESSURE, MAX_PRESSURE = 10_000 << 12, 130_000 << 12
MIN_TEMPERATURE, MAX_TEMPERATURE = 160 << 20, 400 << 20
MAX_VELOCITY = 120 << 22
_PER_GAS_CONSTANT_Q39 = int(2**39 / GAS_CONSTANT_J_KG_K)


def limit_density(block: Words, density: int) -> int:
    """A `DENSITY_KG_M3`, held from 0.3 to 1.5. Beyond those it sets DENSITY_LIMITED."""
    return limit(block, density, MIN_DENSITY, MAX_DENSITY, DENSITY_LIMITED)


@kernel
def air_density(block: Words, pressure: int, temperature: int) -> int:
    """Of dry air as `DENSITY_KG_M3`, from a `PRESSURE_PA` and a `TEMPERATURE_K`."""
    pressure = limit(block, pressure, MIN_PRESSURE, MAX_PRESSURE, INPUT_LIMITED)
    temperature = limit(block, temperature, MIN_TEMPERATURE, MAX_TEMPERATURE, INPUT_LIMITED)
    # Squaring an inverse root is quicker than dividing, on a core with no divider.
    inverse = inverse_root(temperature << 1) << 1
    ratio = mul_high(pressure << 1, mul_high(inverse, inverse) << 1)
    return limit_density(block, mul_high(ratio << 2, _PER_GAS_CONSTANT_Q39))
