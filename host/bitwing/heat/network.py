"""Parts that conduct heat to one another and trade it with their surroundings.

A part has three nodes: its core, the skin that faces the flow, and the sheltered skin.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from bitwing.heat.convection import Film, air_film, cone_share, shock_temperature_k, water_film
from bitwing.heat.occlusion import hidden
from bitwing.heat.overheat import NO_LIMIT_K, Watch, watch
from bitwing.heat.radiation import Light, Sky, black_body_k, black_body_w_m2, sky
from bitwing.physics.arrays import FixArray
from bitwing.physics.medium import SEA_LEVEL_AIR, Fluid
from bitwing.physics.quaternion import LEVEL, Quaternion, to_body
from bitwing.physics.vector import ORIGIN, Vector, divide, dot, length, vector
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ONE, PI, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

NODES = ("core", "exposed", "sheltered")
# A part's constants.
_AREA, _EXPOSED, _LENGTH, _EMISSIVITY, _ABSORPTIVITY, _SUBMERGED, _FILM, _PART_SIZE = range(8)
# What `expose` works out for a skin. _OPEN is the dry area in the flow, and _STILL the rest of it.
(
    _OPEN,
    _STILL,
    _WET,
    _RADIATING,
    _ABSORBED,
    _RADIANT_K,
    _SHOCK_K,
    _AIR_K,
    _WATER_K,
    _AIR_FILM,
) = range(10)
_WATER_FILM = _AIR_FILM + 3
_SKIN_SIZE = _AIR_FILM + 6
_NIGHT = sky()
_LEAST_SPEED_M_S = Fix128("1e-6")
# Just past Mach 1 the cone is flat. Wider than this, it makes no difference.
_WIDEST_CONE = Fix128("0.01")


class HeatPart(NamedTuple):
    """A part with a core, a skin in the flow and a sheltered skin.

    `skin_conductance_w_k` joins the core to the whole skin, which has `skin_share` of the
    capacity. A part with no position neither hides others nor is hidden.
    """

    heat_capacity_j_k: "Number"
    area_m2: "Number"
    skin_conductance_w_k: "Number"
    power_w: "Number" = 0
    temperature_k: "Number" = "288.15"
    skin_share: "Number" = "0.1"
    exposed_share: "Number" = "0.5"
    along_skin_w_k: "Number" = 0
    emissivity: "Number" = "0.8"
    absorptivity: "Number" = "0.6"
    submerged_share: "Number" = 0
    convection_w_m2_k: "Number | None" = None
    position_m: "Numbers | None" = None
    diameter_m: "Number | None" = None
    max_temperature_k: "Number | None" = None
    max_skin_temperature_k: "Number | None" = None


class HeatLink(NamedTuple):
    """Joins two parts' cores and, through `skin_conductance_w_k`, their skins."""

    first: str
    second: str
    conductance_w_k: "Number"
    skin_conductance_w_k: "Number" = 0


class Conditions(NamedTuple):
    """What surrounds a network. The velocity is the body's through the fluid, in body axes."""

    air: Fluid = SEA_LEVEL_AIR
    velocity_m_s: Vector = ORIGIN
    altitude_m: Fix128 = ZERO
    sky: Sky = _NIGHT
    orientation: Quaternion = LEVEL


def _film_at(skin: FixArray, at: int) -> Film:
    return Film(skin[at], skin[at + 1], skin[at + 2])


def skin_flow(skin: FixArray, temperature_k: Fix128) -> tuple[Fix128, Fix128]:
    """The heat that a skin gains from outside, and a bound on how fast that falls per kelvin."""
    air = _film_at(skin, _AIR_FILM)
    cooler_k = skin[_AIR_K] - temperature_k
    still = air.still(cooler_k)
    sheltered = still * skin[_STILL]
    swept = max(air.forced, still) * skin[_OPEN]
    gain = sheltered * cooler_k + swept * (skin[_SHOCK_K] - temperature_k)
    wet = ZERO
    if skin[_WET] != ZERO:
        water = _film_at(skin, _WATER_FILM)
        colder_k = skin[_WATER_K] - temperature_k
        wet = max(water.forced, water.still(colder_k)) * skin[_WET]
        gain += wet * colder_k
    gain += skin[_ABSORBED] - skin[_RADIATING] * black_body_w_m2(temperature_k)
    hottest_k = max(temperature_k, skin[_RADIANT_K])
    radiant = skin[_RADIATING] * black_body_w_m2(hottest_k) * 4 / hottest_k
    return gain, (sheltered + swept + wet) * 5 / 4 + radiant


