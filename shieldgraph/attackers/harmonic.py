"""The harmonic function (Zhu et al. 2003)."""

from dataclasses import dataclass

from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attackers.relay import Propagation, Relay
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph


@dataclass(frozen=True)
class Harmonic:
    """F ← D^-1 A F with the public rows reset to Y, for a fixed number of rounds from F = Y."""

    rounds: int = 30
    name: str = "harmonic"

    def relay(self, graph: Graph) -> Relay:
        return Relay(gain=1.0, gain_power=1.0, public_gain=0.0)

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        return Propagation(graph, public, self.relay(graph), rounds=self.rounds)
