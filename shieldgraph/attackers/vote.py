"""The majority of a user's public friends."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import Floats, Ints
from shieldgraph.attackers.kernel import Sources, System
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attackers.relay import Relay, asked_part
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph


@dataclass(frozen=True)
class Vote:
    """AY."""

    name: str = "vote"

    def relay(self, graph: Graph) -> Relay:
        return Relay()

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        return _Count(graph, public)


@dataclass(frozen=True)
class _Count:
    graph: Graph
    public: Labels

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        ballots = Sources.of(self.public, values).block()
        nothing = Sources.of(self.public, values[:0])
        tally = System(self.graph, np.ones(self.graph.user_count, np.float32), nothing)
        return asked_part(tally.iterate(1, ballots), values, users)
