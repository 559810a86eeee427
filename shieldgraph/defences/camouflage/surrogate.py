"""The informed attacker in small: quick to fit again, with a slope that says what each friendship is worth to it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from shieldgraph.attackers.learned.kinds import KINDS
from shieldgraph.attackers.learned.pointers import SEEMING
from shieldgraph.model import Floats, Ints
from shieldgraph.runtime.workers import Threads

MIN_USERS = 30
_MOST_USERS = 2500
_LOOSENESS = 3.0
_FIRST_STEPS, _LATER_STEPS = 30, 10
_CHUNK = 512  # Users whose sums fit the cache.
_HALF = np.float32(0.5)


@dataclass(frozen=True, eq=False)
class Cases:
    """Some users' sums from `Company`. The first candidate of each is a true value."""

    sums: Floats
    """By user, candidate, and pointer with kind."""
    friends: Floats
    priors: Floats
    """By user and candidate: the log of the value's share."""

    def __getitem__(self, rows: Ints | slice) -> Cases:
        return Cases(self.sums[rows], self.friends[rows], self.priors[rows])

    @property
    def size(self) -> Floats:
        """Of the circle that seems to hold each candidate."""
        return self.sums[:, :, SEEMING * len(KINDS), None]

    def scales(self) -> tuple[Floats, Floats]:
        """What turns a sum into one for the user's number of friends, and into the typical member's of a circle."""
        return (self.friends[:, None, None] + 1) ** -_HALF, self.size / (self.size + _HALF) ** 2

    def table(self) -> Floats:
        by_friends, by_size = self.scales()
        return np.dstack([np.sqrt(self.sums + _HALF), self.sums * by_friends, self.sums * by_size, self.priors])


class Verdicts(NamedTuple):
    chances: Floats
    """Of each user's true value."""
    leads: Floats
    """By how much its score is ahead of the likely others'."""
    signs: Floats
    """By user and candidate: the weight of its score in the lead."""


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A softmax over linear scores."""

    weights: Floats

    @classmethod
    def fit(cls, cases: Cases, earlier: Surrogate | None, random: np.random.Generator) -> Surrogate:
        table = cases[np.sort(random.permutation(len(cases.sums))[:_MOST_USERS])].table()
        table -= table[:, :1]
        rivals = table[:, 1:].reshape(-1, table.shape[2])
        scales = np.sqrt(np.einsum("pf,pf->f", rivals, rivals) / len(rivals) / 2) + 0.02

        def loss(weights: Floats) -> tuple[float, Floats]:
            odds = np.exp((rivals @ (weights / scales).astype(np.float32)).clip(-30, 30)).reshape(len(table), -1)
            totals = 1 + odds.sum(axis=1, keepdims=True)
            slope = (odds / totals).ravel() @ rivals / scales + weights / _LOOSENESS
            return np.log(totals).sum(dtype=np.float64) + weights @ weights / (2 * _LOOSENESS), slope

        start, steps = (earlier.weights * scales, _LATER_STEPS) if earlier else (np.zeros(len(scales)), _FIRST_STEPS)
        return cls(
            (minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x / scales).astype(
                np.float32
            )
        )

    def verdicts(self, cases: Cases) -> Verdicts:
        parts = (cases[at : at + _CHUNK] for at in range(0, len(cases.sums), _CHUNK))
        scores = np.concatenate([*Threads().map(Surrogate._scores, self, parts)])
        signs = np.hstack([np.ones_like(scores[:, :1]), -softmax(scores[:, 1:], axis=1)])
        # With one rival, what is even is the base rates. With many, a rare true value would never seem even.
        leads = (signs * (scores - cases.priors * (scores.shape[1] == 2))).sum(axis=1)
        return Verdicts(softmax(scores, axis=1)[:, 0], leads, signs)

    def slopes(self, cases: Cases, signs: Floats) -> Floats:
        """Of the lead, beside the sums."""
        (by_friends, by_size), size = cases.scales(), cases.size
        of_roots, of_friends, of_size = self.weights[:-1].reshape(3, -1)
        slopes = of_roots / 2 / np.sqrt(cases.sums + _HALF) + of_friends * by_friends + of_size * by_size
        slopes[:, :, SEEMING * len(KINDS)] += cases.sums @ of_size * ((_HALF - size) / (size + _HALF) ** 3)[:, :, 0]
        return slopes * signs[:, :, None]

    def _scores(self, cases: Cases) -> Floats:
        (by_friends, by_size), (of_roots, of_friends, of_size) = cases.scales(), self.weights[:-1].reshape(3, -1)
        scores = np.sqrt(cases.sums + _HALF) @ of_roots + cases.sums @ of_friends * by_friends[:, 0]
        return scores + cases.sums @ of_size * by_size[:, :, 0] + cases.priors * self.weights[-1]
