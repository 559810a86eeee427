"""Propagation that trusts a friendship as far as mutual friends vouch for it."""

from dataclasses import dataclass, replace

from shieldgraph.attackers.propagation.adjacency import mutual_weights
from shieldgraph.attackers.propagation.harmonic import Harmonic
from shieldgraph.attackers.propagation.messages import Propagation
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import PublicView


@dataclass(frozen=True)
class Mutual(Attacker):
    """The harmonic function, where a friendship weighs `unvouched` plus its count of mutual friends.

    A friendship made only to mislead seldom has any.
    """

    unvouched: float = 0.1
    rounds: int = 10
    sweeps: int | None = None
    zero_is_no_evidence = pools = True

    def rough(self) -> Mutual:
        return replace(self, sweeps=4)

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        weights = mutual_weights(graph, self.unvouched)
        return Propagation(graph, public, Harmonic().rule(graph), self.rounds, weights=weights, sweeps=self.sweeps)
