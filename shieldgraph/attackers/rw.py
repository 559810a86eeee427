"""A random walk from the public users (Wang and Gong 2019, section 2.1.1)."""

from dataclasses import dataclass

from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attackers.relay import Propagation, Relay
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph


@dataclass(frozen=True)
class RandomWalk:
    """x = (1−r) A D^-1 x + rY: each user shares their score out among their friends. The message is x/d.

    The paper's priors are 1 for holders, 0 for other public users and 0.5 for the rest. The walk is linear, so
    they add the same amount to every value's score, and Y alone gives the same order.
    """

    restart: float = 0.15
    """Without restarts the walk forgets where it began, and every score tends to a multiple of the degree."""
    name: str = "rw"

    def relay(self, graph: Graph) -> Relay:
        return Relay(source=self.restart, source_power=1.0, gain=1 - self.restart, gain_power=1.0)

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        return Propagation(graph, public, self.relay(graph))
