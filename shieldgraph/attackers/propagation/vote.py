"""The majority of a user's public friends."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.propagation.kernel import Sources, System
from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, asked_part
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView


@dataclass(frozen=True)
class Vote(Propagating):
    """AY."""

    def rule(self, graph: Graph) -> MessageRule:
        return MessageRule()

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return _Count(view.graph, view.public[attribute])


@dataclass(frozen=True)
class _Count:
    graph: Graph
    public: Labels

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        ballots = Sources.of(self.public, values).block()
        nothing = Sources.of(self.public, values[:0])
        tally = System(self.graph, np.ones(self.graph.user_count, np.float32), nothing)
        return asked_part(tally.iterate(1, ballots), values, users)
