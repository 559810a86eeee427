"""From the panel's scores to the chance that a value is right, learned on public users treated as hidden."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import NONE, Floats, Ints, distinct
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.attackers.scene import Scene
from shieldgraph.attackers.vote import Vote
from shieldgraph.attributes import Labels
from shieldgraph.compiled import compiled

MIN_USERS = 50
"""With evidence on fewer public users than this, a fitted chance would be noise."""
_FOLDS, _REFITS = 5, 3
_ENOUGH_USERS, _MOST_USERS = 3000, 20_000
_CHUNK = 1 << 14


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
    """Shares of scores, not the scores themselves, which are all smaller while a fifth of the public is hidden."""
    shares, leading = np.empty((2, len(rows), len(ranking.attackers)))
    pairs = np.array(rows, np.int64), np.array(values, np.int32)
    _look_up(ranking.values, ranking.scores, ranking.totals, *pairs, shares, leading)
    columns = [shares, _log_odds(shares, 0.02), leading, _log_odds(base_rates(public), 1e-3)[values]]
    columns.append(np.log1p(degrees[ranking.users[rows]]))
    if Vote.name in ranking.attackers:  # It counts public friends: all of them, and those with this value.
        vote = ranking.attackers.index(Vote.name)
        votes = ranking.totals[rows, vote]
        columns += [np.log1p(votes), np.log1p(votes * shares[:, vote])]
    return np.column_stack(columns)


def _log_odds(shares: Floats, softening: float) -> Floats:
    return np.log((shares + softening) / (1 + softening - shares))


@compiled
def _look_up(
    leaders: Ints, scores: Floats, totals: Floats, rows: Ints, values: Ints, shares: Floats, leading: Floats
) -> None:
    for pair in range(len(rows)):
        for attacker in range(leaders.shape[1]):
            row, shares[pair, attacker] = rows[pair], 0
            leading[pair, attacker] = leaders[row, attacker, 0] == values[pair]
            for place in range(leaders.shape[2]):
                if leaders[row, attacker, place] == values[pair] != NONE:
                    shares[pair, attacker] = scores[row, attacker, place] / totals[row, attacker]