class Network(NamedTuple):
    """Build one with `network`. A link is two nodes and a conductance."""

    parts: FixArray
    shapes: FixArray
    links: FixArray
    per_capacity: FixArray
    linked_w_k: FixArray
    powers_w: FixArray
    start_k: FixArray
    skins: FixArray
    watch: Watch

    def skin(self, node: int) -> FixArray:
        return self.skins.part((node - node // 3 - 1) * _SKIN_SIZE, _SKIN_SIZE)

    def expose(self, conditions: Conditions) -> None:
        """Work out all that depends on the surroundings and not on the temperatures."""
        air = conditions.air
        speed = length(conditions.velocity_m_s)
        ahead = divide(conditions.velocity_m_s, speed) if speed > _LEAST_SPEED_M_S else ORIGIN
        light = conditions.sky.light(air, conditions.altitude_m)
        sunward = to_body(conditions.orientation, conditions.sky.towards_sun)
        down = to_body(conditions.orientation, Vector(ZERO, ZERO, ONE))
        mach = speed / air.speed_of_sound_m_s
        for at in range(len(self.powers_w)):
            part = self.parts.part(at * _PART_SIZE, _PART_SIZE)
            film = Film(part[_FILM], part[_FILM], ZERO)
            water = Film(ZERO, ZERO, ZERO)
            if part[_FILM] < ZERO:
                film = air_film(air, speed, part[_LENGTH])
            if part[_SUBMERGED] != ZERO:
                water = water_film(speed, part[_LENGTH])
            swept = self._swept(at, ahead, mach)
            own = Light(
                self._unhidden(at, sunward, light.sun),
                self._unhidden(at, down, light.reflected),
                light.thermal,
            )
            # The sun favours the exposed skin when it shines from ahead.
            share = part[_EXPOSED]
            sunlit = share + min(share, ONE - share) * dot(sunward, ahead)
            for side in range(2):
                skin = self.skin(3 * at + 1 + side)
                _set_areas(skin, part, own, share, sunlit, swept)
                skin[_AIR_K] = air.temperature_k
                skin[_WATER_K] = conditions.sky.water_k
                skin[_SHOCK_K] = shock_temperature_k(air, speed)
                skin[_AIR_FILM], skin[_AIR_FILM + 1], skin[_AIR_FILM + 2] = film
                skin[_WATER_FILM], skin[_WATER_FILM + 1], skin[_WATER_FILM + 2] = water
                share = ONE - share
                sunlit = ONE - sunlit
                swept = ZERO

    def _unhidden(self, part: int, towards: Vector, flux: Fix128) -> Fix128:
        return flux if flux == ZERO else flux * (ONE - hidden(self.shapes, part, towards, ZERO))

    def _swept(self, part: int, ahead: Vector, mach: Fix128) -> Fix128:
        """The share of the free stream's heating that reaches a part past those ahead of it."""
        if dot(ahead, ahead) == ZERO:
            return ONE
        wake = hidden(self.shapes, part, ahead, ZERO)
        if mach <= ONE or wake == ONE:
            return ONE - wake
        spread = ONE / max((mach * mach - ONE).sqrt(), _WIDEST_CONE)
        cone = hidden(self.shapes, part, ahead, spread)
        return ONE - cone + (cone - wake) * cone_share(mach)

    def warming(self, temperatures_k: FixArray, rates: FixArray) -> Fix128:
        """Write each node's rate of warming. Returns the fastest rate at which any one settles."""
        fastest = ZERO
        for node in range(len(rates)):
            gain = self.powers_w[node // 3]
            conductance = ZERO
            if node % 3:
                gain, conductance = skin_flow(self.skin(node), temperatures_k[node])
            rates[node] = gain
            fastest = max(fastest, (conductance + self.linked_w_k[node]) * self.per_capacity[node])
        # What one node loses, the other gains.
        for at in range(0, len(self.links), 3):
            first, second = int(self.links[at]), int(self.links[at + 1])
            flow = (temperatures_k[first] - temperatures_k[second]) * self.links[at + 2]
            rates[first] -= flow
            rates[second] += flow
        for node in range(len(rates)):
            rates[node] = rates[node] * self.per_capacity[node]
        return fastest


def _set_areas(
    skin: FixArray, part: FixArray, light: Light, share: Fix128, sunlit: Fix128, swept: Fix128
) -> None:
    dry = part[_AREA] * (ONE - part[_SUBMERGED])
    skin[_OPEN] = dry * share * swept
    skin[_STILL] = dry * share * (ONE - swept)
    skin[_WET] = part[_AREA] * part[_SUBMERGED] * share
    skin[_RADIATING] = dry * share * part[_EMISSIVITY]
    # On average, a convex body's shadow is a quarter of its area.
    shining = dry * part[_ABSORPTIVITY] * ((light.sun * sunlit >> 2) + light.reflected * share)
    skin[_ABSORBED] = shining + skin[_RADIATING] * light.thermal
    skin[_RADIANT_K] = ONE
    if skin[_RADIATING] != ZERO:
        skin[_RADIANT_K] = black_body_k(skin[_ABSORBED] / skin[_RADIATING])


def node_names(parts: Mapping[str, object]) -> list[str]:
    """Those of each part's three temperatures, as in "chip.core_k", in the state's order."""
    return [f"{name}.{node}_k" for name in parts for node in NODES]


def _optional(value: "Number | None", otherwise: "Number") -> Fix128:
    return Fix128(otherwise if value is None else value)


def _check(name: str, part: HeatPart) -> None:
    sizes = part.heat_capacity_j_k, part.area_m2, part.temperature_k, part.diameter_m
    flows = part.skin_conductance_w_k, part.along_skin_w_k, part.convection_w_m2_k, part.power_w
    if min(_optional(v, 1) for v in sizes) <= 0 or min(_optional(v, 0) for v in flows) < 0:
        raise InvalidModel(
            f"part {name} needs a capacity, area, size and temperature above zero, "
            "and no negative conductance or power"
        )
    shares = map(Fix128, (part.emissivity, part.absorptivity, part.submerged_share))
    splits = map(Fix128, (part.skin_share, part.exposed_share))
    if not all(0 <= share <= 1 for share in shares) or not all(0 < split < 1 for split in splits):
        raise InvalidModel(f"part {name} needs shares from 0 to 1, and some of each kind of skin")


def network(parts: Mapping[str, HeatPart], links: Sequence[HeatLink] = ()) -> Network:
    """The parts and links as arrays to step. Raises `InvalidModel` for one that is impossible."""
    if not parts:
        raise InvalidModel("a heat network needs a part")
    constants: list[Number] = []
    shapes: list[Number] = []
    joints: list[tuple[int, int, Fix128]] = []
    capacities = []
    limits = []
    for at, (name, part) in enumerate(parts.items()):
        _check(name, part)
        area = Fix128(part.area_m2)
        exposed = Fix128(part.exposed_share)
        size = _optional(part.diameter_m, (area / PI).sqrt())
        constants += [area, exposed, size, part.emissivity, part.absorptivity]
        constants += [part.submerged_share, _optional(part.convection_w_m2_k, -1)]
        shapes += [0] * 4 if part.position_m is None else [*vector(part.position_m), size >> 1]
        skin = Fix128(part.heat_capacity_j_k) * part.skin_share
        capacities += [part.heat_capacity_j_k - skin, skin * exposed, skin * (1 - exposed)]
        limits += [_optional(part.max_temperature_k, NO_LIMIT_K)]
        limits += [_optional(part.max_skin_temperature_k, NO_LIMIT_K)] * 2
        core = 3 * at
        inwards = Fix128(part.skin_conductance_w_k)
        joints += [(core, core + 1, inwards * exposed), (core, core + 2, inwards * (1 - exposed))]
        joints += [(core + 1, core + 2, Fix128(part.along_skin_w_k))]
    cores = {name: 3 * at for at, name in enumerate(parts)}
    for link in links:
        through = Fix128(link.conductance_w_k)
        over = Fix128(link.skin_conductance_w_k)
        if link.first == link.second or {link.first, link.second} - cores.keys():
            raise InvalidModel(
                f"a link must join two of the parts, unlike {link.first} and {link.second}"
            )
        if min(through, over) < 0:
            raise InvalidModel("a link's conductance must be zero or more")
        a, b = cores[link.first], cores[link.second]
        joints += [(a, b, through), (a + 1, b + 1, over >> 1), (a + 2, b + 2, over >> 1)]
    joints = [joint for joint in joints if joint[2]]
    linked = [ZERO] * len(capacities)
    for first, second, conductance in joints:
        linked[first] += conductance
        linked[second] += conductance
    return Network(
        FixArray(constants),
        FixArray(shapes),
        FixArray(number for joint in joints for number in joint),
        FixArray(1 / capacity for capacity in capacities),
        FixArray(linked),
        FixArray(part.power_w for part in parts.values()),
        FixArray(part.temperature_k for part in parts.values() for _ in NODES),
        FixArray.zeros(2 * _SKIN_SIZE * len(parts)),
        watch(limits),
    )
