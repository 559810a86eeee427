"""The model that picks a user's value from their candidates, and says how sure it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from shieldgraph.attackers.learned.choices import fit_choices
from shieldgraph.attackers.learned.features import Features
from shieldgraph.model import Floats, Ints, Labels, Mask

_LOOSENESS, _STEPS = 0.05, 20
_BY_FRIENDS = " × friends"


@dataclass(frozen=True, eq=False)
class Examples:
    features: Features
    right: Mask
    """By user and candidate: whether they hold it."""

    @classmethod
    def of(cls, features: Features, users: Ints, truth: Labels) -> Examples:
        return cls(features, truth.holds(users[:, None], features.candidates))

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        return cls(Features.joined([part.features for part in parts]), np.concatenate([part.right for part in parts]))

    def __len__(self) -> int:
        return len(self.right)

    def __getitem__(self, rows: Mask | Ints) -> Examples:
        return Examples(self.features[rows], self.right[rows])


@dataclass(frozen=True)
class Ranker:
    """A linear score, in which each feature's weight depends on the number of friends."""

    weights: dict[str, float]
    """By feature."""

    @classmethod
    def fit(cls, examples: Examples) -> Ranker:
        features = examples.features
        table = features.table - features.table.mean(axis=1, keepdims=True)
        scales = np.sqrt(np.einsum("ucf,ucf->f", table, table) / examples.right.size) + np.float32(0.02)
        table /= scales
        centre, spread = features.friends.mean(), 2 * features.friends.std() + 0.1
        contexts = np.column_stack([np.ones(len(table)), (features.friends - centre) / spread])
        plain, by_friends = fit_choices(table, contexts, examples.right, _LOOSENESS, _STEPS).T / scales
        weights = np.append(plain - by_friends * centre / spread, by_friends / spread)
        names = [*features.names, *(name + _BY_FRIENDS for name in features.names)]
        return cls(dict(zip(names, weights.tolist(), strict=True)))

    def scores(self, features: Features) -> Floats:
        """By user and candidate."""
        plain, by_friends = (
            np.array([self.weights[name + end] for name in features.names], np.float32) for end in ("", _BY_FRIENDS)
        )
        return np.einsum("ucf,uf->uc", features.table, plain + features.friends[:, None] * by_friends)


@dataclass(frozen=True)
class Calibration:
    """From scores to chances, fitted on users whom the ranker had not seen. All zero, it is a blind guess."""

    weights: dict[str, float]
    exhaustive: bool
    """Whether each user holds exactly one of their candidates."""

    @classmethod
    def fit(cls, scores: Floats, base: Floats, right: Mask) -> Calibration:
        """Blind, unless the scores beat that by more than their standard error."""
        terms, exhaustive = _terms(scores, base), bool((right.sum(axis=1) == 1).all())
        table = np.dstack([*terms.values()]).reshape(-1, 1, len(terms)).astype(np.float32)
        outcomes = np.column_stack([right.ravel(), ~right.ravel()])  # For each candidate, a choice of yes or no.
        weights = fit_choices(np.hstack([table, -table]) / 2, np.ones((len(table), 1)), outcomes, 1.0)[:, 0]
        fitted, blind = cls(dict(zip(terms, weights.tolist(), strict=True)), exhaustive), cls({}, exhaustive)
        gains = _losses(blind.chances(scores, base), right) - _losses(fitted.chances(scores, base), right)
        # Each weight buys about a half by luck alone.
        return fitted if gains.sum() - len(terms) / 2 > gains.std() * len(gains) ** 0.5 else blind

    def chances(self, scores: Floats, base: Floats) -> Floats:
        if not self.weights:
            return base
        chances = expit(sum(self.weights[name] * term for name, term in _terms(scores, base).items()))
        return chances / chances.sum(axis=1, keepdims=True) if self.exhaustive else chances


def _terms(scores: Floats, base: Floats) -> dict[str, Floats]:
    """The score itself tells how likely it is that none of the candidates is right."""
    log_shares = log_softmax(scores, axis=1).clip(-12, -1e-4)
    odds = log_shares - np.log(-np.expm1(log_shares))
    rates = np.log((base + 1e-3) / (1 + 1e-3 - base))
    return {"odds": odds, "lead": np.maximum(odds, 0), "score": scores, "base": rates, "one": np.ones_like(odds)}


def _losses(chances: Floats, right: Mask) -> Floats:
    return -np.log(np.where(right, chances, 1 - chances).clip(1e-4)).sum(axis=1) / 2
