"""The kinds of friendship. Those that are made or kept on advice are of telling kinds."""

from typing import NamedTuple

import numpy as np

from shieldgraph.evidence.ties.pointers import LINK, POINTER_COUNT, SEEMING, Pointers
from shieldgraph.model import Floats, Graph, Ints, Mask
from shieldgraph.model.graph import BOTH, IN, OUT
from shieldgraph.runtime.compiled import inner, wide
from shieldgraph.runtime.prefetch import CACHED, prefetch

KINDS = (
    "any",
    "advised",  # The friend was advised too.
    "sought",  # The share of their friends who were.
    "untouched",  # How many were not.
    "few friends",
    "many friends",
    "hub",
    "clustered",  # Their friends know each other.
    "telling",  # They weigh much in `link`.
    "vouched",  # The two have a mutual friend.
    "mutual",
    "mutual for its size",
    "close",  # They know much of the user's circle.
    "near",  # They share friends with the user's other friends.
    "near for its size",
    "across",  # The same, with those who seem to hold another value.
    "inside",  # The same, with those who seem to hold theirs.
    "loose",  # Not at all inside.
    "alone",  # Neither mutual nor near.
    "copied",  # Some third user has much the same circle.
    "alike",  # Their friends are much the same as the user's.
    "missing",  # Alike, and yet no friend: so a friendship takes away from this one.
    "followed",  # These are only on a follow graph. Every tie that is made on advice is of the first.
    "follower",
    "followed back",
)
KIND_COUNT, MISSING = len(KINDS), KINDS.index("missing")
VECTOR = (0,) * 32
"""The `width` of a machine vector that holds every kind."""
CROWD = 256  # Sharing a friend who has more friends than this says little.
_COUNT_BITS, _VALUE_BITS = 19, 23
_COUNT, _TURN = (1 << _COUNT_BITS) - 1, 1 << _COUNT_BITS + _VALUE_BITS


class Surroundings(NamedTuple):
    """A graph as it is seen by an attacker who knows who was advised."""

    indptr: Ints
    indices: Ints
    ways: Ints
    advised: Mask
    advised_friends: Ints
    pointers: Pointers

    @classmethod
    def from_graph(cls, graph: Graph, advised: Mask, pointers: Pointers) -> Surroundings:
        counts = np.bincount(graph.friends_of(np.flatnonzero(advised)), minlength=len(advised)).astype(np.int32)
        return cls(graph.indptr, graph.indices, graph.ways, advised.copy(), counts, pointers)

    @property
    def kind_count(self) -> int:
        return KIND_COUNT if len(self.ways) else KINDS.index("followed")


class Marks(NamedTuple):
    """Working space that describes one user at a time."""

    paths: Ints
    """For everyone, in the lowest bits: twice the number of the user's friends whom they know, plus 1 if they are one.
    Then a bit for each value that those friends seem to hold, and then the `turn`. Read it with `paths_to`."""
    turn: Ints
    """One number, which grows with each user. What is less is an earlier user's, so nothing need be cleared."""
    shared: Ints
    """Who knows two of the user's friends, or more."""
    places: Ints
    """For each value, a spare one and `NONE` itself: its place among the user's candidates from 1, or else 0."""
    kinds: Floats
    """One row, as wide as `VECTOR`."""
    rows: Floats
    """The same, for each of `places` and each pointer, and one more for each of `places`."""

    @classmethod
    def sized(cls, user_count: int, value_count: int, candidates: int) -> Marks:
        return cls(
            np.zeros(user_count, np.int64),
            np.zeros(1, np.int64),
            np.empty(user_count + 1, np.uint32),
            np.zeros(value_count + 2, np.uint32),
            *np.split(np.zeros((1 + (1 + candidates) * (POINTER_COUNT + 1), len(VECTOR)), np.float32), [1]),
        )


@inner
def mark_user(around: Surroundings, marks: Marks, user: int, candidates: Ints) -> int:
    """Mark a user's surroundings. Returns how many are `shared`."""
    indptr, indices, paths, shared, count = around.indptr, around.indices, marks.paths, marks.shared, np.uint64(0)
    marks.turn[0] = turn = marks.turn[0] + _TURN
    for place in range(len(candidates)):
        marks.places[candidates[place]] = place + 1
    fetch(around, marks, indices[indptr[user] : indptr[user + 1]])
    for friend in indices[indptr[user] : indptr[user + 1]]:
        bit = _bit(around, wide(friend))
        paths[friend] = max(paths[friend], turn) | 1 | bit
        if indptr[friend + 1] - indptr[friend] <= CROWD:
            for at in range(np.uint64(indptr[friend]), np.uint64(indptr[friend + 1])):
                other = np.uint32(indices[at])
                paths[other] = found = max(paths[other], turn) + 2 | bit
                shared[count], count = other, count + np.uint64(found & _COUNT == 4)
    paths[user] = 0
    return wide(count)


