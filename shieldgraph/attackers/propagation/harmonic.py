"""The harmonic function (Zhu et al. 2003)."""

from dataclasses import dataclass, replace

from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, Propagation
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import Graph, PublicView

_STRIDE = 1.35
_ROUNDS_A_SWEEP = 2 * _STRIDE / (2 - _STRIDE)  # For the smooth parts, which are all that still move after a few.


@dataclass(frozen=True)
class Harmonic(Propagating):
    """F ← D^-1 A F with the public rows reset to Y, for a fixed number of rounds from F = Y."""

    rounds: int = 30
    tolerance: float = 1e-6
    in_place: bool = False
    """If so, a quarter as many over-relaxed sweeps stand in for the rounds."""
    pools = True

    def rough(self) -> "Harmonic":
        return replace(self, tolerance=0.1, in_place=True)

    def rule(self, graph: Graph) -> MessageRule:
        return MessageRule(gain=1.0, gain_power=1.0, public_gain=0.0)

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        exact = Propagation(view.graph, view.public[attribute], self.rule(view.graph), self.rounds, self.tolerance)
        sweeps = max(round(self.rounds / _ROUNDS_A_SWEEP), 1)
        return replace(exact, rounds=None, stride=_STRIDE, sweeps=sweeps) if self.in_place else exact
