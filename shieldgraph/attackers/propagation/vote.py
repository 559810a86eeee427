"""The majority of a user's public friends."""

from dataclasses import dataclass
from functools import partial

from shieldgraph.attackers.propagation.adjacency import Adjacency, held_block
from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, asked_part
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView


@dataclass(frozen=True)
class Vote(Propagating):
    """AY."""

    def rule(self, graph: Graph) -> MessageRule:
        return MessageRule()

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return partial(one_hop, Adjacency.from_graph(view.graph), view.public[attribute])


def one_hop(adjacency: Adjacency, public: Labels, values: Ints, users: Ints | None) -> Floats:
    """The holders send their votes, so a rare value costs little."""
    return asked_part(adjacency.sent(*held_block(public, values)), values, users)
