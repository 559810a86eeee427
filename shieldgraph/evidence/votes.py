"""Votes from beyond a plain count of friends."""

from dataclasses import dataclass
from functools import partial

from shieldgraph.attackers.propagation.adjacency import MUTUAL, Adjacency, held_block
from shieldgraph.attackers.propagation.messages import weighted_degrees
from shieldgraph.attackers.propagation.vote import one_hop
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView


@dataclass(frozen=True)
class TwoHop(Attacker):
    """Friends of friends vote, each friend passing on one vote in all (Altenburger and Ugander 2018).

    People who are not like their friends are often like their friends' other friends.
    """

    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return partial(_two_hops, view.graph, view.public[attribute])


@dataclass(frozen=True)
class CloseVote(Attacker):
    """Friends vote, with more weight the more mutual friends they have."""

    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return partial(one_hop, Adjacency.from_graph(view.graph, MUTUAL + 0.1), view.public[attribute])


def _two_hops(graph: Graph, public: Labels, values: Ints, users: Ints | None) -> Floats:
    adjacency = Adjacency.from_graph(graph)
    votes = adjacency.sent(*held_block(public, values))
    votes /= weighted_degrees(graph, None)[:, None]
    return adjacency.received(users, votes)[:, : len(values)]
