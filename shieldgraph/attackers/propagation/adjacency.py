"""Sums over the ties of chosen users: their friendships, their follows or their memberships."""

from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from shieldgraph.attackers.propagation.kernel import Sources
from shieldgraph.attackers.propagation.simd import add_scaled, load, store, zero_block, zeros
from shieldgraph.model import Floats, Graph, Ints, Labels, Mask, Memberships, freeze
from shieldgraph.runtime.compiled import compiled, inner
from shieldgraph.runtime.prefetch import CACHED, prefetch
from shieldgraph.runtime.scratch import mapped_zeros
from shieldgraph.runtime.workers import Threads

MUTUAL = np.arange(256, dtype=np.float32)
"""Every count of mutual friends; higher ones count as the last."""
_LOOKAHEAD = 8  # Users whose friends' rows are fetched ahead of their turn.
_counted: WeakKeyDictionary[Graph, Ints] = WeakKeyDictionary()


def mutual_counts(graph: Graph) -> Ints:
    """For each entry of `graph.indices`, how many friends its two ends share."""
    if graph not in _counted:
        counts = mapped_zeros(len(graph.indices), np.uint8)

        def count(_: None, users: range) -> None:
            _count(graph.indptr, graph.indices, users.start, users.stop, np.zeros(graph.user_count, bool), counts)

        list((threads := Threads()).map(count, None, graph.shares_of_work(threads.count)))
        freeze(counts)
        _counted[graph] = counts
    return _counted[graph]


def mutual_weights(graph: Graph, unvouched: float) -> Floats:
    """The same counts, each plus what a friendship with no mutual friend weighs."""
    return np.add(mutual_counts(graph), np.float32(unvouched), out=mapped_zeros(len(graph.indices), np.float32))


@dataclass(frozen=True, eq=False)
class Adjacency:
    """A weighted matrix W, of users by their friends or their groups.

    Blocks come from `zero_block`, and `users` may be None for everyone.
    """

    graph: Graph | Memberships
    kinds: Ints | None
    """For each entry, its place in `weights`: its count of mutual friends, or its way. None where all weigh 1."""
    weights: Floats
    own: float = 0.0
    """The diagonal."""

    @classmethod
    def from_graph(cls, graph: Graph, weights: Floats | None = None, own: float = 0.0) -> Adjacency:
        if weights is None:
            return cls(graph, None, MUTUAL, own)
        return cls(graph, mutual_counts(graph), weights.astype(np.float32), own)

    @classmethod
    def from_ways(cls, graph: Graph, *ways: int) -> Adjacency:
        """Just the ties of a follow graph that go one of these ways."""
        return cls(graph, graph.ways, np.isin(MUTUAL, ways).astype(np.float32))

    @classmethod
    def from_groups(cls, groups: Memberships) -> Adjacency:
        return cls(groups, None, MUTUAL)

    def received(self, users: Ints | None, block: Floats) -> Floats:
        """These users' rows of W times a block with a row for each of its columns."""
        sums = zero_block(self.graph.user_count if users is None else len(users), block.shape[1])
        _receive(*self._arrays(users), block, sums, (0,) * block.shape[1])
        return sums

    def sent(self, users: Ints, block: Floats) -> Floats:
        """W transposed, times a block that is zero but for the rows of these users."""
        sums = zero_block(self.graph.column_count, block.shape[1])
        _send(*self._arrays(users), block, sums, (0,) * block.shape[1])
        return sums

    def totals(self) -> Floats:
        """The sum of each row, where friendships are weighed."""
        totals = np.empty(self.graph.user_count, np.float32)
        _add_up(self.graph.indptr, self.kinds, self.weights, totals)
        return totals + np.float32(self.own)

    def _arrays(self, users: Ints | None) -> tuple[Any, ...]:
        rows = np.arange(self.graph.user_count, dtype=np.int32) if users is None else np.array(users, np.int32)
        return self.graph.indptr, self.graph.indices, self.kinds, self.weights, np.float32(self.own), rows


def clustering(graph: Graph) -> Floats:
    """For each user, the share of the pairs of their friends who know each other."""
    degrees = graph.degrees.astype(np.float32)
    return Adjacency.from_graph(graph, MUTUAL).totals() / np.maximum(degrees * (degrees - 1), 1)


def held_block(public: Labels, values: Ints) -> tuple[Ints, Floats]:
    """Those who show any of `values`, and for each a row with 1 under those that they hold."""
    sources = Sources.from_labels(public, values)
    users = np.flatnonzero(sources.seats != 0)
    return users, sources.rows[1 : 1 + len(users)]


@compiled
def _receive(
    indptr: Ints,
    indices: Ints,
    kinds: Ints | None,
    weights: Floats,
    own: float,
    users: Ints,
    old: Floats,
    new: Floats,
    width: Any,
) -> None:
    for row, user in enumerate(users):
        _fetch_ahead(indptr, indices, users, row, old)
        total = add_scaled(zeros(width), own, load(old, user, width)) if own else zeros(width)
        for place in range(np.uint64(indptr[user]), np.uint64(indptr[user + 1])):
            weight = np.float32(1) if kinds is None else weights[kinds[place]]
            total = add_scaled(total, weight, load(old, indices[place], width))
        store(new, row, total)


@compiled
def _send(
    indptr: Ints,
    indices: Ints,
    kinds: Ints | None,
    weights: Floats,
    own: float,
    users: Ints,
    old: Floats,
    new: Floats,
    width: Any,
) -> None:
    for row, user in enumerate(users):
        _fetch_ahead(indptr, indices, users, row, new)
        message = load(old, row, width)
        if own:
            store(new, user, add_scaled(load(new, user, width), own, message))
        for place in range(np.uint64(indptr[user]), np.uint64(indptr[user + 1])):
            weight = np.float32(1) if kinds is None else weights[kinds[place]]
            friend = indices[place]
            store(new, friend, add_scaled(load(new, friend, width), weight, message))


@inner
def _fetch_ahead(indptr: Ints, indices: Ints, users: Ints, row: int, block: Floats) -> None:
    if block.size <= CACHED:
        return
    user = users[min(row + _LOOKAHEAD, len(users) - 1)]
    for place in range(np.uint64(indptr[user]), np.uint64(min(indptr[user + 1], indptr[user] + 24))):
        prefetch(block, indices[place])


@compiled
def _add_up(indptr: Ints, kinds: Ints, weights: Floats, totals: Floats) -> None:
    for user in range(len(totals)):
        total = 0.0
        for place in range(indptr[user], indptr[user + 1]):
            total += weights[kinds[place]]
        totals[user] = total


@compiled
def _count(indptr: Ints, indices: Ints, first: int, end: int, marked: Mask, counts: Ints) -> None:
    """Each friendship reads the shorter of its two lists, so a hub's is never read once for each friend."""
    last = len(indices) - 1
    for user in range(first, end):
        start, stop = indptr[user], indptr[user + 1]
        for place in range(start, stop):
            marked[indices[place]] = True
        for place in range(start, stop):
            prefetch(indptr, indices[min(place + 48, last)])
            prefetch(indices, indptr[indices[min(place + 16, last)]])
            friend = indices[place]
            low, high = indptr[friend], indptr[friend + 1]
            if high - low < stop - start or (high - low == stop - start and friend < user):
                shared = earlier = 0
                for other in range(np.uint64(low), np.uint64(high)):
                    shared += marked[np.uint32(indices[other])]
                    earlier += indices[other] < user
                counts[place] = counts[low + earlier] = min(shared, len(MUTUAL) - 1)
        for place in range(start, stop):
            marked[indices[place]] = False
