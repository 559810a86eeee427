"""What a graph and its public values say about each of a user's plausible values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import NONE, Floats, Ints, Mask, distinct, offsets
from shieldgraph.attackers.ranking import Ranking
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph

CANDIDATES = 8


@dataclass(frozen=True, eq=False)
class Clues:
    candidates: Ints
    features: Floats

    def of(self, rows: Ints | Mask) -> Clues:
        return Clues(self.candidates[rows], self.features[rows])


def friend_places(graph: Graph, users: Ints) -> Ints:
    """Where the friends of these users stand in `graph.indices`, user after user."""
    degrees = graph.degrees[users]
    starts = offsets(degrees)
    return np.arange(starts[-1]) + np.repeat(graph.indptr[users] - starts[:-1], degrees)


def circle(graph: Graph, users: Ints) -> Ints:
    return distinct(np.concatenate([users, graph.indices[friend_places(graph, users)]]).astype(np.int32))


def gather(graph: Graph, public: Labels, ranking: Ranking, mutual: Floats, advised: Mask, users: Ints) -> Clues:
    from scipy.sparse import csr_array

    own = ranking.of(users)
    candidates = _shortlist(own, public)
    shares = ranking.scores / np.maximum(ranking.totals, 1e-30)[:, :, None]
    mine = own.values[:, None] == candidates[:, :, None, None]
    score = (mine * own.scores[:, None]).sum(axis=3)
    share = score / np.maximum(own.totals, 1e-30)[:, None]
    friends = graph.indices[friend_places(graph, users)]
    degrees = graph.degrees[users]
    owner = np.repeat(np.arange(len(users)), degrees)
    rows = np.searchsorted(ranking.users, friends)
    wanted = candidates[owner]
    shown = public.holds(friends[:, None], wanted)
    belief = ((ranking.values[rows, 4][:, None] == wanted[:, :, None]) * shares[rows, 4][:, None]).sum(axis=2)
    sums = [
        csr_array((weight.astype(np.float32), np.arange(len(friends)), offsets(degrees)), (len(users), len(friends)))
        @ each
        for weight in (np.ones(len(friends)), mutual > 0, mutual == 0, 1 / graph.degrees[friends], advised[friends])
        for each in (shown, belief)
    ]
    base = np.log(public.counts + 1)[candidates]
    features = np.dstack(
        [
            share,
            np.log(share + 0.01),
            mine[..., 0],
            mine[..., 1:2].any(axis=3),
            *np.log1p(sums),
            base,
            np.log1p(degrees)[:, None] + 0 * base,
        ]
    )
    return Clues(candidates, features.astype(np.float32))


def _shortlist(own: Ranking, public: Labels) -> Ints:
    common = np.argsort(-public.counts, kind="stable")[:CANDIDATES]
    listed = np.hstack([own.values.reshape(len(own.users), -1), np.tile(common, (len(own.users), 1))])
    points = np.append(
        np.tile(1 / (1 + np.arange(own.values.shape[2])), len(own.attackers)), 0.1 / (1 + np.arange(len(common)))
    )
    same = listed[:, :, None] == listed[:, None, :]
    totals = np.where(
        (same.argmax(axis=2) == np.arange(listed.shape[1])) & (listed != NONE), np.einsum("uab,b->ua", same, points), 0
    )
    return np.take_along_axis(listed, np.argsort(-totals, axis=1, kind="stable")[:, : len(common)], axis=1)
