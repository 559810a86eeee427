"""Loopy belief propagation, with the defaults of SybilBelief (Gong, Frank and Mittal 2014)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shieldgraph.attackers.baselines.beliefs import one_against_rest
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, PublicView


@dataclass(frozen=True)
class LBP(Attacker):
    """Sum-product on a pairwise Markov random field, for a fixed number of simultaneous rounds."""

    prior: float = 0.9
    """The chance that a public user is as they show."""
    potential: float = 0.9
    """The weight of two friends who agree; that of two who differ is 1 less this."""
    rounds: int = 5
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return one_against_rest(partial(self.beliefs, view.graph), view.public[attribute])

    def beliefs(self, graph: Graph, signs: Floats) -> Floats:
        """Half the log odds of each user. In that form messages add up, and a hub's product cannot underflow."""
        senders = np.stack(graph.pairs())
        receivers, messages = senders[::-1].ravel(), np.zeros(senders.shape)
        beliefs = priors = np.arctanh(2 * self.prior - 1) * signs
        for _ in range(self.rounds):
            messages = np.arctanh((2 * self.potential - 1) * np.tanh(beliefs[senders] - messages[::-1]))
            beliefs = priors + np.bincount(receivers, messages.ravel(), graph.user_count)
        return beliefs
