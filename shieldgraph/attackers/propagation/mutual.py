"""Propagation that trusts a friendship as far as mutual friends vouch for it."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.propagation.harmonic import Harmonic
from shieldgraph.attackers.propagation.messages import Propagation
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Mask, PublicView
from shieldgraph.runtime.compiled import compiled


@dataclass(frozen=True)
class Mutual(Attacker):
    """The harmonic function, where a friendship weighs `unvouched` plus its count of mutual friends.

    A friendship made only to mislead seldom has any.
    """

    unvouched: float = 0.1
    rounds: int = 10
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        weights = mutual_counts(graph)
        weights += self.unvouched
        return Propagation(graph, public, Harmonic().rule(graph), rounds=self.rounds, weights=weights)


def mutual_counts(graph: Graph) -> Floats:
    """For each entry of `graph.indices`, how many friends its two ends share."""
    counts = np.empty(len(graph.indices), np.float32)
    _count(graph.indptr, graph.indices, np.zeros(graph.user_count, bool), counts)
    return counts


@compiled
def _count(indptr: Ints, indices: Ints, marked: Mask, counts: Floats) -> None:
    """Each friendship reads the shorter of its two lists, so a hub's is never read once for each friend."""
    for user in range(len(marked)):
        start, stop = indptr[user], indptr[user + 1]
        for place in range(start, stop):
            marked[indices[place]] = True
        for place in range(start, stop):
            friend = indices[place]
            low, high = indptr[friend], indptr[friend + 1]
            if high - low < stop - start or (high - low == stop - start and friend < user):
                shared = earlier = 0
                for other in range(np.uint64(low), np.uint64(high)):
                    shared += marked[np.uint32(indices[other])]
                    earlier += indices[other] < user
                counts[place] = counts[low + earlier] = shared
        for place in range(start, stop):
            marked[indices[place]] = False
