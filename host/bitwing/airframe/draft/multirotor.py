"""The tables of a multirotor with its rotors evenly round a circle."""

from bitwing.airframe.draft.board import board_tables
from bitwing.airframe.draft.lines import GUESS, figure, guessed, remarked
from bitwing.airframe.draft.power import Power, battery_table, rotor_tables
from bitwing_core.exact.fix128 import PI, ZERO, Fix128

# In lengths of the frame, and powers of that. The box has the radius of gyration of the Crazyflie,
# the Hummingbird and the X500, which is from 0.21 to 0.25 of their frames.
_BOX = "0.8", "0.8", "0.2"
_DRAG_AREAS = "0.12", "0.12", "0.28"
_ANGULAR_DRAG = "0.035", "0.035", "0.018"
# Places round the circle, clockwise from the front right. Four are in the bundled quads' order.
_ORDERS = {4: (0, 2, 3, 1), 6: tuple(range(6)), 8: tuple(range(8))}
ROTOR_COUNTS = tuple(_ORDERS)


def multirotor_tables(frame_m: Fix128, rotors: int, power: Power) -> list[str]:
    """All that follows the body's mass. `frame_m` is from one motor to the opposite one."""

    def scaled(shares: tuple[str, ...], factor: Fix128) -> list[Fix128]:
        return [factor * share for share in shares]

    mounts = [remarked("mounts = [", f"{GUESS}: a true X; the spin is as seen from above")]
    for place in _ORDERS[rotors]:
        right, forward = (PI * (2 * place + 1) / rotors).sin_cos()
        # To a tenth of a millimetre.
        spot = [(frame_m * 5000 * each + "0.5").floor() / 10 for each in (forward, right, ZERO)]
        spin = "cw" if place % 2 else "ccw"
        mounts.append(f'    {{ position_mm = {figure(spot)}, spin = "{spin}" }},')
    return [
        guessed("size_mm", scaled(_BOX, frame_m * 1000), "a solid box with its inertia"),
        "",
        "[drag.body]",
        guessed("drag_area_cm2", scaled(_DRAG_AREAS, frame_m**2 * 10**4), "from the frame"),
        guessed("angular_drag_m5", scaled(_ANGULAR_DRAG, frame_m**5), "from the frame"),
        "",
        *battery_table(power.battery),
        "",
        *rotor_tables("main", power, [*mounts, "]"]),
        "",
        *board_tables(0, rotors, power.battery),
    ]
