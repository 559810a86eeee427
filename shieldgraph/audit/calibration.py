"""From the panel's scores to the chance that a value is right, learned on public users treated as hidden."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.vote import Vote
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.model import NONE, Floats, Ints, Labels, distinct

MIN_USERS = 50
"""With evidence on fewer public users than this, a fitted chance would be noise."""
_FOLDS, _REFITS = 5, 3
_ENOUGH_USERS, _MOST_USERS = 3000, 20_000
_CHUNK = 1 << 14


@dataclass(frozen=True)
class Calibration:
    """A logistic regression on (user, value) pairs."""

    weights: dict[str, float]
    """By feature."""
    intercept: float

    def chance(self, ranking: Ranking, public: Labels, degrees: Ints, rows: Ints, values: Ints) -> Floats:
        """For each pair of a row in `ranking` and a value."""
        odds = np.empty(len(rows))
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            features = _features(ranking, public, degrees, rows[part], values[part])
            odds[part] = np.einsum("pf,f", np.column_stack([*features.values()]), [*map(self.weights.get, features)])
        return (1 + np.tanh((odds + self.intercept) / 2)) / 2


@dataclass(frozen=True)
class Withheld:
    """The panel's view of some public users while their values were withheld."""

    ranking: Ranking
    public: Labels
    """What was left for the attackers."""


def withhold(attack: Attack, attribute: str, seed: int) -> list[Withheld]:
    """Hide a fifth of the public users at a time, until enough have had their turn."""
    public = attack.view.public[attribute]
    users = np.random.default_rng([seed, 1]).permutation(np.flatnonzero(public.labelled)).astype(np.int32)
    trials: list[Withheld] = []
    for fold in np.array_split(users, _FOLDS):
        if len(fold) and sum(len(trial.ranking.users) for trial in trials) < _ENOUGH_USERS:
            hidden = np.sort(fold[:_MOST_USERS])
            rest = attack.view.hiding(attribute, hidden)
            ranking = rank(attack.attackers, rest, attribute, hidden, workers=attack.workers)
            trials.append(Withheld(ranking, rest.public[attribute]))
    return trials


def calibrate(trials: list[Withheld], public: Labels, degrees: Ints) -> Calibration | None:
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
        named = _features(trial.ranking, trial.public, degrees, rows, values)
        examples.append(np.column_stack([*named.values()]))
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
    return Calibration(
        dict(zip(named, weights.tolist(), strict=True)), float(model.intercept_[0] - (weights * centre).sum())
    )


def distinct_pairs(values: Ints) -> tuple[Ints, Ints]:
    """The distinct (row, value) pairs of an array with a row for each user, less `NONE`."""
    listed = values != NONE
    keys = distinct(np.nonzero(listed)[0] << 32 | values[listed])
    return keys >> 32, keys.astype(np.int32)


def base_rates(public: Labels) -> Floats:
    """Each value's share among public users: the chance of a blind guess."""
    return public.counts / max(int(np.count_nonzero(public.labelled)), 1)


def _features(ranking: Ranking, public: Labels, degrees: Ints, rows: Ints, values: Ints) -> dict[str, Floats]:
    """Shares of scores, not the scores themselves, which are all smaller while a fifth of the public is hidden."""
    shares = ranking.shares(rows, values).astype(np.float64)
    kinds = {"share": shares, "odds": _log_odds(shares, 0.02), "leads": ranking.guesses[rows] == values[:, None]}
    features = {f"{name} {kind}": kinds[kind][:, at] for kind in kinds for at, name in enumerate(ranking.attackers)}
    features["base rate"] = _log_odds(base_rates(public), 1e-3)[values]
    features["friends"] = np.log1p(degrees[ranking.users[rows]])
    vote = ranking.attackers.index(Vote().name)  # It counts public friends: all of them, and those with this value.
    votes = ranking.totals[rows, vote]
    return features | {"public friends": np.log1p(votes), "votes": np.log1p(votes * shares[:, vote])}


def _log_odds(shares: Floats, softening: float) -> Floats:
    return np.log((shares + softening) / (1 + softening - shares))
