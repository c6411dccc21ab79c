"""The inverses that a wing's stages multiply by. Each is brought `nearer` in each tick."""

from bitwing_core.control.inverse import Inverse
from bitwing_core.fixed.state import State


class Inverses(State):
    """Reciprocals that follow their values from tick to tick, in place of divisions."""

    per_speed: Inverse = 1
    per_load: Inverse = 1
    per_pitot_pressure: Inverse = 1
    per_true_speed_ratio: Inverse = 1
    per_reach: Inverse = 1
    per_weight_ratio: Inverse = 1
