"""`informed`: `learned` with more to learn from. It knows who was advised, and is trained on others who were."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.company import Company
from shieldgraph.attackers.learned.features import CANDIDATES, Features
from shieldgraph.attackers.learned.kinds import Surroundings
from shieldgraph.attackers.learned.model import Beliefs, Evidence
from shieldgraph.attackers.learned.pointers import Pointers
from shieldgraph.attackers.learned.ranker import Calibration, Examples, Ranker
from shieldgraph.attackers.learned.trees import TreeExamples, Trees
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Ints, Labels, Mask, PublicView, in_parts
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.runtime.workers import Threads, serial_blas

MIN_EXAMPLES = 40
"""On fewer users than this it would learn too little for a low score to mean anything."""
FOLDS = 5
_MANY_VALUES, _MORE_CANDIDATES = 32, 12  # Decoys crowd a rare true value off a short list.
_CHUNK = 1 << 11


def _linear(ranker: Ranker, features: Features) -> Floats:
    return log_softmax(ranker.scores(features), axis=1)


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

    def on(self, attack: Attack, evidence: Evidence) -> InformedEvidence:
        """For a view in which the advised users have taken other steps."""
        advised, pointers = self.around.advised, self.around.pointers
        return InformedEvidence(
            evidence, Surroundings.of(attack.graph, advised, pointers.refreshed(attack, evidence.attribute, advised))
        )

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
    """For each fold of users, `learned`'s ranker, boosted trees and their mixture, all fitted without it."""

    rankers: list[Ranker]
    trees: list[Trees]
    mixtures: list[Mixture]
    held_out: Beliefs
    """Of its examples, each by the models that were fitted without it."""

    @classmethod
    def fit(cls, examples: Examples, folds: Ints, count: int = FOLDS) -> InformedModel | None:
        """None where the examples are too few."""
        tested, scores = [folds == fold for fold in range(count)], np.empty((*examples.right.shape, 2), np.float32)
        if min(np.count_nonzero(examples.right[~rows].any(axis=1)) for rows in tested) < MIN_EXAMPLES:
            return None

        def fit_ranker(features: Features, rows: Mask) -> tuple[Ranker, Floats]:
            ranker = Ranker.fit(examples[~rows])
            return ranker, _linear(ranker, features)

        def fit_trees(binned: TreeExamples, fold: int) -> Trees:
            rows, linear = tested[fold], linears[fold]
            trees = binned.fit(~rows, linear)
            scores[rows] = np.dstack([linear[rows], trees.scores(examples.features[rows], linear[rows])])
            return trees

        with serial_blas():
            rankers, linears = zip(*Threads().map(fit_ranker, examples.features, tested), strict=True)
            binned = TreeExamples.of(examples.features, examples.right, linears)
            trees = list(track(Threads().map(fit_trees, binned, range(count)), "Training the informed attacker", count))
            scored = Examples(_scored(examples.features, scores), examples.right)
            mixtures, chances = [Mixture.fit(scored[~rows]) for rows in tested], np.empty_like(scores[:, :, 0])
        for mixture, rows in zip(mixtures, tested, strict=True):
            chances[rows] = mixture.chances(scored.features[rows])
        return cls(list(rankers), trees, mixtures, Beliefs(examples.features.candidates, chances))

    def beliefs(self, seen: InformedEvidence, users: Ints, folds: Ints) -> Beliefs:
        """Each of the sorted `users` is scored without the fold beside them."""

        def of_part(_: None, rows: Ints) -> Beliefs:
            features, fold = seen.features(users[rows]), folds[rows[0]]
            linear = _linear(self.rankers[fold], features)
            scores = np.dstack([linear, self.trees[fold].scores(features, linear)]).astype(np.float32)
            return Beliefs(features.candidates, self.mixtures[fold].chances(_scored(features, scores)))

        parts = [rows for fold in np.unique(folds) for rows in in_parts(np.flatnonzero(folds == fold), _CHUNK)]
        with serial_blas():
            found = track(Threads().map(of_part, None, parts), "Running the informed attacker", len(parts))
            return Beliefs.joined(found).at(np.argsort(np.concatenate(parts)))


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
