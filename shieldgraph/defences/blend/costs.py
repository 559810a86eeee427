"""What the search lowers: edits, broken limits, and what an attacker would still name."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from shieldgraph.arrays import NONE
from shieldgraph.compiled import inner, wide
from shieldgraph.defences.blend.draft import Draft
from shieldgraph.defences.blend.mix import Mix, judge
from shieldgraph.defences.blend.tariff import Tariff, fee


class Weights(NamedTuple):
    """All in ordinary edits."""

    named: float
    left_out: float
    overdraft: float
    temperature: float


@inner
def edit_cost(draft: Draft, tariff: Tariff, weights: Weights) -> float:
    """What the move on trial adds to the cost of the edits and of the broken limits."""
    total = weights.overdraft * draft.tally[0].overdraft
    for index in range(draft.tally[0].flips):
        entry = draft.journal[index]
        removal = entry.place != NONE
        if tariff.flat:
            total += entry.times * (tariff.remove if removal else tariff.add)
        else:
            total += entry.times * fee(tariff, wide(entry.user), wide(entry.other), removal)
    return total


@inner
def group_cost(users: NDArray[Any], mix: Mix, weights: Weights, member: int) -> float:
    named, mixed = judge(users, mix, member)
    size = users[member].size
    # A group that is still too small earns part of its reward, or none would ever be started.
    unfinished = max(0, mix.smallest - size) / (mix.smallest - 1) if mixed else 1.0
    return weights.named * (named + unfinished * max(0, size - named)) + weights.left_out * unfinished * size
