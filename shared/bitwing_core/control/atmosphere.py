"""The air's density, from the barometer."""

from typing import Annotated

from bitwing_core.control.inputs import BarometerSample
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State

SEA_LEVEL_PA = 101_325
SEA_LEVEL_K = 288.15
ZERO_CELSIUS_K = 273.15
# At sea level. It grows as the square of `true_speed_ratio`.
METRES_PER_PA = 1 / (1.225 * 9.80665)


class Atmosphere(State):
    """How thin the air is."""

    # True airspeed over equivalent airspeed: sqrt(1.225 kg/m^3 / density).
    true_speed_ratio: Annotated[
        float, Real(0.903, 2.02, step=1e-4), Columns(("root_of_density_ratio_inverse",))
    ] = 1


def read_air(air: Atmosphere, sample: BarometerSample) -> None:
    """Steps towards the ratio that the gas law gives. With no barometer, it stays as baked."""
    if sample.pressure_pa:
        pressure = coarse(sample.pressure_pa / SEA_LEVEL_PA, 4e-5)
        temperature = (sample.temperature_centidegrees + 100 * ZERO_CELSIUS_K) / (100 * SEA_LEVEL_K)
        air.true_speed_ratio += (temperature - pressure * coarse(air.true_speed_ratio**2, 2e-4)) / 4
