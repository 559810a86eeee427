"""The attacker who knows that advice was followed, and has learned what it leaves behind."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.arrays import Floats, Ints, Mask
from shieldgraph.attackers import PANEL
from shieldgraph.attackers.informed.clues import Survey
from shieldgraph.attackers.informed.ranker import MIN_EXAMPLES, Examples, Ranker
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attackers.ranking import rank
from shieldgraph.attributes import Labels
from shieldgraph.errors import Refusal
from shieldgraph.graph import Graph
from shieldgraph.workers import Threads


@dataclass(frozen=True, eq=False)
class Informed:
    """A ranker over (user, value) pairs, trained on users who took the same advice. Score it only on others."""

    training: Labels | None = None
    """The true values of some advised users."""
    advised: Mask | None = None
    """Everyone who was advised, if it knows that."""
    seed: int = 0
    name: str = "informed"

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        too_few = Refusal(f"The attacker informed needs the values of at least {MIN_EXAMPLES} users to train on.")
        if self.training is None or not len(self.training):
            raise too_few
        everyone, taught = np.arange(graph.user_count), np.flatnonzero(self.training.labelled)
        advised = np.zeros(graph.user_count, bool) if self.advised is None else self.advised
        with threadpool_limits(1):  # A sum that BLAS shares between threads depends on their number.
            survey = Survey.of(graph, public, rank(PANEL, graph, public), advised, everyone, self.seed, Threads())
            clues = survey.clues(taught)
            examples = Examples(clues.features, self.training.holds(taught[:, None], clues.candidates))
            ranker = Ranker.train(examples, np.random.default_rng(self.seed))
            if ranker is None:
                raise too_few
            parts = [(part.candidates, ranker.chances(part.features)) for part in survey.in_parts(everyone)]
        return _Chances(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Chances:
    candidates: Ints
    chances: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        rows = slice(None) if users is None else users
        return np.einsum("uc,ucv->uv", self.chances[rows], self.candidates[rows, :, None] == values)
