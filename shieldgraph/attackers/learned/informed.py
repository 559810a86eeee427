"""The attacker who knows that advice was followed, and has learned what it leaves behind."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.features import Evidence
from shieldgraph.attackers.learned.ranker import MIN_EXAMPLES, Examples, Ranker
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Ints, Labels, Mask, PublicView
from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True, eq=False)
class Informed(Attacker):
    """A ranker over (user, value) pairs, trained on users who took the same advice. Score it only on others."""

    training: Labels | None = None
    """The true values of some advised users."""
    advised: Mask | None = None
    """Everyone who was advised, if it knows that."""
    seed: int = 0
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        too_few = Refusal(f"The attacker informed needs the values of at least {MIN_EXAMPLES} users to train on.")
        if self.training is None or not len(self.training):
            raise too_few
        everyone, taught = np.arange(view.graph.user_count), np.flatnonzero(self.training.labelled)
        advised = np.zeros(view.graph.user_count, bool) if self.advised is None else self.advised
        with threadpool_limits(1):  # A sum that BLAS shares between threads depends on their number.
            evidence = Evidence.of(Attack(view), attribute, advised, everyone, self.seed)
            candidates, features = evidence.features(taught)
            examples = Examples(features, self.training.holds(taught[:, None], candidates))
            ranker = Ranker.train(examples, np.random.default_rng(self.seed))
            if ranker is None:
                raise too_few
            parts = [(part.candidates, ranker.chances(part.features)) for part in evidence.in_parts(everyone)]
        return _Chances(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Chances:
    candidates: Ints
    chances: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        rows = slice(None) if users is None else users
        return np.einsum("uc,ucv->uv", self.chances[rows], self.candidates[rows, :, None] == values)
