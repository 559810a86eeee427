"""Ridge regression on any matrix of users by things: their friends, whom they follow, or their groups."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shieldgraph.attackers.propagation.kernel import Sources
from shieldgraph.model import Floats, Ints, Labels

_PENALTY = 0.7
_TOLERANCE, _MOST_ROUNDS = 0.02, 40


class Matrix(Protocol):
    """As `Adjacency` has them."""

    def received(self, users: Ints | None, block: Floats) -> Floats: ...

    def sent(self, users: Ints, block: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Regression:
    """A scorer that is taught on the public users."""

    matrix: Matrix
    scales: Floats
    """For each user, what brings their row to unit length."""
    public: Labels
    rounds: int = _MOST_ROUNDS

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        base, weights = self.solve(values)
        scores = self.predict(users, weights)
        scores += base
        return np.maximum(scores, 0, out=scores)[:, : len(values)]

    def solve(self, values: Ints) -> tuple[Floats, Floats]:
        """The base rates, and each thing's weights."""
        taught, base, answers = self.answers(values)
        return base, self.matrix.sent(taught, self.fit(taught, answers))

    def answers(self, values: Ints) -> tuple[Ints, Floats, Floats]:
        """The public users, the base rates, and how far each of those users is from them."""
        taught, sources = np.flatnonzero(self.public.labelled), Sources.from_labels(self.public, values)
        answers = sources.rows[sources.seats[taught]]
        base = answers.mean(axis=0)
        return taught, base, np.subtract(answers, base, out=answers)

    def predict(self, users: Ints | None, weights: Floats) -> Floats:
        sums = self.matrix.received(users, weights)
        return np.multiply(sums, self.scales if users is None else self.scales[users], out=sums)

    def fit(self, users: Ints, answers: Floats) -> Floats:
        """What each of `users` adds to the weights of their things, by conjugate gradients on the dual problem."""
        dual, rest, direction, scales = np.zeros_like(answers), answers.copy(), answers.copy(), self.scales[users]
        size = first = _dots(rest, rest)
        for _ in range(self.rounds):
            image = self.predict(users, self.matrix.sent(users, direction * scales)) + _PENALTY * direction
            stride = size / _dots(direction, image)
            dual += stride * direction
            rest -= stride * image
            earlier, size = size, _dots(rest, rest)
            if size.sum() <= _TOLERANCE**2 * first.sum():
                break
            direction = rest + size / earlier * direction
        return dual * scales


def unit_scales(squares: Floats) -> Floats:
    """From each row's sum of squares. An empty row stays empty."""
    return np.maximum(squares, np.float32(1e-6))[:, None] ** np.float32(-0.5)


def _dots(first: Floats, second: Floats) -> Floats:
    """By column, and never zero, since they divide."""
    return np.einsum("uv,uv->v", first, second) + np.float32(1e-20)
