"""The attacker's model, cross-validated so that no user's value has any part in the chances that it gives them.

There is a scorer for each pair of folds, trained on the others. A fold is scored by the mean of the scorers that left
it out, and calibrated on what each of those made of the second fold that it left out.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import log_softmax

from shieldgraph.evidence.gathering import KINDS, Evidence
from shieldgraph.learned.calibration import SCORES, Calibration
from shieldgraph.learned.chances import Chances
from shieldgraph.learned.examples import Examples
from shieldgraph.learned.features import Features
from shieldgraph.learned.folds import PARTS, Lots
from shieldgraph.learned.ranker import Ranker
from shieldgraph.learned.survey import Knowledge
from shieldgraph.learned.trees import Trees
from shieldgraph.model import Floats, Ints, Mask, in_parts
from shieldgraph.runtime.progress import track
from shieldgraph.runtime.workers import Threads, serial_blas

MIN_EXAMPLES = 50
"""On fewer users it would learn too little for a low chance to mean anything."""
FEWEST_FOLDS = 3
_FOLDS_FROM = (5000, 12_000)  # Examples, from which four folds will do, and then three. For trees, half as many.
_CHUNK = 1 << 12
_SMALL_CHUNK = 1 << 10  # Users at a time, where the marks of advice may make their table far wider.


@dataclass(frozen=True, eq=False)
class _Scorer:
    ranker: Ranker
    trees: Trees | None
    """Only where there are marks of advice to read. On the other evidence a weighted sum is enough, and far quicker."""

    @classmethod
    def fit(cls, features: Features, right: Mask) -> _Scorer:
        ranker = Ranker.fit(features, right)
        if not features.has_marks:
            return cls(ranker, None)
        return cls(ranker, Trees.fit(features, right, log_softmax(ranker.scores(features), axis=1)))

    def scores(self, features: Features) -> Floats:
        """By user and candidate."""
        linear = self.ranker.scores(features)
        return self.trees.scores(features, log_softmax(linear, axis=1)) if self.trees else linear


@dataclass(frozen=True, eq=False)
class _Fold:
    """All that scores one fold. None of it has seen that fold's values."""

    knowledge: Knowledge
    scorers: list[_Scorer]
    calibration: Calibration

    def chances(self, features: Features) -> tuple[Ints, Floats]:
        features = self.knowledge.added_to(features)
        scores = np.mean([each.scores(features) for each in self.scorers], axis=0)
        return features.candidates, self.calibration.chances(_score_table(features, self.knowledge, scores))


@dataclass(frozen=True, eq=False)
class AttackModel:
    lots: Lots
    folds: list[_Fold]
    kinds: Collection[str]
    """The evidence that it reads."""

    @classmethod
    def fit(
        cls, examples: Examples, lots: Lots, kinds: Collection[str] = KINDS, fold_count: int | None = None
    ) -> AttackModel | None:
        """None where the examples are too few."""
        work = len(examples) * (2 if examples.features.has_marks else 1)
        count = fold_count or FEWEST_FOLDS + sum(work < size for size in _FOLDS_FROM)
        folds = lots.folds(examples.features.users, count)
        if len(examples) < MIN_EXAMPLES or len(np.unique(folds)) < count:
            return None
        pairs = list(combinations(range(count), 2))
        surveyed = lots.folds(examples.survey.users, count)

        def finish(_: None, fold: int) -> _Fold:
            own = [(fit, sum(pair) - fold) for pair, fit in zip(pairs, fits, strict=True) if fold in pair]
            scores = Features.joined([fit.scores[fit.folds == other] for fit, other in own])
            right = examples.truth.holds(scores.users[:, None], scores.candidates)
            knowledge = examples.survey.knowledge(surveyed != fold)
            return _Fold(knowledge, [fit.scorer for fit, _ in own], Calibration.fit(scores, right))

        with serial_blas():
            fitting = Threads().map(partial(_fit_without, examples, lots), count, pairs)
            fits = list(track(fitting, "Training the attacker", len(pairs)))
            return cls(lots, list(Threads().map(finish, None, range(count))), kinds)

    @property
    def beats_blind_guess(self) -> bool:
        return any(fold.calibration.weights is not None for fold in self.folds)

    def predict(self, evidence: Evidence, users: Ints) -> Chances:
        def predict_part(_: None, part: Ints) -> Chances:
            return self._predict(Features.from_evidence(evidence, part, self.kinds))

        parts = in_parts(users, _SMALL_CHUNK if evidence.ties else _CHUNK)
        with serial_blas():
            return Chances.joined(
                [*track(Threads().map(predict_part, None, parts), "Weighing the evidence", len(parts))]
            )

    def predict_features(self, features: Features) -> Chances:
        parts = in_parts(np.arange(len(features)), _SMALL_CHUNK)
        with serial_blas():
            return Chances.joined([*Threads().map(lambda _, rows: self._predict(features[rows]), None, parts)])

    def _predict(self, features: Features) -> Chances:
        folds = self.lots.folds(features.users, len(self.folds))
        rows = [np.flatnonzero(folds == at) for at in range(len(self.folds))]
        found = [fold.chances(features[own]) for fold, own in zip(self.folds, rows, strict=True)]
        order = np.argsort(np.concatenate(rows))
        candidates, listed = (np.concatenate(each)[order] for each in zip(*found, strict=True))
        return Chances(candidates, listed, folds, np.array([fold.knowledge.private_shares for fold in self.folds]))


@dataclass(frozen=True, eq=False)
class _Fit:
    """A scorer, and what it makes of the two folds that it was not trained on."""

    scorer: _Scorer
    scores: Features
    folds: Ints


def _fit_without(examples: Examples, lots: Lots, count: int, pair: tuple[int, int]) -> _Fit:
    survey, features = examples.survey, examples.features
    surveyed = ~np.isin(lots.folds(survey.users, count), pair)
    unseen = np.isin(lots.folds(features.users, count), pair)
    parts = lots.parts(features.users)
    taught = Features.joined(
        [
            survey.knowledge(surveyed & (lots.parts(survey.users) != part)).added_to(
                features[~unseen & (parts == part)]
            )
            for part in range(PARTS)
        ]
    )
    scorer = _Scorer.fit(taught, examples.truth.holds(taught.users[:, None], taught.candidates))
    del taught
    knowledge = survey.knowledge(surveyed)
    tested = (knowledge.added_to(features[rows]) for rows in in_parts(np.flatnonzero(unseen), _SMALL_CHUNK))
    scores = Features.joined([_score_table(each, knowledge, scorer.scores(each)) for each in tested])
    return _Fit(scorer, scores, lots.folds(scores.users, count))


def _score_table(features: Features, knowledge: Knowledge, scores: Floats) -> Features:
    table = np.dstack([knowledge.priors(features), knowledge.known_shares[features.candidates], scores])
    return replace(features, names=SCORES, table=table.astype(np.float32))
