"""Who exactly the friends are: a regression on each user's friend list (LINK: Zheleva and Getoor 2009)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from shieldgraph.attackers.cache import once
from shieldgraph.attackers.propagation.adjacency import MUTUAL, Adjacency, mutual_counts
from shieldgraph.attackers.propagation.messages import asked_part
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.regression import Regression, unit_scales
from shieldgraph.model import Floats, Graph, Ints, PublicView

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
        return _OnFriends(view.graph, Regression(adjacency, unit_scales(squares.totals()), view.public[attribute]))


@dataclass(frozen=True)
class LinkWeights(Link):
    """Not a user's likely values, but those that `link` takes their friends to hold."""

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return cast(_OnFriends, super().prepare(view, attribute)).weights


@dataclass(frozen=True, eq=False)
class _OnFriends:
    graph: Graph
    regression: Regression

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        base, weights, guesses = self._solve(values)
        scores = self.regression.predict(users, weights)
        scores += base
        if guesses is not None:
            scores -= _OWN_PULL * (guesses if users is None else guesses[users])
        return np.maximum(scores, 0, out=scores)[:, : len(values)]

    def weights(self, values: Ints, users: Ints | None) -> Floats:
        return asked_part(self._solve(values)[1], values, users)

    def _solve(self, values: Ints) -> tuple[Floats, Floats, Floats | None]:
        """The base rates, the friends' weights, and any guesses that were fed back."""
        regression, public, matrix = self.regression, self.regression.public, self.regression.matrix
        taught, base, answers = regression.answers(values)
        fit = partial(regression.fit, taught, answers)
        small = len(taught) * len(public.by_frequency) <= _MOST_KEPT
        weights = matrix.sent(taught, once(self.graph, public, ("link", *values), fit) if small else fit())
        if len(public.by_frequency) > _FEW_VALUES or public.user_count > (1 + _MOST_GUESSES) * len(taught):
            return base, weights, None
        # Guesses tell whom each friend tends to befriend, where too few public users do.
        guesses = np.clip(_BOLDNESS * regression.predict(None, weights), -base, 1 - base)
        guesses[taught] = answers
        everyone = np.arange(len(guesses))
        return base, weights / 3 + 1.2 * matrix.sent(everyone, regression.fit(everyone, guesses)), guesses
