"""The harmonic function (Zhu et al. 2003)."""

from dataclasses import dataclass, replace

from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, Propagation
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import Graph, PublicView


@dataclass(frozen=True)
class Harmonic(Propagating):
    """F ← D^-1 A F with the public rows reset to Y, for a fixed number of rounds from F = Y."""

    rounds: int = 30
    tolerance: float = 1e-6
    sweeps: int | None = None
    pools = True

    def rough(self) -> Harmonic:
        return replace(self, tolerance=0.1, sweeps=7)

    def rule(self, graph: Graph) -> MessageRule:
        return MessageRule(gain=1.0, gain_power=1.0, public_gain=0.0)

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        return Propagation(graph, public, self.rule(graph), self.rounds, self.tolerance, sweeps=self.sweeps)
