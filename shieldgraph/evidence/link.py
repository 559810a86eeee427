"""Who exactly the friends are: a regression on each user's friend list (LINK: Zheleva and Getoor 2009)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from shieldgraph.attackers.cache import once
from shieldgraph.attackers.propagation.adjacency import MUTUAL, Adjacency, mutual_counts
from shieldgraph.attackers.propagation.kernel import Sources
from shieldgraph.attackers.propagation.messages import asked_part
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Ints, Labels, PublicView

_PENALTY = 0.7
_TOLERANCE, _MOST_ROUNDS = 0.02, 40
_FEW_VALUES, _MOST_GUESSES = 4, 4
"""Guesses are fed back where values are so few, and hidden users at most so many times the public ones."""
_MOST_KEPT = 2e7  # Public users times values up to which a fit is kept, for `LinkWeights` to use again.
_BOLDNESS = 3
_OWN_PULL = 0.55  # About how much of a guess comes back in that user's own score, from which it is taken out.


@dataclass(frozen=True)
class Link(Attacker):
    """Ridge regression on rows of unit length, in which a user counts as their own friend.

    Friends who know each other say much the same, so each of them counts for less.
    """

    zero_is_no_evidence = pools = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        usual = mutual_counts(view.graph).sum(dtype=np.int64) / max(len(view.graph.indices), 1)
        squares = Adjacency.from_graph(view.graph, 1 / (1 + MUTUAL / (usual + 1)), own=1)
        adjacency = replace(squares, weights=np.sqrt(squares.weights))
        return _Regression(adjacency, squares.totals()[:, None] ** -0.5, view.public[attribute])


@dataclass(frozen=True)
class LinkWeights(Link):
    """Not a user's likely values, but those that `link` takes their friends to hold."""

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return cast(_Regression, super().prepare(view, attribute)).weights


@dataclass(frozen=True, eq=False)
class _Regression:
    adjacency: Adjacency
    scales: Floats
    """For each user, what brings their row to unit length."""
    public: Labels

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        base, weights, guesses = self._solve(values)
        scores = self._predict(users, weights)
        scores += base
        if guesses is not None:
            scores -= _OWN_PULL * (guesses if users is None else guesses[users])
        return np.maximum(scores, 0, out=scores)[:, : len(values)]

    def weights(self, values: Ints, users: Ints | None) -> Floats:
        return asked_part(self._solve(values)[1], values, users)

    def _solve(self, values: Ints) -> tuple[Floats, Floats, Floats | None]:
        """The base rates, the friends' weights, and any guesses that were fed back."""
        taught, sources = np.flatnonzero(self.public.labelled), Sources.from_labels(self.public, values)
        answers = sources.rows[sources.seats[taught]]
        base = answers.mean(axis=0)
        answers -= base
        fit = partial(self._fit, taught, answers)
        small = len(taught) * len(self.public.by_frequency) <= _MOST_KEPT
        dual = once(self.adjacency.graph, self.public, ("link", *values), fit) if small else fit()
        weights = self.adjacency.sent(taught, dual)
        if len(self.public.by_frequency) > _FEW_VALUES or len(self.scales) > (1 + _MOST_GUESSES) * len(taught):
            return base, weights, None
        # Guesses tell whom each friend tends to befriend, where too few public users do.
        guesses = np.clip(_BOLDNESS * self._predict(None, weights), -base, 1 - base)
        guesses[taught] = answers
        everyone = np.arange(len(guesses))
        return base, weights / 3 + 1.2 * self.adjacency.sent(everyone, self._fit(everyone, guesses)), guesses

    def _predict(self, users: Ints | None, weights: Floats) -> Floats:
        sums = self.adjacency.received(users, weights)
        return np.multiply(sums, self.scales if users is None else self.scales[users], out=sums)

    def _fit(self, users: Ints, answers: Floats) -> Floats:
        """What each of `users` adds to their friends' weights, by conjugate gradients on the dual problem."""
        dual, rest, direction, scales = np.zeros_like(answers), answers.copy(), answers.copy(), self.scales[users]
        size = first = _dots(rest, rest)
        for _ in range(_MOST_ROUNDS):
            image = self._predict(users, self.adjacency.sent(users, direction * scales)) + _PENALTY * direction
            stride = size / _dots(direction, image)
            dual += stride * direction
            rest -= stride * image
            earlier, size = size, _dots(rest, rest)
            if size.sum() <= _TOLERANCE**2 * first.sum():
                break
            direction = rest + size / earlier * direction
        return dual * scales


def _dots(first: Floats, second: Floats) -> Floats:
    """By column, and never zero, since they divide."""
    return np.einsum("uv,uv->v", first, second) + np.float32(1e-20)
