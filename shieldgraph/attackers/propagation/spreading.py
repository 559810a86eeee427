"""Label spreading (Zhou et al. 2004)."""

from dataclasses import dataclass, replace

from shieldgraph.attackers.propagation.kernel import best_stride
from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, Propagation
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import Graph, PublicView


@dataclass(frozen=True)
class Spreading(Propagating):
    """F = αSF + (1−α)Y with S = D^-1/2 A D^-1/2, to convergence. The message is F/√d."""

    alpha: float = 0.9
    tolerance: float = 1e-5
    sweeps: int | None = None
    pools = True

    def rough(self) -> Spreading:
        return replace(self, sweeps=6)

    def rule(self, graph: Graph) -> MessageRule:
        return MessageRule(source=1 - self.alpha, source_power=0.5, gain=self.alpha, gain_power=1.0)

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, stride = view.graph, best_stride(self.alpha**0.85)  # Slightly too long a stride settles soonest.
        return Propagation(
            graph, view.public[attribute], self.rule(graph), None, self.tolerance, stride, sweeps=self.sweeps
        )
