"""An order of users that puts friends near each other, so that propagation finds their scores in the cache."""

import numpy as np

from shieldgraph.model.arrays import Ints
from shieldgraph.model.graph import Graph
from shieldgraph.runtime.compiled import compiled

_ROUNDS = 6
_LARGEST = 1 << 16  # Users in a community: their scores should fit the cache.


def neighbourly_order(graph: Graph) -> Ints:
    """Communities by label propagation (Raghavan et al. 2007). It depends on the friendships alone."""
    communities = np.arange(graph.user_count, dtype=np.int32)
    if graph.user_count > _LARGEST:
        sizes, votes = np.ones_like(communities), np.zeros_like(communities)
        for _ in range(_ROUNDS):
            _join_friends(graph.indptr, graph.indices, communities, sizes, votes)
    return np.lexsort((-graph.degrees, communities))  # Runs of equal degree make the sweep's branches predictable.


@compiled
def _join_friends(indptr: Ints, indices: Ints, communities: Ints, sizes: Ints, votes: Ints) -> None:
    for user in range(len(communities)):
        own = best = communities[user]
        most = 0
        for friend in indices[indptr[user] : indptr[user + 1]]:
            community = communities[friend]
            votes[community] += 1
            if votes[community] > most and (sizes[community] < _LARGEST or community == own):
                best, most = community, votes[community]
        for friend in indices[indptr[user] : indptr[user + 1]]:
            votes[communities[friend]] = 0
        communities[user] = best
        sizes[own] -= 1
        sizes[best] += 1
