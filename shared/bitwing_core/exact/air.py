"""Dry air as an ideal gas, with the constants of the 1976 standard atmosphere."""

from bitwing_core.exact.fix128 import Fix128

GAS_CONSTANT_J_KG_K = Fix128("8314.32") / Fix128("28.9644")


def air_density_kg_m3(pressure_pa: Fix128, temperature_k: Fix128) -> Fix128:
    """Of dry air, as an ideal gas."""
    return pressure_pa / (GAS_CONSTANT_J_KG_K * temperature_k)
