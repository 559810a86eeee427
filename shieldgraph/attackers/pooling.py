"""Thousands of rare values at the cost of a few hundred.

A rare value counts for few users, yet an iterating attacker goes over the whole graph for it. So rare values share
columns, and each user's score in a column is dealt out to those of its values that are held near them.
"""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.cache import once
from shieldgraph.attackers.shortlist import shortlist
from shieldgraph.model import NONE, Floats, Graph, Ints, Labels
from shieldgraph.runtime.compiled import compiled, wide

OWN_COLUMNS, _POOLS = 128, 128
_MANY_VALUES, _MUCH_WORK = 512, 2e8  # Values, and values times friendships, up to which each has its own column.
_NEARBY = 12, 24  # The values that a user keeps: one for every three friends that users have, within these bounds.
_FADING = 0.9
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 10


def column_count(graph: Graph, public: Labels) -> int:
    count = len(public.by_frequency)
    return OWN_COLUMNS + _POOLS if count > _MANY_VALUES and count * graph.friendship_count > _MUCH_WORK else count


@dataclass(frozen=True, eq=False)
class Pooling:
    columns: Ints
    """For each value, and `NONE` last. The commonest have one each, in their order."""
    portions: Floats
    """Beside `columns`: the value's share of the holders in its column."""
    nearby: Ints
    """By user and place: the rare values that are held nearest to them, then `NONE`."""
    claims: Floats
    """Beside `nearby`: the value's share of what is held near them in its column."""

    @classmethod
    def from_labels(cls, graph: Graph, public: Labels) -> Pooling | None:
        """None where every value has its own column."""
        if column_count(graph, public) == len(public.by_frequency):
            return None
        return once(graph, public, "pooling", lambda: cls._made(graph, public))

    @classmethod
    def _made(cls, graph: Graph, public: Labels) -> Pooling:
        order, columns = public.by_frequency, np.full(public.value_count + 1, NONE, np.int32)
        lap, place = np.divmod(np.arange(len(order) - OWN_COLUMNS), _POOLS)
        # Dealt back and forth, so that the pools have about as many holders each.
        columns[order] = np.append(np.arange(OWN_COLUMNS), OWN_COLUMNS + np.where(lap % 2, _POOLS - 1 - place, place))
        portions, rare = np.zeros(len(columns), np.float32), public.among(order[OWN_COLUMNS:])
        portions[order] = public.counts[order] / np.bincount(columns[public.values])[columns[order]]
        nearby = np.full((graph.user_count, int(np.clip(graph.degrees.mean() / 3, *_NEARBY))), NONE, np.int32)
        amounts, claims = (np.zeros(nearby.shape, np.float32) for _ in range(2))
        scratch = np.zeros(len(columns)), np.empty(len(columns), np.int32), np.zeros(OWN_COLUMNS + _POOLS)
        reached = 0
        for done in range(1, _MOST_ROUNDS + 1):
            _spread(graph.indptr, graph.indices, rare.indptr, rare.values, columns, nearby, amounts, claims, *scratch)
            earlier, reached = reached, int(np.count_nonzero(amounts))
            if done >= _FEWEST_ROUNDS and reached <= 1.01 * earlier:
                break
        return cls(columns, portions, nearby, claims)

    def pooled(self, public: Labels) -> Labels:
        return public.recoded(self.columns, OWN_COLUMNS + _POOLS)

    def dealt(self, scores: Floats, first: int, users: Ints) -> Floats:
        """From these users' scores in a run of pools, those of their `nearby` values; zero for other pools' values.

        Far holders add about as much to every pool. That part goes to all of a pool's values, by their holders.
        """
        values, far = self.nearby[users], np.maximum(np.sort(scores, axis=1)[:, [scores.shape[1] // 3]], 0)
        places = self.columns[values] - first
        whole = np.take_along_axis(scores, places.clip(0, scores.shape[1] - 1), axis=1).clip(0)
        far = np.minimum(far, whole)
        dealt = (whole - far) * self.claims[users] + far * self.portions[values]
        return dealt * ((places >= 0) & (places < scores.shape[1]))


@compiled
def _spread(
    indptr: Ints,
    indices: Ints,
    starts: Ints,
    held: Ints,
    columns: Ints,
    nearby: Ints,
    amounts: Floats,
    claims: Floats,
    tally: Floats,
    seen: Ints,
    pools: Floats,
) -> None:
    """One round of label spreading, in place, in which each user keeps only their leading values."""
    for user in range(len(nearby)):
        count, filled, gain = 0, wide(0), _FADING / max(indptr[user + 1] - indptr[user], 1)
        for value in held[starts[user] : starts[user + 1]]:
            seen[count], tally[value], count = value, 1.0, count + 1
        for friend in indices[indptr[user] : indptr[user + 1]]:
            for place in range(nearby.shape[1]):
                value = nearby[friend, place]
                if value == NONE:
                    break
                seen[count], count = value, count + (tally[value] == 0)
                tally[value] += gain * amounts[friend, place] + 1e-30
        for value in seen[:count]:
            pools[columns[value]] += tally[value]
            filled = shortlist(nearby[user], tally, wide(value), filled)
        for place in range(filled):
            amounts[user, place] = -tally[nearby[user, place]]
            claims[user, place] = amounts[user, place] / pools[columns[nearby[user, place]]]
        for value in seen[:count]:
            tally[value] = pools[columns[value]] = 0
