"""From the panel's scores to the chance that a value is right, learned on public users treated as hidden."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import NONE, Floats, Ints, distinct
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.attackers.scene import Scene
from shieldgraph.attributes import Labels
from shieldgraph.compiled import compiled

MIN_USERS = 50
"""With evidence on fewer public users than this, a fitted chance would be noise."""
_FOLDS, _REFITS = 5, 3
_ENOUGH_USERS, _MOST_USERS = 12_000, 20_000
_PER_ATTACKER = 5
_CHUNK = 1 << 18


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on (user, value) pairs."""

    weights: tuple[float, ...]
    intercept: float

    def chance(self, ranking: Ranking, public: Labels, degrees: Ints, rows: Ints, values: Ints) -> Floats:
        """For each pair of a row in `ranking` and a value."""
        odds = np.empty(len(rows))
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            odds[part] = np.einsum("pf,f", _features(ranking, public, degrees, rows[part], values[part]), self.weights)
        return (1 + np.tanh((odds + self.intercept) / 2)) / 2


@dataclass(frozen=True)
class Trial:
    """The panel's view of some public users while their values were withheld."""

    ranking: Ranking
    public: Labels
    """What was left for the attackers."""


def withhold(scene: Scene, public: Labels, seed: int) -> list[Trial]:
    """Hide a fifth of the public users at a time, until enough have had their turn."""
    users = np.random.default_rng([seed, 1]).permutation(np.flatnonzero(public.labelled)).astype(np.int32)
    trials: list[Trial] = []
    for fold in np.array_split(users, _FOLDS):
        if len(fold) and sum(len(trial.ranking.users) for trial in trials) < _ENOUGH_USERS:
            hidden, shown = np.sort(fold[:_MOST_USERS]), np.ones(public.user_count, bool)
            shown[hidden] = False
            rest = public.of(shown)
            trials.append(Trial(rank(scene.panel, scene.graph, rest, hidden, workers=scene.workers), rest))
    return trials


def calibrate(trials: list[Trial], public: Labels, degrees: Ints) -> Calibration | None:
    """None where there are too few public users, or all hold one value, so that no guess can be wrong."""
    reached = sum(int(trial.ranking.totals.any(axis=1).sum()) for trial in trials)
    if reached < MIN_USERS or len(public.by_frequency) < 2:
        return None
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    examples, answers = [], []
    for trial in trials:
        # Runners-up are examples too, because a user's true value need not be anybody's guess.
        rows, values = distinct_pairs(trial.ranking.values[:, :, :2])
        examples.append(_features(trial.ranking, trial.public, degrees, rows, values))
        answers.append(public.holds(trial.ranking.users[rows], values))
    features = np.concatenate(examples)
    centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-6
    # One average example of each outcome keeps the fit finite where every guess was right.
    standard = np.vstack([(features - centre) / scale, np.zeros((2, len(centre)))])
    outcomes, spread = np.concatenate([*answers, [False, True]]), 1.0
    with threadpool_limits(1):
        # Empirical Bayes: the prior is as wide as the weights turn out, so a weak signal is not fitted to noise.
        # A user's pairs are far from independent, so together they count as one example.
        for _ in range(_REFITS):
            model = LogisticRegression(C=spread * reached / len(outcomes), solver="newton-cholesky").fit(
                standard, outcomes
            )
            spread = max(float(np.mean(model.coef_**2)), 1e-4)
    weights = model.coef_[0] / scale
    return Calibration(tuple(weights.tolist()), float(model.intercept_[0] - (weights * centre).sum()))


def distinct_pairs(values: Ints) -> tuple[Ints, Ints]:
    """The distinct (row, value) pairs of an array with a row for each user, less `NONE`."""
    listed = values != NONE
    keys = distinct(np.nonzero(listed)[0] << 32 | values[listed])
    return keys >> 32, keys.astype(np.int32)


def base_rates(public: Labels) -> Floats:
    """Each value's share among public users: the chance of a blind guess."""
    return public.counts / max(int(np.count_nonzero(public.labelled)), 1)


def _features(ranking: Ranking, public: Labels, degrees: Ints, rows: Ints, values: Ints) -> Floats:
    features = np.empty((len(rows), _PER_ATTACKER * len(ranking.attackers) + 2))
    _describe(
        ranking.values, ranking.scores, ranking.totals, np.array(rows, np.int64), np.array(values, np.int32), features
    )
    base = base_rates(public)[values]
    features[:, -2] = np.log((base + 1e-3) / (1 + 1e-3 - base))
    features[:, -1] = np.log1p(degrees[ranking.users[rows]])
    return features


@compiled
def _describe(leaders: Ints, scores: Floats, totals: Floats, rows: Ints, values: Ints, features: Floats) -> None:
    for pair in range(len(rows)):
        for attacker in range(leaders.shape[1]):
            row, score, first = rows[pair], np.float32(0), _PER_ATTACKER * attacker
            for place in range(leaders.shape[2]):
                if leaders[row, attacker, place] == values[pair]:
                    score = scores[row, attacker, place]
            share = score / totals[row, attacker] if score else 0.0
            features[pair, first] = share
            features[pair, first + 1] = np.log((share + 0.02) / (1.02 - share))
            features[pair, first + 2] = leaders[row, attacker, 0] == values[pair]
            # For the vote, these are the counts of public friends.
            features[pair, first + 3] = np.log1p(score)
            features[pair, first + 4] = np.log1p(totals[row, attacker])
