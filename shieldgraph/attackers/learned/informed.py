"""`informed`: `learned` with more to learn from. It knows who was advised, and is trained on others who were."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_softmax
from threadpoolctl import ThreadpoolController

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.company import CIRCLE_SIZE, Company
from shieldgraph.attackers.learned.features import CANDIDATES, Features
from shieldgraph.attackers.learned.kinds import Surroundings
from shieldgraph.attackers.learned.model import Beliefs, Evidence
from shieldgraph.attackers.learned.pointers import Pointers
from shieldgraph.attackers.learned.ranker import Calibration, Examples, Ranker
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Ints, Labels, Mask, PublicView, in_parts
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.runtime.workers import Threads

MIN_EXAMPLES = 40
"""On fewer users than this it would learn too little for a low score to mean anything."""
FOLDS = 5
_MANY_VALUES, _MORE_CANDIDATES = 32, 12  # Decoys crowd a rare true value off a short list.
_CHUNK = 1 << 11


@dataclass(frozen=True, eq=False)
class BoostedRanker:
    """`learned`'s ranker, and boosted trees for the marks of advice that no weighted sum captures."""

    ranker: Ranker
    trees: Any

    @classmethod
    def fit(cls, examples: Examples) -> BoostedRanker:
        from sklearn.ensemble import HistGradientBoostingClassifier

        trees = HistGradientBoostingClassifier(
            max_iter=int(np.clip(len(examples) // 7, 30, 130)),
            max_leaf_nodes=24,
            l2_regularization=10,
            max_features=0.1,
            max_bins=31,
            early_stopping=False,
            random_state=0,
        )
        table = _tree_table(examples.features)
        # One example with both outcomes lets it fit where all the others agree.
        trees.fit(np.vstack([table, table[[0, 0]]]), np.append(examples.right, [False, True]))
        return cls(Ranker.fit(examples), trees)

    def scores(self, features: Features) -> Floats:
        """By user, candidate, and each of the two."""
        boosted = self.trees.decision_function(_tree_table(features)).reshape(features.candidates.shape)
        return np.dstack([log_softmax(self.ranker.scores(features), axis=1), boosted]).astype(np.float32)


def _thread_pools() -> ThreadpoolController:
    """Found before any thread starts: to search the loaded libraries while another thread loads one can deadlock."""
    import sklearn.ensemble  # noqa: F401

    return ThreadpoolController()


def _tree_table(features: Features) -> Floats:
    """A row for each candidate: its features as they are, and against those of the user's typical circle."""
    table = features.table
    sizes = table[:, :, [features.names.index(CIRCLE_SIZE)]] + np.float32(0.01)
    typical = (table * sizes).sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
    friends = np.broadcast_to(features.friends[:, None], table.shape[:2])
    return np.dstack([table, table - typical, friends]).reshape(friends.size, -1)


@dataclass(frozen=True)
class Mixture:
    """The weights of the two scores, and their calibration. Advice that evens out one of them can turn it round."""

    weights: Ranker
    calibration: Calibration

    @classmethod
    def fit(cls, scored: Examples) -> Mixture:
        weights = Ranker.fit(scored)
        return cls(weights, Calibration.fit(weights.scores(scored.features), scored.features.base, scored.right))

    def chances(self, scored: Features) -> Floats:
        return self.calibration.chances(self.weights.scores(scored), scored.base)


def _scored(features: Features, scores: Floats) -> Features:
    return replace(features, names=("linear", "boosted"), table=scores)


@dataclass(frozen=True, eq=False)
class InformedEvidence:
    """`learned`'s evidence, and the kinds of friendship that it rests on."""

    evidence: Evidence
    around: Surroundings

    @classmethod
    def of(cls, attack: Attack, evidence: Evidence, advised: Mask) -> InformedEvidence:
        return cls(evidence, Surroundings.of(attack.graph, advised, Pointers.of(attack, evidence.attribute, advised)))

    def features(self, users: Ints) -> Features:
        values = self.evidence.public.value_count
        count = CANDIDATES if values < _MANY_VALUES else _MORE_CANDIDATES
        features = self.evidence.features(users, self.evidence.sources, count)
        company = Company.of(self.around, users, features.candidates, values)
        return features.beside(company.features())

    def examples(self, truth: Labels) -> Examples:
        users = np.flatnonzero(truth.labelled)
        parts = Threads().map(InformedEvidence.features, self, in_parts(users, _CHUNK))
        return Examples.of(Features.joined([*parts]), users, truth)


@dataclass(frozen=True, eq=False)
class InformedModel:
    """For each fold of users, a ranker and a mixture that were fitted without it."""

    rankers: list[BoostedRanker]
    mixtures: list[Mixture]

    @classmethod
    def fit(cls, examples: Examples, folds: Ints, count: int = FOLDS) -> InformedModel | None:
        """None where the examples are too few."""
        tested, scores = [folds == fold for fold in range(count)], np.empty((*examples.right.shape, 2))
        if min(np.count_nonzero(examples.right[~rows].any(axis=1)) for rows in tested) < MIN_EXAMPLES:
            return None

        pools = _thread_pools()

        def fit_without(_: None, rows: Mask) -> BoostedRanker:
            with pools.limit(limits=1, user_api="openmp"):  # It holds for this thread only.
                ranker = BoostedRanker.fit(examples[~rows])
                if rows.any():
                    scores[rows] = ranker.scores(examples.features[rows])
                return ranker

        with pools.limit(limits=1):  # A sum that BLAS shares between threads depends on their number.
            fitted = Threads().map(fit_without, None, tested)
            rankers = list(track(fitted, "Training the informed attacker", len(tested)))
            scored = Examples(_scored(examples.features, scores), examples.right)
            return cls(rankers, [Mixture.fit(scored[~rows]) for rows in tested])

    def beliefs(self, seen: InformedEvidence, users: Ints, folds: Ints) -> Beliefs:
        """Each of the sorted `users` is scored without the fold beside them."""

        pools = _thread_pools()

        def of_part(_: None, rows: Ints) -> Beliefs:
            features, fold = seen.features(users[rows]), folds[rows[0]]
            with pools.limit(limits=1, user_api="openmp"):
                scores = self.rankers[fold].scores(features)
            return Beliefs(features.candidates, self.mixtures[fold].chances(_scored(features, scores)))

        parts = [rows for fold in np.unique(folds) for rows in in_parts(np.flatnonzero(folds == fold), _CHUNK)]
        beliefs = Beliefs.joined(
            track(Threads().map(of_part, None, parts), "Running the informed attacker", len(parts))
        )
        order = np.argsort(np.concatenate(parts))
        return Beliefs(beliefs.candidates[order], beliefs.chances[order])


@dataclass(frozen=True, eq=False)
class Informed(Attacker):
    """Score it only on users who are not in `training`."""

    training: Labels | None = None
    """The true values of some advised users."""
    advised: Mask | None = None
    """Everyone who was advised, if it knows that."""
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        too_few = Refusal(f"The attacker {self.name} needs the values of at least {MIN_EXAMPLES} users to train on.")
        if self.training is None or not len(self.training):
            raise too_few
        evidence = Evidence.of(attack := Attack(view), attribute, None)
        seen = InformedEvidence.of(attack, evidence, self.training.labelled if self.advised is None else self.advised)
        examples = seen.examples(self.training)
        model = InformedModel.fit(examples, np.arange(len(examples)) % FOLDS)
        if model is None:
            raise too_few
        return model.beliefs(seen, evidence.users, evidence.users % FOLDS).scores
