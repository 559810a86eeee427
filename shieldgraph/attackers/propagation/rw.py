"""A random walk from the public users (Wang and Gong 2019, section 2.1.1)."""

from dataclasses import dataclass

from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, Propagation
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import Graph, PublicView


@dataclass(frozen=True)
class RandomWalk(Propagating):
    """x = (1−r) A D^-1 x + rY: each user shares their score out among their friends. The message is x/d.

    The paper's priors are 1 for holders, 0 for other public users and 0.5 for the rest. The walk is linear, so
    they add the same amount to every value's score, and Y alone gives the same order.
    """

    restart: float = 0.15
    """Without restarts the walk forgets where it began, and every score tends to a multiple of the degree."""

    def rule(self, graph: Graph) -> MessageRule:
        return MessageRule(source=self.restart, source_power=1.0, gain=1 - self.restart, gain_power=1.0)

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return Propagation(view.graph, view.public[attribute], self.rule(view.graph), tolerance=1e-5)
