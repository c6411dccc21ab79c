"""The temperatures at which an exposed network comes to rest, found without stepping."""

import heapq

from bitwing.heat.network import Network, skin_flow
from bitwing.physics.arrays import FixArray
from bitwing.physics.search import find_root
from bitwing_core.exact.errors import NoConvergence, NoSteadyState
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_HOTTEST_K = 100_000
_NUDGE_K = ONE >> 12
_SETTLED_K = Fix128("1e-9")
_LEAST_PIVOT = Fix128("1e-14")
_MAX_UPDATES = 2_000_000
_NO_WAY_OUT = "a part has no way to lose its heat; give it a link, an emissivity or some air"


def _skin_nodes(network: Network) -> list[int]:
    return [node for node in range(len(network.start_k)) if node % 3]


def uniform_temperature_k(network: Network) -> Fix128:
    """The one temperature that the whole would take if conduction were instant."""
    skins = [network.skin(n) for n in _skin_nodes(network)]
    power = sum(network.powers_w, ZERO)

    def gain(temperature_k: Fix128) -> Fix128:
        return sum((skin_flow(skin, temperature_k)[0] for skin in skins), power)

    high = Fix128(400)
    while gain(high) >= 0:
        high *= 2
        if high > _HOTTEST_K:
            raise NoSteadyState(_NO_WAY_OUT)
    return find_root(gain, ONE / 1000, high) or ONE / 1000


def steady_temperatures_k(network: Network) -> FixArray:
    """Of each node, by Newton's method from the uniform temperature."""
    count = len(network.start_k)
    temperatures = FixArray([uniform_temperature_k(network)] * count)
    rates = FixArray.zeros(count)
    numbers = list(network.links)
    for _ in range(60):
        network.warming(temperatures, rates)
        gains = [rate / per for rate, per in zip(rates, network.per_capacity, strict=True)]
        leaks = [ZERO] * count
        for node in _skin_nodes(network):
            skin = network.skin(node)
            now = temperatures[node]
            leaks[node] = (skin_flow(skin, now)[0] - skin_flow(skin, now + _NUDGE_K)[0]) / _NUDGE_K
        rows: list[dict[int, Fix128]] = [{} for _ in range(count)]
        for at in range(0, len(numbers), 3):
            first, second = int(numbers[at]), int(numbers[at + 1])
            rows[first][second] = rows[second][first] = (
                rows[first].get(second, ZERO) + numbers[at + 2]
            )
        changes = _solve(rows, leaks, gains)
        for node, change in enumerate(changes):
            # Radiation's fourth power would throw a cold start far past the answer.
            now = temperatures[node]
            temperatures[node] = min(max(now + change, now >> 1), now * 2)
        if max(map(abs, changes)) < _SETTLED_K:
            return temperatures
        if max(temperatures) > _HOTTEST_K:
            raise NoSteadyState(_NO_WAY_OUT)
    raise NoConvergence("the steady temperatures did not settle; step the network instead")


def _solve(rows: list[dict[int, Fix128]], leaks: list[Fix128], gains: list[Fix128]) -> list[Fix128]:
    """Removes the least linked node and joins its neighbours, so a tree takes linear time."""
    queue = sorted((len(row), node) for node, row in enumerate(rows))
    updates = 0
    totals: dict[int, Fix128] = {}
    while queue:
        degree, node = heapq.heappop(queue)
        row = rows[node]
        if node in totals or degree != len(row):
            continue
        totals[node] = sum(row.values(), leaks[node])
        if totals[node] < _LEAST_PIVOT:
            raise NoSteadyState(_NO_WAY_OUT)
        if (updates := updates + degree * degree) > _MAX_UPDATES:
            raise NoConvergence("the network is too densely linked to solve; step it instead")
        for near, conductance in row.items():
            share = conductance / totals[node]
            theirs = rows[near]
            del theirs[node]
            leaks[near] += leaks[node] * share
            gains[near] += gains[node] * share
            for far, other in row.items():
                if far != near:
                    theirs[far] = theirs.get(far, ZERO) + other * share
            heapq.heappush(queue, (len(theirs), near))
    changes = [ZERO] * len(rows)
    for node in reversed(totals):
        inflow = sum((g * changes[near] for near, g in rows[node].items()), gains[node])
        changes[node] = inflow / totals[node]
    return changes
