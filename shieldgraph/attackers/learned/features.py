"""What a graph and its public values say about each of a user's plausible values. Nothing here sees a private one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.embedding import SpectralEmbedding
from shieldgraph.attackers.propagation.mutual import Mutual
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.model import NONE, Floats, Graph, Ints, Labels, Mask, distinct, mutual_friends, offsets
from shieldgraph.runtime.compiled import compiled

CANDIDATES = 8
_CHUNK = 1 << 14  # Friendships described at once.
_CROWD = 256  # Sharing a friend who has more friends than this says little.
_TINY = np.float32(1e-30)


class Features(NamedTuple):
    candidates: Ints
    """By user and place: distinct values, the most plausible first."""
    features: Floats
    """By user, place and feature."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the other attackers make of some users and of their friends."""

    graph: Graph
    public: Labels
    advised: Mask
    rankings: tuple[Ranking, ...]
    """The panel's and `mutual`'s, which cover the friends too, and then `embedding`'s."""

    @classmethod
    def of(cls, attack: Attack, attribute: str, advised: Mask, users: Ints, seed: int) -> Evidence:
        """`users` are sorted."""
        view, panel, workers = attack.view, attack.ranking(attribute), attack.workers
        circle, depth = distinct(np.concatenate([users, view.graph.friends_of(users)])), panel.values.shape[2]
        mutual = rank([Mutual()], view, attribute, circle, depth=depth, workers=workers)
        embedding = rank([SpectralEmbedding(seed=seed)], view, attribute, users, depth=depth, workers=workers)
        return cls(view.graph, view.public[attribute], advised, (panel, mutual, embedding))

    def guesses(self, users: Ints) -> dict[str, Ints]:
        """Each attacker's guess for each of these users."""
        own = [ranking.of(users) for ranking in self.rankings]
        return {name: each.guesses[:, at] for each in own for at, name in enumerate(each.attackers)}

    def features(self, users: Ints) -> Features:
        return Features(*map(np.concatenate, zip(*self.in_parts(users), strict=True)))

    def in_parts(self, users: Ints) -> Iterator[Features]:
        graph, loads = self.graph, np.cumsum(self.graph.degrees[users] + 1)
        advised_friends = np.bincount(graph.friends_of(np.flatnonzero(self.advised)), minlength=graph.user_count)
        for part in np.split(users, np.flatnonzero(np.diff(loads // _CHUNK)) + 1):
            own = [ranking.of(part) for ranking in self.rankings]
            candidates = _shortlist(np.hstack([each.values for each in own]), self.public)
            features = [
                np.log(self.public.counts[candidates] + 0.5),
                *(_standing(each, candidates) for each in own),
                *self._company(part, candidates, advised_friends),
            ]
            yield Features(candidates, np.dstack(features).astype(np.float32))

    def _company(self, users: Ints, candidates: Ints, advised_friends: Ints) -> list[Floats]:
        """How many friends of each kind seem to hold each candidate. Those made on advice are of telling kinds."""
        from scipy.sparse import csr_array

        graph, friends, degrees = self.graph, self.graph.friends_of(users), self.graph.degrees[users]
        shared = np.empty(len(friends), np.int32)
        _count_shared(graph.indptr, graph.indices, np.repeat(users, degrees).astype(np.int64), friends, shared)
        theirs, shown, advised = graph.degrees[friends], self.public.labelled[friends], self.advised[friends]
        kinds = np.array(
            [
                np.ones(len(friends)),
                shown,
                advised,
                shared > 0,
                np.log1p(shared),
                1 / theirs,
                np.log(theirs),
                advised_friends[friends] / theirs,
                self._oddness(users, friends),
            ],
            np.float32,
        )
        wanted = np.repeat(candidates, degrees, axis=0)
        panel, mutual = (ranking.of(friends) for ranking in self.rankings[:2])
        runner_up = (panel.values[:, None, :, 1:2] == wanted[:, :, None, None]).sum(axis=(2, 3))
        leanings = [self.public.holds(friends[:, None], wanted), runner_up / len(panel.attackers)]
        beliefs = np.dstack([*leanings, _shares(panel, wanted), _shares(mutual, wanted)]).astype(np.float32)

        starts, places = offsets(degrees), np.arange(len(friends))
        adders = [csr_array((kind, places, starts), (len(users), len(friends))) for kind in kinds]
        flat = beliefs.reshape(len(friends), candidates.shape[1] * beliefs.shape[2])
        sums = [(adder @ flat).reshape(*candidates.shape, -1) for adder in adders]
        sizes = [np.broadcast_to(adder.sum(axis=1)[:, None], candidates.shape) for adder in adders]
        typical = [each[:, :, -1] / (sums[0][:, :, -1] + 0.05) for each in sums[1:]]
        keenest = np.zeros((*candidates.shape, len(kinds)), np.float32)
        keenest[degrees > 0] = np.maximum.reduceat(beliefs[:, :, -1:] * kinds.T[:, None], starts[:-1][degrees > 0])
        return [*map(np.log1p, sums + sizes), *typical, keenest]

    def _oddness(self, users: Ints, friends: Ints) -> Floats:
        """For each friend whom the user's nearest twin lacks, how alike the two are. Such friends undo a blend."""
        graph, degrees = self.graph, self.graph.degrees[users]
        nearest, overlaps, tally = users.astype(np.int64), np.zeros(len(users)), np.zeros(graph.user_count, np.int32)
        _find_nearest(graph.indptr, graph.indices, self.advised, tally, nearest, overlaps)
        return np.repeat(overlaps / np.maximum(degrees, 1), degrees) * ~graph.are_friends(
            np.repeat(nearest, degrees), friends
        )


def _shortlist(leaders: Ints, public: Labels) -> Ints:
    """The values that the attackers rank highest between them, filled up with the commonest."""
    common = np.argsort(-public.counts, kind="stable")[:CANDIDATES]
    listed = np.hstack([leaders.reshape(len(leaders), -1), np.tile(common, (len(leaders), 1))])
    by_place = 1 / (1 + np.arange(leaders.shape[2]))
    points = np.append(np.tile(by_place, leaders.shape[1]), 0.1 / (1 + np.arange(len(common))))
    same = listed[:, :, None] == listed[:, None, :]
    first = (same.argmax(axis=2) == np.arange(len(points))) & (listed != NONE)
    order = np.argsort(-np.einsum("uab,b->ua", same, points) * first, axis=1, kind="stable")
    return np.take_along_axis(listed, order[:, : len(common)], axis=1)


def _standing(ranking: Ranking, candidates: Ints) -> Floats:
    """How each attacker rates each candidate."""
    shares, totals = _shares(ranking, candidates), ranking.totals[:, None]
    of_best = shares / np.maximum(shares.max(axis=1, keepdims=True), _TINY)
    leading = ranking.values[:, None, :, :2] == candidates[:, :, None, None]
    places = leading.reshape(*candidates.shape, -1)
    return np.dstack([shares, np.log(shares + 0.01), np.log(shares * totals + 1e-3), of_best, places])


def _shares(ranking: Ranking, candidates: Ints) -> Floats:
    """By row, candidate and attacker: the candidate's part of the total score."""
    rows = np.arange(len(candidates)).repeat(candidates.shape[1])
    return ranking.shares(rows, candidates.ravel()).reshape(*candidates.shape, len(ranking.attackers))


@compiled
def _count_shared(indptr: Ints, indices: Ints, users: Ints, friends: Ints, shared: Ints) -> None:
    for at in range(len(users)):
        shared[at] = mutual_friends(indptr, indices, users[at], np.int64(friends[at]))


@compiled
def _find_nearest(indptr: Ints, indices: Ints, advised: Mask, tally: Ints, users: Ints, overlaps: Floats) -> None:
    """Replace each of `users` with the advised user who shares most friends with them."""
    for at in range(len(users)):
        user = users[at]
        for step in (1, -1):  # The second pass clears the tally.
            for friend in indices[indptr[user] : indptr[user + 1]]:
                if indptr[friend + 1] - indptr[friend] <= _CROWD:
                    for other in indices[indptr[friend] : indptr[friend + 1]]:
                        tally[other] += step
                        if tally[other] > overlaps[at] and advised[other] and other != user:
                            users[at], overlaps[at] = other, tally[other]
