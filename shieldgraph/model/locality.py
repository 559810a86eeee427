"""An order of users that puts friends near each other, so that propagation finds their scores in the cache."""

import numpy as np

from shieldgraph.model.arrays import Ints
from shieldgraph.model.graph import Graph
from shieldgraph.runtime.compiled import compiled
from shieldgraph.runtime.prefetch import prefetch

_ROUNDS = 6
_SMALL, _LARGEST = 1 << 12, 1 << 16  # Users in a community: their scores should fit a core's cache, or the chip's.


def neighbourly_order(graph: Graph) -> Ints:
    """It depends on the friendships alone."""
    users = graph.user_count
    groups = communities(graph, _LARGEST if users > _LARGEST else _SMALL) if users > 2 * _SMALL else np.arange(users)
    return np.lexsort((-graph.degrees, groups))  # Runs of equal degree make the sweep's branches predictable.


def communities(graph: Graph, largest: int = _LARGEST) -> Ints:
    """By label propagation (Raghavan et al. 2007)."""
    groups = np.arange(graph.user_count, dtype=np.int32)
    sizes, votes = np.ones_like(groups), np.zeros_like(groups)
    for _ in range(_ROUNDS):
        _join_friends(graph.indptr, graph.indices, groups, sizes, votes, largest)
    return groups


@compiled
def _join_friends(indptr: Ints, indices: Ints, communities: Ints, sizes: Ints, votes: Ints, largest: int) -> None:
    last = len(indices) - 1
    for user in range(len(communities)):
        own = best = communities[user]
        most = 0
        for place in range(indptr[user], indptr[user + 1]):
            prefetch(communities, indices[min(place + 96, last)])
            soon = communities[indices[min(place + 32, last)]]
            prefetch(votes, soon)
            prefetch(sizes, soon)
            community = communities[indices[place]]
            votes[community] += 1
            if votes[community] > most and (sizes[community] < largest or community == own):
                best, most = community, votes[community]
        for friend in indices[indptr[user] : indptr[user + 1]]:
            votes[communities[friend]] = 0
        communities[user] = best
        sizes[own] -= 1
        sizes[best] += 1