@inner
def fetch(around: Surroundings, marks: Marks, others: Ints) -> None:
    """Ask for all that it takes to describe them at once, and not for one thing after another."""
    indptr, indices, (values, amounts, clustering) = around.indptr, around.indices, around.pointers
    if values.size <= CACHED:
        return
    for other in others:
        prefetch(indptr, other)
        prefetch(around.advised, other)
        prefetch(around.advised_friends, other)
        prefetch(clustering, other)
        for pointer in (0, POINTER_COUNT // 2, POINTER_COUNT - 1):
            prefetch(values[other], pointer)
            prefetch(amounts[other], pointer)
    for other in others:
        prefetch(indices, indptr[other])
    for other in others:
        if indptr[other + 1] - indptr[other] <= CROWD:
            for third in indices[indptr[other] : indptr[other + 1]]:
                prefetch(marks.paths, third)


@inner
def unmark(marks: Marks, candidates: Ints) -> None:
    for value in candidates:
        marks.places[value] = 0


@inner
def paths_to(marks: Marks, other: int) -> int:
    return max(marks.paths[np.uint32(other)] - marks.turn[0], 0)


@inner
def known_friends(marks: Marks, other: int) -> int:
    """How many of the marked user's friends they know."""
    return (paths_to(marks, other) & _COUNT) >> 1


@inner
def describe(around: Surroundings, marks: Marks, user: int, other: int, way: int) -> None:
    """Fill `marks.kinds` for the marked user's friendship with `other`, as it is or as it would be."""
    start, stop, own = around.indptr[other], around.indptr[other + 1], paths_to(marks, other) & 1
    friends, circle = stop - start + 1 - own, around.indptr[user + 1] - around.indptr[user] + 1
    mutual, foreign = known_friends(marks, other), ~(_bit(around, other) | _COUNT)
    near = copied = across = inside = 0
    if friends <= CROWD:
        mutual = 0
        for at in range(np.uint64(start), np.uint64(stop)):  # Free of branches, so that it runs on vectors.
            paths = paths_to(marks, wide(around.indices[at]))
            twice, elsewhere = paths & _COUNT, wide(paths & foreign != 0)
            mutual, near, copied = mutual + (paths & 1), near + (twice >> 1), max(copied, twice >> 1)
            across, inside = across + elsewhere, inside + (twice + 1 >> 1 & elsewhere - 1)
        # A friend's own friends were all marked through that friend, which does not count.
        near, copied, inside = near - own * (friends - 1), max(copied - own, 0), inside - own * (friends - 1 - across)
    sought, alike = around.advised_friends[other] - own * around.advised[user], likeness(mutual, friends, circle)
    kinds = (
        1.0,
        1.0 * around.advised[other],
        2 * sought / friends,
        _log(friends - sought) / 2,
        2 / friends,
        _log(friends) / 2,
        np.sqrt(friends) / 8,
        4.0 * around.pointers.clustering[other],
        1.0 * around.pointers.amounts[other, LINK, 0],
        1.0 * (mutual > 0),
        _log(1 + mutual),
        4 * mutual / friends,
        4 * (mutual / circle) ** 2,
        _log(1 + near) / 2,
        _log(1 + near / friends),
        _log(1 + across),
        _log(1 + inside),
        1.0 * (inside == 0),
        1.0 * (near + mutual == 0),
        min(copied, 3) / 6 + copied / circle,
        alike,
        -alike,
        1.0 * (way == OUT),
        1.0 * (way == IN),
        1.0 * (way == BOTH),
    )
    for kind in range(KIND_COUNT):
        marks.kinds[0, kind] = kinds[kind]


@inner
def likeness(mutual: int, friends: int, circle: int) -> float:
    """The cubed cosine of two friend lists, scaled so that close friends come to about 1."""
    square = mutual * mutual / (friends * circle)
    return 30 * square * np.sqrt(square)


@inner
def _bit(around: Surroundings, user: int) -> int:
    return 1 << _COUNT_BITS + around.pointers.values[user, SEEMING, 0] % _VALUE_BITS


@inner
def _log(number: float) -> float:
    return 1.0 * np.log(np.float32(number))
