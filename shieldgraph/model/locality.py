"""An order of users that puts friends near each other, so that propagation finds their scores in the cache."""

import numpy as np

from shieldgraph.model.arrays import Ints
from shieldgraph.model.graph import Graph
from shieldgraph.runtime.compiled import compiled

_ROUNDS = 6
_LARGEST = 1 << 16  # Users in a community: their scores should fit the cache.


def neighbourly_order(graph: Graph) -> Ints:
    """It depends on the friendships alone."""
    groups = communities(graph) if graph.user_count > _LARGEST else np.arange(graph.user_count)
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
    for user in range(len(communities)):
        own = best = communities[user]
        most = 0
        for friend in indices[indptr[user] : indptr[user + 1]]:
            community = communities[friend]
            votes[community] += 1
            if votes[community] > most and (sizes[community] < largest or community == own):
                best, most = community, votes[community]
        for friend in indices[indptr[user] : indptr[user + 1]]:
            votes[communities[friend]] = 0
        communities[user] = best
        sizes[own] -= 1
        sizes[best] += 1
