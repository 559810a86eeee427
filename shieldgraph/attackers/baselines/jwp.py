"""Joint weight learning and propagation (Wang, Jia and Gong 2019), as Wang and Gong's section 2.1.1 describes it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from shieldgraph.attackers.baselines.beliefs import one_against_rest
from shieldgraph.attackers.propagation.kernel import Sources, System
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, PublicView

_MAX_WEIGHT = 0.5  # The end of LinLBP's range.


@dataclass(frozen=True)
class JWP(Attacker):
    """Alternates p ← q + Wp, held within ±1, with a gradient step on each friendship's weight for

        ½ Σ (p'_l − q_l)² − λ Σ p_u p_v w_uv

    where p' is the next p and l runs over the public users. Weights start at LinLBP's convergent one.
    """

    consistency: float = 1.0
    """λ: the reward for a heavy friendship between users who are believed alike."""
    rate: float = 0.1
    rounds: int = 10
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return one_against_rest(partial(self.beliefs, view.graph), view.public[attribute])

    def beliefs(self, graph: Graph, signs: Floats) -> Floats:
        users, friends = np.repeat(np.arange(graph.user_count), graph.degrees), graph.indices
        weights = np.full(len(friends), LinLBP().rule(graph).gain, np.float32)
        system = System(graph, np.ones(graph.user_count, np.float32), Sources.dense(signs[:, None]), weights, limit=1)
        block = system.sources.block()
        for _ in range(self.rounds):
            block = system.iterate(1, block)
            beliefs = block[:, 0].copy()
            errors = np.abs(signs) * (system.iterate(1, block)[:, 0] - signs)
            own, theirs = beliefs[users], beliefs[friends]
            weights -= self.rate * (errors[users] * theirs + errors[friends] * own - self.consistency * own * theirs)
            weights.clip(-_MAX_WEIGHT, _MAX_WEIGHT, out=weights)
        return beliefs
