"""The informed attacker in small: quick to fit again, with a slope that says what each friendship is worth to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from shieldgraph.attackers.softmax import fit_choices
from shieldgraph.evidence.ties.pointers import POINTER_COUNT, SEEMING
from shieldgraph.model import Floats, Ints, Mask
from shieldgraph.runtime.workers import Threads

MIN_USERS = 30
MOST_USERS = 2500
_LOOSENESS = 3.0
_FIRST_STEPS, _LATER_STEPS = 30, 10
_HALF = np.float32(0.5)


@dataclass(frozen=True, eq=False)
class Cases:
    """Some users' sums from `TieSums`. The first candidate of each is a true value."""

    sums: Floats
    """By user, candidate, and pointer with kind."""
    friends: Floats
    priors: Floats
    """By user and candidate: the log of the value's share."""

    def __getitem__(self, rows: Ints | Mask) -> Cases:
        return Cases(self.sums[rows], self.friends[rows], self.priors[rows])

    @property
    def size_column(self) -> int:
        return SEEMING * self.sums.shape[2] // POINTER_COUNT

    @property
    def size(self) -> Floats:
        """Of the circle that seems to hold each candidate."""
        return self.sums[:, :, self.size_column, None]

    def scales(self) -> tuple[Floats, Floats]:
        """What turns a sum into one for the user's number of friends, and into the typical member's of a circle."""
        return (self.friends[:, None, None] + 1) ** -_HALF, self.size / (self.size + _HALF) ** 2

    def table(self) -> Floats:
        """Each candidate's features, less those of the true one."""
        (by_friends, by_size), width = self.scales(), self.sums.shape[2]
        table = np.empty((*self.priors.shape, 3 * width + 1), self.sums.dtype)
        table[:, :, :width] = np.sqrt(self.sums + _HALF)
        np.multiply(self.sums, by_friends, out=table[:, :, width : 2 * width])
        np.multiply(self.sums, by_size, out=table[:, :, 2 * width : -1])
        table[:, :, -1] = self.priors
        table -= table[:, :1].copy()
        return table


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
    def fit(cls, parts: Sequence[Cases], earlier: Surrogate | None) -> Surrogate:
        table = np.concatenate([*Threads().map(lambda _, cases: cases.table(), None, parts)])
        scales = np.sqrt(np.einsum("ucf,ucf->f", table, table) / table[:, 1:, 0].size / 2) + np.float32(0.02)
        table /= scales
        right = np.broadcast_to(np.arange(table.shape[1]) == 0, table.shape[:2])
        start, steps = (earlier.weights * scales, _LATER_STEPS) if earlier else (0 * scales, _FIRST_STEPS)
        weights = fit_choices(table, np.ones((len(table), 1)), right, _LOOSENESS, steps, start[:, None])
        return cls((weights[:, 0] / scales).astype(np.float32))

    def verdicts(self, cases: Cases) -> Verdicts:
        scores = self._scores(cases)
        signs = np.hstack([np.ones_like(scores[:, :1]), -softmax(scores[:, 1:], axis=1)])
        # With one rival, what is even is the base rates. With many, a rare true value would never seem even.
        leads = (signs * (scores - cases.priors * (scores.shape[1] == 2))).sum(axis=1)
        return Verdicts(softmax(scores, axis=1)[:, 0], leads, signs)

    def slopes(self, cases: Cases, signs: Floats) -> Floats:
        """Of the lead, beside the sums."""
        (by_friends, by_size), size = cases.scales(), cases.size
        of_roots, of_friends, of_size = self.weights[:-1].reshape(3, -1)
        slopes = of_roots / 2 / np.sqrt(cases.sums + _HALF) + of_friends * by_friends + of_size * by_size
        slopes[:, :, cases.size_column] += cases.sums @ of_size * ((_HALF - size) / (size + _HALF) ** 3)[:, :, 0]
        return slopes * signs[:, :, None]

    def _scores(self, cases: Cases) -> Floats:
        (by_friends, by_size), (of_roots, of_friends, of_size) = cases.scales(), self.weights[:-1].reshape(3, -1)
        scores = np.sqrt(cases.sums + _HALF) @ of_roots + cases.sums @ of_friends * by_friends[:, 0]
        return scores + cases.sums @ of_size * by_size[:, :, 0] + cases.priors * self.weights[-1]
