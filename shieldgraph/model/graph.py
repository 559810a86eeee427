"""Who is friends with whom, and changes to that. Users are row numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from shieldgraph.model.arrays import Ints, Mask, among, distinct, freeze, offsets, ordered_keys, ranges
from shieldgraph.runtime.compiled import compiled, wide
from shieldgraph.runtime.prefetch import prefetch
from shieldgraph.runtime.scratch import mapped_zeros
from shieldgraph.runtime.workers import Shareable

OUT, IN, BOTH = 1, 2, 3
"""The way of a tie, seen from a user: they follow the other, are followed by them, or both."""
_NO_WAYS = np.empty(0, np.uint8)
freeze(_NO_WAYS)


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One integer for each unordered pair of users; keys sort by the lower user, then the higher."""
    keys = np.minimum(first, second).astype(np.int64, copy=False)
    keys <<= 32
    keys |= np.maximum(first, second)
    return keys


def pair_ends(keys: Ints) -> tuple[Ints, Ints]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def end_counts(keys: Ints, user_count: int) -> Ints:
    """For each user, how many of these pairs they are in."""
    return np.bincount(np.concatenate(pair_ends(keys)), minlength=user_count)


@dataclass(frozen=True, eq=False)
class Edits:
    """Distinct pairs to flip: friends part, and strangers become friends."""

    keys: Ints
    requests: tuple[Ints, Ints] | None = None
    """Who asks for each, and of whom. On a follow graph, whoever asks follows; without this, both do."""

    @classmethod
    def from_pairs(cls, first: Ints, second: Ints) -> Edits:
        return cls(distinct(pair_keys(first, second)), (first, second))

    def ways(self, first: Ints, second: Ints) -> Ints:
        """Those that some of its pairs would have as new ties, seen from `first`."""
        if self.requests is None:
            return np.full(len(first), BOTH, np.uint8)
        asked = np.sort(ordered_keys(*self.requests))
        out, back = among(ordered_keys(first, second), asked), among(ordered_keys(second, first), asked)
        return (OUT * out + IN * back).astype(np.uint8)

    @classmethod
    def none(cls) -> Edits:
        return cls(np.empty(0, np.int64))

    def pairs(self) -> tuple[Ints, Ints]:
        return pair_ends(self.keys)

    def __len__(self) -> int:
        return len(self.keys)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Edits) and np.array_equal(self.keys, other.keys)


