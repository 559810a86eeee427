"""A second look at advised users' friends: which of the circles that they fall into looks real.

No method may read this. Advice is planned to even out `ties`, so an attacker with that evidence alone would flatter it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.adjacency import mutual_weights
from shieldgraph.attackers.propagation.harmonic import Harmonic
from shieldgraph.attackers.propagation.messages import Propagation
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.evidence.ties.kinds import CROWD
from shieldgraph.model import Floats, Graph, Ints, Mask, PublicView
from shieldgraph.runtime.compiled import compiled

_DOUBT = np.float32(0.1)  # The weight of a friend who was advised, and of a friendship without mutual friends.
_SUMS = SIZE, SQUARES, LINKS, ENDS, LINKED, OVERLAPS, REACH, DEGREES, DEGREE_SQUARES = range(9)


@dataclass(frozen=True, eq=False)
class Vetted(Attacker):
    """The harmonic function, where a friend counts for little if they were advised, or if nobody vouches for them."""

    advised: Mask
    zero_is_no_evidence = pools = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph = view.graph
        weights = mutual_weights(graph, float(_DOUBT))
        np.multiply(weights, _DOUBT, out=weights, where=self.advised[graph.indices])
        rule = Harmonic().rule(graph)._replace(gain=0.9)
        return Propagation(graph, view.public[attribute], rule, 20, weights=weights, sweeps=5)


class Circles(NamedTuple):
    graph: Graph
    vetted: Ranking
    """For everyone."""

    @classmethod
    def find(cls, attack: Attack, attribute: str, advised: Mask) -> Circles:
        return cls(
            attack.graph, rank([Vetted(advised)], attack.view, attribute, depth=attack.depth, workers=attack.workers)
        )

    def features(self, users: Ints, candidates: Ints) -> dict[str, Floats]:
        """By name, a figure for each user and candidate, about the friends who seem to hold it."""
        sums = np.zeros((*candidates.shape, len(_SUMS)), np.float32)
        graph, values, scores = self.graph, self.vetted.values[:, 0], self.vetted.scores[:, 0]
        reached = np.zeros(graph.user_count, np.float32)
        members = np.zeros(int(graph.degrees[users].max(initial=0)), np.float32)
        _add_up(
            graph.indptr, graph.indices, values, scores, np.array(users, np.int64), candidates, reached, members, sums
        )
        size, squares, links, ends, linked, overlaps, reach, degrees, degree_squares = np.moveaxis(sums, 2, 0)
        pairs = np.maximum(size**2 - squares, 0) + 0.5
        degree = degrees / (size + 0.1)
        return {
            "circle: members": np.sqrt(size),
            "circle: density": links / pairs,
            "circle: links each": np.log1p(links / (size + 0.1)),
            "circle: links kept inside": links / (ends + 0.5),
            "circle: linked members": linked / (size + 0.5),
            "circle: overlap": np.log1p(overlaps.clip(0) / pairs),
            "circle: overlap for its reach": overlaps / (reach + 1) / (size + 0.5),
            "circle: degree": degree,
            "circle: spread of degrees": degree_squares / (size + 0.1) - degree**2,
        }


@compiled
def _add_up(
    indptr: Ints,
    indices: Ints,
    values: Ints,
    scores: Floats,
    users: Ints,
    candidates: Ints,
    reached: Floats,
    members: Floats,
    sums: Floats,
) -> None:
    """A friend's membership is the square of their score for the value, as a share. `reached` stays all zero."""
    for row, user in enumerate(users):
        friends = indices[indptr[user] : indptr[user + 1]]
        for place in range(candidates.shape[1]):
            own = sums[row, place]
            for at, friend in enumerate(friends):
                held, total = 0.0, 1e-30
                for leader in range(values.shape[1]):
                    total += scores[friend, leader] ** 2
                    held += scores[friend, leader] ** 2 * (values[friend, leader] == candidates[row, place])
                members[at] = held / total if held > 0.1 * total else 0
            for at, friend in enumerate(friends):
                member, degree = members[at], indptr[friend + 1] - indptr[friend]
                own[SIZE] += member
                own[SQUARES] += member**2
                own[DEGREES] += member * np.log(degree)
                own[DEGREE_SQUARES] += member * np.log(degree) ** 2
                if member and degree <= CROWD:
                    own[REACH] += member * (degree - 1)
                    for other in indices[indptr[friend] : indptr[friend + 1]]:
                        own[OVERLAPS] += 2 * member * reached[other] * (other != user)
                        reached[other] += member
            for at, friend in enumerate(friends):
                own[LINKS] += members[at] * reached[friend]
                own[LINKED] += members[at] * min(reached[friend], 1)
                own[ENDS] += reached[friend]
            for at, friend in enumerate(friends):
                if members[at] and indptr[friend + 1] - indptr[friend] <= CROWD:
                    for other in indices[indptr[friend] : indptr[friend + 1]]:
                        reached[other] = 0
