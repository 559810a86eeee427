"""What the search lowers: edits, broken limits, and what an attacker would still name."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from shieldgraph.defences.blend.group_values import GroupValues, count_named
from shieldgraph.defences.blend.grouping import Grouping
from shieldgraph.defences.blend.prices import Prices, fee
from shieldgraph.model import NONE
from shieldgraph.runtime.compiled import inner, wide


class Weights(NamedTuple):
    """All in ordinary edits."""

    named: float
    left_out: float
    overdraft: float
    temperature: float


@inner
def edit_cost(grouping: Grouping, prices: Prices, weights: Weights) -> float:
    """What the move on trial adds to the cost of the edits and of the broken limits."""
    total = weights.overdraft * grouping.tally[0].overdraft
    for index in range(grouping.tally[0].flips):
        entry = grouping.journal[index]
        removal = entry.place != NONE
        if prices.flat:
            total += entry.times * (prices.remove if removal else prices.add)
        else:
            total += entry.times * fee(prices, wide(entry.user), wide(entry.other), removal)
    return total


@inner
def group_cost(users: NDArray[Any], held: GroupValues, weights: Weights, member: int) -> float:
    named, lacking = count_named(users, held, member)
    size = users[member].size
    # A group that is still too small earns part of its reward, or none would ever be started.
    if len(held.ceilings):  # Once it mirrors, to be larger is worth nothing.
        return (weights.named + weights.left_out) * size * (0.5 + 0.5 * lacking / (size + lacking)) * (lacking > 0)
    unfinished = 1.0 if lacking else max(0, held.smallest - size) / (held.smallest - 1)
    return weights.named * (named + unfinished * max(0, size - named)) + weights.left_out * unfinished * size
