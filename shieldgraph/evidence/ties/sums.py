"""The company that users keep: which values their friends point to, summed over each kind of friendship."""

from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.propagation.simd import add_scaled, larger, load, store, zeros
from shieldgraph.evidence.ties.kinds import (
    KIND_COUNT,
    KINDS,
    MISSING,
    VECTOR,
    Marks,
    Surroundings,
    describe,
    known_friends,
    likeness,
    mark_user,
    paths_to,
    unmark,
)
from shieldgraph.evidence.ties.pointers import POINTER_COUNT, POINTERS, SEEMING
from shieldgraph.model import Floats, Ints
from shieldgraph.runtime.compiled import compiled, inner, wide

CIRCLE_SIZE = "circle size"
_LEAST_SQUARE = (0.02 / 30) ** (2 / 3)  # The squared cosine at which `likeness` is 0.02.


class TieSums(NamedTuple):
    """Of some users' candidates."""

    sums: Floats
    """By user, candidate, pointer and kind."""
    most: Floats
    """By user, candidate and kind: the most that one friend who seems to hold it adds."""
    sizes: Floats
    """By user and candidate: the friends whose likeliest value it is."""

    @classmethod
    def for_candidates(cls, around: Surroundings, users: Ints, candidates: Ints, value_count: int) -> TieSums:
        company = cls(
            np.empty((*candidates.shape, POINTER_COUNT, around.kind_count), np.float32),
            np.empty((*candidates.shape, around.kind_count), np.float32),
            np.zeros(candidates.shape, np.float32),
        )
        marks = Marks.sized(len(around.advised), value_count, candidates.shape[1])
        _add_up(around, marks, np.array(users, np.int64), candidates, company)
        return company

    def features(self) -> dict[str, Floats]:
        tables = {
            **dict(zip(POINTERS, np.moveaxis(np.sqrt(self.sums), 2, 0), strict=True)),
            "typical": self.sums[:, :, SEEMING] / (self.sums[:, :, SEEMING, :1] + 0.1),
            "most": self.most,
        }
        kinds = KINDS[: self.most.shape[2]]
        own, others = self.sizes[:, :, None], self.sizes[:, None]
        return {
            **{f"{kind}: {name}": table[:, :, at] for name, table in tables.items() for at, kind in enumerate(kinds)},
            CIRCLE_SIZE: self.sizes,
            "circle size against the largest": self.sizes / (others.max(axis=2) + 0.1),
            "circles of the same size": ((own == others) & (own > 0)).sum(axis=2),
            "larger circles": (own < others).sum(axis=2),
        }


@compiled
def _add_up(around: Surroundings, marks: Marks, users: Ints, candidates: Ints, company: TieSums) -> None:
    (values, amounts, _), rows = around.pointers, marks.rows
    most = (1 + candidates.shape[1]) * POINTER_COUNT
    for row, user in enumerate(users):
        shared = mark_user(around, marks, user, candidates[row])
        for at in range(len(rows)):
            store(rows, at, zeros(VECTOR))
        for entry in range(around.indptr[user], around.indptr[user + 1]):
            friend = around.indices[entry]
            describe(around, marks, user, wide(friend), wide(around.ways[entry] if len(around.ways) else 0))
            marks.kinds[0, MISSING], circle = 0, wide(marks.places[values[friend, SEEMING, 0]])
            company.sizes[row, circle - 1] += circle > 0
            _add(around, marks, wide(friend))
            for place in range(values.shape[2]):
                at = most + wide(marks.places[values[friend, SEEMING, place]])
                added = add_scaled(zeros(VECTOR), amounts[friend, SEEMING, place], load(marks.kinds, 0, VECTOR))
                store(rows, at, larger(load(rows, at, VECTOR), added))
        _add_missing(around, marks, user, shared)
        for place in range(candidates.shape[1]):
            for kind in range(company.most.shape[2]):
                company.most[row, place, kind] = rows[most + place + 1, kind]
                for pointer in range(POINTER_COUNT):
                    company.sums[row, place, pointer, kind] = rows[(place + 1) * POINTER_COUNT + pointer, kind]
        unmark(marks, candidates[row])


@inner
def _add(around: Surroundings, marks: Marks, other: int) -> None:
    """Add `marks.kinds` under every value to which `other` points."""
    values, amounts, kinds = around.pointers.values[other], around.pointers.amounts[other], load(marks.kinds, 0, VECTOR)
    for place in range(values.shape[1]):
        for pointer in range(POINTER_COUNT):
            at = wide(marks.places[values[pointer, place]]) * POINTER_COUNT + pointer
            store(marks.rows, at, add_scaled(load(marks.rows, at, VECTOR), amounts[pointer, place], kinds))


@inner
def _add_missing(around: Surroundings, marks: Marks, user: int, shared: int) -> None:
    """A dropped friend still shares many friends with the user."""
    indptr, circle = around.indptr, around.indptr[user + 1] - around.indptr[user] + 1
    store(marks.kinds, 0, zeros(VECTOR))
    for other in marks.shared[:shared]:
        mutual, friends = known_friends(marks, wide(other)), indptr[other + 1] - indptr[other] + 1
        if mutual * mutual > _LEAST_SQUARE * friends * circle and not paths_to(marks, wide(other)) & 1:
            marks.kinds[0, MISSING] = likeness(mutual, friends, circle)
            _add(around, marks, wide(other))


@inner
def worth(around: Surroundings, marks: Marks, slopes: Floats, user: int, other: int, way: int) -> float:
    """What a friendship adds to a score with these slopes: by place among the candidates, pointer, and kind."""
    describe(around, marks, user, other, way)
    values, amounts, by_kind = around.pointers.values[other], around.pointers.amounts[other], zeros(VECTOR)
    for place in range(values.shape[1]):
        for pointer in range(POINTER_COUNT):
            at = wide(marks.places[values[pointer, place]]) * POINTER_COUNT + pointer
            by_kind = add_scaled(by_kind, amounts[pointer, place], load(slopes, at, VECTOR))
    store(marks.rows, 0, by_kind)
    total = np.float32(0)
    for kind in range(KIND_COUNT):
        total += marks.rows[0, kind] * marks.kinds[0, kind]
    return float(total)


def as_vectors(slopes: Floats) -> Floats:
    """From the shape of `TieSums.sums` to what `worth` takes for each user."""
    vectors = np.zeros((len(slopes), (1 + slopes.shape[1]) * POINTER_COUNT, len(VECTOR)), np.float32)
    kinds = slopes.shape[2] // POINTER_COUNT
    vectors[:, POINTER_COUNT:, :kinds] = slopes.reshape(len(slopes), slopes.shape[1] * POINTER_COUNT, kinds)
    return vectors