@dataclass(frozen=True, eq=False)
class Graph(Shareable):
    """Friendships in CSR form: each user's friends are sorted, with no repeats or self loops.

    On a follow graph, two users are friends if either follows the other, and `ways` says who does.
    """

    indptr: Ints
    indices: Ints
    origin: tuple[Callable[..., Graph], tuple[Graph, Edits | Mask]] | None = field(default=None, repr=False)
    """How it was made from another graph, so that a machine which has that one needs only the changes."""
    ways: Ints = field(default_factory=lambda: _NO_WAYS, repr=False)
    """Beside `indices`. Empty unless it is `directed`."""
    directed: bool = False
    parts = ("indptr", "indices", "ways")

    def __post_init__(self) -> None:
        freeze(self.indptr, self.indices, self.ways)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.origin or (Graph, (self.indptr, self.indices, None, self.ways, self.directed))

    @classmethod
    def from_pairs(cls, user_count: int, first: Ints, second: Ints) -> Graph:
        """Reversed and repeated pairs merge, and self loops drop."""
        return cls.from_keys(user_count, distinct(pair_keys(first, second)))

    @classmethod
    def from_keys(cls, user_count: int, keys: Ints) -> Graph:
        """From sorted, distinct `pair_keys`."""
        degrees = np.zeros(user_count, np.int64)
        _count_ends(keys, degrees)
        indptr = offsets(degrees)
        indices = mapped_zeros(indptr[-1], np.int32)
        _fill_rows(keys, indptr[:-1].copy(), indices)
        return cls(indptr, indices)

    @classmethod
    def from_follows(cls, user_count: int, keys: Ints) -> Graph:
        """From `ordered_keys`, with no self loops."""
        followers, followees = pair_ends(keys)
        graph = cls.from_pairs(user_count, followers, followees)
        ways = np.zeros(len(graph.indices), np.uint8)
        ways[graph._locate(followers, followees)[0]] = OUT
        ways[graph._locate(followees, followers)[0]] |= IN
        return cls(graph.indptr, graph.indices, None, ways, True)

    @property
    def user_count(self) -> int:
        return len(self.indptr) - 1

    column_count = user_count

    @property
    def undirected(self) -> Graph:
        return Graph(self.indptr, self.indices) if self.directed else self

    def follows(self, numbers: Ints | None = None) -> Ints:
        """The sorted `ordered_keys`, after giving each user the number in `numbers`. Friendships have none."""
        if not self.directed:
            return np.empty(0, np.int64)
        numbering, out = np.arange(self.user_count) if numbers is None else numbers, self.ways & OUT > 0
        return np.sort(ordered_keys(numbering.repeat(self.degrees)[out], numbering[self.indices[out]]))

    def ways_between(self, first: Ints, second: Ints) -> Ints:
        """On a follow graph: seen from `first`, and 0 where there is no tie."""
        places, present = self._locate(first, second)
        return np.append(self.ways, np.uint8(0))[places] * present

    def following(self, keys: Ints, present: bool) -> Graph:
        """With these `ordered_keys`, or without them."""
        follows = self.follows()
        rest = follows[~among(follows, np.sort(keys))]
        return Graph.from_follows(self.user_count, np.append(rest, keys) if present else rest)

    @property
    def friendship_count(self) -> int:
        return len(self.indices) // 2

    @cached_property
    def degrees(self) -> Ints:
        return np.diff(self.indptr).astype(np.int32)

    def friends(self, user: int) -> Ints:
        return self.indices[self.indptr[user] : self.indptr[user + 1]]

    def friends_of(self, users: Ints) -> Ints:
        """The friends of one user after another."""
        return self.indices[ranges(self.indptr[users], self.degrees[users])]

    def shares_of_work(self, count: int) -> list[range]:
        """All users, in so many runs with about as many friendships each."""
        bounds = np.searchsorted(self.indptr, np.linspace(0, len(self.indices), count + 1)[:-1]).tolist()
        return list(map(range, bounds, [*bounds[1:], self.user_count], strict=True))

    def keys(self, numbers: Ints | None = None) -> Ints:
        """The sorted `pair_keys` of all friendships, after giving each user the number in `numbers`."""
        keys = mapped_zeros(self.friendship_count, np.int64)
        numbering = np.arange(self.user_count) if numbers is None else numbers
        _list_keys(self.indptr, self.indices, numbering.astype(np.int32), keys)
        if numbers is not None:
            keys.sort()
        return keys

    def pairs(self) -> tuple[Ints, Ints]:
        """Each friendship once, lower user first, in order."""
        return pair_ends(self.keys())

    def are_friends(self, first: Ints, second: Ints) -> Mask:
        return self._locate(first, second)[1]

    def edited(self, edits: Edits) -> Graph:
        if not len(edits):
            return self
        lower, higher = edits.pairs()
        rows, columns = pair_ends(np.sort(np.concatenate([edits.keys, ordered_keys(higher, lower)])))
        places, present = self._locate(rows, columns)
        degrees = self.degrees.copy()
        np.add.at(degrees, rows, np.where(present, -1, 1).astype(np.int32))
        indptr = offsets(degrees)
        indices = mapped_zeros(indptr[-1], np.int32)
        _splice(self.indices, places, present, columns, indices)
        if not self.directed:
            return Graph(indptr, indices, (Graph.edited, (self, Edits(edits.keys))))
        ways = np.empty(len(indices), np.uint8)
        _splice(self.ways, places, present, edits.ways(rows, columns), ways)
        return Graph(indptr, indices, (Graph.edited, (self, edits)), ways, True)

    def without(self, users: Mask) -> Graph:
        """The same users, but none of the friendships of these."""
        indptr, indices = np.zeros_like(self.indptr), mapped_zeros(len(self.indices), np.int32)
        _leave_out(self.indptr, self.indices, users.copy(), indptr, indices)
        ways = self.ways[~users[self.indices] & ~users.repeat(self.degrees)] if self.directed else self.ways
        return Graph(indptr, indices[: indptr[-1]], (Graph.without, (self, users)), ways, self.directed)

    def renumbered(self, numbers: Ints) -> Graph:
        """The same graph, with user `u` as `numbers[u]`."""
        if self.directed:
            return Graph.from_follows(self.user_count, self.follows(numbers))
        return Graph.from_keys(self.user_count, self.keys(numbers))

    def to_scipy(self, dtype: type = np.float64) -> csr_array:
        indptr = self.indptr.astype(np.int32 if len(self.indices) < 2**31 else np.int64)
        return csr_array((np.ones(len(self.indices), dtype), self.indices, indptr), (self.user_count,) * 2)

    def _locate(self, rows: Ints, columns: Ints) -> tuple[Ints, Mask]:
        places, present = np.empty(len(rows), np.int64), np.empty(len(rows), bool)
        _locate(self.indptr, self.indices, np.array(rows, np.int32), np.array(columns, np.int32), places, present)
        return places, present


