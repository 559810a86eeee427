"""From scores to chances. It is fitted on users whom the scorers had not seen."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax

from shieldgraph.attackers.softmax import fit_choices
from shieldgraph.learned.features import Features
from shieldgraph.model import Floats, Mask

SCORES = ("prior", "blind", "score")
"""The names in a table of scores: the value's share among users like this one and among all, and the scorer's."""
_PRIOR, _BLIND, _SCORE = range(len(SCORES))


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: Floats | None
    """By term, plain and for being withheld. None for a blind guess."""
    withheld_share: float
    exhaustive: bool
    """Whether each user holds exactly one of their candidates."""

    @classmethod
    def fit(cls, scores: Features, right: Mask) -> Calibration:
        """Blind, unless the scores beat that by more than their standard error."""
        blind = cls(None, float(scores.withheld.mean()), bool((right.sum(axis=1) == 1).all()))
        filled = scores.filled
        terms = blind._terms(scores)[filled][:, None]
        contexts = blind._contexts(scores)[np.nonzero(filled)[0]]
        outcomes = np.column_stack([right[filled], ~right[filled]])  # For each candidate, a choice of yes or no.
        fitted = replace(blind, weights=fit_choices(np.hstack([terms, -terms]) / 2, contexts, outcomes, 1.0))
        gains = _losses(blind.chances(scores), right) - _losses(fitted.chances(scores), right)
        by_luck = terms.shape[2] / 2  # Each weight buys about a half.
        return fitted if gains.sum() - by_luck > gains.std() * len(gains) ** 0.5 else blind

    def chances(self, scores: Features) -> Floats:
        if self.weights is None:
            return scores.table[:, :, _BLIND]
        weights = (self._contexts(scores) @ self.weights.T).astype(np.float32)
        chances = expit(np.einsum("uct,ut->uc", self._terms(scores), weights)) * scores.filled
        return chances / chances.sum(axis=1, keepdims=True) if self.exhaustive else chances

    def _contexts(self, scores: Features) -> Floats:
        withheld = [scores.withheld - self.withheld_share] if 0 < self.withheld_share < 1 else []
        return np.column_stack([np.ones(len(scores)), *withheld])

    def _terms(self, scores: Features) -> Floats:
        score = scores.table[:, :, _SCORE]
        log_shares = log_softmax(score, axis=1).clip(-12, -1e-4)
        odds = log_shares - np.log(-np.expm1(log_shares))
        prior = scores.table[:, :, _PRIOR]
        lead = np.maximum(odds, 0)
        prior_odds = np.log((prior + 1e-3) / (1 + 1e-3 - prior))
        # The score itself tells how likely it is that none of the candidates is right.
        return np.dstack([odds, lead, score, prior_odds, np.ones_like(odds)]).astype(np.float32)


def _losses(chances: Floats, right: Mask) -> Floats:
    return -np.log(np.where(right, chances, 1 - chances).clip(1e-4)).sum(axis=1) / 2
