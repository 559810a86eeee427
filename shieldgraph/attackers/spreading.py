"""Label spreading (Zhou et al. 2004)."""

from dataclasses import dataclass

from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attackers.relay import Propagation, Relay
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph


@dataclass(frozen=True)
class Spreading:
    """F = αSF + (1−α)Y with S = D^-1/2 A D^-1/2, to convergence. The message is F/√d."""

    alpha: float = 0.9
    name: str = "spreading"

    def relay(self, graph: Graph) -> Relay:
        return Relay(source=1 - self.alpha, source_power=0.5, gain=self.alpha, gain_power=1.0)

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        stride = 2 / (1 + (1 - self.alpha**2) ** 0.5)  # Young's optimum.
        return Propagation(graph, public, self.relay(graph), stride=stride)