@compiled
def place_in_row(indptr: Ints, indices: Ints, row: int, column: int) -> int:
    """Where `column` stands in a sorted CSR row, or where it would be inserted."""
    low, high = indptr[row], indptr[row + 1]
    while low < high:
        middle = (low + high) >> 1
        if indices[middle] < column:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def in_row(indptr: Ints, indices: Ints, row: int, column: int) -> bool:
    place = place_in_row(indptr, indices, row, column)
    return place < indptr[row + 1] and indices[place] == column


@compiled
def way_between(indptr: Ints, indices: Ints, ways: Ints, user: int, other: int) -> int:
    """0 on a graph of friendships. On a follow graph, a tie that is not there yet would be the user's own follow."""
    if not len(ways):
        return wide(0)
    place = place_in_row(indptr, indices, user, other)
    return wide(ways[place] if place < indptr[user + 1] and indices[place] == other else OUT)


@compiled
def mutual_friends(indptr: Ints, indices: Ints, user: int, other: int) -> int:
    fewer = user if indptr[user + 1] - indptr[user] <= indptr[other + 1] - indptr[other] else other
    count = 0
    for place in range(indptr[fewer], indptr[fewer + 1]):
        count += in_row(indptr, indices, user + other - fewer, wide(indices[place]))
    return count


@compiled
def _locate(indptr: Ints, indices: Ints, rows: Ints, columns: Ints, places: Ints, present: Mask) -> None:
    for i in range(len(rows)):
        places[i] = place_in_row(indptr, indices, rows[i], columns[i])
        present[i] = places[i] < indptr[rows[i] + 1] and indices[places[i]] == columns[i]


@compiled
def _count_ends(keys: Ints, degrees: Ints) -> None:
    for key in keys:
        lower, higher = key >> 32, key & 0xFFFFFFFF
        if lower != higher:
            degrees[lower] += 1
            degrees[higher] += 1


@compiled
def _fill_rows(keys: Ints, cursors: Ints, indices: Ints) -> None:
    for at, key in enumerate(keys):
        prefetch(cursors, keys[min(at + 64, len(keys) - 1)] & 0xFFFFFFFF)
        prefetch(indices, cursors[keys[min(at + 24, len(keys) - 1)] & 0xFFFFFFFF])
        lower, higher = key >> 32, key & 0xFFFFFFFF
        if lower != higher:
            indices[cursors[lower]] = higher
            indices[cursors[higher]] = lower
            cursors[lower] += 1
            cursors[higher] += 1


@compiled
def _list_keys(indptr: Ints, indices: Ints, numbers: Ints, keys: Ints) -> None:
    count = 0
    for user in range(len(indptr) - 1):
        for friend in indices[indptr[user] : indptr[user + 1]]:
            if friend > user:
                first, second = wide(numbers[user]), wide(numbers[friend])
                keys[count] = min(first, second) << 32 | max(first, second)
                count += 1


@compiled
def _leave_out(indptr: Ints, indices: Ints, users: Mask, new_indptr: Ints, new: Ints) -> None:
    written = 0
    for user in range(len(users)):
        if not users[user]:
            for friend in indices[indptr[user] : indptr[user + 1]]:
                new[written] = friend
                written += not users[friend]
        new_indptr[user + 1] = written


@compiled
def _splice(old: Ints, places: Ints, present: Mask, columns: Ints, new: Ints) -> None:
    read = written = 0
    for i in range(len(places) + 1):
        stop = places[i] if i < len(places) else len(old)
        for offset in range(stop - read):
            new[np.uint64(written + offset)] = old[np.uint64(read + offset)]
        written += stop - read
        read = stop
        if i < len(places):
            if present[i]:
                read += 1
            else:
                new[written] = columns[i]
                written += 1
